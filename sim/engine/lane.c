/* A lane's transfers: each starts once all members have posted it, waits out its latency, and then
 * runs its strands as flows. */
#include <math.h>

#include "engine/state.h"

static inline guint32 next_transfer(const RyLane *lane)
{
    const GArray *transfers = lane->channel->transfers;
    return g_array_index(transfers, guint32, lane->finished % transfers->len);
}

static inline guint32 first_strand(const RyState *state, const RyLane *lane)
{
    return ry_system_group(state->system, lane->group)->first_strand + lane->transfer->first_strand;
}

static void drag_members(RyState *state, const RyLane *lane, double change)
{
    for (guint32 m = 0; change != 0 && m < lane->member_count; m++)
        ry_runner_drag(state, ry_lane_member(state, lane, m)->rank, change);
}

static inline gboolean takes_shortcut(const RyLane *lane)
{
    return lane->first_shortcut != RY_NONE && lane->transfer->strand_count == 1 &&
           lane->transfer->bytes > 0;
}

static double rate_cap(const RyTransfer *transfer, const RyStrand *strand)
{
    return strand->least_s_per_byte > 0 ? MIN(transfer->rate_cap, 1 / strand->least_s_per_byte)
                                        : transfer->rate_cap;
}

/* The latency and the flow are each rounded to ticks, as their two timers would be without it. */
static const RyShortcut *shortcut_for(RyState *state, const RyLane *lane, guint32 index)
{
    RyShortcut *shortcut = &state->shortcuts[lane->first_shortcut + index];
    if (shortcut->ticks > 0)
        return shortcut;
    const RyTransfer *transfer = lane->transfer;
    const RyStrand *strand = ry_system_strand(state->system, first_strand(state, lane));
    double rate = ry_sharing_private_rate(
        state->sharing, ry_system_use(state->system, strand->first_use), strand->use_count,
        rate_cap(transfer, strand), &shortcut->bottleneck);
    double ticks = floor(transfer->latency_s * RY_TICKS_PER_SECOND + 0.5) +
                   floor(transfer->bytes * strand->share / (rate / RY_TICKS_PER_SECOND) + 0.5);
    shortcut->ticks = (RyTicks)MIN(ticks, (double)RY_HORIZON);
    return shortcut;
}

/* `rank` brought this about by working for `work` ticks after the path node `cause`. */
static void start_transfer(RyState *state, RyLane *lane, guint32 rank, guint32 cause, RyTicks work)
{
    const RyGroup *group = ry_system_group(state->system, lane->group);
    guint32 index = next_transfer(lane);
    lane->transfer = ry_system_transfer(state->system, group, index);
    lane->started = state->now;
    RyHop hop = {rank, RY_NONE, lane->channel->flight_tag, ry_seconds((double)work), 0};
    double ticks = lane->transfer->latency_s * RY_TICKS_PER_SECOND;
    if (takes_shortcut(lane)) {
        const RyShortcut *shortcut = shortcut_for(state, lane, index);
        ticks = (double)shortcut->ticks;
        hop.link = shortcut->bottleneck;
    }
    lane->path = ry_path_tree_add(&state->paths, cause, hop);
    drag_members(state, lane, lane->transfer->drag);
    ry_state_schedule(state, ry_lane_timer(state, (guint32)(lane - state->lanes)), ticks);
}

void ry_lane_post(RyState *state, RyEnd *end)
{
    RyLane *lane = &state->lanes[end->lane];
    if (end->posted++ == lane->finished && --lane->missing == 0) {
        const RyRunner *runner = &state->runners[end->rank];
        start_transfer(state, lane, end->rank, runner->path, state->now - runner->path_since);
    }
}

static void record_transfer(RyState *state, const RyLane *lane, const RyEnd *end)
{
    guint32 channel = (guint32)(end - state->ends) - state->runners[end->rank].first_end;
    RySpan span = {
        .start_s = ry_seconds((double)lane->started),
        .end_s = ry_seconds((double)state->now),
        .rank = end->rank,
        .label = next_transfer(lane),
        .slot = ry_state_channel(state, end->rank, channel)->slot,
        .kind = RY_SPAN_TRANSFER,
        .tag = lane->channel->flight_tag,
    };
    g_array_append_val(state->spans, span);
}

static void wake_members(RyState *state, const RyLane *lane, guint32 cause)
{
    for (guint32 m = 0; m < lane->member_count; m++) {
        RyEnd *end = ry_lane_member(state, lane, m);
        if (end->awaited != lane->finished)
            continue;
        end->awaited = 0;
        RyRunner *runner = &state->runners[end->rank];
        ry_path_tree_hold(&state->paths, &runner->path, cause);
        runner->path_since = state->now;
        ry_runner_resume(state, end->rank);
    }
}

