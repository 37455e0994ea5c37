/* Fabrics given switch by switch and cable by cable. */
#include "collective/timing.h"
#include "hardware/cabling.h"

#define JOB "stages.forward=1s stages.backward=1s stages.gradients=1GB "

/* The setting that loads it. */
static const char *topology_of(const char *node, const char *fabric)
{
    g_autofree char *xml = g_strdup_printf(
        "<topology version='1'><node %s/><fabric>%s</fabric></topology>", node, fabric);
    g_autofree char *name = g_strdup_printf("%u.xml", g_str_hash(xml));
    g_autofree char *setting = g_strdup_printf("topology=%s " PAPER, scratch_file(name, xml));
    return g_intern_string(setting);
}

/* Two groups of four two-GPU nodes on rails, 2:1 under two spines. */
static const char *rails(void)
{
    return topology_of("gpus='2'",
                       "<switch name='a[0-1],b[0-1],s[0-1]'/>"
                       "<cable from='node[0-3]:0' to='a0'/><cable from='node[0-3]:1' to='a1'/>"
                       "<cable from='node[4-7]:0' to='b0'/><cable from='node[4-7]:1' to='b1'/>"
                       "<cable from='a[0-1],b[0-1]' to='s[0-1]'/>");
}

#define SHORT_FORM \
    PAPER "node.gpus=2 leaf.nodes=4 leaf.oversubscription=2 spine.nodes=8 fabric.radix=4 "

static void compare_forms(RyOperation operation, const char *settings)
{
    assert_near(time_of(operation, "%s plan.gpus=16 %s", rails(), settings),
                time_of(operation, SHORT_FORM "plan.gpus=16 %s", settings));
}

TEST(a_regular_fabric_equals_its_short_form)
{
    const char *const variants[] = {"collectives.pxn=false",
                                    "collectives.pxn=true",
                                    "placement.policy=spread",
                                    "placement.policy=random",
                                    "software.switch-latency=1ms",
                                    "dead-link.from=node2:1",
                                    "fabric.efficiency=50% placement.policy=spread"};
    for (gsize i = 0; i < G_N_ELEMENTS(variants); i++)
        for (RyOperation operation = 0; operation <= RY_SHIFT; operation++)
            compare_forms(operation, variants[i]);
    compare_forms(RY_ALL_REDUCE, "collectives.algorithm=tree placement.policy=spread");
    compare_forms(RY_ALL_REDUCE, "collectives.algorithm=nvls placement.policy=spread");
    assert_near(
        step_of("%s workload=mixtral-8x7b plan.gpus=16 plan.pp=2 plan.ep=8 plan.microbatches=2",
                rails()),
        step_of(SHORT_FORM
                "workload=mixtral-8x7b plan.gpus=16 plan.pp=2 plan.ep=8 plan.microbatches=2"));
}

TEST(a_dead_spine_costs_both_forms_the_same)
{
    assert_near(time_of(RY_ALL_TO_ALL, "%s plan.gpus=16 dead-switch.name=s1", rails()),
                time_of(RY_ALL_TO_ALL, SHORT_FORM "plan.gpus=16 dead-switch.name=spine0.1"));
}

TEST(sharp_sends_one_sum_over_sprayed_uplinks)
{
    /* Each leaf's two uplinks of 25 GB/s share one copy, which is also all that a NIC carries. */
    const char *fabric =
        topology_of("gpus='1'", "<switch name='a,b,s[0-1]'/>"
                                "<cable from='node[0-3]' to='a'/><cable from='node[4-7]' to='b'/>"
                                "<cable from='a,b' to='s[0-1]' bandwidth='25GB/s'/>");
    assert_near(time_of(RY_ALL_REDUCE, "%s plan.gpus=8 collectives.algorithm=sharp", fabric),
                SIZE / NIC);
}

TEST(tiers_and_islands_are_found)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s plan.gpus=2", rails());
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_PLAN, NULL);
    RyInventory inventory = ry_setup_inventory(setup);
    assert_int_equal(setup->topology->tier_count, 2);
    assert_int_equal(inventory.islands, 2);
    assert_int_equal(inventory.switches, 6);
    assert_int_equal(inventory.cables, 16 + 8);
}

