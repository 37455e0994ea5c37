#include "run/confidence.h"

#include <math.h>
#include <stdlib.h>

#include "base/names.h"
#include "run/finding.h"
#include "run/settings.h"

gboolean ry_confidence_is_known(const RyJob *job)
{
    return job->model.layers > 0 && job->validation.has_range;
}

/* NULL for any format but FP8 with scales for blocks. */
static const char *block_recipe(const RyQuantization *format)
{
    if (!format || format->precision != RY_FP8 || !format->has_block_scales)
        return NULL;
    return format->is_microscaled ? "mx" : "block";
}

/* What sets a job apart in the model, each as one word. */
static GPtrArray *traits_of(const RySetup *setup, const RyJob *job)
{
    const RyTopology *topology = setup->topology;
    const RyPlan *plan = &job->plan;
    gboolean has_experts = job->model.moe.experts > 0;
    RyText zero = ry_units_exact(RY_UNIT_COUNT, plan->zero);
    RyText precision = ry_choice_word(RY_TRAINING_PRECISION, job->model.precision);
    RyText recompute = ry_choice_word(RY_PLAN_RECOMPUTE, plan->recompute);
    RyText cp_exchange = ry_choice_word(RY_PLAN_CP_EXCHANGE, plan->cp_exchange);
    RyText dispatcher = ry_choice_word(RY_PLAN_DISPATCHER, plan->dispatcher);
    RyText routing = ry_choice_word(RY_FABRIC_ROUTING, topology->routing);
    RyText graphs = ry_choice_word(RY_SOFTWARE_CUDA_GRAPHS, job->platform.stack.graphs);
    const char *recipe = block_recipe(job->model.format);
    const RyOptimizer *optimizer = job->model.optimizer;
    const struct {
        gboolean applies;
        const char *name, *value;
    } all[] = {
        {TRUE, "gpu", topology->gpu.name},
        {job->model.precision >= RY_FP8, "precision", precision.text},
        {recipe != NULL, "fp8-recipe", recipe},
        {optimizer != &RY_ADAM, "optimizer", optimizer->name},
        {job->platform.stack.graphs != RY_GRAPHS_NONE, "cuda-graphs", graphs.text},
        {plan->pp > 1, "schedule", plan->schedule->name},
        {plan->dense_shards > 1, "zero", zero.text},
        {plan->recompute != RY_RECOMPUTE_NONE, "recompute", recompute.text},
        {TRUE, "flash-attention", job->platform.stack.fuses_attention ? "true" : "false"},
        {plan->cp > 1, "cp-exchange", cp_exchange.text},
        {has_experts, "dispatcher", dispatcher.text},
        {topology->routing != RY_ROUTING_SPRAY, "routing", routing.text},
        {plan->tp > 1, "tensor-parallelism", NULL},
        {plan->tp > topology->domain_gpus, "tensor-parallelism-across-domains", NULL},
        {plan->tp_overlap, "tp-overlap", NULL},
        {plan->moe_overlap && has_experts, "moe-overlap", NULL},
        {plan->offload_layers > 0, "offload-layers", NULL},
        {plan->offloads_optimizer, "offload-optimizer", NULL},
        {topology->gpu.power_share < 1, "power-cap", NULL},
        {plan->parameter_server, "parameter-server", NULL},
        {job->model.mla.kv_rank > 0, "latent-attention", NULL},
        {ry_model_has_attention(&job->model, RY_WINDOW_LETTER), "sliding-window", NULL},
        {ry_placement_island_count(job->placement, topology) > 1, "oversubscription", NULL},
        {setup->job_count > 1, "several-jobs", NULL},
    };
    GPtrArray *traits = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < G_N_ELEMENTS(all); i++) {
        if (!all[i].applies)
            continue;
        const char *value = all[i].value;
        g_ptr_array_add(
            traits,
            g_strdelimit(g_strconcat(all[i].name, value ? "=" : NULL, value, NULL), " \t\n", '_'));
    }
    for (RyLayerTrait trait = RY_WITH_TRANSFORMER + 1; trait < RY_LAYER_TRAIT_COUNT; trait++)
        if (ry_model_has(&job->model, trait))
            g_ptr_array_add(traits, g_strdup(ry_choice_word(RY_SOFTWARE_LAYER_KINDS, trait).text));
    return traits;
}

