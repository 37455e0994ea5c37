#include "capacity/capacity.h"

#include <string.h>

#include "base/error.h"
#include "capacity/other_batch.h"
#include "formats/loader.h"

static const char *const SIZE_PATHS[] = {"plan.gpus", NULL};
static const char *const PATHS_BESIDE_THE_STEP[] = {"operations.", "prices.", NULL};

/* The case's settings as one text, without those whose paths start with any of `left_out`. */
static char *key_without(const RyCase *one, const char *const *left_out)
{
    GString *key = g_string_new(NULL);
    for (guint i = 0; i < one->settings->len; i++) {
        const RyAssignment *setting = &g_array_index(one->settings, RyAssignment, i);
        const char *const *start = left_out;
        while (*start && g_ascii_strncasecmp(setting->path, *start, strlen(*start)) != 0)
            start++;
        if (!*start)
            g_string_append_printf(key, "%s=%s\n", setting->path, setting->value);
    }
    return g_string_free(key, FALSE);
}

/* The cluster and the workload, without the plan that is yet to be searched. Also gives
 * the planner the case's constraints. */
static RySetup *setup_unplanned(const RyScenario *scenario, RyPlanner *planner, GError **error)
{
    planner->constraints = ry_size_constraints_read(scenario);
    if (planner->goal.deadline_s == 0 && planner->goal.power_w == 0 &&
        planner->constraints.gpus == 0) {
        ry_refuse(error, "give a size, as in --gpus 1024, or a deadline or a power budget to find "
                         "one for, as in --deadline 60d or --power 20MW");
        return NULL;
    }
    g_autoptr(RyScenario) bare = ry_scenario_copy(scenario);
    ry_scenario_remove_all(bare, RY_ELEMENT_PLAN);
    return ry_setup_new(bare, RY_NEED_WORKLOAD, error);
}

/* The same for a fleet, whose jobs must all have their sizes. */
static RySetup *setup_fleet(const RyScenario *scenario, RyPlanner *planner, GError **error)
{
    RySetup *setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    planner->constraints = (RySizeConstraints){0};
    for (guint j = 0; setup && j < setup->job_count; j++)
        planner->constraints.gpus += setup->jobs[j].plan.gpus;
    return setup;
}

static gboolean check_tokens(const RySetup *setup, GError **error)
{
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
        if (job->model.seq > 0 && !(job->name && job->model.recording))
            continue;
        ry_refuse(error, job->name && job->model.recording
                             ? "a recording has no tokens or weights to count; give a model"
                             : "timed stages do not say how many tokens a step has; give "
                               "training.seq");
        if (job->name)
            g_prefix_error(error, "job '%s': ", job->name);
        return FALSE;
    }
    return TRUE;
}

/* Returns the case's scenario, and makes it the planner's case in hand for as long as `setup`
 * lasts. */
static RyScenario *take_up(const RyScenario *base, const RyCase *one, const GArray *last,
                           RyPlanner *planner, RySetup **setup, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_loader_derive_case(base, one, last, error);
    if (!scenario)
        return NULL;
    ry_scenario_ensure(scenario, RY_ELEMENT_OPERATIONS, NULL);
    ry_scenario_ensure(scenario, RY_ELEMENT_PRICES, NULL);
    *setup = ry_scenario_is_fleet(scenario) ? setup_fleet(scenario, planner, error)
                                            : setup_unplanned(scenario, planner, error);
    if (!*setup || !check_tokens(*setup, error) ||
        !ry_goal_check_jobs(&planner->goal, *setup, error) ||
        !ry_prices_check_gpu(scenario, (*setup)->jobs->settings, error) ||
        !ry_power_budget_init(&planner->power, planner->goal.power_w, *setup, error))
        return NULL;
    g_free(planner->key);
    planner->key = key_without(one, PATHS_BESIDE_THE_STEP);
    planner->searches = 0;
    return g_steal_pointer(&scenario);
}

