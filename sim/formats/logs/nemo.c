/* NeMo's TimingCallback logs the mean of the last step_timing_kwargs.buffer_size steps, which is 1
 * by default and 5 in NVIDIA's recipes. It times only the step, so never a checkpoint. The figure
 * reaches a log in three forms:
 *
 *   DLL 2025-06-12 22:13:05.571995 - 19 ... train_step_timing in s : 24.345126152038574  epoch : 0
 *   Training epoch 0, iteration 19/99 | ... | train_step_timing in s: 24.35 | ...
 *   Epoch 0: :  20%|##  | 20/100 [08:24<33:36, ..., train_step_timing in s=24.30]
 *
 * Undoing a mean adds up the errors of all before it, so only the first form is exact enough. */
#include <math.h>
#include <string.h>

#include "formats/logs/reading.h"

#define TIMING "train_step_timing in s"

enum { USUAL_WINDOW = 5 };

typedef struct {
    gboolean in_timing_options;
    guint window; /* 0 if the log does not say */
} State;

/* DLLogger's parameters are those that ran, with the command line's overrides. */
static void read_split(RyLoggedSplit *split, const char *line)
{
    ry_log_take_count(line, "cfg/tensor_model_parallel_size :", &split->tp);
    ry_log_take_count(line, "cfg/pipeline_model_parallel_size :", &split->pp);
    ry_log_take_count(line, "cfg/context_parallel_size :", &split->cp);
    ry_log_take_count(line, "cfg/expert_model_parallel_size :", &split->ep);
    ry_log_take_count(line, "cfg/micro_batch_size :", &split->micro_batch);
}

/* Lightning's first line, and the configuration that NeMo prints as YAML. */
static void read_setting(RyLogReading *reading, const char *line)
{
    State *state = reading->state;
    const char *member = strstr(line, "Initializing distributed: GLOBAL_RANK:");
    if (member) {
        ry_log_take_count(member, "/", &reading->log->gpus);
        reading->is_starting = TRUE;
    }
    if (strstr(line, " - PARAMETER "))
        read_split(&reading->split, line);
    if (strchr(line, '#') && strchr(line, '#') < strchr(line, ':'))
        return;
    ry_log_take_count(line, " global_batch_size:", &reading->log->global_batch);
    ry_log_take_count(line, " encoder_seq_length:", &reading->log->seq);
    state->in_timing_options |= strstr(line, "step_timing_kwargs") != NULL;
    if (state->in_timing_options && ry_log_count(line, " buffer_size:")) {
        state->window = ry_log_count(line, " buffer_size:");
        state->in_timing_options = FALSE;
    }
}

static void read_logger(RyLogReading *reading, const char *line)
{
    const char *record = strstr(line, "DLL ");
    const char *end = NULL;
    if (!record || !strstr(record, TIMING " :")) {
        read_setting(reading, line);
        return;
    }
    double seconds = ry_log_number(record, TIMING " :", &end);
    ry_log_report(reading, ry_log_number(record, " - ", NULL) + 1, *end ? seconds : NAN);
}

static void read_printer(RyLogReading *reading, const char *line)
{
    if (strstr(line, ", iteration ") && strstr(line, TIMING ":"))
        ry_log_report(reading, ry_log_number(line, ", iteration", NULL) + 1,
                      ry_log_number(line, TIMING ":", NULL));
    else
        read_setting(reading, line);
}

/* A bar is drawn when its count moves and again when its figures do, so the later is right. Its
 * global_step is rounded, and its count is not. */
static void read_bar(RyLogReading *reading, const char *line)
{
    const char *bar = strstr(line, "%|");
    const char *end = NULL;
    if (!bar || !strstr(bar, TIMING "=")) {
        read_setting(reading, line);
        return;
    }
    double step = ry_log_number(bar + 2, "|", NULL);
    double seconds = ry_log_number(bar, TIMING "=", &end);
    if (step != 0)
        ry_log_report(reading, step, *end ? seconds : NAN);
}

static double distance_from_median(const GArray *values)
{
    g_autoptr(GArray) copy = g_array_copy((GArray *)values);
    double median = ry_log_median(copy);
    double sum = 0;
    for (guint i = 0; i < values->len; i++)
        sum += fabs(g_array_index(values, double, i) - median);
    return sum;
}

/* `reports` are every step from a launch's first. A window's sum gains the newest step and loses
 * the oldest. Where the window is only a guess, it must bring the steps closer together, as it does
 * by giving back to the slow first step what the means spread over the next. */
static void undo_means(RyStepReport *reports, guint count, guint stated)
{
    guint window = stated ? stated : USUAL_WINDOW;
    g_autoptr(GArray) means = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < count; i++) {
        double sum = reports[i].seconds * MIN(i + 1, window);
        double sum_before = i ? reports[i - 1].seconds * MIN(i, window) : 0;
        double oldest = i >= window ? g_array_index(steps, double, i - window) : 0;
        double seconds = sum - sum_before + oldest;
        if (seconds <= 0)
            return;
        g_array_append_val(means, reports[i].seconds);
        g_array_append_val(steps, seconds);
    }
    if (stated || distance_from_median(steps) < distance_from_median(means))
        for (guint i = 0; i < count; i++)
            reports[i].seconds = g_array_index(steps, double, i);
}

static void finish_logger(RyLogReading *reading)
{
    const GArray *reports = reading->log->reports;
    for (guint first = 0, count = 1; first < reports->len; first += count, count = 1) {
        RyStepReport *launch = ry_step_report_at(reports, first);
        while (first + count < reports->len && launch[count].step == launch->step + count &&
               !launch[count].is_cold)
            count++;
        if (launch->is_cold)
            undo_means(launch, count, ((const State *)reading->state)->window);
    }
}

/* Means that stay as they are hold the first step until their window has passed it. */
static void finish_rounded(RyLogReading *reading)
{
    guint window = ((const State *)reading->state)->window;
    guint64 warm = 0;
    for (guint i = 0; i < reading->log->reports->len; i++) {
        RyStepReport *report = ry_step_report_at(reading->log->reports, i);
        warm = report->is_cold ? (guint64)report->step - report->steps + 1 + window : warm;
        report->is_cold |= report->step < warm;
    }
}

#define EXPECTED "Training epoch 0, iteration 19/99 | ... | " TIMING ": 24.35"

const RyLogProducer RY_LOG_NEMO = {
    "NeMo", {TIMING " :", "[NeMo "}, EXPECTED, sizeof(State), read_logger, finish_logger};
const RyLogProducer RY_LOG_NEMO_PRINTER = {"NeMo",        {TIMING ":"}, EXPECTED,
                                           sizeof(State), read_printer, finish_rounded};
const RyLogProducer RY_LOG_NEMO_BAR = {"NeMo",        {TIMING "="}, EXPECTED,
                                       sizeof(State), read_bar,     finish_rounded};
