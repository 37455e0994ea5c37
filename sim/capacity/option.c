#include "capacity/option.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "capacity/ports.h"
#include "capacity/words.h"
#include "formats/loader.h"
#include "run/confidence.h"

#define LEAST_GOODPUT 1e-6

/* One case, with the settings of the first in `plan`, which may be NULL. */
static RyCases *copy_first(const RyCases *plan)
{
    RyCases *copy = ry_cases_new();
    ry_cases_add(copy, "the search");
    ry_cases_set_all(copy, plan ? ry_cases_at(plan, 0)->settings : NULL);
    return copy;
}

static RyBand step_error(const RySetup *setup, const RyJobResult *result)
{
    if (!ry_confidence_is_known(result->job))
        return RY_EXACT_STEP;
    RyBand bounds_s = ry_confidence_expected(setup, result);
    return (RyBand){bounds_s.low / result->step_s, bounds_s.high / result->step_s};
}

static gboolean refuse_endless(RyOption *option)
{
    RyStretch stretch = ry_campaign_stretch(&option->campaign, RY_STRETCH_FULL);
    return ry_refuse(&option->error,
                     "on %s GPUs the job would all but never end: it fails every %s, and "
                     "needs %s to restart and reach a checkpoint; shorten "
                     "operations.restart-time, checkpoint-time or checkpoint-interval, or "
                     "check operations.gpu-mtbf, which is for one GPU",
                     RY_COUNT_TEXT(option->gpus), RY_TIME_TEXT(option->campaign.mtbf_s),
                     RY_TIME_TEXT(stretch.recovery_s + stretch.length_s));
}

static RyCampaign campaign_at(const RyOption *option, double step_s)
{
    const RyJob *job = option->result->job;
    return ry_campaign_of(&option->datacenter, job->plan.gpus,
                          ceil(option->tokens / ry_job_tokens_per_step(job)), step_s,
                          option->startup.rendezvous_s + option->startup.broadcast_s);
}

/* The days and the bill of the option's job, which is one of `setup`'s and `scenario`'s. */
static gboolean project(RyOption *option, const RyScenario *scenario, const RySetup *setup,
                        const RyGoal *goal)
{
    const RyJobResult *result = option->result;
    option->is_bad = !ry_startup_measure(&option->startup, scenario, result->job,
                                         &option->datacenter, &option->error);
    if (option->is_bad)
        return FALSE;
    option->tokens = ry_goal_tokens(goal, result->job);
    option->campaign = campaign_at(option, result->step_s);
    option->goodput = ry_goodput(&option->campaign);
    if (!isfinite(option->goodput.total_s) || option->goodput.share < LEAST_GOODPUT)
        return refuse_endless(option);
    option->step_error = step_error(setup, result);
    option->duration =
        ry_duration_draw(&option->campaign, option->step_error, setup->topology->seed);
    if (!isfinite(option->duration.p90_overall_s))
        return refuse_endless(option);
    RyCampaign alone = campaign_at(option, result->alone_s > 0 ? result->alone_s : result->step_s);
    option->alone_s = ry_goodput(&alone).total_s;
    option->bill = ry_bill_job(setup, result->job, &option->datacenter, &option->prices,
                               option->goodput.total_s);
    option->meets_deadline =
        goal->deadline_s == 0 || option->duration.p90_overall_s <= goal->deadline_s;
    return TRUE;
}

static void add_to_fleet(RyOption *fleet, const RyOption *job)
{
    if (job->goodput.total_s > fleet->goodput.total_s) {
        fleet->result = job->result;
        fleet->startup = job->startup;
        fleet->campaign = job->campaign;
        fleet->goodput = job->goodput;
        fleet->step_error = job->step_error;
        fleet->alone_s = job->alone_s;
    }
    RyDuration *latest = &fleet->duration;
    latest->p50_s = fmax(latest->p50_s, job->duration.p50_s);
    latest->p90_s = fmax(latest->p90_s, job->duration.p90_s);
    latest->mean_s = fmax(latest->mean_s, job->duration.mean_s);
    latest->p90_overall_s = fmax(latest->p90_overall_s, job->duration.p90_overall_s);
    fleet->tokens += job->tokens;
    fleet->meets_deadline &= job->meets_deadline;
    ry_bill_add(&fleet->bill, &job->bill);
}

/* With no search to rule it out, a plan may not fit. */
static gboolean check_fit(const RyJobResult *result, GError **error)
{
    for (guint i = 0; i < result->findings->len; i++) {
        const RyFinding *finding = &g_array_index(result->findings, RyFinding, i);
        if (g_str_equal(finding->code, "out-of-memory"))
            return ry_refuse(error, "its plan does not fit in memory. %.*s",
                             (int)strlen(finding->message) - 1, finding->message);
    }
    return TRUE;
}

