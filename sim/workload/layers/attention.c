/* Multi-head attention, in which groups of query heads may share a key and a value head. */
#include "base/nearest.h"
#include "workload/layers/attention_core.h"
#include "workload/layers/linear.h"

static RyHeads heads_of(const RyModel *model, const RyLayer *layer, double tp)
{
    return (RyHeads){model->heads / tp, MAX(layer->heads.kv_heads / tp, 1), layer->heads.head_dim,
                     layer->heads.head_dim, model->attention_gate};
}

/* Of the projection that makes queries, their gates, keys and values. */
static double qkv_width(const RyModel *model, const RyLayer *layer)
{
    return ((model->attention_gate ? 2.0 : 1.0) * model->heads +
            (layer->heads.has_keys_as_values ? 1.0 : 2.0) * layer->heads.kv_heads) *
           layer->heads.head_dim;
}

static void count(const RyModel *model, const RyLayer *layer, RyLayerSize *size)
{
    double qkv = qkv_width(model, layer);
    size->products += model->hidden * qkv;
    size->parameters += model->hidden * qkv + (model->bias ? qkv + model->hidden : 0) +
                        (model->qk_norm ? 2.0 * layer->heads.head_dim : 0);
    ry_attention_count_core(model, layer, heads_of(model, layer, 1), size);
}

static gboolean check(const RyModel *model, const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    guint tp = plan->tp;
    guint kv_heads = layer->heads.kv_heads;
    guint keys = MAX(kv_heads / tp, 1);
    if (!ry_attention_check_core(model, layer, plan, error))
        return FALSE;
    if (kv_heads % tp != 0 && tp % kv_heads != 0)
        return ry_refuse_setting(
            error, plan->settings, RY_PLAN_TP,
            "plan.tp=%u must divide %s.kv-heads=%u or be a multiple of it; use %s", tp,
            kv_heads == model->kv_heads ? "model" : "full-attention", kv_heads,
            ry_nearest_divisors(tp, kv_heads).text);
    if (plan->cp_exchange != RY_CP_ALLTOALL || keys % plan->cp == 0 || plan->cp % keys == 0)
        return TRUE;
    return ry_refuse_setting(
        error, plan->settings, RY_PLAN_CP,
        "with an all-to-all exchange, plan.cp=%u must divide the %u key heads on a tensor rank or "
        "be a multiple of them; use %s, or plan.cp-exchange=ring",
        plan->cp, keys, ry_nearest_divisors(plan->cp, keys).text);
}

static void write_operators(RyBlock *block, const RyLayer *layer)
{
    const RyModel *model = block->model;
    double tokens = ry_block_tokens(block);
    RyHeads heads = heads_of(model, layer, block->plan->tp);
    double width = qkv_width(model, layer);
    ry_linear(block, (RyLinear){"linear_qkv", RY_LINEAR_COLUMN, tokens, model->hidden,
                                .outputs = width / block->plan->tp});
    /* With more ranks than key heads no rank has made a whole one, so each takes its own from all
     * the outputs, which are then put in order. */
    if (block->plan->tp > layer->heads.kv_heads) {
        ry_block_exchange(block, RY_SLOT_TP, RY_ALL_GATHER, RY_REDUCE_SCATTER,
                          tokens * width * model->value_bytes);
        ry_block_elementwise(block, "gather_qkv", tokens * width, 2, 2);
        block->working_bytes += tokens * width * model->value_bytes;
    }
    if (model->qk_norm) {
        ry_block_norm(block, tokens * heads.queries, heads.key_width);
        ry_block_norm(block, tokens * heads.keys, heads.key_width);
    }
    if (model->positions == 0)
        ry_block_fusible(block, "rotary", tokens * (heads.queries + heads.keys) * heads.key_width,
                         2, 2);
    if (block->stack->repeats_kv && heads.keys < heads.queries) {
        /* Backward, the copies' gradients are summed. */
        double traffic = 1 + heads.queries / heads.keys;
        ry_block_elementwise(block, "repeat_kv",
                             tokens * heads.keys * (heads.key_width + heads.value_width), traffic,
                             traffic);
        heads.keys = heads.queries;
    }
    ry_attention_save_inputs(block, heads);
    ry_attention_write_core(block, layer, heads);
}

const RySublayer RY_GROUPED_QUERY_ATTENTION = {count, check, write_operators, .takes_norm = TRUE,
                                               .modules = 1U << RY_MODULE_CORE_ATTN};
