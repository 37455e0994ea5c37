/* A plan as Megatron's flags and environment, with those that make it run as it is simulated. */
#include <math.h>

#include "base/units.h"
#include "formats/megatron/emitter.h"
#include "framework/megatron.h"
#include "plan/groups.h"
#include "plan/schedule.h"
#include "workload/graphs.h"
#include "workload/layers/linear.h"
#include "workload/sharding/sharding.h"

static void set_variable(RyEmitter *e, const char *assignment)
{
    g_ptr_array_add(e->job.environment, g_strdup(assignment));
}

static void add_sizes(RyEmitter *e)
{
    e->is_said[RY_PLAN_GPUS] = TRUE; /* by the launcher */
    ry_emit(e, RY_FLAG_TP);
    ry_emit(e, RY_FLAG_PP);
    if (e->plan->cp > 1) {
        ry_emit(e, RY_FLAG_CP);
        ry_emit(e, RY_FLAG_CP_EXCHANGE);
    }
    if (e->plan->tp > 1) {
        ry_emit(e, RY_FLAG_SEQUENCE_PARALLEL);
        ry_emit(e, RY_FLAG_TP_OVERLAP);
        e->needs_remark[RY_PLAN_TP_OVERLAP] = e->plan->tp_overlap && e->model->mla.kv_rank > 0;
    }
    ry_emit(e, RY_FLAG_MICRO_BATCH);
    ry_emit(e, RY_FLAG_GLOBAL_BATCH);
}

static void add_gradients(RyEmitter *e)
{
    RyPrecision precision = e->model->precision;
    if (e->plan->zero >= 2) {
        ry_emit(e, RY_FLAG_FSDP_GRADIENTS);
    } else if (precision == RY_FP32) {
        e->needs_remark[RY_TRAINING_GRADIENT_PRECISION] = e->model->gradient_bytes < sizeof(float);
    } else {
        ry_emit(e, RY_FLAG_FP32_GRADIENTS);
        if (precision != RY_FP16)
            ry_emit(e, RY_FLAG_BF16_GRADIENTS);
    }
}

static void add_precision(RyEmitter *e)
{
    const RyModel *model = e->model;
    ry_emit(e, RY_FLAG_SEQ);
    ry_emit(e, RY_FLAG_FP16);
    ry_emit(e, RY_FLAG_BF16);
    ry_emit(e, RY_FLAG_FP8);
    ry_emit(e, RY_FLAG_FP4);
    add_gradients(e);
    if (ry_megatron_delays_scaling(e->planned))
        ry_emit_text(e, RY_FLAG_FP8_RECIPE, "delayed");
    else if (model->precision == RY_FP8)
        ry_emit(e, RY_FLAG_FP8_RECIPE);
    if (!model->has_quantized_weights)
        return;
    ry_emit(e, model->precision == RY_FP4 ? RY_FLAG_FP4_WEIGHTS : RY_FLAG_FP8_WEIGHTS);
    if (model->precision == RY_FP8 && e->plan->zero == 1)
        ry_emit(e, RY_FLAG_MX_GATHER_BUFFER);
}

/* One switch fuses GELU, which experts cannot use, and quick GEGLU, which only they can. It needs
 * biases. */
static void add_activation_fusion(RyEmitter *e, gboolean has_fused_experts)
{
    const RyModel *model = e->model;
    gboolean has_others = ry_model_has_dense_layers(model) || model->moe.shared_ffn > 0;
    gboolean must_unfuse = !model->gated || (model->moe.is_clamped && has_others);
    ry_emit_switch(e, RY_FLAG_NO_FUSED_BIAS_GELU, model->bias && must_unfuse);
    if (model->moe.is_clamped && (must_unfuse || (!model->bias && !has_fused_experts)))
        RY_CAVEAT(e, "Megatron fuses quick GEGLU only in routed experts with biases, so this "
                     "activation will be slower than is simulated.");
}

