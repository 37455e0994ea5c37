#include "formats/torchtitan/recipe.h"

#include "base/units.h"
#include "formats/remarks.h"
#include "formats/torchtitan/models.h"

#define LAYERS "fqns=[\"attention\", \"feed_forward\", \"shared_experts\"], "

typedef struct {
    const RyScenario *settings;
    const RyPlannedJob *job;
    const RyTitanFlavour *flavour; /* NULL if the user must register the job's configuration */
    RyPrecision precision;         /* of its converters; bf16 for none */
    RyFp8Recipe fp8_recipe;
    RyDispatcher dispatcher;
} Recipe;

static void remark(const Recipe *recipe, RySetting setting, GString *out)
{
    g_autofree char *value = ry_value_format(setting, ry_value(recipe->settings, setting));
    if (!ry_is_set(recipe->settings, setting) ||
        g_strcmp0(value, ry_setting_spec(setting)->fallback) == 0)
        return;
    g_autofree char *line = ry_remark_new(recipe->settings, setting);
    g_string_append_printf(out, "%s\n", line);
}

/* For the importer, which reads no Python. */
static void remark_config(const Recipe *recipe, GString *out)
{
    gboolean is_bundled = recipe->flavour && recipe->flavour->workload;
    if (is_bundled) {
        g_autofree char *line = ry_remark_of_text(RY_MODEL_NAME, recipe->flavour->workload);
        g_string_append_printf(out, "%s\n", line);
    }
    for (RySetting s = 0; s < RY_SETTING_NONE; s++)
        if (is_bundled ? s == RY_MODEL_MTP_LAYERS : ry_titan_is_shape(s))
            remark(recipe, s, out);
    remark(recipe, RY_TRAINING_OPTIMIZER, out);
    if (recipe->precision != RY_BF16)
        remark(recipe, RY_TRAINING_PRECISION, out);
    if (recipe->fp8_recipe == RY_FP8_MX)
        remark(recipe, RY_TRAINING_FP8_RECIPE, out);
    if (recipe->dispatcher != RY_DISPATCH_ALLTOALL)
        remark(recipe, RY_PLAN_DISPATCHER, out);
}

/* The nearest that torchtitan ships: of the flavour if it can be, and so of its vocabulary. */
static const RyTitanConfig *nearest_config(const Recipe *recipe, gboolean *is_exact)
{
    const RyTitanConfig *nearest = NULL;
    const RyTitanConfig *config = NULL;
    guint best = 0;
    for (guint i = 0; (config = ry_titan_config_at(i)); i++) {
        gboolean has_module = g_str_equal(config->module, recipe->flavour->module);
        /* A quantized one needs torchao. */
        if (config->precision != RY_BF16 && recipe->precision == RY_BF16)
            continue;
        gboolean has_flavour = has_module && g_str_equal(config->flavour, recipe->flavour->name);
        gboolean has_all = has_flavour && config->precision == recipe->precision &&
                           config->recipe == recipe->fp8_recipe;
        if ((guint)(has_module + has_flavour + has_all) <= best)
            continue;
        best = (guint)(has_module + has_flavour + has_all);
        nearest = config;
        *is_exact = has_all;
    }
    return nearest;
}

static void write_converters(const Recipe *recipe, GString *out)
{
    const char *linear = "NVFP4LinearConverter.Config(" LAYERS;
    const char *experts = NULL;
    if (recipe->fp8_recipe == RY_FP8_MX) {
        linear = "MXFP8LinearConverter.Config(" LAYERS;
        experts = "MXFP8GroupedExpertsConverter.Config(pad_multiple=128, ";
    } else if (recipe->precision == RY_FP8) {
        linear = "Float8LinearConverter.Config(filter_fqns=[\"lm_head\", \"router.gate\"], ";
        experts = "Float8GroupedExpertsConverter.Config(";
    }
    const char *const converters[] = {linear, recipe->job->model->moe.experts ? experts : NULL,
                                      NULL};
    g_string_append(out, "        converters=[\n");
    for (const char *const *converter = converters; *converter; converter++)
        g_string_append_printf(out, "            quantization.%smodel_compile_enabled=%s),\n",
                               *converter,
                               recipe->job->platform->stack.is_compiled ? "True" : "False");
    g_string_append(out, "        ],\n");
}

/* The rows that are simulated, over those that HybridEP allocates by default: all that a rank's
 * experts would get if every token chose them. */
static double capacity_factor(const RyPlannedJob *job)
{
    const RyMoe *moe = &job->model->moe;
    double most = MIN((double)moe->experts, (double)job->plan->ep * moe->top_k);
    return MIN(moe->skew * moe->top_k / most, 1);
}

