/* Recurrent layers, sparse and gated attention, and patterns of layers, worked by hand. */
#include "paper.h"
#include "workload/layers/layer.h"

/* Queries and keys are 256 wide each, and values 512. */
#define DELTA_NET                                                               \
    DENSE "delta-net.value-heads=8 delta-net.key-heads=4 delta-net.key-dim=64 " \
          "delta-net.value-dim=64 "
#define NET_PROJECTED (2 * 256 + 2 * 512 + 2 * 8.0)
/* x and z are 2,048 wide each, and B and C 128. */
#define MAMBA                                                                   \
    DENSE "mamba.heads=32 mamba.head-dim=64 mamba.state-dim=64 mamba.groups=2 " \
          "model.mlp-pattern=_ "
#define MAMBA_PROJECTED (2 * 2048 + 2 * 128 + 32.0)
#define LATENT                                                                               \
    DENSE "model.kv-heads=8 mla.q-rank=256 mla.kv-rank=128 mla.nope-dim=64 mla.rope-dim=32 " \
          "mla.v-dim=64 "
#define SPARSE LATENT "indexer.top-k=512 indexer.heads=4 indexer.head-dim=32 "
#define MLP (3 * H * FFN)

static RyLayerSize size_of(const char *settings, guint index)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const RyModel *model = &run->jobs->job->model;
    RyLayerSize size = {0};
    ry_layer_count(model, &model->layer_list[index], &size);
    return size;
}

TEST(each_kind_has_its_parameters_and_flops)
{
    /* Two projections and the convolution; two numbers for each head, and a head's norm. */
    double net = H * NET_PROJECTED + 512 * H + 4 * 1024;
    assert_near(size_of(DELTA_NET, 0).parameters, net + 2 * 8 + 64 + MLP + 2 * H);
    assert_near(size_of(DELTA_NET, 0).products, net + 4 * 8 * 64 * 64 + MLP);
    /* A convolution with biases, three numbers for each head, the inner norm, and one outer. */
    double mamba = H * MAMBA_PROJECTED + 2048 * H;
    assert_near(size_of(MAMBA, 0).parameters, mamba + 5 * (2048 + 256) + 3 * 32 + 2048 + H);
    assert_near(size_of(MAMBA, 0).products, mamba + 3.5 * 2048 * 64);

    double indexer = 256 * 4 * 32 + H * (32 + 4);
    assert_near(size_of(SPARSE, 0).parameters - size_of(LATENT, 0).parameters, indexer + 2 * 32);
    /* A query sees 512 (1 - 512 / 4096) = 448 keys of 1,024. */
    double spared = (1024 - 448) * 8 * (96 + 64);
    assert_near(size_of(SPARSE "model.attention-pattern=SR", 1).products,
                size_of(LATENT, 0).products - spared);
    assert_near(size_of(SPARSE, 0).products,
                size_of(LATENT, 0).products - spared + indexer + 128 * (1024 + 2 * 448) / 3.0);

    double usual = size_of(DENSE, 0).parameters;
    assert_near(size_of(DENSE "model.attention-gate=true", 0).parameters - usual, H * H);
    /* Queries and output are 2 H wide, and one head of 256 is both keys and values. */
    assert_near(size_of(DENSE "full-attention.head-dim=256 full-attention.kv-heads=1 "
                              "full-attention.keys-as-values=true",
                        0)
                    .parameters,
                4 * H * H + 256 * H + MLP + 2 * H);
    assert_near(size_of(MOE "model.mlp-pattern=B", 0).parameters - size_of(MOE, 0).parameters,
                MLP + 4 * H);
    assert_near(size_of(MOE, 0).parameters - size_of(MOE "moe.latent-dim=256", 0).parameters,
                8 * 3 * 512 * (H - 256) - 2 * H * 256);
}

TEST(blocks_hold_the_weights_that_are_counted)
{
    static const char *const MODELS[] = {
        DELTA_NET,
        MAMBA,
        SPARSE,
        DELTA_NET "model.bias=true",
        MAMBA "model.bias=true",
        MOE "model.mlp-pattern=BE moe.latent-dim=256 model.attention-gate=true"};
    for (gsize i = 0; i < G_N_ELEMENTS(MODELS); i++) {
        g_autoptr(RyRun) run = run_of("%s", MODELS[i]);
        const double *held = first_layer(run)->weights.all;
        assert_close(held[RY_DENSE] + held[RY_EXPERTS], size_of(MODELS[i], 0).parameters, 1e-12);
    }
}

