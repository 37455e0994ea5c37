#include "place/problem.h"

#include <string.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"
#include "placement/host_names.h"

enum { MOST_GROUPS_ADDED = 256 };

/* The end of the NVLink domains and the tiers' groups that the first `nodes` lie in. */
static guint whole_groups(const RyTopology *topology, guint nodes)
{
    guint group = topology->tier_count > 1 ? topology->tiers[topology->tier_count - 2].nodes : 1;
    guint gpus = topology->gpus_per_node;
    guint most = RY_MAX_GPUS / gpus;
    while (nodes < most && ry_topology_domain(topology, nodes * gpus) ==
                               ry_topology_domain(topology, nodes * gpus - 1))
        nodes++;
    return (guint)MIN(ry_round_up(nodes, group), most);
}

/* A cluster that grows is taken to reach the last node that is free, in use, in a listed rack or
 * named by a fault. */
static RyLocality *locate(const RyPlaceProblem *problem, GError **error)
{
    const RyTopology *topology = problem->setup->topology;
    gboolean is_shared = problem->setup->job_count > 1;
    if (topology->node_count)
        return ry_locality_new(topology, 0, is_shared, error);
    guint nodes = MAX(is_shared ? problem->setup->nodes : 1, topology->rack_nodes);
    for (guint i = 0; i < problem->free->len; i++)
        nodes = MAX(nodes, g_array_index(problem->free, guint, i) + 1);
    g_autoptr(GError) first = NULL;
    for (guint tries = 0; tries < MOST_GROUPS_ADDED; tries++) {
        nodes = whole_groups(topology, nodes + (tries > 0));
        RyLocality *locality = ry_locality_new(topology, nodes, is_shared, first ? NULL : &first);
        if (locality)
            return locality;
    }
    g_propagate_error(error, g_steal_pointer(&first));
    return NULL;
}

/* Where nodes go by number, the others are named as the first free one is. */
static void name_nodes(RyPlaceProblem *problem, GHashTable *host_names)
{
    const RyTopology *topology = problem->setup->topology;
    g_autofree char *first =
        ry_host_names_name(host_names, topology, *(guint *)(gpointer)problem->free->data);
    int stem = (int)strlen(first);
    while (stem > 0 && g_ascii_isdigit(first[stem - 1]))
        stem--;
    int width = first[stem] == '0' ? (int)strlen(first + stem) : 1;
    for (guint node = 0; node < problem->locality->nodes; node++) {
        gboolean is_known = topology->hosts->len > 0 ||
                            g_hash_table_contains(host_names, GUINT_TO_POINTER(node + 1));
        g_ptr_array_add(problem->names,
                        is_known ? ry_host_names_name(host_names, topology, node)
                                 : g_strdup_printf("%.*s%0*u", stem, first, width, node));
    }
}

static gboolean find_busy(RyPlaceProblem *problem, GError **error)
{
    const RySetup *setup = problem->setup;
    g_autofree const RyJob **holders = g_new0(const RyJob *, problem->locality->nodes);
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++)
        for (guint rank = 0; job != problem->job && rank < job->plan.gpus; rank++)
            holders[ry_placement_node(job->placement, setup->topology, rank)] = job;
    for (guint i = 0; i < problem->free->len; i++) {
        guint node = g_array_index(problem->free, guint, i);
        if (holders[node])
            return ry_refuse(error, "--free: job '%s' runs on %s; leave it out of the list",
                             holders[node]->name, (char *)problem->names->pdata[node]);
        holders[node] = problem->job;
    }
    for (guint node = 0; node < problem->locality->nodes; node++)
        if (!holders[node])
            g_array_append_val(problem->busy, node);
    return TRUE;
}

static gboolean read_nodes(RyPlaceProblem *problem, const char *list, GError **error)
{
    const RyTopology *topology = problem->setup->topology;
    g_autoptr(GHashTable) host_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (list[strspn(list, ", \t\n")] &&
        !ry_host_names_find_list(host_names, topology, list, problem->free, error)) {
        g_prefix_error(error, "--free: ");
        return FALSE;
    }
    guint have = problem->free->len;
    if (have < problem->needed)
        return ry_refuse(
            error,
            "--free has %u node%s, but plan.gpus=%u needs %u of %u GPU%s each; free %u "
            "more, or use fewer GPUs",
            have, ry_plural(have), problem->job->plan.gpus, problem->needed,
            topology->gpus_per_node, ry_plural(topology->gpus_per_node), problem->needed - have);
    problem->locality = locate(problem, error);
    if (!problem->locality)
        return FALSE;
    name_nodes(problem, host_names);
    return find_busy(problem, error);
}

