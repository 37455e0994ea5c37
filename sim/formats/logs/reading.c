#include "formats/logs/reading.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/units.h"

/* Ranks of one job time a step far more alike than this. */
#define CONFLICT 0.1
/* No step, nor any token of one, takes less. */
#define LEAST_S 1e-12

double ry_log_number(const char *line, const char *label, const char **end)
{
    for (const char *at = line; (at = strstr(at, label)); at++) {
        const char *digits = at + strlen(label);
        digits += strspn(digits, " \t");
        if (!g_ascii_isdigit(*digits))
            continue;
        char *rest = NULL;
        double number = g_ascii_strtod(digits, &rest);
        if (end)
            *end = rest;
        return number < 1e18 ? number : NAN;
    }
    if (end)
        *end = "";
    return NAN;
}

guint ry_log_count(const char *line, const char *label)
{
    double number = ry_log_number(line, label, NULL);
    return number <= G_MAXINT32 && number == floor(number) ? (guint)number : 0;
}

void ry_log_take_count(const char *line, const char *label, guint *count)
{
    guint found = ry_log_count(line, label);
    *count = found ? found : *count;
}

double ry_log_median(GArray *values)
{
    return values->len ? gsl_stats_median((double *)(gpointer)values->data, 1, values->len) : 0;
}

void ry_log_pause(RyLogReading *reading, guint step)
{
    g_array_append_val(reading->pauses, step);
}

RyStepReport *ry_log_latest(const RyLogReading *reading)
{
    guint index =
        GPOINTER_TO_UINT(g_hash_table_lookup(reading->indices, GUINT_TO_POINTER(reading->latest)));
    return index ? ry_step_report_at(reading->log->reports, index - 1) : NULL;
}

static void keep_split(GArray *splits, const RyLoggedSplit *split)
{
    if (splits->len == 0 ||
        memcmp(&g_array_index(splits, RyLoggedSplit, splits->len - 1), split, sizeof *split) != 0)
        g_array_append_vals(splits, split, 1);
}

RyStepReport *ry_log_report(RyLogReading *reading, double step, double seconds)
{
    if (!(step >= 1 && step <= G_MAXINT32 && seconds >= LEAST_S && seconds < RY_DAY_S)) {
        if (reading->log->garbled++ == 0)
            reading->log->first_garbled = reading->line;
        return NULL;
    }
    RyTrainingLog *log = reading->log;
    keep_split(log->splits, &reading->split);
    gboolean rewinds = step < reading->latest;
    reading->latest = (guint)step;
    RyStepReport *report = ry_log_latest(reading);
    if (report) {
        log->conflicts += fabs(seconds / report->seconds - 1) > CONFLICT && !reading->is_starting;
    } else {
        g_array_set_size(log->reports, log->reports->len + 1);
        g_hash_table_insert(reading->indices, GUINT_TO_POINTER(reading->latest),
                            GUINT_TO_POINTER(log->reports->len));
        report = ry_log_latest(reading);
    }
    report->step = reading->latest;
    report->seconds = seconds;
    report->line = reading->timed_line = reading->line;
    report->is_cold |= reading->is_starting || report->step == 1;
    report->rewinds |= rewinds;
    reading->is_starting = FALSE;
    return report;
}

/* Also of guints, since a report starts with its step. */
static int by_step(const void *a, const void *b)
{
    return ry_compare(*(const guint *)a, *(const guint *)b);
}

/* A gap longer than the usual one is of lines that were lost, and not of steps that were timed. */
static void count_steps(GArray *reports)
{
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 1; i < reports->len; i++) {
        double gap = ry_step_report_at(reports, i)->step - ry_step_report_at(reports, i - 1)->step;
        g_array_append_val(gaps, gap);
    }
    guint usual = (guint)MAX(ceil(ry_log_median(gaps)), 1);
    for (guint i = 0; i < reports->len; i++) {
        RyStepReport *report = ry_step_report_at(reports, i);
        if (report->steps == 0)
            report->steps = MIN(report->step - (i ? report[-1].step : 0), usual);
    }
}

static void mark_pauses(GArray *reports, GArray *pauses)
{
    g_array_sort(pauses, by_step);
    for (guint i = 0, next = 0; i < reports->len; i++) {
        RyStepReport *report = ry_step_report_at(reports, i);
        for (; next < pauses->len && g_array_index(pauses, guint, next) < report->step; next++)
            report->is_paused = TRUE;
    }
}

RyTrainingLog *ry_log_read(const RyLogProducer *producer, const char *text)
{
    RyTrainingLog *log = g_new(RyTrainingLog, 1);
    *log = (RyTrainingLog){producer->name, producer->expected,
                           .reports = g_array_new(FALSE, TRUE, sizeof(RyStepReport)),
                           .splits = g_array_new(FALSE, FALSE, sizeof(RyLoggedSplit))};
    for (guint timer = 0; timer < RY_TIMERS; timer++)
        log->rank_s[timer] = g_array_new(FALSE, TRUE, sizeof(double));
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pauses = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree gpointer state = g_malloc0(producer->state_size);
    g_autoptr(GString) line = g_string_new(NULL);
    RyLogReading reading = {log, indices, pauses, .state = state};
    RyTrainingLog timed = {0}; /* as it was at the last step */
    for (const char *at = text; *at; at += *at == '\n') {
        gsize length = strcspn(at, "\n");
        g_string_append_len(g_string_truncate(line, 0), at, (gssize)length);
        at += length;
        reading.line++;
        producer->read_line(&reading, line->str);
        if (reading.timed_line == reading.line)
            timed = *log;
    }
    g_array_sort(log->reports, by_step);
    count_steps(log->reports);
    mark_pauses(log->reports, pauses);
    if (producer->finish)
        producer->finish(&reading);
    /* A later launch that timed no step does not speak for those that did. */
    log->gpus = timed.gpus ? timed.gpus : log->gpus;
    log->global_batch = timed.global_batch ? timed.global_batch : log->global_batch;
    log->seq = timed.seq ? timed.seq : log->seq;
    return log;
}
