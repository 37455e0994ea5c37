/* Megatron's flags for the kinds of layer. */
#include "imported.h"

#define LAUNCH                                                                               \
    "torchrun --nproc-per-node 4 pretrain_gpt.py --hidden-size 512 --num-attention-heads 8 " \
    "--seq-length 64 --vocab-size 1024 --bf16 "
#define GPT LAUNCH "--num-layers 4 "
#define SPARSE                                                                                 \
    GPT "--multi-latent-attention --experimental-attention-variant dsa --dsa-indexer-topk 16 " \
        "--dsa-indexer-n-heads 4 --dsa-indexer-head-dim 32 "

TEST(each_layer_is_of_the_kind_that_the_flags_give)
{
    static const char *const CASES[][2] = {
        {GPT "--experimental-attention-variant gated_delta_net --linear-attention-freq 2 "
             "--attention-output-gate",
         "delta-net.value-heads=32 delta-net.key-heads=16 model.full-attention-every=2 "
         "model.attention-gate=true"},
        {GPT "--experimental-attention-variant gdn --linear-attention-freq '([0]+[1]*3)'",
         "model.attention-pattern=FGGG"},
        {GPT "--window-size 8,0 --window-attn-skip-freq [0,1,1,0]", "model.attention-pattern=FWWF"},
        {GPT "--num-experts 4 --moe-layer-freq 3 --moe-latent-size 64",
         "model.mlp-pattern=EDDE moe.latent-dim=64"},
        {SPARSE, "indexer.top-k=16 !model.attention-pattern"},
        {SPARSE "--dsa-indexer-topk-freq 2 --dsa-indexer-skip-topk-offset 2",
         "model.attention-pattern=SSRS"},
        /* Twice the hidden size, in heads of 64. */
        {LAUNCH
         "--hybrid-layer-pattern 'M-M|*E/*E' --num-experts 4 --pipeline-model-parallel-size 2",
         "model.layers=5 model.attention-pattern=M_MF_ model.mlp-pattern=_D__E mamba.heads=16 "
         "plan.layout=3,2 model.mtp-layers=1"},
        {LAUNCH "--hybrid-layer-pattern 'M-*-/*-/*-' --mtp-num-layers 1", "model.mtp-layers=2"},
        {LAUNCH "--hybrid-layer-pattern 'M-*-/'", "model.layers=4 !model.mtp-layers"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = imported("megatron", CASES[i][0], NULL, NULL);
        assert_lines(result, CASES[i][1]);
    }
}

TEST(layers_that_cannot_be_told_are_refused)
{
    static const char *const CASES[][2] = {
        {GPT "--experimental-attention-variant gdn", "no --linear-attention-freq"},
        {GPT "--experimental-attention-variant gdn2 --linear-attention-freq 2", "another kind"},
        {GPT "--hybrid-layer-pattern MX", "unknown symbol"},
        {GPT "--spec megatron.core.models.mamba.mamba_layer_specs mamba_stack_spec",
         "no --hybrid-layer-pattern"},
        {LAUNCH "--hybrid-layer-pattern M- --spec a.hybrid_layer_specs gdp_stack_spec",
         "gated delta product"},
        {LAUNCH
         "--hybrid-layer-pattern M- --spec a.hybrid_layer_specs gated_delta_product_stack_spec",
         "gated delta product"},
        {GPT "--hybrid-attention-ratio 0.1", "--hybrid-layer-pattern"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *result = imported("megatron", CASES[i][0], NULL, NULL);
        assert_contains(result, "refused: ");
        assert_contains(result, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layer_is_of_the_kind_that_the_flags_give),
        cmocka_unit_test(layers_that_cannot_be_told_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
