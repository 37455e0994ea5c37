/* What Transformer Engine's attention, overlapped GEMMs and quantizers refuse. */
#include "framework/rules.h"
#include "workload/layers/recurrence.h"

enum { QUANTIZED_UNIT = 16, MXFP8_UNIT = 32 };

static void check_context(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    const RyPlatform *platform = planned->platform;
    gboolean slides = ry_model_has_attention(model, RY_WINDOW_LETTER);
    /* On earlier GPUs it prefers FlashAttention. */
    gboolean runs_cudnn = ry_gpu_is_hopper_or_later(platform->gpu);
    guint key_heads =
        MAX((model->mla.kv_rank ? model->heads : ry_model_fewest_kv_heads(model)) / plan->tp, 1);
    const RyRule rules[] = {
        {!platform->stack.fuses_attention || model->precision == RY_FP32, PLAN(CP),
         "Transformer Engine has context parallelism only in fused attention, which needs "
         "software.flash-attention, 16 bits or fewer, and an A100 or a later GPU."},
        {slides && plan->cp_exchange == RY_CP_RING, PLAN(CP) | PLAN(CP_EXCHANGE),
         "Transformer Engine's ring has no sliding window; use plan.cp-exchange=alltoall or "
         "allgather."},
        {platform->stack.has_dropout && plan->cp_exchange == RY_CP_ALLGATHER && runs_cudnn,
         PLAN(CP) | PLAN(CP_EXCHANGE),
         "Gathered keys need a mask that cuDNN refuses with attention dropout; use "
         "plan.cp-exchange=ring or alltoall."},
        {plan->cp_exchange == RY_CP_ALLTOALL && key_heads % plan->cp != 0,
         PLAN(CP) | PLAN(CP_EXCHANGE) | PLAN(TP),
         "Transformer Engine exchanges heads only where plan.cp divides a tensor rank's key heads; "
         "use another plan.cp-exchange."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

/* The experts' tokens are padded, so they are not among these. */
static void check_quantized_shapes(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean is_mxfp8 = model->precision == RY_FP8 && model->format->is_microscaled;
    guint unit = is_mxfp8 ? MXFP8_UNIT : QUANTIZED_UNIT;
    guint value_dim = model->mla.kv_rank ? model->mla.v_dim : model->head_dim;
    guint dense_ffn = ry_model_has_dense_layers(model) ? model->ffn : 0;
    const RyRule rules[] = {
        {model->hidden % unit != 0, 0,
         "Transformer Engine quantizes only where model.hidden is a multiple of 16, or 32 in "
         "MXFP8."},
        {dense_ffn / plan->tp % unit != 0 || model->moe.shared_ffn / plan->tp % unit != 0 ||
             (guint64)model->heads / plan->tp * value_dim % unit != 0 ||
             (ry_model_has(model, RY_WITH_MAMBA) &&
              ry_mamba_projected(model) / plan->tp % unit != 0) ||
             (ry_model_has(model, RY_WITH_DELTA_NET) &&
              ry_delta_net_projected(model) / plan->tp % unit != 0),
         PLAN(TP),
         "Transformer Engine quantizes only where a tensor rank's part of each matrix is a "
         "multiple of 16 wide, or 32 in MXFP8; use a smaller plan.tp."},
        {model->moe.experts > 0 && model->moe.ffn / plan->etp % unit != 0, PLAN(ETP) | PLAN(TP),
         "Transformer Engine quantizes only where a rank's part of an expert is a multiple of 16 "
         "wide, or 32 in MXFP8; use a smaller plan.etp."},
        {(guint64)plan->micro_batch * model->seq / plan->cp % unit != 0,
         PLAN(MICRO_BATCH) | PLAN(CP),
         "Transformer Engine quantizes only where a rank's microbatch has a multiple of 16 tokens, "
         "or 32 in MXFP8."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

static void check_overlap(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyModel *model = planned->model;
    RyPlanSettings reads = PLAN(TP_OVERLAP) | PLAN(TP);
    const RyRule rules[] = {
        {planned->plan->tp > planned->topology->domain_gpus, reads,
         "plan.tp-overlap works only inside an NVLink domain."},
        {model->precision == RY_FP4 || model->format == ry_quantization_of(RY_FP8, RY_FP8_BLOCK),
         reads,
         "Transformer Engine's buffers for plan.tp-overlap take neither FP4 nor "
         "training.fp8-recipe=block; set it to false."},
        {model->mla.kv_rank > 0, reads,
         "Megatron turns plan.tp-overlap off for a model with latent attention; set it to false."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}

void ry_transformer_engine_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    if (plan->tp_overlap && plan->tp > 1)
        check_overlap(planned, ruling);
    if (plan->cp > 1 && ry_model_has_dense_attention(planned->model))
        check_context(planned, ruling);
    if (planned->model->format)
        check_quantized_shapes(planned, ruling);
}