/* The plain loss is the unfused one, and stands in for those that Megatron-LM lacks. */
static void add_loss(RyEmitter *e)
{
    const RyStack *stack = e->stack;
    RyLossKernel kernel = stack->loss_kernel;
    if (!stack->fuses_loss)
        return;
    e->is_said[RY_SOFTWARE_LOSS_KERNEL] = e->is_said[RY_SOFTWARE_TE_LOSS] = TRUE;
    ry_emit_switch(e, RY_FLAG_FUSED_LOSS, kernel == RY_LOSS_NATIVE || stack->has_in_place_loss);
    if (stack->has_in_place_loss) {
        ry_emit_text(e, RY_FLAG_LOSS_KERNEL, "te");
        RY_CAVEAT(e, "Transformer Engine's loss needs a Megatron-LM from before 3 June 2026.");
    } else if (kernel == RY_LOSS_ENGINE || kernel == RY_LOSS_LEAN) {
        e->needs_remark[RY_SOFTWARE_LOSS_KERNEL] = TRUE;
        RY_CAVEAT(e,
                  "The loss is left unfused, since Megatron-LM %s; software.loss-kernel=plain "
                  "simulates what that costs.",
                  kernel == RY_LOSS_LEAN ? "has no lean one" : "now refuses Transformer Engine's");
    }
}

static void add_expert_kernels(RyEmitter *e)
{
    const RyModel *model = e->model;
    gboolean is_fused = ry_fuses_experts(model, e->plan, e->stack);
    ry_emit_switch(e, RY_FLAG_GROUPED_GEMM, TRUE);
    ry_emit_switch(e, RY_FLAG_FUSED_PERMUTE, TRUE);
    ry_emit_switch(e, RY_FLAG_FUSED_ROUTER, e->stack->fuses_router);
    /* Grouped experts cannot fuse their biases into what follows. */
    ry_emit_switch(e, RY_FLAG_NO_FUSED_BIAS_DROPOUT, model->bias);
    gboolean runs_fused = ry_runs_fused_experts(model, e->plan, e->stack);
    add_activation_fusion(e, runs_fused);
    if (runs_fused) {
        ry_emit_switch(e, RY_FLAG_FUSED_EXPERTS, TRUE);
        ry_emit_text(e, RY_FLAG_GATE_INTERLEAVE, "32");
        set_variable(e, "NVTE_CUTEDSL_FUSED_GROUPED_MLP=1");
        if (!model->has_quantized_weights)
            RY_CAVEAT(e, "Without training.fp8-weights, fused experts keep more memory than is "
                         "simulated.");
    } else if (is_fused) {
        RY_CAVEAT(e, "These flags fuse only gated experts, so these will be slower than is "
                     "simulated; software.fused-experts=false shows by how much.");
    }
}

static void add_experts(RyEmitter *e)
{
    ry_emit(e, RY_FLAG_EP);
    ry_emit(e, RY_FLAG_ETP);
    ry_emit(e, RY_FLAG_DISPATCHER);
    ry_emit(e, RY_FLAG_FLEX_BACKEND);
    if (ry_plan_dispatches_without_nccl(e->plan))
        ry_emit_text(e, RY_FLAG_ROUTER_PRECISION, "fp32");
    ry_emit(e, RY_FLAG_MOE_OVERLAP);
    add_expert_kernels(e);
}

/* Quoted for a shell. Equal stages in a row, between the first and the last, are written once. */
static char *layout_of(const guint *layers, guint stages, guint mtp_layers)
{
    GString *layout = g_string_new("'E");
    for (guint stage = 0, repeats = 1; stage < stages; stage += repeats) {
        repeats = 1;
        while (stage > 0 && stage + repeats + 1 < stages &&
               layers[stage + repeats] == layers[stage])
            repeats++;
        g_string_append_printf(layout, "%s%s", repeats > 1 ? "(" : "", layers[stage] ? "t" : "");
        if (layers[stage] > 1)
            g_string_append_printf(layout, "*%u", layers[stage]);
        if (stage + 1 < stages)
            g_string_append_c(layout, '|');
        if (repeats > 1)
            g_string_append_printf(layout, ")*%u", repeats);
    }
    while (mtp_layers-- > 0)
        g_string_append_c(layout, 'm');
    return g_string_free(g_string_append(layout, "L'"), FALSE);
}

