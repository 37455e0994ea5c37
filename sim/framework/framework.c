#include "base/names.h"
#include "framework/rules.h"
#include "plan/groups.h"
#include "plan/schedule.h"

G_STATIC_ASSERT(RY_PLACEMENT_RANK_MAP - RY_PLAN_GPUS < 8 * sizeof(RyPlanSettings));

static RyRules *const RULES[RY_ANY_FRAMEWORK] = {
    [RY_MEGATRON] = ry_megatron_rules,
    [RY_TORCHTITAN] = ry_torchtitan_rules,
    [RY_NANOTRON] = ry_nanotron_rules,
    [RY_PYTORCH_FSDP] = ry_pytorch_fsdp_rules,
};

struct RyRuling {
    GPtrArray *reasons; /* NULL for a search, which only asks whether there is one */
    RyPlanSettings open, unsettled;
    gboolean rules_out;
};

const char *ry_framework_name(const RyFramework *framework)
{
#define WORD(id, word) word,
    static const char *const NAMES[] = {RY_FRAMEWORKS(WORD)};
    return NAMES[framework->id];
}

/* Whether the rule needs its reason said. */
static gboolean note_rule(RyRuling *ruling, gboolean is_broken, RyPlanSettings reads)
{
    ruling->rules_out |= is_broken && reads & ruling->open && !(reads & ruling->unsettled);
    return is_broken && ruling->reasons;
}

/* The same for a setting that the stack lacks whatever the grid. If the user fixed it, a search
 * keeps it, and does not look for the degenerate grid on which it does nothing. */
static gboolean note_lack(RyRuling *ruling, gboolean is_broken, RyPlanSettings reads)
{
    gboolean is_kept = reads & ~GRID && !(reads & ~GRID & ruling->open);
    return note_rule(ruling, is_broken, is_kept ? 0 : reads);
}

void ry_ruling_add(RyRuling *ruling, const RyRule *rules, gsize count)
{
    for (const RyRule *rule = rules; rule < rules + count; rule++)
        if (note_rule(ruling, rule->is_broken, rule->reads))
            g_ptr_array_add(ruling->reasons, g_strdup(rule->reason));
}

typedef struct {
    RyFeature feature;
    gboolean is_used;
    RyPlanSettings reads;
    const char *lack; /* follows "The stack has no" */
} Use;

static void check_uses(const RyPlannedJob *planned, RyRuling *ruling, const Use *uses, gsize count,
                       gboolean (*note)(RyRuling *, gboolean, RyPlanSettings))
{
    for (const Use *use = uses; use < uses + count; use++)
        if (use->is_used &&
            note(ruling, !ry_framework_has(planned->framework, use->feature), use->reads))
            g_ptr_array_add(ruling->reasons, g_strdup_printf("The stack has no %s.", use->lack));
}

static void check_zero(const RyPlannedJob *planned, RyRuling *ruling)
{
    static const char *const STAGES[] = {"0", "1", "2", "3"};
    const RyFramework *framework = planned->framework;
    guint zero = planned->plan->zero;
    if (!note_lack(ruling,
                   ry_has_copies(planned) && !ry_framework_has(framework, RY_HAS_ZERO_0 + zero),
                   PLAN(ZERO) | ry_copies_reads(planned)))
        return;
    const char *offered[G_N_ELEMENTS(STAGES) + 1] = {NULL};
    for (guint stage = 0, count = 0; stage < G_N_ELEMENTS(STAGES); stage++)
        if (ry_framework_has(framework, RY_HAS_ZERO_0 + stage))
            offered[count++] = STAGES[stage];
    g_autofree char *list = *offered ? ry_names_join(offered, "or") : g_strdup("one replica");
    g_ptr_array_add(ruling->reasons,
                    g_strdup_printf("The stack has no plan.zero=%u; use %s.", zero, list));
}

