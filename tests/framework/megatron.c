/* Each plan that Megatron refuses, beside the nearest that it launches. */
#include "framework/refusals.h"

#define DENSE "workload=llama3-8b plan.gpus=16 training.global-batch=192 "
#define MOE "workload=mixtral-8x7b plan.gpus=16 plan.ep=8 training.global-batch=192 " PP_LAST
#define FINE "workload=qwen3-235b-a22b plan.gpus=16 plan.ep=16 training.global-batch=256 "
#define PP_LAST "placement.order=tp-cp-ep-dp-pp "
#define DP_LAST "placement.order=tp-cp-ep-pp-dp "
#define OVERLAP MOE "plan.moe-overlap=true "
#define TP_OVERLAP "plan.tp=2 plan.tp-overlap=true "
#define MUON DENSE "training.optimizer=muon "
#define FP8_WEIGHTS "training.precision=fp8 training.fp8-weights=true "
#define BLOCK_WEIGHTS FP8_WEIGHTS "training.fp8-recipe=block "
#define FP4_WEIGHTS "node.gpu=b200-sxm training.precision=fp4 training.fp8-weights=true "
#define MXFP8 "node.gpu=b200-sxm training.precision=fp8 training.fp8-recipe=mx "
#define DEEPEP "plan.dispatcher=deepep "
#define HYBRIDEP "plan.dispatcher=hybridep "
#define BY_LAYER "software.cuda-graphs=layers "
#define WHOLE_STEP "software.cuda-graphs=step "

#define SPARSE \
    "workload=deepseek-v3.2 model.layers=8 plan.gpus=16 training.global-batch=192 " PP_LAST
#define HYBRID "workload=nemotron3-nano-30b-a3b plan.gpus=16 plan.ep=8 "