/* FALSE if the stages are as Megatron makes them by itself. */
static gboolean add_layout(RyEmitter *e)
{
    const RyWork *work = e->work;
    guint stages = ry_schedule_stage_count(&work->plan);
    g_autofree guint *layers = g_new0(guint, stages);
    gboolean is_even = !work->plan.layout;
    for (guint rank = 0; rank < work->plan.pp; rank++) {
        for (guint c = 0; c < work->chunk_count; c++) {
            const RyChunkWork *chunk = &work->ranks[rank].chunks[c];
            layers[chunk->place.stage] = chunk->layers;
            is_even &= chunk->layers * stages == work->model->layers;
        }
    }
    if (is_even)
        return FALSE;
    g_autofree char *layout = layout_of(layers, stages, work->model->mtp_layers);
    ry_emit_text(e, RY_FLAG_LAYOUT, layout);
    return TRUE;
}

static void add_pipeline(RyEmitter *e)
{
    const RyPlan *plan = e->plan;
    gboolean has_chunks = plan->chunks > 1;
    gboolean has_schedule = plan->schedule == &RY_1F1B || plan->schedule == &RY_INTERLEAVED;
    e->is_said[RY_PLAN_SCHEDULE] = has_schedule;
    if (!has_schedule && plan->pp > 1)
        RY_CAVEAT(e, "These flags run the same stages under %s.",
                  has_chunks ? "interleaved 1F1B" : "1F1B");
    gboolean is_hybrid = ry_model_is_hybrid(e->model);
    if (is_hybrid)
        ry_megatron_emit_hybrid_pattern(e);
    if (plan->pp == 1) {
        e->needs_remark[RY_PLAN_CHUNKS] = has_chunks;
        e->needs_remark[RY_PLAN_LAYOUT] = has_chunks && plan->layout;
        e->needs_remark[RY_PLAN_MICROBATCH_GROUP] = plan->microbatch_group > 0;
        return;
    }
    if (!is_hybrid && !add_layout(e) && has_chunks)
        ry_emit(e, RY_FLAG_CHUNKS);
    if (plan->microbatch_group > 0)
        ry_emit(e, RY_FLAG_MICROBATCH_GROUP);
    if (has_chunks)
        ry_emit(e, RY_FLAG_NO_P2P_OVERLAP);
}

static void add_order(RyEmitter *e)
{
    RyMegatronOrder order = ry_megatron_order(e->planned);
    gboolean is_dense = e->model->moe.experts == 0;
    guint etp = ry_megatron_etp(e->planned);
    ry_emit_switch(e, RY_FLAG_ORDER, order == RY_MEGATRON_DP_LAST);
    if (is_dense && etp != e->plan->tp)
        ry_emit_number(e, RY_FLAG_ETP, etp);
    if (order != RY_MEGATRON_NO_ORDER)
        return;
    RY_CAVEAT(e, "These flags lay the ranks in the order %s.",
              RY_MEGATRON_FLAGS[RY_FLAG_ORDER].absent);
    e->needs_remark[RY_PLACEMENT_ORDER] = TRUE;
    e->needs_remark[RY_PLAN_ETP] = is_dense && e->plan->etp != e->plan->tp;
}

/* Megatron builds a rank's weights whole before its FSDP shards them, unless told to wait. The
 * other half of the memory is for the shards, which it makes beside them. */
