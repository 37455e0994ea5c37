/* The results of a sweep, or of one shard of it. A row's JSON is kept in a temporary file, so that
 * memory holds only a hundred bytes or so for each. */
#pragma once

#include "series/row.h"

/* One share of a sweep: every count-th row, from this index on. */
typedef struct {
    guint index, count;
} RyShard;

static inline guint ry_shard_rows(RyShard shard, guint total)
{
    return (total + shard.count - 1 - shard.index) / shard.count;
}

typedef struct {
    RyRow results;
    const char *refusal; /* why its framework would not launch it, or NULL */
    const char **values; /* of the varied settings, ending with NULL; NULL until the row is put */
    gint64 offset;       /* of its JSON in the file */
    gsize length;
} RySweepRow;

/* What is kept of each row's entry of runs[]. Rows end on many threads and are printed on one, so
 * they are kept as nearly as possible in the form to be printed. */
typedef enum {
    RY_KEEP_NOTHING,
    RY_KEEP_CSV_COLUMNS,
    RY_KEEP_ALL,
    /* All, as in the printed document. In a shard, a NUL and the text for its checksum follow. */
    RY_KEEP_INDENTED,
} RyKeep;

typedef struct {
    char *id; /* the same for all shards; see fingerprint.h */
    GStrv varied;
    guint total; /* rows in all shards */
    RyShard shard;
    char *program; /* the build that made a shard; NULL for a whole sweep */
    GArray *rows;  /* RySweepRow */
    GArray *given; /* RyAssignment: what was set for every row */
    GStringChunk *texts;
    RyKeep keep;
    int file; /* -1 if nothing is kept */
    gint64 file_size;
    GMutex lock;
} RySweep;

/* The caller fills in the first five fields, whose text the sweep then owns. */
RySweep *ry_sweep_new(RyKeep keep, GError **error);
void ry_sweep_free(RySweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySweep, ry_sweep_free)

static inline RySweepRow *ry_sweep_row(const RySweep *sweep, guint index)
{
    return &g_array_index(sweep->rows, RySweepRow, index);
}

/* Adds copies to `given`. */
void ry_sweep_add_given(RySweep *sweep, const char *path, const char *value);

/* Any thread may call this, for a row that `rows` has room for. It may remove members of `entry`.
 * `json` is the entry's text if the caller has that, or NULL. */
gboolean ry_sweep_put(RySweep *sweep, guint index, RyRow results, JsonObject *entry,
                      const char *json, GError **error);

/* What was kept of a row, as text or parsed. The caller owns it. */
char *ry_sweep_json(const RySweep *sweep, guint index, GError **error);
JsonObject *ry_sweep_entry(const RySweep *sweep, guint index, GError **error);

typedef struct {
    guint row;        /* RY_NONE if none fits */
    guint launchable; /* the best of those that also launch, or RY_NONE */
    /* The rows differ in the tokens that a GPU has to get through, so that a shorter step need not
     * be a better one. */
    gboolean is_by_tokens;
} RyBest;

/* Of the rows that fit in memory, that of the highest merit. */
RyBest ry_sweep_best(const RySweep *sweep);

static inline double ry_sweep_merit(const RyRow *row, gboolean is_by_tokens)
{
    return is_by_tokens ? row->tokens_per_s / row->gpus : 1 / row->step_s;
}
