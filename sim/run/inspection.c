#include "run/inspection.h"

#include "plan/groups.h"
#include "run/advice.h"
#include "run/assumptions.h"
#include "run/confidence.h"
#include "run/hot_expert.h"
#include "run/late_gathers.h"
#include "run/no_effect.h"
#include "run/rearrangement.h"
#include "run/recast_experts.h"
#include "run/settings.h"
#include "run/split_experts.h"
#include "run/unused.h"
#include "workload/sharding/gathers.h"

#define HOST_BOUND 0.10

typedef struct {
    GArray *findings;
    const RyRun *run;
    const RyTopology *topology;
    const RyJob *job;
    const RyJobResult *result;
} Inspection;

static double share(const Inspection *inspection, RyAccount account)
{
    return inspection->result->time_s[account] / inspection->result->step_s;
}

static void inspect_tensor_groups(const Inspection *inspection)
{
    const RyPlan *plan = &inspection->job->plan;
    const RySpread *spread = &inspection->result->spread[RY_SLOT_TP];
    guint size = plan->tp;
    if (spread->across_domains == 0) {
        spread = &inspection->result->spread[RY_SLOT_ETP];
        size = plan->etp;
    }
    if (spread->across_domains == 0)
        return;
    guint domain = inspection->topology->domain_gpus;
    g_autofree char *first = ry_job_host(inspection->job, spread->first_across_domains[0]);
    g_autofree char *second = ry_job_host(inspection->job, spread->first_across_domains[1]);
    g_autofree char *remedy =
        size > domain ? g_strdup_printf("Use at most %u, the GPUs in a domain", domain)
                      : g_strdup("Put tp first in placement.order, with placement.policy=aligned");
    ry_findings_add(inspection->findings, "tp-crosses-nvlink", RY_ERROR_FINDING,
                    "%u of %u tensor groups of %u leave their NVLink domain, such as ranks %u (%s) "
                    "and %u (%s); GPUs wait on tensor traffic for %s of the step. %s.",
                    spread->across_domains, spread->groups, size, spread->first_across_domains[0],
                    first, spread->first_across_domains[1], second,
                    RY_PERCENT_TEXT(share(inspection, RY_TIME_TP)), remedy);
}

static const char *island_remedy(const Inspection *inspection)
{
    RyPolicyChoice policy = inspection->job->placement->request.policy;
    if (policy != RY_POLICY_PACKED && policy != RY_POLICY_ALIGNED)
        return "Keep neighbouring ranks together, with placement.policy=packed or aligned";
    if (ry_plan_has_order(&inspection->job->plan, RY_DP_LAST))
        return "Data parallelism bears crossing best: if a replica fits in an island, take whole "
               "replicas from each";
    if (!ry_rearrangement_may_put_dp_last(inspection->job))
        return "Data parallelism bears crossing best, but the framework cannot put dp last: if a "
               "replica fits in an island, order the nodes to keep it there, as 'railyard place' "
               "does";
    return "Data parallelism bears crossing best: if a replica fits in an island, put dp last in "
           "placement.order and take whole replicas from each";
}

