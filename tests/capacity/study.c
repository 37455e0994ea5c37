/* Whole studies, mostly of a job whose step is known: 60 sequences of 1,000 tokens, 2 s each. */
#include <math.h>

#include "capacity/capacity.h"
#include "capacity/sizes.h"
#include "support/support.h"

#define TIMED                                                                           \
    IDEAL_FLAT "stages.forward=1s stages.backward=1s training.seq=1000 plan.pp=1 "      \
               "training.global-batch=60 plan.micro-batch=1 operations.gpu-mtbf=1e15s " \
               "operations.rendezvous-time=0s operations.rendezvous-per-gpu=0s "
#define SMALL_MODEL \
    "model.layers=4 model.hidden=512 model.heads=4 model.vocab=1024 training.seq=512 "

/* 120,000 s of one GPU. */
#define THOUSAND_STEPS 60e6

typedef struct {
    RyCases *cases;
    RyCapacity *capacity;
    const RyOption *first;
} Study;

static void study_clear(Study *study)
{
    ry_capacity_free(study->capacity);
    ry_cases_free(study->cases);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

/* `cases` are settings, with a comma between cases. */
static Study watched_study_of(const char *settings, const char *cases, RyGoal goal,
                              RyProgress progress)
{
    Study study = {.cases = ry_cases_new()};
    g_auto(GStrv) texts = g_strsplit(*cases ? cases : " ", ",", -1);
    for (char **text = texts; *text; text++) {
        ry_cases_add(study.cases, "a test");
        g_auto(GStrv) words = g_strsplit_set(g_strstrip(*text), " =", -1);
        for (char **word = words; *word; word += 2)
            ry_cases_set(study.cases, word[0], word[1]);
    }
    g_autoptr(RyScenario) base = scenario_of("%s", settings);
    g_autoptr(GError) error = NULL;
    study.capacity =
        ry_capacity_new(base, study.cases, NULL, goal, &(RyWorkers){1, progress}, &error);
    assert_string_equal(error ? error->message : "", "");
    study.first = study.capacity->alternatives->sizing.answer;
    return study;
}

static Study study_of(const char *settings, const char *cases, RyGoal goal)
{
    return watched_study_of(settings, cases, goal, (RyProgress){0});
}

TEST(every_operations_setting_reaches_the_campaign)
{
    g_auto(Study) study = study_of(
        TIMED "plan.gpus=4 operations.gpu-mtbf=40000s operations.checkpoint-time=50s "
              "operations.restart-time=200s operations.rendezvous-time=20s operations.spares=0 "
              "operations.rendezvous-per-gpu=20s operations.repair-time=1000s",
        "operations.checkpoint-interval=745s,", (RyGoal){.tokens = THOUSAND_STEPS});
    /* M is 10,000 s, and 745 s rounds to 25 steps. With no spare, each failure adds a repair. */
    double up_s = 10000 * (exp(0.02) * expm1(0.01) + 40 * exp(0.03) * expm1(0.08));
    assert_near(study.first->goodput.total_s, 1.1 * up_s);
    /* The optimum, 967 s, is 32 steps. */
    assert_near(study.capacity->alternatives[1].sizing.answer->campaign.interval_steps, 32);
}

TEST(weights_are_broadcast_at_the_links_rate)
{
    g_auto(Study) study =
        study_of(TIMED "plan.gpus=4 stages.gradients=80GB",
                 "node.nic-bandwidth=40GB/s,node.nic-bandwidth=10GB/s", (RyGoal){.tokens = 1e6});
    assert_near(study.first->startup.broadcast_s, 2);
    assert_near(study.capacity->alternatives[1].sizing.answer->startup.broadcast_s, 8);
}

TEST(a_model_broadcasts_only_what_replicas_share)
{
    g_auto(Study) study = study_of(
        IDEAL_FLAT SMALL_MODEL "plan.gpus=4 plan.tp=1 plan.pp=1 plan.cp=1 training.global-batch=4",
        "plan.zero=1,plan.zero=3,plan.zero=3 plan.shard-size=2", (RyGoal){.tokens = 1e6});
    double whole_s = 2 * ry_model_parameters(&study.first->run->jobs->job->model) / 40e9;
    const double shares[] = {1, 0, 0.5};
    for (guint a = 0; a < G_N_ELEMENTS(shares); a++)
        assert_close(study.capacity->alternatives[a].sizing.answer->startup.broadcast_s,
                     shares[a] * whole_s, 1e-3);
}

TEST(the_smallest_size_is_the_first_that_is_in_time)
{
    /* A size divides 60, and takes 120,000 s / size and one checkpoint of 60 s. */
    const guint sizes[] = {1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_auto(Study) study =
            study_of(TIMED, "", (RyGoal){THOUSAND_STEPS, .deadline_s = 120000.0 / sizes[i] + 61});
        assert_int_equal(study.first->gpus, sizes[i]);
        assert_true(study.first->meets_deadline);
    }
}

/* Each node has one GPU, and all 60 would be in time. */
TEST(spares_and_a_list_of_nodes_limit_the_size_and_are_named)
{
    const RyGoal goal = {THOUSAND_STEPS, .deadline_s = 2100};
    g_auto(Study) spared = study_of(TIMED "spine.nodes=60 operations.spares=1", "", goal);
    assert_int_equal(spared.first->gpus, 30);
    assert_contains(spared.capacity->alternatives->sizing.shortfall,
                    "in the 59 GPUs that the spares leave is 30");
    g_auto(Study) listed = study_of(TIMED "placement.nodes=node[0-15]", "", goal);
    assert_int_equal(listed.first->gpus, 15);
    assert_contains(listed.capacity->alternatives->sizing.shortfall, "list more nodes");
}

TEST(a_deadline_past_the_batch_gives_the_fastest_and_the_reason)
{
    g_auto(Study) study = study_of(TIMED, "", (RyGoal){THOUSAND_STEPS, .deadline_s = 2000});
    assert_int_equal(study.first->gpus, 60);
    assert_null(study.capacity->smallest.option);
    assert_contains(study.capacity->alternatives->sizing.shortfall, "training.global-batch");
}

TEST(growth_stops_where_failures_undo_it)
{
    g_auto(Study) study = study_of(TIMED "operations.gpu-mtbf=4000s", "",
                                   (RyGoal){THOUSAND_STEPS, .deadline_s = 3000});
    assert_between(study.first->gpus, 2, 10);
    assert_contains(study.capacity->alternatives->sizing.shortfall, "failures");
}

TEST(a_deadline_past_the_peak_rate_needs_no_search)
{
    g_auto(Study) study =
        study_of("workload=llama3-8b spine.nodes=64", "", (RyGoal){15e12, .deadline_s = 86400});
    assert_contains(study.first->error->message, "even at their peak rate");
    assert_contains(study.first->error->message, "cluster of 512");
}

TEST(proposed_sizes_suit_the_model_the_batch_and_the_nodes)
{
    /* tp is 1, 2 or 4, dp divides 6, and pp is 1, 2 or 4 with at least that many microbatches:
     * the products that divide 8 or are multiples of it. */
    g_autoptr(RyScenario) scenario = scenario_of(SMALL_MODEL "training.global-batch=6");
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD, NULL);
    RySizeConstraints constraints = ry_size_constraints_read(scenario);
    g_autoptr(GArray) sizes = ry_sizes_propose(&constraints, setup);
    const guint expected[] = {1, 2, 4, 8, 16, 24};
    assert_int_equal(sizes->len, G_N_ELEMENTS(expected));
    assert_memory_equal(sizes->data, expected, sizeof expected);
}

