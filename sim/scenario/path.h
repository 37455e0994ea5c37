/* Settings by path, as --set and the columns of tables give them: "plan.tp", "leaf.nodes",
 * "stage[3].forward", "job[eval].plan.gpus", and "topology" or "workload" for a whole file. */
#pragma once

#include "scenario/scenario.h"

/* As the value of a plan's setting whose default follows others, this takes back what was given. */
#define RY_DEFAULT_WORD "default"

/* Creates any element that is absent, except a tier, which needs "NAME.above". */
gboolean ry_path_set(RyScenario *scenario, const char *path, const char *value, const char *origin,
                     GError **error);

gboolean ry_path_set_count(RyScenario *scenario, const char *path, guint64 count,
                           const char *origin, GError **error);

/* The path of a setting in the job of that name. With an empty `path`, how all such paths begin. */
static inline char *ry_path_in_job(const char *name, const char *path)
{
    return g_strdup_printf("job[%s].%s", name ? name : "", path);
}

/* Whether they set the same thing in any scenario, as "leaf.nodes" and "tier[leaf].nodes" do, or
 * "plan.microbatches" and "training.global-batch". */
gboolean ry_path_same(const char *one, const char *other);

typedef struct {
    const char *path, *value, *origin;
} RyAssignment;

/* Sets all in order, except that those which load a file or shape the fabric go first, so that the
 * others may come in any order. */
gboolean ry_path_set_all(RyScenario *scenario, const RyAssignment *assignments, guint count,
                         GError **error);

/* Calls `visit` with the path of every value, and text that reads back as it. */
typedef void (*RyPathVisitor)(const char *path, const char *value, gpointer data);
void ry_path_foreach(const RyScenario *scenario, RyPathVisitor visit, gpointer data);
