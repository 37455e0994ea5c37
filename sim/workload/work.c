#include "workload/work.h"

#include <math.h>

#include "workload/layers.h"
#include "workload/layout.h"
#include "workload/rules.h"

/* Adam reads a gradient, and reads and writes a weight and two moments, all in fp32. The gradient
 * is read once more for its norm and scaled in place, and the weight is read again to be rounded.
 */
#define OPTIMIZER_BYTES (4 + 3 * 8 + 4 + 8 + 4)
#define WEIGHT_CAST_BYTES 4
#define MOST_TIMED_PIECES 64

/* Blocks are built when first needed, and shared by every stage that has their kind. */
typedef struct {
    RyWork *work;
    RyBlock *layers[2][2], *embedding, *prediction_input, *heads[2];
} Builder;

static RyBlock *own(RyWork *work, RyBlock *block)
{
    g_ptr_array_add(work->blocks, block);
    return block;
}

static void add_block(RyRankWork *rank, RyChunkWork *chunk, RyBlock *block)
{
    g_ptr_array_add(chunk->blocks, block);
    for (guint scale = 0; scale < 2; scale++) {
        chunk->weights[scale] += block->weights[scale];
        chunk->saved[scale] += block->saved[scale];
        rank->weights[scale] += block->weights[scale];
    }
    rank->replicated += block->replicated;
    rank->fp8_weights += block->fp8_weights;
}

static RyBlock *layer_block(Builder *builder, guint layer)
{
    RyWork *work = builder->work;
    RyLayerKind kind = ry_model_layer(&work->model, layer);
    RyBlock **block = &builder->layers[kind.has_experts][kind.is_windowed];
    if (!*block)
        *block = own(work, ry_layers_transformer(&work->model, &work->plan, kind));
    return *block;
}

static RyBlock *head_block(Builder *builder, gboolean borrows_weights)
{
    RyWork *work = builder->work;
    RyBlock **block = &builder->heads[borrows_weights];
    if (!*block)
        *block = own(work, ry_layers_head(&work->model, &work->plan, borrows_weights));
    return *block;
}

static gboolean ends_share_a_rank(const RyPlan *plan)
{
    return plan->pp == 1 || plan->schedule->shape != RY_SHAPE_LOOP;
}

static void fill_chunk(Builder *builder, RyRankWork *rank, RyChunkWork *chunk, guint first_layer)
{
    RyWork *work = builder->work;
    const RyModel *model = &work->model;
    if (chunk->place.stage == 0)
        add_block(rank, chunk, builder->embedding);
    for (guint layer = first_layer; layer < first_layer + chunk->layers; layer++)
        add_block(rank, chunk, layer_block(builder, layer));
    if (chunk->place.stage + 1 < ry_schedule_stage_count(&work->plan))
        return;
    add_block(rank, chunk, head_block(builder, model->tied && ends_share_a_rank(&work->plan)));
    for (guint layer = model->layers; layer < model->layers + model->mtp_layers; layer++) {
        if (!builder->prediction_input)
            builder->prediction_input = own(work, ry_layers_prediction_input(model, &work->plan));
        add_block(rank, chunk, builder->prediction_input);
        add_block(rank, chunk, layer_block(builder, layer));
        add_block(rank, chunk, head_block(builder, TRUE));
    }
}

static double optimizer_s(const RyWork *work, const RyRankWork *rank)
{
    const RyModel *model = &work->model;
    double bytes = rank->fp8_weights * WEIGHT_CAST_BYTES;
    for (guint scale = 0; scale < 2; scale++) {
        double shard = rank->weights[scale] / ry_work_shards(work, scale);
        double zeroed = work->plan.zero >= 2 ? shard : rank->weights[scale];
        bytes += shard * (OPTIMIZER_BYTES + model->value_bytes) + zeroed * model->gradient_bytes;
    }
    return ry_kernel_stream(model->settings, bytes) / ry_block_speed(model, &work->plan);
}

static gboolean cut_model(RyWork *work, GError **error)
{
    const RyModel *model = &work->model;
    const RyPlan *plan = &work->plan;
    g_autofree guint *counts = ry_layout_new(model, plan, error);
    if (!counts)
        return FALSE;
    guint stages = ry_schedule_stage_count(plan);
    g_autofree guint *first_layers = g_new0(guint, stages + 1);
    for (guint stage = 0; stage < stages; stage++)
        first_layers[stage + 1] = first_layers[stage] + counts[stage];

    Builder builder = {work, .embedding = own(work, ry_layers_embedding(model, plan))};
    for (RyRankWork *rank = work->ranks; rank < work->ranks + plan->pp; rank++) {
        for (RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count; chunk++) {
            chunk->layers = counts[chunk->place.stage];
            fill_chunk(&builder, rank, chunk, first_layers[chunk->place.stage]);
        }
        rank->optimizer_s = optimizer_s(work, rank);
    }
    double stream_bytes = ry_block_stream_bytes(builder.embedding);
    gboolean scatters =
        !plan->sequence_parallel && ry_flag(model->settings, RY_SOFTWARE_SCATTER_GATHER);
    work->send_bytes = stream_bytes / (plan->sequence_parallel || scatters ? plan->tp : 1);
    work->regather_bytes = scatters ? stream_bytes : 0;
    work->gather_bytes = model->value_bytes;
    if (model->tied && !ends_share_a_rank(plan))
        work->tied_bytes = ry_layers_table_elements(model, plan) * model->gradient_bytes;
    return TRUE;
}

