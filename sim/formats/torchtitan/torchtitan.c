/* A scenario from the way that torchtitan is launched: one of its configurations, and flags over
 * it.
 */
#include "base/names.h"
#include "formats/launch/script.h"
#include "formats/megatron/launch.h"
#include "formats/remarks.h"
#include "formats/torchtitan/reader.h"
#include "formats/torchtitan/toml.h"
#include "scenario/xml.h"

/* The defaults of Trainer.Config, where Railyard's differ. */
static const RyTitanConfig TRAINER = {.module = "llama3",
                                      .flavour = "",
                                      .seq = 2048,
                                      .micro_batch = 8,
                                      .compiled = "model,loss",
                                      .settings =
                                          "software.profile=torchtitan software.compile=false "
                                          "software.cuda-graphs=step plan.recompute=per-op "
                                          "placement.order=tp-cp-ep-dp-pp"};

/* The launchers' flags, and those that change neither a step's time nor its memory. */
static const char HARMLESS[] =
    "^(world-size|m|u|n|N|np|nnodes|nodes|ntasks|ntasks-per-node|gres|gpus-per-node|nproc-per-node|"
    "node-rank|master-(addr|port)|rdzv-.*|standalone|local-ranks-filter|role|tee|max-restarts|"
    "log-dir|hf-assets-path|dump-folder|"
    "(checkpoint|metrics|lr-scheduler|profiler|profiling|validator|validation|dataloader)\\..*|"
    "job\\.(dump-folder|description|print-.*|save-config-file)|"
    "model\\.(hf-assets-path|tokenizer-path|print-after-conversion)|"
    "training\\.(steps|warmup-steps|max-norm|gc-freq|seed|dataset.*|dataloader\\..*|"
    "mixed-precision-reduce)|"
    "optimizer\\.(lr|beta[12]|eps|weight-decay|param-groups\\.\\d+\\.optimizer-kwargs\\..*)|"
    "comm\\.(.*-timeout-seconds|trace-buf-size|save-traces-.*)|"
    "debug\\.(no-)?(seed|print-config|save-config-file|enable-structured-logging|"
    "moe-force-load-balance)|"
    "loss\\.loss-fn\\.global-vocab-size)$";

/* Flags that change the model's shape, as its norm and its kernels do not. Only a fork or a
 * configuration of one's own has them, so what they mean is not known. */
static const char RESHAPING[] = "^model(-spec|-args|-config)?\\.(?!norm-type|.*(eps|backend)$)";

static guint relevance(const char *command)
{
    static const char *const SIGNS[] = {"torchtitan.train", "torchtitan/train.py", "--parallelism.",
                                        "--training.",      "--job.config",        "--module"};
    guint count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        count += strstr(command, SIGNS[i]) != NULL;
    return count;
}

static const RyLaunchProgram PROGRAM = {
    "torchtitan", relevance, "--module and --config; expected a launch script or a command line"};

