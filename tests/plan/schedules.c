#include "plan/schedule.h"
#include "support/support.h"

/* An activation of one byte makes a stage's activation memory a count of microbatches. */
#define PIPELINE IDEAL_FLAT "stages.forward=1s stages.backward=2s stages.activation=1B "

static RyRun *pipeline(const char *schedule, guint pp, guint microbatches, const char *more)
{
    return run_of(PIPELINE "plan.schedule=%s plan.gpus=%u plan.pp=%u plan.microbatches=%u %s",
                  schedule, pp, pp, microbatches, more);
}

/* Input-gradient passes are written as I, and woven pairs joined by &. */
static void assert_order(const RyRun *run, guint rank, const char *want)
{
    const RyPlan *plan = &run->jobs->job->plan;
    g_autoptr(GArray) order = ry_schedule_order(plan, rank);
    g_autoptr(GString) got = g_string_new(NULL);
    for (guint i = 0; i < order->len; i++) {
        RyPass pass = g_array_index(order, RyPass, i);
        RyText name = ry_pass_name(plan, pass);
        g_string_append_printf(got, "%c%s%c", pass.kind == RY_PASS_INPUT ? 'I' : name.text[0],
                               name.text + 1, pass.joins_next ? '&' : ' ');
    }
    assert_string_equal(g_strchomp(got->str), want);
}

static double live(const RyRun *run, guint rank)
{
    return run->jobs->stages[rank].memory.bytes[RY_MEMORY_ACTIVATIONS];
}

/* Recorded by running Megatron-LM's schedule functions (commit d98e8a64) on stub tensors. */
TEST(orders_match_megatron)
{
    g_autoptr(RyRun) plain = pipeline("1f1b", 4, 8, "");
    assert_order(plain, 0, "F0 F1 F2 F3 B0 F4 B1 F5 B2 F6 B3 F7 B4 B5 B6 B7");
    assert_order(plain, 1, "F0 F1 F2 B0 F3 B1 F4 B2 F5 B3 F6 B4 F7 B5 B6 B7");
    assert_order(plain, 2, "F0 F1 B0 F2 B1 F3 B2 F4 B3 F5 B4 F6 B5 F7 B6 B7");
    assert_order(plain, 3, "F0 B0 F1 B1 F2 B2 F3 B3 F4 B4 F5 B5 F6 B6 F7 B7");
    g_autoptr(RyRun) few = pipeline("1f1b", 4, 2, "");
    assert_order(few, 0, "F0 F1 B0 B1");
    assert_order(few, 3, "F0 B0 F1 B1");
    g_autoptr(RyRun) looped = pipeline("interleaved", 4, 8, "plan.chunks=2");
    assert_order(looped, 0,
                 "Fa0 Fa1 Fa2 Fa3 Fb0 Fb1 Fb2 Fb3 Fa4 Fa5 Fa6 Bb0 Fa7 Bb1 Fb4 Bb2 Fb5 Bb3 Fb6 Ba0 "
                 "Fb7 Ba1 Ba2 Ba3 Bb4 Bb5 Bb6 Bb7 Ba4 Ba5 Ba6 Ba7");
    assert_order(looped, 1,
                 "Fa0 Fa1 Fa2 Fa3 Fb0 Fb1 Fb2 Fb3 Fa4 Bb0 Fa5 Bb1 Fa6 Bb2 Fa7 Bb3 Fb4 Ba0 Fb5 Ba1 "
                 "Fb6 Ba2 Fb7 Ba3 Bb4 Bb5 Bb6 Bb7 Ba4 Ba5 Ba6 Ba7");
    assert_order(looped, 2,
                 "Fa0 Fa1 Fa2 Fa3 Fb0 Fb1 Fb2 Bb0 Fb3 Bb1 Fa4 Bb2 Fa5 Bb3 Fa6 Ba0 Fa7 Ba1 Fb4 Ba2 "
                 "Fb5 Ba3 Fb6 Bb4 Fb7 Bb5 Bb6 Bb7 Ba4 Ba5 Ba6 Ba7");
    assert_order(looped, 3,
                 "Fa0 Fa1 Fa2 Fa3 Fb0 Bb0 Fb1 Bb1 Fb2 Bb2 Fb3 Bb3 Fa4 Ba0 Fa5 Ba1 Fa6 Ba2 Fa7 Ba3 "
                 "Fb4 Bb4 Fb5 Bb5 Fb6 Bb6 Fb7 Bb7 Ba4 Ba5 Ba6 Ba7");
}

