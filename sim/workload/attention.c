#include "workload/attention.h"

#include "base/numbers.h"
#include "workload/linear.h"

/* This tensor rank's heads. */
typedef struct {
    double queries, keys; /* how many heads of each */
    double key_width, value_width;
    RyLayerKind kind;
} Heads;

/* One call of the core, over `length` queries in each of `count` heads. */
typedef struct {
    const Heads *heads;
    double count, length;
    double mean_keys, most_keys;
} Core;

static void add_fused(const RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    const RyScenario *settings = block->model->settings;
    gboolean is_ampere = g_str_equal(ry_text(settings, RY_SOFTWARE_ATTENTION_KERNEL), "ampere");
    RyAttention kernel = {core->count,
                          core->length,
                          core->mean_keys,
                          core->most_keys,
                          core->heads->key_width + core->heads->value_width,
                          .is_ampere = is_ampere};
    double seconds = ry_block_tensor_core_s(block, ry_kernel_attention(settings, kernel)) /
                     ry_number(settings, RY_SOFTWARE_ATTENTION_SPEED);
    if (block->model->precision == RY_FP32)
        seconds *= ry_number(settings, RY_GPU_BF16) / ry_number(settings, RY_GPU_FP32);
    if (backward)
        seconds *=
            RY_ATTENTION_BACKWARD_FLOPS / ry_number(settings, RY_SOFTWARE_ATTENTION_BACKWARD_SPEED);
    ry_block_kernels(block, script, seconds, backward ? 3 : 1);
}

/* Unfused attention writes out every score, masked or not, and goes over them for the softmax and
 * again for dropout. */
static void add_unfused(const RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    const RyModel *model = block->model;
    RyPrecision precision = model->precision == RY_FP8 ? RY_BF16 : model->precision;
    double value = model->value_bytes;
    double length = core->length;
    RyGemm scores = {length, length, core->heads->key_width, core->count, precision, value};
    RyGemm context = {length, core->heads->value_width, length, core->count, precision, value};
    ry_block_kernels(block, script,
                     ry_block_gemm_s(block, scores) +
                         (backward ? 3 : 1) * ry_block_gemm_s(block, context),
                     backward ? 4 : 2);
    double passes =
        core->count * length * length * ry_number(model->settings, RY_SOFTWARE_SOFTMAX_PASSES);
    ry_block_stream(block, script, passes * (backward ? 3 : 2) * value);
    if (ry_flag(model->settings, RY_SOFTWARE_DROPOUT))
        ry_block_stream(block, script, passes * (2 * value + 1));
    /* The context is transposed from heads back to tokens. */
    ry_block_stream(block, script, 2 * core->count * length * core->heads->value_width * value);
}

static void add_core(const RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    if (ry_flag(block->model->settings, RY_SOFTWARE_FLASH_ATTENTION))
        add_fused(block, script, core, backward);
    else
        add_unfused(block, script, core, backward);
}

/* Keys and values go round the ring, each hop beside the block that uses the last. Backward they
 * are followed by their gradients, which make one more hop home. */
static void add_ring(const RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    const Heads *heads = core->heads;
    guint cp = block->plan->cp;
    double value = block->model->value_bytes;
    double pair_bytes =
        ry_block_tokens(block) * heads->keys * (heads->key_width + heads->value_width) * value;
    double output_bytes = ry_block_tokens(block) * heads->queries * heads->value_width * value;
    for (guint hop = 0; hop < cp; hop++) {
        double copies = (hop + 1 < cp) + (backward && hop > 0);
        guint32 ticket = copies > 0 ? ry_script_post(script, block->plan, RY_SLOT_CP, 0,
                                                     (RyMessage){RY_SHIFT, copies * pair_bytes})
                                    : RY_NONE;
        add_core(block, script, core, backward);
        /* Partial results are rescaled and added up. */
        if (cp > 1)
            ry_block_stream(block, script, 3 * (output_bytes + (backward ? pair_bytes : 0)));
        ry_script_wait(script, ticket);
    }
}

/* The ranks trade their parts of the sequence for parts of the heads, and then trade back. */
static void add_exchanged(const RyBlock *block, RyScript *script, const Core *core,
                          gboolean backward)
{
    const Heads *heads = core->heads;
    double token_bytes = ry_block_tokens(block) * block->model->value_bytes;
    double keys = MAX(heads->keys, block->plan->cp);
    const double widths[] = {heads->queries * heads->key_width, keys * heads->key_width,
                             keys * heads->value_width, heads->queries * heads->value_width};
    for (guint i = 0; i < G_N_ELEMENTS(widths); i++) {
        double bytes = token_bytes * widths[backward ? G_N_ELEMENTS(widths) - 1 - i : i];
        if (i == (backward ? 1 : 3))
            add_core(block, script, core, backward);
        ry_script_call(script, block->plan, RY_SLOT_CP, RY_ALL_TO_ALL, bytes);
        ry_block_stream(block, script, 4 * bytes); /* reordered before and after */
    }
}

