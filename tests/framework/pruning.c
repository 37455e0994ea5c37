/* A search drops a branch once a rule is broken whose settings are all chosen. So where one change
 * takes a plan from launching to refused, every rule that it breaks must list that setting. */
#include "plan/schedule.h"
#include "support/support.h"

enum { CHANGES = 40000, KNOBS = RY_PLACEMENT_ORDER - RY_PLAN_GPUS + 1 };

#define SIZE " plan.gpus=64 training.global-batch=256 "
#define DENSE "workload=llama3-8b" SIZE
#define MOE "workload=mixtral-8x7b" SIZE
#define LATENT "workload=deepseek-v3" SIZE
#define FP8_WEIGHTS "training.precision=fp8 training.fp8-weights=true "

static const char *const JOBS[] = {
    DENSE "software.p2p-overlap=false model.window=1024",
    DENSE "training.optimizer=muon software.cuda-graphs=layers software.dropout=true",
    DENSE "training.precision=fp32 training.gradient-precision=bf16",
    DENSE FP8_WEIGHTS "node.gpu=b200-sxm training.fp8-recipe=mx model.ffn=11008 training.seq=1040",
    MOE "model.bias=true model.mtp-layers=2 training.moment-precision=bf16 topology=dgx-a100",
    MOE "software.cuda-graphs=layers moe.capacity-factor=2 topology=gb200-nvl72",
    MOE "training.precision=fp16 moe.experts=6",
    MOE FP8_WEIGHTS "training.fp8-recipe=block training.optimizer=muon model.bias=true",
    MOE "software.cuda-graphs=layers",
    "workload=deepseek-v3.2 model.layers=8 model.mtp-layers=2" SIZE,
    "workload=nemotron3-nano-30b-a3b software.cuda-graphs=layers" SIZE,
    LATENT FP8_WEIGHTS "software.cuda-graphs=step training.seq=32768 moe.ffn=1056",
    LATENT "software.cuda-graphs=layers software.dropout=true model.hidden=2880",
    LATENT "software.profile=megatron-deepspeed",
    DENSE "software.profile=megatron-2022",
    "workload=deepseek-v3.2 model.attention-pattern=SRRR" SIZE,
    "workload=nemotron3-nano-30b-a3b" SIZE,
    "workload=qwen3-next-80b-a3b software.profile=torchtitan" SIZE,
    MOE "software.profile=torchtitan",
    DENSE "software.profile=torchtitan",
    DENSE "software.profile=nanotron",
    DENSE "software.profile=pytorch-fsdp",
};

static guint below(GRand *random, guint end)
{
    return (guint)g_rand_int_range(random, 0, (gint32)end);
}

static void swap_axes(RyPlan *plan, guint first, guint second)
{
    RyAxis axis = plan->order[first];
    plan->order[first] = plan->order[second];
    plan->order[second] = axis;
}

