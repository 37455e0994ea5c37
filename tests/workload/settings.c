/* No setting of a workload or a plan is accepted and ignored. */
#include "support/support.h"

/* Long sequences, or the host would set the pace and hide what the GPU does. */
#define DENSE                                                                             \
    "model.layers=4 model.hidden=1024 model.heads=8 model.vocab=1024 training.seq=32768 " \
    "training.global-batch=16 plan.gpus=16 plan.tp=2 plan.pp=2 "
#define MOE DENSE "moe.experts=8 moe.top-k=2 plan.ep=4 "
#define GROUPED MOE "plan.dispatcher=deepep node.gpus=2 moe.groups=2 "
#define MLA DENSE "mla.kv-rank=128 "
#define SPARSE MLA "indexer.top-k=512 "
#define FULL DENSE "model.window=256 model.full-attention-every=2 "
#define NET DENSE "delta-net.value-heads=8 "
#define MAMBA DENSE "mamba.heads=16 "
#define TIMED                                                                         \
    "stages.forward=1s stages.backward=2s plan.gpus=4 plan.pp=2 plan.schedule=zb-h1 " \
    "stage[1].index=1 "

static const struct {
    const char *base, *change;
} CHANGES[] = {
    {"model.parameters=1B plan.gpus=1", "model.parameters=2B"},
    {DENSE, "model.layers=6"},
    {DENSE, "model.hidden=2048"},
    {DENSE, "model.ffn=1024"},
    {DENSE "model.head-dim=128", "model.heads=16"},
    {DENSE, "model.kv-heads=2"},
    {DENSE, "model.head-dim=64"},
    {DENSE, "model.vocab=4096"},
    {DENSE, "model.mlp=plain"},
    {DENSE, "model.tied-embeddings=true"},
    {DENSE, "model.mtp-layers=1"},
    {DENSE, "model.positions=32768"},
    {DENSE, "model.bias=true"},
    {DENSE, "model.qk-norm=true"},
    {DENSE, "model.window=256"},
    {DENSE "model.window=256", "model.full-attention-every=2"},
    {MOE, "moe.experts=16"},
    {MOE, "moe.top-k=1"},
    {MOE, "moe.ffn=512"},
    {MOE, "moe.shared-ffn=512"},
    {MOE, "moe.dense-layers=1"},
    {MOE, "moe.every=2"},
    {GROUPED "moe.group-top-k=1", "moe.groups=4"},
    {GROUPED, "moe.group-top-k=1"},
    {MOE "moe.skew=2", "moe.capacity-factor=1.5"},
    {MOE, "moe.skew=2"},
    {MOE, "moe.clamp=7"},
    {MLA, "mla.q-rank=256"},
    {MLA, "mla.kv-rank=256"},
    {MLA, "mla.nope-dim=64"},
    {MLA, "mla.rope-dim=32"},
    {MLA, "mla.v-dim=64"},
    {DENSE, "model.attention-gate=true"},
    {DENSE, "model.attention-pattern=F_"},
    {DENSE, "model.mlp-pattern=D_"},
    {MOE, "moe.latent-dim=256"},
    {SPARSE, "indexer.top-k=256"},
    {SPARSE, "indexer.heads=8"},
    {SPARSE, "indexer.head-dim=64"},
    {FULL, "full-attention.kv-heads=2"},
    {FULL, "full-attention.head-dim=64"},
    {FULL, "full-attention.keys-as-values=true"},
    {NET, "delta-net.value-heads=16"},
    {NET, "delta-net.key-heads=4"},
    {NET, "delta-net.key-dim=64"},
    {NET, "delta-net.value-dim=64"},
    {NET, "delta-net.conv-kernel=8"},
    {MAMBA, "mamba.heads=32"},
    {MAMBA, "mamba.head-dim=32"},
    {MAMBA, "mamba.state-dim=64"},
    {MAMBA, "mamba.groups=4"},
    {MAMBA, "mamba.conv-kernel=8"},
    {MAMBA, "mamba.chunk-size=64"},
    {TIMED, "stages.forward=2s"},
    {TIMED, "stages.backward=3s"},
    {TIMED, "stages.weight-backward=0s"},
    {TIMED, "stages.optimizer=1s"},
    {TIMED, "stages.activation=1GB"},
    {TIMED, "stages.gradients=1GB"},
    {TIMED, "stage[1].forward=2s"},
    {TIMED, "stage[1].backward=3s"},
    {TIMED, "stage[1].weight-backward=0s"},
    {TIMED, "stage[1].optimizer=9s"},
    {TIMED, "stage[1].gradients=1GB"},
    {DENSE, "training.global-batch=32"},
    {DENSE, "training.seq=1024"},
    {DENSE, "training.precision=fp8"},
    {DENSE, "training.gradient-precision=bf16"},
    {DENSE "training.precision=fp8", "training.fp8-recipe=block"},
    {DENSE "training.precision=fp8", "training.fp8-weights=true"},
    {DENSE, "training.optimizer=muon"},
    {DENSE, "training.moment-precision=bf16"},
    {DENSE, "plan.gpus=8"},
    {DENSE, "plan.tp=4"},
    {DENSE, "plan.pp=4"},
    {DENSE, "plan.cp=2"},
    {MOE, "plan.ep=2"},
    {MOE, "plan.etp=1"},
    {DENSE, "plan.chunks=2"},
    {DENSE, "plan.micro-batch=2"},
    {DENSE, "plan.microbatches=3"},
    {DENSE, "plan.schedule=gpipe"},
    {DENSE "plan.chunks=2", "plan.microbatch-group=4"},
    {DENSE, "plan.layout=3,1"},
    {DENSE, "plan.sequence-parallel=false"},
    {DENSE "plan.recompute=full", "plan.recompute-layers=1"},
    {DENSE, "plan.zero=2"},
    {DENSE, "plan.shard-size=2"},
    {MOE, "plan.recompute=selective"},
    {DENSE, "plan.recompute=per-op"},
    {DENSE, "plan.recompute-modules=mlp"},
    {DENSE, "plan.offload-layers=1"},
    {DENSE, "plan.offload-optimizer=true"},
    {DENSE, "plan.dp-overlap=false"},
    {DENSE, "plan.tp-overlap=true"},
    {MOE "plan.chunks=2", "plan.moe-overlap=true"},
    {MOE, "plan.dispatcher=allgather"},
    {DENSE "plan.cp=2", "plan.cp-exchange=alltoall"},
    {DENSE "plan.zero=0", "plan.gradient-sync=parameter-server"},
    {DENSE, "plan.bucket-size=1MB"},
    {DENSE, "plan.headroom=79GiB"},
};

