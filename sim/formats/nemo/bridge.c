/* What Megatron-Bridge works out before it trains, in runtime_config_update and setup. A
 * configuration may be printed before that or after it, and both must give the same scenario. */
#include <string.h>

#include "formats/nemo/recipe.h"

#define TRANSFORMER "model.transformer."
#define OVERLAP "comm_overlap."
#define BUCKET_ELEMENTS "134217728" /* 128 Mi */

void ry_nemo_lift_transformer(RyNemoRecipe *recipe)
{
    g_autoptr(RyKeys) nested = g_steal_pointer(&recipe->keys);
    recipe->keys = ry_keys_new();
    for (guint i = 0; i < nested->all->len; i++) {
        const RyKey *key = nested->all->pdata[i];
        gboolean is_inner = g_str_has_prefix(key->path, TRANSFORMER);
        g_autofree char *path = is_inner
                                    ? g_strconcat("model.", key->path + strlen(TRANSFORMER), NULL)
                                    : g_strdup(key->path);
        /* The outer key wins, _target_ among them, unless it is null. */
        const RyKey *other = ry_keys_find(recipe->keys, path);
        if (!other || !other->value || (!is_inner && key->value))
            ry_keys_put(recipe->keys, path, key->value, key->line);
    }
}

/* NULL if the key is null or absent. */
static const char *text_at(const RyNemoRecipe *recipe, const char *path)
{
    const RyKey *key = ry_keys_find(recipe->keys, path);
    return key ? key->value : NULL;
}

static gboolean is_null(const RyNemoRecipe *recipe, const char *path)
{
    return ry_keys_find(recipe->keys, path) && !text_at(recipe, path);
}

static gboolean is_word(const RyNemoRecipe *recipe, const char *path, const char *word)
{
    return g_strcmp0(text_at(recipe, path), word) == 0;
}

static void put(RyNemoRecipe *recipe, const char *path, const char *value)
{
    const RyKey *key = ry_keys_find(recipe->keys, path);
    ry_keys_put(recipe->keys, path, value, key ? key->line : 0);
}

static void put_default(RyNemoRecipe *recipe, const char *path, const char *value)
{
    if (!text_at(recipe, path))
        put(recipe, path, value);
}

/* The user's size, or else the recipe's, or else 1. */
static double size_of(const RyNemoRecipe *recipe, RySetting setting, const char *path)
{
    if (ry_is_set(recipe->import->given, setting))
        return ry_count(recipe->import->given, setting);
    g_autofree char *value = ry_nemo_value(recipe, ry_keys_find(recipe->keys, path));
    double size = value ? g_ascii_strtod(value, NULL) : 1;
    return MAX(size, 1);
}

/* A job of unknown size is taken to have several. */
static gboolean has_replicas(const RyNemoRecipe *recipe)
{
    return !ry_is_set(recipe->import->given, RY_PLAN_GPUS) ||
           ry_count(recipe->import->given, RY_PLAN_GPUS) >
               size_of(recipe, RY_PLAN_TP, "model.tensor_model_parallel_size") *
                   size_of(recipe, RY_PLAN_PP, "model.pipeline_model_parallel_size") *
                   size_of(recipe, RY_PLAN_CP, "model.context_parallel_size");
}

static gboolean has_overlap_section(const RyNemoRecipe *recipe)
{
    for (guint i = 0; i < recipe->keys->all->len; i++)
        if (g_str_has_prefix(((const RyKey *)recipe->keys->all->pdata[i])->path, OVERLAP))
            return TRUE;
    return FALSE;
}

/* The section's defaults replace the model's and ddp's own values. */
static void add_overlap_defaults(RyNemoRecipe *recipe, gboolean is_sharded)
{
    gboolean has_chunks =
        size_of(recipe, RY_PLAN_CHUNKS, "model.virtual_pipeline_model_parallel_size") > 1;
    put_default(recipe, OVERLAP "overlap_p2p_comm", has_chunks ? "true" : "false");
    put_default(recipe, OVERLAP "tp_comm_overlap", "false");
    put_default(recipe, OVERLAP "overlap_moe_expert_parallel_comm", "false");
    put_default(recipe, OVERLAP "delay_wgrad_compute", "false");
    put_default(recipe, OVERLAP "defer_embedding_wgrad_compute", "false");
    if (!is_sharded)
        return;
    gboolean overlaps = has_replicas(recipe);
    put_default(recipe, OVERLAP "overlap_grad_reduce", overlaps ? "true" : "false");
    put_default(recipe, OVERLAP "overlap_param_gather", overlaps ? "true" : "false");
    put_default(recipe, OVERLAP "overlap_param_gather_with_optimizer_step", "false");
    put(recipe, "ddp.bucket_size", overlaps ? BUCKET_ELEMENTS : NULL);
}

/* `why` is for a note on each key that its own section does not repeat. */
static void drop_dp_overlap(RyNemoRecipe *recipe, const char *why)
{
    static const char *const OWN[] = {"ddp.overlap_grad_reduce", "ddp.overlap_param_gather",
                                      "optimizer.overlap_param_gather_with_optimizer_step",
                                      "ddp.bucket_size"};
    for (gsize i = 0; i < G_N_ELEMENTS(OWN); i++) {
        g_autofree char *path = g_strconcat(OVERLAP, strchr(OWN[i], '.') + 1, NULL);
        const char *value = text_at(recipe, path);
        if (value && !is_word(recipe, OWN[i], value))
            ry_import_note(recipe->import, "Megatron-Bridge ignores %s %s", path, why);
        put(recipe, path, NULL);
    }
}

