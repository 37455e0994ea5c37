#include "workload/layout.h"

#include "support/support.h"

#define MODEL "model.hidden=256 model.heads=4 model.vocab=1024 training.seq=256 "
#define FOUR_STAGES MODEL "model.layers=8 plan.gpus=4 plan.pp=4 "

/* `want` has the layers of each rank's chunks, with a bar between ranks. */
static void assert_layers(const char *settings, const char *want, gboolean is_noted)
{
    g_autoptr(RyRun) run = run_of(FOUR_STAGES "%s", settings);
    const RyWork *work = run->jobs->job->work;
    g_autoptr(GString) got = g_string_new(NULL);
    for (guint rank = 0; rank < work->plan.pp; rank++)
        for (guint c = 0; c < work->chunk_count; c++)
            g_string_append_printf(got, "%c%u", c ? ',' : '|', work->ranks[rank].chunks[c].layers);
    assert_string_equal(got->str + 1, want);
    assert_int_equal(finding_of(run, "uneven-stages") != NULL, is_noted);
}

TEST(layers_are_placed_as_evenly_as_they_can_be)
{
    assert_layers("", "2|2|2|2", FALSE);
    assert_layers("model.layers=10", "2|3|3|2", FALSE); /* the ends take a slot each */
    assert_layers("model.layers=2", "0|1|1|0", FALSE);
    assert_layers("model.layers=11", "3|3|3|2", TRUE);
    assert_layers("model.layers=9", "2|2|3|2", TRUE);
    assert_layers("model.layers=10 software.front-heavy-stages=true", "3|3|2|2", TRUE);
    assert_layers("software.front-heavy-stages=true", "2|2|2|2", FALSE);
}

TEST(prediction_layers_take_the_place_of_others)
{
    assert_layers("model.layers=7 model.mtp-layers=1", "2|2|2|1", FALSE);
    assert_layers("model.layers=9 model.mtp-layers=1", "2|3|3|1", FALSE); /* and so do the ends */
    assert_layers("model.layers=6 model.mtp-layers=2", "2|2|2|0", FALSE);
    assert_layers("model.layers=4 model.mtp-layers=3", "1|1|2|0", TRUE); /* more than a share */
}

TEST(each_schedule_lays_stages_on_ranks_in_its_own_shape)
{
    assert_layers("model.layers=28 plan.layout=0,1,2,3,4,5,6,7 plan.chunks=2", "0,4|1,5|2,6|3,7",
                  FALSE);
    assert_layers("model.layers=28 plan.layout=0,1,2,3,4,5,6,7 plan.schedule=zb-v",
                  "0,7|1,6|2,5|3,4", FALSE);
    assert_layers("model.layers=28 plan.layout=0,1,2,3,4,5,6,7 plan.schedule=dualpipe-v",
                  "0,7|1,6|2,5|3,4", FALSE);
    assert_layers("model.layers=6 plan.layout=0,1,2,3 plan.schedule=dualpipe", "0,3|1,2|1,2|0,3",
                  FALSE);
}

TEST(both_notations_are_read)
{
    assert_layers("plan.layout=1,3*2,1", "1|3|3|1", FALSE);
    assert_layers("plan.layout=Et|(ttt|)*2tL", "1|3|3|1", FALSE);
    assert_layers("plan.layout=E|((t*2)*2,|)*2mL model.mtp-layers=1", "0|4|4|0", FALSE);
    assert_layers("plan.layout=Et*8|||L", "8|0|0|0", FALSE);
}

TEST(a_layout_must_match_the_model_and_the_plan)
{
    assert_refused(FOUR_STAGES "plan.layout=4,4", "plan.layout", "2 stages", "= 4");
    assert_refused(FOUR_STAGES "plan.layout=3*4", "12 layers", "has 8");
    assert_refused(FOUR_STAGES "plan.layout=Ett|tt|tt|ttmL", "1 prediction layer", "mtp-layers=0");
}

TEST(malformed_layouts_are_refused)
{
    static const char *const BAD[] = {
        "2,x",    "2*",    "2,-1",  "E(tt|L",        "Ett)|L",           "t|EtL",
        "Et|m|L", "EtL|t", "Ex|tL", "1*99999999999", "((t*999)*999)*999"};
    for (gsize i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(guint));
        g_autoptr(GError) error = NULL;
        assert_false(ry_layout_parse(BAD[i], counts, &error));
        assert_contains(error->message, "is not a layout");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_are_placed_as_evenly_as_they_can_be),
        cmocka_unit_test(prediction_layers_take_the_place_of_others),
        cmocka_unit_test(each_schedule_lays_stages_on_ranks_in_its_own_shape),
        cmocka_unit_test(both_notations_are_read),
        cmocka_unit_test(a_layout_must_match_the_model_and_the_plan),
        cmocka_unit_test(malformed_layouts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