TEST(each_change_moves_the_time_or_the_memory)
{
    for (gsize i = 0; i < G_N_ELEMENTS(CHANGES); i++) {
        g_autoptr(RyRun) before = run_of("%s", CHANGES[i].base);
        g_autoptr(RyRun) after = run_of("%s %s", CHANGES[i].base, CHANGES[i].change);
        if (after->jobs->step_s == before->jobs->step_s &&
            after->jobs->fits == before->jobs->fits &&
            ry_result_peak_bytes(after->jobs) == ry_result_peak_bytes(before->jobs))
            fail_msg("%s changes nothing", CHANGES[i].change);
        assert_null(finding_of(after, "no-effect"));
    }
}

static gboolean is_changed(RySetting setting)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    g_autofree char *path =
        g_strconcat(ry_element_spec(spec->element)->name,
                    spec->element == RY_ELEMENT_STAGE ? "[1]." : ".", spec->attribute, "=", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(CHANGES); i++)
        if (g_str_has_prefix(CHANGES[i].change, path))
            return TRUE;
    return FALSE;
}

TEST(the_changes_cover_every_setting)
{
    static const RyElementKind KINDS[] = {
        RY_ELEMENT_MODEL,          RY_ELEMENT_MOE,       RY_ELEMENT_MLA,  RY_ELEMENT_STAGES,
        RY_ELEMENT_STAGE,          RY_ELEMENT_TRAINING,  RY_ELEMENT_PLAN, RY_ELEMENT_INDEXER,
        RY_ELEMENT_FULL_ATTENTION, RY_ELEMENT_DELTA_NET, RY_ELEMENT_MAMBA};
    for (gsize k = 0; k < G_N_ELEMENTS(KINDS); k++)
        for (RySetting s = ry_setting_first(KINDS[k]); s < ry_setting_first(KINDS[k] + 1); s++)
            if (s != RY_MODEL_NAME && s != RY_STAGE_INDEX && !is_changed(s))
                fail_msg("no change tries %s.%s", ry_element_spec(KINDS[k])->name,
                         ry_setting_spec(s)->attribute);
}

