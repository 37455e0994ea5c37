#include "run/split_experts.h"

#include "run/finding.h"
#include "run/rearrangement.h"
#include "run/repeat.h"

static const char CODE[] = "ep-crosses-nvlink";

static gboolean has_whole_groups(const RyTopology *topology, const RyGroups *groups,
                                 const RyEndpoint *ranks, RySlot kind)
{
    guint count = ry_groups_count(groups, kind);
    g_autofree guint *domains = g_new0(guint, count); /* + 1 */
    for (guint rank = 0; rank < groups->ranks; rank++) {
        guint group = ry_groups_membership(groups, kind, ry_groups_index(groups, rank)).group;
        guint domain = ry_topology_domain(topology, ranks[rank].gpu) + 1;
        if (domains[group] && domains[group] != domain)
            return FALSE;
        domains[group] = domain;
    }
    return TRUE;
}

/* The least change that keeps the groups whole. */
static gboolean find_remedy(const RySetup *setup, guint job, RySlot kind, RyRearrangement *remedy)
{
    g_autoptr(GArray) candidates = ry_rearrangements_new(setup, job);
    for (guint i = 0; i < candidates->len; i++) {
        *remedy = g_array_index(candidates, RyRearrangement, i);
        RyGroups groups;
        g_autofree RyEndpoint *ranks = ry_rearrangement_ranks(setup, *remedy, &groups);
        if (ranks && has_whole_groups(setup->topology, &groups, ranks, kind))
            return TRUE;
    }
    return FALSE;
}

/* 0 if it is not simulated. */
static double mended_step_s(const RyRun *run, RyRearrangement remedy)
{
    g_auto(RyEdit) edit = ry_rearrangement_edit(run->setup, remedy);
    return ry_repeat_step_s(run, remedy.job, &edit);
}

static char *cost_text(const RyJobResult *result, double mended_s)
{
    if (mended_s == 0)
        return g_strdup("; --what-if gives the gain");
    if (mended_s >= result->step_s)
        return g_strdup_printf(", but gains nothing here: a step then takes %s",
                               RY_TIME_TEXT(mended_s));
    return g_strdup_printf(", and cuts the step by %s, from %s to %s",
                           RY_PERCENT_TEXT(1 - mended_s / result->step_s),
                           RY_TIME_TEXT(result->step_s), RY_TIME_TEXT(mended_s));
}

void ry_split_experts_report(GArray *findings, const RyRun *run, const RyJobResult *result,
                             gboolean may_simulate)
{
    const RyTopology *topology = run->setup->topology;
    RySlot kind = result->spread[RY_SLOT_EP].groups ? RY_SLOT_EP : RY_SLOT_EXPERTS;
    const RySpread *spread = &result->spread[kind];
    if (spread->across_domains == 0 || topology->domain_gpus <= topology->gpus_per_node ||
        spread->largest > topology->domain_gpus)
        return;
    RyRearrangement remedy;
    if (!find_remedy(run->setup, (guint)(result - run->jobs), kind, &remedy))
        return;
    double mended_s = may_simulate ? mended_step_s(run, remedy) : 0;
    g_autofree char *setting = ry_rearrangement_text(run->setup, remedy);
    g_autofree char *cost = cost_text(result, mended_s);
    ry_findings_add(
        findings, CODE, mended_s < result->step_s ? RY_WARNING_FINDING : RY_NOTE_FINDING,
        "%u of %u expert groups of %u straddle NVLink domains, so their tokens cross "
        "the network; GPUs wait on ep traffic for %s of the step%s. Using %s keeps "
        "each group in one domain%s.",
        spread->across_domains, spread->groups, spread->largest,
        RY_PERCENT_TEXT(result->time_s[RY_TIME_EP] / result->step_s),
        result->job->plan.pp > 1 ? ", and the slow stages hold up the others" : "", setting, cost);
}

gboolean ry_split_experts_hurt(const GArray *findings)
{
    for (guint i = 0; i < findings->len; i++)
        if (g_str_equal(g_array_index(findings, RyFinding, i).code, CODE))
            return g_array_index(findings, RyFinding, i).severity == RY_WARNING_FINDING;
    return FALSE;
}
