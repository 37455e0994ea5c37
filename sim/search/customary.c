#include "search/customary.h"

#include <string.h>

#include "base/numbers.h"
#include "run/recast_experts.h"
#include "search/coarse_bound.h"
#include "search/values.h"
#include "workload/pipeline.h"

/* NULL if the plan is not legal, or if it must launch and does not. */
static RyWork *allowed_work(const RyCustomary *c, const RyPoint *point)
{
    const RySpace *space = c->search->space;
    g_autoptr(RyWork) work = ry_space_work(space, point, NULL);
    if (work && !c->any_plan && ry_space_rules_out(space, &work->plan, RY_KNOBS))
        return NULL;
    return g_steal_pointer(&work);
}

static gboolean fits(const RySpace *space, const RyWork *work)
{
    /* This is far cheaper than writing the step. */
    RyMemory memory = ry_coarse_memory(work, 0);
    g_autoptr(RyStep) step = ry_job_fits(space->job, &memory) ? ry_pipeline_step(work, NULL) : NULL;
    if (step)
        memory = ry_step_with_recast_experts(work, step);
    return step && ry_job_fits(space->job, &memory);
}

static void set_if_open(const RySpace *space, RyPoint *point, RyKnob knob, guint value)
{
    if (space->is_open[knob])
        point->of[knob] = value;
}

/* Gives the point the sharding that its framework launches: its own, or that without overlap, or
 * the winner's. Otherwise a framework that lacks the default would be left only plans with no
 * replicas. */
static gboolean fits_as_launched(const RyCustomary *c, RyPoint *point)
{
    const RySpace *space = c->search->space;
    RyPoint forms[] = {*point, *point, *point};
    set_if_open(space, &forms[1], RY_KNOB_DP_OVERLAP, FALSE);
    set_if_open(space, &forms[2], RY_KNOB_ZERO, c->winner.of[RY_KNOB_ZERO]);
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(RyWork) work = allowed_work(c, &forms[i]);
        if (work) {
            *point = forms[i];
            return fits(space, work);
        }
    }
    return FALSE;
}

/* Sets each of a list of knobs, which ends with RY_KNOBS, to the first of its values with which the
 * plan fits. Those that have no say in that keep their defaults if they can. */
static gboolean first_to_fit(const RyCustomary *c, RyPoint *point, const RyKnob *knob)
{
    if (*knob == RY_KNOBS)
        return fits_as_launched(c, point);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(RyPoint));
    ry_values_expand(c->search->space, *point, *knob, *knob + 1, points);
    for (guint i = 0; i < points->len; i++) {
        RyPoint next = g_array_index(points, RyPoint, i);
        if (first_to_fit(c, &next, knob + 1)) {
            *point = next;
            return TRUE;
        }
    }
    return FALSE;
}

/* With the point's tp and that ep: the least pp that fits, and recomputation only as a last resort.
 */
static const RyTried *with_experts_over(const RyCustomary *c, RyPoint point, guint ep)
{
    static const RyKnob KNOBS[] = {RY_KNOB_RECOMPUTE, RY_KNOB_RECOMPUTE_MODULES,
                                   RY_KNOB_PP,        RY_KNOB_CHUNKS,
                                   RY_KNOB_ORDER,     RY_KNOBS};
    const RySpace *space = c->search->space;
    guint tp = point.of[RY_KNOB_TP];
    set_if_open(space, &point, RY_KNOB_EP, ep);
    set_if_open(space, &point, RY_KNOB_ETP, tp / (guint)ry_gcd(point.of[RY_KNOB_EP], tp));
    RyPoint sharded = point; /* for a model that fits only so */
    set_if_open(space, &sharded, RY_KNOB_ZERO, c->winner.of[RY_KNOB_ZERO]);
    if (first_to_fit(c, &point, KNOBS))
        return ry_search_try(c->search, &point);
    return first_to_fit(c, &sharded, KNOBS) ? ry_search_try(c->search, &sharded) : NULL;
}

/* Takes a node's GPUs as tp, or the most below that which is legal. The same GPUs share out whole
 * experts as far as they can, since Megatron's guide prefers that to splitting them. */
const RyTried *ry_customary_rule_of_thumb(const RyCustomary *c)
{
    guint experts = c->search->space->job->model.moe.experts;
    const RySpace *space = c->search->space;
    for (guint tp = MIN(space->setup->topology->gpus_per_node, space->job->plan.gpus); tp > 0;
         tp--) {
        RyPoint point = space->start;
        set_if_open(space, &point, RY_KNOB_TP, tp);
        guint width = point.of[RY_KNOB_TP];
        guint splits =
            space->is_open[RY_KNOB_ETP] ? 1 : (guint)ry_gcd(point.of[RY_KNOB_ETP], width);
        guint spread = experts > 0 ? (guint)ry_gcd(experts, width / splits) : 1;
        const RyTried *tried = with_experts_over(c, point, spread);
        if (!tried && spread > 1 && space->is_open[RY_KNOB_EP])
            tried = with_experts_over(c, point, 1);
        if (tried)
            return tried;
    }
    return NULL;
}

const RyTried *ry_customary_as_in(const RyCustomary *c, const RyPoint *values)
{
    static const RyKnob KNOBS[] = {RY_KNOB_ORDER, RY_KNOBS};
    RyPoint point = c->search->space->start;
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++)
        set_if_open(c->search->space, &point, knob, values->of[knob]);
    return first_to_fit(c, &point, KNOBS) ? ry_search_try(c->search, &point) : NULL;
}

void ry_customary_try_leaner(const RyCustomary *c)
{
    static const struct {
        RyKnob knob;
        guint value;
    } STEPS[] = {
        {RY_KNOB_MICRO_BATCH, 1}, {RY_KNOB_RECOMPUTE, RY_RECOMPUTE_FULL}, {RY_KNOB_ZERO, 3}};
    const RySpace *space = c->search->space;
    RyPoint point = c->winner;
    for (gsize i = 0; i < G_N_ELEMENTS(STEPS) && !ry_search_must_stop(c->search); i++) {
        RyPoint next = point;
        set_if_open(space, &next, STEPS[i].knob, STEPS[i].value);
        for (RyKnob knob = RY_KNOB_RECOMPUTE_MODULES;
             STEPS[i].knob == RY_KNOB_RECOMPUTE && knob <= RY_KNOB_OFFLOAD_LAYERS; knob++)
            set_if_open(space, &next, knob, space->start.of[knob]);
        if (memcmp(&next, &point, sizeof next) == 0)
            continue;
        g_autoptr(RyWork) work = allowed_work(c, &next);
        if (work && fits(space, work)) {
            point = next;
            ry_search_try(c->search, &point);
        }
    }
}