TEST(each_kind_keeps_its_tensors)
{
    /* The norm's two; the projection; normalised queries and keys; for each head a query, a key, a
     * value, a row of the chunk's matrix and two fp32 gates; the output before its norm,
     * after it and after its gate; and a copy of that gate. */
    assert_near(kept_for_a_token(DELTA_NET),
                2 * (2 * H + NET_PROJECTED + 512 + 8 * 4 * 64 + 4 * 512) + 8 * 8 + MLP_BYTES);
    /* The norm's two; the projection; the output before its gate, and before and after its norm. */
    assert_near(kept_for_a_token(MAMBA), 2 * (2 * H + MAMBA_PROJECTED + 3 * 2048));
    /* The gate and the gated output. */
    assert_near(kept_for_a_token(DENSE "model.attention-gate=true"), LAYER_BYTES + 2 * 2 * H);
    /* The norm's two; the latent query twice and the latent key once; queries before and after
     * absorbing, and the keys; the output in both widths. Then the indexer's
     * two inputs, queries, weights and key, and an index and a probability for each chosen key. */
    double attention = 2 * (2 * H + 2 * 256 + 128 + 8 * 64 + 9 * 160 + 8 * (128 + 64));
    assert_near(kept_for_a_token(SPARSE),
                attention + 2 * (H + 256 + 128 + 4 + 32) + 512 * 8 + MLP_BYTES);
}

#define TWO_WAYS "plan.gpus=2 plan.cp=2 "

TEST(context_ranks_trade_heads_or_gather_keys)
{
    /* Two layers, forward and backward, each send half of 1,024 tokens' values. */
    double values = 2 * 2 * 0.5 * 1024 * 2;
    assert_near(sent_by(RY_TIME_CP, DELTA_NET TWO_WAYS), values * (NET_PROJECTED + 512));
    assert_near(sent_by(RY_TIME_CP, MAMBA TWO_WAYS "plan.cp-exchange=allgather"),
                values * (MAMBA_PROJECTED + 2048));
    /* One group is repeated for the second rank. */
    assert_near(sent_by(RY_TIME_CP, MAMBA TWO_WAYS "mamba.groups=1"),
                values * (MAMBA_PROJECTED + 2048));
    /* Here it is half of all 2,048 tokens' latent keys and indexer's keys. */
    assert_near(sent_by(RY_TIME_CP, SPARSE TWO_WAYS), 2 * values * (160 + 32));
}

TEST(tensor_ranks_sum_each_half_and_experts_get_the_latent)
{
#define TENSOR "plan.gpus=2 plan.tp=2 plan.sequence-parallel=false "
    double usual = sent_by(RY_TIME_TP, DENSE TENSOR);
    assert_near(sent_by(RY_TIME_TP, DELTA_NET TENSOR), usual);
    /* Two layers lack their MLP's two all-reduces. */
    assert_near(sent_by(RY_TIME_TP, MAMBA TENSOR), usual - 2 * 2 * TOKENS * H * 2);
    /* The rotary key's gradient is summed too, and the fp32 target of the indexer's loss. */
    assert_near(sent_by(RY_TIME_TP, SPARSE TENSOR) - sent_by(RY_TIME_TP, LATENT TENSOR),
                2 * TOKENS * (32 * 2 + 512 * 4));
#define SPREAD MOE "plan.gpus=2 plan.ep=2 plan.dispatcher=allgather "
    assert_near(sent_by(RY_TIME_EP, SPREAD "moe.latent-dim=256"), sent_by(RY_TIME_EP, SPREAD) / 4);
}

static double growth(const char *model)
{
    g_autofree char *brief = g_strconcat(model, PAPER_GPU "training.seq=16384", NULL);
    g_autofree char *twice = g_strconcat(model, PAPER_GPU "training.seq=32768", NULL);
    return time_of(RY_TIME_COMPUTE, twice) / 32768 - time_of(RY_TIME_COMPUTE, brief) / 16384;
}

TEST(only_attention_and_the_indexer_cost_more_in_a_longer_sequence)
{
    assert_between(growth(DELTA_NET), -1e-12, 1e-12);
    assert_between(growth(MAMBA), -1e-12, 1e-12);
    /* In two layers, 8,192 more keys are scored by 4 heads of 32, forward only. With so few chosen,
     * their number hardly changes. */
    assert_close(growth(SPARSE "indexer.top-k=16 "), 2 * 8192 * 2 * 128 / PAPER_FLOPS, 0.01);
}

