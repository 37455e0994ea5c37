/* A setting moves the step or the memory, or a note says that it has nothing to act on. */
#include <string.h>

#include "support/support.h"

#define SMALL "model.layers=4 training.seq=2048 training.global-batch=16 plan.gpus=16 "
#define DENSE "workload=llama3-8b " SMALL
#define MOE "workload=mixtral-8x7b " SMALL "plan.ep=8 "
#define LATENT "workload=deepseek-v3 " SMALL "plan.ep=16 "

static const char *const JOBS[] = {
    DENSE,
    DENSE "plan.tp=2 plan.pp=2 plan.zero=2 training.precision=fp8 software.cuda-graphs=layers",
    DENSE "software.profile=torchtitan plan.zero=3 plan.recompute=per-op",
    DENSE "software.profile=megatron-2022 plan.tp=4 plan.recompute=selective",
    DENSE "software.profile=nanotron plan.offload-optimizer=true plan.cp=2",
    MOE "node.gpu=b200-sxm training.precision=fp4",
    LATENT "plan.dispatcher=hybridep plan.moe-overlap=true training.global-batch=64 "
           "training.precision=fp8 training.fp8-recipe=block",
    MOE "plan.dispatcher=hybridep plan.moe-overlap=true training.global-batch=64",
    "stages.forward=1ms stages.backward=2ms stages.gradients=1GB plan.gpus=16 plan.pp=2",
};

/* Left out are those that act only where they bind: on the peak of memory, the host or a kernel. */
static const char *const CHANGES[] = {
    "plan.recompute=selective",
    "plan.recompute=per-op",
    "plan.recompute-modules=core_attn",
    "plan.recompute-modules=layernorm",
    "plan.recompute-modules=mlp",
    "plan.recompute-modules=moe",
    "plan.recompute-modules=moe_act",
    "plan.recompute-modules=mla_up_proj",
    "plan.recompute-modules=shared_experts",
    "plan.offload-layers=2",
    "plan.offload-optimizer=true",
    "plan.dispatcher=hybridep",
    "plan.cp-exchange=allgather",
    "training.fp8-recipe=block",
    "training.fp8-weights=true",
    "training.optimizer=muon",
    "training.moment-precision=bf16",
    "node.host-bandwidth=1GB/s",
    "node.host-memory-bandwidth=10GB/s",
    "gpu.power=300W",
    "gpu.power=2kW",
    "gpu.rated-power=2kW",
    "gpu.rated-power=100W",
    "software.cuda-graphs=step",
    "software.compile=true",
    "software.compile=false",
    "software.fused-elementwise=never",
    "software.fused-loss=never",
    "software.fused-norms=false",
    "software.fused-router=false",
    "software.fused-experts=false",
    "software.tp-backward-overlap=false",
    "software.scatter-gradients=false",
    "software.deferred-reduction=true",
    "software.fp32-shards=true",
    "software.batch-first=true",
    "software.repeat-kv=true",
    "software.copied-buckets=true",
    "software.regather-kv=false",
    "software.fused-probs=false",
    "software.cached-casts=false",
    "software.quantized-gathers=false",
    "software.narrow-reductions=true",
    "software.double-buffer=false",
    "software.sharded-bf16-pipeline=true",
    "software.padded-shards=false",
    "software.weight-remainders=false",
    "software.static-receives=true",
    "software.kept-logits=true",
    "software.async-all-reduce=false",
    "software.flat-gradients=true",
    "software.staged-gradients=true",
    "software.zero-bucket=500M",
    "software.front-heavy-stages=true",
    "software.kept-sends=true",
    "software.shard-copies=true",
    "software.in-place-loss=true",
    "software.overlap-buffers=60",
    "software.awaited-forwards=false",
    "software.kept-collectives=never",
    "software.replica-buffers=true",
    "software.flat-gathers=true",
    "software.narrow-updates=true",
    "software.balanced-stages=true",
    "software.early-gathers=true",
    "software.padding-copies=false",
    "software.fixed-expert-buffers=false",
    "software.overlap-launch=99",
    "gpu.fp8-power=200%",
    "software.gpu-spread=9%",
    "software.host-speed=10%",
    "software.eager-passes=9",
    "software.graph-launch=99%",
    "software.send-time=1s",
    "software.fragmentation=99%",
    "software.context-memory=9GiB",
    "software.communicator-memory=9GiB",
    "software.peer-memory=9GiB",
    "software.hybridep-sms=99",
    "software.hybridep-network-sms=99",
    "software.deepep-efficiency=10%",
    "software.host-link-efficiency=10%",
};

/* The notes on the setting, a line each. `change` may go on with its value. */
static char *notes_on(const RyRun *run, const char *change)
{
    g_autofree char *start = g_strdup_printf("%.*s does not", (int)strcspn(change, "="), change);
    GString *notes = g_string_new(NULL);
    for (guint i = 0; i < run->jobs->findings->len; i++) {
        const RyFinding *finding = &g_array_index(run->jobs->findings, RyFinding, i);
        if (g_str_equal(finding->code, "no-effect") && g_str_has_prefix(finding->message, start))
            g_string_append_printf(notes, "%s\n", finding->message);
    }
    return g_string_free(notes, FALSE);
}