TEST(only_the_switches_short_of_uplinks_are_cut_off)
{
    g_autoptr(RyScenario) scenario = scenario_of(
        "%s plan.gpus=2",
        topology_of(
            "gpus='2'",
            "<switch name='a,b,c,s'/><cable from='node0' to='a'/><cable from='node1' to='b'/>"
            "<cable from='node2' to='c'/><cable from='a,c' to='s' count='2'/><cable from='b' "
            "to='s'/>"));
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_PLAN, NULL);
    const guint islands[] = {0, 1, 0};
    for (guint node = 0; node < 3; node++)
        assert_int_equal(ry_topology_island(setup->topology, node), islands[node]);
}

/* Two nodes, joined directly by two cables of 5 GB/s, and the long way round by 4 GB/s. */
static const char *triangle(void)
{
    return topology_of(
        "gpus='1'", "<switch name='a,b,c'/><cable from='node0' to='a'/><cable from='node1' to='b'/>"
                    "<cable from='a' to='b' count='2' bandwidth='5GB/s'/>"
                    "<cable from='a,b' to='c' bandwidth='4GB/s'/>");
}

#define DEAD "plan.gpus=2 dead-link.from=a dead-link.to=b "

TEST(traffic_takes_the_shortest_paths_that_work)
{
    assert_near(time_of(RY_SHIFT, "%s plan.gpus=2", triangle()), SIZE / 10e9);
    assert_near(time_of(RY_SHIFT, "%s plan.gpus=2 fabric.routing=ecmp", triangle()), SIZE / 5e9);
    const char *const routings[] = {"spray", "ecmp", "flowlet"};
    for (gsize i = 0; i < G_N_ELEMENTS(routings); i++) {
        assert_near(time_of(RY_SHIFT, "%s fabric.routing=%s " DEAD, triangle(), routings[i]),
                    SIZE / 5e9);
        assert_near(time_of(RY_SHIFT, "%s fabric.routing=%s " DEAD "dead-link.cables=2", triangle(),
                            routings[i]),
                    SIZE / 4e9);
    }
    g_autofree char *cut =
        g_strconcat(triangle(), JOB DEAD "dead-link.cables=2 dead-switch.name=c", NULL);
    assert_refused(cut, "partitioned", "node0", "node1");
}

TEST(a_slow_cable_is_named)
{
    g_autoptr(RyRun) run =
        run_of("%s " IDEAL JOB "plan.gpus=2 slow-link.from=a slow-link.to=b slow-link.factor=2",
               triangle());
    /* One cable of 5 GB/s and one of 2.5 carry 1 GB. */
    assert_near(run->jobs->step_s, 2 + 1 / 7.5);
    assert_non_null(finding_of(run, "slow-link"));
    assert_contains(finding_of(run, "slow-link")->message, "75");
}