/* An order that cannot launch is searched only if none can. */
static void choose_layouts(RyPlaceProblem *problem, const RyJobResult *probe)
{
    GPtrArray *layouts = problem->layouts =
        ry_node_layouts_new(problem->job, problem->request.may_reorder, problem->request.may_align);
    gboolean any_launches = FALSE;
    for (guint i = 0; i < layouts->len; i++)
        any_launches |= ((const RyNodeLayout *)layouts->pdata[i])->launches;
    for (guint i = layouts->len; i-- > 0;)
        if (any_launches && !((const RyNodeLayout *)layouts->pdata[i])->launches)
            g_ptr_array_remove_index(layouts, i);
    for (guint i = 0; i < layouts->len; i++)
        g_ptr_array_add(problem->traffic, ry_group_traffic_new(layouts->pdata[i], probe));
}

RyPlaceProblem *ry_place_problem_new(const RyScenario *scenario, const char *free_list,
                                     const RyProgress *progress, GError **error)
{
    g_autoptr(RyPlaceProblem) problem = g_new(RyPlaceProblem, 1);
    *problem = (RyPlaceProblem){
        .scenario = scenario,
        .setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error),
        .free = g_array_new(FALSE, FALSE, sizeof(guint)),
        .busy = g_array_new(FALSE, FALSE, sizeof(guint)),
        .names = g_ptr_array_new_with_free_func(g_free),
        .traffic = g_ptr_array_new_with_free_func((GDestroyNotify)ry_group_traffic_free)};
    const RySetup *setup = problem->setup;
    if (!setup || !ry_place_request_read(&problem->request, scenario, setup, error))
        return NULL;
    problem->job = &setup->jobs[problem->request.job];
    problem->needed = (guint)ry_ceil_div(problem->job->plan.gpus, setup->topology->gpus_per_node);
    if (!read_nodes(problem, free_list, error))
        return NULL;
    g_autoptr(RyScenario) sound = ry_place_without_faults(scenario);
    g_autoptr(RyRun) probe = ry_run_new(
        sound, &(RyRunOptions){RY_DETAIL_TIME, .progress.cancellable = progress->cancellable},
        NULL);
    choose_layouts(problem, probe ? &probe->jobs[problem->request.job] : NULL);
    return ry_progress_check(progress, error) ? g_steal_pointer(&problem) : NULL;
}

void ry_place_problem_free(RyPlaceProblem *problem)
{
    g_ptr_array_unref(problem->traffic);
    g_clear_pointer(&problem->layouts, g_ptr_array_unref);
    g_clear_pointer(&problem->locality, ry_locality_free);
    g_ptr_array_unref(problem->names);
    g_array_unref(problem->busy);
    g_array_unref(problem->free);
    g_free(problem->request.prefix);
    g_clear_pointer(&problem->setup, ry_setup_free);
    g_free(problem);
}

char *ry_place_hostlist(const RyPlaceProblem *problem, const GArray *nodes)
{
    g_autofree const char **names = g_new0(const char *, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++)
        names[i] = problem->names->pdata[g_array_index(nodes, guint, i)];
    return ry_hostlist_compress(names, nodes->len);
}

static void set_for_job(RyCases *cases, const RyPlaceProblem *problem, const char *attribute,
                        const char *value)
{
    g_autofree char *path = g_strconcat(problem->request.prefix, "placement.", attribute, NULL);
    ry_cases_set(cases, path, value);
}

RyCases *ry_place_settings(const RyPlaceProblem *problem, const RyPlaced *placed)
{
    RyCases *cases = ry_cases_new();
    ry_cases_add(cases, "--free");
    g_autofree char *hosts = ry_place_hostlist(problem, placed->nodes);
    set_for_job(cases, problem, "nodes", hosts);
    if (problem->request.may_reorder)
        set_for_job(cases, problem, "order", placed->order);
    if (placed->policy != problem->job->placement->request.policy)
        set_for_job(cases, problem, "policy",
                    ry_choice_word(RY_PLACEMENT_POLICY, placed->policy).text);
    /* A cluster that ended with the job's last node would lack the faulty parts that it avoids. */
    const RyTopology *topology = problem->setup->topology;
    if (topology->node_count == 0 && topology->faults.fabric->len > 0) {
        g_autofree char *path =
            g_strdup_printf("tier[%s].nodes", topology->level_names[topology->tier_count]);
        ry_cases_set(cases, path, ry_units_exact(RY_UNIT_COUNT, problem->locality->nodes).text);
    }
    return cases;
}

RyRun *ry_place_run(const RyPlaceProblem *problem, const RyPlaced *placed,
                    const RyRunOptions *options, GError **error)
{
    g_autoptr(RyCases) cases = ry_place_settings(problem, placed);
    const GArray *settings = ry_cases_at(cases, 0)->settings;
    g_autoptr(RyScenario) scenario = ry_scenario_copy(problem->scenario);
    if (!ry_path_set_all(scenario, (const RyAssignment *)(gpointer)settings->data, settings->len,
                         error))
        return NULL;
    return ry_run_new(scenario, options, error);
}
