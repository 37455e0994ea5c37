/* A model's shape as Megatron's flags. */
#include <math.h>

#include "formats/megatron/emitter.h"
#include "framework/megatron.h"

static void add_attention(RyEmitter *e)
{
    const RyModel *model = e->model;
    if (model->mla.kv_rank == 0) {
        ry_emit(e, RY_FLAG_HEAD_DIM);
        ry_emit_switch(e, RY_FLAG_GROUPED_QUERIES, model->kv_heads < model->heads);
        if (model->kv_heads < model->heads)
            ry_emit(e, RY_FLAG_QUERY_GROUPS);
        ry_emit(e, RY_FLAG_QK_NORM);
        ry_emit(e, RY_FLAG_ATTENTION_GATE);
        return;
    }
    ry_emit_switch(e, RY_FLAG_LATENT_ATTENTION, TRUE);
    if (model->mla.q_rank > 0)
        ry_emit(e, RY_FLAG_Q_RANK);
    ry_emit(e, RY_FLAG_KV_RANK);
    ry_emit(e, RY_FLAG_NOPE_DIM);
    ry_emit(e, RY_FLAG_ROPE_DIM);
    ry_emit(e, RY_FLAG_V_DIM);
    ry_emit_switch(e, RY_FLAG_QK_NORM, TRUE); /* here, the norms of the latents */
    if (model->hidden % model->heads != 0)
        ry_emit_number(e, RY_FLAG_HEAD_DIM, model->mla.v_dim); /* unused, but it cannot derive it */
}

static void add_experts(RyEmitter *e)
{
    const RyMoe *moe = &e->model->moe;
    ry_emit(e, RY_FLAG_EXPERTS);
    e->needs_remark[RY_MOE_EXPERTS] = moe->experts == 1; /* which DeepSpeed's fork says for none */
    ry_emit(e, RY_FLAG_TOP_K);
    ry_emit_switch(e, RY_FLAG_PRE_SOFTMAX, moe->top_k == 1);
    ry_emit(e, RY_FLAG_EXPERT_FFN);
    if (moe->shared_ffn > 0)
        ry_emit(e, RY_FLAG_SHARED_FFN);
    if (moe->groups > 1) {
        ry_emit(e, RY_FLAG_EXPERT_GROUPS);
        ry_emit(e, RY_FLAG_GROUP_TOP_K);
    }
    if (isfinite(moe->capacity_factor))
        ry_emit(e, RY_FLAG_CAPACITY_FACTOR);
    if (moe->is_latent)
        ry_emit(e, RY_FLAG_LATENT_EXPERTS);
    ry_megatron_emit_expert_layers(e);
}

static void add_activation(RyEmitter *e)
{
    if (!e->model->moe.is_clamped) {
        ry_emit(e, RY_FLAG_GATED);
        return;
    }
    ry_emit_switch(e, RY_FLAG_QUICK_GEGLU, TRUE);
    ry_emit(e, RY_FLAG_CLAMP);
    ry_emit_text(e, RY_FLAG_GATE_OFFSET, "1.0"); /* the rest of gpt-oss's activation */
}

void ry_megatron_emit_model(RyEmitter *e)
{
    static const RyFlagId SHAPE[] = {RY_FLAG_HIDDEN, RY_FLAG_FFN, RY_FLAG_HEADS, RY_FLAG_VOCAB};
    const RyModel *model = e->model;
    if (!ry_model_is_hybrid(model)) /* whose pattern counts them */
        ry_emit(e, RY_FLAG_LAYERS);
    for (gsize i = 0; i < G_N_ELEMENTS(SHAPE); i++)
        ry_emit(e, SHAPE[i]);
    add_activation(e);
    ry_emit(e, RY_FLAG_UNTIED);
    ry_emit(e, RY_FLAG_NO_BIAS);
    ry_emit_text(e, RY_FLAG_NORMALIZATION, model->bias ? "LayerNorm" : "RMSNorm");
    ry_emit_text(e, RY_FLAG_POSITION_KIND, model->positions ? "learned_absolute" : "rope");
    ry_emit_number(e, RY_FLAG_POSITIONS, model->positions ? model->positions : model->seq);
    ry_megatron_emit_mixers(e);
    add_attention(e);
    if (model->moe.experts > 0)
        add_experts(e);
    if (model->mtp_layers > 0)
        ry_emit(e, RY_FLAG_MTP_LAYERS);
    const char *dropout = e->stack->has_dropout ? "0.1" : "0";
    ry_emit_text(e, RY_FLAG_DROPOUT, dropout);
    ry_emit_text(e, RY_FLAG_ATTENTION_DROPOUT, dropout);
}
