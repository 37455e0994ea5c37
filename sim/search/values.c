#include "search/values.h"

#include "base/bounds.h"
#include "base/numbers.h"
#include "plan/groups.h"
#include "workload/layers/layer.h"
#include "workload/layers/linear.h"
#include "workload/layout.h"
#include "workload/recompute.h"

enum { MOST_UNEVEN_CHUNKS = 4, MOST_MICRO_BATCH = 64, DOMAINS_STEP = 4, MOST_VALUES = 512 };

/* The optimizer is offloaded only where its state would take this share of a GPU. */
#define LARGE_STATE 0.15

typedef struct {
    const RySpace *space;
    const RyModel *model;
    RyPlan plan;
    guint copies; /* dp x cp, once pp is chosen */
    guint values[MOST_VALUES], count;
} Offered;

static void offer(Offered *offered, guint value)
{
    for (guint i = 0; i < offered->count; i++)
        if (offered->values[i] == value)
            return;
    if (offered->count < MOST_VALUES)
        offered->values[offered->count++] = value;
}

static void offer_up_to(Offered *offered, guint most)
{
    for (guint value = 0; value <= most; value++)
        offer(offered, value);
}

static void offer_divisors(Offered *offered, guint64 whole, guint most)
{
    for (guint value = 1; value <= MIN(whole, most); value++)
        if (whole % value == 0)
            offer(offered, value);
}

static guint present_modules(const Offered *offered)
{
    return ry_layers_modules(offered->model, &offered->space->job->platform.stack);
}

static guint selective_modules(const Offered *offered)
{
    RyPlan plan = {.recompute = RY_RECOMPUTE_SELECTIVE};
    return ry_recompute_modules(&plan, &offered->space->job->platform.stack) &
           present_modules(offered);
}

/* The cheap modules, and then more and more of the MLPs with them. */
static void offer_modules(Offered *offered)
{
    guint cheap = 1U << RY_MODULE_LAYERNORM | 1U << RY_MODULE_MOE_ACT | 1U << RY_MODULE_MLA_UP_PROJ;
    if (!offered->space->job->platform.stack.fuses_attention)
        cheap |= 1U << RY_MODULE_CORE_ATTN;
    guint dense = cheap | 1U << RY_MODULE_MLP;
    guint experts = (dense & ~(1U << RY_MODULE_MOE_ACT)) | 1U << RY_MODULE_MOE;
    /* Experts whose activation is recomputed cannot be fused. */
    RyPlan plain = {.etp = offered->plan.etp};
    const RyStack *stack = &offered->space->job->platform.stack;
    guint fusing = ry_fuses_experts(offered->model, &plain, stack) ? ~(1U << RY_MODULE_MOE_ACT) : 0;
    const guint sets[] = {cheap & fusing, dense & fusing, cheap, dense,
                          offered->model->moe.experts > 0 ? experts : 0};
    for (gsize i = 0; i < G_N_ELEMENTS(sets); i++) {
        guint set = sets[i] & present_modules(offered);
        if (set != 0 && set != selective_modules(offered))
            offer(offered, set);
    }
}

static void offer_recomputes(Offered *offered)
{
    offer(offered, RY_RECOMPUTE_NONE);
    if (selective_modules(offered))
        offer(offered, RY_RECOMPUTE_SELECTIVE);
    offer(offered, RY_RECOMPUTE_MODULES);
    offer(offered, RY_RECOMPUTE_PER_OP);
    offer(offered, RY_RECOMPUTE_FULL);
}

static void offer_shards_within(Offered *offered, guint64 gpus)
{
    guint64 shards = ry_gcd(gpus / offered->plan.tp, offered->copies);
    if (gpus >= offered->plan.tp && shards > 1 && shards < offered->copies)
        offer(offered, (guint)shards);
}

/* Small shards keep the traffic of every microbatch on faster links. */
static void offer_shard_sizes(Offered *offered)
{
    const RyTopology *topology = offered->space->job->topology;
    offer(offered, 0);
    if (offered->plan.zero > 0)
        offer_shards_within(offered, (guint64)topology->island_nodes * topology->gpus_per_node);
    for (guint64 gpus = topology->domain_gpus; offered->plan.zero > 1 && gpus < offered->plan.gpus;
         gpus *= DOMAINS_STEP)
        offer_shards_within(offered, gpus);
}

