#include "review/audit.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "plan/groups.h"
#include "run/finding.h"

enum { MOST_NAMED = 4 };

typedef struct {
    RyAudit *audit;
    const RyJobLog *log;
    const RyTopology *topology;
    const RyPlan *plan;
    guint *groups;     /* each rank's tensor group, or RY_NONE; NULL if nothing says */
    GHashTable *seen;  /* pairs of ranks whose transport is settled */
    GArray *ungrouped; /* RyPair, of all that use the network, where no groups are known */
    guint unplaced;    /* pairs on two hosts that may or may not share an NVLink domain */
} Auditor;

static const RyRankLine *rank_line(const RyJobLog *log, guint index)
{
    return &g_array_index(log->ranks, RyRankLine, index);
}

/* What the job did beats what was planned, provided that its coordinates tell all ranks apart. */
static gboolean group_by_log(const RyJobLog *log, guint *groups)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) leaders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < log->ranks->len; i++) {
        const RyRankLine *line = rank_line(log, i);
        g_autofree char *group = g_strdup_printf("%u %u %u", line->at[RY_LOGGED_CP],
                                                 line->at[RY_LOGGED_PP], line->at[RY_LOGGED_DP]);
        if (line->at[RY_LOGGED_TP] == RY_NONE ||
            !g_hash_table_add(places, g_strdup_printf("%s %u", group, line->at[RY_LOGGED_TP])))
            return FALSE;
        if (!g_hash_table_contains(leaders, group))
            g_hash_table_insert(leaders, g_strdup(group), GUINT_TO_POINTER(line->rank));
        groups[line->rank] = GPOINTER_TO_UINT(g_hash_table_lookup(leaders, group));
    }
    return log->ranks->len > 0;
}

static guint *find_groups(const RyJobLog *log, const RyPlan *plan)
{
    g_autofree guint *groups = g_new(guint, log->size + 1);
    for (guint rank = 0; rank < log->size; rank++)
        groups[rank] = RY_NONE;
    if ((!plan || log->ranks->len == log->size) && group_by_log(log, groups))
        return g_steal_pointer(&groups);
    for (guint rank = 0; plan && rank < log->size; rank++) {
        groups[rank] =
            ry_groups_membership(&plan->groups, RY_SLOT_TP, ry_groups_index(&plan->groups, rank))
                .group;
    }
    return plan ? g_steal_pointer(&groups) : NULL;
}

static char *pair_key(guint low, guint high)
{
    return g_strdup_printf("%u %u", low, high);
}

/* Only the first evidence about a pair is kept. NULL `pairs` settles it as sound. */
static void settle(Auditor *auditor, GArray *pairs, const guint ranks[2], const char *via,
                   guint line)
{
    guint low = MIN(ranks[0], ranks[1]);
    guint high = MAX(ranks[0], ranks[1]);
    RyPair pair = {{low, high},
                   {ry_job_log_host(auditor->log, low), ry_job_log_host(auditor->log, high)},
                   via,
                   line};
    if (g_hash_table_add(auditor->seen, pair_key(low, high)) && pairs)
        g_array_append_val(pairs, pair);
}

typedef enum { VIA_NETWORK, VIA_HOST_MEMORY, VIA_PEER } Transport;

static Transport transport_of(const char *via)
{
    if (ry_nccl_uses_network(via))
        return VIA_NETWORK;
    return g_ascii_strncasecmp(via, "SHM", 3) == 0 || strstr(via, "shared memory") ? VIA_HOST_MEMORY
                                                                                   : VIA_PEER;
}

static void audit_channels(Auditor *auditor, Transport transport, GArray *pairs)
{
    const GArray *channels = auditor->log->nccl->channels;
    for (guint i = 0; i < channels->len; i++) {
        const RyNcclChannel *channel = &g_array_index(channels, RyNcclChannel, i);
        guint ranks[2];
        if (transport_of(channel->via) != transport)
            continue;
        if (!ry_job_log_ends(auditor->log, channel, ranks))
            auditor->audit->unattributed += transport == VIA_NETWORK;
        else if (!auditor->groups && transport == VIA_NETWORK)
            settle(auditor, auditor->ungrouped, ranks, channel->via, channel->line);
        else if (auditor->groups && ranks[0] != ranks[1] && auditor->groups[ranks[0]] != RY_NONE &&
                 auditor->groups[ranks[0]] == auditor->groups[ranks[1]])
            settle(auditor, pairs, ranks, channel->via, channel->line);
    }
}

/* The host's NVLink domain, or RY_NONE if the topology does not list the host. */
static guint domain_of(const RyTopology *topology, const char *host)
{
    guint node = GPOINTER_TO_UINT(g_hash_table_lookup(topology->host_numbers, host));
    return node ? ry_topology_domain(topology, (node - 1) * topology->gpus_per_node) : RY_NONE;
}

