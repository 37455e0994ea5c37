/* Advice on when weights are gathered. A stage's gather takes 0.5 s, and its passes 0.3 s. */
#include "run/late_gathers.h"
#include "support/support.h"

#define SHARDED                                                                              \
    IDEAL_FLAT "stages.forward=0.1s stages.backward=0.2s stages.gradients=40GB plan.zero=1 " \
               "plan.dp-overlap=true plan.microbatches=4 plan.bucket-size=40GB "
#define PIPED SHARDED "plan.gpus=8 plan.pp=4 "
#define ON_DEMAND "software.weight-gathers=on-demand "
#define BLOCKING "software.weight-gathers=blocking "
#define CODE "gathers-late"

/* Four stages gather in turn, where all would take the time of one. */
TEST(the_finding_says_what_blocking_gathers_would_save)
{
    g_autoptr(RyRun) run = run_of(PIPED ON_DEMAND);
    assert_near(ry_late_gathers_cost_s(run->jobs), 3 * 0.5);
    assert_contains(finding_of(run, CODE)->message, "(software.weight-gathers=blocking)");

#define EXPERTS                                                                      \
    "workload=mixtral-8x22b plan.gpus=512 plan.pp=8 plan.ep=8 plan.microbatches=16 " \
    "placement.order=tp-cp-ep-dp-pp "
    g_autoptr(RyRun) real = run_of(EXPERTS);
    assert_close(ry_late_gathers_cost_s(real->jobs), real->jobs->step_s - step_of(EXPERTS BLOCKING),
                 0.25);
}

TEST(it_is_only_for_a_large_gain)
{
    static const char *const SOUND[] = {
        PIPED,
        PIPED BLOCKING,
        PIPED ON_DEMAND "plan.chunks=2",
        PIPED ON_DEMAND "plan.zero=0",
        PIPED ON_DEMAND "plan.microbatches=100", /* 1.5 s of 33 */
    };
    for (gsize i = 0; i < G_N_ELEMENTS(SOUND); i++) {
        g_autoptr(RyRun) run = run_of("%s", SOUND[i]);
        assert_null(finding_of(run, CODE));
    }
}

TEST(overlap_is_advised_only_where_it_would_not_be_late)
{
    g_autoptr(RyRun) alone = run_of(SHARDED BLOCKING "plan.gpus=2");
    assert_contains(finding_of(alone, "dp-exposed")->message, "--overlap-param-gather");
    g_autoptr(RyRun) piped = run_of(PIPED BLOCKING);
    assert_null(strstr(finding_of(piped, "dp-exposed")->message, "--overlap-param-gather"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_finding_says_what_blocking_gathers_would_save),
        cmocka_unit_test(it_is_only_for_a_large_gain),
        cmocka_unit_test(overlap_is_advised_only_where_it_would_not_be_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