static const char *const CASES[][3] = {
    {SPARSE "plan.cp=2", "plan.cp-exchange=allgather", "plan.cp-exchange=allgather"},
    {SPARSE "model.bias=true moe.shared-ffn=0", "model.bias=false", "model.bias=false"},
    {SPARSE "model.attention-pattern=SRSRRRSS", "every nth", "model.attention-pattern=SR"},
    {SPARSE "model.attention-pattern=SRRR plan.pp=2 plan.layout=3,5", "start a stage",
     "plan.layout=4,4"},
    {SPARSE "plan.pp=4 plan.layout=3,3,2,0", "hangs", "plan.layout=3,3,1,1"},
    {SPARSE "model.attention-pattern=FS plan.pp=2 plan.layout=8,0", "hangs", "model.mtp-layers=1"},
    {SPARSE "plan.pp=2 plan.chunks=2 plan.layout=4,0,4,0", "hangs", "plan.layout=4,4,0,0"},
    {SPARSE "plan.pp=2 plan.schedule=zb-v software.schedules=zb-v plan.layout=4,0,0,4", "hangs",
     "plan.layout=4,0,4,0"},
    {SPARSE "training.precision=fp16", "neither fp16", "training.precision=fp8"},
    {SPARSE "training.precision=fp8 plan.recompute-modules=mla_up_proj", "mla_up_proj",
     "training.precision=bf16"},
    {SPARSE BY_LAYER "plan.cp=2 plan.cp-exchange=allgather", "waits for the GPU", "plan.cp=1"},
    {DENSE "mla.kv-rank=512 indexer.top-k=512 plan.tp=2 plan.sequence-parallel=false",
     "needs plan.sequence-parallel", "plan.sequence-parallel=true"},
    {HYBRID "plan.moe-overlap=true", "hybrid model has no", "plan.moe-overlap=false"},
    {HYBRID "moe.shared-ffn=0 plan.offload-layers=2", "hybrid model has no",
     "plan.offload-layers=0"},
    {HYBRID "mamba.conv-kernel=3", "conv-kernel=4", "mamba.conv-kernel=4"},
    {HYBRID "training.precision=fp8 mamba.heads=56", "each matrix", "mamba.heads=48"},
    /* Its input projection is 10,304 = 8 x 1,288 = 4 x 16 x 161 wide. */
    {HYBRID "training.precision=fp8 plan.tp=8 plan.etp=1", "each matrix", "plan.tp=4"},
    {DENSE "delta-net.value-heads=16 model.mlp=plain", "SiLU", "model.mlp=gated"},
    {MOE "delta-net.value-heads=16 moe.clamp=7", "SiLU", "moe.clamp=0"},
    {DENSE "mamba.heads=64 plan.recompute=full plan.recompute-layers=2", "two layers",
     "plan.recompute-layers=3 plan.recompute=none"},
    {MOE "model.mlp-pattern=B", "needs dense-beside-experts", "model.mlp-pattern=E"},
    {DENSE "plan.pp=4 plan.schedule=zb-h1", "no plan.schedule=zb-h1", "plan.pp=1"},
    {DENSE "plan.recompute=per-op", "no plan.recompute=per-op", "plan.recompute=full"},
    {DENSE "plan.gradient-sync=parameter-server", "parameter server",
     "plan.gradient-sync=allreduce"},
    {DENSE "plan.tp=2 placement.order=dp-tp-pp", "in this order", PP_LAST},
    {MOE "plan.pp=2 plan.ep=4 " DP_LAST, "etp x ep equals tp x cp", "plan.tp=4 plan.etp=1"},
    {MOE "plan.pp=2 plan.cp=2 plan.ep=1 " DP_LAST, "etp x ep equals tp x cp", "plan.ep=2"},
    {MOE "plan.shard-size=4", "experts' data-parallel size", "plan.shard-size=8"},
    {DENSE "plan.pp=2 plan.cp=4 plan.shard-size=2", "a multiple of cp", PP_LAST},
    {DENSE "plan.chunks=2", "only in a pipeline", "plan.pp=2"},
    {DENSE "plan.pp=2 plan.chunks=2 software.p2p-overlap=false", "above 2", "plan.pp=4"},

    {DENSE "plan.pp=2 plan.zero=2", "pipeline", "plan.pp=1"},
    {DENSE "plan.pp=2 plan.zero=3", "pipeline", "plan.zero=1"},
    {MUON "plan.zero=3", "FSDP has no Muon", "plan.zero=1"},
    {MUON "plan.shard-size=8", "Muon with plan.shard-size", "plan.shard-size=16"},
    {MUON "training.precision=fp16", "Muon with fp16", "training.precision=bf16"},
    {MUON "training.moment-precision=bf16", "only for Adam", "training.optimizer=adam"},
    {DENSE "plan.zero=0 training.moment-precision=bf16", "16-bit moments", "plan.zero=1"},
    {DENSE "plan.zero=3 plan.offload-optimizer=true", "its FSDP's tensors", "plan.zero=1"},
    {DENSE "plan.zero=0 plan.offload-optimizer=true", "offloads only", "plan.zero=1"},
    {DENSE FP8_WEIGHTS "plan.zero=0", "FP8 weights only", "plan.zero=3"},
    {DENSE FP8_WEIGHTS "plan.offload-optimizer=true training.fp8-recipe=block", "recipe=tensor",
     "training.fp8-recipe=tensor"},
    {MOE FP8_WEIGHTS "plan.offload-optimizer=true plan.recompute=selective", "delayed scaling",
     "plan.recompute=full"},
    {DENSE FP4_WEIGHTS "plan.zero=3", "cannot gather FP4", "plan.zero=1"},
    {DENSE FP4_WEIGHTS "plan.offload-optimizer=true", "cannot update FP4",
     "training.fp8-weights=false"},
    {DENSE FP4_WEIGHTS "training.moment-precision=bf16", "cannot update FP4",
     "training.fp8-weights=false"},
    {DENSE "training.precision=fp32 training.gradient-precision=bf16", "of fp32 weights",
     "plan.zero=3"},

    {DENSE "model.positions=2048", "at least training.seq", "training.seq=2048"},
    {DENSE "model.positions=8192 model.mtp-layers=1", "learned positions", "model.positions=0"},
    {DENSE "plan.offload-layers=2 plan.pp=2", "activations in a pipeline", "plan.pp=1"},
    {DENSE "plan.offload-layers=2 plan.recompute=full", "with recompute", "plan.recompute=none"},
    /* A dense layer has no norm of its own, so that change recomputes nothing. */
    {DENSE "plan.offload-layers=2 plan.recompute-modules=mlp", "with recompute",
     "plan.recompute-modules=layernorm"},
    {MOE "moe.shared-ffn=1024 plan.offload-layers=2", "shared experts if", "plan.offload-layers=0"},
    {DENSE "plan.tp=16 plan.offload-layers=2", "above the key heads if", "plan.tp=8"},
    {DENSE "model.bias=true plan.recompute-modules=mlp", "with biases", "model.bias=false"},
    {DENSE "training.precision=fp16 training.moment-precision=bf16", "clip fp16",
     "training.gradient-precision=fp32"},
    {DENSE "training.precision=fp16 plan.offload-optimizer=true", "clip fp16",
     "plan.offload-optimizer=false"},
    {DENSE WHOLE_STEP "plan.pp=4", "after a blocking send", "plan.chunks=2"},
    {DENSE WHOLE_STEP "plan.pp=4 plan.chunks=2 software.p2p-overlap=false", "after a blocking send",
     BY_LAYER},
    {DENSE "plan.cp=2 plan.cp-exchange=allgather software.dropout=true", "attention dropout",
     "node.gpu=a100-80gb-sxm"},
    {DENSE "training.precision=fp16 plan.zero=2", "cannot unscale", "plan.zero=1"},
    {DENSE "training.precision=fp16 plan.zero=3", "cannot unscale", "training.precision=bf16"},
    {DENSE BLOCK_WEIGHTS "plan.zero=2", "with plan.zero=2", "plan.zero=3"},
    {MUON BLOCK_WEIGHTS "software.scatter-gradients=false", "are not padded",
     "training.fp8-recipe=tensor"},
    {MOE BLOCK_WEIGHTS "training.optimizer=muon model.bias=true", "are not padded", "plan.ep=1"},
    {HYBRID BLOCK_WEIGHTS "training.optimizer=muon", "are not padded",
     "training.fp8-weights=false"},
    {OVERLAP BY_LAYER "plan.recompute=selective", "the norm before",
     "plan.recompute=modules plan.recompute-modules=moe_act"},
    {OVERLAP BY_LAYER "plan.recompute-modules=layernorm", "the norm before", DEEPEP},
    {OVERLAP BY_LAYER DEEPEP " plan.recompute-modules=layernorm moe.latent-dim=4096",
     "the norm before", "plan.recompute-modules=moe_act"},
    {HYBRID BY_LAYER PP_LAST "plan.pp=2 plan.recompute-modules=moe", "Transformer Engine's graph",
     "plan.pp=1"},
    {SPARSE "model.mtp-layers=1 plan.pp=2 plan.layout=8,0", "no other layer", "plan.layout=7,1"},
    {DENSE "training.precision=fp16 plan.offload-optimizer=true plan.dp-overlap=false", "clip fp16",
     "software.profile=megatron-deepspeed plan.zero=2"},
    {DENSE "plan.offload-layers=32", "fewer than", "plan.offload-layers=31"},

    {MOE "plan.tp=2 model.bias=true", "have biases", "plan.etp=1"},
    {MOE "model.bias=true moe.shared-ffn=1024", "shared experts", "moe.shared-ffn=0"},
    {MOE "node.gpu=v100-32gb-sxm", "grouped GEMMs", "node.gpu=a100-40gb-sxm"},
    {OVERLAP "plan.ep=1", "plan.ep above 1", "plan.ep=2"},
    {OVERLAP "plan.recompute=full", "full recompute", "plan.recompute=selective"},
    {OVERLAP "plan.recompute-modules=moe", "module moe", "plan.recompute-modules=moe_act"},
    {OVERLAP "plan.dispatcher=allgather", "allgather", DEEPEP},
    {OVERLAP "plan.pp=2 plan.schedule=dualpipe software.schedules=dualpipe+interleaved",
     "interleaved", "plan.schedule=interleaved plan.chunks=2"},
    {OVERLAP MXFP8 "training.fp8-weights=true plan.zero=2", "stale", "plan.zero=3"},
    {OVERLAP "training.precision=fp32", "in fp32", "training.precision=fp16"},
    {OVERLAP "model.mtp-layers=2", "one prediction layer", "model.mtp-layers=1"},

    {DENSE BY_LAYER "plan.recompute=full", "full recompute with a graph", WHOLE_STEP},
    {DENSE BY_LAYER "plan.offload-layers=2", "activations with a graph", WHOLE_STEP},
    {DENSE BY_LAYER "plan.zero=3", "FSDP's hooks", "plan.zero=1"},
    {DENSE BY_LAYER "plan.zero=2", "FSDP's hooks", WHOLE_STEP},
    {MOE BY_LAYER "plan.ep=1 moe.top-k=1 moe.experts=1", "or several", "moe.experts=2"},
    {MOE BY_LAYER "plan.recompute-modules=moe", "Transformer Engine's graph",
     "plan.recompute-modules=moe_act"},
    {HYBRID BY_LAYER "moe.capacity-factor=1.5 plan.recompute-modules=moe",
     "Transformer Engine's graph", DEEPEP},
    {DENSE BY_LAYER "software.dropout=true plan.recompute-modules=core_attn", "With dropout",
     "software.dropout=false"},
    {DENSE BY_LAYER "software.dropout=true plan.recompute-modules=mlp", "With dropout",
     "software.cuda-graphs=none"},
    {MOE WHOLE_STEP HYBRIDEP "software.dropout=true plan.recompute-modules=moe", "With dropout",
     "software.cuda-graphs=none"},
    {MOE WHOLE_STEP, "token counts", HYBRIDEP},
    {MOE WHOLE_STEP HYBRIDEP "model.bias=true", "their biases", MXFP8},
    {MOE WHOLE_STEP HYBRIDEP "plan.offload-layers=2", "Offloaded layers", "plan.offload-layers=0"},
    {MOE WHOLE_STEP HYBRIDEP MXFP8 "training.global-batch=16000", "999", "plan.micro-batch=2"},
    {MOE WHOLE_STEP HYBRIDEP MXFP8 "training.fp8-recipe=block", "from Blackwell on",
     "node.gpu=h100-sxm"},
    {MOE WHOLE_STEP HYBRIDEP FP8_WEIGHTS "plan.offload-optimizer=true", "delayed FP8",
     "training.fp8-weights=false"},

    {DENSE "plan.tp=16 plan.tp-overlap=true", "NVLink domain", "topology=gb200-nvl72"},
    {DENSE TP_OVERLAP "training.precision=fp8 training.fp8-recipe=block", "take neither", MXFP8},
    {DENSE TP_OVERLAP "node.gpu=b200-sxm training.precision=fp4", "take neither", "plan.tp=1"},
    {SPARSE TP_OVERLAP, "latent attention", "plan.tp-overlap=false"},
    {DENSE "plan.cp=2 software.flash-attention=false", "fused attention", "plan.cp=1"},
    {DENSE "plan.cp=2 training.precision=fp32", "fused attention", "training.precision=fp16"},
    {DENSE "plan.cp=2 node.gpu=v100-32gb-sxm", "fused attention", "node.gpu=a100-40gb-sxm"},
    {DENSE "plan.cp=2 model.window=1024", "sliding window", "plan.cp-exchange=allgather"},
    /* 8 key heads over tp 4 leave 2. */
    {DENSE "plan.tp=4 plan.cp=4 plan.cp-exchange=alltoall", "key heads", "plan.cp=2"},
    {DENSE MXFP8 "model.head-dim=128 model.hidden=4112", "model.hidden",
     "training.fp8-recipe=tensor"},
    /* 11,008 / 16 = 688 = 43 x 16. */
    {DENSE MXFP8 "model.ffn=11008 plan.tp=16", "smaller plan.tp", "plan.tp=8"},
    {MOE MXFP8 "moe.ffn=2880 plan.tp=4 plan.ep=4", "smaller plan.etp", "plan.etp=2"},
    {DENSE "training.precision=fp8 training.seq=1000", "16 tokens", "plan.micro-batch=2"},

    {MOE DEEPEP "plan.ep=1", "2, 4, 8, 16", "plan.tp=2"},
    {FINE DEEPEP "plan.gpus=256 plan.ep=128 plan.tp=2", "2, 4, 8, 16", "plan.etp=1"},
    {MOE DEEPEP "topology=gb200-nvl72", "in one node", "plan.ep=4"},
    {FINE DEEPEP "plan.tp=8 plan.ep=2", "at most 32", "plan.etp=4"},
    {FINE DEEPEP "topology=dgx-a100", "Before Hopper", "plan.ep=8"},
    {FINE DEEPEP "model.hidden=2880", "multiple of 256", "plan.ep=8"},
    {MOE DEEPEP "training.precision=fp16", "only bf16", "training.precision=fp8"},
    {MOE HYBRIDEP "training.precision=fp16", "only bf16", "training.precision=bf16"},
    {MOE HYBRIDEP "topology=dgx-a100", "H100 or a later", DEEPEP},
    {FINE HYBRIDEP "model.hidden=4104", "multiple of 16", "model.hidden=4112"},
    {MOE HYBRIDEP "moe.experts=6 plan.ep=2", "multiple of 4 experts", "moe.experts=4"},
    {FINE HYBRIDEP "training.seq=21846", "21,844 tokens", "training.seq=21844"},
};

