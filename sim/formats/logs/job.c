#include "formats/logs/job.h"

#include <string.h>

#include "formats/loader.h"
#include "formats/logs/reading.h"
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

char *ry_logged_split_difference(const char *text, const RyPlan *plan)
{
    const struct {
        const char *listed, *path;
        guint planned;
    } sizes[] = {{" tensor_model_parallel_size ...", "plan.tp", plan->tp},
                 {" pipeline_model_parallel_size ...", "plan.pp", plan->pp},
                 {" micro_batch_size ...", "plan.micro-batch", plan->micro_batch}};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        gboolean has_planned = FALSE;
        guint64 other = 0;
        const char *next = strstr(text, sizes[i].listed);
        while (next) {
            const char *at = next + strlen(sizes[i].listed);
            next = strstr(at, sizes[i].listed);
            guint64 size = g_ascii_strtoull(at + strspn(at, "."), NULL, 10);
            if (size == 0 || !g_strstr_len(at, next ? next - at : -1, RY_LOG_MEGATRON.signs[0]))
                continue;
            has_planned |= size == sizes[i].planned;
            other = size == sizes[i].planned ? other : size;
        }
        if (other > 0)
            return g_strdup_printf(
                "%s is %" G_GUINT64_FORMAT " in %s but %u in the scenario", sizes[i].path, other,
                has_planned ? "another launch in the log" : "the log", sizes[i].planned);
    }
    return NULL;
}
