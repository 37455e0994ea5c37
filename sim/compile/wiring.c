#include "compile/wiring.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "engine/shared_groups.h"

typedef struct {
    const RyAlgorithm *algorithm;
    RyOperation operation;
    RyPattern pattern;
} Laid;

typedef struct {
    RySystem *system;
    RyJobInput *job;
    const RyStep *step;
    const guint *ranks; /* of each index */
    RyCommunicator communicator;
    RyFootprint footprint;
    GArray *laid; /* Laid, for the group at hand */
    double flow_steps;

    /* For the kind of group at hand. */
    RySlot kind;
    const GArray *messages;
    RyTally *tallies;
    RyChoice *choices;    /* for each message; they hold while groups have ... */
    RyCommunicator shape; /* ... this shape; all zero if none were made */
} Wiring;

/* FALSE if the program does not use the slot. */
static gboolean count_messages(const RyProgram *program, guint slot, guint32 *counts)
{
    gboolean uses = FALSE;
    for (guint c = 0; c < program->channels->len; c++) {
        const RyChannel *channel = &g_array_index(program->channels, RyChannel, c);
        uses |= channel->slot == slot;
        for (guint i = 0; channel->slot == slot && i < channel->transfers->len; i++)
            counts[g_array_index(channel->transfers, guint32, i)]++;
    }
    return uses;
}

static const RyPattern *pattern_for(Wiring *wiring, const RyChoice *choice, GError **error)
{
    static const RyPattern NO_PATTERN = {0};
    if (!choice->algorithm)
        return &NO_PATTERN;
    for (guint i = 0; i < wiring->laid->len; i++) {
        const Laid *laid = &g_array_index(wiring->laid, Laid, i);
        if (laid->algorithm == choice->algorithm && laid->operation == choice->laid_as)
            return &laid->pattern;
    }
    Laid laid = {choice->algorithm, choice->laid_as, {0}};
    choice->algorithm->lay(&wiring->footprint, choice->laid_as);
    if (!ry_footprint_end(&wiring->footprint, &laid.pattern, error))
        return NULL;
    g_array_append_val(wiring->laid, laid);
    return &g_array_index(wiring->laid, Laid, wiring->laid->len - 1).pattern;
}

static void tally(Wiring *wiring, guint message, const RyChoice *choice, const RyPattern *pattern,
                  double count, double bytes)
{
    RyTally *entry = &wiring->tallies[message];
    if (entry->count == 0) {
        entry->algorithm = choice->algorithm ? choice->algorithm->name : NULL;
        entry->protocol = choice->protocol;
    }
    RySpread *spread = &wiring->job->spread[wiring->kind];
    if (bytes > 0 && ry_tuner_is_windowed(choice, pattern))
        spread->windowed_m = MAX(spread->windowed_m, pattern->longest_m);
    entry->count += count;
    entry->members += wiring->communicator.size;
    for (guint level = 0; level <= wiring->communicator.network->topology->tier_count; level++)
        entry->sent[level] += count * bytes * pattern->sent[level];
    if (wiring->footprint.flows && pattern->strand_count > 0)
        wiring->flow_steps += count * pattern->strand_count *
                              ry_system_strand(wiring->system, pattern->first_strand)->steps;
}

