#include "diagnose/traces/study.h"

#include "base/hostlist.h"
#include "formats/gpu_names.h"
#include "formats/kineto/kineto.h"

RyTraceStudy *ry_trace_study_new(const GPtrArray *paths, const RyWorkers *workers, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) traces = ry_kineto_read_all(paths, workers, notes, error);
    if (!traces)
        return NULL;
    RyTraceStudy *study = g_new(RyTraceStudy, 1);
    *study = (RyTraceStudy){ry_traced_job_new(traces), .notes = g_steal_pointer(&notes)};
    g_ptr_array_extend(study->notes, study->job.recording->notes, (GCopyFunc)(GCallback)g_strdup,
                       NULL);
    return study;
}

void ry_trace_study_free(RyTraceStudy *study)
{
    ry_traced_job_clear(&study->job);
    ry_group_speeds_clear(&study->speeds);
    g_ptr_array_unref(study->notes);
    g_free(study->slowness);
    g_free(study);
}

static void note_other_job(const RyTraceStudy *study, const RySetup *setup)
{
    const RyRecording *recording = study->job.recording;
    const char *product = ry_match_trace(study->job.match, 0)->gpu;
    const char *gpu = ry_gpu_names_by_product(product);
    if (product && *product && g_strcmp0(gpu, setup->topology->gpu.name) != 0)
        g_ptr_array_add(study->notes,
                        g_strdup_printf("The traces are from an %s%s, and the scenario has %s.",
                                        product, gpu ? "" : ", which is not a bundled GPU",
                                        setup->topology->gpu.name));
    guint tp = 1;
    gboolean sends = ry_recording_has_dimension(recording, RY_TIME_PP);
    for (guint g = 0; g < recording->groups->len; g++) {
        const RyRecordedGroup *group = ry_recording_group(recording, g);
        tp = group->dimension == RY_TIME_TP ? MAX(tp, group->members->len) : tp;
    }
    const RyPlan *plan = &setup->jobs->plan;
    if (setup->jobs->work && ((tp > 1 && plan->tp * plan->cp * plan->ep == 1 && plan->zero < 2) ||
                              (sends && plan->pp * plan->cp == 1)))
        g_ptr_array_add(
            study->notes,
            g_strdup_printf("The traces seem to have %s, and the predicted plan has none; give the "
                            "plan that ran.",
                            sends && plan->pp == 1 ? "a pipeline" : "tensor parallelism"));
}

gboolean ry_trace_study_compare(RyTraceStudy *study, const RySetup *setup,
                                const RyProgress *progress, GError **error)
{
    note_other_job(study, setup);
    study->slowness = ry_kernel_slowness_new(&study->job);
    study->traced = ry_class_times_traced(&study->job);
    if (setup->jobs->work)
        study->predicted = ry_class_times_predicted(setup->jobs);
    return ry_group_speeds_measure(&study->speeds, study->job.recording,
                                   study->knows_cluster ? setup : NULL, progress, error);
}

char *ry_trace_study_hosts(const RyTraceStudy *study, const RySetup *setup, const GArray *ranks)
{
    const RyMatch *match = study->job.match;
    const RyPlacement *placement = setup->jobs->placement;
    g_autofree const char **named = g_new0(const char *, match->gpus);
    for (guint t = 0; t < match->traces->len; t++)
        named[ry_match_trace(match, t)->rank] = ry_match_trace(match, t)->host;
    gboolean places = !ry_match_trace(match, 0)->host && study->knows_cluster;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (guint i = 0; i < ranks->len; i++) {
        guint rank = g_array_index(ranks, guint, i);
        g_autofree char *host =
            places ? ry_placement_host(placement, setup->topology,
                                       ry_placement_node(placement, setup->topology, rank))
                   : g_strdup(named[rank]);
        if (host && !g_hash_table_contains(seen, host)) {
            g_ptr_array_add(hosts, host);
            g_hash_table_add(seen, g_steal_pointer(&host));
        }
    }
    return hosts->len ? ry_hostlist_compress((const char *const *)hosts->pdata, hosts->len) : NULL;
}
