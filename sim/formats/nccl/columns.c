#include "formats/nccl/columns.h"

#include <math.h>

#include "base/bounds.h"

#define BANDWIDTH_STEP 0.01 /* GB/s: what the log rounds to */

/* Half a step in busbw, half a step in algbw times a factor below 2, and a margin. */
#define ROUNDING (1.6 * BANDWIDTH_STEP)

gboolean ry_nccl_row_fits(const RyNcclLine *row, RyOperation operation, guint ranks)
{
    return fabs(row->algbw * ry_nccl_tests_bus_factor(operation, ranks) - row->busbw) <= ROUNDING;
}

guint ry_nccl_row_ranks(const RyNcclLine *row, RyOperation operation)
{
    if (ry_nccl_tests_divides(operation))
        return row->elements > 0
                   ? (guint)MIN(round(row->bytes / row->element_bytes / row->elements), RY_MAX_GPUS)
                   : 0;
    if (operation != RY_ALL_REDUCE || row->busbw >= 2 * row->algbw)
        return 0;
    guint ranks = (guint)MIN(round(2 / (2 - row->busbw / row->algbw)), RY_MAX_GPUS);
    /* With many ranks, rounding hides their number, though whole nodes may still stand out. */
    for (guint unit = 1; unit <= 8; unit *= 8) {
        guint nearest = (ranks + unit / 2) / unit * unit;
        if (nearest > unit && ry_nccl_row_fits(row, operation, nearest) &&
            !ry_nccl_row_fits(row, operation, nearest - unit) &&
            !ry_nccl_row_fits(row, operation, nearest + unit))
            return nearest;
    }
    return 0;
}

/* nccl-tests prints "sum" for sendrecv too, and the same columns for some pairs of tests. */
gboolean ry_nccl_row_could_be(const RyNcclLine *row, RyOperation operation, guint ranks)
{
    gboolean reduces =
        operation == RY_ALL_REDUCE || operation == RY_REDUCE_SCATTER || operation == RY_REDUCE;
    gboolean rooted = operation == RY_BROADCAST || operation == RY_REDUCE ||
                      operation == RY_GATHER || operation == RY_SCATTER;
    /* The count is of one rank's part, which is at most half if the size is divided. */
    gboolean divided = row->bytes > 1.5 * row->elements * row->element_bytes;
    ranks = ranks ? ranks : ry_nccl_row_ranks(row, operation);
    return (operation == RY_SHIFT || row->reduces == reduces) && row->has_root == rooted &&
           divided == ry_nccl_tests_divides(operation) &&
           (ranks == 0 && operation == RY_ALL_REDUCE
                ? row->busbw > row->algbw
                : ry_nccl_row_fits(row, operation, MAX(ranks, 1)));
}

/* With two ranks or more the factor is at least a half. */
gboolean ry_nccl_row_ran_alone(const RyNcclLine *row)
{
    return row->busbw == 0 && row->algbw > 2 * BANDWIDTH_STEP;
}