static gboolean is_too_large_to_build(const RyWork *work)
{
    const RyWeights *weights = &work->ranks->weights;
    double bytes = ry_weights_count(weights) * work->model->value_bytes;
    return bytes > work->platform->gpu->memory_bytes / 2;
}

static void add_sharding(RyEmitter *e)
{
    const RyPlan *plan = e->plan;
    guint copies = ry_plan_shard_copies(plan);
    ry_emit(e, RY_FLAG_DISTRIBUTED_OPTIMIZER);
    if (plan->zero >= 2) {
        ry_emit(e, RY_FLAG_FSDP);
        ry_emit(e, RY_FLAG_FSDP_STRATEGY);
        ry_emit_text(e, RY_FLAG_CHECKPOINT_FORMAT, "fsdp_dtensor");
        ry_emit_switch(e, RY_FLAG_META_DEVICE, plan->zero == 3 && is_too_large_to_build(e->work));
        /* Without it, more gradients wait to be freed. */
        ry_emit_switch(e, RY_FLAG_DOUBLE_BUFFER,
                       !ry_outgrows_double_buffer(e->model, plan) &&
                           !ry_holds_all_expert_gradients(e->work));
    }
    e->needs_remark[RY_PLAN_DP_OVERLAP] = plan->zero >= 2 && !plan->dp_overlap;
    if (e->needs_remark[RY_PLAN_DP_OVERLAP])
        RY_CAVEAT(e, "Megatron's FSDP turns its own overlap on, whatever plan.dp-overlap says.");
    if (copies > 1)
        ry_emit_number(e, RY_FLAG_OPTIMIZER_INSTANCES, copies);
    ry_emit(e, RY_FLAG_DP_OVERLAP);
    if (plan->zero > 0 && e->stack->weight_gathers != RY_GATHERS_BLOCKING)
        ry_emit(e, RY_FLAG_GATHER_OVERLAP);
    else if (plan->zero == 2 || (plan->zero == 1 && plan->dp_overlap))
        e->is_said[RY_SOFTWARE_WEIGHT_GATHERS] = TRUE;
    double elements = plan->bucket_elements + plan->bucket_bytes / e->model->gradient_bytes;
    if (elements > 0)
        ry_emit_number(e, RY_FLAG_BUCKET_SIZE, round(elements));
}

static void add_recompute(RyEmitter *e)
{
    const RyPlan *plan = e->plan;
    gboolean is_per_op = plan->recompute == RY_RECOMPUTE_PER_OP;
    e->needs_remark[RY_PLAN_RECOMPUTE] = is_per_op;
    e->is_said[RY_SOFTWARE_SELECTIVE] = TRUE; /* by the modules */
    if (is_per_op)
        RY_CAVEAT(e, "These flags repeat each layer in full, which is slower and keeps less.");
    if (plan->recompute == RY_RECOMPUTE_FULL || is_per_op) {
        guint layers = is_per_op ? 0 : plan->recompute_layers;
        ry_emit_text(e, RY_FLAG_RECOMPUTE, "full");
        ry_emit_text(e, RY_FLAG_RECOMPUTE_METHOD, layers ? "block" : "uniform");
        ry_emit_number(e, RY_FLAG_RECOMPUTE_LAYERS, MAX(layers, 1));
    }
    guint modules = ry_megatron_modules(e->planned);
    if (modules == 0)
        return;
    ry_emit_text(e, RY_FLAG_RECOMPUTE, "selective");
    if (modules == 1U << RY_MODULE_CORE_ATTN)
        return; /* its default */
    g_autofree char *names = ry_choices_text(ry_setting_spec(RY_PLAN_RECOMPUTE_MODULES), modules);
    ry_emit_text(e, RY_FLAG_RECOMPUTE_MODULES, g_strdelimit(names, "+", ' '));
    if (modules >> RY_MODULE_LAYERNORM & 1 && !e->stack->fuses_norms)
        RY_CAVEAT(e, "Megatron cannot recompute a norm that is fused with a dense linear layer, so "
                     "it may keep more memory.");
}

