#include "study/critical_path.h"

#include "base/numbers.h"
#include "workload/script.h"

enum { MOST_CULPRITS = 5 };

static void clear_culprit(gpointer culprit)
{
    g_free(((RyCulprit *)culprit)->link);
}

/* Takes the index of the largest of `seconds`, or RY_NONE if all are spent. */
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
        culprit.slowness = rank->scale[RY_SCALE_DENSE];
        culprit.load = rank->scale[RY_SCALE_EXPERTS] / rank->scale[RY_SCALE_DENSE];
        g_array_append_val(culprits, culprit);
    }
    return culprits;
}

static GArray *longest_links(const RySimulation *simulation, double *seconds)
{
    GArray *culprits = new_culprits();
    RyCulprit culprit;
    guint index = 0;
    while (culprits->len < MOST_CULPRITS &&
           (index = take_longest(seconds, simulation->system->links->len, &culprit)) != RY_NONE) {
        const RyLink *link = ry_system_link(simulation->system, index);
        culprit.link = ry_network_name_link(simulation->network, link->origin);
        culprit.alike = link->count;
        culprit.slowness = 1 / ry_network_health(simulation->network, link->origin);
        g_array_append_val(culprits, culprit);
    }
    return culprits;
}

void ry_critical_path_collect(RyCriticalPath *path, const RySimulation *simulation, guint job)
{
    const GArray *hops = g_array_index(simulation->outcome->jobs, RyJobOutcome, job).critical_path;
    g_autofree double *by_rank = g_new0(double, simulation->system->ranks->len);
    g_autofree double *by_link = g_new0(double, simulation->system->links->len + 1);
    for (guint i = 0; i < hops->len; i++) {
        const RyHop *hop = &g_array_index(hops, RyHop, i);
        path->work_s += hop->work_s;
        path->transfer_s[hop->tag] += hop->transfer_s;
        by_rank[hop->rank] += hop->work_s;
        if (hop->link != RY_NONE)
            by_link[hop->link] += hop->transfer_s;
    }
    path->ranks = longest_ranks(simulation, job, by_rank);
    path->links = longest_links(simulation, by_link);
}