static void update_overlap(RyNemoRecipe *recipe)
{
    if (!has_overlap_section(recipe))
        return;
    const char *section = text_at(recipe, "ddp.use_distributed_optimizer")
                              ? "ddp.use_distributed_optimizer"
                              : "optimizer.use_distributed_optimizer";
    gboolean is_sharded = ry_nemo_is_on(recipe, section);
    /* The update fills this in, and goes on to change what the defaults depend on. */
    gboolean is_updated = text_at(recipe, OVERLAP "data_parallel_size") != NULL;
    if (!is_updated)
        add_overlap_defaults(recipe, is_sharded);
    if (!is_sharded)
        drop_dp_overlap(recipe, "without ddp.use_distributed_optimizer");
    else if (is_updated && text_at(recipe, "ddp.overlap_grad_reduce"))
        drop_dp_overlap(recipe, "here, as its other sections show");
}

/* Of a switch that two sections have, either turns it on. */
static void join_switches(RyNemoRecipe *recipe)
{
    static const char *const PAIRS[][2] = {
        {"dist.use_megatron_fsdp", "ddp.use_megatron_fsdp"},
        {"ddp.use_distributed_optimizer", "optimizer.use_distributed_optimizer"},
        {"optimizer.overlap_param_gather", "ddp.overlap_param_gather"}};
    for (gsize i = 0; i < G_N_ELEMENTS(PAIRS); i++)
        if (ry_nemo_is_on(recipe, PAIRS[i][0]))
            put(recipe, PAIRS[i][1], "true");
}

static void update_model(RyNemoRecipe *recipe)
{
    /* The precision's fields replace the model's even where they are null. */
    if (is_null(recipe, "mixed_precision.fp8"))
        put(recipe, "model.fp8", NULL);
    if (is_null(recipe, "mixed_precision.fp4"))
        put(recipe, "model.fp4", NULL);
    if (is_word(recipe, "model.moe_token_dispatcher_type", "flex") &&
        is_null(recipe, "model.moe_flex_dispatcher_backend"))
        put(recipe, "model.moe_token_dispatcher_type", "alltoall");
    if (size_of(recipe, RY_PLAN_EP, "model.expert_model_parallel_size") > 1)
        put_default(recipe, "model.expert_tensor_parallel_size", "1");
    gboolean has_no_graphs = is_word(recipe, "model.cuda_graph_impl", "none");
    if (has_no_graphs)
        put(recipe, "model.cuda_graph_scope", NULL);
    /* That is the default, which gives way to the older cuda_graph_scope. */
    if (has_no_graphs || is_word(recipe, "model.cuda_graph_modules", "full"))
        put(recipe, "model.cuda_graph_modules", NULL);
    /* Bridge writes the pattern's prediction layers afresh, from mtp_num_layers. */
    const char *pattern = text_at(recipe, "model.hybrid_layer_pattern");
    if (pattern && text_at(recipe, "model.mtp_hybrid_override_pattern")) {
        g_autofree char *decoder = g_strndup(pattern, strcspn(pattern, "/"));
        put(recipe, "model.hybrid_layer_pattern", decoder);
    }
}

/* Only a size from the tokenizer is padded. Once Bridge has taken that, should_pad_vocab is on. */
static void update_vocabulary(RyNemoRecipe *recipe)
{
    const char *own = text_at(recipe, "model.vocab_size");
    const char *tokens = text_at(recipe, "tokenizer.vocab_size");
    if (!own || ry_nemo_is_on(recipe, "model.should_pad_vocab") ||
        ry_is_set(recipe->import->given, RY_MODEL_VOCAB))
        return;
    if (!ry_nemo_is_on(recipe, "tokenizer.use_tokenizer_vocab_size")) {
        put(recipe, "model.padded_vocab_size", own);
    } else if (!tokens || !(is_word(recipe, "tokenizer.tokenizer_type", "NullTokenizer") ||
                            is_word(recipe, "tokenizer.tokenizer_type", "TikTokenizer"))) {
        ry_import_note(recipe->import,
                       "tokenizer.use_tokenizer_vocab_size takes the vocabulary from files that "
                       "are not read, so model.vocab_size stands for it");
    } else if (!g_str_equal(own, tokens)) {
        ry_import_note(recipe->import,
                       "with tokenizer.use_tokenizer_vocab_size, the vocabulary is the "
                       "tokenizer's %.20s, and not the model's %.20s",
                       tokens, own);
        put(recipe, "model.vocab_size", NULL);
    }
}

void ry_nemo_update_as_bridge(RyNemoRecipe *recipe)
{
    update_overlap(recipe); /* first, since it heeds ddp's switch as the recipe left it */
    join_switches(recipe);
    update_model(recipe);
    update_vocabulary(recipe);
    /* Only Megatron-LM's own training loop asks for Muon's padded layout. */
    put(recipe, "optimizer.use_layer_wise_param_layout", "false");
}
