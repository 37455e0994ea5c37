/* What a job's traces say of its scenario. */
#include <string.h>

#include "base/error.h"
#include "diagnose/traces/study.h"
#include "formats/gpu_names.h"
#include "scenario/bundle.h"
#include "scenario/path.h"

/* The bundled topology that is named after the GPU, as dgx-h100 is after h100-sxm; or NULL.
 * One that is only near would not do, since transfers are blamed for falling short of it. */
static char *namesake_topology(const char *gpu)
{
    g_autofree char *chip = g_strndup(gpu, strcspn(gpu, "-"));
    g_auto(GStrv) names = ry_bundle_names(RY_BUNDLE_TOPOLOGIES);
    for (char **name = names; *name; name++) {
        g_auto(GStrv) words = g_strsplit(*name, "-", -1);
        if (g_strv_length(words) == 2 && g_strv_contains((const char *const *)words, chip))
            return g_strdup(*name);
    }
    return NULL;
}

static gboolean assume_cluster(RyTraceStudy *study, RyScenario *scenario, GError **error)
{
    const RyTrace *trace = ry_match_trace(study->job.match, 0);
    const char *gpu = ry_gpu_names_by_product(trace->gpu);
    g_autofree char *topology =
        gpu && ry_gpu_names_find(gpu)->form != RY_GPU_CARD ? namesake_topology(gpu) : NULL;
    study->knows_cluster = topology != NULL;
    if (study->job.recording->gpus > 1)
        g_ptr_array_add(
            study->notes,
            topology
                ? g_strdup_printf("No cluster was given, so %s is assumed, for the traces' %s.",
                                  topology, trace->gpu)
                : g_strdup("No cluster was given, so the speed of transfers is not judged; give "
                           "--topology."));
    return (!topology || ry_path_set(scenario, "topology", topology, trace->path, error)) &&
           (!gpu || ry_path_set(scenario, "node.gpu", gpu, trace->path, error));
}

gboolean ry_trace_study_complete(RyTraceStudy *study, RyScenario *scenario, GError **error)
{
    guint gpus = study->job.recording->gpus;
    const char *path = ry_match_trace(study->job.match, 0)->path;
    if (ry_scenario_count(scenario, RY_ELEMENT_JOB) > 0)
        return ry_refuse(error,
                         "%s: traces are of one job, and this scenario has <job> elements; give it "
                         "one workload and plan outside them",
                         path);
    if (ry_is_set(scenario, RY_PLAN_GPUS) && ry_count(scenario, RY_PLAN_GPUS) != gpus)
        return ry_refuse_setting(
            error, scenario, RY_PLAN_GPUS,
            "the plan has %u GPUs, and %s is of a job of %u; give the job that ran",
            ry_count(scenario, RY_PLAN_GPUS), path, gpus);
    study->knows_cluster = ry_scenario_count(scenario, RY_ELEMENT_TOPOLOGY) > 0;
    return (study->knows_cluster || assume_cluster(study, scenario, error)) &&
           ry_path_set_count(scenario, "plan.gpus", gpus, path, error);
}
