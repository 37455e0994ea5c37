#include "capacity/other_batch.h"

#include <math.h>

#include "capacity/sizes.h"
#include "search/nearby_batch.h"

#define WORTH_SAYING 0.05 /* as a share of the GPUs, or of the time */

enum { SIZES_PER_DOUBLING = 16, MOST_RESULTS = 3 };

/* With a plan that takes less than `slowness` times as long as the answer's for a token. NULL if
 * there is none. */
static RyOption *try_size(const RyScenario *scenario, const RyOption *answer, guint gpus,
                          double slowness, RyPlanner *planner)
{
    const RyJobResult *result = answer->run->jobs;
    guint64 batch = ry_nearby_batch(result->job->plan.global_batch, gpus);
    if (batch == 0 || ry_planner_must_stop(planner))
        return NULL;
    double level_s = result->step_s * (double)batch / (double)result->job->plan.global_batch;
    g_autoptr(RyOption) option = ry_option_new(
        scenario, (RyOptionRequest){gpus, batch, .to_beat_s = slowness * level_s}, planner);
    return option->run && ry_option_handicap(option) <= ry_option_handicap(answer)
               ? g_steal_pointer(&option)
               : NULL;
}

/* The fewest GPUs that could be in time, going by the most efficient of the sizes tried. */
static double least_promising(const RySizing *sizing, double deadline_s)
{
    double gpu_seconds = INFINITY;
    for (guint i = 0; i < sizing->tried->len; i++) {
        const RyOption *option = sizing->tried->pdata[i];
        if (option->run)
            gpu_seconds = fmin(gpu_seconds, option->gpus * option->duration.p90_overall_s);
    }
    return gpu_seconds / (RY_OPTIMISM * deadline_s);
}

static RyOption *find_smaller(const RyScenario *scenario, const RySizing *sizing,
                              RyPlanner *planner)
{
    const RyOption *answer = sizing->answer;
    double least = least_promising(sizing, planner->goal.deadline_s);
    double slowness = RY_OPTIMISM * planner->goal.deadline_s / answer->duration.p90_overall_s;
    guint stride = ry_size_stride(answer->gpus, SIZES_PER_DOUBLING);
    guint results = 0;
    for (guint gpus = stride * (guint)ceil(least / stride);
         gpus <= answer->gpus * (1 - WORTH_SAYING) && results < MOST_RESULTS; gpus += stride) {
        if (!ry_size_suits_nodes(gpus, answer->run->setup->topology->gpus_per_node))
            continue;
        g_autoptr(RyOption) option = try_size(scenario, answer, gpus, slowness, planner);
        if (option && option->meets_deadline)
            return g_steal_pointer(&option);
        results += option != NULL;
    }
    return NULL;
}

static RyOption *find_sooner(const RyScenario *scenario, const RyOption *answer, RyPlanner *planner)
{
    g_autoptr(RyOption) option =
        try_size(scenario, answer, answer->gpus, 1 - WORTH_SAYING, planner);
    return option && option->duration.p90_overall_s <=
                         (1 - WORTH_SAYING) * answer->duration.p90_overall_s
               ? g_steal_pointer(&option)
               : NULL;
}

RyOption *ry_other_batch_find(const RyScenario *scenario, const RySizing *sizing,
                              RyPlanner *planner)
{
    if (planner->constraints.microbatches == 0) /* the batch is not given, but follows the size */
        return NULL;
    return planner->constraints.gpus == 0 && planner->goal.deadline_s > 0 &&
                   sizing->answer->meets_deadline
               ? find_smaller(scenario, sizing, planner)
               : find_sooner(scenario, sizing->answer, planner);
}