static void write_function(const Recipe *recipe, const RyTitanConfig *base, GString *out)
{
    const RyModel *model = recipe->job->model;
    g_string_append_printf(out,
                           "from torchtitan.components import quantization\n"
                           "from torchtitan.models.%s import config_registry, model_registry\n\n\n"
                           "def job():\n"
                           "    config = config_registry.%s()\n"
                           "    config.model_spec = model_registry(\n"
                           "        \"%s\",\n",
                           base->module, base->name, recipe->flavour->name);
    if (recipe->dispatcher != RY_DISPATCH_ALLTOALL)
        g_string_append_printf(out, "        moe_comm_backend=\"%s\",\n",
                               ry_choice_word(RY_PLAN_DISPATCHER, recipe->dispatcher).text);
    if (model->mtp_layers > 0)
        g_string_append_printf(out, "        num_mtp_layers=%u,\n", model->mtp_layers);
    if (recipe->precision != RY_BF16)
        write_converters(recipe, out);
    g_string_append(out, "    )\n");
    if (model->mtp_layers > 0)
        g_string_append_printf(
            out, "    config.loss = config_registry.MTPLoss.Config(global_vocab_size=%u)\n",
            model->vocab);
    gboolean is_long = model->seq > recipe->flavour->longest_seq;
    gboolean never_waits = recipe->dispatcher == RY_DISPATCH_HYBRIDEP &&
                           recipe->job->platform->stack.graphs != RY_GRAPHS_NONE;
    if (is_long || never_waits)
        g_string_append_printf(out,
                               "    model = config.model_spec.model\n"
                               "    for layer in model.layers%s:\n",
                               model->mtp_layers > 0 ? " + model.mtp_layers" : "");
    if (is_long)
        g_string_append_printf(out, "        layer.attention.rope.max_context_length = %u\n",
                               model->seq);
    if (never_waits)
        g_string_append_printf(out,
                               "        if layer.moe:\n"
                               "            layer.moe.routed_experts.token_dispatcher."
                               "non_blocking_capacity_factor = %s\n",
                               ry_units_exact(RY_UNIT_NUMBER, capacity_factor(recipe->job)).text);
    g_string_append(out, "    return config\n");
}

static Recipe recipe_of(const RyScenario *settings, const RyPlannedJob *job)
{
    const RyModel *model = job->model;
    Recipe recipe = {settings, job, ry_titan_flavour_of(settings),
                     .precision = model->format ? model->precision : RY_BF16};
    if (model->format == ry_quantization_of(RY_FP8, RY_FP8_MX))
        recipe.fp8_recipe = RY_FP8_MX;
    if (job->plan->ep > 1 && job->plan->dispatcher != RY_DISPATCH_ALLGATHER)
        recipe.dispatcher = job->plan->dispatcher;
    /* Only its DeepSeek models, which are those with latent attention, take prediction layers. */
    if (model->optimizer != &RY_ADAM || (model->mtp_layers > 0 && model->mla.kv_rank == 0))
        recipe.flavour = NULL;
    return recipe;
}

char *ry_titan_recipe_write(const RyScenario *settings, const RyPlannedJob *job, GString *out)
{
    const Recipe recipe = recipe_of(settings, job);
    remark(&recipe, RY_MOE_SKEW, out);
    remark(&recipe, RY_PLACEMENT_POLICY, out);
    if (!recipe.flavour) {
        g_string_append(
            out,
            "# torchtitan has no configuration for this model and optimizer. Register a function "
            "that\n"
            "# returns a Trainer.Config with a chunked loss and what follows; name it in MODULE "
            "and CONFIG.\n");
        remark_config(&recipe, out);
        return g_strdup("--module \"${MODULE:?}\" --config \"${CONFIG:?}\"");
    }
    gboolean is_exact = FALSE;
    const RyTitanConfig *config = nearest_config(&recipe, &is_exact);
    if (is_exact && recipe.dispatcher == RY_DISPATCH_ALLTOALL && job->model->mtp_layers == 0 &&
        job->model->seq <= recipe.flavour->longest_seq)
        return g_strdup_printf("--module %s --config %s", config->module, config->name);
    g_string_append(
        out, "# No flag says the following, so the script writes a configuration that does.\n");
    remark_config(&recipe, out);
    g_string_append(out, "recipes=$(mktemp -d)\n"
                         "trap 'rm -r \"$recipes\"' EXIT\n"
                         "export PYTHONPATH=\"$recipes${PYTHONPATH:+:$PYTHONPATH}\"\n"
                         "cat > \"$recipes/railyard_recipe.py\" << 'PYTHON'\n");
    write_function(&recipe, config, out);
    g_string_append(out, "PYTHON\n");
    return g_strdup("--module railyard_recipe --config job");
}
