#include "workload/layers/attention_core.h"

#include <math.h>

#include "workload/layers/linear.h"
#include "workload/recompute.h"

/* Megatron's softmax kernel takes 16-bit rows up to this long, of this many heads at a time. */
enum { MOST_FUSED_KEYS = 4096, FUSED_HEADS = 4 };
/* Otherwise it scales, masks and takes the softmax in fp32, between two casts if it needs them. */
enum { PLAIN_SOFTMAX_KERNELS = 3 };

enum { FUSED_BACKWARD_LAUNCHES = 3 };

/* One call of the core, over `length` queries in each of `count` heads. */
typedef struct {
    const RyHeads *heads;
    double count, length;
    double mean_keys, most_keys;
    double keys; /* masked or not */
} Core;

void ry_attention_add_fused(RyBlock *block, RyScript *script, RyAttention shape, gboolean backward)
{
    const RyGpu *gpu = block->platform->gpu;
    shape.is_ampere = block->stack->has_ampere_attention;
    double values = shape.heads * shape.queries * shape.head_width;
    double speed =
        block->stack->attention_speed * ry_platform_clock(block->platform, gpu->attention_power);
    RyKernel kernel = {.seconds = ry_kernel_attention(gpu, shape) / speed,
                       .flops = (float)(2 * values * shape.mean_keys),
                       .bytes = (float)(2 * values * block->model->value_bytes)};
    if (block->model->precision == RY_FP32)
        kernel.seconds *= gpu->bf16 / gpu->fp32;
    if (backward) {
        kernel = ry_kernel_times(kernel, RY_ATTENTION_BACKWARD_FLOPS);
        kernel.seconds /= block->stack->attention_backward_speed;
    }
    ry_block_launch(block, script, kernel, backward ? FUSED_BACKWARD_LAUNCHES : 1);
}

static double scores_of(const Core *core)
{
    return core->count * core->length * core->keys;
}

/* Rows that are held in registers and random numbers keep the SMs busy, so faster memory does
 * little for such a kernel. The two limits join as in ry_kernel_stream. */
static RyKernel over_scores(const RyBlock *block, double scores, double bytes_each)
{
    RyKernel kernel = ry_block_streaming(block, scores * bytes_each * block->stack->softmax_passes);
    kernel.seconds =
        hypot(kernel.seconds, scores * block->stack->score_s / block->platform->gpu->sms);
    return kernel;
}

/* The causal kernel reads only the half of the scores that is not masked, and writes all. Backward,
 * a softmax reads its output as well as the gradient. */
static void add_softmax(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    double value = block->model->value_bytes;
    double scores = scores_of(core);
    double inputs = backward ? 2 : 1;
    gboolean is_fp32 = block->model->precision == RY_FP32;
    if (!is_fp32 && core->keys <= MOST_FUSED_KEYS && fmod(core->count, FUSED_HEADS) == 0) {
        ry_block_launch(block, script, over_scores(block, scores, (inputs / 2 + 1) * value), 1);
        return;
    }
    double casts = is_fp32 ? 0 : 2;
    double bytes =
        casts * (value + RY_FP32_BYTES) + (2 * PLAIN_SOFTMAX_KERNELS + inputs - 1) * RY_FP32_BYTES;
    ry_block_launch(block, script, over_scores(block, scores, bytes),
                    casts + PLAIN_SOFTMAX_KERNELS);
}

/* Backward, it only multiplies by the mask that it kept. */
static void add_dropout(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    double bytes = 2 * block->model->value_bytes + 1;
    if (backward)
        ry_block_stream(block, script, scores_of(core) * bytes * block->stack->softmax_passes);
    else
        ry_block_launch(block, script, over_scores(block, scores_of(core), bytes), 1);
}

/* Unfused attention writes out every score, masked or not, and goes over them for the softmax and
 * again for dropout. */
static void add_unfused(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    const RyModel *model = block->model;
    RyPrecision precision = model->format ? RY_BF16 : model->precision;
    double value = model->value_bytes;
    double length = core->length;
    RyGemm scores = {length, core->keys, core->heads->key_width, core->count, precision, value};
    RyGemm context = {length, core->heads->value_width, core->keys, core->count, precision, value};
    ry_block_launch(block, script, ry_block_gemm(block, scores), 1);
    for (guint i = 0; i < (backward ? 3 : 1); i++)
        ry_block_launch(block, script, ry_block_gemm(block, context), 1);
    add_softmax(block, script, core, backward);
    if (block->stack->has_dropout)
        add_dropout(block, script, core, backward);
    /* The context is transposed from heads back to tokens. */
    ry_block_stream(block, script, 2 * core->count * length * core->heads->value_width * value);
}

