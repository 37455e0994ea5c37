#include "run/critical_path.h"

#include "base/numbers.h"

enum { MOST_CULPRITS = 5 };

static void clear_culprit(gpointer culprit)
{
    g_free(((RyCulprit *)culprit)->link);
}

/* Moves the largest of `seconds` into `culprit`, and returns its index; RY_NONE if all are 0. */
static guint take_longest(double *seconds, guint count, RyCulprit *culprit)
{
    guint longest = 0;
    for (guint i = 1; i < count; i++)
        if (seconds[i] > seconds[longest])
            longest = i;
    if (count == 0 || seconds[longest] <= 0)
        return RY_NONE;
    *culprit = (RyCulprit){.seconds = seconds[longest]};
    seconds[longest] = 0;
    return longest;
}

static GArray *new_culprits(void)
{
    GArray *culprits = g_array_new(FALSE, FALSE, sizeof(RyCulprit));
    g_array_set_clear_func(culprits, clear_culprit);
    return culprits;
}

static GArray *longest_ranks(const RySimulation *simulation, guint job, double *seconds)
{
    GArray *culprits = new_culprits();
    RyCulprit culprit;
    guint index = 0;
    while (culprits->len < MOST_CULPRITS &&
           (index = take_longest(seconds, simulation->system->ranks->len, &culprit)) != RY_NONE) {
        const RyRank *rank = ry_system_rank(simulation->system, index);
        culprit.rank = rank->origin - simulation->jobs[job].first_rank;
        culprit.alike = rank->count;
        culprit.slowness = rank->scale[RY_DENSE];
        culprit.load = rank->scale[RY_EXPERTS] / rank->scale[RY_DENSE];
        g_array_append_val(culprits, culprit);
    }
    return culprits;
}

/* A fault slows both directions of a cable, so the way back is counted with it. */
static double take_way_back(const RySystem *system, guint32 origin, double *seconds)
{
    for (guint32 other = 0; other < system->links->len; other++) {
        if (ry_system_link_origin(system, other) == (origin ^ 1)) {
            double taken = seconds[other];
            seconds[other] = 0;
            return taken;
        }
    }
    return 0;
}

static GArray *longest_links(const RySimulation *simulation, double *seconds)
{
    GArray *culprits = new_culprits();
    RyCulprit culprit;
    guint index = 0;
    while (culprits->len < MOST_CULPRITS &&
           (index = take_longest(seconds, simulation->system->links->len, &culprit)) != RY_NONE) {
        guint32 origin = ry_system_link_origin(simulation->system, index);
        culprit.link = ry_network_name_link(simulation->network, origin);
        culprit.alike = ry_system_link(simulation->system, index)->count;
        culprit.slowness = 1 / ry_network_health(simulation->network, origin);
        if (culprit.slowness > 1)
            culprit.seconds += take_way_back(simulation->system, origin, seconds);
        g_array_append_val(culprits, culprit);
    }
    return culprits;
}

/* Beside other jobs no two steps are alike. The path is one step's, stretched to their mean. */
static double stretch_of(const RySimulation *simulation, const RyJobOutcome *outcome)
{
    double length_s = 0;
    for (guint i = 0; i < outcome->critical_path->len; i++) {
        const RyHop *hop = &g_array_index(outcome->critical_path, RyHop, i);
        length_s += hop->work_s + hop->transfer_s;
    }
    return simulation->job_count > 1 && length_s > 0 ? outcome->step_s / length_s : 1;
}

void ry_critical_path_collect(RyCriticalPath *path, const RySimulation *simulation, guint job)
{
    const RyJobOutcome *outcome = &g_array_index(simulation->outcome->jobs, RyJobOutcome, job);
    const GArray *hops = outcome->critical_path;
    double stretch = stretch_of(simulation, outcome);
    g_autofree double *by_rank = g_new0(double, simulation->system->ranks->len);
    g_autofree double *by_link = g_new0(double, simulation->system->links->len + 1);
    for (guint i = 0; i < hops->len; i++) {
        const RyHop *hop = &g_array_index(hops, RyHop, i);
        path->work_s += stretch * hop->work_s;
        path->transfer_s[hop->tag] += stretch * hop->transfer_s;
        by_rank[hop->rank] += stretch * hop->work_s;
        if (hop->link != RY_NONE)
            by_link[hop->link] += stretch * hop->transfer_s;
        else
            path->capped_s[hop->tag] += stretch * hop->transfer_s;
    }
    path->ranks = longest_ranks(simulation, job, by_rank);
    path->links = longest_links(simulation, by_link);
}
