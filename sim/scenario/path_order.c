/* The order in which several paths are set, so that users may give them in any. */
#include <string.h>

#include "base/numbers.h"
#include "scenario/path.h"

/* gpu.name is last, so that it names the GPU which the other gpu paths have made. */
enum { LOADS_A_FILE, LISTS_TIERS, ADDS_A_TIER, ORDINARY, NAMES_A_GPU };

/* When an assignment is made: by round, then by place, then as typed. */
typedef struct {
    guint round, place, index;
} Turn;

/* The first of the assignments whose path has the "job[name]" that the last one's has. */
static guint first_of_job(const RyAssignment *assignments, guint last)
{
    const char *path = assignments[last].path;
    gsize length = strcspn(path, strchr(path, ']') ? "]" : ".") + 1;
    guint first = 0;
    while (g_ascii_strncasecmp(assignments[first].path, path, length) != 0)
        first++;
    return first;
}

static Turn turn_of(const RyAssignment *assignments, guint index)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(assignments[index].path, -1));
    gboolean loads = g_str_has_suffix(lower, ".ref") || g_str_has_suffix(lower, "workload") ||
                     strcmp(lower, "topology") == 0;
    Turn turn = {ORDINARY, 2 * index + 1, index};
    /* Jobs are made in the order they are named, so a job's file precedes only its own paths. */
    if (loads && g_str_has_prefix(lower, "job"))
        turn.place = 2 * first_of_job(assignments, index);
    else if (loads)
        turn.round = LOADS_A_FILE;
    else if (strcmp(lower, "fabric.tiers") == 0)
        turn.round = LISTS_TIERS;
    else if (g_str_has_suffix(lower, ".above"))
        turn.round = ADDS_A_TIER;
    else if (strcmp(lower, "gpu.name") == 0)
        turn.round = NAMES_A_GPU;
    return turn;
}

static int by_turn(const void *a, const void *b)
{
    const Turn *first = a;
    const Turn *second = b;
    return first->round != second->round ? ry_compare(first->round, second->round)
                                         : ry_compare(first->place, second->place);
}

gboolean ry_path_set_all(RyScenario *scenario, const RyAssignment *assignments, guint count,
                         GError **error)
{
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(Turn));
    for (guint i = 0; i < count; i++) {
        Turn turn = turn_of(assignments, i);
        g_array_append_val(turns, turn);
    }
    g_array_sort(turns, by_turn); /* which is stable */
    for (guint i = 0; i < count; i++) {
        const RyAssignment *next = &assignments[g_array_index(turns, Turn, i).index];
        if (!ry_path_set(scenario, next->path, next->value, next->origin, error))
            return FALSE;
    }
    return TRUE;
}