static gboolean has_large_state(const Offered *offered)
{
    const RyPlan *plan = &offered->plan;
    double holders = (double)plan->tp * plan->pp *
                     (plan->zero == 0    ? 1
                      : plan->shard_size ? plan->shard_size
                                         : offered->copies);
    /* Only Adam is offloaded, with its weight. */
    double state_bytes = ry_model_updated_weight_bytes(offered->model) +
                         RY_ADAM.moments * offered->model->moment_bytes;
    return state_bytes * offered->space->parameters / holders >
           LARGE_STATE * offered->space->job->budget_bytes;
}

/* A schedule that always overlaps would be the same plan twice. */
static void offer_schedules(Offered *offered)
{
    gboolean chose_overlap =
        offered->plan.moe_overlap && offered->space->is_open[RY_KNOB_MOE_OVERLAP];
    for (guint choice = 0; choice < RY_SCHEDULE_COUNT; choice++)
        if (!chose_overlap || !ry_schedule_at(choice)->always_pairs)
            offer(offered, choice);
}

static void offer_chunks(Offered *offered)
{
    RyPlan plan = offered->plan;
    if (plan.schedule->chunks) {
        offer(offered, plan.schedule->chunks);
        return;
    }
    guint layers = offered->model->layers + offered->model->mtp_layers;
    guint most =
        layers == 0 ? MOST_UNEVEN_CHUNKS : (offered->model->layers + RY_LAYOUT_ENDS) / plan.pp;
    for (plan.chunks = 2; plan.chunks <= MIN(most, RY_MAX_CHUNKS); plan.chunks++) {
        guint stages = plan.pp * plan.chunks;
        if (plan.chunks <= MOST_UNEVEN_CHUNKS || plan.layout ||
            ry_layout_is_even(offered->model, &plan) ||
            ry_ceil_div(layers, stages) < ry_ceil_div(layers, stages - plan.pp))
            offer(offered, plan.chunks);
    }
}

/* A larger group holds more microbatches, so it is offered only where pp does not divide them. */
static void offer_microbatch_group(Offered *offered)
{
    RyPlan plan = offered->plan;
    guint64 microbatches = plan.global_batch / plan.micro_batch / (offered->copies / plan.cp);
    guint group = plan.pp;
    while (group < microbatches && !ry_interleaved_takes(microbatches, group, plan.pp))
        group++;
    offer(offered, group == plan.pp ? 0 : group);
}

gboolean ry_values_may_align(const RySpace *space, const RyPoint *point)
{
    const RyTopology *topology = space->job->topology;
    RyPlan plan = ry_space_plan(space, point);
    plan.pp = 1;
    plan.shard_size = 0;
    if (!space->is_open[RY_KNOB_POLICY] || !ry_plan_derive_grid(&plan, NULL))
        return FALSE;
    const guint spans[] = {ry_plan_expert_span(&plan), plan.tp};
    const guint rooms[] = {topology->domain_gpus, topology->island_nodes * topology->gpus_per_node};
    /* The islands of a fabric of cables may have any sizes, and so may the domains of racks. */
    gboolean may_move = (topology->cabling && spans[0] > topology->gpus_per_node) ||
                        (topology->racks && MAX(spans[0], spans[1]) > 1);
    for (const guint *span = spans; span < spans + G_N_ELEMENTS(spans); span++)
        for (const guint *room = rooms; room < rooms + G_N_ELEMENTS(rooms); room++)
            may_move |= *span < *room && *room % *span != 0 && *room < plan.gpus;
    return may_move;
}

