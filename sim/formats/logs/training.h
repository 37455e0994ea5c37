/* What a training framework's log says of its steps. Lines may have any prefix, and come
 * from any number of ranks and launches. Each step counts once, as it was last timed. */
#pragma once

#include <glib.h>

/* Megatron's timers. The time to get a batch is part of the forward passes'. */
typedef enum { RY_TIMER_BATCH, RY_TIMER_FORWARD, RY_TIMER_BACKWARD, RY_TIMERS } RyTimerKind;

/* In a step, over the ranks. `least_s` is 0 if only the most was logged. */
typedef struct {
    double least_s, most_s;
} RyTimer;

/* How a launch split its job. Each is 0 if the log does not say. */
typedef struct {
    guint tp, pp, cp, ep, micro_batch;
    enum { RY_RECOMPUTE_UNSAID, RY_RECOMPUTES_LESS, RY_RECOMPUTES_FULLY } recompute;
} RyLoggedSplit;

/* One line's worth of steps. */
typedef struct {
    guint step;     /* the last of them, from 1 */
    guint steps;    /* how many */
    double seconds; /* their mean */
    double work;    /* of each, in the producer's unit; 0 if not known */
    double stamp_s; /* when the line was written; 0 if not known */
    guint line;
    gboolean is_cold;   /* it holds the first step of a launch */
    gboolean rewinds;   /* it followed a later step, as after a restart */
    gboolean is_paused; /* a checkpoint or an evaluation fell among its steps */
    RyTimer timers[RY_TIMERS];
} RyStepReport;

typedef struct {
    const char *producer;          /* NULL if no line is of any */
    const char *expected;          /* what its lines look like */
    GArray *reports;               /* RyStepReport, by step */
    gboolean is_per_token;         /* their seconds are for one token on a GPU */
    guint gpus, global_batch, seq; /* each 0 if the log does not say */
    GArray *splits;                /* RyLoggedSplit: of the launches that timed steps, in turn */
    double peak_bytes, reserved_bytes;
    GArray *rank_s[RY_TIMERS];    /* double, by rank: the latest, where every rank's is logged */
    gboolean has_pipeline;        /* its timers include sends between stages */
    guint garbled, first_garbled; /* lines of steps that could not be read, and the first one */
    guint conflicts;              /* reports of a step that was already timed far otherwise */
    const char *other;            /* a second producer whose steps are there too, or NULL */
} RyTrainingLog;

gboolean ry_training_log_recognises(const char *text);

RyTrainingLog *ry_training_log_parse(const char *text);
void ry_training_log_free(RyTrainingLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyTrainingLog, ry_training_log_free)

static inline RyStepReport *ry_step_report_at(const GArray *reports, guint index)
{
    return &g_array_index(reports, RyStepReport, index);
}