static RyAlternative work_out(const RyScenario *base, const RyCase *one, const GArray *last,
                              RyPlanner *planner)
{
    GError *error = NULL;
    if (planner->begun++ > 0 && ry_planner_must_stop(planner)) {
        ry_refuse(&error, "the study was stopped before this option");
        return (RyAlternative){one, FALSE, ry_sizing_of(ry_option_new_failed(error, FALSE))};
    }
    g_autoptr(RySetup) setup = NULL;
    g_autoptr(RyScenario) scenario = take_up(base, one, last, planner, &setup, &error);
    if (!scenario)
        return (RyAlternative){one, FALSE, ry_sizing_of(ry_option_new_failed(error, TRUE))};
    if (ry_scenario_is_fleet(scenario))
        return (RyAlternative){one, FALSE, ry_sizing_of(ry_option_new_fleet(scenario, planner))};
    RyOptionRequest given = {.gpus = planner->constraints.gpus};
    return (RyAlternative){one, given.gpus == 0,
                           given.gpus ? ry_sizing_of(ry_option_new(scenario, given, planner))
                                      : ry_sizing_find(scenario, setup, planner)};
}

static double rate_per_gpu(const RyOption *option)
{
    return ry_option_tokens_per_s(option) / option->gpus;
}

static void list_results(RyCapacity *capacity)
{
    for (guint a = 0; a < capacity->count; a++) {
        const GPtrArray *tried = capacity->alternatives[a].sizing.tried;
        for (guint i = 0; i < tried->len; i++)
            if (((const RyOption *)tried->pdata[i])->run)
                g_array_append_vals(capacity->results, &(RyPick){a, tried->pdata[i]}, 1);
    }
}

/* The same for options whose cases differ only in size. */
static char *kind_of(const RyCapacity *capacity, RyPick pick)
{
    return key_without(capacity->alternatives[pick.alternative].one, SIZE_PATHS);
}

/* Gives each option its scaling, against the smallest of its kind. */
static void compare_sizes(const RyCapacity *capacity)
{
    g_autoptr(GHashTable) smallest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < capacity->results->len; i++) {
        RyPick pick = ry_capacity_result(capacity, i);
        g_autofree char *kind = kind_of(capacity, pick);
        const RyOption *base = g_hash_table_lookup(smallest, kind);
        if (!base || pick.option->gpus < base->gpus)
            g_hash_table_insert(smallest, g_steal_pointer(&kind), (gpointer)pick.option);
    }
    for (guint i = 0; i < capacity->results->len; i++) {
        RyPick pick = ry_capacity_result(capacity, i);
        g_autofree char *kind = kind_of(capacity, pick);
        ((RyOption *)pick.option)->scaling =
            rate_per_gpu(pick.option) / rate_per_gpu(g_hash_table_lookup(smallest, kind));
    }
}

/* A price that is too low must not break a tie. */
static gboolean is_cheaper(const RyOption *option, const RyOption *than)
{
    if (option->is_underpriced != than->is_underpriced)
        return than->is_underpriced;
    return option->bill.cost < than->bill.cost;
}

static gboolean is_faster(const RyOption *option, const RyOption *than)
{
    double lead_s = than->duration.p90_overall_s - option->duration.p90_overall_s;
    return lead_s > 0 || (lead_s == 0 && than->is_underpriced && !option->is_underpriced);
}

static void consider(RyCapacity *capacity, RyPick pick)
{
    const RyOption *option = pick.option;
    const RyOption *fastest = capacity->fastest.option;
    const RyOption *smallest = capacity->smallest.option;
    const RyOption *cheapest = capacity->cheapest.option;
    if (!fastest || is_faster(option, fastest))
        capacity->fastest = pick;
    if (!option->meets_deadline || !option->is_within_power)
        return;
    if (!smallest || option->gpus < smallest->gpus ||
        (option->gpus == smallest->gpus && is_cheaper(option, smallest)))
        capacity->smallest = pick;
    if (!cheapest || is_cheaper(option, cheapest))
        capacity->cheapest = pick;
}

