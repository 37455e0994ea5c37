/* The running engine, private to this folder. Its clock counts whole picoseconds, so that events
 * which coincide on paper coincide here. Timers are numbered ranks first, then lanes, then flows.
 */
#pragma once

#include "base/numbers.h"
#include "base/pages.h"
#include "base/random.h"
#include "engine/outcome.h"
#include "engine/path_tree.h"
#include "engine/queue.h"
#include "engine/sharing.h"

typedef gint64 RyTicks;

#define RY_TICKS_PER_SECOND 1e12
#define RY_HORIZON_DAYS 100 /* 64 bits of picoseconds end at 106 */
#define RY_HORIZON ((RyTicks)RY_HORIZON_DAYS * 86400 * (RyTicks)RY_TICKS_PER_SECOND)

typedef enum { RY_READY, RY_ISSUING, RY_COMPUTING, RY_WAITING, RY_HALTED } RyActivity;

/* When nothing folds, events visit ranks in no order and each visit misses the cache. So all that a
 * visit needs is here, in whole cache lines that can be fetched ahead. */
typedef struct {
    _Alignas(RY_CACHE_LINE) const RyOp *op; /* under way */
    const RyOp *call;                       /* that it is in, or NULL */
    RyTicks since;                          /* all time before this has been charged */
    double work;                            /* ticks left of the compute operation, at full speed */
    double drag;                            /* summed over the transfers that run beside it */
    double host;       /* the tick by which the host has issued everything so far */
    RyTicks lane_busy; /* while waiting: the lane's busy time at `since` */
    guint32 first_end; /* its channels' ends */
    guint8 activity;
    guint8 watched;
    guint16 job;
    RyTicks path_since; /* it has not waited since this time, ... */
    guint32 path;       /* ... when this node ended */
    guint32 steps;      /* completed */
    RyTicks span_start;
    guint32 last_span; /* where its latest was put */
    double scale[RY_SCALE_COUNT];
    RyRandomState jitter;
    double ticks[RY_TAG_COUNT];
} RyRunner;

/* A rank's end of a lane. Counts run on from step to step. */
typedef struct {
    guint32 rank, lane;
    guint32 posted;
    guint32 awaited; /* 0 unless the rank waits here */
} RyEnd;

typedef struct {
    const RyChannel *channel;   /* any member's */
    const RyTransfer *transfer; /* the one in flight, or NULL */
    guint32 group;
    guint32 first_member, member_count; /* into `members` */
    guint32 first_flow;                 /* it has one for each strand of its widest transfer */
    guint32 finished;
    guint32 missing; /* members that have not posted the next transfer */
    guint32 strands_left;
    guint32 first_shortcut; /* one for each of the group's transfers; RY_NONE if another lane shares
                               a link */
    guint32 path;
    RyTicks started;
    RyTicks busy; /* by the transfers that have finished */
} RyLane;

typedef struct {
    guint32 lane;
    guint32 steps : 31; /* completed */
    guint32 running : 1;
    double bytes; /* per connection, left at `since` */
    RyTicks since;
} RyFlow;

/* A transfer of one strand and one step, on links that only its lane uses, always takes the same
 * time. */
typedef struct {
    RyTicks ticks; /* 0 until it has first run */
    guint32 bottleneck;
} RyShortcut;

/* Mean ticks by tag for each of a job's programs, when its slowest rank ended a step. */
typedef struct {
    RyTicks time;
    double (*ticks)[RY_TAG_COUNT];
} RySnapshot;

typedef struct {
    guint32 steps;  /* completed by all its ranks */
    guint32 behind; /* ranks that have completed no more than that */
    RySnapshot first, previous, last;
    gboolean settled;
    guint32 path; /* ends its last step */
} RyJobState;

typedef struct {
    const RySystem *system;
    RyTicks now;
    RyQueue queue;
    RySharing *sharing;
    RyPathTree paths;
    RyRunner *runners;
    RyEnd *ends;
    RyLane *lanes;
    guint32 *members; /* ends, lane by lane */
    RyFlow *flows;
    RyShortcut *shortcuts;
    guint32 rank_count, end_count, lane_count, flow_count;
    guint32 *first_follower, *followers; /* for each strand, the strands that need it */
    RyJobState *jobs;
    double *strand_ends_s; /* may be NULL */
    RyMeter *meter;        /* may be NULL */
    gboolean repeats, done;
    double jitter_sigma;  /* of the logarithm */
    guint32 outline_tags; /* as in the options */
    GArray *spans;        /* RySpan, in seconds since the run began */
} RyState;

void ry_state_init(RyState *state, const RySystem *system, const RyEngineOptions *options);
void ry_state_clear(RyState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyState, ry_state_clear)

static inline double ry_seconds(double ticks)
{
    return ticks / RY_TICKS_PER_SECOND;
}

static inline guint32 ry_lane_timer(const RyState *state, guint32 lane)
{
    return state->rank_count + lane;
}

static inline guint32 ry_flow_timer(const RyState *state, guint32 flow)
{
    return state->rank_count + state->lane_count + flow;
}

/* Sets a timer `ticks` from now. One past the horizon stays there, and ends the run if reached. */
static inline void ry_state_schedule(RyState *state, guint32 timer, double ticks)
{
    gboolean in_range = ticks < (double)(RY_HORIZON - state->now);
    ry_queue_set(&state->queue, timer, in_range ? state->now + (RyTicks)(ticks + 0.5) : RY_HORIZON);
}

static inline RyEnd *ry_lane_member(const RyState *state, const RyLane *lane, guint32 member)
{
    return &state->ends[state->members[lane->first_member + member]];
}

static inline RyTicks ry_lane_busy(const RyState *state, const RyLane *lane)
{
    return lane->busy + (lane->transfer ? state->now - lane->started : 0);
}

static inline const RyChannel *ry_state_channel(const RyState *state, guint32 rank, guint32 channel)
{
    const RyProgram *program =
        ry_system_program(state->system, ry_system_rank(state->system, rank));
    return &g_array_index(program->channels, RyChannel, channel);
}

/* runner.c: a rank going through its program. */
void ry_runner_resume(RyState *state, guint32 rank);
void ry_runner_drag(RyState *state, guint32 rank, double change);
void ry_runner_catch_up(RyState *state, guint32 rank); /* charges and records its time until now */

/* lane.c: transfers and their flows. */
void ry_lane_post(RyState *state, RyEnd *end);
void ry_lane_timer_ended(RyState *state, guint32 index);
void ry_lane_flow_ended(RyState *state, guint32 index);
void ry_lane_rate_changed(guint32 index, double old_rate, double rate, gpointer data);

/* prefetch.c: asks the memory for what the timers in the queue's heap will touch. */
void ry_prefetch_batch(const RyState *state);

/* steps.c: where steps end, and what is measured between. */
void ry_steps_rank_ended(RyState *state, guint32 rank);
gboolean ry_steps_check(const RyState *state, GError **error);
double ry_steps_progress(const RyState *state);
RyOutcome *ry_steps_outcome(RyState *state);
