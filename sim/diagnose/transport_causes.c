/* A log names a bad transport but not its speed, so each is given the speed that its hardware
 * allows. The job is simulated with all of them, and then without each in turn. */
#include "base/numbers.h"
#include "diagnose/log_causes.h"
#include "diagnose/variant.h"
#include "review/suspects.h"

/* Of one interface, in bytes a second: beyond 40 Gbps the CPU that copies the data cannot keep up.
 * docs/diagnose-reference.md gives the sources of this figure and the next. */
#define TCP_BANDWIDTH 5e9

/* Without GPUDirect, data crosses the link above a GPU's and its NIC's PCIe switch on its way to
 * host memory and again on its way back, in each direction. */
#define STAGED_CROSSINGS 2

typedef struct {
    guint cause;        /* its index */
    GPtrArray *changes; /* that simulate it; none if there is no run, or it slows nothing */
    char *assumption;
    double seconds;
} Fault;

static void clear_fault(gpointer data)
{
    g_ptr_array_unref(((Fault *)data)->changes);
    g_free(((Fault *)data)->assumption);
}

/* Takes `ranks` and `hosts`. */
static Fault *add_fault(RyDiagnosis *diagnosis, GArray *faults, RyCause *cause, GArray *ranks,
                        char *hosts)
{
    ry_cause_blame(cause, ranks, hosts);
    cause->is_fault = TRUE;
    Fault fault = {diagnosis->causes->len - 1, .changes = ry_variant_changes_new()};
    g_array_append_val(faults, fault);
    return &g_array_index(faults, Fault, faults->len - 1);
}

/* What a GPU's share of the network then carries. */
static double port_bandwidth(const RyTopology *topology, RySlowTransport kind,
                             const RyTransportUse *use)
{
    if (kind == RY_TCP_FALLBACK)
        return TCP_BANDWIDTH * use->devices / topology->ports_per_node;
    return topology->host_bandwidth * topology->efficiency.host / STAGED_CROSSINGS;
}

static void slow_nics(const RyRun *run, Fault *fault, const RyTransports *transports,
                      RySlowTransport kind)
{
    const RyTopology *topology = run->setup->topology;
    const RyTransportUse *use = &transports->uses[kind];
    double sound = topology->port_bandwidth * topology->efficiency.fabric;
    double slow = MIN(port_bandwidth(topology, kind, use), sound);
    fault->assumption =
        g_strdup_printf("%s for each NIC in place of %s", RY_RATE_TEXT(slow), RY_RATE_TEXT(sound));
    /* A log of only some ranks, all of them bad, speaks for the rest. */
    gboolean is_of_some = use->channels < transports->channels && use->ranks->len > 0 &&
                          use->ranks->len <= RY_MAX_KEYED_ELEMENTS / RY_SLOW_TRANSPORTS &&
                          topology->ports_per_node == topology->gpus_per_node;
    if (!is_of_some)
        g_ptr_array_add(fault->changes,
                        ry_variant_divide(run, RY_SOFTWARE_NIC_EFFICIENCY, sound / slow));
    for (guint i = 0; is_of_some && i < use->ranks->len; i++)
        g_ptr_array_add(
            fault->changes,
            ry_variant_slow_rank("slow-nic", g_array_index(use->ranks, guint, i), sound / slow));
}

static void add_transport(RyDiagnosis *diagnosis, GArray *faults, const RyAudit *audit,
                          RySlowTransport kind)
{
    const RyTransportUse *use = &audit->transports.uses[kind];
    const RyTransportSpec *spec = &RY_TRANSPORT_SPECS[kind];
    g_autofree char *evidence = ry_transports_evidence(&audit->transports, kind, audit->log);
    RyCause *cause = ry_causes_add(diagnosis->causes, spec->code, 0, spec->test, "%s", evidence);
    Fault *fault =
        add_fault(diagnosis, faults, cause, g_array_copy(use->ranks), g_strdup(use->hosts));
    if (diagnosis->run)
        slow_nics(diagnosis->run, fault, &audit->transports, kind);
}

static Fault *add_pairs(RyDiagnosis *diagnosis, GArray *faults, const GArray *pairs,
                        const RyTransportSpec *spec)
{
    g_auto(RySuspects) suspects = ry_suspects_new();
    for (guint i = 0; i < 2 * pairs->len; i++) {
        const RyPair *pair = &g_array_index(pairs, RyPair, i / 2);
        ry_suspects_add(&suspects, pair->ranks[i % 2], pair->hosts[i % 2]);
    }
    const RyPair *first = &g_array_index(pairs, RyPair, 0);
    g_autofree char *place = ry_log_text_place(diagnosis->log->text, first->line);
    RyCause *cause = ry_causes_add(
        diagnosis->causes, spec->code, 0, spec->test,
        "%s in %s pair%s, the first ranks %u and %u %s%s at %s.", spec->what,
        RY_COUNT_TEXT(pairs->len), ry_plural(pairs->len), first->ranks[0], first->ranks[1],
        first->via ? "via " : "on two hosts", first->via ? first->via : "", place);
    return add_fault(diagnosis, faults, cause, ry_suspects_ranks(&suspects),
                     ry_suspects_hosts(&suspects));
}

/* The slowest group sets the pace, so every group is cut as that one is: in two if it lies on two
 * hosts, and into single GPUs if ranks of one host use the network. */
