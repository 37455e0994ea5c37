/* Gated delta-net (Yang, Kautz and Hatamizadeh, 2024), with Megatron's operators around the chunked
 * kernels of flash-linear-attention. */
#include "workload/layers/recurrence.h"

#define CHUNK 64.0
#define GATES 2.0 /* for each value head: how much it forgets, and how much it writes */

/* Values of a token on one tensor rank. */
typedef struct {
    double heads, keys, values;
    double convolved; /* queries, keys and values */
    double projected; /* those, the output's gate, and the heads' gates */
} Widths;

static Widths widths_of(const RyDeltaNet *net, double tp)
{
    double heads = net->value_heads / tp;
    double keys = net->key_heads / tp * net->key_dim;
    double values = heads * net->value_dim;
    return (Widths){heads, keys, values, 2 * keys + values, 2 * keys + 2 * values + GATES * heads};
}

guint64 ry_delta_net_projected(const RyModel *model)
{
    return (guint64)widths_of(&model->delta_net, 1).projected;
}

static void count(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, RyLayerSize *size)
{
    const RyDeltaNet *net = &model->delta_net;
    Widths all = widths_of(net, 1);
    double weights =
        model->hidden * (all.projected + all.values) + net->conv_kernel * all.convolved;
    size->parameters +=
        weights + GATES * all.heads + ry_model_norm_parameters(model, net->value_dim);
    /* Megatron counts four products with each head's state. */
    size->products += weights + 4 * all.values * net->key_dim;
}

static gboolean check(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    return ry_recurrence_check_heads(plan, "delta-net.key-heads", model->delta_net.key_heads,
                                     error);
}

/* It keeps its inputs and each chunk's triangular matrix, and makes the states again. */
static void add_delta_rule(RyBlock *block, double heads)
{
    double key = block->model->delta_net.key_dim;
    double value = block->model->delta_net.value_dim;
    double bytes = heads * block->model->value_bytes;
    double state = key * value / CHUNK; /* a token's share of its chunk's */
    const RyScanKernel kernels[] = {
        /* The keys' products with each other, and the triangular system's solution. */
        {heads * CHUNK * key, bytes * (key + CHUNK), FALSE},
        /* Keys and values through that matrix. */
        {heads * CHUNK * (key + value), bytes * (2 * (key + value) + CHUNK), TRUE},
        /* The states, from chunk to chunk. */
        {heads * 2 * key * value, bytes * (2 * (key + value) + state), TRUE},
        /* The output, from the state and from the chunk's own tokens. */
        {heads * (key * value + CHUNK * (key + value)), bytes * (2 * (key + value) + state), FALSE},
    };
    double tokens = ry_block_tokens(block);
    ry_recurrence_scan(block, "delta_rule", kernels, G_N_ELEMENTS(kernels));
    ry_block_save(block,
                  tokens * (bytes * (2 * key + value + CHUNK) + heads * GATES * sizeof(float)));
    block->working_bytes += tokens * bytes * 2 * (state + key + value);
}

static void write_operators(RyBlock *block, G_GNUC_UNUSED const RyLayer *layer)
{
    const RyDeltaNet *net = &block->model->delta_net;
    Widths own = widths_of(net, block->plan->tp);
    double tokens = ry_block_tokens(block);
    double token_bytes = tokens * block->model->value_bytes;
    ry_recurrence_project_in(block, own.projected, FALSE);
    ry_recurrence_trade(block, own.projected);
    ry_block_save(block, token_bytes * own.projected);

    ry_block_weights(block, net->conv_kernel * own.convolved + GATES * own.heads, FALSE);
    ry_block_elementwise(block, "conv1d", tokens * own.convolved, 2, 3);
    /* Queries and keys are normalised, and copied for each value head. */
    ry_block_fusible(block, "l2norm", tokens * 2 * own.keys, 2, 3);
    ry_block_save(block, token_bytes * 2 * own.keys);
    ry_block_fusible(block, "split_heads", tokens * 2 * (own.heads * net->key_dim + own.values), 2,
                     2);
    add_delta_rule(block, own.heads);

    ry_block_norm(block, tokens * own.heads, net->value_dim);
    ry_block_fusible(block, "output_gate", tokens * own.values, 3, 5);
    /* The product keeps the norm's output, and a contiguous copy of the gate. */
    ry_block_save(block, token_bytes * 2 * own.values);
    ry_recurrence_trade(block, own.values);
    ry_recurrence_project_out(block, own.values);
}

const RySublayer RY_DELTA_NET = {count, check, write_operators, .takes_norm = TRUE};
