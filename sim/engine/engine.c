#include "engine/engine.h"

#include "base/error.h"
#include "engine/state.h"

enum { EVENTS_BETWEEN_CHECKS = 1 << 12, EVENTS_BETWEEN_REPORTS = 1 << 18, MOST_WAITS_LISTED = 8 };

static void describe_wait(const RyState *state, guint32 rank, const char *const *slot_names,
                          GString *text)
{
    const RyRunner *runner = &state->runners[rank];
    const RyEnd *end = &state->ends[runner->first_end + runner->op->channel];
    const RyLane *lane = &state->lanes[end->lane];
    const RyChannel *channel = ry_state_channel(state, rank, runner->op->channel);
    g_string_append_printf(text, "\n  rank %u waits for transfer %u on lane %u of its ",
                           ry_system_rank(state->system, rank)->origin, lane->finished + 1,
                           channel->lane);
    if (slot_names)
        g_string_append_printf(text, "%s group", slot_names[channel->slot]);
    else
        g_string_append_printf(text, "group %u", channel->slot);
    for (guint32 m = 0; m < lane->member_count; m++) {
        const RyEnd *other = &state->ends[state->members[lane->first_member + m]];
        if (other->posted <= lane->finished) {
            g_string_append_printf(text, ", which rank %u has not posted",
                                   ry_system_rank(state->system, other->rank)->origin);
            return;
        }
    }
}

static gboolean report_stall(const RyState *state, const char *const *slot_names, GError **error)
{
    g_autoptr(GString) waits = g_string_new(NULL);
    for (guint32 r = 0, listed = 0; r < state->rank_count && listed < MOST_WAITS_LISTED; r++) {
        if (state->runners[r].activity == RY_WAITING) {
            describe_wait(state, r, slot_names, waits);
            listed++;
        }
    }
    return ry_fail(error, "the step stalls after %.6g s:%s", ry_seconds((double)state->now),
                   waits->str);
}

static void fire(RyState *state, guint32 timer)
{
    if (timer < ry_lane_timer(state, 0))
        ry_runner_resume(state, timer);
    else if (timer < ry_flow_timer(state, 0))
        ry_lane_timer_ended(state, timer - ry_lane_timer(state, 0));
    else
        ry_lane_flow_ended(state, timer - ry_flow_timer(state, 0));
}

static gboolean run_events(RyState *state, const RyEngineOptions *options, guint64 *events,
                           GError **error)
{
    for (guint32 r = 0; r < state->rank_count; r++)
        ry_runner_resume(state, r);
    while (!state->done) {
        /* Rates are worked out once, when everything at this instant has happened. */
        if (!ry_queue_has_due(&state->queue, state->now) && ry_sharing_is_stale(state->sharing))
            ry_sharing_solve(state->sharing, ry_lane_rate_changed, state);
        if (!ry_queue_can_pop(&state->queue)) {
            if (!ry_queue_refill(&state->queue))
                return report_stall(state, options->slot_names, error);
            ry_prefetch_batch(state);
        }
        RyEvent event = ry_queue_pop(&state->queue);
        if (event.time >= RY_HORIZON)
            return ry_refuse(error,
                             "the step is past the limit of %d days; check the units of "
                             "sizes, rates and times",
                             RY_HORIZON_DAYS);
        state->now = event.time;
        fire(state, event.timer);
        if (++*events % EVENTS_BETWEEN_CHECKS != 0)
            continue;
        if (!ry_progress_check(&options->progress, error))
            return FALSE;
        if (*events % EVENTS_BETWEEN_REPORTS == 0)
            ry_progress_report(&options->progress, ry_steps_progress(state));
    }
    return ry_steps_check(state, error);
}

RyOutcome *ry_engine_run(const RySystem *system, const RyEngineOptions *options, GError **error)
{
    g_auto(RyState) state;
    ry_state_init(&state, system, options);
    guint64 events = 0;
    if (!run_events(&state, options, &events, error))
        return NULL;
    RyOutcome *outcome = ry_steps_outcome(&state);
    outcome->events = events;
    outcome->claims = ry_sharing_claims(state.sharing);
    return outcome;
}