TEST(a_short_last_group_matches_megatron)
{
    g_autoptr(RyRun) run = pipeline("interleaved", 4, 9, "plan.chunks=2 plan.microbatch-group=5");
    assert_order(run, 0,
                 "Fa0 Fa1 Fa2 Fa3 Fa4 Fb0 Fb1 Fb2 Fb3 Fb4 Fa5 Fa6 Bb0 Fa7 Bb1 Fa8 Bb2 Fb5 Bb3 Fb6 "
                 "Bb4 Fb7 Ba0 Fb8 Ba1 Ba2 Ba3 Ba4 Bb5 Bb6 Bb7 Bb8 Ba5 Ba6 Ba7 Ba8");
    assert_order(run, 3,
                 "Fa0 Fa1 Fa2 Fa3 Fa4 Fb0 Bb0 Fb1 Bb1 Fb2 Bb2 Fb3 Bb3 Fb4 Bb4 Fa5 Ba0 Fa6 Ba1 Fa7 "
                 "Ba2 Fa8 Ba3 Fb5 Ba4 Fb6 Bb5 Fb7 Bb6 Fb8 Bb7 Bb8 Ba5 Ba6 Ba7 Ba8");
    assert_near(run->jobs->step_s, 63 / 2.0); /* Megatron's makespan, with chunks half as long */
}

TEST(the_other_orders_follow_their_papers)
{
    g_autoptr(RyRun) gpipe = pipeline("gpipe", 2, 3, "");
    assert_order(gpipe, 1, "F0 F1 F2 B0 B1 B2");
    /* W(j - r) follows I(j). */
    g_autoptr(RyRun) h1 = pipeline("zb-h1", 3, 4, "");
    assert_order(h1, 1, "F0 F1 I0 F2 I1 W0 F3 I2 W1 I3 W2 W3");
    /* 2 (p - r) - 1 forwards, and then W(j - 2r) follows I(j). */
    g_autoptr(RyRun) h2 = pipeline("zb-h2", 3, 4, "");
    assert_order(h2, 1, "F0 F1 F2 I0 F3 I1 I2 W0 I3 W1 W2 W3");
    g_autoptr(RyRun) v = pipeline("zb-v", 2, 3, "");
    assert_order(v, 0, "Fa0 Fa1 Fa2 Fb0 Ib0 Wb0 Fb1 Ib1 Wb1 Ia0 Wa0 Fb2 Ib2 Wb2 Ia1 Wa1 Ia2 Wa2");
    assert_order(v, 1, "Fa0 Fb0 Fa1 Fb1 Ib0 Wb0 Fa2 Ia0 Wa0 Fb2 Ib1 Wb1 Ia1 Ib2 Ia2 Wa1 Wb2 Wa2");
    g_autoptr(RyRun) dual = pipeline("dualpipe", 4, 8, "");
    assert_order(dual, 0,
                 "Fa0 Fa1 Fa2 Fb0 Ib0 Wb0 Fb1 Fa3&Bb1 Fb2&Ba0 Bb2 Fb3&Ba1 Bb3 Ia2 Wa2 Ia3 Wa3");
}