static double timed(const RyWork *work, guint rank, RySetting own_setting, RySetting shared)
{
    const RyScenario *settings = work->model.settings;
    guint index = ry_scenario_find(settings, RY_ELEMENT_STAGE, &(RyValue){.number = rank});
    const RyElement *stage = ry_scenario_element(settings, RY_ELEMENT_STAGE, index);
    return stage ? ry_element_number(stage, own_setting) : ry_number(settings, shared);
}

/* Gradients are taken to appear evenly through the backward pass, so a chunk is `count` alike
 * blocks of about a bucket each. */
static RyBlock *timed_block(RyWork *work, guint rank, guint *count)
{
    const RyScenario *settings = work->model.settings;
    RyBlock *block = ry_block_new(&work->model, &work->plan);
    double chunks = work->plan.chunks;
    double elements = timed(work, rank, RY_STAGE_GRADIENTS, RY_STAGES_GRADIENTS) /
                      work->model.gradient_bytes / chunks;
    double buckets = elements / work->bucket_elements;
    guint pieces = (guint)CLAMP(floor(buckets), 1, MOST_TIMED_PIECES);
    double forward_s = timed(work, rank, RY_STAGE_FORWARD, RY_STAGES_FORWARD) / (chunks * pieces);
    double backward_s =
        timed(work, rank, RY_STAGE_BACKWARD, RY_STAGES_BACKWARD) / (chunks * pieces);
    double weight_s =
        timed(work, rank, RY_STAGE_WEIGHT_BACKWARD, RY_STAGES_WEIGHT_BACKWARD) / (chunks * pieces);
    *count = pieces;
    ry_block_weights(block, elements / pieces, FALSE);
    ry_block_next(block);
    ry_script_compute(&block->forward, RY_TIME_COMPUTE, forward_s, 0);
    ry_script_compute(&block->backward, RY_TIME_COMPUTE, backward_s - weight_s, 0);
    block->backward.deferrable = TRUE;
    ry_script_compute(&block->backward, RY_TIME_COMPUTE, weight_s, 0);
    block->backward.deferrable = FALSE;
    ry_block_save(block, ry_number(settings, RY_STAGES_ACTIVATION) / pieces);
    return block;
}

static void cut_timed(RyWork *work)
{
    for (guint r = 0; r < work->plan.pp; r++) {
        RyRankWork *rank = &work->ranks[r];
        guint pieces = 0;
        RyBlock *block = own(work, timed_block(work, r, &pieces));
        for (guint i = 0; i < work->chunk_count * pieces; i++)
            add_block(rank, &rank->chunks[i / pieces], block);
        rank->optimizer_s = timed(work, r, RY_STAGE_OPTIMIZER, RY_STAGES_OPTIMIZER);
    }
    work->send_bytes = ry_number(work->model.settings, RY_STAGES_ACTIVATION);
    work->gather_bytes = work->model.gradient_bytes;
}

RyWork *ry_work_new(const RyModel *model, const RyPlan *plan, GError **error)
{
    if (!ry_rules_check(model, plan, error))
        return NULL;
    g_autoptr(RyWork) work = g_new0(RyWork, 1);
    work->model = *model;
    work->plan = *plan;
    if (model->moe.experts > 0)
        work->router = ry_model_router(model, plan);
    const RyValue *bucket = ry_value(model->settings, RY_PLAN_BUCKET_SIZE);
    work->bucket_elements = bucket->number / (bucket->is_bytes ? model->gradient_bytes : 1);
    work->blocks = g_ptr_array_new_with_free_func((GDestroyNotify)ry_block_free);
    work->chunk_count = ry_schedule_chunk_count(plan);
    work->ranks = g_new0(RyRankWork, plan->pp);
    for (guint r = 0; r < plan->pp; r++) {
        work->ranks[r].chunks = g_new0(RyChunkWork, work->chunk_count);
        for (guint c = 0; c < work->chunk_count; c++)
            work->ranks[r].chunks[c] =
                (RyChunkWork){ry_schedule_chunk(plan, r, c), .blocks = g_ptr_array_new()};
    }
    if (model->is_timed)
        cut_timed(work);
    else if (!cut_model(work, error))
        return NULL;
    return g_steal_pointer(&work);
}

void ry_work_free(RyWork *work)
{
    for (guint r = 0; r < work->plan.pp; r++) {
        for (guint c = 0; c < work->chunk_count; c++)
            g_ptr_array_unref(work->ranks[r].chunks[c].blocks);
        g_free(work->ranks[r].chunks);
    }
    g_free(work->ranks);
    g_ptr_array_unref(work->blocks);
    g_free(work);
}