static void add_core(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    RyAttention shape = {core->count, core->length, core->mean_keys, core->most_keys,
                         .head_width = core->heads->key_width + core->heads->value_width};
    if (block->stack->fuses_attention)
        ry_attention_add_fused(block, script, shape, backward);
    else
        add_unfused(block, script, core, backward);
}

static double key_value_bytes(const RyBlock *block, const RyHeads *heads)
{
    return ry_block_tokens(block) * heads->keys * (heads->key_width + heads->value_width) *
           block->model->value_bytes;
}

/* Keys and values go round the ring, each hop beside the block that uses the last. Backward they
 * are followed by their gradients, which make one more hop home. */
static void add_ring(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    const RyHeads *heads = core->heads;
    guint cp = block->plan->cp;
    double value = block->model->value_bytes;
    double pair_bytes = key_value_bytes(block, heads);
    double output_bytes = ry_block_tokens(block) * heads->queries * heads->value_width * value;
    /* The forward pass frees no hop's buffer or partial result until it ends. */
    if (!backward && cp > 1)
        block->working_bytes += cp * (pair_bytes + output_bytes);
    for (guint hop = 0; hop < cp; hop++) {
        double copies = (hop + 1 < cp) + (backward && hop > 0);
        if (copies > 0)
            ry_script_post(script, RY_SLOT_CP, 0, (RyMessage){RY_SHIFT, copies * pair_bytes});
        add_core(block, script, core, backward);
        /* Partial results are rescaled and added up. */
        if (cp > 1)
            ry_block_stream(block, script, 3 * (output_bytes + (backward ? pair_bytes : 0)));
        if (copies > 0) {
            ry_block_launch(block, script, (RyKernel){0}, block->stack->collective_launch);
            ry_script_wait(script, RY_SLOT_CP, 0, 0);
        }
    }
}

/* The ranks trade their parts of the sequence for parts of the heads, and then trade back. */
static void add_exchanged(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    const RyHeads *heads = core->heads;
    double token_bytes = ry_block_tokens(block) * block->model->value_bytes;
    double keys = MAX(heads->keys, block->plan->cp);
    const double widths[] = {heads->queries * heads->key_width, keys * heads->key_width,
                             keys * heads->value_width, heads->queries * heads->value_width};
    for (guint i = 0; i < G_N_ELEMENTS(widths); i++) {
        double bytes = token_bytes * widths[backward ? G_N_ELEMENTS(widths) - 1 - i : i];
        if (i == (backward ? 1 : 3))
            add_core(block, script, core, backward);
        ry_block_collective(block, script, RY_SLOT_CP, (RyMessage){RY_ALL_TO_ALL, bytes});
        ry_block_stream(block, script, 4 * bytes); /* reordered before and after */
    }
}

/* Keys and then values, each put in order before or after it travels. */
static void move_whole_sequence(const RyBlock *block, RyScript *script, const RyHeads *heads,
                                RyOperation operation)
{
    double bytes = block->plan->cp * key_value_bytes(block, heads);
    double key_share = heads->key_width / (heads->key_width + heads->value_width);
    ry_block_collective(block, script, RY_SLOT_CP, (RyMessage){operation, bytes * key_share});
    ry_block_collective(block, script, RY_SLOT_CP, (RyMessage){operation, bytes * (1 - key_share)});
    ry_block_stream(block, script, 2 * bytes);
}

/* Every rank gathers all the keys and values, with no overlap. It keeps only its own, so backward
 * it gathers them again, and then sums their gradients from zero. */
static void add_gathered(RyBlock *block, RyScript *script, const Core *core, gboolean backward)
{
    move_whole_sequence(block, script, core->heads, RY_ALL_GATHER);
    add_core(block, script, core, backward);
    if (!backward)
        return;
    double bytes = block->plan->cp * key_value_bytes(block, core->heads);
    ry_block_stream(block, script, 4 * bytes);
    move_whole_sequence(block, script, core->heads, RY_REDUCE_SCATTER);
    block->working_bytes += 3 * bytes;
}

/* Where the gather is an operator of its own, the core keeps what it was given. */
static void gather_before_core(RyBlock *block, const RyHeads *heads)
{
    double bytes = key_value_bytes(block, heads);
    ry_block_begin_operator(block, "gather_kv");
    move_whole_sequence(block, &block->forward, heads, RY_ALL_GATHER);
    move_whole_sequence(block, &block->backward, heads, RY_REDUCE_SCATTER);
    ry_block_save(block, (block->plan->cp - 1) * bytes);
    block->working_bytes += 2 * block->plan->cp * bytes;
}

double ry_attention_mean_keys(const RyModel *model, double most)
{
    return most * (1 - most / (2.0 * model->seq));
}

