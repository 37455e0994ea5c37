#include "workload/model.h"

#include "base/numbers.h"

void ry_model_clear(RyModel *model)
{
    g_clear_pointer(&model->layer_list, g_free);
    g_clear_pointer(&model->timed.others, g_array_unref);
}

guint ry_model_fewest_kv_heads(const RyModel *model)
{
    guint full =
        ry_model_has_attention(model, RY_FULL_LETTER) ? model->full_heads.kv_heads : G_MAXUINT;
    return ry_model_has_attention(model, RY_WINDOW_LETTER) ? MIN(full, model->kv_heads) : full;
}

gboolean ry_model_is_hybrid(const RyModel *model)
{
    guint sparse = ry_pattern_bit(RY_SPARSE_LETTER) | ry_pattern_bit(RY_REUSING_LETTER);
    return ry_model_has(model, RY_WITH_MAMBA) || ry_model_has(model, RY_WITH_HALF_LAYERS) ||
           (model->attention_letters & sparse && model->attention_letters & ~sparse);
}

static char *letters_of(const RyModel *model, gboolean of_mlps)
{
    char *letters = g_malloc0(model->layers + 1);
    for (guint i = 0; i < model->layers; i++)
        letters[i] = (char)(of_mlps ? model->layer_list[i].mlp_letter
                                    : model->layer_list[i].attention_letter);
    return letters;
}

char *ry_model_attention_letters(const RyModel *model)
{
    return letters_of(model, FALSE);
}

char *ry_model_mlp_letters(const RyModel *model)
{
    return letters_of(model, TRUE);
}

guint ry_model_padded_vocab(const RyModel *model, guint tp)
{
    return (guint)ry_round_up(model->vocab, (guint64)RY_VOCABULARY_UNIT * tp);
}

RyRouter ry_model_router(const RyModel *model, const RyPlan *plan)
{
    const RyMoe *moe = &model->moe;
    double others = moe->experts > 1 ? (moe->experts - moe->skew) / (moe->experts - 1) : 1;
    return (RyRouter){moe->experts,
                      moe->top_k,
                      moe->groups,
                      moe->group_top_k,
                      plan->ep,
                      plan->etp,
                      MIN(moe->skew, moe->capacity_factor),
                      MIN(others, moe->capacity_factor)};
}
