#include "recording/match.h"

#include <string.h>

#include "recording/line_up.h"

/* Where a group's members are only assumed, or one has more calls than another, its calls must end
 * this near together. */
#define MOST_SPREAD_NS 1000000

typedef struct {
    RyCallSequence sequence;
    guint trace;
    RyLineUp line_up; /* with the group's first member */
} Member;

/* One group's calls in one step, from each trace that has them. */
typedef struct {
    const RyProcessGroup *group;
    guint step;      /* its number; RY_NONE for the calls outside any */
    GArray *members; /* Member */
} GroupCalls;

typedef struct {
    guint first, second; /* traces */
    RyLineUp line_up;
} ClockOffset;

static void clear_member(gpointer member)
{
    g_array_unref(((Member *)member)->sequence.calls);
}

static void free_group_calls(gpointer calls)
{
    g_array_unref(((GroupCalls *)calls)->members);
    g_free(calls);
}

static guint hash_group_calls(gconstpointer key)
{
    const GroupCalls *calls = key;
    return g_str_hash(calls->group->name) + g_array_index(calls->group->members, guint, 0) * 31 +
           calls->step;
}

static gboolean are_same_group_and_step(gconstpointer a, gconstpointer b)
{
    const RyProcessGroup *first = ((const GroupCalls *)a)->group;
    const RyProcessGroup *second = ((const GroupCalls *)b)->group;
    return ((const GroupCalls *)a)->step == ((const GroupCalls *)b)->step &&
           g_str_equal(first->name, second->name) && first->members->len == second->members->len &&
           memcmp(first->members->data, second->members->data,
                  first->members->len * sizeof(guint)) == 0;
}

typedef struct {
    GHashTable *known; /* a set of GroupCalls */
    GPtrArray *all;
    gboolean joins, has_steps;
} Collector;

static Member *last_member(const GroupCalls *calls)
{
    return &g_array_index(calls->members, Member, calls->members->len - 1);
}

/* The calls with the group and step of `like`, which now have the trace as their last member. */
static GroupCalls *join(const Collector *collector, GroupCalls like, const RyTrace *trace,
                        guint index)
{
    gboolean may_join = collector->joins && !trace->is_cut_off && like.group->members->len > 1;
    GroupCalls *calls = may_join ? g_hash_table_lookup(collector->known, &like) : NULL;
    if (!calls) {
        like.members = g_array_new(FALSE, FALSE, sizeof(Member));
        g_array_set_clear_func(like.members, clear_member);
        g_ptr_array_add(collector->all, calls = g_memdup2(&like, sizeof like));
        if (may_join)
            g_hash_table_add(collector->known, calls);
    }
    if (calls->members->len == 0 || last_member(calls)->trace != index)
        g_array_append_vals(
            calls->members,
            &(Member){{trace, g_array_new(FALSE, FALSE, sizeof(guint))}, .trace = index}, 1);
    return calls;
}

static void collect_trace(const Collector *collector, const RyTrace *trace, guint index)
{
    g_autofree GroupCalls **latest = g_new0(GroupCalls *, trace->groups->len);
    for (guint c = 0; c < trace->calls->len; c++) {
        const RyTracedCall *call = ry_trace_call(trace, c);
        GroupCalls like = {&g_array_index(trace->groups, RyProcessGroup, call->group),
                           collector->has_steps
                               ? ry_trace_step_number(trace, ry_trace_event(trace, call->event))
                               : RY_NONE,
                           NULL};
        if (!latest[call->group] || latest[call->group]->step != like.step)
            latest[call->group] = join(collector, like, trace, index);
        g_array_append_val(last_member(latest[call->group])->sequence.calls, c);
    }
}

/* One collective, which is at `place` among the first of `members`. */
static void add_call(RyMatch *match, const Member *members, guint count, gint place)
{
    RyMatchedCall call = {
        .group = match->groups->len - 1, members->trace, .shortest_ns = G_MAXINT64};
    const RyMatchedGroup *group = &g_array_index(match->groups, RyMatchedGroup, call.group);
    gboolean is_sized = !group->is_unknown;
    double sum_bytes = 0;
    for (const Member *member = members + count; member-- > members;) {
        guint own = (guint)(place + member->line_up.shift - members->line_up.shift);
        const RyTracedCall *traced = ry_sequence_call(&member->sequence, own);
        const RyGpuEvent *event = ry_sequence_event(&member->sequence, own);
        double bytes = traced->message.bytes * (traced->is_shard ? group->group->members->len : 1);
        is_sized &= traced->message.operation != RY_DELAY;
        sum_bytes += bytes;
        call.message = (RyMessage){traced->message.operation, MAX(call.message.bytes, bytes)};
        call.event = traced->event;
        call.shortest_ns = MIN(call.shortest_ns, event->end_ns - event->start_ns);
        match->matched[member->trace].matches[g_array_index(member->sequence.calls, guint, own)] =
            match->calls->len;
    }
    call.evenness = is_sized && sum_bytes > 0 ? sum_bytes / count / call.message.bytes : 1;
    if (!is_sized)
        call.message = ry_message_delay(ry_nanoseconds_s(call.shortest_ns));
    g_array_append_val(match->calls, call);
}

/* The member's calls outside the places from `begin` up to `end`. */
static void add_alone(RyMatch *match, RyMatchedGroup group, const Member *member, gint begin,
                      gint end)
{
    gint count = (gint)member->sequence.calls->len;
    if (end - begin < count)
        g_array_append_val(match->groups, group);
    for (gint place = 0; place < count; place++)
        if (place < begin || place >= end)
            add_call(match, member, 1, place);
}

