/* Makes a variant of the scenario for each resource that could be improved. */
#include "review/what_if.h"

#include "base/hostlist.h"
#include "base/numbers.h"
#include "hardware/cabling.h"
#include "run/rearrangement.h"
#include "scenario/path.h"

#define FASTER 2.0

typedef struct {
    const RySetup *setup;
    guint index; /* of the job in hand */
    const RyJob *job;
    const RyScenario *settings; /* that job's */
    GPtrArray *trials;          /* RyWhatIf */
} Study;

static void free_trial(gpointer data)
{
    RyWhatIf *trial = data;
    g_free(trial->resource);
    g_free(trial->change);
    g_free(trial->skipped);
    ry_edit_clear(&trial->edit);
    g_free(trial);
}

static RyWhatIf *begin(Study *study, const char *resource)
{
    RyWhatIf *trial = g_new0(RyWhatIf, 1);
    trial->resource = g_strdup(resource);
    trial->edit = ry_edit_new();
    trial->job = study->index;
    trial->loser = RY_NONE;
    g_ptr_array_add(study->trials, trial);
    return trial;
}

static void scale_one(const Study *study, RyWhatIf *trial, guint index, RySetting setting,
                      double factor)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    const RyElement *element = ry_scenario_element(study->settings, spec->element, index);
    double value = ry_element_number(element, setting);
    if (value == 0)
        return;
    g_autofree char *path = ry_scenario_path(study->settings, element, setting);
    ry_edit_set(&trial->edit,
                ry_edit_job_path(study->setup,
                                 ry_element_is_per_job(spec->element) ? study->index : 0, path),
                g_strdup(ry_units_exact(spec->unit, value * factor).text));
}

/* Multiplies the setting in every element that has it. */
static void scale(const Study *study, RyWhatIf *trial, RySetting setting, double factor)
{
    for (guint i = 0; i < ry_scenario_count(study->settings, ry_setting_spec(setting)->element);
         i++)
        scale_one(study, trial, i, setting, factor);
}

static void speed_up(const Study *study, RyWhatIf *trial, RySetting setting, const char *besides)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    double value = ry_number(study->settings, setting);
    scale(study, trial, setting, FASTER);
    trial->change = g_strdup_printf("%s.%s from %s to %s%s", ry_element_spec(spec->element)->name,
                                    spec->attribute, ry_units_show(spec->unit, value).text,
                                    ry_units_show(spec->unit, value * FASTER).text, besides);
}

static void try_links(Study *study)
{
    RyWhatIf *trial = begin(study, "nic");
    speed_up(study, trial, RY_NODE_NIC_BANDWIDTH, ", and every cable of the fabric with it");
    scale(study, trial, RY_TIER_LINK_BANDWIDTH, FASTER);
    scale(study, trial, RY_CABLE_BANDWIDTH, FASTER);
    trial = begin(study, "nvlink");
    if (study->setup->topology->domain_gpus > 1)
        speed_up(study, trial, RY_NVLINK_BANDWIDTH, "");
    else
        trial->skipped = g_strdup("no two GPUs are joined by NVLink");
    const RyTopology *topology = study->setup->topology;
    if (topology->has_distance && isfinite(topology->window_bytes))
        speed_up(study, begin(study, "window"), RY_COLLECTIVES_WINDOW, "");
}

static void try_host(Study *study)
{
    const RyPlan *plan = &study->job->plan;
    if (plan->offload_layers > 0 || plan->offloads_optimizer)
        speed_up(study, begin(study, "host-link"), RY_NODE_HOST_BANDWIDTH, "");
    if (plan->offloads_optimizer)
        speed_up(study, begin(study, "host-memory"), RY_NODE_HOST_MEMORY_BANDWIDTH, "");
}

static char *hosts_in_rank_order(const RyTopology *topology, const RyPlacement *placement)
{
    g_auto(RyJobNodes) nodes = ry_placement_nodes(placement, topology);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < nodes.numbers->len; i++)
        g_ptr_array_add(
            hosts, ry_placement_host(placement, topology, g_array_index(nodes.numbers, guint, i)));
    return ry_hostlist_compress((const char *const *)hosts->pdata, hosts->len);
}