static gboolean has_outside_comments(const char *text, const char *sign)
{
    g_autofree char *pattern = g_strconcat("^[^#\\n]*?(", sign, ")", NULL);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static gboolean recognises(const char *text)
{
    return !strchr("<{", text[strspn(text, " \t\n")]) &&
           (ry_titan_is_toml(text) ||
            has_outside_comments(text, "torchtitan[./]train\\b|--parallelism\\.|--job\\.config") ||
            (has_outside_comments(text, "run_(llama_)?train\\.sh") &&
             !ry_megatron_recognises(text)));
}

/* Writes as flags, on the same lines, the subcommand and what torchtitan's own script passes on. */
static char *spell_as_flags(const char *text)
{
    GString *script = g_string_new(text);
    g_string_replace(script, "activation-checkpoint:", "--activation_checkpoint.mode=", 0);
    g_string_replace(script, "activation_checkpoint:", "--activation_checkpoint.mode=", 0);
    g_string_replace(script, "run_llama_train.sh", "run_train.sh", 0);
    g_string_replace(script, "run_train.sh",
                     "run_train.sh --nproc_per_node=${NGPU:-8} --module=${MODULE:-llama3} "
                     "--config=${CONFIG:-llama3_debugmodel} --job.config_file=${CONFIG_FILE:-}",
                     0);
    return g_string_free(script, FALSE);
}

static gboolean is_of_old_release(const RyLaunch *launch)
{
    for (RyTitanFlagId id = 0; id < RY_TITAN_FLAG_COUNT; id++) {
        const char *names = RY_TITAN_FLAGS[id].names;
        const char *old = id >= RY_TITAN_FIRST_OLD_FLAG ? names : strchr(names, '|');
        const RyArgument *argument = old ? ry_launch_find(launch, old + (*old == '|')) : NULL;
        if (argument && (*argument->value || id != RY_TITAN_CONFIG_FILE))
            return TRUE;
    }
    return FALSE;
}

static const char *value_of(const RyLaunch *launch, RyTitanFlagId id)
{
    const RyArgument *argument = ry_launch_find(launch, RY_TITAN_FLAGS[id].names);
    return argument ? argument->value : "";
}

/* The bare defaults unless torchtitan ships it. A TOML file stands for the function that replaced
 * it. */
static const RyTitanConfig *find_config(const RyLaunch *launch)
{
    const char *file = value_of(launch, RY_TITAN_CONFIG_FILE);
    const char *base = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    const char *text = *file ? base : value_of(launch, RY_TITAN_CONFIG);
    g_autofree char *name = g_strdelimit(g_strndup(text, strcspn(text, " ")), ".", '_');
    const RyTitanConfig *config = NULL;
    for (guint i = 0; (config = ry_titan_config_at(i)); i++) {
        g_autofree char *own = g_strconcat(config->name, *file ? "_toml" : "", NULL);
        g_autofree char *module = g_strdup_printf(
            "^(torchtitan\\.models\\.)?%s(\\.config_registry)?( |$)", config->module);
        if (g_str_equal(own, name) &&
            (*file ||
             g_regex_match_simple(module, value_of(launch, RY_TITAN_MODULE), G_REGEX_RAW, 0)))
            return config;
    }
    return &TRAINER;
}

static void miss_model(RyTranslation *t, gboolean has_flavour)
{
    RyTitanFlagId id = has_flavour                                  ? RY_TITAN_FLAVOUR
                       : *value_of(t->launch, RY_TITAN_CONFIG_FILE) ? RY_TITAN_CONFIG_FILE
                                                                    : RY_TITAN_CONFIG;
    g_autofree char *word = ry_titan_word(t, id);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; ry_titan_config_at(i); i++)
        g_ptr_array_add(names, (char *)ry_titan_config_at(i)->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = ry_names_hint(word ? word : "", (const char *const *)names->pdata);
    if (t->missing->len == 0)
        ry_translation_refuse(
            t, RY_TITAN_FLAGS[id].names,
            "the model of --%s '%.60s' is not known%s%s\nFor one of your own, name a "
            "bundled workload, as in --set model.name=llama3-8b, or set model.layers and the "
            "rest of its shape",
            RY_TITAN_FLAGS[id].names, word ? word : "", has_flavour ? "" : "; ",
            has_flavour ? "" : hint);
}

/* A bundled name from the user replaces the flavour, but one in a remark only labels it. */
static void read_model(RyTranslation *t, const RyTitanConfig *config, const RyScenario *remarks)
{
    RyImport *import = t->import;
    g_autofree char *module = ry_titan_word(t, RY_TITAN_MODEL);
    g_autofree char *name = ry_titan_word(t, RY_TITAN_FLAVOUR);
    const RyTitanFlavour *flavour =
        ry_titan_flavour_named(module ? module : config->module, name ? name : config->flavour);
    const char *workload = ry_text(import->given, RY_MODEL_NAME);
    const char *xml = workload ? ry_bundle_find(RY_BUNDLE_WORKLOADS, workload) : NULL;
    if (flavour && (!xml || ry_is_set(remarks, RY_MODEL_NAME)))
        ry_titan_put_model(import->scenario, flavour, import->name);
    else if (xml)
        ry_xml_read(import->scenario, RY_BUNDLE_WORKLOADS, workload, xml, NULL);
    else if (!ry_is_set(import->given, RY_MODEL_LAYERS))
        miss_model(t, name != NULL);
}

static void read_config(RyTranslation *t, const RyTitanConfig *config)
{
    RyImport *import = t->import;
    ry_titan_put_settings(import->scenario, TRAINER.settings, import->name);
    ry_titan_put_settings(import->scenario, config->settings, import->name);
    if (config->precision == RY_FP8) {
        ry_translation_put(t, "", RY_TRAINING_PRECISION, "fp8");
        ry_translation_put(t, "", RY_TRAINING_FP8_RECIPE,
                           ry_choice_word(RY_TRAINING_FP8_RECIPE, config->recipe).text);
    }
    if (config == &TRAINER && !g_str_has_prefix(import->text, RY_TITAN_TOML_COMMAND))
        ry_import_note(import, "its configuration is not read, so torchtitan's defaults stand for "
                               "what flags and comments leave out");
    else if (*value_of(t->launch, RY_TITAN_CONFIG_FILE))
        ry_import_note(import,
                       "the TOML file is not read, but taken to say what torchtitan's %s does",
                       config->name);
}

static void read_precision(RyTranslation *t)
{
    /* Quantized layers take their inputs in bf16, so saying that leaves them quantized. */
    RyPrecision precision = ry_count(t->import->scenario, RY_TRAINING_PRECISION);
    if ((precision != RY_FP8 && precision != RY_FP4) ||
        !ry_translation_is(t, RY_TITAN_ROW(RY_TITAN_PRECISION), "bfloat16"))
        ry_titan_read(t, RY_TITAN_PRECISION);
    ry_titan_read(t, RY_TITAN_FLOAT8);
    ry_titan_read(t, RY_TITAN_MOMENTS);
    g_auto(GStrv) converters = ry_translation_words(t, RY_TITAN_ROW(RY_TITAN_CONVERTERS));
    if (!converters)
        return;
    gboolean has_mx = ry_words_have(converters, "mx");
    gboolean has_fp8 = has_mx || ry_words_have(converters, "float8");
    ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_CONVERTERS), has_fp8 ? "fp8" : "bf16");
    if (has_mx)
        ry_translation_put(t, RY_TITAN_FLAGS[RY_TITAN_CONVERTERS].names, RY_TRAINING_FP8_RECIPE,
                           "mx");
    if (!has_fp8 && *converters)
        ry_import_note(t->import, "the converters of --model.converters are not modelled");
}