static void audit_neighbours(Auditor *auditor, const RyRankLine *first, const RyRankLine *second)
{
    const RyTopology *topology = auditor->topology;
    g_autofree char *key = pair_key(first->rank, second->rank);
    if (g_str_equal(first->host, second->host) || g_hash_table_contains(auditor->seen, key))
        return;
    if (topology->domain_gpus > topology->gpus_per_node) {
        guint domains[] = {domain_of(topology, first->host), domain_of(topology, second->host)};
        auditor->unplaced += domains[0] == RY_NONE || domains[1] == RY_NONE;
        if (domains[0] == RY_NONE || domains[1] == RY_NONE || domains[0] == domains[1])
            return;
    }
    settle(auditor, auditor->audit->on_network, (guint[]){first->rank, second->rank}, NULL,
           second->line);
}

/* Checks each rank against the one before it in its group, as a ring would join them. */
static void audit_hosts(Auditor *auditor)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; auditor->groups && i < auditor->log->ranks->len; i++) {
        const RyRankLine *line = rank_line(auditor->log, i);
        gpointer group = GUINT_TO_POINTER(auditor->groups[line->rank] + 1);
        const RyRankLine *before = g_hash_table_lookup(latest, group);
        if (before)
            audit_neighbours(auditor, before, line);
        g_hash_table_insert(latest, group, (gpointer)line);
    }
}

static void audit_coordinates(const Auditor *auditor)
{
    for (guint i = 0; auditor->plan && i < auditor->log->ranks->len; i++) {
        const RyRankLine *line = rank_line(auditor->log, i);
        RyCoordinates at = ry_plan_coordinates(auditor->plan, line->rank);
        RyMismatch mismatch = {line, {at.tp, at.cp, at.pp, at.dp, at.ep}};
        gboolean differs = FALSE;
        for (guint axis = 0; axis < RY_LOGGED_AXES; axis++)
            differs |= line->at[axis] != RY_NONE && line->at[axis] != mismatch.planned[axis];
        if (differs)
            g_array_append_val(auditor->audit->mismatches, mismatch);
    }
}

static char *name_pairs(const GArray *pairs)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(pairs->len, MOST_NAMED); i++) {
        const RyPair *pair = &g_array_index(pairs, RyPair, i);
        for (guint end = 0; end < 2; end++) {
            g_string_append_printf(text, "%s%u",
                                   end ? " and "
                                   : i ? "; ranks "
                                       : "ranks ",
                                   pair->ranks[end]);
            if (pair->hosts[end])
                g_string_append_printf(text, " (%s)", pair->hosts[end]);
        }
        g_string_append_printf(text, "%s%s, line %u", pair->via ? " via " : "",
                               pair->via ? pair->via : "", pair->line);
    }
    if (pairs->len > MOST_NAMED)
        g_string_append_printf(text, "; and %u more", pairs->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}

static void report_pairs(const Auditor *auditor)
{
    const RyAudit *audit = auditor->audit;
    g_autofree char *on_network = name_pairs(audit->on_network);
    g_autofree char *on_host = name_pairs(audit->on_host);
    if (audit->on_network->len > 0)
        ry_findings_add(
            audit->findings, "tp-uses-network", RY_ERROR_FINDING,
            "Tensor-parallel traffic uses the network in %u pair%s: %s. Give the job whole nodes, "
            "and number its ranks node by node, with tp fastest.",
            audit->on_network->len, ry_plural(audit->on_network->len), on_network);
    if (audit->on_host->len > 0)
        ry_findings_add(
            audit->findings, "tp-uses-host-memory", RY_WARNING_FINDING,
            "Tensor-parallel traffic goes through the host's memory, not NVLink, in %u pair%s: %s. "
            "Check NCCL_P2P_DISABLE, and that each process can see its peers' GPUs.",
            audit->on_host->len, ry_plural(audit->on_host->len), on_host);
}

static void append_coordinates(GString *text, const RyRankLine *line, const guint *at)
{
    for (guint axis = 0; axis < RY_LOGGED_AXES; axis++)
        if (line->at[axis] != RY_NONE)
            g_string_append_printf(text, " %s=%u", RY_LOGGED_NAMES[axis], at[axis]);
}

static void report_mismatches(const Auditor *auditor)
{
    const GArray *mismatches = auditor->audit->mismatches;
    if (mismatches->len == 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(mismatches->len, MOST_NAMED); i++) {
        const RyMismatch *mismatch = &g_array_index(mismatches, RyMismatch, i);
        g_string_append_printf(text, "%srank %u (line %u) has", i ? "; " : "",
                               mismatch->logged->rank, mismatch->logged->line);
        append_coordinates(text, mismatch->logged, mismatch->logged->at);
        append_coordinates(g_string_append(text, ", not"), mismatch->logged, mismatch->planned);
    }
    if (mismatches->len > MOST_NAMED)
        g_string_append_printf(text, "; and %u more", mismatches->len - MOST_NAMED);
    ry_findings_add(
        auditor->audit->findings, "rank-differs", RY_ERROR_FINDING,
        "The log disagrees with the plan about %u rank%s: %s. Check the degrees, and the job's "
        "rank order against placement.order=%s.",
        mismatches->len, ry_plural(mismatches->len), text->str, auditor->plan->order_text);
}