static void add_parallel_core(RyBlock *block, const Heads *heads)
{
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    gboolean exchanged = plan->cp > 1 && plan->cp_exchange == RY_CP_ALLTOALL;
    double pieces = exchanged ? 1 : plan->cp;
    Core core = {heads, plan->micro_batch * heads->queries / (exchanged ? plan->cp : 1),
                 model->seq / pieces, ry_model_mean_keys(model, heads->kind) / pieces,
                 (heads->kind.is_windowed ? model->window : model->seq) / pieces};
    void (*add)(const RyBlock *, RyScript *, const Core *, gboolean) =
        exchanged ? add_exchanged : add_ring;

    guint32 tickets = 0;
    g_auto(RyScript) again = ry_script_new(&tickets);
    ry_block_next(block);
    add(block, &block->forward, &core, FALSE);
    gboolean repeats =
        plan->recompute == RY_RECOMPUTE_SELECTIVE && !ry_block_repeats_activations(block);
    if (repeats) {
        add(block, &again, &core, FALSE);
        ry_script_replay(&block->backward, &again, again.actions->len);
    }
    add(block, &block->backward, &core, TRUE);

    double value = model->value_bytes;
    double tokens = ry_block_tokens(block);
    ry_block_save(block, tokens * value *
                             ((heads->queries + heads->keys) * heads->key_width +
                              heads->keys * heads->value_width));
    /* A fused kernel keeps one fp32 sum for each query; otherwise the probabilities are kept, and
     * with dropout its mask and its output too. */
    double score_bytes = ry_flag(model->settings, RY_SOFTWARE_DROPOUT) ? 2 * value + 1 : value;
    double kept =
        tokens * heads->queries *
        (ry_flag(model->settings, RY_SOFTWARE_FLASH_ATTENTION) ? 4 : model->seq * score_bytes);
    if (repeats)
        block->working_bytes += kept;
    else
        ry_block_save(block, kept);
}

static Heads project(RyBlock *block)
{
    const RyModel *model = block->model;
    double tp = block->plan->tp;
    double tokens = ry_block_tokens(block);
    Heads heads = {model->heads / tp, MAX(model->kv_heads / tp, 1), .key_width = model->head_dim,
                   .value_width = model->head_dim};
    ry_linear(block, (RyLinear){RY_LINEAR_COLUMN, tokens, model->hidden,
                                .outputs = (heads.queries + 2 * heads.keys) * model->head_dim});
    if (model->qk_norm) {
        ry_block_norm(block, tokens * heads.queries, model->head_dim);
        ry_block_norm(block, tokens * heads.keys, model->head_dim);
    }
    if (model->positions == 0)
        ry_block_elementwise(block, tokens * (heads.queries + heads.keys) * model->head_dim, 2, 2);
    return heads;
}

/* Down to `rank` (and `beside`, which skips the rest), a norm, and up to this rank's heads. */
static void project_through(RyBlock *block, double rank, double beside, double outputs)
{
    double own = ry_block_own_tokens(block);
    ry_linear(block, (RyLinear){RY_LINEAR_REPLICATED, own, block->model->hidden,
                                .outputs = rank + beside});
    ry_block_norm(block, own, rank);
    ry_linear(block,
              (RyLinear){RY_LINEAR_COLUMN, ry_block_tokens(block), rank, .outputs = outputs});
}

static Heads project_latent(RyBlock *block)
{
    const RyModel *model = block->model;
    double count = (double)model->heads / block->plan->tp;
    double tokens = ry_block_tokens(block);
    Heads heads = {count, count, .key_width = model->mla.nope_dim + model->mla.rope_dim,
                   .value_width = model->mla.v_dim};
    if (model->mla.q_rank > 0)
        project_through(block, model->mla.q_rank, 0, count * heads.key_width);
    else
        ry_linear(block, (RyLinear){RY_LINEAR_COLUMN, tokens, model->hidden,
                                    .outputs = count * heads.key_width});
    project_through(block, model->mla.kv_rank, model->mla.rope_dim,
                    count * (model->mla.nope_dim + model->mla.v_dim));
    /* Both projections read one input, which is kept once. */
    ry_block_save(block, -ry_block_own_tokens(block) * model->hidden *
                             (model->precision == RY_FP8 ? 1 : model->value_bytes));
    /* The rotary parts are rotated and joined on, which copies queries, keys and values. */
    ry_block_elementwise(block, tokens * count * (2 * heads.key_width + heads.value_width), 2, 2);
    return heads;
}

void ry_attention(RyBlock *block, RyLayerKind kind)
{
    const RyModel *model = block->model;
    ry_block_input_norm(block);
    Heads heads = model->mla.kv_rank ? project_latent(block) : project(block);
    heads.kind = kind;
    add_parallel_core(block, &heads);
    ry_linear(block, (RyLinear){RY_LINEAR_ROW, ry_block_tokens(block),
                                heads.queries * heads.value_width, .outputs = model->hidden});
    ry_block_residual(block);
}