/* The knobs that shape a layer. FALSE if the knob can make no difference. */
static gboolean offer_layer_values(Offered *offered, RyKnob knob)
{
    const RyPlan *plan = &offered->plan;
    if (knob == RY_KNOB_TP)
        offer_divisors(offered, plan->gpus, offered->model->heads);
    else if (knob == RY_KNOB_CP)
        offer_divisors(offered, plan->gpus / plan->tp, MAX(offered->model->seq / 2, 1));
    else if (knob == RY_KNOB_CP_EXCHANGE && plan->cp > 1)
        offer_up_to(offered, RY_CP_ALLGATHER);
    else if (knob == RY_KNOB_TP_OVERLAP)
        offer_up_to(offered, plan->tp > 1 && plan->wants_sequence_parallel);
    else if (knob == RY_KNOB_EP)
        offer_divisors(offered, offered->model->moe.experts, plan->gpus);
    else if (knob == RY_KNOB_ETP)
        offer_divisors(offered, plan->tp, plan->tp);
    else if (knob == RY_KNOB_DISPATCHER && plan->ep * plan->etp > 1)
        offer_up_to(offered, RY_DISPATCH_HYBRIDEP);
    else if (knob == RY_KNOB_MOE_OVERLAP)
        offer_up_to(offered, plan->ep * plan->etp > 1);
    else if (knob == RY_KNOB_MICRO_BATCH)
        offer_divisors(offered, plan->global_batch, MOST_MICRO_BATCH);
    else if (knob == RY_KNOB_RECOMPUTE)
        offer_recomputes(offered);
    else if (knob == RY_KNOB_RECOMPUTE_MODULES && plan->recompute == RY_RECOMPUTE_MODULES)
        offer_modules(offered);
    else if (knob == RY_KNOB_RECOMPUTE_LAYERS)
        offer_up_to(offered, plan->recompute == RY_RECOMPUTE_FULL);
    else if (knob == RY_KNOB_OFFLOAD_LAYERS)
        offer_up_to(offered, offered->space->offloads && plan->recompute == RY_RECOMPUTE_NONE);
    else
        return FALSE;
    return TRUE;
}

/* Even with nothing to shard, PyTorch's FSDP holds less than plain autograd does, and each of
 * DeepSpeed's stages has copies of its own. */
static gboolean changes_one_copy(const Offered *offered)
{
    const RyStack *stack = &offered->space->job->platform.stack;
    return stack->defers_reduction || stack->has_fp32_shards || stack->copies_shards ||
           stack->flattens_gradients || stack->stages_gradients || stack->zero_bucket_elements > 0;
}

/* The knobs from pp on. FALSE if the knob can make no difference. */
static gboolean offer_pipeline_values(Offered *offered, const RyPoint *point, RyKnob knob)
{
    const RyPlan *plan = &offered->plan;
    if (knob == RY_KNOB_PP) {
        offer_divisors(offered, plan->gpus / plan->tp / plan->cp,
                       plan->layout ? RY_MAX_LAYERS : offered->model->layers + RY_LAYOUT_ENDS);
    } else if (knob == RY_KNOB_ZERO && (offered->copies > 1 || changes_one_copy(offered))) {
        offer_up_to(offered, (guint)ry_setting_spec(RY_PLAN_ZERO)->most);
    } else if (knob == RY_KNOB_SHARD_SIZE) {
        offer_shard_sizes(offered);
    } else if (knob == RY_KNOB_OFFLOAD_OPTIMIZER) {
        offer_up_to(offered, offered->space->offloads && has_large_state(offered));
    } else if (knob == RY_KNOB_ORDER) {
        offer_up_to(offered, plan->pp > 1 && offered->copies > plan->cp);
    } else if (knob == RY_KNOB_POLICY && ry_values_may_align(offered->space, point)) {
        offer(offered, RY_POLICY_PACKED);
        offer(offered, RY_POLICY_ALIGNED);
    } else if (knob == RY_KNOB_SCHEDULE && plan->pp > 1) {
        offer_schedules(offered);
    } else if (knob == RY_KNOB_CHUNKS) {
        offer_chunks(offered);
    } else if (knob == RY_KNOB_MICROBATCH_GROUP && plan->schedule == &RY_INTERLEAVED) {
        offer_microbatch_group(offered);
    } else if (knob == RY_KNOB_LAYOUT &&
               (!plan->schedule->chunks || plan->schedule->chunks == plan->chunks)) {
        offer_up_to(offered, g_strv_length((GStrv)ry_layouts_for(offered->space->layouts, plan)));
    } else if (knob == RY_KNOB_DP_OVERLAP && offered->copies > 1) {
        offer_up_to(offered, TRUE);
    } else {
        return FALSE;
    }
    return TRUE;
}