/* torchrun would otherwise leave each rank one thread for its update. nproc obeys that variable
 * too. */
static void share_cores(RyEmitter *e)
{
    guint gpus = e->planned->topology->gpus_per_node;
    g_autofree char *assignment = g_strdup_printf(
        "OMP_NUM_THREADS=$((($(env -u OMP_NUM_THREADS nproc) + %u) / %u))", gpus - 1, gpus);
    set_variable(e, assignment);
}

static void add_optimizer(RyEmitter *e)
{
    gboolean is_narrow = ry_model_asks_narrow_moments(e->model);
    gboolean is_offloaded = e->plan->offloads_optimizer;
    ry_emit(e, RY_FLAG_OPTIMIZER);
    if (e->model->optimizer == &RY_MUON && e->plan->zero == 1)
        ry_emit_switch(e, RY_FLAG_NO_MUON_LAYOUT, e->work->sharding == &RY_ZERO_1);
    ry_emit(e, RY_FLAG_OFFLOAD_OPTIMIZER);
    if (is_offloaded) {
        ry_emit_number(e, RY_FLAG_OFFLOAD_FRACTION, 1);
        share_cores(e);
    }
    ry_emit_switch(e, RY_FLAG_PRECISION_AWARE, is_offloaded || is_narrow);
    if (is_narrow && is_offloaded) {
        RY_CAVEAT(e, "Megatron keeps offloaded moments in fp32.");
        e->needs_remark[RY_TRAINING_MOMENT_PRECISION] = TRUE;
        return;
    }
    ry_emit(e, RY_FLAG_FIRST_MOMENT);
    ry_emit(e, RY_FLAG_SECOND_MOMENT);
}

/* It is no part of the prediction, since it is the flaw of one release. */
static void warn_of_warm_up(RyEmitter *e)
{
    const RyWork *work = e->work;
    double most = 0;
    for (const RyRankWork *rank = work->ranks; rank < work->ranks + work->plan.pp; rank++)
        most = fmax(most, ry_rank_layers(work, rank));
    double bytes =
        most * work->plan.microbatches * ry_block_own_stream_bytes(work->blocks->pdata[0]);
    if (bytes >= RY_GIB)
        RY_CAVEAT(
            e,
            "Transformer Engine 2.19 without its pull request 3427 keeps every microbatch's layer "
            "outputs while it warms these graphs up. That is at least %.1f GiB, which is not "
            "simulated.",
            bytes / RY_GIB);
}

static void add_layer_graphs(RyEmitter *e)
{
    gboolean is_local = !ry_graphs_are_transformer_engines(e->model, e->plan);
    ry_emit_text(e, RY_FLAG_GRAPHS, is_local ? "local" : "transformer_engine");
    if (e->plan->pp > 1 || ry_megatron_overlaps_experts(e->planned))
        warn_of_warm_up(e);
    /* Here a stage's backward pass starts with the norm, on a thread that has no CUDA context yet.
     * The norms that Transformer Engine compiles as it runs, since 2.18, fail for that. cuDNN's do
     * not. */
    if (e->plan->pp > 1 && ry_megatron_modules(e->planned) >> RY_MODULE_LAYERNORM & 1)
        set_variable(e, "NVTE_NORM_FWD_USE_CUDNN=1");
    /* With no list it captures a whole layer, which dropless experts cannot be part of. */
    if (e->model->moe.experts == 0)
        return;
    gboolean preprocesses = ry_graphs_preprocess(e->model, e->plan);
    g_autofree char *modules =
        g_strconcat("attn", ry_megatron_graphs_mlp(e->planned) ? " mlp" : "", " moe_router",
                    preprocesses ? " moe_preprocess" : "",
                    ry_model_has(e->model, RY_WITH_MAMBA) ? " mamba" : "", NULL);
    ry_emit_text(e, RY_FLAG_GRAPH_MODULES, modules);
}

