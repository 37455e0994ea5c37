#include "run/report/timeline.h"

#include <math.h>

#include "base/numbers.h"

enum { MOST_ROWS = 8 };

/* The columns before a row's cells, of which its number takes the last few. */
enum { MARGIN = 12, NUMBER_WIDTH = 4 };

typedef enum {
    IDLE,
    TRANSFER,
    RECORDED,
    OPTIMIZER,
    FORWARD,
    BACKWARD,
    WEIGHT,
    ACTIVITIES
} Activity;

/* A cell shows whatever took most of its time. Passes alternate in case from one microbatch to the
 * next. */
typedef struct {
    double seconds[ACTIVITIES][2];
} Cell;

static const struct {
    const char *symbols[2];
    RyInk ink;
} LOOKS[] = {
    [IDLE] = {{".", "."}, RY_FAINT},    [TRANSFER] = {{"~", "~"}, RY_RED},
    [RECORDED] = {{"#", "#"}, RY_BLUE}, [OPTIMIZER] = {{"o", "o"}, RY_MAGENTA},
    [FORWARD] = {{"F", "f"}, RY_BLUE},  [BACKWARD] = {{"B", "b"}, RY_GREEN},
    [WEIGHT] = {{"W", "w"}, RY_CYAN},
};

/* Short waits inside a pass, as for tensor parallelism, are drawn as part of it. */
static Activity activity_of(const RySpan *span)
{
    if (span->tag == RY_TIME_BUBBLE || (span->tag == RY_TIME_STRAGGLER && span->label == 0))
        return IDLE;
    if (span->tag == RY_TIME_PP || span->tag == RY_TIME_DP)
        return TRANSFER;
    if (span->label == 0)
        return span->kind == RY_SPAN_COMPUTE ? OPTIMIZER : TRANSFER;
    RyPassKind kind = ry_pass_from_label(span->label).kind;
    return kind == RY_PASS_FORWARD ? FORWARD : kind == RY_PASS_WEIGHT ? WEIGHT : BACKWARD;
}

/* A recording has no passes. */
static Activity recorded_activity_of(const RySpan *span)
{
    return span->tag == RY_TIME_COMPUTE                         ? RECORDED
           : span->tag >= RY_TIME_TP && span->tag <= RY_TIME_DP ? TRANSFER
                                                                : IDLE;
}

static void fill_cells(const RyRun *run, guint traced, Cell *cells, guint count)
{
    const RyJobResult *result = &run->jobs[g_array_index(run->traced, RyTracedRank, traced).job];
    double cell_s = result->step_s / count;
    for (guint i = 0; i < run->spans->len; i++) {
        const RySpan *span = &g_array_index(run->spans, RySpan, i);
        if (span->rank != traced || span->kind == RY_SPAN_TRANSFER)
            continue;
        Activity activity =
            result->job->model.recording ? recorded_activity_of(span) : activity_of(span);
        guint parity = activity >= FORWARD ? ry_pass_from_label(span->label).microbatch % 2 : 0;
        for (guint c = (guint)MIN(span->start_s / cell_s, count);
             c < count && c * cell_s < span->end_s; c++)
            cells[c].seconds[activity][parity] +=
                fmin(span->end_s, (c + 1) * cell_s) - fmax(span->start_s, c * cell_s);
    }
}

static void append_cell(const Cell *cell, const RyTerminal *terminal, GString *out)
{
    Activity most = IDLE;
    for (Activity activity = 0; activity < ACTIVITIES; activity++)
        if (cell->seconds[activity][0] + cell->seconds[activity][1] >
            cell->seconds[most][0] + cell->seconds[most][1])
            most = activity;
    ry_text_ink(out, terminal, LOOKS[most].ink,
                LOOKS[most].symbols[cell->seconds[most][1] > cell->seconds[most][0]]);
}

static guint find_traced(const RyRun *run, guint job, guint stage)
{
    for (guint i = 0; i < run->traced->len; i++) {
        const RyTracedRank *traced = &g_array_index(run->traced, RyTracedRank, i);
        if (traced->job == job && traced->stage == stage)
            return i;
    }
    return RY_NONE;
}

/* `noun` and `number` head the row. */
static void append_row(const RyRun *run, guint traced, const char *noun, guint number,
                       const RyTerminal *terminal, GString *out)
{
    guint count = terminal->width - MARGIN;
    g_autofree Cell *cells = g_new0(Cell, count);
    fill_cells(run, traced, cells, count);
    g_string_append_printf(out, "  %-5s %-*u", noun, NUMBER_WIDTH, number);
    for (guint c = 0; c < count; c++)
        append_cell(&cells[c], terminal, out);
    g_string_append_c(out, '\n');
}

static void append_ranks(const RyRun *run, guint job, const RyTerminal *terminal, GString *out)
{
    ry_text_heading(out, terminal, "Timeline", "# kernels  ~ transfer  . idle");
    for (guint i = 0, rows = 0; i < run->traced->len && rows < MOST_ROWS; i++) {
        const RyTracedRank *traced = &g_array_index(run->traced, RyTracedRank, i);
        rows += traced->job == job;
        if (traced->job == job)
            append_row(run, i, "rank", traced->rank, terminal, out);
    }
}

void ry_timeline_text(const RyRun *run, guint job, const RyTerminal *terminal, GString *out)
{
    const RyJob *own = run->jobs[job].job;
    if (own->model.recording) {
        append_ranks(run, job, terminal, out);
        return;
    }
    guint stages = own->plan.pp;
    guint rows = MIN(stages, MOST_ROWS);
    gboolean splits = own->plan.schedule->backward != RY_BACKWARD_WHOLE;
    g_autofree char *legend = g_strdup_printf(
        "F forward  B backward  %so optimizer  ~ transfer  . idle", splits ? "W weights  " : "");
    ry_text_heading(out, terminal, "Timeline", legend);
    for (guint row = 0; row < rows; row++) {
        guint stage = rows > 1 ? (row * (stages - 1) + (rows - 1) / 2) / (rows - 1) : 0;
        append_row(run, find_traced(run, job, stage), "stage", stage, terminal, out);
    }
}
