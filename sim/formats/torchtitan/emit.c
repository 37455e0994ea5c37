#include "formats/torchtitan/emit.h"

#include "base/error.h"
#include "base/numbers.h"
#include "formats/remarks.h"
#include "formats/torchtitan/flags.h"
#include "formats/torchtitan/recipe.h"
#include "formats/torchtitan/stages.h"
#include "plan/groups.h"
#include "plan/schedule.h"
#include "scenario/path.h"
#include "scenario/resolve.h"
#include "workload/layout.h"

#define PROFILE "torchtitan"
#define NEXT_LINE " \\\n    "

static void add(GString *out, RyTitanFlagId id, const char *value)
{
    const char *names = RY_TITAN_FLAGS[id].names;
    g_autofree char *name = g_strdelimit(g_strndup(names, strcspn(names, "|")), "-", '_');
    g_string_append_printf(out, NEXT_LINE "--%s%s%s", name, *value ? " " : "", value);
}

static void add_count(GString *out, RyTitanFlagId id, double count)
{
    g_autofree char *text = g_strdup_printf("%.0f", count);
    add(out, id, text);
}

/* A negation keeps its dashes: with underscores, a list before it takes it for one more item. */
static void add_switch(GString *out, RyTitanFlagId id, gboolean is_on)
{
    g_autofree char *negations = ry_titan_negations(id);
    if (is_on)
        add(out, id, "");
    else
        g_string_append_printf(out, NEXT_LINE "--%.*s", (int)strcspn(negations, "|"), negations);
}

/* torchtitan's word for that choice of the flag's setting, or `otherwise` if it has none. */
static RyText word_for(RyTitanFlagId id, guint choice, const char *otherwise)
{
    RyText word = ry_choice_word(RY_TITAN_FLAGS[id].setting, choice);
    g_auto(GStrv) meanings = g_strsplit_set(RY_TITAN_FLAGS[id].meanings, "= ", -1);
    char **pair = meanings;
    while (*pair && !g_str_equal(pair[1], word.text))
        pair += 2;
    g_strlcpy(word.text, *pair ? *pair : otherwise, sizeof word.text);
    return word;
}

static void add_training(const RyPlannedJob *job, GString *out)
{
    const RyModel *model = job->model;
    const RyPlan *plan = job->plan;
    add_count(out, RY_TITAN_SEQ, model->seq);
    add_count(out, RY_TITAN_MICROBATCH_TOKENS, (double)plan->micro_batch * model->seq);
    add_count(out, RY_TITAN_STEP_TOKENS, (double)plan->global_batch * model->seq);
    add(out, RY_TITAN_PRECISION, word_for(RY_TITAN_PRECISION, model->precision, "bfloat16").text);
    add_switch(out, RY_TITAN_NO_GRAPHS,
               job->platform->stack.graphs != RY_GRAPHS_STEP || plan->pp > 1 ||
                   (plan->ep > 1 && plan->dispatcher != RY_DISPATCH_HYBRIDEP));
    if (plan->offloads_optimizer)
        add_switch(out, RY_TITAN_OFFLOAD, TRUE);
    if (ry_model_asks_narrow_moments(model))
        add(out, RY_TITAN_MOMENTS, word_for(RY_TITAN_MOMENTS, RY_MOMENTS_BF16, "").text);
    if (model->mtp_layers == 0)
        add_count(out, RY_TITAN_LOSS_CHUNKS, job->platform->stack.loss_chunks);
}

/* The shard degree is 1 only where nothing is to be sharded, and otherwise -1, for the rest. */
static void add_degrees(const RyPlannedJob *job, GString *out)
{
    const RyPlan *plan = job->plan;
    gboolean is_whole = plan->zero == 0 || (plan->zero == 1 && plan->dp * plan->cp == 1);
    guint replicate = (guint)ry_gcd(plan->dp, ry_plan_shard_copies(plan));
    add_count(out, RY_TITAN_REPLICATE, is_whole ? plan->dp : replicate);
    add_count(out, RY_TITAN_SHARD, is_whole ? 1 : -1);
    if (is_whole ? plan->pp == 1 : plan->zero < 3)
        add(out, RY_TITAN_RESHARD, "never");
    else if (!is_whole && plan->pp > 1)
        add(out, RY_TITAN_RESHARD, "always");
    add_count(out, RY_TITAN_TP, plan->tp);
    if (plan->tp > 1)
        add_switch(out, RY_TITAN_SEQUENCE_PARALLEL, plan->sequence_parallel);
    add_count(out, RY_TITAN_CP, plan->cp);
    if (job->model->moe.experts > 0)
        add_count(out, RY_TITAN_EP, plan->ep);
    add_count(out, RY_TITAN_PP, plan->pp);
}

