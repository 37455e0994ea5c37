/* Switches, cables and optics, and what they draw and cost. */
#include "capacity/bill.h"
#include "support/support.h"

#define FOUR_LEAF_GROUPS "plan.gpus=1024 gpu[h100-sxm].power=700W operations.pue=1.2 "
#define HUNDRED_HOURS (100 * RY_HOUR_S)

static RySetup *setup_of(const char *settings)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s", settings);
    ry_scenario_ensure(scenario, RY_ELEMENT_OPERATIONS, NULL);
    ry_scenario_ensure(scenario, RY_ELEMENT_PRICES, NULL);
    RySetup *setup = ry_setup_new(scenario, RY_NEED_PLAN, NULL);
    assert_non_null(setup);
    return setup;
}

static RyInventory parts_of(const char *settings)
{
    g_autoptr(RySetup) setup = setup_of(settings);
    return ry_setup_inventory(setup);
}

static RyBill bill_of(const char *settings)
{
    g_autoptr(RySetup) setup = setup_of(settings);
    RyDatacenter datacenter = ry_datacenter_read(setup->jobs->settings);
    RyPrices prices = ry_prices_read(setup->jobs->settings);
    return ry_bill_job(setup, setup->jobs, &datacenter, &prices, HUNDRED_HOURS);
}

TEST(a_top_tier_grows_a_layer_when_its_ports_run_out)
{
    /* Two layers of 64-port switches join 64 * 32 NICs. Three need 2, 2 and 1 ports a NIC. */
    RyInventory two = parts_of("plan.gpus=2048");
    assert_int_equal(two.switches, 64 + 32);
    assert_int_equal(two.cables, 2 * 2048);
    RyInventory three = parts_of("plan.gpus=4096");
    assert_int_equal(three.tiers[1].extra_layers, 1);
    assert_int_equal(three.switches, 128 + 128 + 64);
    assert_int_equal(three.cables, 3 * 4096);
    assert_int_equal(parts_of("plan.gpus=4096 fabric.radix=128").switches, 128 + 32);
    /* Each rail has its own 16 leaves, which one layer joins. */
    assert_int_equal(parts_of("plan.gpus=4096 fabric.wiring=rail-only").switches, 128 + 64);
}

TEST(a_partly_filled_group_has_only_the_uplinks_that_it_can_use)
{
    /* Two nodes more than a group: 2 NICs on each of 8 more leaves. */
    assert_int_equal(parts_of("plan.gpus=272").tiers[1].cables, 256 + 16);
    assert_int_equal(parts_of("plan.gpus=272 leaf.oversubscription=4").tiers[1].cables, 64 + 16);
    assert_int_equal(parts_of("plan.gpus=384 leaf.oversubscription=4").tiers[1].cables, 64 + 64);
}

TEST(only_cables_to_a_rack_switch_are_copper)
{
    assert_int_equal(parts_of("plan.gpus=1024").optics, 2 * (1024 + 1024));
    assert_int_equal(parts_of("plan.gpus=1024 leaf.oversubscription=4").optics, 2 * (1024 + 256));
    assert_int_equal(parts_of("plan.gpus=1024 fabric.wiring=tor").optics, 2 * 1024);
}

TEST(the_bill_adds_up)
{
    /* 48 switches, 2,048 cables and 4,096 transceivers. */
    RyBill bill = bill_of(FOUR_LEAF_GROUPS
                          "operations.pue=1.5 operations.host-power=300W operations.spares=2 "
                          "operations.switch-power=2000W operations.optic-power=5W "
                          "prices.gpu-hour=3 prices.switch=1000 prices.cable=10 prices.optic=20 "
                          "prices.kwh=0.25 prices.lifetime=1000h");
    assert_near(bill.gpu_hours, (1024 + 16) * 100);
    assert_near(bill.power_w, 1.5 * (1024000 + 96000 + 20480));
    assert_near(bill.energy_kwh, 171072);
    assert_near(bill.fabric_price, 48000 + 20480 + 81920);
    assert_near(bill.cost, 312000 + 15040 + 42768);
}

/* Four groups of 6 fill three nodes, but take four if none may straddle. */
TEST(an_aligned_job_pays_for_the_gpus_between_its_groups)
{
#define SIXES "plan.gpus=24 plan.tp=6 "
    assert_near(bill_of(SIXES).gpu_hours, 24 * 100);
    RyBill aligned = bill_of(SIXES "placement.policy=aligned");
    assert_near(aligned.gpu_hours, 32 * 100);
    assert_int_equal(aligned.idle_gpus, 8);
    assert_near(aligned.fabric_share, 1);
    assert_near(bill_of("plan.gpus=12 plan.tp=4 placement.policy=aligned").gpu_hours, 12 * 100);
}

TEST(illustrative_prices_never_mix_with_the_users)
{
    g_autoptr(RySetup) unpriced = setup_of(FOUR_LEAF_GROUPS "prices.lifetime=1000d");
    g_autoptr(RySetup) priced = setup_of(FOUR_LEAF_GROUPS "prices.kwh=0.2");
    assert_true(ry_prices_read(unpriced->jobs->settings).is_illustrative);
    assert_false(ry_prices_read(priced->jobs->settings).is_illustrative);
    assert_true(bill_of(FOUR_LEAF_GROUPS).fabric_cost > 0);
    assert_near(bill_of(FOUR_LEAF_GROUPS "prices.gpu-hour=300").cost, 102400 * 300);
}

TEST(a_job_pays_for_its_share_of_a_larger_cluster)
{
    /* Eight times the nodes of 32: 64 leaves and 32 spines. */
    RyBill bill = bill_of("plan.gpus=256 spine.nodes=256 prices.switch=8 prices.lifetime=100h");
    assert_near(bill.fabric_share, 0.125);
    assert_near(bill.cost, 96);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_top_tier_grows_a_layer_when_its_ports_run_out),
        cmocka_unit_test(a_partly_filled_group_has_only_the_uplinks_that_it_can_use),
        cmocka_unit_test(only_cables_to_a_rack_switch_are_copper),
        cmocka_unit_test(the_bill_adds_up),
        cmocka_unit_test(an_aligned_job_pays_for_the_gpus_between_its_groups),
        cmocka_unit_test(illustrative_prices_never_mix_with_the_users),
        cmocka_unit_test(a_job_pays_for_its_share_of_a_larger_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
