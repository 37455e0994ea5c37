#include "run/least_time.h"

#include <math.h>

#include "base/numbers.h"

#define NEVER (-(double)INFINITY)

const RyLeastTime RY_NO_TIME = {{0, NEVER}, {NEVER, 0}, 0};

typedef struct {
    RySlot slot;
    RyMessage message;
    RyMessageCost cost;
} Known;

struct RyLeastTimes {
    const RyMessageCosts *costs;
    const RyRouter *router;
    guint stage_class;
    double scale[RY_PARTS];
    GArray *known;     /* Known: the few messages of a step, each costed once */
    GPtrArray *events; /* GArray of RyEvent, by a segment's id; NULL until it is first called */
};

static inline RyAfter later(RyAfter a, RyAfter b)
{
    return (RyAfter){MAX(a.gpu_s, b.gpu_s), MAX(a.host_s, b.host_s)};
}

static inline RyAfter plus(RyAfter time, double seconds)
{
    return (RyAfter){time.gpu_s + seconds, time.host_s + seconds};
}

static inline RyAfter after(const RyLeastTime *first, RyAfter then)
{
    return later(plus(first->gpu, then.gpu_s), plus(first->host, then.host_s));
}

RyLeastTime ry_least_time_chain(const RyLeastTime *first, const RyLeastTime *second)
{
    return (RyLeastTime){after(first, second->gpu), after(first, second->host),
                         first->work_s + second->work_s};
}

static void free_events(gpointer events)
{
    if (events)
        g_array_unref(events);
}

RyLeastTimes *ry_least_times_new(const RyMessageCosts *costs, const RyRouter *router,
                                 guint stage_class)
{
    RyLeastTimes *times = g_new(RyLeastTimes, 1);
    *times = (RyLeastTimes){
        costs,
        router,
        stage_class,
        {[RY_DENSE] = ry_message_costs_scale(costs, router, stage_class, RY_DENSE),
         [RY_EXPERTS] = ry_message_costs_scale(costs, router, stage_class, RY_EXPERTS)},
        g_array_new(FALSE, FALSE, sizeof(Known)),
        g_ptr_array_new_with_free_func(free_events)};
    return times;
}

void ry_least_times_free(RyLeastTimes *times)
{
    g_array_unref(times->known);
    g_ptr_array_unref(times->events);
    g_free(times);
}

RyMessageCost ry_least_times_message(RyLeastTimes *times, RySlot slot, RyMessage message)
{
    for (guint i = times->known->len; i-- > 0;) {
        const Known *known = &g_array_index(times->known, Known, i);
        if (known->message.bytes == message.bytes && known->slot == slot &&
            known->message.operation == message.operation)
            return known->cost;
    }
    Known known = {slot, message,
                   ry_message_cost(times->costs, times->router, times->stage_class, slot, message)};
    g_array_append_val(times->known, known);
    return known.cost;
}

/* A transfer that is posted and waited for inside the segment. */
typedef struct {
    RyAfter posted, ended;
    double work_before_s, dragged_s;
    guint previous; /* on its lane, or RY_NONE */
} Flight;

/* Counts are of the segment's own posts. */
typedef struct {
    guint inside; /* the first so many are waited for in the segment */
    guint posted, awaited;
    guint last; /* flight, once there is one */
} Lane;

typedef struct {
    RyLeastTimes *times;
    RyLeastTime now;  /* since the last wait that is an event; its work leaves out ... */
    double dragged_s; /* ... what the segment's own flights displace */
    Lane *lanes;      /* by channel */
    Flight *flights;
    guint flight_count;
    guint first_flight; /* since that wait: the times of earlier ones no longer count from it */
    GArray *events;     /* NULL where there can be none */
} Walk;

static inline RyLeastTime so_far(const Walk *walk)
{
    RyLeastTime least = walk->now;
    least.work_s += walk->dragged_s;
    least.gpu.gpu_s = MAX(least.gpu.gpu_s, least.work_s);
    return least;
}

static inline void add_event(Walk *walk, const RyEvent *event)
{
    g_array_append_vals(walk->events, event, 1);
    if (event->kind != RY_DO_WAIT)
        return;
    walk->now = RY_NO_TIME;
    walk->dragged_s = 0;
    walk->first_flight = walk->flight_count;
}

static void post(Walk *walk, const RyAction *action)
{
    Lane *lane = &walk->lanes[ry_channel_of(action->slot, action->lane)];
    RyMessageCost cost = ry_least_times_message(walk->times, action->slot, action->message);
    if (lane->posted++ >= lane->inside) {
        add_event(walk, &(RyEvent){so_far(walk), RY_DO_POST, action->slot, action->lane, 0,
                                   cost.seconds});
        return;
    }
    guint previous = lane->posted > 1 ? lane->last : RY_NONE;
    RyAfter start = walk->now.gpu;
    if (previous != RY_NONE && previous >= walk->first_flight)
        start = later(start, walk->flights[previous].ended);
    walk->flights[lane->last = walk->flight_count++] = (Flight){
        walk->now.gpu, plus(start, cost.seconds), walk->now.work_s, cost.dragged_s, previous};
}