static void make_picks(RyCapacity *capacity)
{
    for (guint handicap = 0; handicap < RY_HANDICAPS && !capacity->fastest.option; handicap++)
        for (guint i = 0; i < capacity->results->len; i++)
            if (ry_option_handicap(ry_capacity_result(capacity, i).option) == handicap)
                consider(capacity, ry_capacity_result(capacity, i));
}

/* Only for the lead, since it takes further searches. */
static void try_other_batch(RyCapacity *capacity, const RyScenario *base, const GArray *last,
                            RyPlanner *planner)
{
    RyPick lead = ry_capacity_lead(capacity);
    if (!lead.option || lead.option->jobs || !lead.option->is_within_power)
        return;
    const RyAlternative *alternative = &capacity->alternatives[lead.alternative];
    g_autoptr(RySetup) setup = NULL;
    g_autoptr(RyScenario) scenario = take_up(base, alternative->one, last, planner, &setup, NULL);
    if (scenario)
        capacity->other_batch = ry_other_batch_find(scenario, &alternative->sizing, planner);
}

RyCapacity *ry_capacity_new(const RyScenario *base, const RyCases *cases, const GArray *last,
                            RyGoal goal, const RyWorkers *workers, GError **error)
{
    g_autoptr(RyCapacity) capacity = g_new0(RyCapacity, 1);
    capacity->goal = goal;
    capacity->count = cases->cases->len;
    capacity->alternatives = g_new0(RyAlternative, capacity->count);
    capacity->results = g_array_new(FALSE, FALSE, sizeof(RyPick));
    g_auto(RyPlanner) planner = ry_planner_new(goal, workers, capacity->count);
    gboolean all_bad = TRUE;
    for (guint a = 0; a < capacity->count; a++) {
        capacity->alternatives[a] = work_out(base, ry_cases_at(cases, a), last, &planner);
        all_bad &= capacity->alternatives[a].sizing.answer->is_bad;
    }
    if (all_bad) {
        g_propagate_error(error, g_error_copy(capacity->alternatives->sizing.answer->error));
        return NULL;
    }
    list_results(capacity);
    compare_sizes(capacity);
    make_picks(capacity);
    try_other_batch(capacity, base, last, &planner);
    capacity->was_stopped = ry_planner_must_stop(&planner);
    return g_steal_pointer(&capacity);
}

void ry_capacity_try_as_given(RyCapacity *capacity, const RyScenario *given, const GArray *last,
                              const RyWorkers *workers)
{
    RyPick lead = ry_capacity_lead(capacity);
    if (!lead.option || lead.option->jobs || capacity->was_stopped)
        return;
    g_auto(RyPlanner) planner = ry_planner_new(capacity->goal, workers, 1);
    GError *error = NULL;
    g_autoptr(RySetup) setup = NULL;
    g_autoptr(RyScenario) scenario = take_up(given, capacity->alternatives[lead.alternative].one,
                                             last, &planner, &setup, &error);
    capacity->as_given = scenario ? ry_option_new_as_given(scenario, lead.option->gpus, &planner)
                                  : ry_option_new_failed(error, TRUE);
    /* A run that was cut short says nothing of the plan. */
    if (!capacity->as_given->run && ry_planner_must_stop(&planner))
        g_clear_pointer(&capacity->as_given, ry_option_free);
}

gboolean ry_capacity_is_replanned(const RyCapacity *capacity)
{
    const RyOption *given = capacity->as_given;
    const RyOption *lead = ry_capacity_lead(capacity).option;
    return given && (!given->run || given->result->step_s != lead->result->step_s ||
                     ry_option_launches(given) != ry_option_launches(lead));
}

void ry_capacity_free(RyCapacity *capacity)
{
    for (guint a = 0; a < capacity->count; a++)
        ry_sizing_clear(&capacity->alternatives[a].sizing);
    g_clear_pointer(&capacity->other_batch, ry_option_free);
    g_clear_pointer(&capacity->as_given, ry_option_free);
    g_array_unref(capacity->results);
    g_free(capacity->alternatives);
    g_free(capacity);
}
