#include "review/exchanges.h"

#include "base/numbers.h"

/* Gradient buckets differ in size and share a row; a loss's few numbers get their own. */
#define SMALL_BYTES 1e6

static RyExchange *row_for(GArray *rows, const RyTally *tally)
{
    double bytes = tally->message.bytes;
    for (guint i = 0; i < rows->len; i++) {
        RyExchange *row = &g_array_index(rows, RyExchange, i);
        if (row->kind == tally->kind && row->operation == tally->message.operation &&
            g_strcmp0(row->algorithm, tally->algorithm) == 0 &&
            (row->most_bytes < SMALL_BYTES) == (bytes < SMALL_BYTES))
            return row;
    }
    RyExchange row = {
        tally->kind, tally->message.operation, tally->algorithm, bytes, bytes, 0, 0, 0};
    g_array_append_val(rows, row);
    return &g_array_index(rows, RyExchange, rows->len - 1);
}

static int by_dimension(const void *a, const void *b)
{
    const RyExchange *first = a;
    const RyExchange *second = b;
    int order = ry_compare(ry_slot_dimension(first->kind), ry_slot_dimension(second->kind));
    return order ? order : ry_compare_reals(second->sent_bytes, first->sent_bytes);
}

GArray *ry_exchanges_new(const RyJobResult *result)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(RyExchange));
    for (guint i = 0; i < result->tallies->len; i++) {
        const RyTally *tally = &g_array_index(result->tallies, RyTally, i);
        if (tally->count == 0 || tally->message.bytes == 0 || !tally->algorithm ||
            tally->kind == RY_SLOT_HOST)
            continue;
        RyExchange *row = row_for(rows, tally);
        row->least_bytes = MIN(row->least_bytes, tally->message.bytes);
        row->most_bytes = MAX(row->most_bytes, tally->message.bytes);
        row->count += tally->count / result->spread[tally->kind].groups;
        for (guint level = 0; level < RY_MAX_LEVELS; level++) {
            row->sent_bytes += tally->sent[level] / result->job->plan.gpus;
            if (tally->sent[level] > 0)
                row->widest_level = MAX(row->widest_level, level);
        }
    }
    g_array_sort(rows, by_dimension);
    return rows;
}