static void finish_transfer(RyState *state, RyLane *lane)
{
    guint32 node = lane->path;
    RyHop *hop = &ry_path_tree_node(&state->paths, node)->hop;
    hop->transfer_s = ry_seconds((double)(state->now - lane->started));
    guint32 last_poster = hop->rank;
    drag_members(state, lane, -lane->transfer->drag);
    for (guint32 m = 0; m < lane->member_count; m++) {
        const RyEnd *end = ry_lane_member(state, lane, m);
        lane->missing += end->posted == lane->finished + 1;
        if (state->runners[end->rank].watched && !state->outline_tags && state->now > lane->started)
            record_transfer(state, lane, end);
    }
    lane->busy += state->now - lane->started;
    lane->transfer = NULL;
    lane->finished++;
    if (lane->missing == 0)
        start_transfer(state, lane, last_poster, node, 0);
    wake_members(state, lane, node);
    ry_path_tree_hold(&state->paths, &node, RY_NONE);
}

/* Starts the strand's next step if it has one and its needs are met. */
static void try_strand(RyState *state, const RyLane *lane, guint32 index)
{
    const RySystem *system = state->system;
    const RyStrand *strand = ry_system_strand(system, first_strand(state, lane) + index);
    RyFlow *flows = &state->flows[lane->first_flow];
    RyFlow *flow = &flows[index];
    if (flow->running || flow->steps == strand->steps)
        return;
    for (guint32 n = 0; n < strand->need_count; n++) {
        RyNeed need = g_array_index(system->needs, RyNeed, strand->first_need + n);
        if (flows[need.strand].steps + need.lag <= flow->steps)
            return;
    }
    flow->running = TRUE;
    flow->bytes = lane->transfer->bytes * strand->share;
    ry_sharing_add(state->sharing, lane->first_flow + index,
                   ry_system_use(system, strand->first_use), strand->use_count,
                   rate_cap(lane->transfer, strand));
}

void ry_lane_timer_ended(RyState *state, guint32 index)
{
    RyLane *lane = &state->lanes[index];
    guint32 strands =
        lane->transfer->bytes > 0 && !takes_shortcut(lane) ? lane->transfer->strand_count : 0;
    lane->strands_left = strands;
    for (guint32 s = 0; s < strands; s++)
        state->flows[lane->first_flow + s] = (RyFlow){.lane = index};
    for (guint32 s = 0; s < strands; s++)
        try_strand(state, lane, s);
    if (strands == 0)
        finish_transfer(state, lane);
}

static void meter_flow(RyState *state, guint32 index, double rate_change)
{
    const RyLane *lane = &state->lanes[state->flows[index].lane];
    ry_meter_change(state->meter, ry_seconds((double)state->now),
                    first_strand(state, lane) + (index - lane->first_flow), rate_change);
}

void ry_lane_flow_ended(RyState *state, guint32 index)
{
    RyFlow *flow = &state->flows[index];
    RyLane *lane = &state->lanes[flow->lane];
    guint32 strand = first_strand(state, lane) + (index - lane->first_flow);
    ry_path_tree_node(&state->paths, lane->path)->hop.link =
        ry_sharing_bottleneck(state->sharing, index);
    if (state->meter)
        meter_flow(state, index, -ry_sharing_rate(state->sharing, index));
    ry_sharing_remove(state->sharing, index);
    flow->running = FALSE;
    if (state->strand_ends_s)
        state->strand_ends_s[strand] = ry_seconds((double)state->now);
    if (++flow->steps < ry_system_strand(state->system, strand)->steps) {
        try_strand(state, lane, index - lane->first_flow);
    } else if (--lane->strands_left == 0) {
        finish_transfer(state, lane);
        return;
    }
    for (guint32 f = state->first_follower[strand]; f < state->first_follower[strand + 1]; f++)
        try_strand(state, lane, state->followers[f]);
}

void ry_lane_rate_changed(guint32 index, double old_rate, double rate, gpointer data)
{
    RyState *state = data;
    RyFlow *flow = &state->flows[index];
    double moved = old_rate / RY_TICKS_PER_SECOND * (double)(state->now - flow->since);
    flow->bytes = MAX(flow->bytes - moved, 0);
    flow->since = state->now;
    if (state->meter)
        meter_flow(state, index, rate - old_rate);
    ry_state_schedule(state, ry_flow_timer(state, index),
                      flow->bytes / (rate / RY_TICKS_PER_SECOND));
}