static gboolean project_fleet(RyOption *fleet, const RyScenario *scenario, const RyGoal *goal)
{
    const RySetup *setup = fleet->run->setup;
    fleet->meets_deadline = TRUE;
    for (guint j = 0; j < setup->job_count; j++) {
        RyOption *job = g_new(RyOption, 1);
        *job = (RyOption){.gpus = setup->jobs[j].plan.gpus,
                          .datacenter = fleet->datacenter,
                          .prices = fleet->prices,
                          .result = &fleet->run->jobs[j]};
        g_ptr_array_add(fleet->jobs, job);
        if (!check_fit(job->result, &job->error) || !project(job, scenario, setup, goal)) {
            g_propagate_prefixed_error(&fleet->error, g_steal_pointer(&job->error),
                                       "job '%s': ", setup->jobs[j].name);
            fleet->is_bad = job->is_bad;
            fleet->meets_deadline = FALSE;
            return FALSE;
        }
        add_to_fleet(fleet, job);
    }
    return TRUE;
}

/* Each job's spares stand in the same cluster. */
static gboolean check_room(const RySetup *setup, guint spares, GError **error)
{
    const RyTopology *topology = setup->topology;
    g_assert(setup->job_count > 0);
    guint used = 0;
    for (guint j = 0; j < setup->job_count; j++)
        used += (guint)ry_ceil_div(setup->jobs[j].plan.gpus, topology->gpus_per_node);
    guint most = (topology->node_count - MIN(used, topology->node_count)) / setup->job_count;
    if (topology->node_count == 0 || spares == RY_NONE || spares <= most)
        return TRUE;
    gboolean is_one = setup->job_count == 1;
    return ry_refuse_setting(error, setup->jobs->settings, RY_OPERATIONS_SPARES,
                             "the %s %u of the cluster's %u nodes, so operations.spares can "
                             "be at most %u%s",
                             is_one ? "job takes" : "jobs take", used, topology->node_count, most,
                             is_one ? "" : ", for each");
}

/* The scenario with the chosen plan, and the cap that its placed ranks need. */
static RyScenario *keep_to_budget(RyOption *option, const RyScenario *sized,
                                  const RyPowerBudget *budget)
{
    GError **error = &option->error;
    const RyCase *chosen = ry_cases_at(option->chosen, 0);
    g_autoptr(RyScenario) planned = ry_loader_derive_case(sized, chosen, NULL, error);
    option->is_within_power = TRUE;
    if (!planned || budget->budget_w == 0)
        return g_steal_pointer(&planned);
    g_autoptr(RySetup) setup = ry_setup_new(planned, RY_NEED_PLAN, error);
    if (!setup)
        return NULL;
    RyPowerDraw draw = ry_power_draw_of(budget, setup);
    option->is_within_power = ry_power_allows(budget, draw);
    option->uncappable = budget->uncappable;
    option->least_cap_w = ry_power_least_cap_w(budget);
    option->least_power_w = ry_draw_w(draw, option->least_cap_w);
    option->cap_w = ry_power_cap_w(budget, draw);
    if (option->cap_w == 0)
        return g_steal_pointer(&planned);
    ry_power_add_cap(budget->job, option->cap_w, option->chosen);
    return ry_loader_derive_case(sized, chosen, NULL, error);
}

/* `plan` is NULL if there was no search. */
static gboolean follow_plan(RyOption *option, const RyScenario *sized, const RyCases *plan,
                            const RyPlanner *planner)
{
    GError **error = &option->error;
    option->chosen = copy_first(plan);
    g_autoptr(RyScenario) planned = keep_to_budget(option, sized, &planner->power);
    RyRunOptions options = {RY_DETAIL_RESULTS,
                            .progress.cancellable =
                                plan ? NULL : planner->workers.progress.cancellable};
    option->run = planned ? ry_run_new(planned, &options, error) : NULL;
    option->is_bad = !option->run;
    if (option->is_bad)
        return FALSE;
    const RySetup *setup = option->run->setup;
    option->result = option->run->jobs;
    option->is_barred = !planner->goal.any_plan && !ry_option_launches(option);
    option->datacenter = ry_datacenter_read(setup->jobs->settings);
    option->prices = ry_prices_read(setup->jobs->settings);
    option->is_underpriced = option->prices.per_switch > 0 && !ry_ports_suffice(setup);
    option->is_bad = !check_room(setup, option->datacenter.spares, error);
    if (option->is_bad)
        return FALSE;
    return option->jobs ? project_fleet(option, planned, &planner->goal)
                        : project(option, planned, setup, &planner->goal);
}

/* NULL if it has no results. */
static RyOption *safer_option(guint gpus, const RyScenario *sized, const RyCases *plan,
                              const RyPlanner *planner)
{
    g_autoptr(RyOption) safer = g_new0(RyOption, 1);
    safer->gpus = gpus;
    return follow_plan(safer, sized, plan, planner) ? g_steal_pointer(&safer) : NULL;
}