static void check_features(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    const Use uses[] = {
        {RY_HAS_SHARD_SIZE, plan->dense_shards < plan->dp * plan->cp, PLAN(SHARD_SIZE) | DP,
         "plan.shard-size"},
        {RY_HAS_LAYOUT, plan->layout != NULL, PLAN(LAYOUT), "plan.layout"},
        {RY_HAS_MICROBATCH_GROUP, plan->microbatch_group && plan->microbatch_group != plan->pp,
         PLAN(MICROBATCH_GROUP) | PLAN(PP), "plan.microbatch-group other than pp"},
        {RY_HAS_TP_OVERLAP, plan->tp_overlap && plan->tp > 1, PLAN(TP_OVERLAP) | PLAN(TP),
         "plan.tp-overlap"},
        {RY_HAS_DP_OVERLAP, plan->dp_overlap && ry_has_copies(planned),
         PLAN(DP_OVERLAP) | ry_copies_reads(planned), "plan.dp-overlap; set it to false"},
        {RY_HAS_MOE_OVERLAP, plan->moe_overlap && model->moe.experts > 0, PLAN(MOE_OVERLAP),
         "plan.moe-overlap"},
        {RY_HAS_RECOMPUTE_LAYERS, plan->recompute == RY_RECOMPUTE_FULL && plan->recompute_layers,
         PLAN(RECOMPUTE) | PLAN(RECOMPUTE_LAYERS), "plan.recompute-layers"},
        {RY_HAS_OFFLOAD_LAYERS, plan->offload_layers > 0, PLAN(OFFLOAD_LAYERS),
         "plan.offload-layers"},
        {RY_HAS_OFFLOAD_OPTIMIZER, plan->offloads_optimizer, PLAN(OFFLOAD_OPTIMIZER),
         "plan.offload-optimizer"},
        {RY_HAS_PARAMETER_SERVER, plan->parameter_server, PLAN(GRADIENT_SYNC), "parameter server"},
        {RY_HAS_FP8_WEIGHTS, model->has_quantized_weights, 0, "training.fp8-weights"},
        {RY_HAS_MUON, model->optimizer == &RY_MUON, 0, "Muon"},
        {RY_HAS_BF16_MOMENTS, ry_model_asks_narrow_moments(model), 0, "16-bit moments"},
    };
    check_uses(planned, ruling, uses, G_N_ELEMENTS(uses), note_lack);
}

static void check_grid(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyModel *model = planned->model;
    const Use uses[] = {
        {RY_HAS_TP, plan->tp > 1, PLAN(TP), "tensor parallelism"},
        {RY_HAS_CP, plan->cp > 1, PLAN(CP), "context parallelism"},
        {RY_HAS_PP, plan->pp > 1, PLAN(PP), "pipeline parallelism"},
        {RY_HAS_EP, plan->ep > 1, PLAN(EP), "expert parallelism"},
        {RY_HAS_ETP, plan->ep > 1 && plan->etp > 1, PLAN(EP) | PLAN(ETP) | PLAN(TP),
         "tensor parallelism inside experts that plan.ep splits; set plan.etp=1"},
        {RY_HAS_TP_OVER_KV_HEADS, plan->tp > ry_model_fewest_kv_heads(model), PLAN(TP),
         "plan.tp above model.kv-heads"},
        {RY_HAS_UNEVEN_STAGES, model->layers % MAX(plan->pp * plan->chunks, 1) != 0,
         PLAN(PP) | PLAN(CHUNKS), "uneven stages; pp x chunks must divide model.layers"},
        {RY_HAS_ORDER, !ry_plan_has_order(plan, RY_PP_LAST), ORDER | GRID,
         "choice of rank order; set placement.order=tp-cp-ep-dp-pp"},
    };
    check_uses(planned, ruling, uses, G_N_ELEMENTS(uses), note_rule);
}

/* Of things that a stack may have only apart. Lacking one of them is reason enough. */
static void check_combinations(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyPlan *plan = planned->plan;
    const RyFramework *has = planned->framework;
    RyPlanSettings copies = ry_copies_reads(planned);
    gboolean pipes = plan->pp > 1 && ry_framework_has(has, RY_HAS_PP);
    gboolean shards = ry_framework_has(has, RY_HAS_ZERO_0 + plan->zero);
    gboolean overlaps = shards && ry_has_copies(planned) && plan->dp_overlap &&
                        ry_framework_has(has, RY_HAS_DP_OVERLAP);
    gboolean is_offered = pipes && has->schedules >> ry_schedule_choice(plan->schedule) & 1;
    const Use uses[] = {
        {RY_HAS_PP_WITH_ZERO_2, pipes && shards && plan->zero == 2, PLAN(ZERO) | PLAN(PP),
         "plan.zero=2 in a pipeline; use a lower one, or plan.pp=1"},
        {RY_HAS_PP_WITH_ZERO_3, pipes && shards && plan->zero == 3, PLAN(ZERO) | PLAN(PP),
         "plan.zero=3 in a pipeline; use a lower one, or plan.pp=1"},
        {RY_HAS_PP_WITH_DP_OVERLAP, pipes && overlaps, PLAN(DP_OVERLAP) | PLAN(ZERO) | copies,
         "plan.dp-overlap in a pipeline; set it to false"},
        {RY_HAS_ZERO_1_WITH_DP_OVERLAP, overlaps && plan->zero == 1,
         PLAN(DP_OVERLAP) | PLAN(ZERO) | copies,
         "plan.dp-overlap with plan.zero=1; set it to false"},
        {RY_HAS_CP_WITH_TP_OR_PP,
         plan->cp > 1 && plan->tp * plan->pp > 1 && ry_framework_has(has, RY_HAS_CP), DP,
         "context parallelism together with tensor or pipeline parallelism"},
        {RY_HAS_ZB_WITH_SP,
         is_offered && plan->schedule->backward == RY_BACKWARD_SPLIT && plan->sequence_parallel,
         PLAN(SCHEDULE) | PLAN(PP) | PLAN(TP) | PLAN(SEQUENCE_PARALLEL),
         "zero-bubble schedule with sequence parallelism; set plan.sequence-parallel=false"},
    };
    check_uses(planned, ruling, uses, G_N_ELEMENTS(uses), note_rule);
    const RyRule experts = {
        shards && plan->zero == 3 && planned->model->moe.experts > 0 && !has->shards_experts,
        PLAN(ZERO), "The stack has no plan.zero=3 for a model with experts; use a lower one."};
    ry_ruling_add(ruling, &experts, 1);
}