TEST(mistakes_are_explained)
{
    static const char *const CASES[][2] = {
        {"<switch name='a'/><cable from='node0' to='b'/>", "'b' is not a switch"},
        {"<switch name='a,a'/>", "twice"},
        {"<switch name='a'/>", "no node is cabled"},
        {"<switch name='a'/><cable from='a' to='a'/>", "to itself"},
        {"<switch name='a'/><cable from='node0:1' to='a'/>", "has no NIC 1"},
        {"<switch name='a,b'/><cable from='node0' to='a,b'/>", "cabled to both"},
        {"<switch name='a,b'/><cable from='node0' to='a'/><cable from='node1' to='b'/>",
         "join their switches"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *settings =
            g_strconcat(topology_of("gpus='1'", CASES[i][0]), JOB "plan.gpus=2", NULL);
        assert_refused(settings, CASES[i][1]);
    }
}

/* A ring of switches, with a one-GPU node on every `stride`th. */
static RySetup *ring_of(guint switches, guint stride, const char *bandwidth)
{
    g_autoptr(GString) fabric = g_string_new(NULL);
    g_string_printf(fabric, "<switch name='s[0-%u]'/>", switches - 1);
    for (guint s = 0; s < switches; s++) {
        g_string_append_printf(fabric, "<cable from='s%u' to='s%u' bandwidth='%s'/>", s,
                               (s + 1) % switches, bandwidth);
        if (s % stride == 0)
            g_string_append_printf(fabric, "<cable from='node%u' to='s%u'/>", s, s);
    }
    g_autoptr(RyScenario) scenario =
        scenario_of("%s plan.gpus=2", topology_of("gpus='1'", fabric->str));
    return ry_setup_new(scenario, RY_NEED_PLAN, NULL);
}

TEST(a_fabric_that_is_no_tree_is_tried_with_traffic)
{
    static const struct {
        guint switches, stride;
        const char *bandwidth;
        double shortfall;
        guint islands;
    } CASES[] = {
        /* Sending to the opposite node, n nodes take n / 2 hops each over 2n directed links. */
        {4, 1, "50GB/s", 0, 1},
        {4, 1, "5GB/s", 10, 4},
        {8, 1, "50GB/s", 2, 8},
        {8, 1, "100GB/s", 0, 1},
        /* Every leaf's uplinks are 1:1, but 4 nodes take 4 hops each over 16 links of half a NIC.
         */
        {8, 2, "25GB/s", 2, 4},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RySetup) setup = ring_of(CASES[i].switches, CASES[i].stride, CASES[i].bandwidth);
        assert_near(setup->topology->cabling->shortfall, CASES[i].shortfall);
        assert_int_equal(setup->topology->island_count, CASES[i].islands);
    }
}

/* Leaves of 4, 2 and 2 nodes. The first two share a spine, and every tier is 1:1. */
static const char *lopsided(void)
{
    return topology_of("gpus='1'",
                       "<switch name='a,b,c,s,t,top'/><cable from='node[0-3]' to='a'/>"
                       "<cable from='node[4-5]' to='b'/><cable from='node[6-7]' to='c'/>"
                       "<cable from='a' to='s' count='4'/><cable from='b' to='s' count='2'/>"
                       "<cable from='c' to='t' count='2'/><cable from='s' to='top' count='6'/>"
                       "<cable from='t' to='top' count='2'/>");
}

TEST(uplinks_are_resized_to_a_ratio)
{
    /* Leaf c sends 2 x 6 shares of 8, over two NICs' rate less each ratio on its way up. */
    const char *job = "plan.gpus=8 leaf.oversubscription=2";
    assert_near(time_of(RY_ALL_TO_ALL, "%s %s", lopsided(), job), 12.0 / 8 * SIZE / NIC);
    assert_near(time_of(RY_ALL_TO_ALL, "%s %s spine.oversubscription=3", lopsided(), job),
                12.0 / 8 * SIZE / (NIC / 3));
    g_autoptr(RyScenario) scenario = scenario_of("%s %s", lopsided(), job);
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_PLAN, NULL);
    assert_int_equal(ry_setup_inventory(setup).cables, 8 + 4 + 4);
    assert_int_equal(ry_setup_inventory(setup).islands, 3);

    g_autofree char *top = g_strconcat(lopsided(), JOB "plan.gpus=8 core.oversubscription=2", NULL);
    assert_refused(top, "top tier is core");
    assert_refused(JOB "plan.gpus=8 fabric.leaf-oversubscription=2", "leaf.oversubscription");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_regular_fabric_equals_its_short_form),
        cmocka_unit_test(a_dead_spine_costs_both_forms_the_same),
        cmocka_unit_test(sharp_sends_one_sum_over_sprayed_uplinks),
        cmocka_unit_test(tiers_and_islands_are_found),
        cmocka_unit_test(only_the_switches_short_of_uplinks_are_cut_off),
        cmocka_unit_test(traffic_takes_the_shortest_paths_that_work),
        cmocka_unit_test(a_slow_cable_is_named),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(a_fabric_that_is_no_tree_is_tried_with_traffic),
        cmocka_unit_test(uplinks_are_resized_to_a_ratio),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
