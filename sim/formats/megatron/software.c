/* The stack that Megatron's arguments show: its age, its fork and its kernels. */
#include "base/units.h"
#include "formats/megatron/reader.h"

/* A log lists a flag of its time even when that is off. */
static gboolean is_before_core(const RyTranslation *t)
{
    return ry_launch_find(t->launch, RY_NAMES(RETIRED)) || ry_megatron_is_deepspeed(t);
}

static void read_profile(RyTranslation *t)
{
    if (ry_is_set(t->import->given, RY_SOFTWARE_PROFILE))
        return;
    if (ry_translation_is_on(t, "deepspeed", RY_SOFTWARE_PROFILE)) {
        ry_translation_put(t, RY_ROW(DEEPSPEED), "megatron-deepspeed");
    } else if (is_before_core(t)) {
        ry_translation_put(t, RY_ROW(RETIRED), "megatron-2022");
        ry_import_note(t->import,
                       "the flags are from before Megatron Core, so the profile is megatron-2022");
    }
}

/* Transformer Engine's attention is fused unless told otherwise, or in fp32. Of Megatron's own
 * layers, only those from before Core heed --use-flash-attn. */
static void read_attention_kernel(RyTranslation *t)
{
    const RySetting flash = RY_SOFTWARE_FLASH_ATTENTION;
    gboolean has_engine = ry_translation_is(t, RY_ROW(LAYER_LIBRARY), "transformer_engine");
    gboolean is_local = ry_translation_is(t, RY_ROW(LAYER_LIBRARY), "local") ||
                        ry_translation_is(t, RY_ROW(LAYER_SPEC), "local");
    gboolean is_core = ry_translation_is(t, RY_ROW(LEGACY_LAYERS), "false") ||
                       (ry_launch_find(t->launch, RY_NAMES(ATTENTION_BACKEND)) &&
                        !ry_translation_is_on(t, RY_ROW(LEGACY_LAYERS)));
    gboolean asks = ry_translation_is_on(t, RY_ROW(FLASH)) && !(is_local && is_core);
    if (ry_translation_count(t, RY_TRAINING_PRECISION, RY_BF16) == RY_FP32)
        ry_translation_put(t, "", flash, "false");
    else if (is_local || is_before_core(t))
        ry_translation_put(t, asks ? RY_NAMES(FLASH) : RY_NAMES(LAYER_LIBRARY), flash,
                           asks || (has_engine && !is_local) ? "true" : "false");
    if (is_local)
        ry_translation_put(t, RY_NAMES(LAYER_LIBRARY), RY_SOFTWARE_FUSED_NORMS, "false");
    ry_megatron_read_flag(t, RY_FLAG_ATTENTION_BACKEND);
    /* A site's profile may have come from runs without it. */
    const RyArgument *backend = ry_launch_find(t->launch, RY_NAMES(ATTENTION_BACKEND));
    if (backend && !ry_is_set(t->import->scenario, flash) &&
        (g_str_has_suffix(backend->value, "flash") || g_str_has_suffix(backend->value, "fused")))
        ry_translation_put(t, RY_NAMES(ATTENTION_BACKEND), flash, "true");
}

static void read_dropout(RyTranslation *t)
{
    gboolean drops = ry_translation_number(t, RY_ROW(DROPOUT), 1) > 0;
    ry_translation_put(t, RY_ROW(DROPOUT), drops ? "true" : "false");
    double attention =
        ry_translation_number(t, RY_NAMES(ATTENTION_DROPOUT), RY_SOFTWARE_DROPOUT, 1);
    if ((attention > 0) != drops && !ry_is_set(t->import->given, RY_SOFTWARE_DROPOUT))
        ry_import_note(t->import,
                       "software.dropout follows --hidden-dropout, though --attention-dropout "
                       "is %s",
                       drops ? "0" : "above 0");
}

static void note_expert_buffers(RyTranslation *t)
{
    if (ry_launch_find(t->launch, RY_NAMES(RANK_CAPACITY)))
        ry_import_note(t->import,
                       "the experts' buffers are simulated at the sizes that --emit megatron gives "
                       "them; --%s and the stash's size are not read",
                       RY_NAMES(RANK_CAPACITY));
}

/* Unlike ry_translation_is_on, this asks for no setting if the switch's value is not known. */
static gboolean lacks_switch(const RyTranslation *t, const char *names)
{
    const RyArgument *argument = ry_launch_find(t->launch, names);
    return !argument || g_ascii_strcasecmp(argument->value, "false") == 0;
}