/* A clean verdict must not claim more than the log can show. */
static void report_gaps(const Auditor *auditor)
{
    const RyJobLog *log = auditor->log;
    GArray *findings = auditor->audit->findings;
    guint size = auditor->plan ? auditor->plan->gpus : log->size;
    g_autofree char *ungrouped = name_pairs(auditor->ungrouped);
    if (!auditor->groups)
        ry_findings_add(findings, "tp-unknown", RY_WARNING_FINDING,
                        "The log does not say which ranks share a tensor group, so none was "
                        "checked; give --tp.%s%s%s",
                        *ungrouped ? " These use the network: " : "", ungrouped,
                        *ungrouped ? "." : "");
    if (auditor->audit->unattributed > 0)
        ry_findings_add(
            findings, "channels-unattributed", RY_WARNING_FINDING,
            "%u channel lines over the network were not checked: NCCL numbers ranks within each "
            "communicator, and the log does not show whose these are. Keep every rank's 'Init' "
            "lines, and log a rank map.",
            auditor->audit->unattributed);
    if (auditor->unplaced > 0)
        ry_findings_add(findings, "domains-unknown", RY_NOTE_FINDING,
                        "%u tensor-parallel pairs are on two hosts, and names do not say whether "
                        "those share an NVLink domain; list the cluster's nodes in fabric.hosts.",
                        auditor->unplaced);
    if (log->assumes_global)
        ry_findings_add(
            findings, "ranks-assumed-global", RY_NOTE_FINDING,
            "The log has no 'Init' lines of NCCL's, so its rank numbers are taken to be global.");
    if (log->ranks->len > 0 ? log->ranks->len < size : log->size < size)
        ry_findings_add(findings, "log-partial", RY_NOTE_FINDING,
                        "The log covers only %u of the job's %u ranks.",
                        log->ranks->len > 0 ? log->ranks->len : log->size, size);
    g_autofree char *garbled = ry_log_text_place(log->text, log->nccl->first_garbled);
    if (log->nccl->garbled > 0)
        ry_findings_add(findings, "log-garbled", RY_WARNING_FINDING,
                        "%u channel line%s could not be read, the first at %s; expected "
                        "'Channel 08/0 : 3[3] -> 4[4] via NET/IB/3'.",
                        log->nccl->garbled, ry_plural(log->nccl->garbled), garbled);
}

RyAudit *ry_audit_new(const RyJobLog *log, const RyTopology *topology, const RyPlan *plan,
                      GError **error)
{
    if (plan && log->size > plan->gpus) {
        ry_refuse(error,
                  "%s: the log is of a job with at least %u ranks, but plan.gpus is %u; give that "
                  "job's plan",
                  log->name, log->size, plan->gpus);
        return NULL;
    }
    RyAudit *audit = g_new(RyAudit, 1);
    *audit = (RyAudit){log,
                       g_array_new(FALSE, FALSE, sizeof(RyPair)),
                       g_array_new(FALSE, FALSE, sizeof(RyPair)),
                       ry_transports_of(log, plan && plan->gpus > topology->domain_gpus),
                       g_array_new(FALSE, FALSE, sizeof(RyMismatch)),
                       0,
                       ry_findings_new(),
                       0};
    g_autofree guint *groups = find_groups(log, plan);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) ungrouped = g_array_new(FALSE, FALSE, sizeof(RyPair));
    Auditor auditor = {audit, log, topology, plan, groups, seen, ungrouped, 0};
    /* The worst transport of a pair counts, and any that NCCL names beats a guess from the hosts.
     */
    audit_channels(&auditor, VIA_NETWORK, audit->on_network);
    audit_channels(&auditor, VIA_HOST_MEMORY, audit->on_host);
    audit_channels(&auditor, VIA_PEER, NULL);
    audit_hosts(&auditor);
    audit_coordinates(&auditor);
    report_pairs(&auditor);
    report_mismatches(&auditor);
    ry_transports_report(&audit->transports, log, audit->findings);
    if (ry_job_log_has_ranks(log))
        report_gaps(&auditor);
    return audit;
}

void ry_audit_free(RyAudit *audit)
{
    g_array_unref(audit->on_network);
    g_array_unref(audit->on_host);
    ry_transports_clear(&audit->transports);
    g_array_unref(audit->mismatches);
    g_array_unref(audit->findings);
    g_free(audit);
}
