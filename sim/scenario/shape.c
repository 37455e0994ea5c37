#include "scenario/shape.h"

#include <math.h>

/* After Llama 2 and 3: heads of 128, hidden about 128 times the layers, a vocabulary of 32,000. */
#define HEAD_DIM 128
#define HIDDEN_PER_LAYER 128
#define VOCABULARY 32000
#define SQUARES_PER_LAYER 12 /* a layer has about 12 hidden^2 parameters */

static double nearest_multiple(double value, double unit)
{
    return unit * MAX(round(value / unit), 1);
}

gboolean ry_shape_pick(RyScenario *scenario, GError **error)
{
    const RyValue *size = ry_value(scenario, RY_MODEL_PARAMETERS);
    if (size->source == RY_UNSET)
        return TRUE;
    const RySetting shape[] = {
        RY_MODEL_LAYERS,          RY_MODEL_HIDDEN, RY_MODEL_FFN,
        RY_MODEL_HEADS,           RY_MOE_EXPERTS,  RY_MLA_KV_RANK,
        RY_DELTA_NET_VALUE_HEADS, RY_MAMBA_HEADS,  RY_MODEL_ATTENTION_PATTERN,
        RY_MODEL_MLP_PATTERN};
    for (gsize i = 0; i < G_N_ELEMENTS(shape); i++)
        if (ry_is_set(scenario, shape[i]))
            return ry_refuse_value(error, size,
                                   "model.parameters picks a whole shape, "
                                   "so it cannot go with %s; give one or the other",
                                   ry_setting_spec(shape[i])->attribute);

    /* Round numbers, so that usual tensor and pipeline sizes divide them. */
    double hidden = cbrt(size->number * HIDDEN_PER_LAYER / SQUARES_PER_LAYER);
    hidden = nearest_multiple(hidden, hidden >= 2048 ? 8 * HEAD_DIM : HEAD_DIM);
    RyElement *model = ry_scenario_element(scenario, RY_ELEMENT_MODEL, 0);
    /* A small model's table is kept to an eighth of its size. */
    ry_element_default(model, RY_MODEL_VOCAB, MIN(VOCABULARY, floor(size->number / hidden / 8)));
    double tables = ry_flag(scenario, RY_MODEL_TIED_EMBEDDINGS) ? 1 : 2;
    double body = MAX(size->number - tables * ry_number(scenario, RY_MODEL_VOCAB) * hidden, 0);
    double layers = body / (SQUARES_PER_LAYER * hidden * hidden);
    layers = nearest_multiple(layers, layers >= 16 ? 8 : 1);

    /* The MLP takes whatever attention leaves. */
    ry_element_default(model, RY_MODEL_HEADS, hidden / HEAD_DIM);
    ry_element_default(model, RY_MODEL_KV_HEADS, hidden / HEAD_DIM);
    double attention = 2 * hidden * (hidden + HEAD_DIM * ry_number(scenario, RY_MODEL_KV_HEADS));
    double matrices = ry_count(scenario, RY_MODEL_MLP) == RY_MLP_GATED ? 3 : 2;
    double ffn = (body / layers - attention) / (matrices * hidden);
    ry_element_default(model, RY_MODEL_FFN, nearest_multiple(ffn, 64));
    ry_element_default(model, RY_MODEL_HIDDEN, hidden);
    ry_element_default(model, RY_MODEL_LAYERS, layers);
    ry_value_clear(ry_element_value(model, RY_MODEL_PARAMETERS));
    return TRUE;
}