/* Unless torchtitan cannot be brought to cut the stages so by itself. */
static gboolean add_cut(const RyPlan *plan, RyTitanCut cut, const guint *layers, GString *out)
{
    guint stages = ry_schedule_stage_count(plan);
    guint each = ry_titan_cut_by(cut, stages);
    if (!ry_titan_cut_is_sound(cut, stages) ||
        (plan->chunks > 2 && ry_titan_cut_by(cut, each) != stages))
        return FALSE;
    for (guint stage = 0; stage < stages; stage++)
        if (layers[stage] != ry_titan_cut_layers(cut, stages, stage))
            return FALSE;
    add_count(out, RY_TITAN_FIRST_LESS, cut.first_less);
    add_count(out, RY_TITAN_LAST_LESS, cut.last_less);
    if (plan->chunks > 2)
        add_count(out, RY_TITAN_STAGE_LAYERS, each);
    return TRUE;
}

static void add_modules(guint stages, const guint *layers, GString *out)
{
    add(out, RY_TITAN_STAGE_MODULES, "");
    for (guint stage = 0, layer = 0; stage < stages; stage++) {
        g_autoptr(GString) names = g_string_new(stage == 0 ? ",tok_embeddings" : "");
        for (guint i = 0; i < layers[stage]; i++)
            g_string_append_printf(names, ",layers.%u", layer++);
        if (stage + 1 == stages)
            g_string_append(names, ",norm,lm_head");
        g_string_append_printf(out, NEXT_LINE "    %s", names->len ? names->str + 1 : "nothing");
    }
}

static void add_pipeline(const RyPlannedJob *job, const guint *layers, GString *out)
{
    const RyPlan *plan = job->plan;
    add(out, RY_TITAN_SCHEDULE,
        word_for(RY_TITAN_SCHEDULE, ry_schedule_choice(plan->schedule), "1F1B").text);
    add_count(out, RY_TITAN_MICROBATCHES, plan->microbatches);
    for (guint ends = 0; ends < 4; ends++)
        if (add_cut(plan, (RyTitanCut){job->model->layers, ends / 2, ends % 2}, layers, out))
            return;
    add_modules(ry_schedule_stage_count(plan), layers, out);
}

static void add_layers(const RyPlannedJob *job, GString *out)
{
    const RyPlan *plan = job->plan;
    gboolean compiles = job->platform->stack.is_compiled;
    add_switch(out, RY_TITAN_COMPILE, compiles);
    if (compiles)
        add(out, RY_TITAN_COMPONENTS, "model,loss");
    add_switch(out, RY_TITAN_TP_OVERLAP, compiles && plan->tp_overlap && plan->tp > 1);
    g_string_append_printf(out, NEXT_LINE "activation-checkpoint:%s\n",
                           word_for(RY_TITAN_RECOMPUTE, plan->recompute, "selective").text);
}

static guint gpus_per_launcher(const RyScenario *settings)
{
    guint gpus = ry_count(settings, RY_PLAN_GPUS);
    guint node = ry_count(settings, RY_NODE_GPUS);
    return gpus < node ? gpus : (guint)ry_gcd(gpus, node);
}

static void add_launcher(const RyScenario *settings, GString *out)
{
    guint each = gpus_per_launcher(settings);
    guint nodes = ry_count(settings, RY_PLAN_GPUS) / each;
    g_string_append_printf(out,
                           "export PYTORCH_ALLOC_CONF=expandable_segments:True\n"
                           "torchrun --nnodes %u --nproc_per_node %u",
                           nodes, each);
    g_string_append(
        out, nodes == 1
                 ? " --standalone"
                 : " --node_rank \"${NODE_RANK:-${SLURM_PROCID:-${SLURM_NODEID:?set "
                   "NODE_RANK}}}\"" NEXT_LINE
                   "--master_addr \"${MASTER_ADDR:?}\" --master_port \"${MASTER_PORT:-29500}\"");
}

/* Where the command launches, but does not do quite what was simulated. */
static void write_caveats(const RyScenario *settings, const RyPlannedJob *job, GString *out)
{
    const RyPlan *plan = job->plan;
    gboolean is_placed = ry_count(settings, RY_PLACEMENT_POLICY) != RY_POLICY_PACKED;
    for (RySetting s = RY_PLACEMENT_NODES; s <= RY_PLACEMENT_RANK_MAP; s++)
        is_placed |= ry_is_set(settings, s);
    const struct {
        gboolean holds;
        const char *text;
    } caveats[] = {
        {ry_is_given(settings, RY_SOFTWARE_RELEASE),
         "Time and memory were simulated for software.release, whose flags may differ."},
        {is_placed, "Number the nodes as 'railyard ranks' lists them; no flag places ranks."},
        {gpus_per_launcher(settings) < MIN(plan->gpus, ry_count(settings, RY_NODE_GPUS)),
         "The job was simulated on full nodes and a part of one; here each node takes as many."},
        {plan->zero == 2 && plan->pp == 1 && plan->microbatches > 1 && plan->dense_shards > 1 &&
             !job->platform->stack.has_fp32_shards,
         "FSDP gathers the weights for each microbatch, where the simulation did once a step."},
        {plan->offloads_optimizer,
         "FSDP offloads weights and gradients with the optimizer, which was not simulated."},
        {job->model->moe.experts > 0 && plan->dispatcher == RY_DISPATCH_HYBRIDEP &&
             job->platform->stack.graphs != RY_GRAPHS_NONE,
         "HybridEP has room only for the simulated load, and drops tokens beyond it; moe.skew "
         "gives it more."},
        {job->model->mtp_layers > 0 && job->platform->stack.loss_chunks > 1,
         "With prediction layers the loss is not chunked; simulate software.loss-chunks=1."},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(caveats); i++)
        if (caveats[i].holds)
            g_string_append_printf(out, "# %s\n", caveats[i].text);
}

