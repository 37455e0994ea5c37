#include "diagnose/report/measured_lanes.h"

#include <math.h>

#include "diagnose/cause.h"
#include "diagnose/report/measured_spans.h"
#include "run/report/lanes.h"
#include "run/report/pooling.h"

enum {
    MOST_ROWS = 16,
    FEWEST_UNNAMED = 2, /* to hold the named ranks against */
    SPANS_IN_ROW = RY_MOST_SLICES / (MOST_ROWS + FEWEST_UNNAMED),
};

/* Of a trace: no cause names its rank, or one does; it gets a row; or it lacks the steady step. */
typedef enum { UNNAMED, NAMED, CHOSEN, UNTIMED } Standing;

/* Takes a rank of each cause in turn, so that one which names many crowds out none. */
static guint choose_named(const RyMatch *match, const GArray *causes, Standing *standings)
{
    g_autoptr(GHashTable) by_rank = g_hash_table_new(NULL, NULL);
    for (guint t = 0; t < match->traces->len; t++)
        g_hash_table_insert(by_rank, GUINT_TO_POINTER(ry_match_trace(match, t)->rank),
                            &standings[t]);
    guint count = 0;
    for (guint turn = 0, longest = 1; turn < longest; turn++) {
        for (guint c = 0; c < causes->len; c++) {
            const GArray *ranks = g_array_index(causes, RyCause, c).ranks;
            longest = MAX(longest, ranks->len);
            Standing *standing =
                turn < ranks->len
                    ? g_hash_table_lookup(by_rank,
                                          GUINT_TO_POINTER(g_array_index(ranks, guint, turn)))
                    : NULL;
            if (standing && *standing == UNNAMED)
                *standing = count++ < MOST_ROWS ? CHOSEN : NAMED;
        }
    }
    return MIN(count, MOST_ROWS);
}

/* One for each trace. The rows that named ranks leave are spread evenly over the others. */
static Standing *choose(const RyTracedJob *job, const GArray *causes)
{
    guint count = job->match->traces->len;
    Standing *standings = g_new(Standing, count);
    for (guint t = 0; t < count; t++)
        standings[t] = ry_steady_step_has(&job->step, t) ? UNNAMED : UNTIMED;
    guint rows = MOST_ROWS - choose_named(job->match, causes, standings);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint t = 0; t < count; t++)
        if (standings[t] == UNNAMED)
            g_ptr_array_add(others, &standings[t]);
    rows = MIN(MAX(rows, FEWEST_UNNAMED), others->len);
    for (guint row = 0; row < rows; row++)
        *(Standing *)others->pdata[row * others->len / rows] = CHOSEN;
    return standings;
}

static void add_row(RyLanes *lanes, const RyTracedJob *job, guint trace)
{
    g_autoptr(GArray) spans = ry_measured_spans(job, trace);
    guint before = lanes->spans->len;
    double grain_s = ry_pooling_append(spans, SPANS_IN_ROW, job->step.seconds, lanes->spans);
    lanes->grain_s = fmax(lanes->grain_s, grain_s);
    for (guint i = before; i < lanes->spans->len; i++)
        g_array_index(lanes->spans, RySpan, i).rank = lanes->ranks->len;
}

static char *name_of(gconstpointer match, const RySpan *span)
{
    if (span->kind != RY_SPAN_TRANSFER)
        return g_strdup("");
    const RyMessage *message = &ry_match_call(match, span->label)->message;
    return ry_lanes_transfer_name(message, message->operation == RY_SEND);
}

void ry_measured_lanes_write(const RyTracedJob *job, const GArray *causes, const RyJsonWriter *page)
{
    char no_others[] = "";
    g_autofree Standing *standings = choose(job, causes);
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(RyTracedRank));
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RySpan));
    RyLanes lanes = {ranks, spans, &job->step.seconds, 0, name_of, job->match};
    for (guint t = 0; t < job->match->traces->len; t++) {
        if (standings[t] != CHOSEN)
            continue;
        add_row(&lanes, job, t);
        RyTracedRank rank = {
            .rank = ry_match_trace(job->match, t)->rank, .alike = 1, .stands_for = no_others};
        g_array_append_val(ranks, rank);
    }
    ry_lanes_write_spans(&lanes, page);
}
