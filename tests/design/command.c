/* `railyard design`, as its user meets it. */
#include "cli/shell.h"

#define JOB                                                                                        \
    "--workload qwen3-235b-a22b --set model.layers=2 --gpus 64 --ep 16 --set plan.microbatches=2 " \
    "--set node.gpus=2 --set fabric.radix=16 "
#define DESIGN "railyard design " JOB

static void check_says(const char *line, int status, const char *part)
{
    g_auto(Reply) reply = shell(line, status);
    assert_contains(status ? reply.err : reply.out, part);
}

TEST(the_emitted_scenario_runs_as_its_design_did)
{
    g_auto(Reply) reply =
        shell(DESIGN "--show 2 | grep '^Step'\n" DESIGN "--show 2 --emit xml > design.xml\n"
                     "railyard run design.xml | grep '^Step'",
              0);
    g_auto(GStrv) lines = g_strsplit(reply.out, "\n", -1);
    assert_contains(lines[0], "tokens/s");
    assert_string_equal(lines[0], lines[1]);
}

TEST(what_cannot_be_designed_is_refused_with_the_way_out)
{
    static const char *const CASES[][2] = {
        {DESIGN "--budget 1000",
         "a budget of 1,000 buys no fabric: the cheapest that can be built"},
        {DESIGN "--budget '$2M'", "such as 2.5M"},
        {DESIGN "--show 99", "the frontier has designs 1 to"},
        {DESIGN "--set fabric.wiring=tor --set fabric.planes=1 --set leaf.nodes=16",
         "raise fabric.radix"},
        {DESIGN "--set dead-link.from=leaf0.1", "'leaf0.1' is a part of one fabric"},
        {DESIGN "--set spine.distance=80km", "say how many nodes one holds, with leaf.nodes"},
        {DESIGN "--set pod.nodes=auto", "no such tier to reopen"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        check_says(CASES[i][0], 2, CASES[i][1]);
}

TEST(a_users_own_fabric_stays_unless_it_is_reopened)
{
    scratch_file("tiers.xml",
                 "<topology version='1'><fabric wiring='tor' planes='1'><tier name='rack' "
                 "nodes='4' oversubscription='2'/><tier name='row'/></fabric></topology>");
    scratch_file("cables.xml", "<topology version='1'><fabric><switch name='s'/><cable "
                               "from='n[0-31]' to='s'/></fabric></topology>");
    check_says(DESIGN "--topology tiers.xml", 0, "leave only this fabric");
    check_says(DESIGN "--topology tiers.xml --set rack.oversubscription=auto", 0,
               "tor, rack 4 at 8:1");
    check_says(DESIGN "--topology tiers.xml --set fabric.tiers=auto", 0, "tor, leaf 7 at");
    check_says(DESIGN "--topology cables.xml", 2, "--set fabric.tiers=auto");
    check_says(DESIGN "--topology cables.xml --set fabric.tiers=auto", 0, "for 32 nodes");
}

TEST(spare_nodes_get_ports)
{
    check_says(DESIGN "--set operations.spares=4", 0, "for 36 nodes");
}

TEST(an_open_nic_rate_scales_the_prices)
{
    /* The cheapest has 100 Gb/s ports, at a quarter of the 30,000 that holds for 400. */
    check_says(DESIGN "--set node.nic-bandwidth=auto --show 1 | grep switches", 0, " 7,500 ");
}

TEST(sites_are_joined_by_long_haul_parts)
{
    check_says(DESIGN "--set leaf.nodes=16 --set spine.distance=80km", 0, "km of long-haul fibre");
    check_says(DESIGN "--set leaf.nodes=16 --set spine.distance=80km --show 1", 0, ":1, 80 km)");
}

TEST(several_jobs_share_a_design)
{
    g_auto(Reply) reply = shell("railyard design two-jobs --gap 20%", 0);
    assert_contains(reply.out, "'a': 24 expert layers");
    assert_contains(reply.out, "'b': 16 expert layers");
    assert_contains(reply.out, "placement.islands");
}

TEST(a_stopped_study_still_answers)
{
    check_says(DESIGN "--time-limit 1us", 0, "stopped early");
}

TEST(listed_racks_and_lengths_are_kept)
{
    check_says(DESIGN "--set nvlink.domain=18 --set nvlink.racks=9,7,9x3", 0, "for 43 nodes");
    check_says(DESIGN "--set fabric.tiers=leaf,spine,core --set leaf.distance=1km --gap 50%", 0,
               "The fastest fabric");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_emitted_scenario_runs_as_its_design_did),
        cmocka_unit_test(what_cannot_be_designed_is_refused_with_the_way_out),
        cmocka_unit_test(a_users_own_fabric_stays_unless_it_is_reopened),
        cmocka_unit_test(spare_nodes_get_ports),
        cmocka_unit_test(an_open_nic_rate_scales_the_prices),
        cmocka_unit_test(sites_are_joined_by_long_haul_parts),
        cmocka_unit_test(several_jobs_share_a_design),
        cmocka_unit_test(a_stopped_study_still_answers),
        cmocka_unit_test(listed_racks_and_lengths_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