static void assert_letters(const char *settings, const char *attentions, const char *mlps)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const RyModel *model = &run->jobs->job->model;
    for (guint i = 0; i < model->layers + model->mtp_layers; i++) {
        assert_int_equal(model->layer_list[i].attention_letter, attentions[i]);
        assert_int_equal(model->layer_list[i].mlp_letter, mlps[i]);
    }
}

TEST(patterns_repeat_and_prediction_layers_have_attention)
{
    assert_letters(DELTA_NET "model.layers=5 model.full-attention-every=2 model.mtp-layers=1",
                   "GFGFGF", "DDDDDD");
    assert_letters(
        MOE "model.layers=7 model.window=64 model.attention-pattern=F(W*2) model.mlp-pattern=DE*3",
        "FWWFWWF", "DEEEDEE");
    assert_letters(MOE "mamba.heads=8 model.layers=4 model.attention-pattern=F__M "
                       "model.mlp-pattern=_DE_ model.mtp-layers=1",
                   "F__MF", "_DE_E");
    assert_near(step_of(MOE "model.mlp-pattern=DE"), step_of(MOE "moe.every=2"));
}

TEST(what_cannot_be_is_refused)
{
    assert_refused(DENSE "model.attention-pattern=FX", "FX is not a pattern", "W (window)");
    assert_refused(DENSE "model.attention-pattern=(F", "not a pattern");
    assert_refused(DENSE "model.mlp-pattern=D*0", "not a pattern");
    assert_refused(DENSE "model.attention-pattern=G", "needs delta-net.value-heads");
    assert_refused(DENSE "model.mlp-pattern=E", "needs moe.experts");
    assert_refused(MOE "model.mlp-pattern=D", "none of the 2 layers has experts");
    assert_refused(MAMBA "model.attention-pattern=M_", "layer 2 is _ in both");
    assert_refused(SPARSE "model.attention-pattern=RS", "make it an S");
    assert_refused(DENSE "indexer.top-k=8", "mla.kv-rank");
    assert_refused(DELTA_NET "delta-net.key-heads=3", "delta-net.value-heads=8", "2 or 4");
    assert_refused(DELTA_NET "plan.gpus=8 plan.tp=8", "delta-net.key-heads");
    assert_refused(DELTA_NET "plan.gpus=8 plan.tp=2 plan.cp=4", "plan.cp=4", "delta-net.key-heads");
    assert_refused(MAMBA "plan.gpus=4 plan.tp=4", "mamba.groups");
    assert_refused(MAMBA "mamba.heads=24 mamba.groups=6 plan.gpus=4 plan.cp=4",
                   "6 of mamba.groups");
}

TEST(the_bundled_models_have_their_sizes_and_are_not_validated)
{
    static const struct {
        const char *name, *trait;
        double parameters;
    } MODELS[] = {{"qwen3-next-80b-a3b", "delta-net", 79.67e9},
                  {"nemotron3-nano-30b-a3b", "mamba", 31.58e9},
                  {"deepseek-v3.2", "sparse-attention", 671.9e9}};
    for (gsize i = 0; i < G_N_ELEMENTS(MODELS); i++) {
        g_autoptr(RyRun) run =
            run_of("workload=%s plan.gpus=8 plan.ep=8 training.global-batch=8", MODELS[i].name);
        assert_close(ry_model_parameters(&run->jobs->job->model), MODELS[i].parameters, 2e-4);
        assert_contains(finding_of(run, "outside-validation")->message, MODELS[i].trait);
        assert_null(finding_of(run, "no-effect"));
    }
}

TEST(sparse_attention_keeps_a_copy_of_recomputed_queries_in_a_batch)
{
#define UP_AGAIN SPARSE "plan.recompute-modules=mla_up_proj "
    assert_near(kept_for_a_token(UP_AGAIN "plan.micro-batch=2") / 2 - kept_for_a_token(UP_AGAIN),
                2 * 8 * 160);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_its_parameters_and_flops),
        cmocka_unit_test(blocks_hold_the_weights_that_are_counted),
        cmocka_unit_test(each_kind_keeps_its_tensors),
        cmocka_unit_test(context_ranks_trade_heads_or_gather_keys),
        cmocka_unit_test(tensor_ranks_sum_each_half_and_experts_get_the_latent),
        cmocka_unit_test(only_attention_and_the_indexer_cost_more_in_a_longer_sequence),
        cmocka_unit_test(patterns_repeat_and_prediction_layers_have_attention),
        cmocka_unit_test(what_cannot_be_is_refused),
        cmocka_unit_test(the_bundled_models_have_their_sizes_and_are_not_validated),
        cmocka_unit_test(sparse_attention_keeps_a_copy_of_recomputed_queries_in_a_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
