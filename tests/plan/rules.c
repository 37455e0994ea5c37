/* An illegal plan is refused with the rule that it breaks and the nearest legal values. */
#include "support/support.h"

#define DENSE "workload=llama3-8b plan.gpus=16 "
#define MOE "workload=mixtral-8x7b plan.gpus=16 "
#define TIMED "stages.forward=1s stages.backward=2s plan.gpus=4 plan.pp=4 "

TEST(sizes_must_divide)
{
    assert_refused(DENSE "plan.gpus=20 plan.tp=4 plan.pp=2", "tp x cp x pp", "16 or 24");
    assert_refused(DENSE "training.global-batch=40", "micro-batch x dp", "32 or 48");
    assert_refused(MOE "plan.etp=3", "plan.etp=3 must divide", "2 or 4");
    assert_refused(MOE "plan.tp=4 plan.ep=8", "etp x ep", "plan.ep=4");
    assert_refused(DENSE "plan.shard-size=6", "dp x cp", "4 or 8");
    assert_refused(DENSE "training.global-batch=4194304", "limit", "not tokens");
    assert_refused(DENSE "placement.order=tp-tp-dp", "once");
    assert_refused(DENSE "placement.order=tp-xp-pp-dp", "once");
}

TEST(schedules_have_their_own_rules)
{
    assert_refused(TIMED "plan.schedule=interleaved", "plan.chunks of 2 or more");
    assert_refused(TIMED "plan.schedule=gpipe plan.chunks=2", "plan.chunks=1");
    assert_refused(TIMED "plan.schedule=zb-v plan.chunks=3", "plan.chunks=2");
    assert_refused(TIMED "plan.chunks=2 plan.microbatches=6", "multiple of 4", "4 or 8");
    assert_refused(TIMED "plan.chunks=2 plan.microbatches=2", "multiple of 4", "global-batch=4");
    assert_refused(TIMED "plan.chunks=2 plan.microbatch-group=2", "at least pp=4");
    assert_refused(TIMED "plan.microbatch-group=4", "interleaved");
    assert_refused(TIMED "plan.schedule=dualpipe plan.gpus=3 plan.pp=3", "even", "2 or 4");
    assert_refused(TIMED "plan.schedule=dualpipe plan.microbatches=6", "global-batch=8");
    assert_refused(TIMED "plan.schedule=dualpipe plan.microbatches=9", "global-batch=10");
}

TEST(features_need_each_other)
{
    assert_refused(DENSE "plan.gradient-sync=parameter-server plan.zero=1", "plan.zero=0");
    assert_refused(DENSE "plan.zero=0 plan.shard-size=4", "something to shard");
    assert_refused(DENSE "plan.tp=2 plan.tp-overlap=true plan.sequence-parallel=false",
                   "needs plan.sequence-parallel=true");
    assert_refused(MOE "plan.tp=2 plan.sequence-parallel=false", "same tokens");
    assert_refused(MOE "plan.pp=2 plan.moe-overlap=true", "interleaved");
    assert_refused(DENSE "plan.ep=2", "needs a model with experts");
    assert_refused(DENSE "node.gpu=a100-80gb-sxm training.precision=fp8", "no FP8");
}

TEST(the_plan_must_divide_the_model)
{
    assert_refused(DENSE "plan.gpus=6 plan.tp=6", "model.heads", "4 or 8");
    assert_refused(DENSE "plan.tp=8 model.ffn=14340", "model.ffn", "use 6 or 10");
    assert_refused("workload=mixtral-8x22b plan.gpus=6 plan.tp=6", "model.kv-heads=8", "4 or 8");
    assert_refused(MOE "plan.tp=4 moe.shared-ffn=6", "moe.shared-ffn", "3 or 6");
    assert_refused(MOE "plan.ep=16", "moe.experts", "use 8");
    assert_refused(MOE "plan.etp=4 moe.ffn=6", "moe.ffn", "3 or 6");
    assert_refused(DENSE "plan.cp=4 training.seq=1004", "2 x cp", "1000 or 1008");
    assert_refused(DENSE "plan.tp=8 training.seq=1004", "tp x cp", "1000 or 1008");
    assert_refused(DENSE "plan.gpus=64 plan.tp=8 plan.cp=8 plan.cp-exchange=alltoall",
                   "heads on a tensor rank", "use 4");
    assert_refused("workload=mixtral-8x22b plan.gpus=3 plan.cp=3 plan.cp-exchange=alltoall "
                   "training.seq=6144",
                   "8 key heads", "2 or 4");
    assert_refused(DENSE "plan.pp=16 plan.chunks=3", "too many", "at most 34");
}

TEST(a_model_must_be_consistent)
{
    assert_refused(DENSE "model.kv-heads=5", "model.heads=32", "4 or 8");
    assert_refused(MOE "moe.groups=3", "moe.experts=8", "2 or 4");
    assert_refused(MOE "moe.groups=2 moe.group-top-k=3", "at most moe.groups=2");
    assert_refused(MOE "moe.groups=8 moe.group-top-k=1", "moe.top-k=2");
    assert_refused(MOE "moe.dense-layers=32", "none of the 32 layers");
    assert_refused(MOE "moe.skew=5", "experts / top-k = 4");
}

TEST(timed_stages_have_no_layers)
{
    assert_refused(TIMED "plan.recompute=full", "plan.recompute needs a model's layers");
    assert_refused(TIMED "plan.layout=1*4", "plan.layout needs a model's layers");
    assert_refused(TIMED "stages.weight-backward=3s", "a part of stages.backward");
    assert_refused(TIMED "stage[1].weight-backward=3s", "a part of its backward");
    assert_refused(TIMED "stage[4].forward=1s", "0 to 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_must_divide),
        cmocka_unit_test(schedules_have_their_own_rules),
        cmocka_unit_test(features_need_each_other),
        cmocka_unit_test(the_plan_must_divide_the_model),
        cmocka_unit_test(a_model_must_be_consistent),
        cmocka_unit_test(timed_stages_have_no_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
