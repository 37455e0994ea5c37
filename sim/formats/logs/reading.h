/* What the reader of one producer's lines works with. To add a producer, define an RyLogProducer in
 * this folder, declare it here, and list it in training.c. */
#pragma once

#include "formats/logs/training.h"

/* Steps as they are being read. */
typedef struct {
    RyTrainingLog *log;
    GHashTable *indices; /* step to its index among the log's reports + 1 */
    GArray *pauses;      /* guint: the steps that one followed */
    guint line;
    guint latest;         /* the step last read; 0 for none */
    gboolean is_starting; /* a launch has begun, and has yet to report */
    RyLoggedSplit split;  /* of the latest launch */
    guint timed_line;     /* the last that reported steps */
    gpointer state;       /* the producer's own, zero at first */
} RyLogReading;

typedef struct {
    const char *name;
    const char *signs[3]; /* a log of its holds one of these; the rest are NULL */
    const char *expected;
    gsize state_size;
    void (*read_line)(RyLogReading *reading, const char *line);
    /* May be NULL. The reports are by now in order. */
    void (*finish)(RyLogReading *reading);
} RyLogProducer;

extern const RyLogProducer RY_LOG_MEGATRON, RY_LOG_NEMO, RY_LOG_NEMO_PRINTER, RY_LOG_NEMO_BAR,
    RY_LOG_TORCHTITAN, RY_LOG_MLPERF;

/* Reads every line of `text`. */
RyTrainingLog *ry_log_read(const RyLogProducer *producer, const char *text);

/* Reports steps up to `step`. NULL if the figures cannot be right: the line is then garbled. */
RyStepReport *ry_log_report(RyLogReading *reading, double step, double seconds);

/* The report last made, or NULL. */
RyStepReport *ry_log_latest(const RyLogReading *reading);

/* A checkpoint or an evaluation followed this step. */
void ry_log_pause(RyLogReading *reading, guint step);

/* The number after the first `label` that has one, or NaN. `end`, which may be NULL, is set to what
 * follows it, or to "". */
double ry_log_number(const char *line, const char *label, const char **end);

/* The same for a whole number from 1 up; 0 if there is none. */
guint ry_log_count(const char *line, const char *label);

/* Sets `count` to that, if there is one. */
void ry_log_take_count(const char *line, const char *label, guint *count);

/* Of an array of doubles, which it reorders; 0 if there are none. */
double ry_log_median(GArray *values);
