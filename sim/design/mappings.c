#include "design/mappings.h"

#include "base/error.h"
#include "base/numbers.h"
#include "formats/loader.h"
#include "plan/groups.h"
#include "search/search.h"

/* `plan` may be NULL. The jobs' orders and their policy replace any that it has. */
static const RyCase *add_case(RyCases *cases, const RyRequirements *requirements,
                              const RyCase *plan, const guint *orders, RyPolicyChoice policy)
{
    const RyCase *added = ry_cases_add(cases, "the design");
    for (guint i = 0; plan && i < plan->settings->len; i++) {
        const RyAssignment *setting = &g_array_index(plan->settings, RyAssignment, i);
        if (!g_str_has_prefix(setting->path, "placement."))
            ry_cases_set(cases, setting->path, setting->value);
    }
    for (guint j = 0; j < requirements->setup->job_count; j++) {
        const RyOpenJob *job = &requirements->jobs[j];
        g_autofree char *order = g_strconcat(job->prefix, "placement.order", NULL);
        g_autofree char *policy_path = g_strconcat(job->prefix, "placement.policy", NULL);
        if (job->is_order_open)
            ry_cases_set(cases, order, ry_order_text(orders[j]));
        if (job->is_policy_open)
            ry_cases_set(cases, policy_path, ry_choice_word(RY_PLACEMENT_POLICY, policy).text);
    }
    return added;
}

static RyScenario *on_reference(const RyMappings *mappings, const RyCase *plan, const guint *orders,
                                RyPolicyChoice policy, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    const RyCase *one = add_case(cases, mappings->requirements, plan, orders, policy);
    return ry_loader_derive_case(mappings->requirements->reference, one, NULL, error);
}

static RyRun *run_on_reference(const RyMappings *mappings, const RyCase *plan, const guint *orders,
                               RyPolicyChoice policy, GError **error)
{
    g_autoptr(RyScenario) scenario = on_reference(mappings, plan, orders, policy, error);
    return scenario ? ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_TIME}, error) : NULL;
}

static RySetup *set_up_in_order(const RyMappings *mappings, const RyCase *plan, guint order,
                                GError **error)
{
    guint jobs = mappings->requirements->setup->job_count;
    g_autofree guint *orders = g_new(guint, jobs);
    for (guint j = 0; j < jobs; j++)
        orders[j] = order;
    g_autoptr(RyScenario) scenario = on_reference(mappings, plan, orders, RY_POLICY_PACKED, error);
    return scenario ? ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error) : NULL;
}

static gboolean have_same_settings(const RyCase *one, const RyCase *other)
{
    gboolean are_same = one->settings->len == other->settings->len;
    for (guint i = 0; are_same && i < one->settings->len; i++) {
        const RyAssignment *a = &g_array_index(one->settings, RyAssignment, i);
        const RyAssignment *b = &g_array_index(other->settings, RyAssignment, i);
        are_same = g_str_equal(a->path, b->path) && g_str_equal(a->value, b->value);
    }
    return are_same;
}

static void add_if_new(RyMappings *mappings, const RyCase *plan, const guint *orders,
                       RyPolicyChoice policy)
{
    g_autoptr(RyCases) trial = ry_cases_new();
    const RyCase *one = add_case(trial, mappings->requirements, plan, orders, policy);
    for (guint i = 0; i < mappings->cases->cases->len; i++)
        if (have_same_settings(one, ry_cases_at(mappings->cases, i)))
            return;
    add_case(mappings->cases, mappings->requirements, plan, orders, policy);
}

static void add_unit(RyMappings *mappings, guint64 gpus)
{
    guint nodes = (guint)ry_ceil_div(gpus, mappings->requirements->setup->topology->gpus_per_node);
    g_array_append_val(mappings->units, nodes);
}

static void add_units(RyMappings *mappings, const RySetup *setup)
{
    add_unit(mappings, setup->topology->domain_gpus);
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
        const RyPlan *plan = &job->plan;
        add_unit(mappings, ry_plan_expert_span(plan));
        add_unit(mappings, MIN(ry_plan_span(plan, RY_AXIS_PP), ry_plan_span(plan, RY_AXIS_DP)));
        if (setup->job_count > 1)
            add_unit(mappings, plan->gpus);
    }
}

/* A job takes the other order where this one breaks more of its framework's rules, or is the same.
 */
static guint order_for(RySetup *const *setups, guint job, guint wanted)
{
    if (!setups[RY_PP_LAST] || !setups[RY_DP_LAST])
        return setups[RY_PP_LAST] ? RY_PP_LAST : RY_DP_LAST;
    if (ry_plan_has_order(&setups[RY_DP_LAST]->jobs[job].plan, RY_PP_LAST))
        return RY_PP_LAST;
    const RyJob *own = &setups[wanted]->jobs[job];
    const RyJob *other = &setups[!wanted]->jobs[job];
    return ry_job_refusal_count(own, &own->plan) > ry_job_refusal_count(other, &other->plan)
               ? !wanted
               : wanted;
}

/* Whether aligning skips nodes, and saves more GPU time than they add. */
static gboolean pays_to_align(const RyMappings *mappings, const RyRun *packed, const RyRun *aligned)
{
    return aligned && aligned->setup->nodes > packed->setup->nodes &&
           ry_mappings_time(mappings, aligned) * aligned->setup->nodes <
               ry_mappings_time(mappings, packed) * packed->setup->nodes;
}

/* The nodes that wait for a failure. They need ports too. */
static guint standing_by(const RyMappings *mappings)
{
    const RyRequirements *requirements = mappings->requirements;
    return requirements->setup->job_count * ry_datacenter_spares(&requirements->datacenter);
}

