/* What nanotron's trainer and pipeline engines refuse, or decide for themselves. */
#include <string.h>

#include "framework/rules.h"
#include "plan/schedule.h"
#include "workload/layout.h"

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
            if (stage == plan->pp ||
                layers != ry_layout_balanced_layers(model, plan->pp, stage++, first))
                return FALSE;
    }
    return TRUE;
}

void ry_nanotron_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    gboolean has_copies = ry_has_copies(planned);
    /* Its accumulator is for fp32 gradients of 16-bit weights. */
    gboolean uses_ddp = plan->zero == 0 || model->gradient_bytes <= model->value_bytes;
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
        {model->layers > 0 && ry_layout_balanced_output_stage(model, plan->pp) + 1 < plan->pp,
         PLAN(PP),
         "nanotron's cut puts the output layer before the last stage, which then has no weights; "
         "use a smaller plan.pp."},
    };
    ry_ruling_add(ruling, rules, G_N_ELEMENTS(rules));
}