static gboolean are_alike(const RyRun *a, const RyRun *b)
{
    const RyMemory *first = ry_result_memory(a->jobs);
    const RyMemory *second = ry_result_memory(b->jobs);
    return a->jobs->step_s == b->jobs->step_s && first->reserved == second->reserved &&
           first->runtime == second->runtime;
}

static gboolean is_so_already(const RyRun *before, const RyRun *after)
{
    const RyScenario *settings[] = {before->jobs->job->settings, after->jobs->job->settings};
    for (RySetting setting = 0; setting < RY_SETTING_NONE; setting++)
        if (ry_is_set(settings[0], setting) != ry_is_set(settings[1], setting) ||
            ry_number(settings[0], setting) != ry_number(settings[1], setting))
            return FALSE;
    return TRUE;
}

TEST(a_setting_has_an_effect_or_a_note_and_not_both)
{
    guint wrong = 0;
    for (gsize j = 0; j < G_N_ELEMENTS(JOBS); j++) {
        g_autoptr(RyRun) before = run_of("%s", JOBS[j]);
        for (gsize c = 0; c < G_N_ELEMENTS(CHANGES); c++) {
            g_autofree char *settings = g_strjoin(" ", JOBS[j], CHANGES[c], NULL);
            g_autoptr(RyRun) after = try_run(settings, NULL);
            if (!after || is_so_already(before, after))
                continue;
            g_autofree char *notes = notes_on(after, CHANGES[c]);
            if (are_alike(before, after) == (*notes != '\0'))
                continue;
            print_error("job %zu, %s: %s\n", j, CHANGES[c], *notes ? notes : "no note");
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

TEST(notes_say_what_is_idle)
{
    static const char *const CASES[][3] = {
        {DENSE, "plan.recompute=selective", "plan.recompute-modules=mlp, or plan.recompute=full"},
        {DENSE "model.bias=true ", "plan.recompute=selective", "memory, use plan.recompute=full"},
        {DENSE, "plan.recompute-modules=layernorm+mlp", ": layernorm saves nothing, since every"},
        {MOE, "plan.recompute-modules=mlp+moe+mla_up_proj", ": mlp+mla_up_proj saves nothing"},
        {DENSE "plan.pp=2", "plan.offload-layers=3", "no pipeline rank has more than 2 layers"},
        {DENSE "software.narrow-updates=true training.gradient-precision=bf16",
         "training.moment-precision=fp32", "moments have the gradients' 16 bits"},
        {DENSE "software.fused-loss=never", "software.loss-kernel=te", "there is no fused loss"},
        {DENSE "training.precision=fp32", "software.flash-attention=false", "by Megatron in fp32"},
        {DENSE "plan.zero=3", "software.weight-gathers=blocking", "gathered once a step"},
        {DENSE, "gpu.power=2kW", "below gpu.rated-power"},
        {DENSE "software.profile=ideal", "software.schedules=gpipe", "every plan launches"},
        {"stages.forward=1ms stages.backward=2ms plan.gpus=2", "software.framework=torchtitan",
         "timed stages launch under any framework"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyRun) run = run_of("%s %s", CASES[i][0], CASES[i][1]);
        g_autofree char *notes = notes_on(run, CASES[i][1]);
        assert_contains(notes, CASES[i][2]);
    }
}

TEST(what_acts_or_only_dates_the_stack_has_no_note)
{
    g_autoptr(RyRun) run = run_of(LATENT "plan.dispatcher=hybridep moe.groups=4 moe.group-top-k=1 "
                                         "software.release=2030-01 plan.recompute=selective");
    assert_null(finding_of(run, "no-effect"));
}

TEST(what_a_framework_has_decides_only_the_launch)
{
    static const char *const LACKS[] = {
        "software.features=tp",        "software.schedules=gpipe",       "software.recomputes=full",
        "software.dispatchers=deepep", "software.cp-exchanges=alltoall", "software.precisions=fp8",
        "software.graph-scopes=step"};
    static const char JOB[] = MOE "plan.pp=2 plan.cp=2";
    g_autoptr(RyRun) before = run_of("%s", JOB);
    assert_null(finding_of(before, "cannot-launch"));
    for (gsize i = 0; i < G_N_ELEMENTS(LACKS); i++) {
        g_autoptr(RyRun) after = run_of("%s %s", JOB, LACKS[i]);
        assert_true(are_alike(before, after));
        assert_non_null(finding_of(after, "cannot-launch"));
        assert_null(finding_of(after, "no-effect"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_has_an_effect_or_a_note_and_not_both),
        cmocka_unit_test(what_a_framework_has_decides_only_the_launch),
        cmocka_unit_test(notes_say_what_is_idle),
        cmocka_unit_test(what_acts_or_only_dates_the_stack_has_no_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
