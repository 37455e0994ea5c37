#include "run/no_effect.h"

#include "run/settings.h"
#include "workload/layers/layer.h"
#include "workload/recompute.h"

typedef struct {
    RySetting setting;
    gboolean is_idle;
    const char *reason;
} Idle;

void ry_no_effect_add(GArray *findings, const char *element, RySetting setting, const char *reason)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    ry_findings_add(
        findings, "no-effect", RY_NOTE_FINDING, "%s.%s does not do its usual work here: %s.",
        element ? element : ry_element_spec(spec->element)->name, spec->attribute, reason);
}

static void note_idle(GArray *findings, const RyJob *job, const Idle *cases, gsize count)
{
    for (gsize i = 0; i < count; i++)
        if (cases[i].is_idle && ry_job_chose(job, cases[i].setting))
            ry_no_effect_add(findings, NULL, cases[i].setting, cases[i].reason);
}

static void note_idle_plan(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const RyPlan *plan = &job->plan;
    gboolean has_experts = model->moe.experts > 0;
    gboolean exchanges = has_experts && plan->ep * plan->etp > 1;
    const Idle cases[] = {
        {RY_PLAN_SEQUENCE_PARALLEL, plan->tp == 1 && plan->wants_sequence_parallel, "tp is 1"},
        {RY_PLAN_TP_OVERLAP, plan->tp_overlap && (plan->tp == 1 || model->layers == 0),
         "there is no tensor traffic"},
        {RY_PLAN_TP, plan->tp > 1 && model->layers == 0,
         "timed stages include their tensor traffic; it only spaces the ranks"},
        {RY_PLAN_CP, plan->cp > 1 && model->layers == 0,
         "timed stages include their context traffic; its ranks only share gradients"},
        {RY_PLAN_CP_EXCHANGE,
         plan->cp_exchange != RY_CP_RING && (plan->cp == 1 || model->layers == 0),
         "there is no context traffic"},
        {RY_PLAN_ETP, plan->etp != plan->tp && !has_experts, "the model has no experts"},
        {RY_PLAN_DISPATCHER, plan->dispatcher != RY_DISPATCH_ALLTOALL && !has_experts,
         "the model has no experts"},
        {RY_PLAN_MOE_OVERLAP, plan->moe_overlap && !exchanges,
         "no tokens travel to experts, so there is nothing to hide"},
        {RY_PLAN_MOE_OVERLAP, plan->moe_overlap && exchanges && plan->schedule->always_pairs,
         "dualpipe always overlaps"},
        {RY_PLAN_ZERO, plan->zero > 1 && plan->dp * plan->cp == 1 && plan->edp == 1,
         "there is only one replica to shard over"},
        {RY_PLAN_GRADIENT_SYNC,
         plan->parameter_server && plan->dp * plan->cp == 1 && plan->edp == 1,
         "there is only one replica"},
        {RY_PLAN_RECOMPUTE_LAYERS, plan->recompute != RY_RECOMPUTE_FULL,
         "it is for plan.recompute=full"},
        {RY_PLAN_OFFLOAD_LAYERS,
         plan->offload_layers > 0 && plan->schedule->backward == RY_BACKWARD_SPLIT,
         "a layer that has come back stays until its weight pass, which this schedule puts off"},
        {RY_PLAN_BUCKET_SIZE, model->layers > 0 && plan->zero == 3,
         "with plan.zero=3, weights and gradients travel a layer at a time"},
        {RY_PLAN_BUCKET_SIZE, model->layers > 0 && plan->zero < 3 && !plan->dp_overlap,
         "without plan.dp-overlap, nothing is cut into buckets"},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
}

static void note_modules(GArray *findings, const RyJob *job, guint modules, const char *why)
{
    if (modules == 0)
        return;
    g_autofree char *names = ry_choices_text(ry_setting_spec(RY_PLAN_RECOMPUTE_MODULES), modules);
    g_autofree char *reason = g_strdup_printf("%s saves nothing, since %s", names, why);
    note_idle(findings, job, &(Idle){RY_PLAN_RECOMPUTE_MODULES, TRUE, reason}, 1);
}

static gboolean may_recompute(const RyJob *job, RyRecompute recompute, guint modules)
{
    RyPlan plan = job->plan;
    plan.recompute = recompute;
    plan.recompute_modules = modules;
    return !ry_job_refuses_more(job, &job->plan, &plan);
}

static char *explain_idle_selective(const RyJob *job)
{
    gboolean has_mlp = may_recompute(job, RY_RECOMPUTE_MODULES, 1U << RY_MODULE_MLP);
    gboolean has_full = may_recompute(job, RY_RECOMPUTE_FULL, 0);
    return g_strconcat("selective repeats layernorm and moe_act, but this model's norms are fused "
                       "into its GEMMs and it has no experts",
                       has_mlp || has_full ? "; to save memory, use " : "",
                       has_mlp ? "plan.recompute=modules with plan.recompute-modules=mlp" : "",
                       has_mlp && has_full ? ", or " : "", has_full ? "plan.recompute=full" : "",
                       NULL);
}

static void note_idle_recompute(GArray *findings, const RyJob *job)
{
    const RyPlan *plan = &job->plan;
    guint wanted = ry_recompute_modules(plan, &job->platform.stack);
    guint idle = wanted & ~ry_layers_modules(&job->model, &job->platform.stack);
    gboolean is_idle = plan->recompute == RY_RECOMPUTE_SELECTIVE && idle == wanted;
    g_autofree char *why = is_idle ? explain_idle_selective(job) : NULL;
    const Idle cases[] = {
        {RY_PLAN_RECOMPUTE, is_idle, why},
        {RY_PLAN_RECOMPUTE_MODULES, plan->recompute != RY_RECOMPUTE_MODULES,
         "it is for plan.recompute=modules"},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
    if (plan->recompute != RY_RECOMPUTE_MODULES)
        return;
    guint norms = 1U << RY_MODULE_LAYERNORM;
    note_modules(findings, job, idle & norms, "every norm is fused into the GEMM after it");
    note_modules(findings, job, idle & ~norms, "no layer has such a module");
}

static void note_idle_offload(GArray *findings, const RyJob *job)
{
    const RyWork *work = job->work;
    guint most = 0;
    for (guint rank = 0; job->plan.offload_layers > 0 && rank < job->plan.pp; rank++) {
        guint layers = 0;
        for (guint c = 0; c < work->chunk_count; c++)
            layers += work->ranks[rank].chunks[c].offloaded_layers;
        most = MAX(most, layers);
    }
    if (job->plan.offload_layers <= most)
        return;
    g_autofree char *reason =
        g_strdup_printf("no pipeline rank has more than %u layer%s", most, ry_plural(most));
    note_idle(findings, job, &(Idle){RY_PLAN_OFFLOAD_LAYERS, TRUE, reason}, 1);
}

static void note_idle_training(GArray *findings, const RyJob *job)
{
    static const char TIMED_OPTIMIZER[] = "stages.optimizer gives the optimizer's time";
    const RyModel *model = &job->model;
    gboolean is_timed = model->layers == 0;
    const Idle cases[] = {
        {RY_TRAINING_PRECISION,
         is_timed && (model->precision == RY_FP8 || model->precision == RY_FP4), RY_TIMED_KERNELS},
        {RY_TRAINING_FP8_RECIPE, is_timed || model->precision != RY_FP8,
         is_timed ? RY_TIMED_KERNELS : "training.precision is not fp8"},
        {RY_TRAINING_FP8_WEIGHTS, !model->format,
         is_timed ? RY_TIMED_KERNELS : "training.precision is neither fp8 nor fp4"},
        {RY_TRAINING_OPTIMIZER, is_timed, TIMED_OPTIMIZER},
        {RY_TRAINING_MOMENT_PRECISION, is_timed, TIMED_OPTIMIZER},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
    /* Here it is the default value that does not hold. */
    if (!is_timed && model->updates_narrowly && ry_job_gave(job, RY_TRAINING_MOMENT_PRECISION) &&
        !ry_job_chose(job, RY_TRAINING_MOMENT_PRECISION))
        ry_no_effect_add(findings, NULL, RY_TRAINING_MOMENT_PRECISION,
                         "with software.narrow-updates, moments have the gradients' 16 bits");
}

static gboolean is_too_long(const RyModel *model, const char *pattern)
{
    return pattern && ry_layers_pattern_length(pattern) > model->layers;
}

static void note_idle_layers(GArray *findings, const RyJob *job)
{
    static const char LONG[] = "it is longer than model.layers, so its end is left out";
    static const char LISTED[] = "model.mlp-pattern says which layers have experts";
    static const char NO_FULL[] = "no layer has full attention over grouped queries";
    const RyModel *model = &job->model;
    gboolean is_latent = model->mla.kv_rank > 0;
    gboolean is_sparse = ry_model_has(model, RY_WITH_SPARSE_ATTENTION);
    gboolean lacks_full = is_latent || !ry_model_has_attention(model, RY_FULL_LETTER);
    gboolean lacks_dense = !ry_model_has_dense_attention(model);
    const Idle cases[] = {
        {RY_MODEL_ATTENTION_PATTERN, is_too_long(model, model->attention_pattern), LONG},
        {RY_MODEL_MLP_PATTERN, is_too_long(model, model->mlp_pattern), LONG},
        {RY_MODEL_FULL_ATTENTION_EVERY, model->attention_pattern != NULL,
         "model.attention-pattern says which layers have full attention"},
        {RY_MOE_DENSE_LAYERS, model->mlp_pattern != NULL, LISTED},
        {RY_MOE_EVERY, model->mlp_pattern != NULL, LISTED},
        {RY_MODEL_WINDOW, model->window > 0 && !ry_model_has_attention(model, RY_WINDOW_LETTER),
         "no layer has the window; see model.attention-pattern"},
        {RY_DELTA_NET_VALUE_HEADS, !ry_model_has(model, RY_WITH_DELTA_NET),
         "no layer is a delta-net; see model.attention-pattern"},
        {RY_MAMBA_HEADS, !ry_model_has(model, RY_WITH_MAMBA),
         "no layer is Mamba; see model.attention-pattern"},
        {RY_INDEXER_TOP_K, !is_sparse, "no layer is sparse; see model.attention-pattern"},
        {RY_MODEL_FFN, model->moe.experts == 0 && !ry_model_has_dense_layers(model),
         "no layer has an MLP"},
        {RY_MLA_KV_RANK, lacks_dense && !is_sparse, "no layer has attention"},
        {RY_MODEL_KV_HEADS, lacks_dense && !is_latent, "no layer has attention"},
        {RY_MODEL_QK_NORM, lacks_dense && !is_latent, "no layer has attention"},
        {RY_FULL_ATTENTION_KV_HEADS, lacks_full, NO_FULL},
        {RY_FULL_ATTENTION_HEAD_DIM, lacks_full, NO_FULL},
        {RY_FULL_ATTENTION_KEYS_AS_VALUES, lacks_full, NO_FULL},
        {RY_PLAN_CP_EXCHANGE,
         job->plan.cp > 1 && lacks_dense &&
             !(is_sparse && job->plan.cp_exchange == RY_CP_ALLGATHER),
         "sparse attention always gathers its keys, and recurrent layers always trade heads"},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
}

static void note_idle_model(GArray *findings, const RyJob *job)
{
    static const char LATENT[] = "the mla element gives the shape of attention";
    const RyModel *model = &job->model;
    gboolean is_latent = model->mla.kv_rank > 0;
    gboolean has_others =
        model->window || model->delta_net.value_heads || model->mamba.heads || model->indexer.top_k;
    const Idle cases[] = {
        {RY_MODEL_WINDOW, model->window >= model->seq && model->window > 0,
         "the sequence is no longer than it"},
        {RY_MODEL_FULL_ATTENTION_EVERY,
         model->full_attention_every && !model->attention_pattern && !has_others,
         "there is no model.window"},
        {RY_MODEL_ATTENTION_GATE,
         model->attention_gate && !ry_model_has(model, RY_WITH_ATTENTION_GATE),
         is_latent ? LATENT : "no layer has full or windowed attention"},
        {RY_INDEXER_TOP_K,
         model->indexer.top_k >= model->seq && ry_model_has(model, RY_WITH_SPARSE_ATTENTION),
         "the sequence is no longer than it, so every key is chosen"},
        {RY_MODEL_KV_HEADS, is_latent && model->kv_heads != model->heads, LATENT},
        {RY_MODEL_HEAD_DIM, is_latent, LATENT},
        {RY_MODEL_QK_NORM, is_latent && model->qk_norm, LATENT},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
    if (model->layers > 0)
        note_idle_layers(findings, job);
}

static void note_idle_software(GArray *findings, const RyJob *job)
{
    static const char NO_PROTOCOLS[] = "without software.nccl, protocols have no latency";
    gboolean is_nccl = job->nccl.is_nccl;
    const Idle cases[] = {
        {RY_SOFTWARE_NETWORK_LATENCY, !is_nccl, NO_PROTOCOLS},
        {RY_SOFTWARE_NVLS_LATENCY, !is_nccl, NO_PROTOCOLS},
        {RY_SOFTWARE_COMPUTE_SPEED, !job->work->has_host, RY_TIMED_KERNELS},
        {RY_SOFTWARE_STEP_TIME, !job->work->has_host,
         "timed stages include the host's time; add it to stages.optimizer"},
        {RY_SOFTWARE_CUDA_GRAPHS, !job->work->has_host, "timed stages include the host's time"},
        {RY_SOFTWARE_COMPILE, !job->work->has_host || !ry_job_fuses_by_compiling(job),
         job->work->has_host ? "this stack fuses the same kernels with or without it"
                             : RY_TIMED_KERNELS},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
    if (ry_job_hides_profile(job))
        ry_no_effect_add(
            findings, NULL, RY_SOFTWARE_PROFILE,
            "another profile's settings are given one by one, as a run's resolved ones "
            "are, and those outweigh it; leave them out");
}

/* A tally names only its first group's algorithm. Where its traffic is on both NVLink and the
 * network, other groups may have another shape, which the algorithm can serve. */
static gboolean may_use(const RyTally *tally, const char *algorithm)
{
    gboolean leaves_domains = FALSE;
    for (guint level = 1; level < RY_MAX_LEVELS; level++)
        leaves_domains |= tally->sent[level] > 0;
    if (tally->message.operation != RY_ALL_REDUCE)
        return g_strcmp0(tally->algorithm, algorithm) == 0 && g_str_equal(algorithm, "ring");
    return g_strcmp0(tally->algorithm, algorithm) == 0 || (tally->sent[0] > 0 && leaves_domains);
}

static void note_idle_algorithm(GArray *findings, const RyJobResult *result)
{
    const RyJob *job = result->job;
    RyText algorithm = ry_choice_word(RY_COLLECTIVES_ALGORITHM, job->nccl.algorithm);
    gboolean is_idle = job->nccl.algorithm != RY_ALGORITHM_AUTO;
    for (guint i = 0; is_idle && i < result->tallies->len; i++)
        is_idle = !may_use(&g_array_index(result->tallies, RyTally, i), algorithm.text);
    gboolean is_sharded = job->plan.zero > 0 && job->plan.dense_shards > 1;
    const Idle idle = {RY_COLLECTIVES_ALGORITHM, is_idle,
                       is_sharded ? "the step has no all-reduce that it can serve; gradients are "
                                    "all-reduced with plan.zero=0"
                                  : "the step has no all-reduce that it can serve"};
    note_idle(findings, job, &idle, 1);
}

static void note_idle_cluster(GArray *findings, const RyTopology *topology, const RyJob *job)
{
    const RyPlacement *placement = job->placement;
    gboolean hashes = topology->routing != RY_ROUTING_SPRAY;
    const Idle cases[] = {
        {RY_COLLECTIVES_QUEUE_PAIRS, !hashes && topology->queue_pairs > 1,
         "spray already uses every path"},
        {RY_COLLECTIVES_WINDOW, !topology->has_distance,
         "it limits connections over a distance, and no tier or cable has one"},
        {RY_NVLINK_RACKS, !topology->racks, "no rack ends in the middle of an NVLink domain"},
        {RY_FABRIC_RADIX, topology->cabling != NULL, "the cables say how many ports a switch has"},
        {RY_PLACEMENT_POLICY,
         placement->request.policy == RY_POLICY_SPREAD &&
             ry_placement_island_count(placement, topology) == 1,
         "the job's nodes are in one island"},
        {RY_PLACEMENT_ISLANDS,
         placement->named_islands > 1 &&
             ry_placement_island_count(placement, topology) < placement->named_islands,
         "it gives more nodes than the job needs, and an island that it names gets no rank"},
    };
    note_idle(findings, job, cases, G_N_ELEMENTS(cases));
}

void ry_no_effect_note(GArray *findings, const RyJobResult *result)
{
    const RyJob *job = result->job;
    note_idle_plan(findings, job);
    note_idle_recompute(findings, job);
    note_idle_offload(findings, job);
    note_idle_training(findings, job);
    note_idle_model(findings, job);
    note_idle_software(findings, job);
    note_idle_algorithm(findings, result);
    note_idle_cluster(findings, job->topology, job);
}
