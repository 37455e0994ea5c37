#include "diagnose/traces/study.h"

#include "base/hostlist.h"
#include "diagnose/traces/other_job.h"
#include "formats/kineto/kineto.h"

RyTraceStudy *ry_trace_study_new(const GPtrArray *paths, const RyWorkers *workers, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) traces = ry_kineto_read_all(paths, workers, notes, error);
    if (!traces)
        return NULL;
    RyTraceStudy *study = g_new(RyTraceStudy, 1);
    *study = (RyTraceStudy){ry_traced_job_new(traces), .notes = g_steal_pointer(&notes)};
    const GPtrArray *doubts = study->job.recording->notes;
    for (guint i = 0; i < doubts->len; i++)
        g_ptr_array_add(study->notes, g_strdup(doubts->pdata[i]));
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

gboolean ry_trace_study_compare(RyTraceStudy *study, const RySetup *setup,
                                const RyProgress *progress, GError **error)
{
    if (study->knows_cluster || setup->jobs->work)
        ry_note_other_gpu(&study->job, setup->topology, study->notes);
    if (setup->jobs->work && !setup->jobs->model.recording)
        ry_note_other_plan(&study->job, &setup->jobs->plan, study->notes);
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
