/* A layer is two sublayers, or one of them alone: a kind of attention, or whatever mixes tokens in
 * its place, and a kind of MLP. Each kind is a file in this folder and a row in layer_list.c. */
#pragma once

#include "workload/block.h"

typedef struct {
    double parameters;
    double unused;   /* of those, by any one token */
    double products; /* multiply-adds of a token's forward pass, as Megatron counts them */
} RyLayerSize;

struct RySublayer {
    /* Adds the whole sublayer's size, however it is split. */
    void (*count)(const RyModel *model, const RyLayer *layer, RyLayerSize *size);
    /* Refuses a plan with the rule that it breaks and the nearest legal values. */
    gboolean (*check)(const RyModel *model, const RyLayer *layer, const RyPlan *plan,
                      GError **error);
    /* Adds its operators, between its input norm and its residual. */
    void (*write)(RyBlock *block, const RyLayer *layer);
    gboolean takes_norm; /* it starts with one linear layer, which may have the norm as a part */
    guint modules;       /* a bit for each RyModule that it may have */
};

extern const RySublayer RY_GROUPED_QUERY_ATTENTION, RY_LATENT_ATTENTION, RY_SPARSE_ATTENTION,
    RY_DELTA_NET, RY_MAMBA, RY_DENSE_MLP, RY_MOE_MLP, RY_DENSE_BESIDE_EXPERTS;

/* Fills in the model's list of layers from its shape, or refuses its patterns. */
gboolean ry_layers_list(RyModel *model, GError **error);

/* How many letters a pattern that was not refused has. */
guint ry_layers_pattern_length(const char *pattern);

gboolean ry_layer_check(const RyModel *model, const RyLayer *layer, const RyPlan *plan,
                        GError **error);

void ry_layer_count(const RyModel *model, const RyLayer *layer, RyLayerSize *size);

/* `is_full` is for plan.recompute=full. */
void ry_layer_write(RyBlock *block, const RyLayer *layer, gboolean is_full);

/* A bit for each RyModule whose recomputation saves something in some layer. */
guint ry_layers_modules(const RyModel *model, const RyStack *stack);

/* Refuses unless the plan's `degree`, which `setting` gave, divides `whole`. */
gboolean ry_layer_must_divide(const RyPlan *plan, RySetting setting, guint degree, const char *what,
                              guint whole, GError **error);

/* Where software.early-gathers has tensor ranks gather a layer's whole input. */
static inline gboolean ry_gathers_before_latents(const RyModel *model, const RyPlan *plan)
{
    return plan->tp > 1 && model->mla.kv_rank > 0 && ry_model_has_dense_attention(model);
}

static inline gboolean ry_gathers_before_routing(const RyModel *model, const RyPlan *plan)
{
    return model->moe.experts > 0 && plan->dispatcher == RY_DISPATCH_ALLTOALL && plan->ep == 1 &&
           plan->etp > 1;
}
