#include "formats/logs/job.h"

#include "formats/loader.h"
#include "formats/megatron/launch.h"

extern const RyImporter RY_IMPORT_MEGATRON;

static const struct {
    const char *path;
    RySetting setting;
} FIGURES[] = {{"plan.gpus", RY_PLAN_GPUS},
               {"training.global-batch", RY_TRAINING_GLOBAL_BATCH},
               {"training.seq", RY_TRAINING_SEQ}};

RyScenario *ry_logged_scenario(const RyLogText *logs, const RyAssignment *assignments, guint count,
                               GString *notes, GError **error)
{
    for (guint i = 0; i < logs->files->len; i++) {
        g_autofree char *text = ry_log_text_of(logs, i);
        if (ry_megatron_is_listing(text))
            return ry_loader_import(&RY_IMPORT_MEGATRON, ry_log_text_at(logs, i)->name, text, NULL,
                                    assignments, count, notes, error);
    }
    return NULL;
}

static gboolean is_assigned(const GArray *assignments, const char *path)
{
    for (guint i = 0; i < assignments->len; i++)
        if (ry_path_same(g_array_index(assignments, RyAssignment, i).path, path))
            return TRUE;
    return FALSE;
}

RyCase *ry_logged_case(RyCases *cases, const char *name, const RyTrainingLog *log,
                       const RyScenario *scenario, const GArray *assignments)
{
    RyCase *one = ry_cases_add(cases, name);
    if (!ry_scenario_has_workload(scenario) || ry_scenario_count(scenario, RY_ELEMENT_JOB) > 0)
        return one;
    const guint logged[] = {log->gpus, log->global_batch, log->seq};
    for (gsize i = 0; i < G_N_ELEMENTS(FIGURES); i++) {
        g_autofree char *text = g_strdup_printf("%u", logged[i]);
        if (logged[i] > 0 && logged[i] != ry_number(scenario, FIGURES[i].setting) &&
            !is_assigned(assignments, FIGURES[i].path))
            ry_cases_set(cases, FIGURES[i].path, text);
    }
    return one;
}

char *ry_logged_difference(const RyTrainingLog *log, double gpus, double global_batch, double seq)
{
    const double logged[] = {log->gpus, log->global_batch, log->seq};
    const double given[] = {gpus, global_batch, seq};
    g_autoptr(GString) text = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        if (logged[i] > 0 && given[i] > 0 && logged[i] != given[i])
            g_string_append_printf(text, "%s%s is %.0f in the log but %.0f in the scenario",
                                   text->len ? ", and " : "", FIGURES[i].path, logged[i], given[i]);
    return text->len ? g_strdup(text->str) : NULL;
}
