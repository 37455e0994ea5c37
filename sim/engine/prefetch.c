/* When nothing folds, events visit ranks in no order, and each follows a chain of indices through
 * memory that has left the cache. Here the chains of a whole batch are walked side by side, a link
 * at a time, so that the misses overlap. It is all guesswork, and changes nothing. */
#include "engine/state.h"

enum { MOST_TIMERS = 2 * RY_QUEUE_BATCH, MOST_MEMBERS = 16 };

typedef struct {
    guint32 count;
    guint32 items[2 * MOST_TIMERS];
} List;

static inline void add(List *list, guint32 item)
{
    list->items[list->count++] = item;
}

static inline gboolean is_full(const List *list)
{
    return list->count == G_N_ELEMENTS(list->items);
}

static inline void prefetch_path(const RyState *state, guint32 node)
{
    if (node != RY_NONE)
        RY_PREFETCH(ry_path_tree_node(&state->paths, node));
}

static void sort_timers(const RyState *state, List *ranks, List *lanes, List *flows)
{
    for (guint32 i = 0; i < state->queue.heap_size; i++) {
        guint32 timer = state->queue.heap[i].timer;
        if (timer < ry_lane_timer(state, 0)) {
            add(ranks, timer);
            RY_PREFETCH(&state->runners[timer]);
        } else if (timer < ry_flow_timer(state, 0)) {
            add(lanes, timer - ry_lane_timer(state, 0));
            RY_PREFETCH(&state->lanes[timer - ry_lane_timer(state, 0)]);
        } else {
            add(flows, timer - ry_flow_timer(state, 0));
            RY_PREFETCH(&state->flows[timer - ry_flow_timer(state, 0)]);
        }
    }
}

/* The ends that the ranks will use before they next compute. */
static void find_ends(const RyState *state, const List *ranks, List *ends)
{
    for (guint32 i = 0; i < ranks->count; i++) {
        const RyRunner *runner = &state->runners[ranks->items[i]];
        guint32 channel = RY_NONE;
        for (const RyOp *op = runner->op + 1; op[-1].kind != RY_OP_END && !is_full(ends); op++) {
            if (op->kind != RY_OP_POST && op->kind != RY_OP_WAIT)
                break;
            if (op->channel != channel) {
                channel = op->channel;
                add(ends, runner->first_end + channel);
                RY_PREFETCH(&state->ends[runner->first_end + channel]);
            }
        }
    }
}

/* Adds the lanes that wait for only these ends. */
static void find_starting_lanes(const RyState *state, const List *ends, List *lanes)
{
    for (guint32 i = 0; i < ends->count; i++)
        RY_PREFETCH(&state->lanes[state->ends[ends->items[i]].lane]);
    for (guint32 i = 0; i < ends->count && !is_full(lanes); i++) {
        const RyEnd *end = &state->ends[ends->items[i]];
        const RyLane *lane = &state->lanes[end->lane];
        if (lane->missing == 1 && end->posted == lane->finished) {
            add(lanes, end->lane);
            prefetch_path(state, state->runners[end->rank].path);
        }
    }
}

static void prefetch_lanes(const RyState *state, const List *lanes)
{
    for (guint32 i = 0; i < lanes->count; i++) {
        const RyLane *lane = &state->lanes[lanes->items[i]];
        RY_PREFETCH(&state->members[lane->first_member]);
        RY_PREFETCH(ry_system_group(state->system, lane->group));
        RY_PREFETCH(&state->queue.places[ry_lane_timer(state, lanes->items[i])]);
        prefetch_path(state, lane->path);
        if (lane->first_shortcut != RY_NONE) {
            RY_PREFETCH(&state->shortcuts[lane->first_shortcut]);
        } else {
            RY_PREFETCH(&state->flows[lane->first_flow]);
            RY_PREFETCH(&state->queue.places[ry_flow_timer(state, lane->first_flow)]);
        }
    }
    for (guint32 i = 0; i < lanes->count; i++) {
        const RyLane *lane = &state->lanes[lanes->items[i]];
        const RyGroup *group = ry_system_group(state->system, lane->group);
        RY_PREFETCH(ry_system_transfer(state->system, group, 0));
        if (lane->first_shortcut == RY_NONE && group->strand_count > 0) {
            RY_PREFETCH(ry_system_strand(state->system, group->first_strand));
            RY_PREFETCH(&state->first_follower[group->first_strand]);
        }
        for (guint32 m = 0; m < MIN(lane->member_count, MOST_MEMBERS); m++)
            RY_PREFETCH(ry_lane_member(state, lane, m));
    }
    for (guint32 i = 0; i < lanes->count; i++) {
        const RyLane *lane = &state->lanes[lanes->items[i]];
        for (guint32 m = 0; m < MIN(lane->member_count, MOST_MEMBERS); m++) {
            guint32 rank = ry_lane_member(state, lane, m)->rank;
            RY_PREFETCH(&state->runners[rank]);
            RY_PREFETCH(&state->queue.places[rank]);
        }
    }
}

/* A flow that ends may end its lane's transfer, and a lane's latency ends in a flow. */
static void pair_lanes_and_flows(const RyState *state, List *lanes, List *flows)
{
    guint32 timed_lanes = lanes->count;
    for (guint32 i = 0; i < flows->count; i++) {
        add(lanes, state->flows[flows->items[i]].lane);
        RY_PREFETCH(&state->lanes[state->flows[flows->items[i]].lane]);
    }
    for (guint32 i = 0; i < timed_lanes; i++) {
        const RyLane *lane = &state->lanes[lanes->items[i]];
        if (lane->first_shortcut == RY_NONE && lane->first_flow < state->flow_count)
            add(flows, lane->first_flow);
    }
}

void ry_prefetch_batch(const RyState *state)
{
    /* A larger batch is mostly timers of one instant, which fire in the order of memory anyway. */
    if (state->queue.heap_size > MOST_TIMERS)
        return;
    List ranks;
    List lanes;
    List flows;
    List ends;
    ranks.count = lanes.count = flows.count = ends.count = 0;
    sort_timers(state, &ranks, &lanes, &flows);
    pair_lanes_and_flows(state, &lanes, &flows);
    find_ends(state, &ranks, &ends);
    find_starting_lanes(state, &ends, &lanes);
    prefetch_lanes(state, &lanes);
    ry_sharing_prefetch(state->sharing, flows.items, flows.count);
    for (guint32 i = 0; i < lanes.count; i++) {
        const RyEnd *member = ry_lane_member(state, &state->lanes[lanes.items[i]], 0);
        prefetch_path(state, state->runners[member->rank].path);
    }
}
