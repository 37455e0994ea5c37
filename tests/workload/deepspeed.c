/* What DeepSpeed's engine and optimizers hold and move, beyond Megatron's. */
#include "paper.h"

#define WEIGHTS (MATRICES + OTHER_WEIGHTS)
/* Sequences this short leave the update as the step's peak. */
#define UPDATING DENSE "training.seq=16 training.precision=fp16 training.gradient-precision=fp16 "
#define STREAMED DENSE "gpu.memory-bandwidth=1GB/s software.memory-efficiency=100%% "

static double added_bytes(const char *job, const char *setting)
{
    g_autofree char *both = g_strjoin(" ", job, setting, NULL);
    return memory_of(both).peak - memory_of(job).peak;
}

/* Whole gradients are joined in fp32. Each of two shards is joined in 16 bits. */
TEST(the_update_joins_the_gradients_in_a_flat_copy)
{
#define FLAT "software.flat-gradients=true"
    assert_near(added_bytes(UPDATING "plan.zero=0", FLAT), 4 * WEIGHTS);
    assert_near(added_bytes(UPDATING "plan.gpus=2 plan.zero=1", FLAT), 2 * WEIGHTS / 2);
    assert_near(added_bytes(UPDATING "plan.gpus=2 plan.zero=3", FLAT), 0);
}

TEST(zero_has_one_bucket_at_stage_one_and_three_above)
{
#define BUCKET "software.zero-bucket=1000"
    assert_near(added_bytes(DENSE "plan.gpus=2 plan.zero=0", BUCKET), 0);
    assert_near(added_bytes(DENSE "plan.gpus=2 plan.zero=1", BUCKET), 2 * 1000);
    assert_near(added_bytes(DENSE "plan.gpus=2 plan.zero=3", BUCKET), 3 * 2 * 1000);
    assert_near(added_bytes(UPDATING "plan.gpus=2 plan.zero=1", BUCKET), 0);
}

/* Clearing (2 bytes), adding (6), widening (6) and adding (12) take 16 more than one addition. */
TEST(staged_gradients_are_passed_over_four_times_in_each_microbatch)
{
#define THREE STREAMED "plan.microbatches=3 "
    assert_close(step_of(THREE "software.staged-gradients=true") - step_of(THREE),
                 3 * 16 * WEIGHTS / 1e9, 0.01);
}

/* Between two ranks, an all-reduce sends each gradient once. */
TEST(fp32_gradients_may_travel_in_16_bits_once_a_step)
{
    assert_near(
        sent_by(RY_TIME_DP, DENSE "plan.gpus=2 plan.zero=0 software.narrow-reductions=true"),
        2 * WEIGHTS);
}

TEST(only_the_all_reduce_blocks)
{
#define SPLIT DENSE "plan.gpus=2 plan.tp=2 "
#define BLOCKING "software.async-all-reduce=false "
#define WHOLE SPLIT "plan.sequence-parallel=false "
    assert_near(step_of(SPLIT BLOCKING), step_of(SPLIT));
    assert_near(step_of(WHOLE BLOCKING), step_of(WHOLE "software.tp-backward-overlap=false"));
    assert_true(step_of(WHOLE BLOCKING) > step_of(WHOLE));
}

/* A search does not try both, so the host must do the same in the same order. */
TEST(overlap_changes_nothing_where_nothing_is_sharded)
{
#define ALONE                                                                                 \
    "workload=llama3-8b model.layers=10 plan.gpus=2 plan.tp=2 plan.zero=3 training.seq=2048 " \
    "training.global-batch=8 plan.recompute=full software.profile=megatron-deepspeed "
    assert_near(step_of(ALONE "plan.dp-overlap=true"), step_of(ALONE "plan.dp-overlap=false"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_update_joins_the_gradients_in_a_flat_copy),
        cmocka_unit_test(zero_has_one_bucket_at_stage_one_and_three_above),
        cmocka_unit_test(staged_gradients_are_passed_over_four_times_in_each_microbatch),
        cmocka_unit_test(fp32_gradients_may_travel_in_16_bits_once_a_step),
        cmocka_unit_test(only_the_all_reduce_blocks),
        cmocka_unit_test(overlap_changes_nothing_where_nothing_is_sharded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
