#include "capacity/sizes.h"

#include <math.h>

#include "base/numbers.h"
#include "placement/host_names.h"

#define MOST_DEGREE 64
#define MOST_UNEVEN_STAGES 8
#define MOST_IDLE_SLOTS 0.125 /* of the layers, where they do not divide among the stages */
#define LEAST_CP_TOKENS 2048
#define SIZES_PER_DOUBLING 8

static GArray *list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(guint));
}

static gboolean suits(const RySetup *setup, RyAxis axis, guint value)
{
    const RyModel *model = &setup->jobs->model;
    if (value == 1 || model->layers == 0)
        return value == 1;
    gboolean is_power_of_two = (value & (value - 1)) == 0;
    if (axis == RY_AXIS_TP)
        return model->kv_heads % value == 0 && model->delta_net.key_heads % value == 0 &&
               model->mamba.groups % value == 0 && setup->topology->domain_gpus % value == 0;
    if (axis == RY_AXIS_CP)
        return is_power_of_two && model->seq % (2 * value) == 0 &&
               model->seq / value >= LEAST_CP_TOKENS;
    /* A deep pipeline of an odd length is slow to train with, and slower to simulate. */
    if (value > MOST_UNEVEN_STAGES && !is_power_of_two)
        return model->layers % value == 0;
    return value <= model->layers &&
           (double)ry_round_up(model->layers, value) <= model->layers * (1 + MOST_IDLE_SLOTS);
}

static GArray *degrees(const RySetup *setup, RyAxis axis, guint given)
{
    GArray *values = list_new();
    if (given > 0)
        return g_array_append_val(values, given);
    for (guint value = 1; value <= MOST_DEGREE; value++)
        if (suits(setup, axis, value))
            g_array_append_val(values, value);
    return values;
}

static GArray *replica_counts(guint64 batch)
{
    GArray *counts = list_new();
    for (guint dp = 1; dp <= MIN(batch, RY_MAX_GPUS); dp++)
        if (batch % dp == 0)
            g_array_append_val(counts, dp);
    for (guint dp = 1; batch == 0 && dp <= RY_MAX_GPUS;) {
        g_array_append_val(counts, dp);
        dp += ry_size_stride(dp, SIZES_PER_DOUBLING);
    }
    return counts;
}

typedef struct {
    guint8 *is_proposed; /* for each number of GPUs up to `most_gpus` */
    const GArray *replicas;
    guint64 batch, most_gpus;
    guint gpus_per_node, ep;
} Proposal;

static void add_sizes(const Proposal *proposal, guint64 tp_cp, guint pp)
{
    for (guint i = 0; tp_cp <= RY_MAX_GPUS && i < proposal->replicas->len; i++) {
        guint64 dp = g_array_index(proposal->replicas, guint, i);
        guint64 gpus = tp_cp * pp * dp;
        gboolean starves_pipeline = dp > 1 && proposal->batch > 0 && proposal->batch / dp < pp;
        if (gpus > proposal->most_gpus || starves_pipeline)
            return;
        guint size = (guint)gpus;
        if (ry_size_suits_nodes(size, proposal->gpus_per_node) && size / pp % proposal->ep == 0)
            proposal->is_proposed[size] = TRUE;
    }
}

RySizeRoom ry_sizes_room(const RySizeConstraints *constraints, const RyTopology *topology)
{
    guint nodes = topology->node_count;
    RySizeRoom room = {RY_MAX_GPUS, RY_ROOM_ANY};
    if (nodes > 0)
        room = (RySizeRoom){(nodes - MIN(constraints->spares, nodes)) * topology->gpus_per_node,
                            constraints->spares > 0 ? RY_ROOM_BESIDE_SPARES : RY_ROOM_CLUSTER};
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) listed = list_new();
    /* A list that is wrong is refused when the job is placed. */
    if (constraints->nodes &&
        ry_host_names_find_list(names, topology, constraints->nodes, listed, NULL) &&
        listed->len * topology->gpus_per_node < room.gpus)
        room = (RySizeRoom){listed->len * topology->gpus_per_node, RY_ROOM_LISTED};
    return room;
}

GArray *ry_sizes_propose(const RySizeConstraints *constraints, const RySetup *setup)
{
    const RyTopology *topology = setup->topology;
    g_autoptr(GArray) tps = degrees(setup, RY_AXIS_TP, constraints->tp);
    g_autoptr(GArray) cps = degrees(setup, RY_AXIS_CP, constraints->cp);
    g_autoptr(GArray) pps = degrees(setup, RY_AXIS_PP, constraints->pp);
    g_autoptr(GArray) replicas = replica_counts(constraints->microbatches);
    guint64 most_gpus = ry_sizes_room(constraints, topology).gpus;
    g_autofree guint8 *is_proposed = g_new0(guint8, most_gpus + 1);
    Proposal proposal = {is_proposed,
                         replicas,
                         constraints->microbatches,
                         most_gpus,
                         topology->gpus_per_node,
                         MAX(constraints->ep, 1)};
    for (guint t = 0; t < tps->len; t++)
        for (guint c = 0; c < cps->len; c++)
            for (guint p = 0; p < pps->len; p++)
                add_sizes(&proposal,
                          (guint64)g_array_index(tps, guint, t) * g_array_index(cps, guint, c),
                          g_array_index(pps, guint, p));
    GArray *sizes = list_new();
    for (guint size = 1; size <= most_gpus; size++)
        if (is_proposed[size])
            g_array_append_val(sizes, size);
    return sizes;
}

double ry_sizes_at_peak(const RyModel *model, const RyGpu *gpu, double tokens, double seconds)
{
    double peak = fmax(gpu->bf16, ry_gpu_peak(gpu, model->precision));
    return tokens * ry_model_flops_per_token(model, 1) / (peak * seconds);
}

double ry_sizes_to_hold(const RyModel *model, const RyGpu *gpu)
{
    return ry_model_parameters(model) *
           (ry_model_updated_weight_bytes(model) +
            model->optimizer->moments * model->moment_bytes) /
           gpu->memory_bytes;
}