/* With F = I = W = 1 s, a rank is busy for 3 m. */
TEST(bubbles_and_live_microbatches_have_their_closed_forms)
{
    for (guint p = 2; p <= 6; p += 2) {
        guint m = 3 * p;
        g_autoptr(RyRun) gpipe = pipeline("gpipe", p, m, "");
        g_autoptr(RyRun) plain = pipeline("1f1b", p, m, "");
        g_autoptr(RyRun) looped = pipeline("interleaved", p, m, "plan.chunks=3");
        g_autoptr(RyRun) h1 = pipeline("zb-h1", p, m, "");
        g_autoptr(RyRun) h2 = pipeline("zb-h2", p, m, "");
        g_autoptr(RyRun) v = pipeline("zb-v", p, m, "");
        g_autoptr(RyRun) dual = pipeline("dualpipe", p, m, "");
        assert_near(gpipe->jobs->step_s, 3 * m + (p - 1) * 3);      /* (p - 1)(F + B) */
        assert_near(plain->jobs->step_s, 3 * m + (p - 1) * 3);      /* the same */
        assert_near(looped->jobs->step_s, 3 * m + (p - 1));         /* that over v */
        assert_near(h1->jobs->step_s, 3 * m + (p - 1));             /* (p - 1)(F + I - W) */
        assert_near(h2->jobs->step_s, 3 * m);                       /* none */
        assert_near(v->jobs->step_s, 3 * m + (p - 1) / 2.0);        /* p - 1 chunk forwards */
        assert_near(dual->jobs->step_s, 3 * m + (p / 2.0 - 1) * 2); /* (p/2 - 1)(F&B + B - 3W) */
        assert_near(ry_result_bubble_of_step(plain->jobs), (p - 1.0) / (m + p - 1));
        assert_near(ry_result_bubble_of_busy(plain->jobs), (p - 1.0) / m);
        for (guint r = 0; r < p; r++) {
            assert_near(live(gpipe, r), m);
            assert_near(live(plain, r), p - r);
            assert_near(live(looped, r), 2 * (p - r - 1) + 2 * p + 1); /* chunks: warm-up + 1 */
            assert_near(live(h1, r), p);
            assert_near(live(h2, r), 2 * p - 1);
            assert_near(live(v, r), 2 * p); /* chunks, so p microbatches */
            assert_near(live(dual, r), p + 1);
        }
    }
}

TEST(fewer_microbatches_than_stages_still_cross_the_pipeline)
{
    g_autoptr(RyRun) run = pipeline("1f1b", 4, 2, "");
    assert_near(run->jobs->step_s, (2 + 3) * 3);
    assert_near(live(run, 0), 2);
    /* One microbatch: four forwards, four input gradients, and the first rank's weights. */
    g_autoptr(RyRun) split = pipeline("zb-h1", 4, 1, "");
    assert_near(split->jobs->step_s, 4 + 4 + 1);
}

TEST(a_slow_stage_sets_the_pace_and_the_others_idle)
{
    /* The last stage works for 8 x 6 s; 3 forwards come before it and 3 backwards after. */
    g_autoptr(RyRun) run = pipeline("1f1b", 4, 8, "stage[3].forward=2s stage[3].backward=4s");
    assert_near(run->jobs->step_s, 48 + 9);
    assert_near(run->jobs->stages[3].time_s[RY_TIME_BUBBLE], 9);
    assert_near(run->jobs->stages[0].time_s[RY_TIME_BUBBLE], 57 - 24);
}

TEST(sends_take_time_on_links)
{
    /* One microbatch crosses 3 links each way, at 4 GB / 40 GB/s; both ends wait for each. */
    g_autoptr(RyRun) run = pipeline("1f1b", 4, 1, "stages.activation=4GB");
    assert_near(run->jobs->step_s, 12 + 6 * 0.1);
    assert_near(run->jobs->time_s[RY_TIME_PP], 6 * 2 * 0.1 / 4);
    assert_near(ry_result_sent(run->jobs, RY_TIME_PP), 6 * 4e9 / 4);
}

static double steady_microbatch_s(const char *settings)
{
    g_autoptr(RyRun) shorter = pipeline("interleaved", 4, 512, settings);
    g_autoptr(RyRun) longer = pipeline("interleaved", 4, 1024, settings);
    return (longer->jobs->step_s - shorter->jobs->step_s) / 512;
}

/* A rank sends the results of its two chunks, in 10 ms each. */
TEST(an_awaited_forward_send_costs_its_time)
{
#define SENDING "plan.chunks=2 stages.activation=0.4GB software.awaited-forwards="
    assert_near(steady_microbatch_s(SENDING "false"), 3);
    assert_near(steady_microbatch_s(SENDING "true"), 3 + 2 * 0.01);
}

