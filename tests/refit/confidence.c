/* The ranges and traits that a refit gives the profiles, from made-up errors on left-out runs. */
#include <math.h>

#include "refit.h"
#include "run/settings.h"
#include "support/support.h"

/* One GPU and no host, so that no doubt concerns it. */
#define JOB                                                                  \
    "workload=llama3-8b model.layers=1 training.global-batch=1 plan.gpus=1 " \
    "software.launch-time=0s software.pass-time=0s software.step-time=0s "

#define CORE "megatron-core"
#define TITAN "torchtitan"

typedef struct {
    const char *family, *profile, *settings;
    double ratio; /* measured over predicted */
    guint count;
} Runs;

/* The file of `profile`, after a refit to these runs, which end with one of no family. */
static RyScenario *refitted(const char *profile, const Runs *runs)
{
    g_autoptr(RyEvidence) evidence = ry_evidence_new();
    g_autoptr(GArray) unseen = g_array_new(FALSE, FALSE, sizeof(double));
    for (; runs->family; runs++) {
        double predicted_s = 1 / runs->ratio;
        for (guint i = 0; i < runs->count; i++) {
            RyMeasurement run = {
                scenario_of(JOB "software.profile=%s %s", runs->profile, runs->settings),
                .measured_s = 1};
            assert_true(ry_evidence_add(evidence, run, runs->family, "test", NULL));
            g_array_append_val(unseen, predicted_s);
        }
    }
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ry_scenario_free);
    g_autoptr(GError) error = NULL;
    RyRefit refit = {.files = files};
    RyFitProblem problem = ry_evidence_problem(evidence, NULL, 0, 1, 1);
    assert_true(
        ry_refit_confidence(&refit, &problem, NULL, &g_array_index(unseen, double, 0), &error));
    return ry_scenario_copy(ry_refit_file(&refit, RY_ELEMENT_SOFTWARE, profile));
}

static RyRange range_of(const char *profile, const Runs *runs)
{
    g_autoptr(RyScenario) file = refitted(profile, runs);
    return ry_validation_read(file).range;
}

/* Fourteen runs of one weight. A tenth is 1.4 of them, so the range is 90% to 120%: it ends at the
 * second from each end. */
#define TWO_FAMILIES                                                         \
    {"a", CORE, "", 0.5, 1}, {"a", CORE, "", 0.9, 1}, {"a", CORE, "", 1, 5}, \
        {"b", CORE, "", 1, 5}, {"b", CORE, "", 1.2, 1},                      \
    {                                                                        \
        "b", CORE, "", 3, 1                                                  \
    }

TEST(a_range_leaves_a_tenth_on_each_side)
{
    RyRange range = range_of(CORE, (Runs[]){TWO_FAMILIES, {0}});
    assert_near(range.plain.low, 0.9);
    assert_near(range.plain.high, 1.2);
    assert_true(range.widening[RY_DOUBT_EXPERTS] == 0);
    assert_near(range.widening[RY_DOUBT_UNVALIDATED], 0.05);
}

TEST(families_weigh_alike)
{
    /* The slow run is a twentieth of the runs, and half of the weight. */
    RyRange range = range_of(CORE, (Runs[]){{"a", CORE, "", 1, 19}, {"b", CORE, "", 1.3, 1}, {0}});
    assert_near(range.plain.high, 1.3);
}

TEST(a_stacks_only_family_may_widen_its_range_and_no_other)
{
    RyRange exact = range_of(TITAN, (Runs[]){TWO_FAMILIES, {"c", TITAN, "", 1, 4}, {0}});
    assert_near(exact.plain.low, 0.9);
    assert_near(exact.plain.high, 1.2);

    /* One in six may stay outside, and two may not. */
    const Runs slow[] = {TWO_FAMILIES,
                         {"c", TITAN, "", 1, 4},
                         {"c", TITAN, "", 1.345, 1},
                         {"c", TITAN, "", 2, 1},
                         {0}};
    RyRange widened = range_of(TITAN, slow);
    assert_near(widened.plain.low, 0.9);
    assert_near(widened.plain.high, 1.35);
    assert_near(range_of(CORE, slow).plain.high, 1.2);
}

#define EXPERTS "moe.experts=4 moe.top-k=2 software.routing-time=0s"

TEST(errors_that_come_with_experts_widen_only_their_range)
{
    /* Two families have experts, so each vouches for the other's. */
    RyRange range = range_of(CORE, (Runs[]){{"a", CORE, "", 0.98, 2},
                                            {"a", CORE, EXPERTS, exp(-0.3), 1},
                                            {"b", CORE, "", 1.02, 2},
                                            {"b", CORE, EXPERTS, exp(0.3), 1},
                                            {0}});
    assert_between(range.plain.low, 0.9, 0.98);
    assert_between(range.plain.high, 1.02, 1.1);
    assert_close(range.widening[RY_DOUBT_EXPERTS], 0.3, 0.05);
}

TEST(a_trait_of_one_family_is_unvalidated_without_it)
{
    g_autoptr(RyScenario) file =
        refitted(CORE, (Runs[]){{"a", CORE, "", 0.98, 2},
                                {"a", CORE, "plan.recompute=full", exp(-0.3), 1},
                                {"b", CORE, "", 1.02, 2},
                                {"b", CORE, "training.seq=16384", exp(0.3), 1},
                                {0}});
    assert_close(ry_number(file, RY_SOFTWARE_RANGE_UNVALIDATED), 0.3, 0.05);
    /* The profile then covers what these runs had, in place of what it listed before. */
    assert_contains(ry_text(file, RY_SOFTWARE_VALIDATED), "recompute=full");
    assert_null(strstr(ry_text(file, RY_SOFTWARE_VALIDATED), "tp-overlap"));
    assert_int_equal(ry_count(file, RY_SOFTWARE_VALIDATED_GPUS), 1);
    assert_int_equal(ry_count(file, RY_SOFTWARE_VALIDATED_SEQ), 16384);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_leaves_a_tenth_on_each_side),
        cmocka_unit_test(families_weigh_alike),
        cmocka_unit_test(a_stacks_only_family_may_widen_its_range_and_no_other),
        cmocka_unit_test(errors_that_come_with_experts_widen_only_their_range),
        cmocka_unit_test(a_trait_of_one_family_is_unvalidated_without_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