void ry_values_expand(const RySpace *space, RyPoint from, RyKnob first, RyKnob end, GArray *points)
{
    while (first < end && !space->is_open[first])
        first++;
    if (first == end) {
        g_array_append_val(points, from);
        return;
    }
    Offered offered;
    offered.space = space;
    offered.model = &space->job->model;
    offered.plan = ry_space_plan(space, &from);
    offered.copies = offered.plan.gpus / offered.plan.tp / offered.plan.pp;
    offered.count = 0;
    if (!(first < RY_KNOB_PP ? offer_layer_values(&offered, first)
                             : offer_pipeline_values(&offered, &from, first)))
        offer(&offered, space->start.of[first]);
    for (guint i = 0; i < offered.count; i++) {
        from.of[first] = offered.values[i];
        ry_values_expand(space, from, first + 1, end, points);
    }
}

RyKnob ry_values_counting_layers(const RySpace *space, const RyPoint *point)
{
    for (RyKnob knob = RY_KNOB_RECOMPUTE_LAYERS; knob <= RY_KNOB_OFFLOAD_LAYERS; knob++)
        if (space->is_open[knob] && point->of[knob] > 0)
            return knob;
    return RY_KNOBS;
}

guint ry_values_complexity(const RySpace *space, const RyPoint *point, RyKnob chosen)
{
    const guint *of = point->of;
    gboolean has_order = of[RY_KNOB_PP] > 1 &&
                         space->job->plan.gpus > of[RY_KNOB_TP] * of[RY_KNOB_CP] * of[RY_KNOB_PP];
    guint complexity = 0;
    for (RyKnob knob = 0; knob < chosen; knob++) {
        /* Offload needs host memory, which is not checked, and alignment leaves GPUs idle. */
        guint weight = knob == RY_KNOB_OFFLOAD_LAYERS || knob == RY_KNOB_OFFLOAD_OPTIMIZER ||
                               knob == RY_KNOB_POLICY
                           ? RY_RISKY_COMPLEXITY
                           : 1;
        /* Megatron and torchtitan put dp before pp unless told otherwise. */
        gboolean is_usual =
            knob == RY_KNOB_ORDER ? of[knob] || !has_order : of[knob] == space->start.of[knob];
        if (space->is_open[knob] && !is_usual && knob != RY_KNOB_MICRO_BATCH)
            complexity += weight;
    }
    return complexity;
}

gboolean ry_values_are_lean(const RySpace *space, const RyPoint *point, RyKnob first, RyKnob end)
{
    const guint *of = point->of;
    const RyJob *job = space->job;
    /* Graphs rule full recomputation out. It also leaves experts fused, which FSDP pays for. */
    gboolean may_fuse = job->platform.stack.fuses_experts && ry_has_fusible_experts(&job->model);
    gboolean saves_most = of[RY_KNOB_RECOMPUTE] == RY_RECOMPUTE_NONE ||
                          of[RY_KNOB_RECOMPUTE] == RY_RECOMPUTE_FULL ||
                          job->platform.stack.graphs != RY_GRAPHS_NONE || may_fuse;
    const gboolean is_lavish[RY_KNOBS] = {
        [RY_KNOB_CP_EXCHANGE] =
            of[RY_KNOB_CP_EXCHANGE] != RY_CP_RING && job->framework.cp_exchanges >> RY_CP_RING & 1,
        [RY_KNOB_TP_OVERLAP] = of[RY_KNOB_TP_OVERLAP] != 0,
        [RY_KNOB_MOE_OVERLAP] = of[RY_KNOB_MOE_OVERLAP] != 0,
        [RY_KNOB_MICRO_BATCH] = of[RY_KNOB_MICRO_BATCH] > 1,
        [RY_KNOB_RECOMPUTE] = !saves_most,
        [RY_KNOB_RECOMPUTE_LAYERS] = of[RY_KNOB_RECOMPUTE_LAYERS] > 0};
    for (RyKnob knob = first; knob < end; knob++)
        if (is_lavish[knob] && space->is_open[knob])
            return FALSE;
    return TRUE;
}