/* The first call sizes the cluster, and sets what times are measured against. */
static void size_cluster(RyMappings *mappings, const RyRun *packed, const RyRun *aligned)
{
    const RySetup *setup = packed->setup;
    const RyTopology *topology = setup->topology;
    mappings->steps_s = g_new(double, setup->job_count);
    for (guint j = 0; j < setup->job_count; j++)
        mappings->steps_s[j] = packed->jobs[j].step_s;
    const RyRun *chosen = pays_to_align(mappings, packed, aligned) ? aligned : packed;
    mappings->events = chosen->events;
    mappings->has_quick_results = setup->job_count == 1 && packed->jobs->fits;
    /* Whole racks, so that leaves which divide one can be aligned to as well. */
    guint rack = chosen == packed ? 1 : MAX(topology->domain_gpus / topology->gpus_per_node, 1);
    guint nodes = (guint)ry_round_up(chosen->setup->nodes, rack);
    mappings->spare_nodes = topology->node_count ? 0 : nodes - setup->nodes;
    nodes += standing_by(mappings);
    mappings->nodes =
        topology->node_count ? topology->node_count : MAX(nodes, topology->rack_nodes);
}

static gboolean add_with_orders(RyMappings *mappings, const RyCase *plan, const guint *orders,
                                GError **error)
{
    g_autoptr(RyRun) packed = run_on_reference(mappings, plan, orders, RY_POLICY_PACKED, error);
    if (!packed)
        return FALSE;
    g_autoptr(RyRun) aligned = run_on_reference(mappings, plan, orders, RY_POLICY_ALIGNED, NULL);
    if (mappings->nodes == 0)
        size_cluster(mappings, packed, aligned);
    add_units(mappings, packed->setup);
    gboolean has_room = aligned && mappings->nodes > packed->setup->nodes + standing_by(mappings) &&
                        mappings->nodes >= aligned->setup->nodes + standing_by(mappings);
    /* Groups that spill out of NVLink lose on every fabric, and are slow to simulate. */
    if (!has_room || !pays_to_align(mappings, packed, aligned))
        add_if_new(mappings, plan, orders, RY_POLICY_PACKED);
    if (has_room)
        add_if_new(mappings, plan, orders, RY_POLICY_ALIGNED);
    return TRUE;
}

static gboolean add_plan(RyMappings *mappings, const RyCase *plan, GError **error)
{
    guint jobs = mappings->requirements->setup->job_count;
    g_autofree guint *orders = g_new0(guint, jobs);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(RySetup) first = set_up_in_order(mappings, plan, RY_PP_LAST, &refusal);
    g_autoptr(RySetup) last = set_up_in_order(mappings, plan, RY_DP_LAST, NULL);
    if (!first && !last) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    for (guint wanted = 0; wanted < RY_USUAL_ORDERS; wanted++) {
        gboolean is_new = wanted == 0;
        for (guint j = 0; j < jobs; j++) {
            guint order = order_for((RySetup *[]){first, last}, j, wanted);
            is_new |= order != orders[j] && mappings->requirements->jobs[j].is_order_open;
            orders[j] = order;
        }
        if (is_new && !add_with_orders(mappings, plan, orders, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_searched(RyMappings *mappings, const RyScenario *scenario,
                             const RyWorkers *workers, GError **error)
{
    RyWorkers unwatched = *workers;
    unwatched.progress.report = NULL;
    g_autoptr(RySearch) search = ry_search_new(scenario, &unwatched, error);
    g_auto(RyFound) found = {0};
    if (!search)
        return FALSE;
    search->deadline_us = mappings->deadline_us;
    if (!ry_search_find(search, (RyQuery){.gap = RY_USUAL_GAP, .count = 1}, &found, error))
        return FALSE;
    if (!ry_found_winner(&found))
        return ry_progress_check(&workers->progress, error) &&
               ry_refuse(
                   error,
                   "no plan fits in the memory of %s GPUs; use more, or give the plan's degrees",
                   RY_COUNT_TEXT(search->space->job->plan.gpus));
    g_autoptr(RyCases) plans = ry_cases_new();
    ry_space_add_case(search->space, &ry_found_winner(&found)->point, plans);
    return add_plan(mappings, ry_cases_at(plans, 0), error);
}

RyMappings *ry_mappings_new(const RyRequirements *requirements, const RyWorkers *workers,
                            gint64 deadline_us, GError **error)
{
    g_autoptr(RyMappings) mappings = g_new(RyMappings, 1);
    *mappings = (RyMappings){requirements, deadline_us, ry_cases_new(),
                             .units = g_array_new(FALSE, FALSE, sizeof(guint))};
    gboolean is_done = requirements->is_plan_open
                           ? add_searched(mappings, requirements->reference, workers, error)
                           : add_plan(mappings, NULL, error);
    return is_done ? g_steal_pointer(&mappings) : NULL;
}

void ry_mappings_free(RyMappings *mappings)
{
    ry_cases_free(mappings->cases);
    g_array_unref(mappings->units);
    g_free(mappings->steps_s);
    g_free(mappings);
}

void ry_mappings_add_for(RyMappings *mappings, const RyCase *fabric, const RyWorkers *workers)
{
    g_autoptr(RyScenario) scenario =
        ry_loader_derive_case(mappings->requirements->scenario, fabric, NULL, NULL);
    if (scenario)
        add_searched(mappings, scenario, workers, NULL);
}

double ry_mappings_time(const RyMappings *mappings, const RyRun *run)
{
    double sum = 0;
    for (guint j = 0; j < run->setup->job_count; j++)
        sum += run->jobs[j].job->plan.gpus * run->jobs[j].step_s / mappings->steps_s[j];
    return sum / run->ranks;
}
