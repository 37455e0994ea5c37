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

static char *split_difference(const RyLoggedSplit *split, const RyPlan *plan, const char *where)
{
    const struct {
        const char *path;
        guint logged, planned;
    } sizes[] = {{"plan.tp", split->tp, plan->tp},
                 {"plan.pp", split->pp, plan->pp},
                 {"plan.cp", split->cp, plan->cp},
                 {"plan.ep", split->ep, plan->ep},
                 {"plan.micro-batch", split->micro_batch, plan->micro_batch}};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (sizes[i].logged > 0 && sizes[i].logged != sizes[i].planned)
            return g_strdup_printf("%s is %u in %s but %u in the scenario", sizes[i].path,
                                   sizes[i].logged, where, sizes[i].planned);
    gboolean is_full = plan->recompute == RY_RECOMPUTE_FULL;
    if (split->recompute != (is_full ? RY_RECOMPUTES_LESS : RY_RECOMPUTES_FULLY))
        return NULL;
    return g_strdup_printf("plan.recompute is full in %s but not in %s",
                           is_full ? "the scenario" : where, is_full ? where : "the scenario");
}

char *ry_logged_split_difference(const RyTrainingLog *log, const RyPlan *plan)
{
    const char *where = log->splits->len > 1 ? "one launch in the log" : "the log";
    char *difference = NULL;
    for (guint i = log->splits->len; !difference && i-- > 0;)
        difference = split_difference(&g_array_index(log->splits, RyLoggedSplit, i), plan, where);
    return difference;
}
