/* What nanotron's trainer and pipeline engines refuse, or decide for themselves. */
#include <string.h>

#include "framework/rules.h"
#include "plan/schedule.h"

/* The layers of the stage that starts at layer `first`, as nanotron's build_model cuts them: by
 * multiplications, the output layer's included, with the layer that crosses a stage's share last on
 * that stage. */
static guint own_layers(const RyModel *model, guint pp, guint stage, guint first)
{
    double layer = 4.0 * model->hidden + 3.0 * model->ffn;
    double share = (layer * model->layers + model->vocab) * ((stage + 1.0) / pp);
    guint end = MAX((guint)(share / layer), first) + 1;
    return MIN(end, model->layers) - first;
}

/* The layout is read where it stands, since a rule may not allocate. */
static gboolean is_own_layout(const RyModel *model, const RyPlan *plan)
{
    static const char DIGITS[] = "0123456789";
    if (!g_ascii_isdigit(*plan->layout))
        return FALSE;
    guint stage = 0;
    guint first = 0;
    for (char *at = strpbrk(plan->layout, DIGITS); at; at = strpbrk(at, DIGITS)) {
        guint64 layers = g_ascii_strtoull(at, &at, 10);
        guint64 repeat = *at == '*' ? g_ascii_strtoull(at + 1, &at, 10) : 1;
        for (; repeat > 0; repeat--, first += (guint)layers)
            if (stage == plan->pp || layers != own_layers(model, plan->pp, stage++, first))
                return FALSE;
    }
    return TRUE;
}

void ry_nanotron_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean has_copies = ry_has_copies(planned);
    gboolean uses_ddp = plan->zero == 0 || model->gradient_bytes < sizeof(float);
    RyPlanSettings reduction = PLAN(DP_OVERLAP) | PLAN(ZERO) | ry_copies_reads(planned);
    const RyRule rules[] = {
        {has_copies && plan->dp_overlap && !uses_ddp, reduction,
         "nanotron reduces fp32 gradients after the last pass when it shards the optimizer; set "
         "plan.dp-overlap=false, or plan.zero=0."},
        {has_copies && !plan->dp_overlap && uses_ddp, reduction,
         "nanotron reduces through PyTorch's DDP here, which always overlaps; set "
         "plan.dp-overlap=true."},
        {plan->schedule == &RY_1F1B && ry_microbatches(plan) + 1 < plan->pp,
         PLAN(SCHEDULE) | MICROBATCHES,
         "nanotron's 1F1B needs at least pp - 1 microbatches; use more, or plan.schedule=gpipe."},
        {plan->layout && !is_own_layout(model, plan), PLAN(LAYOUT) | PLAN(PP),
         "nanotron cuts its own stages; leave out plan.layout, or give that cut's counts."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}