static void change(RyPlan *plan, RySetting setting, GRand *random)
{
    guint degree = 1U << below(random, 1 + below(random, 5));
    guint some = below(random, 2) * degree * degree;
    guint *const numbers[RY_SETTING_NONE] = {[RY_PLAN_TP] = &plan->tp,
                                             [RY_PLAN_CP] = &plan->cp,
                                             [RY_PLAN_PP] = &plan->pp,
                                             [RY_PLAN_EP] = &plan->ep,
                                             [RY_PLAN_ETP] = &plan->etp,
                                             [RY_PLAN_CHUNKS] = &plan->chunks,
                                             [RY_PLAN_MICRO_BATCH] = &plan->micro_batch};
    guint *const optional[RY_SETTING_NONE] = {[RY_PLAN_SHARD_SIZE] = &plan->shard_size,
                                              [RY_PLAN_OFFLOAD_LAYERS] = &plan->offload_layers,
                                              [RY_PLAN_RECOMPUTE_LAYERS] = &plan->recompute_layers,
                                              [RY_PLAN_MICROBATCH_GROUP] = &plan->microbatch_group};
    gboolean *const switches[RY_SETTING_NONE] = {
        [RY_PLAN_SEQUENCE_PARALLEL] = &plan->wants_sequence_parallel,
        [RY_PLAN_OFFLOAD_OPTIMIZER] = &plan->offloads_optimizer,
        [RY_PLAN_DP_OVERLAP] = &plan->dp_overlap,
        [RY_PLAN_TP_OVERLAP] = &plan->tp_overlap,
        [RY_PLAN_MOE_OVERLAP] = &plan->moe_overlap,
        [RY_PLAN_GRADIENT_SYNC] = &plan->parameter_server};
    if (setting == RY_PLAN_ETP)
        plan->etp_follows_tp = g_rand_boolean(random);
    if (numbers[setting])
        *numbers[setting] = degree;
    else if (optional[setting])
        *optional[setting] = some;
    else if (switches[setting])
        *switches[setting] = !*switches[setting];
    else if (setting == RY_PLAN_ZERO)
        plan->zero = below(random, 4);
    else if (setting == RY_PLAN_SCHEDULE)
        plan->schedule = ry_schedule_at(below(random, 1 + ry_schedule_choice(&RY_DUALPIPE_V)));
    else if (setting == RY_PLAN_LAYOUT)
        plan->layout = plan->layout ? NULL : "16,16";
    else if (setting == RY_PLAN_RECOMPUTE)
        plan->recompute = below(random, RY_RECOMPUTE_PER_OP + 1);
    else if (setting == RY_PLAN_RECOMPUTE_MODULES)
        plan->recompute_modules = 1U << below(random, RY_MODULE_COUNT);
    else if (setting == RY_PLAN_DISPATCHER)
        plan->dispatcher = below(random, RY_DISPATCH_HYBRIDEP + 1);
    else if (setting == RY_PLAN_CP_EXCHANGE)
        plan->cp_exchange = below(random, RY_CP_ALLGATHER + 1);
    else if (setting == RY_PLACEMENT_ORDER)
        swap_axes(plan, below(random, RY_AXES), RY_AXES - 1);
}

/* Walks among the plans that launch, and returns how many steps led out of them. */
static guint walk(const RyJob *job, const char *name, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    RyPlan plan = job->plan;
    gboolean launches = FALSE;
    guint exits = 0;
    for (guint i = 0; i < CHANGES; i++) {
        RySetting setting = RY_PLAN_GPUS + below(random, KNOBS);
        RyPlan next = i % 500 || launches ? plan : job->plan;
        change(&next, setting, random);
        if (!ry_plan_derive_grid(&next, NULL))
            continue;
        RyPlannedJob planned = ry_job_planned(job, &next);
        g_autoptr(GPtrArray) refusals = ry_framework_refusals(&planned);
        if (!launches || refusals->len == 0) {
            plan = next;
            launches = refusals->len == 0;
            continue;
        }
        exits++;
        assert_true(ry_framework_rules_out(&planned, G_MAXUINT64, 0));
        if (ry_framework_rules_out(&planned, G_MAXUINT64, RY_PLAN_BIT(setting)))
            fail_msg("%s: a rule reads %s and does not say so. The first broken is: %s", name,
                     ry_setting_spec(setting)->attribute, (char *)refusals->pdata[0]);
    }
    return exits;
}

TEST(a_rule_lists_every_setting_that_can_break_it)
{
    for (guint32 j = 0; j < G_N_ELEMENTS(JOBS); j++) {
        g_autoptr(RyScenario) scenario = scenario_of("%s", JOBS[j]);
        g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, NULL);
        assert_non_null(setup);
        guint exits = walk(setup->jobs, JOBS[j], j);
        if (exits == 0 && setup->jobs->framework.id == RY_MEGATRON)
            fail_msg("%s: the walk met no rule", JOBS[j]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_lists_every_setting_that_can_break_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
