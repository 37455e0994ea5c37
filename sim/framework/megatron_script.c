#include "framework/megatron_script.h"

#include "workload/sharding/sharding.h"

const RySince RY_MEGATRON_FAILS_SINCE[] = {[RY_SCRIPT_LOCAL_GRAPHS] = {2026, 1},
                                           [RY_SCRIPT_SHARED_BATCHES] = {2026, 5},
                                           [RY_SCRIPT_CONFIG_BUILDER] = {2026, 6}};

const RyProgramMend RY_MEGATRON_MENDS[] = {
    {RY_SCRIPT_SHARED_BATCHES,
     "Megatron-LM's get_batch changes the batches that the graph keeps, and fails in the second "
     "step",
     "batch = next(data_iterator)", "batch = dict(next(data_iterator))"},
    /* Without a model's configuration, it turns to the older builder, which the program imports. */
    {RY_SCRIPT_CONFIG_BUILDER,
     "Megatron-LM's pretrain_gpt.py cannot build prediction layers after delta-net or sparse "
     "attention",
     "from_args(args, model_cfg)",
     "from_args(args); pretrain = partial(pretrain, model_provider=partial(model_provider, "
     "gpt_builder))"},
};

static const char *const REFUSALS[RY_SCRIPT_CHOICES] = {
    [RY_SCRIPT_LOCAL_GRAPHS] = "In a pipeline, Megatron's local graphs fail at the first send; use "
                               "--cuda-graph-impl transformer_engine.",
    [RY_SCRIPT_MLP_GRAPHS] = "Megatron finds no dense layers beside these experts; leave mlp out "
                             "of --cuda-graph-modules.",
    [RY_SCRIPT_DOUBLE_BUFFER] = "With plan.moe-overlap, or with block-scaled FP8 weights under "
                                "plan.zero=3, Megatron's FSDP needs more than two buffers; leave "
                                "out --fsdp-double-buffer and the flags that imply it.",
    [RY_SCRIPT_PADDED_SHARDS] = "Megatron cannot pad Muon's shards beside the biases of "
                                "expert-parallel experts, or Mamba's quantized weights; add "
                                "--no-use-layer-wise-param-layout.",
};

gboolean ry_megatron_fails_with(const RyPlannedJob *planned, RyScriptChoice choice)
{
    const RyModel *model = planned->model;
    const RyPlan *plan = planned->plan;
    const RyStack *stack = &planned->platform->stack;
    gboolean is_hybrid = ry_model_is_hybrid(model);
    gboolean has_experts = model->moe.experts > 0;
    gboolean has_variant =
        ry_model_has(model, RY_WITH_DELTA_NET) || ry_model_has(model, RY_WITH_SPARSE_ATTENTION);
    const gboolean fails[RY_SCRIPT_CHOICES] = {
        [RY_SCRIPT_LOCAL_GRAPHS] =
            stack->graphs == RY_GRAPHS_LAYERS && plan->pp > 1 && !is_hybrid && !has_experts,
        [RY_SCRIPT_MLP_GRAPHS] = stack->graphs == RY_GRAPHS_LAYERS && has_experts &&
                                 (is_hybrid || !ry_model_has_dense_layers(model)),
        [RY_SCRIPT_DOUBLE_BUFFER] = plan->zero >= 2 && ry_outgrows_double_buffer(model, plan),
        [RY_SCRIPT_PADDED_SHARDS] = model->optimizer->gemms && plan->zero == 1 &&
                                    stack->pads_shards && stack->scatters_gradients &&
                                    !ry_can_pad_shards(model, plan),
        /* An end of a pipeline drops part of a batch, and a context rank cuts it. */
        [RY_SCRIPT_SHARED_BATCHES] = stack->graphs == RY_GRAPHS_STEP && plan->pp * plan->cp > 1,
        [RY_SCRIPT_CONFIG_BUILDER] = model->mtp_layers > 0 && has_variant && !is_hybrid,
    };
    return model->layers > 0 && fails[choice];
}

static char *refusal_of(RyScriptChoice choice)
{
    GString *text = g_string_new(REFUSALS[choice]);
    for (guint i = 0; i < RY_PROGRAM_MENDS; i++)
        if (RY_MEGATRON_MENDS[i].choice == choice)
            g_string_printf(
                text, "%s, unless you have mended it; --emit megatron-script runs a mended copy.",
                RY_MEGATRON_MENDS[i].flaw);
    RySince since = RY_MEGATRON_FAILS_SINCE[choice];
    if (since.year > 0)
        g_string_append_printf(text, " If yours is from before %u-%02u, give software.release.",
                               since.year, since.month);
    return g_string_free(text, FALSE);
}

void ry_megatron_judge_script(const RyPlannedJob *planned, guint choices, GPtrArray *refusals)
{
    if (planned->framework->id != RY_MEGATRON)
        return;
    for (RyScriptChoice choice = 0; choice < RY_SCRIPT_CHOICES; choice++)
        if (choices >> choice & 1 && ry_megatron_fails_with(planned, choice))
            g_ptr_array_add(refusals, refusal_of(choice));
}