static void add_tensor_on_network(RyDiagnosis *diagnosis, GArray *faults, const GArray *pairs)
{
    static const RyTransportSpec SPEC = {
        "tp-uses-network", "Tensor-parallel traffic uses the network, not NVLink,",
        "Give the job whole nodes, number its ranks node by node with tp fastest, and check "
        "NCCL_P2P_DISABLE; every channel of a tensor group should then be via P2P."};
    Fault *fault = add_pairs(diagnosis, faults, pairs, &SPEC);
    if (!diagnosis->run)
        return;
    const RyTopology *topology = diagnosis->run->setup->topology;
    guint tp = diagnosis->run->jobs->job->plan.tp;
    guint joined = (guint)ry_gcd(MAX(tp / 2, 1), topology->gpus_per_node);
    for (guint i = 0; i < pairs->len; i++) {
        const RyPair *pair = &g_array_index(pairs, RyPair, i);
        if (pair->hosts[0] && g_strcmp0(pair->hosts[0], pair->hosts[1]) == 0)
            joined = 1;
    }
    joined = MIN(joined, topology->domain_gpus);
    if (tp > topology->domain_gpus && joined > 1) {
        fault->assumption = g_strdup("the plan's own groups, which are wider than NVLink reaches");
        return;
    }
    fault->assumption = g_strdup_printf("NVLink joining %u GPU%s", joined, ry_plural(joined));
    g_ptr_array_add(fault->changes, g_strdup_printf("nvlink.domain=%u", joined));
}

static void add_tensor_on_host(RyDiagnosis *diagnosis, GArray *faults, const GArray *pairs)
{
    static const RyTransportSpec SPEC = {
        "tp-uses-host-memory", "Tensor-parallel traffic goes through host memory, not NVLink,",
        "Check NCCL_P2P_DISABLE and that each process can see its peers' GPUs, and run "
        "all_reduce_perf on one node."};
    Fault *fault = add_pairs(diagnosis, faults, pairs, &SPEC);
    if (!diagnosis->run)
        return;
    const RyTopology *topology = diagnosis->run->setup->topology;
    double slow = MIN(topology->host_bandwidth, topology->nvlink_bandwidth);
    fault->assumption =
        g_strdup_printf("the host link's %s in place of NVLink", RY_RATE_TEXT(slow));
    if (slow > 0)
        g_ptr_array_add(fault->changes, ry_variant_divide(diagnosis->run, RY_NVLINK_BANDWIDTH,
                                                          topology->nvlink_bandwidth / slow));
}

/* With every fault but one, which may be RY_NONE. Of two changes to a setting the later holds. */
static double step_without(const RyDiagnosis *diagnosis, const GArray *faults, guint spared,
                           GError **error)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    for (guint i = 0; i < faults->len; i++)
        if (i != spared)
            g_ptr_array_extend(changes, g_array_index(faults, Fault, i).changes, NULL, NULL);
    return changes->len > 0
               ? ry_variant_step_s(diagnosis->run, changes, &diagnosis->workers.progress, error)
               : diagnosis->run->jobs->step_s;
}

static void extend_message(RyCause *cause, char *sentence)
{
    g_autofree char *old = cause->message;
    g_autofree char *more = sentence;
    cause->message = g_strjoin(" ", old, more, NULL);
}

/* Faults that compound each save much, but together no more than they cost, nor than the gap. */
static gboolean price(RyDiagnosis *diagnosis, GArray *faults, GError **error)
{
    double faulty_s = step_without(diagnosis, faults, RY_NONE, error);
    double sum_s = 0;
    for (guint i = 0; i < faults->len; i++) {
        double spared_s = faulty_s > 0 ? step_without(diagnosis, faults, i, error) : 0;
        if (spared_s == 0)
            return FALSE;
        sum_s += g_array_index(faults, Fault, i).seconds = MAX(faulty_s - spared_s, 0);
    }
    double room_s = faulty_s - diagnosis->run->jobs->step_s;
    if (ry_diagnosis_compares(diagnosis))
        room_s = MIN(room_s, ry_diagnosis_gap_s(diagnosis));
    double share = sum_s > 0 ? CLAMP(room_s / sum_s, 0, 1) : 1;
    for (guint i = 0; i < faults->len; i++) {
        const Fault *fault = &g_array_index(faults, Fault, i);
        RyCause *cause = &g_array_index(diagnosis->causes, RyCause, fault->cause);
        cause->seconds = fault->seconds * share;
        extend_message(cause, g_strdup_printf("Simulated with %s, it costs %s%s.",
                                              fault->assumption, RY_TIME_TEXT(fault->seconds),
                                              share < 1 - RY_LEAST_CAUSE
                                                  ? ", but the run lost less than that to it"
                                                  : ""));
    }
    return TRUE;
}

gboolean ry_transport_causes_add(RyDiagnosis *diagnosis, const RyAudit *audit, GError **error)
{
    g_autoptr(GArray) faults = g_array_new(FALSE, FALSE, sizeof(Fault));
    g_array_set_clear_func(faults, clear_fault);
    /* The slower last, so that its change holds. */
    for (guint kind = RY_SLOW_TRANSPORTS; kind-- > 0;)
        if (audit->transports.uses[kind].line > 0)
            add_transport(diagnosis, faults, audit, kind);
    if (audit->on_network->len > 0)
        add_tensor_on_network(diagnosis, faults, audit->on_network);
    if (audit->on_host->len > 0)
        add_tensor_on_host(diagnosis, faults, audit->on_host);
    if (faults->len == 0)
        return TRUE;
    g_autoptr(GError) problem = NULL;
    if (diagnosis->run && price(diagnosis, faults, &problem))
        return TRUE;
    ry_diagnosis_note(diagnosis, "The faults in the log have no price: %s.",
                      problem ? problem->message
                              : "give the workload and the plan to simulate them");
    return ry_progress_check(&diagnosis->workers.progress, error);
}