/* A wider tier merges islands, which would move the ranks of a job that is placed by island. */
static void hold_placements(const Study *study, RyWhatIf *trial)
{
    const RySetup *setup = study->setup;
    for (guint j = 0; j < setup->job_count; j++) {
        const RyJob *job = &setup->jobs[j];
        const RyPlacementRequest *request = &job->placement->request;
        if (request->rank_map ||
            (setup->job_count == 1 && request->policy == RY_POLICY_PACKED && !request->islands))
            continue;
        ry_edit_drop(&trial->edit, j, RY_PLACEMENT_ISLANDS);
        g_autofree char *prefix = job->name ? ry_path_in_job(job->name, "") : g_strdup("");
        ry_edit_set(&trial->edit, g_strconcat(prefix, "placement.nodes", NULL),
                    hosts_in_rank_order(setup->topology, job->placement));
        /* These two only order the nodes, which the list now does. */
        if (request->policy == RY_POLICY_SPREAD || request->policy == RY_POLICY_RANDOM)
            ry_edit_set(&trial->edit, g_strconcat(prefix, "placement.policy", NULL),
                        g_strdup("packed"));
    }
}

static void try_tiers(Study *study)
{
    const RyTopology *topology = study->setup->topology;
    for (guint t = 0; t < topology->tier_count; t++) {
        const RyTier *tier = &topology->tiers[t];
        const char *name = topology->level_names[t + 1];
        if (tier->oversubscription > 1) {
            RyWhatIf *trial = begin(study, name);
            trial->change =
                g_strdup_printf("%s.oversubscription from %s to 1:1, on the same nodes", name,
                                ry_units_show(RY_UNIT_RATIO, tier->oversubscription).text);
            ry_edit_set(&trial->edit, g_strconcat(name, ".oversubscription", NULL),
                        g_strdup("1:1"));
            hold_placements(study, trial);
        }
        if (tier->load > 0) {
            g_autofree char *resource = g_strconcat(name, "-load", NULL);
            RyWhatIf *trial = begin(study, resource);
            trial->change =
                g_strdup_printf("%s.load from %s to 0%%", name, RY_PERCENT_TEXT(tier->load));
            ry_edit_set(&trial->edit, g_strconcat(name, ".load", NULL), g_strdup("0%"));
        }
    }
}

/* A fabric given cable by cable has no ratio to change. */
static void try_cables(Study *study)
{
    RyWhatIf *trial = begin(study, "uplinks");
    for (guint i = 0; i < ry_scenario_count(study->settings, RY_ELEMENT_CABLE); i++) {
        g_autoptr(GPtrArray) ends = g_ptr_array_new_with_free_func(g_free);
        const RyElement *cable = ry_scenario_element(study->settings, RY_ELEMENT_CABLE, i);
        ry_hostlist_expand(ry_element_value(cable, RY_CABLE_FROM)->text, ends, NULL);
        if (ends->len > 0 &&
            ry_cabling_find_switch(study->setup->topology->cabling, ends->pdata[0]) != RY_NONE)
            scale_one(study, trial, i, RY_CABLE_BANDWIDTH, FASTER);
    }
    /* Uplinks that are resized to a ratio follow it, and not their cables. */
    for (RySetting s = RY_FABRIC_LEAF_OVERSUBSCRIPTION; s <= RY_FABRIC_CORE_OVERSUBSCRIPTION; s++)
        scale(study, trial, s, MAX(1 / FASTER, 1 / MAX(ry_number(study->settings, s), 1)));
    if (trial->edit.settings->len > 0)
        trial->change = g_strdup("cable.bandwidth doubled for every cable between two switches");
    else
        trial->skipped = g_strdup("no cable joins two switches");
}

static void try_gpu(Study *study)
{
    static const RySetting TIMES[] = {
        RY_STAGES_FORWARD, RY_STAGES_BACKWARD, RY_STAGES_WEIGHT_BACKWARD, RY_STAGES_OPTIMIZER,
        RY_STAGE_FORWARD,  RY_STAGE_BACKWARD,  RY_STAGE_WEIGHT_BACKWARD,  RY_STAGE_OPTIMIZER};
    RyWhatIf *compute = begin(study, "gpu-compute");
    RyWhatIf *memory = begin(study, "memory-bandwidth");
    if (study->job->model.layers == 0) {
        for (gsize i = 0; i < G_N_ELEMENTS(TIMES); i++)
            scale(study, compute, TIMES[i], 1 / FASTER);
        compute->change = g_strdup("every stage's forward, backward and optimizer time halved");
        memory->skipped =
            g_strdup("timed stages do not say how much of their time is memory traffic");
        return;
    }
    speed_up(study, compute, RY_GPU_BF16, ", and the other peaks with it");
    scale(study, compute, RY_GPU_FP8, FASTER);
    scale(study, compute, RY_GPU_FP4, FASTER);
    scale(study, compute, RY_GPU_FP32, FASTER);
    speed_up(study, memory, RY_GPU_MEMORY_BANDWIDTH, "");
}

