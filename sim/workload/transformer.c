#include "workload/transformer.h"

#include <math.h>

#include "base/nearest.h"
#include "base/numbers.h"
#include "workload/buffers.h"
#include "workload/layers/ends.h"
#include "workload/layout.h"
#include "workload/model_state.h"
#include "workload/sharding/packing.h"
#include "workload/sharding/sharding.h"
#include "workload/update.h"

static gboolean check(const RyModel *model, const RyPlan *plan, GError **error)
{
    const RyLayer *layer = model->layer_list;
    for (guint kind = 0; kind < model->layer_kinds; kind++) {
        while (layer->kind != kind)
            layer++;
        if (!ry_layer_check(model, layer, plan, error))
            return FALSE;
    }
    if (plan->cp > 1 && model->seq % (2 * plan->cp) != 0)
        return ry_refuse_setting(
            error, plan->settings, RY_PLAN_CP,
            "context parallelism gives each rank two pieces, so 2 x cp = %u must "
            "divide training.seq=%u; use a sequence of %s",
            2 * plan->cp, model->seq, ry_nearest_multiples(model->seq, 2ULL * plan->cp).text);
    if (plan->offloads_optimizer && model->optimizer->gemms)
        return ry_refuse_setting(error, plan->settings, RY_PLAN_OFFLOAD_OPTIMIZER,
                                 "%s's update is GEMMs on the GPU, so it cannot run on the host; "
                                 "use training.optimizer=adam, or plan.offload-optimizer=false",
                                 model->optimizer->name);
    guint pieces = plan->cp * plan->tp;
    if (plan->sequence_parallel && model->seq % pieces != 0)
        return ry_refuse_setting(error, plan->settings, RY_TRAINING_SEQ,
                                 "sequence parallelism needs tp x cp = %u to divide "
                                 "training.seq=%u; use %s, or plan.sequence-parallel=false",
                                 pieces, model->seq, ry_nearest_multiples(model->seq, pieces).text);
    return TRUE;
}

/* Blocks are written when first needed, and shared by every stage that has their role. That is one
 * of these, plus ROLES times whatever tells such blocks apart. */
enum { LAYER, EMBEDDING, HEAD, PREDICTION_INPUT, UNQUANTIZED_LAYER, ROLES };

typedef struct {
    RyWork *work;
    const RyBlock **layers; /* by kind, and then by whether it is recomputed */
    const RyBlock **chunk;  /* room for the blocks of one */
} Builder;

/* FALSE if the block is new, and so has yet to be written. */
static gboolean find_block(RyWork *work, guint role, RyBlock **block)
{
    *block = ry_work_find_block(work, role);
    if (*block)
        return TRUE;
    *block = ry_work_new_block(work);
    (*block)->role = role;
    return FALSE;
}

/* `place` is the layer's in its chunk. Megatron's block method never recomputes prediction layers,
 * so theirs is RY_NONE. */
static gboolean is_recomputed(const RyPlan *plan, guint place)
{
    return plan->recompute == RY_RECOMPUTE_FULL &&
           (plan->recompute_layers == 0 || place < plan->recompute_layers);
}

static const RyBlock *layer_block(Builder *builder, guint index, guint place)
{
    const RyLayer *layer = &builder->work->model->layer_list[index];
    gboolean recomputes = is_recomputed(&builder->work->plan, place);
    guint variant = 2 * layer->kind + (guint)recomputes;
    if (builder->layers[variant])
        return builder->layers[variant];
    RyBlock *block = NULL;
    if (!find_block(builder->work, LAYER + ROLES * variant, &block))
        ry_layer_write(block, layer, recomputes);
    return builder->layers[variant] = block;
}

/* Megatron runs a prediction in FP8, but not in FP4. Only a hybrid's stack of layers turns that on
 * again for itself. */
static const RyQuantization *prediction_format(const RyModel *model)
{
    return model->precision == RY_FP4 ? NULL : model->format;
}

static const RyBlock *prediction_block(Builder *builder)
{
    const RyModel *model = builder->work->model;
    if (prediction_format(model) == model->format || ry_model_is_hybrid(model))
        return layer_block(builder, model->layers, RY_NONE);
    gboolean recomputes = is_recomputed(&builder->work->plan, RY_NONE);
    RyBlock *block = NULL;
    if (find_block(builder->work, UNQUANTIZED_LAYER + ROLES * (guint)recomputes, &block))
        return block;
    block->format = NULL;
    ry_layer_write(block, &model->layer_list[model->layers], recomputes);
    return block;
}

static const RyBlock *embedding_block(RyWork *work, gboolean borrows_weights)
{
    RyBlock *block = NULL;
    if (!find_block(work, EMBEDDING + ROLES * (guint)borrows_weights, &block))
        ry_ends_write_embedding(block, borrows_weights);
    return block;
}

static const RyBlock *head_block(RyWork *work, gboolean borrows_weights)
{
    RyBlock *block = NULL;
    if (find_block(work, HEAD + ROLES * (guint)(borrows_weights + 2 * work->syncs_passes), &block))
        return block;
    ry_ends_write_head(block, borrows_weights);
    /* The host reads the loss, to see that it is a number. Where it waits before every pass, that
     * is the same wait. */
    if (!work->syncs_passes && !block->is_graphed)
        ry_script_sync(&block->forward, "loss_check", work->pass_s);
    return block;
}