TEST(a_pass_survives_its_label)
{
    g_autoptr(RyRun) run = pipeline("interleaved", 1, 1, "plan.chunks=28");
    RyPass pass = ry_pass_from_label(ry_pass_label((RyPass){RY_PASS_WEIGHT, 27, FALSE, 65535}));
    assert_string_equal(ry_pass_name(&run->jobs->job->plan, pass).text, "Wab65535");
}

/* Traced by hand through the eight steps of deepseek-ai/DualPipe (cad2f9a5), dualpipev.py. */
TEST(dualpipe_v_follows_its_source)
{
    g_autoptr(RyRun) run = pipeline("dualpipe-v", 3, 6, "");
    assert_order(run, 0,
                 "Fa0 Fa1 Fa2 Fa3 Fa4 Fb0 Ib0 Wb0 Fb1 Ib1 Wb1 Fb2 Fa5&Bb2 Fb3&Ba0 Bb3 Fb4&Ba1 Bb4 "
                 "Fb5&Ba2 Bb5 Ia3 Wa3 Ia4 Wa4 Ia5 Wa5");
    assert_order(run, 1,
                 "Fa0 Fa1 Fa2 Fb0 Fa3 Fb1 Ib0 Wb0 Fb2 Fa4&Bb1 Fb3&Ba0 Fa5&Bb2 Fb4&Ba1 Bb3 Fb5&Ba2 "
                 "Bb4 Ba3 Ib5 Ia4 Wb5 Ia5 Wa4 Wa5");
    assert_order(run, 2,
                 "Fa0 Fb0 Fa1 Fb1 Fa2 Fb2 Fa3 Bb0 Fb3&Ba0 Fa4&Bb1 Fb4&Ba1 Fa5&Bb2 Fb5&Ba2 Bb3 Ba3 "
                 "Bb4 Ia4 Ib5 Ia5 Wa4 Wb5 Wa5");
    /* The last rank leaves its first pair apart, unless it is also the first. */
    g_autoptr(RyRun) alone = pipeline("dualpipe-v", 1, 2, "");
    assert_order(alone, 0, "Fa0 Fb0 Fa1&Bb0 Fb1&Ba0 Bb1 Ia1 Wa1");
    assert_refused(PIPELINE "plan.schedule=dualpipe-v plan.gpus=3 plan.pp=3 plan.microbatches=5",
                   "at least 2 x pp = 6", "training.global-batch=6");
}

/* Its authors give (S / 2 - 1)(F&B + B - 3 W) and S + 1 activations, for S = 2 p stages. A chunk's
 * F, I and W take half a second each. */
TEST(dualpipe_v_has_dualpipes_bubble_on_half_the_ranks)
{
    for (guint p = 2; p <= 5; p++) {
        guint m = 2 * p + 3;
        g_autoptr(RyRun) run = pipeline("dualpipe-v", p, m, "");
        assert_near(run->jobs->step_s, 3 * m + (p - 1) * (1.5 + 1 - 1.5));
        for (guint r = 0; r < p; r++)
            assert_near(live(run, r), 2 * p + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_match_megatron),
        cmocka_unit_test(a_short_last_group_matches_megatron),
        cmocka_unit_test(the_other_orders_follow_their_papers),
        cmocka_unit_test(bubbles_and_live_microbatches_have_their_closed_forms),
        cmocka_unit_test(fewer_microbatches_than_stages_still_cross_the_pipeline),
        cmocka_unit_test(a_slow_stage_sets_the_pace_and_the_others_idle),
        cmocka_unit_test(sends_take_time_on_links),
        cmocka_unit_test(an_awaited_forward_send_costs_its_time),
        cmocka_unit_test(a_pass_survives_its_label),
        cmocka_unit_test(dualpipe_v_follows_its_source),
        cmocka_unit_test(dualpipe_v_has_dualpipes_bubble_on_half_the_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
