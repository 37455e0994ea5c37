/* One reason why a real run is slower than it should be. */
#pragma once

#include <glib.h>

/* A cause that costs less than this share of the step is left out, unless it is a fault in itself.
 */
#define RY_LEAST_CAUSE 0.03

typedef struct {
    const char *code;
    double seconds;    /* that the step would gain without it */
    GArray *ranks;     /* guint, rising; empty if it is of no ranks in particular */
    char *message;     /* what is wrong, and the evidence */
    char *test;        /* how to confirm it */
    char *hosts;       /* as a hostlist; NULL if it is of none in particular */
    gboolean is_fault; /* in itself, so it is kept however little it costs */
} RyCause;

/* An array of RyCause, which owns all that they hold. */
GArray *ry_causes_new(void);

/* Takes `ranks` and `hosts`, for a cause that has none yet. */
void ry_cause_blame(RyCause *cause, GArray *ranks, char *hosts);

/* Returns the new cause, with no ranks yet, which is good until the next is added. */
RyCause *ry_causes_add(GArray *causes, const char *code, double seconds, const char *test,
                       const char *format, ...) G_GNUC_PRINTF(5, 6);
