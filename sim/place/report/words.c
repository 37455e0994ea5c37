#include "place/report/words.h"

#include "base/numbers.h"
#include "compare/change.h"

enum { MOST_REGIONS_NAMED = 8, MOST_NODES_NAMED = 32 };

char *ry_placing_conclusion(const RyPlacing *placing)
{
    const RyJobResult *result = ry_placing_result(placing, placing->run);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "On %s of the %s free node%s, a step", RY_COUNT_TEXT(placing->nodes->len),
                    RY_COUNT_TEXT(placing->problem->free->len),
                    ry_plural(placing->problem->free->len));
    if (result->job->name)
        g_string_append_printf(text, " of job '%s'", result->job->name);
    g_string_append_printf(text, " takes %s", RY_TIME_TEXT(result->step_s));
    double gain = placing->first_free.step_s / result->step_s - 1;
    if (!placing->baseline) {
        g_string_append_printf(text, ". It cannot run on the first free nodes: %s.",
                               placing->baseline_error->message);
    } else if (gain < RY_NEGLIGIBLE) {
        g_string_append(
            text, placing->run == placing->baseline
                      ? ". They are the first free nodes, and no others are noticeably faster."
                      : ", as it does on the first free nodes.");
    } else {
        RyChange change = ry_change_between(result, ry_placing_result(placing, placing->baseline));
        g_string_append_printf(
            text,
            ", against %s on the first free nodes: %s more throughput. The largest gain is in %s, "
            "%s less.",
            RY_TIME_TEXT(placing->first_free.step_s), RY_PERCENT_TEXT(gain),
            ry_account_phrase(change.largest), RY_TIME_TEXT(change.time_s[change.largest]));
    }
    if (!result->fits)
        g_string_append(text, " The plan does not fit in memory.");
    return g_string_free(text, FALSE);
}

char *ry_placing_shortfall(const RyPlacing *placing)
{
    double whole_s = placing->unfragmented.step_s;
    if (placing->problem->busy->len == 0)
        return g_strdup("Nothing else in the cluster could be freed.");
    if (placing->mends->len == 0)
        return g_strdup_printf("Fragmentation costs less than %.0f%%: with every node free, a step "
                               "would take %s.",
                               100 * RY_AS_GOOD, RY_TIME_TEXT(whole_s));
    return g_strdup_printf("The best placement found is %s slower than the %s that a step would "
                           "take with every node free.",
                           RY_PERCENT_TEXT(placing->chosen.step_s / whole_s - 1),
                           RY_TIME_TEXT(whole_s));
}

char *ry_mend_where(const RyPlacing *placing, const RyMend *mend)
{
    const RyTopology *topology = placing->problem->setup->topology;
    g_autofree guint *counts = g_new0(guint, placing->problem->locality->nodes);
    for (guint i = 0; i < mend->added->len; i++) {
        guint node = g_array_index(mend->added, guint, i);
        counts[mend->fills_domains ? placing->problem->locality->domain[node]
                                   : ry_topology_island(topology, node)]++;
    }
    const char *kind = mend->fills_domains ? "NVLink domain" : "island";
    GString *text = g_string_new(NULL);
    guint regions = 0;
    guint unnamed = 0;
    for (guint region = 0; region < placing->problem->locality->nodes; region++) {
        if (counts[region] > 0 && regions++ < MOST_REGIONS_NAMED)
            g_string_append_printf(text, "%s%u in %s %u", text->len ? ", " : "", counts[region],
                                   kind, region);
        else
            unnamed += counts[region];
    }
    if (unnamed > 0)
        g_string_append_printf(text, ", and %u in %u more", unnamed, regions - MOST_REGIONS_NAMED);
    return g_string_free(text, FALSE);
}

static char *some_of(const RyPlaceProblem *problem, GArray *nodes)
{
    guint more = nodes->len - MIN(nodes->len, MOST_NODES_NAMED);
    g_autofree char *list = ry_place_hostlist(problem, g_array_set_size(nodes, nodes->len - more));
    return more ? g_strdup_printf("%s and %u more", list, more) : g_steal_pointer(&list);
}

static void note_faults(const RyPlacing *placing, GArray *notes)
{
    const RyPlaceProblem *problem = placing->problem;
    g_autofree guint8 *is_used = g_new0(guint8, problem->locality->nodes);
    for (guint i = 0; i < placing->nodes->len; i++)
        is_used[g_array_index(placing->nodes, guint, i)] = TRUE;
    g_autoptr(GArray) avoided = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < problem->free->len; i++) {
        guint node = g_array_index(problem->free, guint, i);
        if (problem->locality->health[node] < 1)
            g_array_append_val(is_used[node] ? used : avoided, node);
    }
    if (avoided->len > 0) {
        g_autofree char *list = some_of(problem, avoided);
        ry_findings_add(notes, "faults-avoided", RY_NOTE_FINDING,
                        "A fault affects the NICs or uplinks of %s, which the job does not use.",
                        list);
    }
    if (used->len > 0) {
        g_autofree char *list = some_of(problem, used);
        ry_findings_add(notes, "faults-kept", RY_WARNING_FINDING,
                        "A fault affects the NICs or uplinks of %s, which the job uses, since no "
                        "placement that was tried without them was faster.",
                        list);
    }
}

/* Many sites count their hosts from 1, which would put each leaf's last node under the next. */
static void note_numbering(const RyPlaceProblem *problem, GArray *notes)
{
    const RyTopology *topology = problem->setup->topology;
    const char *first = problem->names->pdata[0];
    g_autofree char *own = ry_topology_host(topology, 0);
    gboolean is_named = g_str_equal(first, own);
    for (guint i = 0; i < problem->free->len; i++)
        is_named |= g_array_index(problem->free, guint, i) == 0;
    if (!is_named && problem->locality->level_count > 0)
        ry_findings_add(notes, "nodes-by-number", RY_WARNING_FINDING,
                        "Nodes are put in leaves and racks by the numbers that end their names, "
                        "counting from %s. If yours start elsewhere, list them all in "
                        "fabric.hosts, or give Slurm's topology.conf as --topology.",
                        first);
}

GArray *ry_placing_notes(const RyPlacing *placing)
{
    GArray *notes = ry_findings_new();
    const RyJob *given = placing->problem->job;
    note_faults(placing, notes);
    note_numbering(placing->problem, notes);
    const RyFaults *faults = &given->topology->faults;
    if (faults->slow_gpus->len + faults->slow_nics->len > 0)
        ry_findings_add(notes, "fault-follows-rank", RY_WARNING_FINDING,
                        "slow-gpu and slow-nic name a rank, which is slow on whichever node it is "
                        "put. To avoid a node, leave it out of --free, or name its NIC, as in "
                        "slow-link.from=node3:0.");
    RyPolicyChoice policy = given->placement->request.policy;
    if (policy != RY_POLICY_PACKED && placing->chosen.policy != policy)
        ry_findings_add(notes, "policy-replaced", RY_NOTE_FINDING,
                        "placement.policy=%s is used only for the first free nodes. The chosen "
                        "ones are filled in the order of their list.",
                        ry_choice_word(RY_PLACEMENT_POLICY, policy).text);
    if (placing->is_unlaunchable)
        ry_findings_add(notes, "launchable-is-slower", RY_WARNING_FINDING,
                        "The framework cannot launch this order. The best placement that it can "
                        "takes %s; to get that, set placement.order=%s.",
                        RY_TIME_TEXT(placing->fastest.step_s), placing->fastest.order);
    return notes;
}