static void check_choices(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyFramework *has = planned->framework;
    const RyPlan *plan = planned->plan;
    const struct {
        RySetting setting;
        guint choice, offered;
        gboolean is_used;
        RyPlanSettings reads;
    } choices[] = {
        {RY_PLAN_SCHEDULE, ry_schedule_choice(plan->schedule), has->schedules, plan->pp > 1,
         PLAN(SCHEDULE) | PLAN(PP)},
        {RY_PLAN_RECOMPUTE, plan->recompute, has->recomputes, TRUE, PLAN(RECOMPUTE)},
        {RY_PLAN_DISPATCHER, plan->dispatcher, has->dispatchers, planned->model->moe.experts > 0,
         PLAN(DISPATCHER)},
        {RY_PLAN_CP_EXCHANGE, plan->cp_exchange, has->cp_exchanges, plan->cp > 1,
         PLAN(CP_EXCHANGE) | PLAN(CP)},
        {RY_TRAINING_PRECISION, planned->model->precision, has->precisions, TRUE, 0},
        {RY_SOFTWARE_CUDA_GRAPHS, planned->platform->stack.graphs, has->graph_scopes, TRUE, 0},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (!note_lack(ruling, choices[i].is_used && !(choices[i].offered >> choices[i].choice & 1),
                       choices[i].reads))
            continue;
        const RySettingSpec *spec = ry_setting_spec(choices[i].setting);
        g_autofree char *offered = ry_choices_text(spec, choices[i].offered);
        g_auto(GStrv) words = g_strsplit(offered, "+", -1);
        g_autofree char *list = ry_names_join((const char *const *)words, "or");
        g_ptr_array_add(ruling->reasons,
                        g_strdup_printf("The stack has no %s.%s=%s; use %s.",
                                        ry_element_spec(spec->element)->name, spec->attribute,
                                        ry_choice_word(choices[i].setting, choices[i].choice).text,
                                        list));
    }
}

static void check_layer_kinds(const RyPlannedJob *planned, RyRuling *ruling)
{
    guint lacked = planned->model->traits & ~planned->framework->layer_kinds;
    for (RyLayerTrait trait = RY_WITH_TRANSFORMER + 1; trait < RY_LAYER_TRAIT_COUNT; trait++)
        if (note_rule(ruling, (lacked >> trait & 1) != 0, 0))
            g_ptr_array_add(ruling->reasons,
                            g_strdup_printf("The model needs %s, which is not among the stack's "
                                            "software.layer-kinds; use another software.profile.",
                                            ry_choice_word(RY_SOFTWARE_LAYER_KINDS, trait).text));
}

static void apply_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    RyFrameworkId id = planned->framework->id;
    if (id == RY_ANY_FRAMEWORK)
        return;
    check_layer_kinds(planned, ruling);
    check_zero(planned, ruling);
    check_features(planned, ruling);
    check_grid(planned, ruling);
    check_combinations(planned, ruling);
    check_choices(planned, ruling);
    RULES[id](planned, ruling);
}

GPtrArray *ry_framework_refusals(const RyPlannedJob *planned)
{
    RyRuling ruling = {.reasons = g_ptr_array_new_with_free_func(g_free)};
    apply_rules(planned, &ruling);
    return ruling.reasons;
}

gboolean ry_framework_rules_out(const RyPlannedJob *planned, RyPlanSettings open,
                                RyPlanSettings unsettled)
{
    RyRuling ruling = {.open = open, .unsettled = unsettled};
    apply_rules(planned, &ruling);
    return ruling.rules_out;
}