TEST(a_setting_with_nothing_to_act_on_is_noted)
{
    static const char *const IDLE[][2] = {
        {DENSE "plan.tp=1", "plan.sequence-parallel=true"},
        {DENSE "plan.tp=1", "plan.tp-overlap=true"},
        {DENSE, "plan.cp-exchange=alltoall"},
        {DENSE, "plan.etp=1"},
        {DENSE, "plan.dispatcher=deepep"},
        {DENSE "plan.chunks=2", "plan.moe-overlap=true"},
        {MOE "plan.chunks=2 plan.ep=1 plan.etp=1", "plan.moe-overlap=true"},
        {MOE "plan.schedule=dualpipe", "plan.moe-overlap=true"},
        {DENSE "plan.gpus=4", "plan.zero=3"},
        {DENSE "plan.gpus=4", "plan.gradient-sync=parameter-server"},
        {DENSE, "model.window=65536"},
        {DENSE, "model.full-attention-every=2"},
        {DENSE, "model.attention-pattern=F*5"},
        {DENSE "model.attention-pattern=F", "model.window=256"},
        {DENSE "model.attention-pattern=F", "mamba.heads=16"},
        {MOE "model.mlp-pattern=E", "moe.every=2"},
        {NET "plan.cp=2", "plan.cp-exchange=allgather"},
        {MLA, "model.attention-gate=true"},
        {MLA, "full-attention.head-dim=64"},
        {MLA, "indexer.top-k=65536"},
        {MLA, "model.kv-heads=2"},
        {MLA, "model.head-dim=64"},
        {MLA, "model.qk-norm=true"},
        {TIMED, "plan.tp=2"},
        {TIMED, "plan.cp=2"},
        {TIMED, "training.precision=fp8"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(IDLE); i++) {
        g_autoptr(RyRun) run = run_of("%s %s", IDLE[i][0], IDLE[i][1]);
        g_autofree char *path = g_strndup(IDLE[i][1], strcspn(IDLE[i][1], "="));
        const RyFinding *note = finding_of(run, "no-effect");
        assert_contains(note ? note->message : NULL, path);
    }
}

#define TWO_NODES DENSE "plan.tp=1 plan.pp=1 "

TEST(a_noted_setting_leaves_the_step_as_it_was)
{
    static const char *const IDLE[][2] = {
        {DENSE "plan.recompute=selective", "plan.recompute-layers=1"},
        {DENSE "plan.zero=3", "plan.bucket-size=1MB"},
        {DENSE "plan.dp-overlap=false", "plan.bucket-size=1MB"},
        {DENSE "software.nccl=false", "software.network-latency=9"},
        {DENSE "software.nccl=false", "software.nvls-latency=1ms"},
        {TIMED, "software.compute-speed=50%"},
        {TIMED, "software.step-time=1s"},
        {TIMED "switch.name=s cable.from=a1 cable.to=s", "fabric.radix=8"},
        {TWO_NODES, "collectives.algorithm=tree"},
        {TWO_NODES, "collectives.algorithm=sharp"},
        {TWO_NODES "plan.zero=0 node.gpus=16", "collectives.algorithm=sharp"},
        {MOE "moe.ffn=512", "model.ffn=1024"},
        {MOE, "moe.groups=2"},
        {DENSE, "software.routing-time=1ms"},
        {DENSE, "gpu.fp8=1PFLOP/s"},
        {DENSE, "software.softmax-passes=3"},
        {DENSE, "software.score-time=1ns"},
        {TIMED, "software.launch-time=1ms"},
        {DENSE "plan.tp=1 plan.cp=2", "software.handoff-time=1ms"},
        {DENSE "plan.tp=1", "software.host-spread=10%"},
        {DENSE "plan.zero=1", "software.sharding-time=1ms"},
        {DENSE "software.launch-time=0s", "software.backward-launch=50%"},
        {DENSE "software.cache-share=0%", "gpu.cache=1MB"},
        {TWO_NODES, "software.p2p-overlap=false"},
        {TWO_NODES "topology=dgx-h100", "leaf.oversubscription=4:1"},
        {TWO_NODES "topology=dgx-h100", "leaf.load=50%"},
        {DENSE "plan.gpus=8", "node.nic-bandwidth=100Gbps"},
        {DENSE "plan.gpus=8", "fabric.routing=ecmp"},
        {DENSE "node.gpus=1", "nvlink.bandwidth=100GB/s"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(IDLE); i++) {
        g_autoptr(RyRun) run = run_of("%s %s", IDLE[i][0], IDLE[i][1]);
        g_autofree char *path = g_strndup(IDLE[i][1], strcspn(IDLE[i][1], "="));
        const RyFinding *note = finding_of(run, "no-effect");
        assert_contains(note ? note->message : NULL, path);
        assert_close(run->jobs->step_s, step_of("%s", IDLE[i][0]), 0);
    }
}

TEST(a_setting_at_work_or_at_its_default_is_not_noted)
{
    static const char *const QUIET[] = {
        TWO_NODES "plan.zero=0 collectives.algorithm=sharp", TWO_NODES "collectives.algorithm=ring",
        /* The first tensor group is inside a node, and SHARP serves the second, which is not. */
        DENSE "node.gpus=3 plan.gpus=4 plan.pp=1 collectives.algorithm=sharp",
        DENSE "plan.zero=3 plan.bucket-size=40M", TIMED "software.compute-speed=100%",
        MOE "model.ffn=1024", /* which moe.ffn follows */
        MOE "moe.ffn=512 moe.dense-layers=1 model.ffn=1024",
        TWO_NODES "topology=dgx-h100 leaf.nodes=1 leaf.oversubscription=4:1",
        "workload=qwen3-235b-a22b topology=h100-pods-24k plan.gpus=8", /* files describe the whole
                                                                        */
    };
    for (gsize i = 0; i < G_N_ELEMENTS(QUIET); i++) {
        g_autoptr(RyRun) run = run_of("%s", QUIET[i]);
        assert_null(finding_of(run, "no-effect"));
    }
}

TEST(what_was_assumed_is_noted)
{
    g_autoptr(RyRun) vague = run_of("model.parameters=1B plan.gpus=2 plan.pp=2");
    assert_contains(finding_of(vague, "batch-assumed")->message, "8 microbatches");
    assert_non_null(finding_of(vague, "shape-assumed"));
    g_autoptr(RyRun) exact = run_of(DENSE);
    assert_null(finding_of(exact, "batch-assumed"));
    assert_null(finding_of(exact, "shape-assumed"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_moves_the_time_or_the_memory),
        cmocka_unit_test(the_changes_cover_every_setting),
        cmocka_unit_test(a_setting_with_nothing_to_act_on_is_noted),
        cmocka_unit_test(a_noted_setting_leaves_the_step_as_it_was),
        cmocka_unit_test(a_setting_at_work_or_at_its_default_is_not_noted),
        cmocka_unit_test(what_was_assumed_is_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