static void read_software(RyTranslation *t, const RyTitanConfig *config, gboolean is_old)
{
    if (is_old) {
        ry_import_note(t->import, "these flags are an earlier release's; say which, as in --set "
                                  "software.release=2025-06");
        ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_NO_GRAPHS), "none");
    }
    ry_titan_read(t, RY_TITAN_NO_GRAPHS);
    ry_titan_read(t, RY_TITAN_LOSS_CHUNKS);
    ry_titan_read(t, RY_TITAN_COMPILE);
    const char *given = ry_translation_text(t, RY_TITAN_ROW(RY_TITAN_COMPONENTS));
    const char *parts = given ? given : config->compiled;
    gboolean has_model = strstr(parts, "model") != NULL;
    gboolean has_loss = strstr(parts, "loss") != NULL;
    if (!ry_flag(t->import->scenario, RY_SOFTWARE_COMPILE) || (has_model && has_loss))
        return;
    ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_COMPONENTS), has_model ? "true" : "false");
    ry_translation_put(t, RY_TITAN_FLAGS[RY_TITAN_COMPONENTS].names, RY_SOFTWARE_FUSED_LOSS,
                       has_loss ? "always" : "never");
}

static void note_unread(RyTranslation *t)
{
    RyImport *import = t->import;
    const RyLaunch *launch = t->launch;
    g_autoptr(GString) rows = g_string_new(NULL);
    for (RyTitanFlagId id = 0; id < RY_TITAN_FLAG_COUNT; id++) {
        g_autofree char *negations = ry_titan_is_switch(id) ? ry_titan_negations(id) : NULL;
        g_string_append_printf(rows, "%s|%s|", RY_TITAN_FLAGS[id].names,
                               negations ? negations : "");
    }
    g_auto(GStrv) known = g_strsplit(rows->str, "|", -1);
    g_autoptr(GRegex) harmless = g_regex_new(HARMLESS, G_REGEX_RAW, 0, NULL);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(launch->arguments), (GCompareFunc)strcmp);
    g_autoptr(GString) list = g_string_new(NULL);
    for (const GList *name = names; name; name = name->next) {
        if (ry_words_have(known, name->data) || g_regex_match(harmless, name->data, 0, NULL))
            continue;
        if (g_regex_match_simple(RESHAPING, name->data, G_REGEX_RAW, 0))
            ry_translation_refuse(
                t, name->data,
                "--%.80s changes the model, and is not read; leave it out, and give the "
                "shape with --set, as in --set model.layers=16",
                (char *)name->data);
        g_string_append_printf(list, "%s--%s", list->len ? ", " : "", (char *)name->data);
    }
    if (list->len > 0)
        ry_import_note(import, "not read, though time or memory may depend on them: %s", list->str);
}

/* `remarks` are the script's, which the import takes as given. */
static gboolean translate(RyImport *import, const RyScenario *remarks, GError **error)
{
    g_auto(RyLaunch) launch = {0};
    if (!ry_launch_read_script(&launch, &PROGRAM, import, error))
        return FALSE;
    g_autoptr(GString) missing = g_string_new(NULL);
    RyTranslation t = {.import = import, .launch = &launch, .missing = missing};
    gboolean is_old = is_of_old_release(&launch);
    const RyTitanConfig *config = find_config(&launch);
    read_model(&t, config, remarks);
    read_config(&t, config);
    ry_scenario_overlay(import->scenario, remarks, RY_ELEMENT_SCENARIO);
    read_precision(&t);
    read_software(&t, config, is_old);
    ry_titan_read_plan(&t, config, is_old);
    note_unread(&t);
    if (import->wanted == RY_ELEMENT_SCENARIO && !ry_import_is_given_cluster(import))
        ry_import_note(import, "the flags say nothing of the cluster; give one with --topology");
    return ry_translation_finish(&t, error);
}

static gboolean read_launch(RyImport *import, GError **error)
{
    g_autoptr(RyScenario) remarks = ry_scenario_new();
    RyImport own = *import;
    own.scenario = remarks;
    g_autoptr(RyScenario) given = ry_remarks_read(&own, error);
    own.scenario = import->scenario;
    own.given = given;
    g_autofree char *script = !given ? NULL
                              : ry_titan_is_toml(import->text)
                                  ? ry_titan_toml_command(import->name, import->text, error)
                                  : spell_as_flags(import->text);
    own.text = script;
    return script && translate(&own, remarks, error);
}

const RyImporter RY_IMPORT_TORCHTITAN = {
    "torchtitan",        "A torchtitan launch script, command line or TOML file, as a scenario",
    RY_ELEMENT_SCENARIO, recognises,
    read_launch,         .takes_variables = TRUE};