TEST(the_smallest_and_the_cheapest_may_differ)
{
    g_auto(Study) study =
        study_of(TIMED,
                 "plan.gpus=2 prices.gpu-hour=1,plan.gpus=4 prices.gpu-hour=9,"
                 "plan.gpus=7,plan.gpus=6 prices.gpu-hour=2,plan.gpus=10 prices.gpu-hour=3",
                 (RyGoal){THOUSAND_STEPS, .deadline_s = 40000});
    assert_false(study.first->meets_deadline);
    assert_non_null(study.capacity->alternatives[2].sizing.answer->error);
    assert_int_equal(study.capacity->smallest.alternative, 1);
    assert_int_equal(study.capacity->cheapest.alternative, 3);
    assert_int_equal(study.capacity->fastest.alternative, 4);
}

TEST(scaling_is_against_the_smallest_size)
{
    /* One GPU takes 120 s. Two take 60 s, and 20 s to reduce 800 GB at 40 GB/s. */
    g_auto(Study) study = study_of(TIMED "stages.gradients=800GB gpu[h100-sxm].memory=10000GB",
                                   "plan.gpus=2,plan.gpus=1", (RyGoal){.tokens = THOUSAND_STEPS});
    assert_near(study.first->scaling, 0.75);
    assert_near(study.capacity->alternatives[1].sizing.answer->scaling, 1);
}