static void inspect_islands(const Inspection *inspection)
{
    static const struct {
        RySlot kind, other_kind;
        const char *code, *groups;
    } CHECKS[] = {
        {RY_SLOT_EP, RY_SLOT_EXPERTS, "ep-crosses-islands", "expert groups"},
        {RY_SLOT_CP, RY_SLOT_CP, "cp-crosses-islands", "context groups"},
        {RY_SLOT_NEXT, RY_SLOT_NEXT, "pp-crosses-islands", "pairs of pipeline neighbours"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        const RySpread *spread = &inspection->result->spread[CHECKS[i].kind];
        spread = spread->groups ? spread : &inspection->result->spread[CHECKS[i].other_kind];
        RyAccount dimension = ry_slot_dimension(CHECKS[i].kind);
        if (spread->across_islands > 0)
            ry_findings_add(
                inspection->findings, CHECKS[i].code, RY_WARNING_FINDING,
                "%u of %u %s cross an oversubscribed tier; GPUs wait on %s traffic for %s of the "
                "step. %s.",
                spread->across_islands, spread->groups, CHECKS[i].groups,
                ry_account_name(dimension), RY_PERCENT_TEXT(share(inspection, dimension)),
                island_remedy(inspection));
    }
}

static void inspect_rails(const Inspection *inspection)
{
    const RyPlacement *placement = inspection->job->placement;
    guint astray = 0;
    guint first = 0;
    for (guint rank = placement->size; rank-- > 0;) {
        if (placement->ranks[rank].port !=
            ry_topology_port(inspection->topology, placement->ranks[rank].gpu)) {
            astray++;
            first = rank;
        }
    }
    if (astray > 0)
        ry_findings_add(inspection->findings, "rail-mismatch", RY_WARNING_FINDING,
                        "%u of %u ranks use a NIC that is not beside their GPU (rank %u has GPU %u "
                        "and NIC %u), so their traffic takes an extra hop inside each node. Make "
                        "placement.local-order follow the NICs.",
                        astray, placement->size, first,
                        placement->ranks[first].gpu % inspection->topology->gpus_per_node,
                        placement->ranks[first].port % inspection->topology->ports_per_node);
}

static void inspect_memory(const Inspection *inspection, gboolean with_advice)
{
    const RyJobResult *result = inspection->result;
    if (result->fits)
        return;
    double budget = ry_result_budget_bytes(result);
    double reserved = ry_result_memory(result)->reserved;
    g_autofree char *advice = with_advice ? ry_advice_to_fit(inspection->run, result) : NULL;
    ry_findings_add(inspection->findings, "out-of-memory", RY_ERROR_FINDING,
                    "Stage %u needs %.1f GiB, which is %.1f GiB more than the %.1f GiB left after "
                    "CUDA, NCCL and headroom.%s%s",
                    result->fullest_stage, reserved / RY_GIB, (reserved - budget) / RY_GIB,
                    budget / RY_GIB, advice ? " " : "", advice ? advice : "");
}

static void inspect_launch(const Inspection *inspection)
{
    const GPtrArray *refusals = inspection->result->refusals;
    if (refusals->len == 0)
        return;
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (guint i = 0; i < refusals->len; i++)
        g_string_append_printf(reasons, " %s", (const char *)refusals->pdata[i]);
    ry_findings_add(inspection->findings, "cannot-launch", RY_WARNING_FINDING,
                    "This plan cannot launch under %s.%s", inspection->topology->profile,
                    reasons->str);
}

/* NULL if the framework would refuse it. */
static const char *overlap_advice(const RyJob *job)
{
    RyWork overlapped = *job->work;
    overlapped.plan.dp_overlap = TRUE;
    if (ry_job_refuses_more(job, &job->plan, &overlapped.plan))
        return NULL;
    if (ry_gathers_once(&overlapped) && ry_gathers_timing(&overlapped) == RY_GATHERS_ON_DEMAND)
        return "Try plan.dp-overlap=true with software.weight-gathers=blocking, since under "
               "1f1b the stages would otherwise gather one after another.";
    return "Try plan.dp-overlap=true.";
}

static const char *dp_advice(const RyJob *job)
{
    const RyPlan *plan = &job->plan;
    if (plan->parameter_server)
        return "One rank's NIC carries it all; use plan.gradient-sync=allreduce.";
    const char *overlap = plan->dp_overlap ? NULL : overlap_advice(job);
    if (overlap)
        return overlap;
    if (plan->dp_overlap && ry_gathers_once(job->work) &&
        ry_gathers_timing(job->work) == RY_GATHERS_BLOCKING &&
        ry_job_gave(job, RY_SOFTWARE_WEIGHT_GATHERS) && !ry_gathers_can_be_late(plan))
        return "The weights' gathers block; add Megatron's --overlap-param-gather "
               "(software.weight-gathers=on-demand).";
    return "Give each replica more work, or more network bandwidth.";
}

static void inspect_time(const Inspection *inspection)
{
    const RyPlan *plan = &inspection->job->plan;
    const RyJobResult *result = inspection->result;
    if (share(inspection, RY_TIME_BUBBLE) > RY_HIGH_BUBBLE * (1 + 1e-9))
        ry_findings_add(
            inspection->findings, "bubble-high", RY_WARNING_FINDING,
            "The pipeline idles for %s of the step, with %u microbatch%s over %u stages. %s",
            RY_PERCENT_TEXT(share(inspection, RY_TIME_BUBBLE)), plan->microbatches,
            plan->microbatches == 1 ? "" : "es", plan->pp,
            ry_split_experts_hurt(inspection->findings)
                ? RY_SPLIT_EXPERTS_BUBBLE
                : "Use more microbatches, more chunks, a smaller pp or better balanced stages.");
    if (share(inspection, RY_TIME_DP) > RY_EXPOSED_DP)
        ry_findings_add(
            inspection->findings, "dp-exposed", RY_WARNING_FINDING,
            "Data-parallel traffic is not hidden behind compute for %s, %s of the step. %s",
            RY_TIME_TEXT(result->time_s[RY_TIME_DP]),
            RY_PERCENT_TEXT(share(inspection, RY_TIME_DP)), dp_advice(inspection->job));
    if (share(inspection, RY_TIME_HOST) > HOST_BOUND)
        ry_findings_add(
            inspection->findings, "host-bound", RY_NOTE_FINDING,
            "GPUs wait for the host for %s of the step, because their kernels are "
            "short. Use a larger micro-batch, a smaller tp or CUDA graphs%s.",
            RY_PERCENT_TEXT(share(inspection, RY_TIME_HOST)),
            plan->moe_overlap
                ? ", or try plan.moe-overlap=false, since its schedule costs the host more"
                : "");
    if (result->alone_s > 0 && result->step_s > result->alone_s * (1 + RY_NOTABLE_SHARE))
        ry_findings_add(inspection->findings, "slowed-by-neighbours", RY_WARNING_FINDING,
                        "Other jobs' traffic makes the step %s longer than the %s it takes alone.",
                        RY_PERCENT_TEXT(result->step_s / result->alone_s - 1),
                        RY_TIME_TEXT(result->alone_s));
}

static void inspect_ranks_on_path(const Inspection *inspection)
{
    const RyJobResult *result = inspection->result;
    for (guint i = 0; i < result->path.ranks->len; i++) {
        const RyCulprit *culprit = &g_array_index(result->path.ranks, RyCulprit, i);
        if (culprit->slowness <= 1)
            continue;
        g_autofree char *host = ry_job_host(inspection->job, culprit->rank);
        ry_findings_add(inspection->findings, "straggler", RY_WARNING_FINDING,
                        "Rank %u (%s) computes %g times slower than the rest, and %s of the "
                        "critical path is its work.",
                        culprit->rank, host, culprit->slowness,
                        RY_PERCENT_TEXT(culprit->seconds / result->step_s));
    }
}

static void inspect_links_on_path(const Inspection *inspection)
{
    const RyJobResult *result = inspection->result;
    for (guint i = 0; i < result->path.links->len; i++) {
        const RyCulprit *culprit = &g_array_index(result->path.links, RyCulprit, i);
        if (culprit->slowness > 1 + RY_NOTABLE_SHARE)
            ry_findings_add(
                inspection->findings, "slow-link", RY_WARNING_FINDING,
                "The link %s has %s of a sound one's rate, and holds up %s of the critical path.",
                culprit->link, RY_PERCENT_TEXT(1 / culprit->slowness),
                RY_PERCENT_TEXT(culprit->seconds / result->step_s));
    }
}

static void inspect_windows(const Inspection *inspection)
{
    const RyJobResult *result = inspection->result;
    double longest_m[RY_ACCOUNTS] = {0};
    for (RySlot kind = 0; kind < RY_GROUP_KINDS; kind++) {
        double *longest = &longest_m[ry_slot_dimension(kind)];
        *longest = MAX(*longest, result->spread[kind].windowed_m);
    }
    RY_FOR_DIMENSIONS (dimension) {
        double held = result->path.capped_s[dimension] / result->step_s;
        if (longest_m[dimension] == 0 || held <= RY_NOTABLE_SHARE)
            continue;
        double round_trip_s = 2 * longest_m[dimension] * RY_FIBRE_S_PER_M;
        ry_findings_add(
            inspection->findings, "window-limited", RY_WARNING_FINDING,
            "Over %s of fibre a round trip takes %s, so a connection with a window of %s moves at "
            "most %s; such %s traffic is %s of the critical path. Raise collectives.window (in "
            "NCCL, NCCL_BUFFSIZE, and NCCL_P2P_NET_CHUNKSIZE for sends), or keep these groups on "
            "one site.",
            ry_units_show(RY_UNIT_DISTANCE, longest_m[dimension]).text, RY_TIME_TEXT(round_trip_s),
            RY_BYTES_TEXT(inspection->topology->window_bytes),
            RY_RATE_TEXT(inspection->topology->window_bytes / round_trip_s),
            ry_account_name(dimension), RY_PERCENT_TEXT(held));
    }
}

GArray *ry_inspect(const RyRun *run, const RyJobResult *result, gboolean with_advice)
{
    Inspection inspection = {ry_findings_new(), run, run->setup->topology, result->job, result};
    if (result->job->model.recording) {
        inspect_islands(&inspection);
        inspect_links_on_path(&inspection);
        inspect_windows(&inspection);
        ry_unused_note_replay(inspection.findings, run, result);
        return inspection.findings;
    }
    inspect_tensor_groups(&inspection);
    inspect_memory(&inspection, with_advice);
    ry_split_experts_report(inspection.findings, run, result, with_advice);
    inspect_launch(&inspection);
    ry_late_gathers_report(inspection.findings, result);
    inspect_islands(&inspection);
    inspect_rails(&inspection);
    inspect_time(&inspection);
    ry_hot_expert_report(inspection.findings, run, result, with_advice);
    inspect_ranks_on_path(&inspection);
    inspect_links_on_path(&inspection);
    inspect_windows(&inspection);
    ry_assumptions_note(inspection.findings, result->job);
    ry_recast_experts_note(inspection.findings, result);
    ry_no_effect_note(inspection.findings, result);
    ry_unused_note(inspection.findings, run, result);
    ry_confidence_note(inspection.findings, run->setup, result->job);
    return inspection.findings;
}