/* From a post to its wait there is room for the transfer, and for the kernels that it slows. */
static void await(Walk *walk, const RyAction *action)
{
    Lane *lane = &walk->lanes[ry_channel_of(action->slot, action->lane)];
    guint flights = MIN(lane->posted, lane->inside);
    if (action->lag >= lane->posted || flights == 0) {
        add_event(walk, &(RyEvent){so_far(walk), RY_DO_WAIT, action->slot, action->lane,
                                   action->lag - flights, 0});
        return;
    }
    guint awaited = lane->posted - action->lag;
    guint index = lane->last;
    for (; flights > awaited; flights--)
        index = walk->flights[index].previous;
    if (awaited <= lane->awaited || index < walk->first_flight)
        return;
    const Flight *flight = &walk->flights[index];
    double work_s = walk->now.work_s - flight->work_before_s + flight->dragged_s;
    walk->now.gpu = later(walk->now.gpu, later(flight->ended, plus(flight->posted, work_s)));
    walk->dragged_s += flight->dragged_s;
    lane->awaited = awaited;
}

static const GArray *events_of(RyLeastTimes *times, const RySegment *segment);

static void call(Walk *walk, const RySegment *segment)
{
    const GArray *events = events_of(walk->times, segment);
    for (guint i = 0; i + 1 < events->len; i++) {
        RyEvent event = g_array_index(events, RyEvent, i);
        RyLeastTime before = so_far(walk);
        event.since = ry_least_time_chain(&before, &event.since);
        add_event(walk, &event);
    }
    walk->now =
        ry_least_time_chain(&walk->now, &g_array_index(events, RyEvent, events->len - 1).since);
}

/* The engine joins neighbouring kernels of one kind, so launches hold up only the end of the run.
 */
static void walk_actions(Walk *walk, const RySegment *segment, gboolean is_woven)
{
    const RyAction *kernel = NULL; /* the last of a run */
    RY_FOR_ACTIONS (action, segment) {
        RyLeastTime *now = &walk->now;
        if (action->kind == RY_DO_CALL) {
            call(walk, action->segment);
            kernel = NULL;
        } else if (action->kind == RY_DO_KERNEL) {
            if (kernel && (kernel->account != action->account || kernel->part != action->part ||
                           kernel->label != action->label))
                now->gpu = later(now->gpu, now->host);
            kernel = action;
            double seconds = action->kernel.seconds * walk->times->scale[action->part];
            *now = (RyLeastTime){plus(now->gpu, seconds), plus(now->host, action->kernel.launch_s),
                                 now->work_s + seconds};
            if (action->account == RY_TIME_HOST && seconds == 0)
                now->gpu = later(now->gpu, now->host);
        } else if (action->kind <= RY_DO_SYNC) {
            now->gpu = later(now->gpu, now->host);
            if (action->kind == RY_DO_SYNC)
                now->host = now->gpu;
            else if (action->kind == RY_DO_POST)
                post(walk, action);
            else if (is_woven && action->yields)
                now->host = (RyAfter){NEVER, NEVER}; /* it may get ahead during the other pass */
            else
                await(walk, action);
        }
    }
}

/* Returns how many of the segment's posts it also waits for. */
static guint find_inside(const RySegment *segment, Lane *lanes)
{
    guint count = 0;
    RY_FOR_ACTIONS (action, segment) {
        Lane *lane = &lanes[ry_channel_of(action->slot, action->lane)];
        lane->posted += action->kind == RY_DO_POST;
        if (action->kind == RY_DO_WAIT && !ry_slot_pairs_stages(action->slot) &&
            lane->posted > lane->inside + action->lag) {
            count += lane->posted - action->lag - lane->inside;
            lane->inside = lane->posted - action->lag;
        }
    }
    for (guint channel = 0; channel < segment->channels; channel++)
        lanes[channel].posted = 0;
    return count;
}

static RyLeastTime walk_segment(RyLeastTimes *times, const RySegment *segment, gboolean is_stage,
                                gboolean is_woven, GArray *events)
{
    g_autofree Lane *lanes = g_new0(Lane, segment->channels);
    g_autofree Flight *flights = g_new0(Flight, is_stage ? 0 : find_inside(segment, lanes));
    Walk walk = {times, RY_NO_TIME, 0, lanes, flights, .events = events};
    walk_actions(&walk, segment, is_woven);
    return so_far(&walk);
}

static GArray *new_events(RyLeastTimes *times, const RySegment *segment, gboolean is_stage)
{
    GArray *events =
        g_array_sized_new(FALSE, FALSE, sizeof(RyEvent), is_stage ? segment->count : 1);
    RyEvent end = {walk_segment(times, segment, is_stage, FALSE, events), .kind = RY_DO_CALL};
    return g_array_append_val(events, end);
}

static const GArray *events_of(RyLeastTimes *times, const RySegment *segment)
{
    if (segment->id >= times->events->len)
        g_ptr_array_set_size(times->events, (int)segment->id + 1);
    if (!times->events->pdata[segment->id]) {
        GArray *events = new_events(times, segment, FALSE);
        times->events->pdata[segment->id] = events;
    }
    return times->events->pdata[segment->id];
}

GArray *ry_least_times_of_stage(RyLeastTimes *times, const RySegment *stage)
{
    return new_events(times, stage, TRUE);
}

RyLeastTime ry_least_times_of_script(RyLeastTimes *times, const RyScript *script, gboolean is_woven)
{
    RySegment segment = ry_segment_of(script);
    return walk_segment(times, &segment, FALSE, is_woven, NULL);
}
