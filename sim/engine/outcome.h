/* What a run of the engine gives, and the options that ask for more of it. */
#pragma once

#include "base/parallel.h"
#include "engine/meter.h"

typedef enum { RY_SPAN_COMPUTE, RY_SPAN_WAIT, RY_SPAN_TRANSFER } RySpanKind;

/* Something a watched rank did in the last step. Times count from that step's start. */
typedef struct {
    double start_s, end_s;
    guint32 rank;
    guint32 label; /* for a transfer, its index in the group */
    guint32 slot;  /* for a wait or a transfer */
    guint8 kind;
    guint8 tag;
} RySpan;

/* One hop of the chain that ends the last step: a rank worked, and then a transfer that it was the
 * last to post ran. Lengthening any hop lengthens the step. */
typedef struct {
    guint32 rank;
    guint32 link; /* the transfer's bottleneck as it ended, or RY_NONE */
    guint8 tag;   /* the transfer's */
    double work_s, transfer_s;
} RyHop;

typedef struct {
    double step_s;
    double last_start_s;   /* of its last step, since the run began */
    GArray *critical_path; /* RyHop, last first */
} RyJobOutcome;

typedef struct {
    GArray *jobs;                   /* RyJobOutcome */
    double (*time_s)[RY_TAG_COUNT]; /* for each program, the mean over its ranks */
    double *peak_rates;             /* for each link */
    GArray *spans;                  /* RySpan */
    RyMeter *meter;                 /* NULL unless asked for */
    guint64 events, claims;         /* the work done, by the queue and by the link solver */
} RyOutcome;

typedef struct {
    const gboolean *watched; /* for each rank, whether to keep its spans; NULL for none */
    /* If not 0, spans are only an outline: there are none for transfers, and a run of them with one
     * label and any of these tags (a bit each) is one span. */
    guint32 outline_tags;
    const char *const *slot_names; /* to explain a stall; may be NULL */
    gboolean meters_links;
    RyProgress progress;
    double *strand_ends_s; /* if not NULL, receives when each strand last ended */
} RyEngineOptions;

void ry_outcome_free(RyOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyOutcome, ry_outcome_free)
