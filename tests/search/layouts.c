/* The uneven layouts that a search tries. */
#include "search/layouts.h"
#include "support/support.h"

/* A token's products in a layer of attention are 4 x 1,024^2 + 2 x 1,024 x 512 = 5 Mi, and in an
 * MLP 1 Mi. So 2 of the first and 10 of the second are even when cut after the second layer. */
TEST(stages_of_unlike_layers_are_evened_by_their_flops)
{
    g_autoptr(RyRun) run = run_of("model.layers=12 model.hidden=1024 model.heads=8 model.vocab=128 "
                                  "model.mlp=plain model.ffn=512 "
                                  "model.attention-pattern=FF_*10 model.mlp-pattern=__D*10 "
                                  "training.seq=1024 plan.gpus=2 plan.pp=2");
    const RyJob *job = run->jobs->job;
    RyLayouts *layouts = ry_layouts_new(&job->model, FALSE);
    assert_true(g_strv_contains(ry_layouts_for(layouts, &job->plan), "2,10"));
    /* The bounds may count on no more than that. */
    assert_int_equal(ry_layouts_fewest(layouts, 2, 0), 2);
    assert_int_equal(ry_layouts_fewest_late(layouts, 2), 2);
    ry_layouts_free(layouts);
}

/* Dealt by FLOPs alone, the last stage would be left to the prediction layer. */
TEST(sparse_prediction_layers_keep_a_layer_beside_them)
{
    g_autoptr(RyRun) run = run_of("workload=deepseek-v3.2 model.layers=8 model.mtp-layers=1 "
                                  "training.seq=4096 plan.gpus=4 plan.pp=4 plan.chunks=2");
    const RyJob *job = run->jobs->job;
    RyLayouts *layouts = ry_layouts_new(&job->model, FALSE);
    const char *const *list = ry_layouts_for(layouts, &job->plan);
    assert_non_null(*list);
    for (; *list; list++)
        assert_true(g_regex_match_simple(",1(\\*\\d+)?$", *list, 0, 0));
    ry_layouts_free(layouts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_of_unlike_layers_are_evened_by_their_flops),
        cmocka_unit_test(sparse_prediction_layers_keep_a_layer_beside_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