static void try_microbatches(Study *study)
{
    const RyPlan *plan = &study->job->plan;
    RyWhatIf *trial = begin(study, "microbatches");
    g_autofree char *besides = g_strdup_printf(", so %s microbatches in place of %s",
                                               RY_COUNT_TEXT(FASTER * plan->microbatches),
                                               RY_COUNT_TEXT(plan->microbatches));
    speed_up(study, trial, RY_TRAINING_GLOBAL_BATCH, besides);
}

static void try_routing(Study *study)
{
    RyWhatIf *trial = begin(study, "routing");
    trial->change = g_strdup_printf("fabric.routing from %s to spray",
                                    ry_text(study->settings, RY_FABRIC_ROUTING));
    ry_edit_set(&trial->edit, g_strdup("fabric.routing"), g_strdup("spray"));
}

static void try_without_faults(Study *study)
{
    g_autoptr(GString) faults = g_string_new(NULL);
    if (study->setup->topology->faults.jitter > 0)
        g_string_append(faults, "jitter");
    for (RyElementKind kind = 0; kind < RY_ELEMENT_NONE; kind++) {
        guint count = ry_scenario_count(study->settings, kind);
        if (ry_element_spec(kind)->parent == RY_ELEMENT_FAULTS && count > 0)
            g_string_append_printf(faults, "%s%u %s", faults->len ? ", " : "", count,
                                   ry_element_spec(kind)->name);
    }
    if (faults->len == 0)
        return;
    RyWhatIf *trial = begin(study, "faults");
    trial->change = g_strdup_printf("every fault removed (%s)", faults->str);
    trial->edit.drops_faults = TRUE;
}

/* One that cannot be placed counts as a move, so that its row says why. */
static gboolean moves_ranks(const Study *study, RyRearrangement rearrangement)
{
    g_auto(RyEdit) edit = ry_rearrangement_edit(study->setup, rearrangement);
    if (rearrangement.order || edit.dropped->len > 1)
        return TRUE;
    RyGroups groups;
    g_autofree RyEndpoint *ranks = ry_rearrangement_ranks(study->setup, rearrangement, &groups);
    const RyPlacement *now = study->job->placement;
    return !ranks || memcmp(ranks, now->ranks, now->size * sizeof *ranks) != 0;
}

/* Proposes for two rows: "placement" keeps any nodes that the job names, and "allocation" gives
 * them up. */
static void try_placements(Study *study)
{
    g_autoptr(GArray) candidates = ry_rearrangements_new(study->setup, study->index);
    begin(study, "placement")->skipped = g_strdup(
        study->job->placement->request.rank_map
            ? "placement.rank-map says where every rank runs"
            : "neither a packed or aligned policy nor an order that launches moves a rank");
    guint unmoved = study->trials->len - 1;
    gboolean is_moved = FALSE;
    for (guint i = 0; i < candidates->len; i++) {
        RyRearrangement candidate = g_array_index(candidates, RyRearrangement, i);
        gboolean keeps_nodes = candidate.dropped == RY_SETTING_NONE;
        if (!moves_ranks(study, candidate))
            continue;
        is_moved |= keeps_nodes;
        RyWhatIf *trial = begin(study, keeps_nodes ? "placement" : "allocation");
        trial->change = ry_rearrangement_text(study->setup, candidate);
        ry_edit_clear(&trial->edit);
        trial->edit = ry_rearrangement_edit(study->setup, candidate);
    }
    if (is_moved)
        g_ptr_array_remove_index(study->trials, unmoved);
}

static void propose_for_job(Study *study)
{
    const RyTopology *topology = study->setup->topology;
    try_placements(study);
    try_links(study);
    try_host(study);
    if (topology->cabling)
        try_cables(study);
    else
        try_tiers(study);
    if (topology->routing != RY_ROUTING_SPRAY)
        try_routing(study);
    if (!study->job->model.recording) {
        try_gpu(study);
        try_microbatches(study);
    }
    try_without_faults(study);
}

GPtrArray *ry_what_if_propose(const RySetup *setup)
{
    GPtrArray *trials = g_ptr_array_new_with_free_func(free_trial);
    for (guint j = 0; j < setup->job_count; j++)
        propose_for_job(&(Study){setup, j, &setup->jobs[j], setup->jobs[j].settings, trials});
    return trials;
}
