#include "workload/sharding/sharding.h"

#include "workload/layers/linear.h"

static const RySlot REPLICA_SLOTS[RY_PARTS] = {RY_SLOT_DP_REPLICAS, RY_SLOT_EDP_REPLICAS};

gboolean ry_is_plain_bf16_pipeline(const RyModel *model, const RyPlan *plan)
{
    return model->layers > 0 && model->precision == RY_BF16 && plan->pp > 1 && plan->zero == 0 &&
           !plan->parameter_server;
}

gboolean ry_can_pad_shards(const RyModel *model, const RyPlan *plan)
{
    gboolean has_expert_groups = model->moe.experts > 0 && (plan->ep > 1 || plan->etp != plan->tp);
    return !(model->bias && has_expert_groups) &&
           !(model->has_quantized_weights && ry_model_has(model, RY_WITH_MAMBA));
}

gboolean ry_outgrows_double_buffer(const RyModel *model, const RyPlan *plan)
{
    return (plan->moe_overlap && model->moe.experts > 0) ||
           (plan->zero == 3 && ry_model_has_block_weights(model));
}

const RySharding *ry_sharding_of(const RyModel *model, const RyPlan *plan, const RyStack *stack)
{
    /* A reduce-scatter needs equal shards, which whole matrices make only with padding. */
    gboolean has_equal_shards =
        !model->optimizer->gemms || (stack->pads_shards && ry_can_pad_shards(model, plan));
    const RySharding *by_block = stack->has_fp32_shards ? &RY_SHARD_GRAD_OP : &RY_ZERO_2;
    const RySharding *const by_zero[] = {
        plan->parameter_server ? &RY_PARAMETER_SERVER : &RY_DDP,
        stack->scatters_gradients && has_equal_shards ? &RY_DISTRIBUTED_OPTIMIZER : &RY_ZERO_1,
        stack->defers_reduction && plan->pp > 1 ? &RY_DEFERRED_FSDP : by_block, &RY_FSDP};
    gboolean shards_anyway = stack->shards_bf16_pipeline && ry_is_plain_bf16_pipeline(model, plan);
    return by_zero[shards_anyway ? 1 : plan->zero];
}

gboolean ry_holds_all_expert_gradients(const RyWork *work)
{
    const RyStack *stack = &work->platform->stack;
    return work->sharding->shards[RY_MEMORY_GRADIENTS] && work->plan.expert_shards > 1 &&
           stack->fuses_accumulation && ry_runs_fused_experts(work->model, &work->plan, stack);
}

double ry_sharding_held(const RyWork *work, const double *elements, RyMemoryUse use)
{
    if (!work->sharding->shards[use])
        return elements[RY_DENSE] + elements[RY_EXPERTS];
    return elements[RY_DENSE] / work->plan.dense_shards +
           elements[RY_EXPERTS] / work->plan.expert_shards;
}

double ry_sharding_padding(const RyChunkWork *chunk, RyPart part)
{
    double padding = chunk->packing[part].padding;
    return padding > 0 ? padding / chunk->weights.all[part] : 0;
}

/* What FSDP2 reads and writes to move a block. It rounds a shard to gather it, and adds a reduced
 * one to the earlier microbatches'. A group of one divides and copies in place of its reduction.
 * Packing the gradients and unpacking the forward pass's weights move as much as the block's own
 * accumulation, which stands for them. */
static double copied_bytes(const RyWork *work, const RyBlock *block, guint lane, RyPassKind kind)
{
    enum { ADDING = 3, DIVIDING_AND_COPYING = 4 }; /* values read and written for each */
    double value = work->model->value_bytes;
    double unpacking = kind == RY_PASS_FORWARD ? 0 : 2 * value;
    double adding = work->plan.microbatches > 1 ? ADDING : 0;
    double bytes = 0;
    for (RyPart part = 0; part < RY_PARTS; part++) {
        double shards =
            work->sharding->traffic ? ry_group_size(&work->plan, ry_shard_slot(part)) : 1;
        double gathering = (RY_FP32_BYTES + value) / shards + unpacking;
        double reducing =
            RY_FP32_BYTES * (adding / shards + (shards == 1 ? DIVIDING_AND_COPYING : 0));
        bytes += block->weights.all[part] * (lane == RY_GATHER_LANE ? gathering : reducing);
    }
    return bytes;
}

void ry_sharding_handle(const RyWriter *writer, const RyBlock *block, guint lane)
{
    const RyWork *work = writer->work;
    double bytes = ry_copies_shards(work) ? copied_bytes(work, block, lane, writer->pass.kind) : 0;
    RyKernel kernel = bytes > 0 ? ry_block_streaming(block, bytes) : (RyKernel){0};
    kernel.name = "sharding";
    kernel.seconds /= work->speed;
    kernel.launch_s = ry_sharding_host_s(block);
    ry_script_kernel(writer->script, RY_TIME_COMPUTE, kernel);
}

void ry_sharding_post_replicas(RyWriter *writer, RyPart part, double elements)
{
    const RyWork *work = writer->work;
    double shard = elements / ry_group_size(&work->plan, ry_shard_slot(part));
    ry_script_post(writer->script, REPLICA_SLOTS[part], 0,
                   (RyMessage){RY_ALL_REDUCE, shard * ry_sharding_reduced_bytes(work)});
}

/* Appends the part of each sum across the copies that is posted in these actions, in order. */
static void list_replica_posts(const RyAction *actions, guint count, GByteArray *parts)
{
    for (const RyAction *action = actions; action < actions + count; action++) {
        guint8 part = action->slot == REPLICA_SLOTS[RY_EXPERTS];
        if (action->kind == RY_DO_CALL)
            list_replica_posts(action->segment->actions, action->segment->count, parts);
        else if (action->kind == RY_DO_POST && action->slot == REPLICA_SLOTS[part] &&
                 action->lane != RY_HEAD_LANE)
            g_byte_array_append(parts, &part, 1);
    }
}

/* With sums on both lanes, the order of the waits decides whether time counts as traffic or as
 * waiting for a late rank. With one lane, its last sum is enough to wait for. */
void ry_sharding_wait_replicas(RyWriter *writer)
{
    g_autoptr(GByteArray) parts = g_byte_array_new();
    for (RyPart part = 0; part < RY_PARTS; part++)
        if (writer->rank->weights.all[part] > 0 &&
            ry_group_size(&writer->work->plan, REPLICA_SLOTS[part]) > 1)
            g_byte_array_append(parts, &(guint8){(guint8)part}, 1);
    if (parts->len > 1)
        list_replica_posts(writer->script->actions, writer->script->count,
                           g_byte_array_set_size(parts, 0));
    guint under_way[RY_PARTS] = {0};
    for (guint i = 0; i < parts->len; i++)
        under_way[parts->data[i]]++;
    for (guint i = 0; i < parts->len; i++)
        ry_script_wait(writer->script, REPLICA_SLOTS[parts->data[i]], 0,
                       --under_way[parts->data[i]]);
}
