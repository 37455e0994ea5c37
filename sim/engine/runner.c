/* A rank going through its program, and charging its time to tags. */
#include <gsl/gsl_randist.h>
#include <math.h>

#include "engine/state.h"

/* However many transfers run, compute keeps this much of its speed. */
#define LEAST_SPEED 0.1
/* Less drag than this is what rounding left, of transfers that have all ended. */
#define LEAST_DRAG 1e-9

static inline double speed_of(const RyRunner *runner)
{
    return MAX(1 - runner->drag, LEAST_SPEED);
}

static inline const RyLane *awaited_lane(const RyState *state, const RyRunner *runner)
{
    return &state->lanes[state->ends[runner->first_end + runner->op->channel].lane];
}

static guint32 label_of(const RyRunner *runner)
{
    if (!runner->call)
        return runner->op->label;
    return runner->op->label ? runner->call->other_label : runner->call->label;
}

static gboolean extends(const RyState *state, const RySpan *last, const RySpan *span)
{
    guint32 tags = 1U << last->tag | 1U << span->tag;
    return (tags & ~state->outline_tags) == 0 && last->rank == span->rank && span->label != 0 &&
           last->label == span->label && last->end_s == span->start_s;
}

static void record(RyState *state, guint32 rank, RySpan span, RyTicks start, RyTicks end)
{
    if (end <= start)
        return;
    RyRunner *runner = &state->runners[rank];
    span.rank = rank;
    span.label = label_of(runner);
    span.start_s = ry_seconds((double)start);
    span.end_s = ry_seconds((double)end);
    if (runner->last_span < state->spans->len) {
        RySpan *last = &g_array_index(state->spans, RySpan, runner->last_span);
        if (extends(state, last, &span)) {
            last->end_s = span.end_s;
            return;
        }
    }
    runner->last_span = state->spans->len;
    g_array_append_val(state->spans, span);
}

/* A wait is spent partly on transfers in flight and partly on members that are late. */
static void charge_wait(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    const RyLane *lane = awaited_lane(state, runner);
    RyTicks busy = ry_lane_busy(state, lane);
    RyTicks in_flight = busy - runner->lane_busy;
    runner->lane_busy = busy;
    runner->ticks[lane->channel->flight_tag] += (double)in_flight;
    runner->ticks[lane->channel->late_tag] += (double)(state->now - runner->since - in_flight);
    if (runner->watched) {
        RySpan span = {.kind = RY_SPAN_WAIT, .tag = lane->channel->late_tag};
        span.slot = ry_state_channel(state, rank, runner->op->channel)->slot;
        record(state, rank, span, runner->since, state->now - in_flight);
        span.tag = lane->channel->flight_tag;
        record(state, rank, span, state->now - in_flight, state->now);
    }
}

static inline void charge_compute(RyState *state, RyRunner *runner)
{
    double elapsed = (double)(state->now - runner->since);
    double done = elapsed * speed_of(runner);
    runner->work -= done;
    runner->ticks[runner->op->tag] += done;
    runner->ticks[state->system->drag_tag] += elapsed - done;
    runner->since = state->now;
}

void ry_runner_catch_up(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    RySpan span = {.kind = RY_SPAN_COMPUTE};
    if (runner->activity == RY_COMPUTING) {
        charge_compute(state, runner);
        span.tag = runner->op->tag;
    } else if (runner->activity == RY_ISSUING) {
        span.tag = state->system->issue_tag;
        runner->ticks[span.tag] += (double)(state->now - runner->since);
    } else if (runner->activity == RY_WAITING) {
        charge_wait(state, rank);
    }
    if (runner->watched && (runner->activity == RY_COMPUTING || runner->activity == RY_ISSUING))
        record(state, rank, span, runner->span_start, state->now);
    runner->since = runner->span_start = state->now;
}

void ry_runner_drag(RyState *state, guint32 rank, double change)
{
    RyRunner *runner = &state->runners[rank];
    gboolean computing = runner->activity == RY_COMPUTING;
    if (computing)
        charge_compute(state, runner);
    runner->drag += change;
    if (runner->drag < LEAST_DRAG)
        runner->drag = 0;
    if (computing)
        ry_state_schedule(state, rank, MAX(runner->work, 0) / speed_of(runner));
}

static void run_kernels(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    runner->activity = RY_COMPUTING;
    ry_state_schedule(state, rank, runner->work / speed_of(runner));
}

static void start_compute(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    const RyOp *op = runner->op;
    double scale = runner->scale[op->scale];
    if (state->jitter_sigma > 0) {
        /* Log-normal with a mean of one, so a time is never negative and the mean is kept. */
        double sigma = state->jitter_sigma;
        gsl_rng random = ry_random_over(&runner->jitter);
        scale *= exp(gsl_ran_gaussian_ziggurat(&random, sigma) - sigma * sigma / 2);
    }
    runner->work = op->work_s * RY_TICKS_PER_SECOND * scale;
    runner->host += op->issue_s * RY_TICKS_PER_SECOND;
    double unissued = runner->host - ((double)state->now + runner->work);
    if (unissued >= 1) {
        runner->activity = RY_ISSUING;
        ry_state_schedule(state, rank, unissued);
    } else {
        run_kernels(state, rank);
    }
}

/* FALSE if what it waits for has already ended. */
static gboolean start_wait(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    RyEnd *end = &state->ends[runner->first_end + runner->op->channel];
    const RyLane *lane = &state->lanes[end->lane];
    guint32 awaited = end->posted - runner->op->lag;
    if (lane->finished >= awaited)
        return FALSE;
    end->awaited = awaited;
    runner->lane_busy = ry_lane_busy(state, lane);
    runner->activity = RY_WAITING;
    return TRUE;
}

/* FALSE if the rank halts here. */
static gboolean end_step(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    runner->op -= ry_system_program(state->system, ry_system_rank(state->system, rank))->ops->len;
    ry_steps_rank_ended(state, rank);
    if (!state->repeats || state->done)
        runner->activity = RY_HALTED;
    return runner->activity != RY_HALTED;
}

void ry_runner_resume(RyState *state, guint32 rank)
{
    RyRunner *runner = &state->runners[rank];
    ry_runner_catch_up(state, rank);
    if (runner->activity == RY_ISSUING) {
        run_kernels(state, rank);
        return;
    }
    runner->op += runner->activity != RY_READY;
    runner->activity = RY_READY;
    for (;;) {
        switch ((RyOpKind)runner->op->kind) {
        case RY_OP_CALL:
            runner->call = runner->op;
            runner->op = runner->op->routine;
            continue;
        case RY_OP_END:
            if (runner->call)
                runner->op = (const RyOp *)g_steal_pointer(&runner->call) + 1;
            else if (!end_step(state, rank))
                return;
            continue;
        case RY_OP_COMPUTE:
            start_compute(state, rank);
            return;
        case RY_OP_POST:
            ry_lane_post(state, &state->ends[runner->first_end + runner->op->channel]);
            break;
        case RY_OP_WAIT:
            if (start_wait(state, rank))
                return;
            break;
        case RY_OP_SYNC:
            runner->host = (double)state->now;
            break;
        }
        runner->op++;
    }
}
