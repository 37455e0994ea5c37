#include "place/mend.h"

#include "base/numbers.h"

/* Limits on the top-ups that are searched: their number, and the effort for all and for each. */
enum { MOST_TRIED = 12 };

#define ALL_MENDS_S 1.0
static const RyEffort EFFORT = {.seconds = 0.3, .least = 1};

typedef struct {
    const RyPlaceProblem *problem;
    guint8 *is_free;  /* for each node */
    double soundness; /* the health of the cluster's soundest node; only such nodes count */
} Cluster;

/* The nodes to add. */
typedef struct {
    GArray *nodes;
    gboolean fills_domains;
} TopUp;

static void clear_top_up(gpointer top_up)
{
    g_array_unref(((TopUp *)top_up)->nodes);
}

static void clear_mend(gpointer data)
{
    RyMend *mend = data;
    g_array_unref(mend->added);
    ry_placed_clear(&mend->placed);
}

/* Of each region, the sound nodes. */
typedef struct {
    guint free, busy, wanted;
} Room;

static void count_sound(const Cluster *cluster, const GArray *nodes, const RyRegions *level,
                        Room *rooms)
{
    for (guint i = 0; i < nodes->len; i++) {
        guint node = g_array_index(nodes, guint, i);
        Room *room = &rooms[level ? level->region[node] : 0];
        if (cluster->problem->locality->health[node] >= cluster->soundness)
            ++*(cluster->is_free[node] ? &room->free : &room->busy);
    }
}

/* Finds room for the whole job as groups of `size` nodes, each time in the region that is nearest
 * to holding one more. FALSE if the cluster has no such room. */
static gboolean fill_rooms(Room *rooms, guint count, guint size, guint needed)
{
    guint held = 0;
    for (guint r = 0; r < count; r++)
        held += rooms[r].free / size * size;
    for (; held < needed; held += size) {
        Room *nearest = NULL;
        guint fewest = G_MAXUINT;
        for (Room *room = rooms; room < rooms + count; room++) {
            guint lacking = size - (room->free + room->wanted) % size;
            if (room->wanted + lacking <= room->busy && lacking < fewest) {
                nearest = room;
                fewest = lacking;
            }
        }
        if (!nearest)
            return FALSE;
        nearest->wanted += fewest;
    }
    return TRUE;
}

/* Adds the busy nodes that would let the job fit as groups of `size` in the level's regions. A NULL
 * level is the whole cluster, which may only lack sound nodes. */
static void add_top_up(GArray *top_ups, const Cluster *cluster, const RyRegions *level, guint size)
{
    const RyPlaceProblem *problem = cluster->problem;
    guint count = level ? level->count : 1;
    g_autofree Room *rooms = g_new0(Room, count);
    count_sound(cluster, problem->free, level, rooms);
    count_sound(cluster, problem->busy, level, rooms);
    if (!fill_rooms(rooms, count, size, problem->needed))
        return;
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < problem->busy->len; i++) {
        guint node = g_array_index(problem->busy, guint, i);
        Room *room = &rooms[level ? level->region[node] : 0];
        if (room->wanted > 0 && problem->locality->health[node] >= cluster->soundness) {
            room->wanted--;
            g_array_append_val(nodes, node);
        }
    }
    for (guint i = 0; i < top_ups->len; i++) {
        const GArray *known = g_array_index(top_ups, TopUp, i).nodes;
        if (nodes->len > 0 && known->len == nodes->len &&
            memcmp(known->data, nodes->data, nodes->len * sizeof(guint)) == 0)
            return;
    }
    if (nodes->len > 0)
        g_array_append_val(top_ups, ((TopUp){g_array_ref(nodes), level && !level->uplinks}));
}

static int fewest_first(const void *a, const void *b)
{
    return ry_compare(((const TopUp *)a)->nodes->len, ((const TopUp *)b)->nodes->len);
}