/* `load` scales the messages of a group whose experts get more or fewer tokens than the mean. */
static gboolean add_transfers(Wiring *wiring, const guint32 *counts, double load, RyGroup *group,
                              GError **error)
{
    const RyCommunicator *communicator = &wiring->communicator;
    if (!ry_communicators_are_alike(communicator, &wiring->shape))
        for (guint m = 0; m < wiring->messages->len; m++)
            if (counts[m] > 0 || !wiring->step->listed)
                wiring->choices[m] =
                    ry_tuner_choose(wiring->job->nccl, communicator, wiring->tallies[m].message);
    wiring->shape = ry_communicator_shape(communicator);

    for (guint m = 0; m < wiring->messages->len; m++) {
        RyTransfer transfer = {0};
        if (counts[m] > 0) {
            const RyPattern *pattern = pattern_for(wiring, &wiring->choices[m], error);
            if (!pattern)
                return FALSE;
            double bytes = wiring->tallies[m].message.bytes * load;
            transfer = ry_tuner_transfer(wiring->job->nccl, &wiring->choices[m], pattern, bytes);
            transfer.drag = wiring->step->listed ? 0 : transfer.drag;
            transfer.strand_count = pattern->strand_count;
            transfer.first_strand =
                pattern->strand_count ? pattern->first_strand - group->first_strand : 0;
            tally(wiring, m, &wiring->choices[m], pattern, counts[m], bytes);
        }
        g_array_append_val(wiring->system->transfers, transfer);
    }
    return TRUE;
}

static void note_spread(Wiring *wiring, const guint *members)
{
    const RyCommunicator *communicator = &wiring->communicator;
    const RyTopology *topology = communicator->network->topology;
    const RyPlacement *placement = wiring->job->placement;
    RySpread *spread = &wiring->job->spread[wiring->kind];
    spread->groups++;
    spread->largest = MAX(spread->largest, communicator->size);
    if (communicator->domain_count == 1)
        return;
    if (spread->across_domains++ == 0) {
        spread->first_across_domains[0] = members[0];
        spread->first_across_domains[1] =
            members[communicator->order[communicator->domains[1].first]];
    }
    guint island = ry_topology_island(topology, ry_placement_node(placement, topology, members[0]));
    guint same = 1;
    while (same < communicator->size &&
           ry_topology_island(topology, ry_placement_node(placement, topology, members[same])) ==
               island)
        same++;
    spread->across_islands += same < communicator->size;
}

/* `counts` says how often the group sends each message. `slots` are the members', where those are
 * listed. */
static gboolean add_group(Wiring *wiring, const guint *members, const guint *slots, guint size,
                          const guint32 *counts, double load, GError **error)
{
    RySystem *system = wiring->system;
    const RyJobInput *job = wiring->job;
    guint first_rank = system->ranks->len - job->placement->size;
    for (guint i = 0; i < size; i++) {
        wiring->communicator.members[i] = job->placement->ranks[members[i]];
        guint slot = slots                                    ? slots[i]
                     : wiring->kind == RY_SLOT_NEXT && i == 1 ? RY_SLOT_PREVIOUS
                                                              : wiring->kind;
        if (slot != RY_NONE)
            ry_system_set_slot(system, first_rank + members[i], slot, system->groups->len);
    }
    ry_communicator_arrange(&wiring->communicator, size,
                            ry_hash(wiring->kind, job->first_rank + members[0]));
    note_spread(wiring, members);

    RyGroup group = {.first_transfer = system->transfers->len,
                     .transfer_count = wiring->messages->len,
                     .first_strand = system->strands->len,
                     .count = 1};
    g_array_set_size(wiring->laid, 0);
    if (!add_transfers(wiring, counts, load, &group, error))
        return FALSE;
    group.strand_count = system->strands->len - group.first_strand;
    ry_shared_groups_add(system, group);
    return TRUE;
}