static void write_header(const RyScenario *settings, const RyPlannedJob *job, gboolean is_foreign,
                         GString *out)
{
    g_autofree char *name = g_strescape(job->model->name ? job->model->name : "the model", NULL);
    g_string_append_printf(out,
                           "#!/bin/bash\n"
                           "# Trains %s on %u GPU%s, with torchtitan's flags of August 2026.\n"
                           "# Run it from torchtitan's folder%s.\n",
                           name, job->plan->gpus, job->plan->gpus == 1 ? "" : "s",
                           gpus_per_launcher(settings) < job->plan->gpus
                               ? " on each node, with NODE_RANK and MASTER_ADDR set"
                               : "");
    if (is_foreign)
        g_string_append(out, "# Time and memory were simulated for another stack; for this one, "
                             "set software.profile=torchtitan.\n");
    g_autoptr(GPtrArray) refusals = ry_framework_refusals(job);
    for (guint i = 0; i < refusals->len; i++)
        g_string_append_printf(out, "# Cannot launch: %s\n", (char *)refusals->pdata[i]);
    if (refusals->len > 0)
        g_string_append(out,
                        "# So this is only the nearest command, and torchtitan may refuse it.\n");
    write_caveats(settings, job, out);
}

static gboolean has_flag(RySetting setting)
{
    for (RyTitanFlagId id = 0; id < RY_TITAN_FLAG_COUNT; id++)
        if (RY_TITAN_FLAGS[id].setting == setting)
            return TRUE;
    return FALSE;
}

/* For what the user said of the simulation, and not of the launch. Another stack's settings would
 * mean nothing under this one. */
static void write_remarks(const RyScenario *settings, gboolean is_foreign, GString *out)
{
    for (RySetting setting = 0; setting < RY_SETTING_NONE; setting++) {
        RyElementKind element = ry_setting_spec(setting)->element;
        gboolean is_kept = setting == RY_PLAN_HEADROOM || element == RY_ELEMENT_COLLECTIVES ||
                           (element == RY_ELEMENT_SOFTWARE && !is_foreign && !has_flag(setting));
        if (!is_kept || !ry_is_given(settings, setting) ||
            (setting == RY_SOFTWARE_PROFILE && g_str_equal(ry_text(settings, setting), PROFILE)))
            continue;
        g_autofree char *remark = ry_remark_new(settings, setting);
        g_string_append_printf(out, "%s\n", remark);
    }
}

/* Makes them those of the bundled profile, but for what the user set. */
static void take_bundled(const RyScenario *settings, RyFramework *framework, RyStack *stack,
                         gboolean is_foreign)
{
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    ry_path_set(scenario, "software.profile", PROFILE, "--emit", NULL);
    g_autoptr(GPtrArray) jobs = ry_resolve(scenario, RY_NEED_CLUSTER, NULL);
    *framework = ry_framework_read(jobs->pdata[0]);
    if (is_foreign && !ry_is_given(settings, RY_SOFTWARE_COMPILE))
        stack->is_compiled = ry_flag(jobs->pdata[0], RY_SOFTWARE_COMPILE);
    if (is_foreign && !ry_is_given(settings, RY_SOFTWARE_LOSS_CHUNKS))
        stack->loss_chunks = ry_count(jobs->pdata[0], RY_SOFTWARE_LOSS_CHUNKS);
}

gboolean ry_titan_emit(const RyScenario *settings, const RyPlannedJob *simulated,
                       const char *comments, GString *out, GError **error)
{
    if (simulated->model->layers == 0)
        return ry_refuse(error, "--emit torchtitan needs a model, and this workload is timed "
                                "stages; use --emit xml");
    g_autofree guint *layers = ry_layout_new(simulated->model, simulated->plan, error);
    if (!layers)
        return FALSE;
    RyFramework framework = *simulated->framework;
    RyPlatform platform = *simulated->platform;
    gboolean is_foreign = framework.id != RY_TORCHTITAN;
    if (is_foreign || ry_is_given(settings, RY_SOFTWARE_RELEASE))
        take_bundled(settings, &framework, &platform.stack, is_foreign);
    RyPlannedJob job = *simulated;
    job.framework = &framework;
    job.platform = &platform;

    write_header(settings, &job, is_foreign, out);
    g_string_append_printf(out, "%sset -euo pipefail\n", comments);
    write_remarks(settings, is_foreign, out);
    g_autofree char *config = ry_titan_recipe_write(settings, &job, out);
    add_launcher(settings, out);
    g_string_append_printf(out, NEXT_LINE "-m torchtitan.train %s", config);
    add_training(&job, out);
    add_degrees(&job, out);
    if (job.plan->pp > 1)
        add_pipeline(&job, layers, out);
    add_layers(&job, out);
    return TRUE;
}