static const RyBlock *prediction_input_block(RyWork *work)
{
    RyBlock *block = NULL;
    if (find_block(work, PREDICTION_INPUT, &block))
        return block;
    block->format = prediction_format(work->model);
    ry_ends_write_prediction_input(block);
    return block;
}

static gboolean ends_share_a_rank(const RyPlan *plan)
{
    return plan->pp == 1 || plan->schedule->shape != RY_SHAPE_LOOP;
}

/* Returns how many blocks the chunk has. */
static guint list_blocks(Builder *builder, const RyChunkWork *chunk, guint first_layer)
{
    RyWork *work = builder->work;
    const RyModel *model = work->model;
    guint count = 0;
    if (chunk->place.stage == 0)
        builder->chunk[count++] = embedding_block(work, FALSE);
    for (guint i = 0; i < chunk->layers; i++)
        builder->chunk[count++] = layer_block(builder, first_layer + i, i);
    if (chunk->place.stage + 1 < ry_schedule_stage_count(&work->plan))
        return count;
    builder->chunk[count++] = head_block(work, model->tied && ends_share_a_rank(&work->plan));
    for (guint i = 0; i < model->mtp_layers; i++) {
        /* Each looks up the next tokens, so the last rank needs a copy of the table. */
        builder->chunk[count++] =
            embedding_block(work, i > 0 || model->tied || ends_share_a_rank(&work->plan));
        builder->chunk[count++] = prediction_input_block(work);
        builder->chunk[count++] = prediction_block(builder);
        builder->chunk[count++] = head_block(work, TRUE);
    }
    return count;
}

/* A graph of the whole step holds its passes, but not the optimizer or the loading of data. */
static void add_host(RyWork *work)
{
    const RyStack *stack = &work->platform->stack;
    double speed = work->platform->site.host_speed;
    work->has_host = TRUE;
    work->syncs_passes =
        stack->graphs != RY_GRAPHS_STEP &&
        (stack->syncs_passes || (work->plan.pp > 1 && ry_work_blocks_on_sends(work)));
    /* The longest of n exponential delays is about ln n times their mean. */
    work->step_s = stack->step_s * (1 + stack->step_jitter * log(work->plan.gpus)) / speed;
    work->pass_s = (stack->pass_s + (work->plan.pp > 1 ? stack->send_s : 0)) / speed;
}

static void add_messages(RyWork *work, double stream_bytes)
{
    const RyModel *model = work->model;
    const RyPlan *plan = &work->plan;
    gboolean scatters = !plan->sequence_parallel && work->platform->stack.scatters_sends;
    work->send_bytes = stream_bytes / (plan->sequence_parallel || scatters ? plan->tp : 1);
    work->regather_bytes = scatters ? stream_bytes : 0;
    work->gather_bytes = work->matrix_gather_bytes = model->value_bytes;
    if (model->has_quantized_weights &&
        (!model->format->gathers_16_bits || work->sharding->shards[RY_MEMORY_WEIGHTS]))
        work->matrix_gather_bytes = model->format->bytes;
    if ((model->tied || model->mtp_layers > 0) && !ends_share_a_rank(plan))
        work->tied_bytes = ry_ends_table_elements(model, plan) * model->gradient_bytes;
}

static void add_state(const RyWork *work, RyRankWork *rank)
{
    ry_model_state_count(work, &rank->weights, rank->resident_bytes);
    rank->resident_bytes[RY_MEMORY_OTHER] = ry_buffers_bytes(work, rank);
    rank->optimizer = ry_update_of(work, rank);
}

gboolean ry_transformer_cut(RyWork *work, GError **error)
{
    const RyModel *model = work->model;
    const RyPlan *plan = &work->plan;
    g_autofree guint *counts = check(model, plan, error) ? ry_layout_new(model, plan, error) : NULL;
    if (!counts)
        return FALSE;
    guint stages = ry_schedule_stage_count(plan);
    g_autofree guint *first_layers = g_new0(guint, stages + 1);
    for (guint stage = 0; stage < stages; stage++)
        first_layers[stage + 1] = first_layers[stage] + counts[stage];

    g_autofree const RyBlock **layers = g_new0(const RyBlock *, 2 * model->layer_kinds);
    /* The most that list_blocks adds: the layers, the two ends, and four for each prediction. */
    g_autofree const RyBlock **blocks =
        g_new(const RyBlock *, model->layers + 4 * model->mtp_layers + 2);
    add_host(work);
    Builder builder = {work, layers, blocks};
    for (guint r = 0; r < plan->pp; r++) {
        for (guint c = 0; c < work->chunk_count; c++) {
            RyChunkWork *chunk = &work->ranks[r].chunks[c];
            chunk->layers = counts[chunk->place.stage];
            ry_work_fill_chunk(work, r, c, blocks,
                               list_blocks(&builder, chunk, first_layers[chunk->place.stage]));
        }
    }
    work->straggling = 1 - work->speed / work->platform->site.compute_speed;
    add_messages(work, ry_block_stream_bytes(work->blocks->pdata[0]));
    work->runtime.context_bytes += ry_buffers_runtime_bytes(work);
    ry_pack_shards(work);
    for (guint r = 0; r < plan->pp; r++)
        add_state(work, &work->ranks[r]);
    return TRUE;
}
