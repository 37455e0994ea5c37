#include "run/late_gathers.h"

#include "plan/groups.h"
#include "run/finding.h"
#include "workload/sharding/gathers.h"

#define LEAST_GAIN 0.05 /* of the step */

/* A stage waits for its gathers and its reductions in the same groups, so they share its wait as
 * they do its bytes. That is rough only on the first, which hides some of both. */
static double gather_s(const RyJobResult *result, guint stage)
{
    const RyWork *work = result->job->work;
    const RyWeights *weights = &work->ranks[stage].weights;
    double gathered = ry_sharding_all_gathered_bytes(work, weights);
    double laps = work->sharding == &RY_ZERO_1 ? 2 : 1; /* it all-reduces */
    double reduced = laps * ry_weights_count(weights) * ry_sharding_reduced_bytes(work);
    return gathered > 0 ? result->stages[stage].time_s[RY_TIME_DP] * gathered / (gathered + reduced)
                        : 0;
}

double ry_late_gathers_cost_s(const RyJobResult *result)
{
    const RyWork *work = result->job->work;
    /* Sums across sharded copies would be taken for gathers. */
    if (!ry_gathers_once(work) || ry_gathers_timing(work) != RY_GATHERS_ON_DEMAND ||
        ry_plan_shard_copies(&work->plan) > 1)
        return 0;
    double in_turn_s = 0;
    double at_once_s = 0;
    for (guint stage = 0; stage < work->plan.pp; stage++) {
        double own_s = gather_s(result, stage);
        in_turn_s += own_s;
        at_once_s = MAX(at_once_s, own_s);
    }
    return in_turn_s - at_once_s;
}

void ry_late_gathers_report(GArray *findings, const RyJobResult *result)
{
    double share = ry_late_gathers_cost_s(result) / result->step_s;
    gboolean takes_room = ry_gathers_matrices_into_copy(result->job->work);
    if (share > LEAST_GAIN)
        ry_findings_add(
            findings, "gathers-late", RY_WARNING_FINDING,
            "Under 1f1b, a stage starts to gather its weights only when its first "
            "input comes, so the stages gather one after another. Leaving out "
            "Megatron's --overlap-param-gather (software.weight-gathers=blocking) lets "
            "all gather at once, and would save about %.0f%% of the step.%s",
            100 * share,
            takes_room ? " Muon then gathers into a second copy of the weights, which may not fit."
                       : "");
}
