/* Turns scripts into one rank's program: tickets become places on channels, and messages numbers.
 */
#pragma once

#include "workload/script.h"
#include "workload/step.h"

typedef struct {
    RyStep *step;
    RyProgram *program;
    GArray *posts; /* where each ticket's transfer was posted */
    guint32 tickets;
} RyWriter;

/* Adds a program to `step`. */
void ry_writer_init(RyWriter *writer, RyStep *step);
void ry_writer_clear(RyWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyWriter, ry_writer_clear)

/* Both empty the scripts. */
void ry_writer_write(RyWriter *writer, RyScript *script, guint32 label);

/* Runs each script until it would wait for its experts' tokens, and then the other. */
void ry_writer_weave(RyWriter *writer, RyScript *scripts[2], const guint32 labels[2]);
