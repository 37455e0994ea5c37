/* A model's parameters and FLOPs, summed over its layers. */
#include "workload/layers/layer.h"

static RyLayerSize size_of_layers(const RyModel *model, guint count)
{
    RyLayerSize size = {0};
    for (guint i = 0; i < count; i++)
        ry_layer_count(model, &model->layer_list[i], &size);
    return size;
}

double ry_model_parameters(const RyModel *model)
{
    double rows = (model->tied ? 1.0 : 2.0) * model->vocab + model->positions;
    return rows * model->hidden + ry_model_norm_parameters(model, model->hidden) +
           size_of_layers(model, model->layers).parameters;
}

double ry_model_active_parameters(const RyModel *model)
{
    return ry_model_parameters(model) - size_of_layers(model, model->layers).unused;
}

double ry_model_flops_per_token(const RyModel *model, guint tp)
{
    double hidden = model->hidden;
    /* Each prediction layer has an output layer, a projection and three norms of its own. */
    double products = (1.0 + model->mtp_layers) * hidden * ry_model_padded_vocab(model, tp) +
                      model->mtp_layers * (2 * hidden + 3) * hidden +
                      size_of_layers(model, model->layers + model->mtp_layers).products;
    /* A product is a multiply and an add, once forward and twice backward. */
    return 6 * products;
}