/* A cap slows compute and not traffic, which may change the best plan. */
static const RyChosenPlans *choose_under_cap(const RyScenario *sized, RyOptionRequest request,
                                             RyPlanner *planner, GError **error)
{
    const RyPowerBudget *budget = &planner->power;
    request.cap_w = ry_power_cap_w(budget, ry_power_draw_at(budget, request.gpus));
    if (request.cap_w == 0)
        return ry_planner_choose(planner, sized, request, error);
    g_autoptr(RyCases) cap = copy_first(NULL);
    ry_power_add_cap(budget->job, request.cap_w, cap);
    g_autoptr(RyScenario) capped = ry_loader_derive_case(sized, ry_cases_at(cap, 0), NULL, error);
    return capped ? ry_planner_choose(planner, capped, request, error) : NULL;
}

static RyScenario *at_size(const RyScenario *scenario, guint gpus, const RyPlanner *planner,
                           GError **error)
{
    g_autoptr(RyScenario) sized = ry_scenario_copy(scenario);
    if (planner->constraints.gpus == 0 && !ry_path_set_count(sized, "plan.gpus", gpus, NULL, error))
        return NULL;
    return g_steal_pointer(&sized);
}

static gboolean work_out(RyOption *option, const RyScenario *scenario, RyOptionRequest request,
                         RyPlanner *planner)
{
    GError **error = &option->error;
    g_autoptr(RyScenario) sized = at_size(scenario, request.gpus, planner, error);
    if (!sized)
        return FALSE;
    if (request.global_batch &&
        !ry_path_set_count(sized, "training.global-batch", request.global_batch, NULL, error))
        return FALSE;
    const RyChosenPlans *choice = choose_under_cap(sized, request, planner, error);
    option->is_bad = !choice;
    if (!choice)
        return FALSE;
    if (!choice->winner)
        return ry_refuse(error,
                         "no plan fits in the memory of %s; use more, or leave more of the "
                         "plan open",
                         ry_gpus_text(option->gpus).text);
    if (!follow_plan(option, sized, choice->winner, planner))
        return FALSE;
    option->search_findings = g_array_ref(choice->findings);
    if (choice->safer)
        option->safer = safer_option(option->gpus, sized, choice->safer, planner);
    return TRUE;
}

static void drop_results(RyOption *option)
{
    g_clear_pointer(&option->jobs, g_ptr_array_unref);
    g_clear_pointer(&option->run, ry_run_free);
    option->result = NULL;
    option->is_within_power = FALSE;
}

RyOption *ry_option_new(const RyScenario *scenario, RyOptionRequest request, RyPlanner *planner)
{
    RyOption *option = g_new0(RyOption, 1);
    option->gpus = request.gpus;
    if (!work_out(option, scenario, request, planner))
        drop_results(option);
    return option;
}

RyOption *ry_option_new_fleet(const RyScenario *scenario, const RyPlanner *planner)
{
    RyOption *fleet = g_new0(RyOption, 1);
    fleet->gpus = planner->constraints.gpus;
    fleet->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ry_option_free);
    if (!follow_plan(fleet, scenario, NULL, planner))
        drop_results(fleet);
    return fleet;
}

RyOption *ry_option_new_as_given(const RyScenario *scenario, guint gpus, const RyPlanner *planner)
{
    RyOption *option = g_new0(RyOption, 1);
    option->gpus = gpus;
    g_autoptr(RyScenario) sized = at_size(scenario, gpus, planner, &option->error);
    if (!sized || !follow_plan(option, sized, NULL, planner) ||
        !check_fit(option->result, &option->error)) {
        drop_results(option);
        option->meets_deadline = FALSE;
    }
    return option;
}

RyOption *ry_option_new_failed(GError *error, gboolean is_bad)
{
    RyOption *option = g_new0(RyOption, 1);
    option->error = error;
    option->is_bad = is_bad;
    return option;
}

void ry_option_free(RyOption *option)
{
    g_clear_error(&option->error);
    g_clear_pointer(&option->chosen, ry_cases_free);
    drop_results(option);
    g_clear_pointer(&option->search_findings, g_array_unref);
    g_clear_pointer(&option->safer, ry_option_free);
    g_free(option);
}

double ry_option_tokens_per_s(const RyOption *option)
{
    double rate = 0;
    for (guint j = 0; j < ry_option_job_count(option); j++) {
        const RyJobResult *result = ry_option_job(option, j)->result;
        rate += ry_job_tokens_per_step(result->job) / result->step_s;
    }
    return rate;
}

const RyJobResult *ry_option_least_launchable(const RyOption *option)
{
    const RyRun *run = option->run;
    for (guint j = 0; j < run->setup->job_count; j++)
        if (run->jobs[j].refusals->len > 0)
            return &run->jobs[j];
    return run->jobs;
}