TEST(a_job_that_cannot_reach_a_checkpoint_says_so)
{
    g_auto(Study) study = study_of(TIMED "plan.gpus=60 operations.gpu-mtbf=1s", "",
                                   (RyGoal){.tokens = THOUSAND_STEPS});
    assert_contains(study.first->error->message, "never end");
}

TEST(a_lone_size_is_tried_though_the_deadline_wants_more)
{
    /* A batch of one suits only one GPU. At its peak rate the job takes 0.6 of the deadline, so
     * the first guess, at half that rate, is 1.2 GPUs. */
    g_autoptr(RyRun) run = run_of(SMALL_MODEL "plan.gpus=1");
    double peak_s = 1000 * ry_job_flops_per_step(run->jobs->job) / run->setup->topology->gpu.bf16;
    g_auto(Study) study =
        study_of(SMALL_MODEL "training.global-batch=1 plan.tp=1 plan.pp=1 plan.cp=1", "",
                 (RyGoal){1000 * 512, .deadline_s = peak_s / 0.6});
    assert_int_equal(study.first->gpus, 1);
    assert_false(study.first->meets_deadline);
}

TEST(the_largest_stage_sets_the_broadcast)
{
    /* 120 GB at 40 GB/s. */
    g_auto(Study) study =
        study_of(TIMED "plan.gpus=4 plan.pp=2 plan.schedule=1f1b gpu[h100-sxm].memory=10000GB "
                       "stage[0].gradients=40GB stage[1].gradients=120GB",
                 "", (RyGoal){.tokens = 1e6});
    assert_near(study.first->startup.broadcast_s, 3);
}

TEST(the_size_allows_for_the_models_error)
{
    /* With no failures and one checkpoint, the overall P90 is the top of the range. */
    const char *job = IDEAL_FLAT SMALL_MODEL
        "training.global-batch=256 plan.tp=1 plan.pp=1 plan.cp=1 "
        "software.range-low=90% software.range-high=120% operations.gpu-mtbf=1e15s";
    g_auto(Study) one = study_of(job, "plan.gpus=1", (RyGoal){.tokens = 1e11});
    double p90_s = one.first->duration.p90_s;
    assert_close(one.first->duration.p90_overall_s, 1.2 * p90_s, 1e-3);
    g_auto(Study) tight = study_of(job, "", (RyGoal){1e11, .deadline_s = 1.19 * p90_s});
    assert_int_equal(tight.first->gpus, 2);
    g_auto(Study) ample = study_of(job, "", (RyGoal){1e11, .deadline_s = 1.21 * p90_s});
    assert_int_equal(ample.first->gpus, 1);
}