TEST(each_rule_refuses_its_plan_and_not_the_nearest)
{
    check_cases(CASES, G_N_ELEMENTS(CASES));
}

TEST(defaults_and_idle_settings_launch)
{
    static const char *const PLANS[] = {
        DENSE "plan.tp=2 plan.cp=2 plan.pp=2",
        DENSE "plan.pp=4 plan.chunks=2",
        DENSE "placement.order=pp-cp-ep-dp-tp",
        DENSE "plan.tp-overlap=true plan.cp-exchange=alltoall model.window=1024",
        DENSE DEEPEP "plan.moe-overlap=true plan.recompute=full model.bias=true plan.tp=2",
        DENSE "plan.cp=2 model.window=1024 model.full-attention-every=1",
        DENSE "training.fp8-weights=true plan.zero=0",
        MOE DP_LAST "plan.pp=2",
        MOE "software.framework=any plan.pp=2 plan.zero=3 plan.schedule=zb-h1",
        "workload=gpt3-175b plan.gpus=64 plan.tp=8 plan.pp=4",
        "stages.forward=1ms stages.backward=2ms plan.gpus=4 plan.pp=4 plan.schedule=zb-h1",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autofree char *refusals = refusals_of(PLANS[i], "");
        if (*refusals)
            fail_msg("%s: %s", PLANS[i], refusals);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_refuses_its_plan_and_not_the_nearest),
        cmocka_unit_test(defaults_and_idle_settings_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