static GArray *top_ups_new(const Cluster *cluster)
{
    const RyLocality *locality = cluster->problem->locality;
    guint needed = cluster->problem->needed;
    GArray *top_ups = g_array_new(FALSE, FALSE, sizeof(TopUp));
    g_array_set_clear_func(top_ups, clear_top_up);
    add_top_up(top_ups, cluster, NULL, 1);
    for (guint l = 0; l < locality->level_count; l++)
        for (guint size = 2; locality->levels[l].is_thin && size <= needed; size++)
            if (needed % size == 0)
                add_top_up(top_ups, cluster, &locality->levels[l], size);
    g_array_sort(top_ups, fewest_first);
    return top_ups;
}

static int rising(const void *a, const void *b)
{
    return ry_compare(*(const guint *)a, *(const guint *)b);
}

/* Earlier mends that take as many nodes are dropped. */
static void add_mend(GArray *mends, const Cluster *cluster, const RyPlaced *placed,
                     gboolean fills_domains)
{
    RyMend mend = {g_array_new(FALSE, FALSE, sizeof(guint)), ry_placed_copy(placed), fills_domains};
    for (guint i = 0; i < placed->nodes->len; i++)
        if (!cluster->is_free[g_array_index(placed->nodes, guint, i)])
            g_array_append_val(mend.added, g_array_index(placed->nodes, guint, i));
    g_array_sort(mend.added, rising);
    while (mends->len > 0 &&
           g_array_index(mends, RyMend, mends->len - 1).added->len >= mend.added->len)
        g_array_set_size(mends, mends->len - 1);
    g_array_append_val(mends, mend);
}

GArray *ry_mends_new(const RyPlaceProblem *problem, double step_s, const RyPlaced *unfragmented,
                     const RyWorkers *workers, RyEffortSpent *spent, GError **error)
{
    g_autoptr(GArray) mends = g_array_new(FALSE, FALSE, sizeof(RyMend));
    g_array_set_clear_func(mends, clear_mend);
    double good_s = (1 + RY_AS_GOOD) * unfragmented->step_s;
    if (step_s <= good_s)
        return g_steal_pointer(&mends);
    g_autofree guint8 *is_free = g_new0(guint8, problem->locality->nodes);
    Cluster cluster = {problem, is_free, 0};
    for (guint i = 0; i < problem->free->len; i++)
        is_free[g_array_index(problem->free, guint, i)] = TRUE;
    for (guint node = 0; node < problem->locality->nodes; node++)
        cluster.soundness = MAX(cluster.soundness, problem->locality->health[node]);
    guint most = 0; /* as many as are sure to mend it */
    for (guint i = 0; i < unfragmented->nodes->len; i++)
        most += !is_free[g_array_index(unfragmented->nodes, guint, i)];

    g_autoptr(GArray) top_ups = top_ups_new(&cluster);
    double end_s = spent->seconds + ALL_MENDS_S;
    for (guint i = 0;
         i < MIN(top_ups->len, MOST_TRIED) && step_s > good_s && spent->seconds < end_s; i++) {
        const TopUp *top_up = &g_array_index(top_ups, TopUp, i);
        if (top_up->nodes->len > most)
            break;
        g_autoptr(GArray) pool = g_array_append_vals(g_array_copy(problem->free),
                                                     top_up->nodes->data, top_up->nodes->len);
        g_auto(RyPlaced) placed = {0};
        if (!ry_place_search(&placed, NULL, problem, pool, EFFORT, workers, spent, NULL) ||
            (placed.step_s > good_s && (1 + RY_AS_GOOD) * placed.step_s > step_s))
            continue;
        add_mend(mends, &cluster, &placed, top_up->fills_domains);
        step_s = placed.step_s;
    }
    if (step_s > good_s)
        add_mend(mends, &cluster, unfragmented, problem->locality->domain != NULL);
    return ry_progress_check(&workers->progress, error) ? g_steal_pointer(&mends) : NULL;
}
