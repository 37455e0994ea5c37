#include "placement/policies.h"

#include <gsl/gsl_randist.h>

#include "base/numbers.h"
#include "base/random.h"
#include "hardware/racks.h"
#include "plan/groups.h"

/* The slot that is `index` GPUs into the allocation. */
static guint slot_at(const RyAllocation *allocation, guint index)
{
    guint gpus = allocation->topology->gpus_per_node;
    return ry_allocation_node(allocation, index / gpus) * gpus + index % gpus;
}

static guint wants_no_more(const RyAllocation *allocation)
{
    return allocation->needed;
}

static gboolean lay_packed(RyAllocation *allocation, guint *slots, G_GNUC_UNUSED GError **error)
{
    for (guint rank = 0; rank < allocation->plan->gpus; rank++)
        slots[rank] = slot_at(allocation, rank);
    return TRUE;
}

static gboolean lay_interleaved(RyAllocation *allocation, guint *slots,
                                G_GNUC_UNUSED GError **error)
{
    guint nodes = ry_allocation_is_fixed(allocation) ? allocation->nodes->len : allocation->needed;
    for (guint rank = 0; rank < allocation->plan->gpus; rank++)
        slots[rank] =
            slot_at(allocation, rank % nodes * allocation->topology->gpus_per_node + rank / nodes);
    return TRUE;
}

/* Whole islands, and two at least, so that there is something to spread over. */
static guint wants_islands(const RyAllocation *allocation)
{
    guint island = allocation->topology->island_nodes;
    return island ? (guint)MAX(ry_round_up(allocation->needed, island), 2ULL * island)
                  : allocation->needed;
}

typedef struct {
    guint turn; /* the node's place among the nodes of its island */
    guint node;
} Turn;

static int by_turn(const void *a, const void *b)
{
    return (int)((const Turn *)a)->turn - (int)((const Turn *)b)->turn;
}

static gboolean lay_spread(RyAllocation *allocation, guint *slots, GError **error)
{
    GArray *nodes = allocation->nodes;
    g_autoptr(GArray) taken = g_array_new(FALSE, TRUE, sizeof(guint));
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(Turn));
    for (guint i = 0; i < nodes->len; i++) {
        guint island = ry_topology_island(allocation->topology, ry_allocation_node(allocation, i));
        g_array_set_size(taken, MAX(taken->len, island + 1));
        Turn turn = {g_array_index(taken, guint, island)++, ry_allocation_node(allocation, i)};
        g_array_append_val(turns, turn);
    }
    g_array_sort(turns, by_turn); /* which is stable */
    for (guint i = 0; i < nodes->len; i++)
        g_array_index(nodes, guint, i) = g_array_index(turns, Turn, i).node;
    return lay_packed(allocation, slots, error);
}

static gboolean lay_random(RyAllocation *allocation, guint *slots, GError **error)
{
    guint64 seed = allocation->topology->seed;
    g_autoptr(gsl_rng) random =
        ry_random_new(ry_random_seed(seed, RY_STREAM_PLACEMENT, ry_allocation_node(allocation, 0)));
    gsl_ran_shuffle(random, allocation->nodes->data, allocation->nodes->len, sizeof(guint));
    return lay_packed(allocation, slots, error);
}

/* Skipping wastes less than half of each domain and of each island, at each of two group sizes. */
static guint wants_slack(const RyAllocation *allocation)
{
    const RyTopology *topology = allocation->topology;
    enum { MOST_GROWTH = 8 };
    return MOST_GROWTH * allocation->needed + topology->island_nodes +
           topology->domain_gpus / topology->gpus_per_node +
           (topology->racks ? topology->racks->nodes : 0);
}

typedef enum { NVLINK_DOMAIN, ISLAND } Region;

static guint region_at(const RyAllocation *allocation, guint index, Region region)
{
    const RyTopology *topology = allocation->topology;
    guint slot = slot_at(allocation, index);
    return region == ISLAND ? ry_topology_island(topology, slot / topology->gpus_per_node)
                            : ry_topology_domain(topology, slot);
}

/* The first place from `index` on where `span` ranks lie in one domain, looking past any racks that
 * are too short for them; RY_NONE if there is none nearby. */
static guint start_in_racks(const RyAllocation *allocation, guint index, guint span)
{
    enum { MOST_SKIPPED_RACKS = 64 };
    guint total = allocation->nodes->len * allocation->topology->gpus_per_node;
    guint start = index;
    for (guint end = index, skipped = 0; end < total && skipped <= MOST_SKIPPED_RACKS; end++) {
        if (region_at(allocation, end, NVLINK_DOMAIN) !=
            region_at(allocation, start, NVLINK_DOMAIN)) {
            start = end;
            skipped++;
        }
        if (end + 1 == start + span)
            return start;
    }
    return RY_NONE;
}

/* Where `span` ranks should start, at `index` or after, so as to lie in one region: here or at the
 * start of the next. If neither holds them they are too many, and stay. */
static guint aligned_start(const RyAllocation *allocation, guint index, guint span, Region region)
{
    const RyTopology *topology = allocation->topology;
    if (region == NVLINK_DOMAIN && topology->racks && span <= topology->domain_gpus) {
        guint found = start_in_racks(allocation, index, span);
        if (found != RY_NONE)
            return found;
    }
    guint total = allocation->nodes->len * topology->gpus_per_node;
    guint start = index;
    for (guint tries = 0; tries < 2 && start + span <= total; tries++) {
        guint end = start;
        while (end < start + span &&
               region_at(allocation, end, region) == region_at(allocation, start, region))
            end++;
        if (end == start + span)
            return start;
        start = end;
    }
    guint64 room = region == ISLAND ? (guint64)topology->island_nodes * topology->gpus_per_node
                                    : topology->domain_gpus;
    return start + span > total && span <= room ? total : index;
}

static gboolean lay_aligned(RyAllocation *allocation, guint *slots, GError **error)
{
    const RyPlan *plan = allocation->plan;
    guint gpus = allocation->topology->gpus_per_node;
    const guint spans[] = {ry_plan_expert_span(plan), ry_plan_span(plan, RY_AXIS_TP)};
    guint index = 0;
    for (guint rank = 0; rank < plan->gpus; rank++, index++) {
        for (const guint *span = spans; span < spans + G_N_ELEMENTS(spans); span++) {
            if (*span > 1 && rank % *span == 0) {
                index = aligned_start(allocation, index, *span, ISLAND);
                index = aligned_start(allocation, index, *span, NVLINK_DOMAIN);
            }
        }
        if (index >= allocation->nodes->len * gpus)
            return ry_allocation_refuse(allocation,
                                        (guint)ry_ceil_div(index + plan->gpus - rank, gpus), error);
        slots[rank] = slot_at(allocation, index);
    }
    return TRUE;
}

const RyPolicy RY_POLICY_TABLE[] = {
    [RY_POLICY_PACKED] = {wants_no_more, lay_packed},
    [RY_POLICY_INTERLEAVED] = {wants_no_more, lay_interleaved},
    [RY_POLICY_SPREAD] = {wants_islands, lay_spread},
    [RY_POLICY_ALIGNED] = {wants_slack, lay_aligned},
    [RY_POLICY_RANDOM] = {wants_no_more, lay_random},
};
