#include "plan/schedule.h"

#include "base/bounds.h"
#include "base/error.h"

enum { FORWARDS, INPUTS, WEIGHTS };

const RySchedule *ry_schedule_at(guint choice)
{
#define ADDRESS(schedule, word) &(schedule),
    static const RySchedule *const SCHEDULES[] = {RY_SCHEDULES(ADDRESS)};
    return SCHEDULES[choice];
}

guint ry_schedule_choice(const RySchedule *schedule)
{
    guint choice = 0;
    while (ry_schedule_at(choice) != schedule)
        choice++;
    return choice;
}

gboolean ry_schedule_check(const RyPlan *plan, GError **error)
{
    const RySchedule *schedule = plan->schedule;
    const RyScenario *settings = plan->settings;
    if (schedule->chunks == 0 && plan->chunks < 2)
        return ry_refuse_setting(
            error, settings, RY_PLAN_SCHEDULE,
            "the %s schedule needs plan.chunks of 2 or more; with one chunk use "
            "1f1b",
            schedule->name);
    if (schedule->chunks != 0 && plan->chunks != schedule->chunks)
        return ry_refuse_setting(
            error, settings, RY_PLAN_CHUNKS,
            "the %s schedule needs plan.chunks=%u, not %u; only interleaved takes any number",
            schedule->name, schedule->chunks, plan->chunks);
    if (plan->microbatch_group && schedule != &RY_INTERLEAVED)
        return ry_refuse_setting(
            error, settings, RY_PLAN_MICROBATCH_GROUP,
            "plan.microbatch-group belongs to the interleaved schedule, not to %s", schedule->name);
    gboolean can_pair = schedule->can_pair || (schedule == &RY_1F1B && plan->pp == 1);
    if (plan->moe_overlap && !can_pair)
        return ry_refuse_setting(
            error, settings, RY_PLAN_MOE_OVERLAP,
            "plan.moe-overlap pairs a forward with a backward pass, which needs "
            "the interleaved schedule (plan.chunks of 2 or more), either dualpipe, or "
            "1f1b with pp=1; not %s with pp=%u",
            schedule->name, plan->pp);
    return !schedule->check || schedule->check(plan, error);
}

guint ry_schedule_stage_count(const RyPlan *plan)
{
    return plan->pp * plan->chunks;
}

guint ry_schedule_chunk_count(const RyPlan *plan)
{
    return plan->schedule->shape == RY_SHAPE_TWO_WAY ? 2 : plan->chunks;
}

guint ry_schedule_turns(const RyPlan *plan)
{
    return plan->microbatches * plan->chunks / ry_schedule_chunk_count(plan);
}

GArray *ry_schedule_order(const RyPlan *plan, guint rank)
{
    guint chunks = ry_schedule_chunk_count(plan);
    RyOrder order = {.microbatches = ry_schedule_turns(plan)};
    order.passes = g_array_sized_new(FALSE, FALSE, sizeof(RyPass), 2 * order.microbatches * chunks);
    order.taken = g_malloc0_n(chunks, sizeof *order.taken);
    plan->schedule->order(plan, rank, &order);
    for (guint chunk = 0; chunk < chunks; chunk++)
        g_assert(order.taken[chunk][WEIGHTS] == order.microbatches);
    g_free(order.taken);
    return order.passes;
}

void ry_order_add(RyOrder *order, RyPassKind kind, guint chunk, guint count)
{
    guint *taken = order->taken[chunk];
    guint counter = kind == RY_PASS_FORWARD ? FORWARDS : kind == RY_PASS_WEIGHT ? WEIGHTS : INPUTS;
    for (; count > 0 && taken[counter] < order->microbatches; count--) {
        RyPass pass = {(guint8)kind, (guint8)chunk, FALSE, taken[counter]++};
        taken[WEIGHTS] += kind == RY_PASS_BACKWARD;
        g_array_append_val(order->passes, pass);
    }
}

void ry_order_add_pair(RyOrder *order, guint forward_chunk, guint backward_chunk, gboolean joined)
{
    guint first = order->passes->len;
    ry_order_add(order, RY_PASS_FORWARD, forward_chunk, 1);
    ry_order_add(order, RY_PASS_BACKWARD, backward_chunk, 1);
    if (joined && order->passes->len == first + 2)
        g_array_index(order->passes, RyPass, first).joins_next = TRUE;
}

static RyPipe pipe_if(gboolean exists, RySlot slot, guint track)
{
    return (RyPipe){exists ? slot : RY_SLOTS, 2 * track};
}

RyChunk ry_schedule_chunk(const RyPlan *plan, guint rank, guint chunk)
{
    guint pp = plan->pp;
    guint mirror = pp - 1 - rank;
    if (plan->schedule->shape == RY_SHAPE_LOOP) {
        guint stage = chunk * pp + rank;
        gboolean is_last = stage + 1 == ry_schedule_stage_count(plan);
        return (RyChunk){stage, pipe_if(pp > 1 && stage > 0, RY_SLOT_PREVIOUS, chunk - (rank == 0)),
                         pipe_if(pp > 1 && !is_last, RY_SLOT_NEXT, chunk)};
    }
    /* In a two-way pipeline the first chunk is the one that enters at the nearer end. */
    gboolean is_v = plan->schedule->shape == RY_SHAPE_V;
    gboolean ascends = is_v ? chunk == 0 : (chunk == 0) == (rank < mirror);
    if (ascends)
        return (RyChunk){rank, pipe_if(rank > 0, RY_SLOT_PREVIOUS, 0),
                         pipe_if(mirror > 0, RY_SLOT_NEXT, 0)};
    return (RyChunk){is_v ? pp + mirror : mirror, pipe_if(mirror > 0, RY_SLOT_NEXT, 1),
                     pipe_if(rank > 0, RY_SLOT_PREVIOUS, 1)};
}

guint32 ry_pass_label(RyPass pass)
{
    return ((pass.microbatch + 1) * RY_MAX_CHUNKS + pass.chunk) * RY_PASS_KINDS + pass.kind;
}

RyPass ry_pass_from_label(guint32 label)
{
    guint32 rest = label / RY_PASS_KINDS;
    return (RyPass){(guint8)(label % RY_PASS_KINDS), (guint8)(rest % RY_MAX_CHUNKS), FALSE,
                    rest / RY_MAX_CHUNKS - 1};
}

RyText ry_pass_name(const RyPlan *plan, RyPass pass)
{
    enum { LETTERS = 26 };
    char chunk[3] = {0};
    if (pass.chunk >= LETTERS)
        chunk[0] = (char)('a' + pass.chunk / LETTERS - 1);
    if (ry_schedule_chunk_count(plan) > 1)
        chunk[pass.chunk >= LETTERS] = (char)('a' + pass.chunk % LETTERS);
    RyText name;
    g_snprintf(name.text, sizeof name.text, "%c%s%u", "FBBW"[pass.kind], chunk, pass.microbatch);
    return name;
}

double ry_schedule_most_alive(const RyPlan *plan, guint rank, const double *by_chunk)
{
    g_autoptr(GArray) order = ry_schedule_order(plan, rank);
    double alive = 0;
    double most = 0;
    for (guint i = 0; i < order->len; i++) {
        RyPass pass = g_array_index(order, RyPass, i);
        alive += by_chunk[pass.chunk] *
                 ((pass.kind == RY_PASS_FORWARD) - ry_pass_ends_gradients(pass.kind));
        most = MAX(most, alive);
    }
    return most;
}
