#include "engine/sharing.h"

#include <math.h>

#include "base/numbers.h"
#include "support/support.h"

enum { LINKS = 10, FLOWS = 16, MOST_USES = 4 };

#define ROUNDING 1e-8

typedef struct {
    RyUse uses[MOST_USES];
    guint use_count; /* 0 while the flow is absent */
    double cap, rate;
} Flow;

typedef struct {
    RyLink links[LINKS];
    Flow flows[FLOWS];
} Network;

static RySharing *sharing_of(const Network *network)
{
    g_autoptr(RyLinks) links = ry_links_new();
    for (guint l = 0; l < LINKS; l++)
        ry_links_add(links, network->links[l], 1);
    return ry_sharing_new(links, FLOWS);
}

static void keep_rate(guint32 flow, double old_rate, double rate, gpointer network)
{
    assert_true(old_rate == ((Network *)network)->flows[flow].rate);
    ((Network *)network)->flows[flow].rate = rate;
}

static double weight_on(const Flow *flow, guint link)
{
    for (guint u = 0; u < flow->use_count; u++)
        if (flow->uses[u].link == link)
            return flow->uses[u].weight;
    return 0;
}

static double capacity_of(const Network *network, guint index)
{
    const RyLink *link = &network->links[index];
    double connections = 0;
    for (guint f = 0; f < FLOWS; f++)
        connections += weight_on(&network->flows[f], index);
    return link->capacity * (connections > link->contended_above ? link->contended_factor : 1);
}

/* The rate at which the flows that have none yet would fill the link. */
static double filling_level(const Network *network, const double *rates, guint link)
{
    double spare = capacity_of(network, link);
    double rising = 0;
    for (guint f = 0; f < FLOWS; f++) {
        spare -= rates[f] * weight_on(&network->flows[f], link);
        rising += rates[f] == 0 ? weight_on(&network->flows[f], link) : 0;
    }
    return spare / rising;
}

/* Progressive filling from nothing: fix the flow with the lowest limit, one at a time. */
static void solve_naively(const Network *network, double *rates)
{
    for (guint round = 0; round < FLOWS; round++) {
        double lowest = INFINITY;
        guint slowest = RY_NONE;
        for (guint f = 0; f < FLOWS; f++) {
            const Flow *flow = &network->flows[f];
            if (flow->use_count == 0 || rates[f] > 0)
                continue;
            double limit = flow->cap;
            for (guint u = 0; u < flow->use_count; u++)
                limit = fmin(limit, filling_level(network, rates, flow->uses[u].link));
            slowest = limit < lowest ? f : slowest;
            lowest = fmin(lowest, limit);
        }
        if (slowest != RY_NONE)
            rates[slowest] = lowest;
    }
}

/* No link is overfull, and each flow is at its cap or is the fastest on a full link. */
static void assert_max_min_fair(const Network *network, const RySharing *sharing)
{
    double loads[LINKS] = {0};
    double fastest[LINKS] = {0};
    for (const Flow *flow = network->flows; flow < network->flows + FLOWS; flow++) {
        for (const RyUse *use = flow->uses; use < flow->uses + flow->use_count; use++) {
            loads[use->link] += flow->rate * use->weight;
            fastest[use->link] = fmax(fastest[use->link], flow->rate);
        }
    }
    for (guint l = 0; l < LINKS; l++) {
        assert_between(loads[l], 0, capacity_of(network, l) * (1 + ROUNDING));
        assert_between(ry_sharing_peak(sharing, l), loads[l] * (1 - ROUNDING),
                       network->links[l].capacity * (1 + ROUNDING));
    }
    for (guint f = 0; f < FLOWS; f++) {
        const Flow *flow = &network->flows[f];
        guint link = ry_sharing_bottleneck(sharing, f);
        if (flow->use_count > 0 && link == RY_NONE) {
            assert_close(flow->rate, flow->cap, ROUNDING);
        } else if (flow->use_count > 0) {
            assert_true(weight_on(flow, link) > 0);
            assert_close(loads[link], capacity_of(network, link), ROUNDING);
            assert_close(flow->rate, fastest[link], ROUNDING);
        }
    }
}

/* Round numbers make ties, where an incremental solver is most likely to go wrong. */
static double draw(GRand *random, gboolean is_round)
{
    return is_round ? g_rand_int_range(random, 1, 4) : g_rand_double_range(random, 0.1, 4);
}

static void toggle_flow(Network *network, RySharing *sharing, GRand *random, gboolean is_round)
{
    guint index = g_rand_int(random) % FLOWS;
    Flow *flow = &network->flows[index];
    if (flow->use_count > 0) {
        ry_sharing_remove(sharing, index);
        *flow = (Flow){0};
        return;
    }
    flow->cap = g_rand_int(random) % 3 ? (double)INFINITY : draw(random, is_round);
    for (guint tries = 1 + g_rand_int(random) % MOST_USES; tries > 0; tries--) {
        guint link = g_rand_int(random) % LINKS;
        if (weight_on(flow, link) == 0)
            flow->uses[flow->use_count++] = (RyUse){link, draw(random, is_round)};
    }
    ry_sharing_add(sharing, index, flow->uses, flow->use_count, flow->cap);
}

TEST(stays_max_min_fair_through_random_changes)
{
    for (guint seed = 0; seed < 120; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        gboolean is_round = seed % 2 == 0;
        Network network = {0};
        for (guint l = 0; l < LINKS; l++)
            network.links[l] = (RyLink){.capacity = 6 * draw(random, is_round),
                                        .contended_above = (float)g_rand_int_range(random, 1, 6),
                                        .contended_factor = seed % 4 < 2 ? 1 : 0.5F};
        g_autoptr(RySharing) sharing = sharing_of(&network);
        for (guint solve = 0; solve < 80; solve++) {
            for (guint changes = 1 + g_rand_int(random) % 3; changes > 0; changes--)
                toggle_flow(&network, sharing, random, is_round);
            if (ry_sharing_is_stale(sharing))
                ry_sharing_solve(sharing, keep_rate, &network);
            double rates[FLOWS] = {0};
            solve_naively(&network, rates);
            for (guint f = 0; f < FLOWS; f++)
                assert_close(network.flows[f].rate, rates[f], ROUNDING);
            assert_max_min_fair(&network, sharing);
        }
    }
}

TEST(gives_what_a_slow_flow_leaves_to_the_others)
{
    Network network = {
        .links = {{.capacity = 10, .contended_factor = 1}, {.capacity = 2, .contended_factor = 1}}};
    g_autoptr(RySharing) sharing = sharing_of(&network);
    const RyUse both[] = {{0, 1}, {1, 1}};
    const RyUse twice[] = {{0, 2}};
    ry_sharing_add(sharing, 0, both, 2, INFINITY);
    ry_sharing_add(sharing, 1, twice, 1, INFINITY);
    ry_sharing_solve(sharing, keep_rate, &network);
    assert_near(network.flows[0].rate, 2);
    assert_near(network.flows[1].rate, (10.0 - 2) / 2);
    ry_sharing_remove(sharing, 0);
    ry_sharing_solve(sharing, keep_rate, &network);
    assert_near(network.flows[1].rate, 10.0 / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stays_max_min_fair_through_random_changes),
        cmocka_unit_test(gives_what_a_slow_flow_leaves_to_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
