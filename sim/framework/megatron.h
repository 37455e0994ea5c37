/* How a plan is put to Megatron where there is a choice. Its rules judge the plan as put so, and
 * the emitter writes it so. */
#pragma once

#include "framework/framework.h"

/* Its own order is tp-cp-ep-dp-pp, and --use-tp-pp-dp-mapping gives tp-cp-ep-pp-dp. */
typedef enum { RY_MEGATRON_PP_LAST, RY_MEGATRON_DP_LAST, RY_MEGATRON_NO_ORDER } RyMegatronOrder;

/* The one that puts every rank where the plan does. */
RyMegatronOrder ry_megatron_order(const RyPlannedJob *planned);

/* It makes expert groups for a dense model too, and with dp last they must be as wide as tp x cp.
 */
guint ry_megatron_etp(const RyPlannedJob *planned);

/* A bit for each RyModule that the plan recomputes and the model has. */
guint ry_megatron_modules(const RyPlannedJob *planned);

/* Whether a scale for each tensor is the delayed recipe: only that has FP8 weights beside an
 * offloaded optimizer. */
gboolean ry_megatron_delays_scaling(const RyPlannedJob *planned);

/* Whether a layer's graph has its dense MLP in it. */
gboolean ry_megatron_graphs_mlp(const RyPlannedJob *planned);

static inline gboolean ry_megatron_overlaps_experts(const RyPlannedJob *planned)
{
    return planned->plan->moe_overlap && planned->model->moe.experts > 0;
}

/* It builds prediction layers like the last stage's others, and without any cannot make them
 * sparse. */
static inline gboolean ry_megatron_needs_last_layer(const RyModel *model)
{
    return model->mtp_layers > 0 && ry_model_has(model, RY_WITH_SPARSE_ATTENTION) &&
           !ry_model_is_hybrid(model);
}

/* Its sparse layers all choose keys up to the offset, and after that every nth does. FALSE if the
 * model's follow no such rule. */
gboolean ry_megatron_index_period(const RyModel *model, RyPeriod *period);
