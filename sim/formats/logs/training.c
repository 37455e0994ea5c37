#include "formats/logs/training.h"

#include <string.h>

#include "formats/logs/reading.h"

/* The first whose steps are found is read, so the more exact of two that share a log is first. */
static const RyLogProducer *const PRODUCERS[] = {&RY_LOG_MEGATRON,     &RY_LOG_NEMO,
                                                 &RY_LOG_NEMO_PRINTER, &RY_LOG_NEMO_BAR,
                                                 &RY_LOG_TORCHTITAN,   &RY_LOG_MLPERF};

static gboolean has_sign(const RyLogProducer *producer, const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(producer->signs) && producer->signs[i]; i++)
        if (strstr(text, producer->signs[i]))
            return TRUE;
    return FALSE;
}

gboolean ry_training_log_recognises(const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(PRODUCERS); i++)
        if (has_sign(PRODUCERS[i], text))
            return TRUE;
    return FALSE;
}

/* Steps say the most, and failing those, lines that should have given some. */
static guint worth(const RyTrainingLog *log)
{
    return log->reports->len > 0 ? 3 : log->garbled > 0 ? 2 : log->producer != NULL;
}

RyTrainingLog *ry_training_log_parse(const char *text)
{
    RyTrainingLog *best = ry_log_read(&(RyLogProducer){0}, "");
    for (gsize i = 0; i < G_N_ELEMENTS(PRODUCERS); i++) {
        gboolean is_settled =
            best->reports->len > 0 && g_str_equal(best->producer, PRODUCERS[i]->name);
        if (is_settled || !has_sign(PRODUCERS[i], text))
            continue;
        RyTrainingLog *log = ry_log_read(PRODUCERS[i], text);
        if (worth(log) > worth(best)) {
            ry_training_log_free(best);
            best = log;
        } else {
            best->other = log->reports->len > 0 ? log->producer : best->other;
            ry_training_log_free(log);
        }
    }
    return best;
}

void ry_training_log_free(RyTrainingLog *log)
{
    g_array_unref(log->reports);
    g_array_unref(log->splits);
    for (guint timer = 0; timer < RY_TIMERS; timer++)
        g_array_unref(log->rank_s[timer]);
    g_free(log);
}