TEST(a_nearby_batch_saves_gpus)
{
    /* 2,300 s needs 54 GPUs, and the next size to divide 60 is 60. A batch of 54 on 54 takes
     * 1,112 steps of 2 s, and a checkpoint. */
    g_auto(Study) study = study_of(TIMED, "", (RyGoal){THOUSAND_STEPS, .deadline_s = 2300});
    assert_int_equal(study.first->gpus, 60);
    const RyOption *other = study.capacity->other_batch;
    assert_non_null(other);
    assert_int_equal(other->gpus, 54);
    assert_int_equal(other->run->jobs->job->plan.global_batch, 54);
    assert_near(other->duration.p90_overall_s, 1112 * 2 + 60);
    /* 2,100 s needs 59, which is too small a saving to mention. */
    g_auto(Study) tight = study_of(TIMED, "", (RyGoal){THOUSAND_STEPS, .deadline_s = 2100});
    assert_null(tight.capacity->other_batch);
}

TEST(a_nearby_batch_saves_time_at_a_given_size)
{
    /* On 3 GPUs a batch of 8 leaves only a pipeline, of 2, 1 and 1 layers; 9 allows 3 replicas. */
    g_auto(Study) study = study_of(IDEAL_FLAT SMALL_MODEL "plan.gpus=3 plan.tp=1 plan.cp=1",
                                   "training.global-batch=8", (RyGoal){.tokens = 1e11});
    assert_int_equal(study.first->run->jobs->job->plan.pp, 3);
    const RyOption *other = study.capacity->other_batch;
    assert_non_null(other);
    assert_int_equal(other->gpus, 3);
    assert_int_equal(other->run->jobs->job->plan.global_batch, 9);
}

typedef struct {
    gint is_interrupted;
    char first[100];
} Watcher;

static void interrupt(const char *state, gpointer data)
{
    Watcher *watcher = data;
    if (!watcher->is_interrupted)
        g_strlcpy(watcher->first, state, sizeof watcher->first);
    watcher->is_interrupted = TRUE;
}

TEST(an_interrupted_study_ends_with_the_size_in_hand)
{
    Watcher watcher = {0};
    g_auto(Study) study = watched_study_of(
        TIMED, "prices.gpu-hour=1,prices.gpu-hour=2", (RyGoal){THOUSAND_STEPS, .deadline_s = 2300},
        (RyProgress){
            .data = &watcher, .describe = interrupt, .is_interrupted = &watcher.is_interrupted});
    assert_contains(watcher.first, "option 1 of 2, 1 GPU, ");
    assert_true(study.capacity->was_stopped);
    const RyAlternative *alternatives = study.capacity->alternatives;
    assert_int_equal(alternatives[0].sizing.tried->len, 1);
    assert_non_null(study.first->run);
    assert_null(alternatives[0].sizing.shortfall);
    assert_contains(alternatives[1].sizing.answer->error->message, "stopped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operations_setting_reaches_the_campaign),
        cmocka_unit_test(weights_are_broadcast_at_the_links_rate),
        cmocka_unit_test(a_model_broadcasts_only_what_replicas_share),
        cmocka_unit_test(the_smallest_size_is_the_first_that_is_in_time),
        cmocka_unit_test(a_deadline_past_the_batch_gives_the_fastest_and_the_reason),
        cmocka_unit_test(spares_and_a_list_of_nodes_limit_the_size_and_are_named),
        cmocka_unit_test(growth_stops_where_failures_undo_it),
        cmocka_unit_test(a_deadline_past_the_peak_rate_needs_no_search),
        cmocka_unit_test(proposed_sizes_suit_the_model_the_batch_and_the_nodes),
        cmocka_unit_test(the_smallest_and_the_cheapest_may_differ),
        cmocka_unit_test(scaling_is_against_the_smallest_size),
        cmocka_unit_test(a_job_that_cannot_reach_a_checkpoint_says_so),
        cmocka_unit_test(a_lone_size_is_tried_though_the_deadline_wants_more),
        cmocka_unit_test(the_largest_stage_sets_the_broadcast),
        cmocka_unit_test(the_size_allows_for_the_models_error),
        cmocka_unit_test(a_nearby_batch_saves_gpus),
        cmocka_unit_test(a_nearby_batch_saves_time_at_a_given_size),
        cmocka_unit_test(an_interrupted_study_ends_with_the_size_in_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
