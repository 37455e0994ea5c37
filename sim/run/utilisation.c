#include "run/utilisation.h"

#include "base/numbers.h"

enum { MOST_HOT_LINKS = 5 };

/* The mean rate of each of a strand's connections over a step, and whose traffic that is. */
typedef struct {
    double rate;
    guint16 job;
    guint8 dimension;
} StrandUse;

static void add_channel(const RySystem *system, const RyGroup *group, const RyChannel *channel,
                        StrandUse each_byte, StrandUse *strands)
{
    g_autofree guint32 *counts = g_new0(guint32, group->transfer_count);
    for (guint i = 0; i < channel->transfers->len; i++)
        counts[g_array_index(channel->transfers, guint32, i)]++;
    for (guint32 t = 0; t < group->transfer_count; t++) {
        const RyTransfer *transfer = ry_system_transfer(system, group, t);
        for (guint32 s = 0; counts[t] > 0 && s < transfer->strand_count; s++) {
            guint32 index = group->first_strand + transfer->first_strand + s;
            const RyStrand *strand = ry_system_strand(system, index);
            double bytes = counts[t] * transfer->bytes * strand->share * strand->steps;
            strands[index] = (StrandUse){strands[index].rate + bytes * each_byte.rate,
                                         each_byte.job, each_byte.dimension};
        }
    }
}

/* Every member of a group lists the same transfers, so each group is counted from its first.
 * Copies to the host are left out, so their links seem idle. */
static StrandUse *strand_uses(const RyRun *run, const RySimulation *simulation)
{
    const RySystem *system = simulation->system;
    StrandUse *strands = g_new0(StrandUse, system->strands->len + 1);
    g_autofree guint32 *counted_by = g_new0(guint32, system->groups->len + 1);
    for (guint32 r = 0; r < system->ranks->len; r++) {
        const RyRank *rank = ry_system_rank(system, r);
        const GArray *channels = ry_system_program(system, rank)->channels;
        guint job = ry_simulation_job_of(simulation, rank);
        for (guint c = 0; c < channels->len; c++) {
            const RyChannel *channel = &g_array_index(channels, RyChannel, c);
            guint32 group = ry_system_slot(system, r, channel->slot);
            guint32 member = r * system->slots->len + channel->slot + 1;
            if (counted_by[group] == 0)
                counted_by[group] = member;
            if (counted_by[group] == member && channel->flight_tag != RY_TIME_OFFLOAD)
                add_channel(
                    system, ry_system_group(system, group), channel,
                    (StrandUse){1 / run->jobs[job].step_s, (guint16)job, channel->flight_tag},
                    strands);
        }
    }
    return strands;
}

static double *link_rates(const RySystem *system, const StrandUse *strands)
{
    double *rates = g_new0(double, system->links->len + 1);
    for (guint32 s = 0; s < system->strands->len; s++) {
        const RyStrand *strand = ry_system_strand(system, s);
        for (guint32 u = strand->first_use; u < strand->first_use + strand->use_count; u++)
            rates[ry_system_use(system, u)->link] +=
                strands[s].rate * ry_system_use(system, u)->weight;
    }
    return rates;
}

static int by_share(const void *a, const void *b)
{
    double first = ((const RyLinkUser *)a)->share;
    double second = ((const RyLinkUser *)b)->share;
    return ry_compare_reals(second, first);
}

static void add_user(GArray *users, const StrandUse *strand, double share)
{
    for (guint i = 0; i < users->len; i++) {
        RyLinkUser *user = &g_array_index(users, RyLinkUser, i);
        if (user->job == strand->job && user->dimension == strand->dimension) {
            user->share += share;
            return;
        }
    }
    RyLinkUser user = {strand->job, strand->dimension, share};
    g_array_append_val(users, user);
}

static GArray *users_of(const RySystem *system, const StrandUse *strands, guint32 link, double rate)
{
    GArray *users = g_array_new(FALSE, FALSE, sizeof(RyLinkUser));
    for (guint32 s = 0; s < system->strands->len; s++) {
        const RyStrand *strand = ry_system_strand(system, s);
        for (guint32 u = strand->first_use; u < strand->first_use + strand->use_count; u++)
            if (ry_system_use(system, u)->link == link && strands[s].rate > 0)
                add_user(users, &strands[s],
                         strands[s].rate * ry_system_use(system, u)->weight / rate);
    }
    g_array_sort(users, by_share);
    return users;
}

static void clear_hot_link(gpointer link)
{
    g_free(((RyHotLink *)link)->name);
    g_array_unref(((RyHotLink *)link)->users);
}

/* Spends `rates`. */
static GArray *hottest_links(const RySimulation *simulation, const StrandUse *strands,
                             double *rates)
{
    const RySystem *system = simulation->system;
    GArray *hot = g_array_new(FALSE, FALSE, sizeof(RyHotLink));
    g_array_set_clear_func(hot, clear_hot_link);
    while (hot->len < MOST_HOT_LINKS) {
        guint32 hottest = RY_NONE;
        double most = 0;
        for (guint32 l = 0; l < system->links->len; l++) {
            if (rates[l] > most * (1 + 1e-9) * ry_system_link(system, l)->capacity) {
                hottest = l;
                most = rates[l] / ry_system_link(system, l)->capacity;
            }
        }
        if (hottest == RY_NONE)
            break;
        const RyLink *link = ry_system_link(system, hottest);
        RyHotLink entry = {
            ry_network_name_link(simulation->network, ry_system_link_origin(system, hottest)),
            link->kind,
            link->count,
            most,
            MIN(simulation->outcome->peak_rates[hottest] / link->capacity, 1),
            users_of(system, strands, hottest, rates[hottest])};
        g_array_append_val(hot, entry);
        rates[hottest] = 0;
    }
    return hot;
}

void ry_utilisation_collect(RyRun *run, const RySimulation *simulation)
{
    const RySystem *system = simulation->system;
    g_autofree StrandUse *strands = strand_uses(run, simulation);
    g_autofree double *rates = link_rates(system, strands);
    for (guint32 l = 0; l < system->links->len; l++) {
        const RyLink *link = ry_system_link(system, l);
        if (rates[l] <= 0)
            continue;
        RyLevelUse *level = &run->levels[link->kind];
        level->links += link->count;
        level->capacity += link->count * link->capacity;
        level->mean += link->count * rates[l];
        level->busiest = MAX(level->busiest, rates[l] / link->capacity);
        level->peak = CLAMP(simulation->outcome->peak_rates[l] / link->capacity, level->peak, 1);
    }
    for (RyLevelUse *level = run->levels; level < run->levels + RY_MAX_LEVELS; level++)
        level->mean = level->capacity > 0 ? level->mean / level->capacity : 0;
    run->hot_links = hottest_links(simulation, strands, rates);
}

/* Folding forgets which links a class stands for, so the jobs are compiled again and left whole. */
gboolean ry_utilisation_map(RyRun *run, const RySimulation *simulation, GError **error)
{
    g_auto(RySimulation) whole = {simulation->network, simulation->jobs,
                                  .job_count = simulation->job_count};
    whole.system = ry_compile(whole.network, whole.jobs, whole.job_count, FALSE, error);
    if (!whole.system)
        return FALSE;
    g_autofree StrandUse *strands = strand_uses(run, &whole);
    g_autofree double *rates = link_rates(whole.system, strands);
    run->link_loads = g_new0(double, whole.network->links->len + 1);
    for (guint32 l = 0; l < whole.system->links->len; l++)
        if (rates[l] > 0)
            run->link_loads[l] = rates[l] / ry_system_link(whole.system, l)->capacity;
    return TRUE;
}
