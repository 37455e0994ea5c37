#include "progress.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { CELLS = 30, FIRST_AFTER_US = 500000, EVERY_US = 100000, LINE_EVERY_US = 5000000 };

/* A signal handler has no other way to be heard. */
static gint is_interrupted;

static void interrupt(G_GNUC_UNUSED int signal)
{
    g_atomic_int_set(&is_interrupted, TRUE);
}

static void draw(double done, gpointer data)
{
    RyProgressBar *bar = data;
    gint64 now_us = g_get_monotonic_time();
    if (now_us - bar->started_us < FIRST_AFTER_US || now_us - bar->drawn_us < EVERY_US || done <= 0)
        return;
    bar->drawn_us = now_us;
    g_autofree char *filled = g_strnfill((gsize)(done * CELLS), '#');
    double left_s = (double)(now_us - bar->started_us) / G_USEC_PER_SEC * (1 - done) / done;
    guint left = (guint)MIN(left_s + 0.5, G_MAXINT);
    fprintf(stderr, "\r[%-*s] %3.0f%%  %u:%02u left\033[K", CELLS, filled, 100 * done, left / 60,
            left % 60);
}

/* A search cannot tell how long it has left, so what it has found stands in place of the bar. */
static void describe(const char *state, gpointer data)
{
    RyProgressBar *bar = data;
    gboolean is_terminal = isatty(STDERR_FILENO);
    gint64 now_us = g_get_monotonic_time();
    if (now_us - MAX(bar->started_us, bar->drawn_us) <
        (is_terminal ? FIRST_AFTER_US : LINE_EVERY_US))
        return;
    bar->drawn_us = now_us;
    fprintf(stderr, "%ssearching for %.0f s: %s%s",
            is_terminal ? "\r" : "railyard: ", (double)(now_us - bar->started_us) / G_USEC_PER_SEC,
            state, is_terminal ? "; Ctrl-C takes it\033[K" : "\n");
}

RyProgress ry_progress_bar_start(RyProgressBar *bar, gboolean can_be_interrupted)
{
    *bar = (RyProgressBar){.started_us = g_get_monotonic_time()};
    if (!can_be_interrupted)
        return (RyProgress){.report = isatty(STDERR_FILENO) ? draw : NULL, .data = bar};
    sigaction(
        SIGINT,
        &(struct sigaction){.sa_handler = interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
        NULL);
    return (RyProgress){.data = bar, .describe = describe, .is_interrupted = &is_interrupted};
}

void ry_progress_bar_erase(RyProgressBar *bar)
{
    if (bar->drawn_us && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    bar->drawn_us = 0;
}