typedef void AddCore(RyBlock *block, RyScript *script, const Core *core, gboolean backward);

static void add_parallel_core(RyBlock *block, const RyLayer *layer, const RyHeads *heads)
{
    static AddCore *const EXCHANGES[] = {[RY_CP_RING] = add_ring,
                                         [RY_CP_ALLTOALL] = add_exchanged,
                                         [RY_CP_ALLGATHER] = add_gathered};
    const RyModel *model = block->model;
    const RyPlan *plan = block->plan;
    RyCpExchange exchange = plan->cp > 1 ? plan->cp_exchange : RY_CP_RING;
    double head_pieces = exchange == RY_CP_ALLTOALL ? plan->cp : 1;
    double key_pieces = exchange == RY_CP_RING ? plan->cp : 1;
    Core core = {heads,
                 plan->micro_batch * heads->queries / head_pieces,
                 model->seq * head_pieces / plan->cp,
                 ry_attention_mean_keys(model, layer->window) / key_pieces,
                 layer->window / key_pieces,
                 model->seq / key_pieces};
    double value = model->value_bytes;
    double rows = ry_block_tokens(block) * heads->queries;

    AddCore *add = EXCHANGES[exchange];
    if (exchange == RY_CP_ALLGATHER && !block->stack->regathers_kv) {
        gather_before_core(block, heads);
        add = add_core;
    }
    RyBookmark start = ry_recompute_bookmark(block);
    ry_block_begin_operator(block, "core_attention");
    add(block, &block->forward, &core, FALSE);
    add(block, &block->backward, &core, TRUE);
    /* A fused kernel keeps one fp32 sum for each query; otherwise the probabilities are kept, and
     * with dropout its mask and its output too. */
    double score_bytes = block->stack->has_dropout ? 2 * value + 1 : value;
    double kept = rows * (block->stack->fuses_attention ? RY_FP32_BYTES : model->seq * score_bytes);
    double output_bytes = rows * heads->value_width * value;
    /* The kernel keeps its output as it was before the all-to-all, and the projection after it. */
    kept += exchange == RY_CP_ALLTOALL && block->stack->fuses_attention ? output_bytes : 0;
    ry_block_save(block, kept);
    if (ry_recomputes(block, RY_MODULE_CORE_ATTN))
        ry_recompute_since(block, start, 0);
    ry_block_save(block, output_bytes);
    ry_recompute_keep(block, start.action, kept + output_bytes);
}

void ry_attention_save_inputs(RyBlock *block, RyHeads heads)
{
    double queries = ry_block_tokens(block) * heads.queries * heads.key_width;
    ry_block_save(block, queries * block->model->value_bytes + key_value_bytes(block, &heads));
}

void ry_attention_save_exchanged_inputs(RyBlock *block, RyHeads heads)
{
    if (block->plan->cp == 1 || ry_recomputes(block, RY_MODULE_CORE_ATTN))
        return;
    if (block->plan->cp_exchange == RY_CP_ALLTOALL)
        ry_attention_save_inputs(block, heads);
    else if (block->plan->cp_exchange == RY_CP_RING)
        ry_block_save(block, key_value_bytes(block, &heads));
}

void ry_attention_write_core(RyBlock *block, const RyLayer *layer, RyHeads heads)
{
    add_parallel_core(block, layer, &heads);
    if (heads.is_gated) {
        double elements = ry_block_tokens(block) * heads.queries * heads.value_width;
        ry_block_fusible(block, "output_gate", elements, 3, 5);
        ry_block_save(block, elements * block->model->value_bytes);
    }
    ry_linear(block, (RyLinear){"linear_proj", RY_LINEAR_ROW, ry_block_tokens(block),
                                heads.queries * heads.value_width, block->model->hidden,
                                .built = RY_BUILT_FIRST, .shares_input = !heads.is_gated});
}

void ry_attention_count_core(const RyModel *model, const RyLayer *layer, RyHeads heads,
                             RyLayerSize *size)
{
    double projection = heads.queries * heads.value_width * model->hidden;
    size->parameters += projection;
    size->products += projection + ry_attention_mean_keys(model, layer->window) * heads.queries *
                                       (heads.key_width + heads.value_width);
}

gboolean ry_attention_check_core(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer,
                                 const RyPlan *plan, GError **error)
{
    return ry_layer_must_divide(plan, RY_PLAN_TP, plan->tp, "model.heads", model->heads, error) &&
           (plan->cp_exchange != RY_CP_ALLTOALL ||
            ry_layer_must_divide(plan, RY_PLAN_CP, plan->cp,
                                 "the heads on a tensor rank, which an all-to-all exchange splits",
                                 model->heads / plan->tp, error));
}