static gboolean add_grid(Wiring *wiring, GError **error)
{
    const RyJobInput *job = wiring->job;
    const GArray *messages = wiring->messages;
    RySlot kind = wiring->kind;
    g_autofree guint32 *counts =
        g_new0(guint32, (gsize)wiring->step->groups.stages * messages->len);
    const RyGroups *groups = &wiring->step->groups;
    g_autofree gboolean *uses = g_new(gboolean, groups->stages);
    for (guint stage = 0; stage < groups->stages; stage++)
        uses[stage] = count_messages(job->lowered->programs->pdata[stage], kind,
                                     counts + (gsize)stage * messages->len);
    guint size = groups->slots[kind].size;
    guint stage_size = ry_groups_stage_size(groups);
    g_autofree guint *members = g_new(guint, size);
    for (guint group = 0, count = ry_groups_count(groups, kind); group < count; group++) {
        ry_groups_members(groups, kind, group, members);
        guint leader = members[0];
        guint stage = leader / stage_size;
        for (guint i = 0; i < size; i++)
            members[i] = wiring->ranks[members[i]];
        double load = kind == RY_SLOT_ETP ? ry_step_load(wiring->step, leader) : 1;
        if (uses[stage] && !add_group(wiring, members, NULL, size,
                                      counts + (gsize)stage * messages->len, load, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_listed(Wiring *wiring, GError **error)
{
    const GArray *listed = wiring->step->listed;
    for (guint g = 0; g < listed->len; g++) {
        const RyListedGroup *group = &g_array_index(listed, RyListedGroup, g);
        guint first = ry_listed_group_first(group);
        if (group->kind != wiring->kind || first == group->size)
            continue;
        g_autofree guint32 *counts = g_new0(guint32, wiring->messages->len);
        count_messages(wiring->job->lowered->programs->pdata[group->members[first]],
                       group->channels[first], counts);
        wiring->shape = (RyCommunicator){0};
        if (!add_group(wiring, group->members, group->channels, group->size, counts, 1, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_kind(Wiring *wiring, RySlot kind, GError **error)
{
    RyJobInput *job = wiring->job;
    const GArray *messages = job->lowered->messages[kind];
    guint first_tally = job->tallies->len;
    for (guint m = 0; m < messages->len; m++) {
        RyTally entry = {kind, g_array_index(messages, RyMessage, m), .count = 0};
        g_array_append_val(job->tallies, entry);
    }
    g_autofree RyChoice *choices = g_new0(RyChoice, messages->len);
    wiring->choices = choices;
    wiring->kind = kind;
    wiring->messages = messages;
    wiring->tallies = &g_array_index(job->tallies, RyTally, first_tally);
    wiring->shape = (RyCommunicator){0};

    return wiring->step->listed ? add_listed(wiring, error) : add_grid(wiring, error);
}

gboolean ry_wire_job(RySystem *system, RyNetwork *network, RyJobInput *job, const guint *ranks,
                     GError **error)
{
    const RyScenario *settings = network->topology->settings;
    Wiring wiring = {.system = system, .job = job, .step = job->lowered->step, .ranks = ranks};
    job->tallies = g_array_new(FALSE, FALSE, sizeof(RyTally));
    memset(job->spread, 0, sizeof job->spread);
    if (!ry_nccl_check(job->nccl, settings, error))
        return FALSE;
    if (job->lowered->messages[RY_SLOT_HOST]->len > 0)
        ry_network_add_host_links(network);
    g_autoptr(GArray) laid = g_array_new(FALSE, FALSE, sizeof(Laid));
    wiring.laid = laid;
    ry_communicator_init(&wiring.communicator, network, job->placement->size);
    wiring.communicator.router = wiring.step->router.experts ? &wiring.step->router : NULL;
    ry_footprint_init(&wiring.footprint, system, &wiring.communicator,
                      network->topology->fidelity == RY_FIDELITY_FLOWS);
    gboolean wired = TRUE;
    for (RySlot kind = 0; wired && kind < RY_GROUP_KINDS; kind++)
        wired = job->lowered->messages[kind]->len == 0 || add_kind(&wiring, kind, error);
    ry_footprint_clear(&wiring.footprint);
    ry_communicator_clear(&wiring.communicator);
    if (wired && wiring.flow_steps > RY_MAX_FLOW_STEPS)
        return ry_refuse_setting(
            error, settings, RY_COLLECTIVES_FIDELITY,
            "flows fidelity would take %.2g transfers, past the limit of %.2g; "
            "use fewer GPUs or microbatches, or fluid",
            wiring.flow_steps, (double)RY_MAX_FLOW_STEPS);
    return wired;
}