/* The profile was fitted to runs with these fusions and buffers. */
static void note_assumed_fusions(RyTranslation *t)
{
    gboolean has_experts = ry_translation_count(t, RY_MOE_EXPERTS, 0) > 0;
    gboolean is_microscaled = ry_translation_count(t, RY_TRAINING_PRECISION, RY_BF16) == RY_FP4 ||
                              ry_translation_is(t, RY_ROW(FP8_RECIPE), "mxfp8");
    guint zero = ry_translation_count(t, RY_PLAN_ZERO, 0);
    gboolean quantizes_blocks = zero == 3 && ry_translation_count(t, RY_TRAINING_FP8_WEIGHTS, 0) &&
                                ry_translation_is(t, RY_ROW(FP8_RECIPE), "blockwise");
    gboolean may_double = zero >= 2 && !quantizes_blocks &&
                          !ry_translation_is_on(t, RY_ROW(MOE_OVERLAP)) &&
                          !(has_experts && is_microscaled);
    const struct {
        const char *name;
        gboolean matters;
    } fusions[] = {{RY_NAMES(GROUPED_GEMM), has_experts},
                   {RY_NAMES(FUSED_PERMUTE), has_experts},
                   {RY_NAMES(FUSED_EXPERTS), has_experts && is_microscaled},
                   {RY_NAMES(DOUBLE_BUFFER), may_double}};
    g_autoptr(GString) list = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(fusions); i++)
        if (fusions[i].matters && lacks_switch(t, fusions[i].name))
            g_string_append_printf(list, "%s--%s", list->len ? ", " : "", fusions[i].name);
    if (list->len > 0)
        ry_import_note(t->import, "a run is simulated as if the arguments had %s", list->str);
}

static void read_loss(RyTranslation *t)
{
    const RyArgument *named = ry_launch_find(t->launch, RY_NAMES(LOSS_KERNEL));
    const char *kernel = named ? named->value : "native";
    if (lacks_switch(t, RY_NAMES(FUSED_LOSS))) {
        kernel = "plain";
    } else if (!g_str_equal(kernel, "te") && !g_str_equal(kernel, "native")) {
        if (!ry_is_set(t->import->given, RY_SOFTWARE_LOSS_KERNEL))
            ry_import_note(t->import, "--%s is neither native nor te, so native stands for it",
                           RY_NAMES(LOSS_KERNEL));
        kernel = "native";
    }
    ry_translation_put(t, "", RY_SOFTWARE_LOSS_KERNEL, kernel);
    /* A listing is of a run that started, or of a recipe, whose launcher takes any loss. */
    if (g_str_equal(kernel, "te") && t->launch->is_listing)
        ry_translation_put(t, "", RY_SOFTWARE_TE_LOSS, "true");
}

static void read_graphs(RyTranslation *t)
{
    g_auto(GStrv) modules = ry_translation_words(t, RY_ROW(GRAPH_MODULES));
    if (ry_words_have(modules, "full_iteration")) {
        ry_translation_put(t, RY_ROW(GRAPH_MODULES), "step");
        return;
    }
    ry_megatron_read_flag(t, RY_FLAG_OLD_GRAPHS);
    ry_megatron_read_flag(t, RY_FLAG_GRAPHS);
    const char *mlp = ry_translation_count(t, RY_MOE_EXPERTS, 0) > 0 ? "moe_router" : "mlp";
    if (ry_translation_count(t, RY_SOFTWARE_CUDA_GRAPHS, RY_GRAPHS_NONE) == RY_GRAPHS_LAYERS &&
        modules && *modules && !ry_words_have(modules, "full") &&
        !(ry_words_have(modules, "attn") && ry_words_have(modules, mlp)))
        ry_import_note(t->import,
                       "software.cuda-graphs=layers captures attn and %s, which is not what the "
                       "arguments name",
                       mlp);
}

/* The loader makes a byte for each pair of tokens, unless documents are told apart by length. */
static void note_loaded_mask(RyTranslation *t)
{
    const RyArgument *listed = ry_launch_find(t->launch, RY_NAMES(LOGGED_LOADED_MASK));
    gboolean is_loaded = t->launch->is_listing
                             ? listed && !*listed->value
                             : !ry_launch_find(t->launch, RY_NAMES(NO_LOADED_MASK)) &&
                                   !ry_launch_find(t->launch, "dataloader-inter-document-masking");
    double seq = ry_translation_count(t, RY_TRAINING_SEQ, 0);
    double bytes = ry_translation_count(t, RY_PLAN_MICRO_BATCH, 1) * seq * seq;
    gboolean is_graphed =
        ry_translation_count(t, RY_SOFTWARE_CUDA_GRAPHS, RY_GRAPHS_NONE) == RY_GRAPHS_STEP;
    if (!is_loaded || (bytes < RY_GIB && !is_graphed))
        return;
    ry_import_note(t->import,
                   "without --%s, Megatron copies a mask of %s to the GPU for each microbatch%s; "
                   "that is not modelled",
                   RY_NAMES(NO_LOADED_MASK), RY_BYTES_TEXT(bytes),
                   is_graphed ? ", and the step's graph keeps them all" : "");
}

void ry_megatron_read_software(RyTranslation *t)
{
    read_profile(t);
    read_attention_kernel(t);
    read_dropout(t);
    read_graphs(t);
    if (is_before_core(t))
        return;
    ry_megatron_read_choices(t);
    note_loaded_mask(t);
    read_loss(t);
    if (ry_translation_count(t, RY_MOE_EXPERTS, 0) > 0 &&
        !ry_translation_is_on(t, RY_NAMES(FUSED_ROUTER), RY_SOFTWARE_FUSED_ROUTER))
        ry_translation_put(t, "", RY_SOFTWARE_FUSED_ROUTER, "false");
    if (ry_is_set(t->import->given, RY_SOFTWARE_PROFILE))
        return;
    note_assumed_fusions(t);
    note_expert_buffers(t);
}