static GStrv validated_traits(const RyValidation *validation)
{
    return g_strsplit_set(validation->traits, " \n", -1);
}

GStrv ry_confidence_gaps(const RyValidation *validation, const RySetup *setup, const RyJob *job)
{
    g_auto(GStrv) validated = validated_traits(validation);
    g_autoptr(GPtrArray) traits = traits_of(setup, job);
    GPtrArray *gaps = g_ptr_array_new();
    for (guint i = 0; i < traits->len; i++)
        if (!g_strv_contains((const char *const *)validated, traits->pdata[i]))
            g_ptr_array_add(gaps, g_strdup(traits->pdata[i]));
    double gpus = validation->most_gpus;
    double seq = validation->longest_seq;
    if (gpus > 0 && job->plan.gpus > gpus)
        g_ptr_array_add(gaps, g_strdup_printf("more than %s GPUs", RY_COUNT_TEXT(gpus)));
    if (seq > 0 && job->model.seq > seq)
        g_ptr_array_add(gaps, g_strdup_printf("a sequence longer than %s", RY_COUNT_TEXT(seq)));
    g_ptr_array_add(gaps, NULL);
    return (GStrv)g_ptr_array_free(gaps, FALSE);
}

RyExposure ry_confidence_exposure(const RySetup *setup, const RyJobResult *result)
{
    const RyJob *job = result->job;
    /* A bubble is a wait for other stages, which spend their time as this one does. */
    double busy_s = result->step_s - result->time_s[RY_TIME_BUBBLE];
    double traffic_s = 0;
    RY_FOR_TRANSFERS (account)
        traffic_s += result->time_s[account];
    g_auto(GStrv) gaps = ry_confidence_gaps(&job->validation, setup, job);
    return (RyExposure){{[RY_DOUBT_HOST] = result->time_s[RY_TIME_HOST] / busy_s,
                         [RY_DOUBT_TRAFFIC] = traffic_s / busy_s,
                         [RY_DOUBT_EXPERTS] = job->model.moe.experts > 0,
                         [RY_DOUBT_UNVALIDATED] = *gaps != NULL}};
}

RyBand ry_confidence_expected(const RySetup *setup, const RyJobResult *result)
{
    RyExposure exposure = ry_confidence_exposure(setup, result);
    RyBand shares = ry_range_bounds(&result->job->validation.range, &exposure);
    return (RyBand){result->step_s * shares.low, result->step_s * shares.high};
}

void ry_confidence_note(GArray *findings, const RySetup *setup, const RyJob *job)
{
    if (!ry_confidence_is_known(job))
        return;
    g_auto(GStrv) gaps = ry_confidence_gaps(&job->validation, setup, job);
    g_autofree char *list = ry_names_join((const char *const *)gaps, "or");
    if (*gaps)
        ry_findings_add(
            findings, "outside-validation", RY_NOTE_FINDING,
            "No measured run behind this profile had %s, so the error may be larger than stated.",
            list);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void ry_confidence_cover(RyScenario *profile, const RySetup *setup)
{
    const RyJob *job = setup->jobs;
    RyValidation so_far = ry_validation_read(profile);
    g_auto(GStrv) validated = validated_traits(&so_far);
    g_autoptr(GPtrArray) traits = traits_of(setup, job);
    for (char **trait = validated; *trait; trait++)
        if (**trait && !g_ptr_array_find_with_equal_func(traits, *trait, g_str_equal, NULL))
            g_ptr_array_add(traits, g_strdup(*trait));
    g_ptr_array_sort(traits, by_text);
    g_ptr_array_add(traits, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)traits->pdata);
    ry_scenario_assign(profile, ry_scenario_ensure(profile, RY_ELEMENT_SOFTWARE, NULL),
                       RY_SOFTWARE_VALIDATED, text, NULL, NULL);
    ry_scenario_set_number(profile, RY_SOFTWARE_VALIDATED_GPUS,
                           fmax(so_far.most_gpus, job->plan.gpus));
    ry_scenario_set_number(profile, RY_SOFTWARE_VALIDATED_SEQ,
                           fmax(so_far.longest_seq, job->model.seq));
}