static void add_step_graph(RyEmitter *e)
{
    ry_emit(e, RY_FLAG_GRAPHS);
    ry_emit(e, RY_FLAG_NO_NAN_CHECK);
    if (e->model->moe.experts == 0)
        return;
    RyExpertBuffers buffers = ry_graphs_expert_buffers(e->work);
    ry_emit_switch(e, RY_FLAG_GROUPED_TENSOR, TRUE);
    /* Megatron multiplies this by a rank's own tokens, but the rank gets etp times as many. */
    ry_emit_number(e, RY_FLAG_RANK_CAPACITY, buffers.capacity * e->plan->etp);
    ry_emit_switch(e, RY_FLAG_PAGED_STASH, buffers.stash > 0);
    if (buffers.stash > 0)
        ry_emit_number(e, RY_FLAG_STASH_SIZE, buffers.stash);
}

/* Before Blackwell, only a single queue keeps a collective ahead of the GEMM that hides it. */
static void set_connections(RyEmitter *e)
{
    gboolean wants_one =
        (e->plan->tp > 1 || e->plan->cp > 1) && !ry_gpu_has_microscaling(e->work->platform->gpu);
    gboolean wants_many = e->plan->zero >= 2 || ry_megatron_overlaps_experts(e->planned);
    if (wants_one || wants_many)
        set_variable(e, wants_many ? "CUDA_DEVICE_MAX_CONNECTIONS=32"
                                   : "CUDA_DEVICE_MAX_CONNECTIONS=1");
    if (wants_one && wants_many)
        RY_CAVEAT(e,
                  "Before Blackwell, tp and cp want one CUDA connection and %s wants many, so "
                  "their traffic may hide less well than is simulated.",
                  e->plan->zero >= 2 ? "FSDP" : "plan.moe-overlap");
}

/* The simulated reserve is that of expandable segments, which NCCL cannot register in a graph. */
static void set_allocator(RyEmitter *e)
{
    set_variable(e, "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
    if (e->stack->graphs != RY_GRAPHS_NONE)
        set_variable(e, "NCCL_GRAPH_REGISTER=0");
}

void ry_megatron_emit_plan(RyEmitter *e)
{
    gboolean has_layers = e->model->layers > 0;
    add_sizes(e);
    set_connections(e);
    if (has_layers)
        add_precision(e);
    if (e->model->moe.experts > 0)
        add_experts(e);
    else
        e->needs_remark[RY_PLAN_MOE_OVERLAP] = e->plan->moe_overlap;
    add_pipeline(e);
    add_order(e);
    add_sharding(e);
    if (!has_layers)
        return;
    set_allocator(e);
    add_recompute(e);
    if (e->plan->offload_layers > 0)
        ry_emit(e, RY_FLAG_OFFLOAD_LAYERS);
    add_optimizer(e);
    if (e->stack->graphs == RY_GRAPHS_LAYERS)
        add_layer_graphs(e);
    else if (e->stack->graphs == RY_GRAPHS_STEP)
        add_step_graph(e);
    add_loss(e);
    ry_emit(e, RY_FLAG_NO_FUSED_ACCUMULATION);
    ry_emit(e, RY_FLAG_ATTENTION_BACKEND);
    /* No kernel reads that mask, and a graph of the step would keep one for each microbatch. */
    ry_emit_switch(e, RY_FLAG_NO_LOADED_MASK, TRUE);
    e->needs_remark[RY_SOFTWARE_FLASH_ATTENTION] =
        e->model->precision == RY_FP32 && e->stack->fuses_attention;
    if (e->needs_remark[RY_SOFTWARE_FLASH_ATTENTION])
        RY_CAVEAT(e, "Megatron has no fused attention in fp32; software.flash-attention=false "
                     "simulates the time and memory that this costs.");
}
