/* Each plan that a stack other than Megatron Core refuses, beside the nearest that it launches. */
#include "framework/refusals.h"

#define JOB "plan.gpus=16 training.global-batch=192 placement.order=tp-cp-ep-dp-pp "
#define DENSE "workload=llama3-8b " JOB
#define MOE "workload=mixtral-8x7b " JOB
#define TITAN "software.profile=torchtitan plan.zero=2 plan.cp-exchange=allgather "
#define EAGER "software.compile=false "
#define EXPERTS MOE TITAN EAGER "plan.ep=8 plan.etp=1 "
#define SDPA "software.release=2026-05 " /* before attention was always compiled */
#define NANOTRON DENSE "software.profile=nanotron plan.zero=0 "
#define FSDP DENSE "software.profile=pytorch-fsdp plan.zero=3 "
#define OLD DENSE "software.profile=megatron-2022 plan.zero=0 plan.dp-overlap=false "
#define DEEPSPEED DENSE "software.profile=megatron-deepspeed plan.dp-overlap=false "
#define FP4 "node.gpu=b200-sxm training.precision=fp4 "

TEST(torchtitan_refuses)
{
    static const char *const CASES[][3] = {
        {DENSE TITAN "plan.zero=1", "no plan.zero=1; use 0, 2 or 3", "plan.zero=3"},
        {EXPERTS "plan.tp=8 plan.pp=2 plan.ep=2 plan.zero=1", "no plan.zero=1", "plan.ep=8"},
        {DENSE TITAN "plan.dp-overlap=false", "always overlaps", "plan.dp-overlap=true"},
        {DENSE TITAN "plan.zero=0", "after every microbatch", "plan.micro-batch=12"},
        {DENSE TITAN "plan.zero=0 plan.pp=2 plan.cp=2", "context ranks", "plan.cp=1"},
        {EXPERTS "plan.zero=0 plan.pp=2", "takes plan.ep out", "plan.tp=8"},
        {DENSE TITAN "plan.cp=4 plan.shard-size=2", "multiple of plan.cp", "plan.shard-size=4"},
        {EXPERTS "plan.shard-size=4", "divide shard-size x tp", "plan.tp=2"},
        {DENSE TITAN "plan.pp=2 plan.zero=3", "plan.zero=3 in a pipeline", "plan.zero=2"},
        {DENSE TITAN "plan.pp=2 placement.order=tp-pp-dp", "placement.order=tp-cp-ep-dp-pp",
         "plan.tp=8"},
        {DENSE TITAN "plan.chunks=2", "without a pipeline", "plan.pp=2"},
        {DENSE TITAN EAGER SDPA "plan.pp=2 plan.schedule=zb-h1", "schedule=zb-h1",
         "plan.schedule=zb-v"},
        {DENSE TITAN SDPA "plan.pp=2 plan.schedule=zb-v", "cannot split", EAGER},
        {DENSE TITAN EAGER "plan.pp=2 plan.schedule=zb-v", "schedule=zb-v", SDPA},
        {DENSE TITAN EAGER SDPA "plan.pp=2 plan.schedule=dualpipe-v plan.recompute=full",
         "cannot split", "plan.recompute=none"},
        {DENSE TITAN "plan.tp=2 training.optimizer=muon", "Muon", "plan.tp=1"},
        {DENSE TITAN "training.optimizer=muon training.moment-precision=bf16", "momentum in fp32",
         "training.optimizer=adam"},
        {DENSE TITAN "training.optimizer=muon plan.pp=2 plan.layout=32,0", "every stage",
         "plan.layout=31,1"},
        {DENSE TITAN "training.optimizer=muon software.release=2026-07", "no Muon",
         "software.release=2026-08"},
        {DENSE TITAN "plan.offload-optimizer=true software.cuda-graphs=step", "waits for the host",
         "software.cuda-graphs=none"},
        {MOE TITAN "plan.ep=8 plan.etp=1 plan.dispatcher=deepep", "cannot compile", EAGER},
        {MOE TITAN "plan.ep=8 plan.etp=1 plan.dispatcher=hybridep", "cannot compile",
         "software.cuda-graphs=step"},
        {DENSE TITAN "plan.pp=4 plan.microbatches=3", "at least pp", "plan.schedule=gpipe"},
        /* Ten microbatches on four ranks make two rounds of five. */
        {DENSE TITAN "plan.pp=4 plan.chunks=2 plan.microbatches=10 plan.microbatch-group=6",
         "equal rounds", "plan.microbatch-group=5"},
        {EXPERTS SDPA "plan.pp=2 plan.schedule=dualpipe-v", "in turn", "plan.ep=1"},
        {DENSE TITAN "plan.pp=2 model.tied-embeddings=true", "tied", "plan.pp=1"},
        {DENSE TITAN "plan.pp=2 model.mtp-layers=1", "layers in a pipeline", "plan.pp=1"},
        {DENSE TITAN "plan.cp=2 model.mtp-layers=1", "layers with context", "plan.cp=1"},
        {DENSE TITAN "plan.pp=2 software.cuda-graphs=step", "graphs in a pipeline", "plan.pp=1"},
        {EXPERTS "software.cuda-graphs=step", "graphs need", "plan.dispatcher=hybridep"},
        {DENSE TITAN "plan.tp=2 plan.tp-overlap=true software.compile=false", "compiler",
         "software.compile=true"},
        {DENSE TITAN "plan.tp=16 model.kv-heads=32 plan.tp-overlap=true", "NVLink", "plan.tp=8"},
        {DENSE TITAN "plan.tp=16", "above model.kv-heads", "model.kv-heads=16"},
        {DENSE TITAN "plan.tp=2 plan.cp=2 training.seq=1028", "2 x cp x tp", "plan.micro-batch=2"},
        {DENSE TITAN "plan.cp=2 plan.cp-exchange=ring", "use allgather",
         "software.release=2026-01"},
        {EXPERTS "plan.tp=2 plan.etp=2", "plan.etp=1", "software.release=2026-04"},
        {EXPERTS "plan.tp=2 plan.ep=1", "splits experts by tp", "plan.etp=2"},
        {EXPERTS "plan.ep=1 plan.dispatcher=deepep", "with plan.ep=1", "plan.ep=2"},
        {EXPERTS "plan.dispatcher=deepep training.precision=fp8", "quantized experts",
         "plan.dispatcher=hybridep"},
        {EXPERTS "plan.dispatcher=hybridep node.gpu=a100-80gb-sxm", "H100", "node.gpu=h100-sxm"},
        {EXPERTS FP4, "no FP4 experts", "training.precision=fp8"},
        /* 11,008 is 86 x 128. */
        {DENSE TITAN FP4 "model.ffn=11008 plan.tp=4", "multiple of 128", "plan.tp=2"},
        {DENSE TITAN "training.precision=fp8 training.fp8-recipe=block", "recipe=block",
         "training.fp8-recipe=tensor"},
        {DENSE TITAN "training.gradient-precision=bf16", "only in fp32",
         "training.gradient-precision=fp32"},
        {DENSE TITAN "plan.recompute=selective", "none, full or per-op", "plan.recompute=per-op"},
    };
    check_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(nanotron_refuses)
{
    static const char *const CASES[][3] = {
        {NANOTRON "plan.zero=1", "plan.dp-overlap=false", "plan.dp-overlap=false"},
        {NANOTRON "plan.zero=1", "after the last pass", "training.gradient-precision=bf16"},
        {NANOTRON "plan.dp-overlap=false", "always overlaps", "plan.zero=1"},
        {NANOTRON "plan.zero=3 plan.dp-overlap=false", "use 0 or 1", "plan.zero=1"},
        {NANOTRON "plan.pp=4 plan.microbatches=2", "pp - 1", "plan.microbatches=3"},
        /* The output layer costs 128,256 / (4 x 4,096 + 3 x 14,336) = 2.16 layers, so a quarter of
         * the whole is 8.54, and stages end with the 9th, the 18th and the 26th. */
        {NANOTRON "plan.pp=4 plan.layout=8*4", "its own stages", "plan.layout=9*2,8,6"},
        /* A sixteenth is 2.14 layers, and the 32nd ends just short of the fifteenth share. */
        {NANOTRON "plan.pp=16", "before the last stage", "plan.pp=8"},
        {NANOTRON "plan.zero=1 training.precision=fp32 plan.dp-overlap=false", "always overlaps",
         "plan.dp-overlap=true"},
        {NANOTRON "plan.cp=2", "no context parallelism", "plan.cp=1"},
    };
    check_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(fsdp_refuses)
{
    static const char *const CASES[][3] = {
        {FSDP "plan.zero=1", "use 0, 2 or 3", "plan.zero=2"},
        {FSDP "plan.dp-overlap=false", "always overlaps", "plan.gpus=1"},
        {FSDP "plan.tp=2", "no tensor parallelism", "plan.tp=1 plan.shard-size=8"},
        {FSDP "plan.pp=2", "no pipeline parallelism", "plan.pp=1"},
    };
    check_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(older_megatrons_refuse)
{
    static const char *const CASES[][3] = {
        {OLD "plan.zero=2", "use 0 or 1", "plan.zero=1"},
        {OLD "plan.pp=2 plan.dp-overlap=true", "dp-overlap in a pipeline", "plan.pp=1"},
        {OLD "plan.zero=1 plan.dp-overlap=true", "with plan.zero=1", "plan.zero=0"},
        {OLD "plan.pp=4 model.layers=30", "uneven stages", "plan.pp=2"},
        {OLD "plan.pp=4 plan.chunks=2 plan.microbatch-group=8", "other than pp",
         "plan.microbatch-group=4"},
        {OLD "plan.pp=4 plan.schedule=zb-v", "schedule=zb-v", "software.schedules=1f1b+zb-v"},
        {DEEPSPEED "moe.experts=8 moe.top-k=1 plan.zero=3", "model with experts", "plan.zero=2"},
        {DEEPSPEED "plan.pp=4 plan.chunks=2", "use 1f1b or zb-h1", "plan.chunks=1"},
        {DEEPSPEED "plan.pp=2 plan.tp=2 plan.schedule=zb-h1", "with sequence parallelism",
         "plan.sequence-parallel=false"},
        {DEEPSPEED "software.flash-attention=true plan.cp=2 plan.cp-exchange=alltoall plan.tp=2",
         "together with", "plan.tp=1"},
    };
    check_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(deepspeed_shards_gradients_only_without_a_pipeline)
{
    g_autofree char *piped = refusals_of(DEEPSPEED "plan.zero=2", "plan.pp=2");
    assert_contains(piped, "no plan.zero=2 in a pipeline");
    g_autofree char *whole = refusals_of(DEEPSPEED "plan.zero=2", "");
    assert_string_equal(whole, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(torchtitan_refuses),
        cmocka_unit_test(nanotron_refuses),
        cmocka_unit_test(fsdp_refuses),
        cmocka_unit_test(older_megatrons_refuse),
        cmocka_unit_test(deepspeed_shards_gradients_only_without_a_pipeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