static void match_group(RyMatch *match, const GroupCalls *calls, GArray *offsets)
{
    const RyProcessGroup *group = calls->group;
    Member *members = (Member *)(gpointer)calls->members->data;
    guint count = calls->members->len;
    gint begin = 0;
    gint end = (gint)members->sequence.calls->len;
    for (Member *member = members + 1; member < members + count && begin < end; member++) {
        if (!ry_line_up(&members->sequence, &member->sequence, &member->line_up) ||
            ((group->is_assumed || member->sequence.calls->len != members->sequence.calls->len) &&
             member->line_up.spread_ns > MOST_SPREAD_NS))
            end = 0;
        begin = MAX(begin, -member->line_up.shift);
        end = MIN(end, (gint)member->sequence.calls->len - member->line_up.shift);
    }
    gboolean lines_up = begin < end;
    if (!lines_up)
        g_hash_table_add(match->unmatched, GUINT_TO_POINTER(calls->step));
    if (lines_up)
        g_array_append_vals(match->groups,
                            &(RyMatchedGroup){group, count, group->members->len == 0}, 1);
    for (gint place = begin; place < end; place++)
        add_call(match, members, count, place);
    for (const Member *member = members; member < members + count; member++) {
        gint shift = member->line_up.shift;
        add_alone(match, (RyMatchedGroup){group, 1, TRUE}, member, lines_up ? begin + shift : 0,
                  lines_up ? end + shift : 0);
        if (lines_up && member > members)
            g_array_append_vals(offsets,
                                &(ClockOffset){members->trace, member->trace, member->line_up}, 1);
    }
}

static int by_spread(gconstpointer a, gconstpointer b)
{
    return ry_compare(((const ClockOffset *)a)->line_up.spread_ns,
                      ((const ClockOffset *)b)->line_up.spread_ns);
}

/* The groups whose ends agree best are believed first. */
static void join_clocks(RyMatch *match, GArray *offsets)
{
    g_array_sort(offsets, by_spread);
    for (guint i = 0; i < offsets->len; i++) {
        const ClockOffset *offset = &g_array_index(offsets, ClockOffset, i);
        RyMatchedTrace first = match->matched[offset->first];
        RyMatchedTrace second = match->matched[offset->second];
        for (guint t = 0; first.clock != second.clock && t < match->traces->len; t++) {
            RyMatchedTrace *other = &match->matched[t];
            if (other->clock == second.clock)
                *other = (RyMatchedTrace){other->matches, first.clock,
                                          other->ahead_ns - second.ahead_ns + first.ahead_ns +
                                              offset->line_up.ahead_ns};
        }
    }
}

RyMatch *ry_match_new(GPtrArray *traces, gboolean joins)
{
    RyMatch *match = g_new(RyMatch, 1);
    *match = (RyMatch){g_ptr_array_ref(traces), .matched = g_new(RyMatchedTrace, traces->len),
                       .groups = g_array_new(FALSE, FALSE, sizeof(RyMatchedGroup)),
                       .calls = g_array_new(FALSE, FALSE, sizeof(RyMatchedCall)),
                       .unmatched = g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) known = g_hash_table_new(hash_group_calls, are_same_group_and_step);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group_calls);
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(ClockOffset));
    Collector collector = {known, groups, joins, TRUE};
    for (guint t = 0; t < traces->len; t++)
        collector.has_steps &=
            ry_match_trace(match, t)->steps->len > 0 || ry_match_trace(match, t)->is_cut_off;
    for (guint t = 0; t < traces->len; t++) {
        const RyTrace *trace = traces->pdata[t];
        match->gpus = MAX(match->gpus, MAX(trace->world_size, trace->rank + 1));
        match->matched[t] = (RyMatchedTrace){g_new(guint32, trace->calls->len), t, 0};
        collect_trace(&collector, trace, t);
    }
    for (guint g = 0; g < groups->len; g++)
        match_group(match, groups->pdata[g], offsets);
    join_clocks(match, offsets);
    return match;
}

void ry_match_free(RyMatch *match)
{
    for (guint t = 0; t < match->traces->len; t++)
        g_free(match->matched[t].matches);
    g_free(match->matched);
    g_array_unref(match->groups);
    g_array_unref(match->calls);
    g_hash_table_unref(match->unmatched);
    g_ptr_array_unref(match->traces);
    g_free(match);
}

double ry_match_waiting_s(const RyMatch *match, guint index)
{
    const RyTrace *trace = ry_match_trace(match, index);
    gint64 sum_ns = 0;
    for (guint c = 0; c < trace->calls->len;) {
        guint kernel = ry_trace_call(trace, c)->event;
        gint64 transfer_ns = 0; /* the longest, of a batch */
        for (; c < trace->calls->len && ry_trace_call(trace, c)->event == kernel; c++)
            transfer_ns = MAX(transfer_ns,
                              ry_match_call(match, match->matched[index].matches[c])->shortest_ns);
        sum_ns += ry_trace_event(trace, kernel)->end_ns - ry_trace_event(trace, kernel)->start_ns -
                  transfer_ns;
    }
    return ry_nanoseconds_s(sum_ns);
}

gboolean ry_match_assumes_groups(const RyMatch *match)
{
    for (guint g = 0; g < match->groups->len; g++) {
        const RyMatchedGroup *group = &g_array_index(match->groups, RyMatchedGroup, g);
        if (group->group->is_assumed && !group->is_unknown)
            return TRUE;
    }
    return FALSE;
}
