/* torchtitan prints no time, but the tokens a second of one GPU since the line before
 * (components/metrics.py):
 *
 *   [titan] 2026-05-19 19:31:48,420 - root - INFO - step: 10  loss: 4.98  ...  tps: 9,982  tflops:
 *
 * A GPU's tokens in a step come from the lines on the mesh and the trainer, or failing those from
 * the times of these lines. */
#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "base/units.h"
#include "formats/logs/reading.h"

typedef struct {
    double step_tokens; /* of the whole job */
} State;

static double gpu_tokens(const RyLogReading *reading)
{
    guint gpus = reading->log->gpus;
    return gpus ? ((const State *)reading->state)->step_tokens / gpus : 0;
}

/* Python's logging writes "2026-05-19 19:31:48,420". */
static double read_stamp(const char *line)
{
    static const char SHAPE[] = "2026-05-19 19:31:48,420";
    const char *end = strstr(line, " - ");
    if (!end || (gsize)(end - line) < strlen(SHAPE))
        return 0;
    g_autofree char *text = g_strndup(end - strlen(SHAPE), strlen(SHAPE));
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, zone);
    return time ? (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) * 1e-6 : 0;
}

/* With commas between thousands. NaN if the line ends there, since digits may be lost. */
static double read_rate(const char *text)
{
    double rate = 0;
    for (text += strspn(text, " "); g_ascii_isdigit(*text) || *text == ','; text++)
        rate = *text == ',' ? rate : 10 * rate + g_ascii_digit_value(*text);
    return g_ascii_isspace(*text) && rate > 0 ? rate : NAN;
}

static void read_step(RyLogReading *reading, const char *line)
{
    RyStepReport *report = ry_log_report(reading, ry_log_number(line, "step:", NULL),
                                         1 / read_rate(strstr(line, "tps:") + strlen("tps:")));
    if (!report)
        return;
    report->work = gpu_tokens(reading);
    report->stamp_s = read_stamp(line);
    reading->log->reserved_bytes =
        fmax(reading->log->reserved_bytes, ry_log_number(line, "memory:", NULL) * RY_GIB);
}

static void read_mesh(RyLogReading *reading, const char *line)
{
    static const char *const DEGREES[] = {" pp=", " dp_replicate=", " dp_shard=", " cp=", " tp="};
    double gpus = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(DEGREES); i++)
        gpus *= ry_log_count(line, DEGREES[i]);
    reading->log->gpus = gpus <= RY_MAX_GPUS ? (guint)gpus : 0;
    reading->split = (RyLoggedSplit){ry_log_count(line, " tp="), ry_log_count(line, " pp="),
                                     ry_log_count(line, " cp="), .ep = ry_log_count(line, " ep=")};
}

/* It gave sequences until mid-2026, and gives tokens since. */
static void read_trainer(RyLogReading *reading, const char *line)
{
    RyTrainingLog *log = reading->log;
    log->global_batch = ry_log_count(line, "global batch size");
    log->seq = ry_log_count(line, "sequence length");
    ((State *)reading->state)->step_tokens = fmax((double)log->global_batch * log->seq,
                                                  ry_log_number(line, "tokens per DP rank,", NULL));
}

static void read_line(RyLogReading *reading, const char *line)
{
    if (strstr(line, "validate step:") || strstr(line, "ing the checkpoint") ||
        strstr(line, "Dumping profiler traces"))
        ry_log_pause(reading, reading->latest);
    else if (strstr(line, "step:") && strstr(line, "tps:"))
        read_step(reading, line);
    else if (strstr(line, "Building device mesh with parallelism:"))
        read_mesh(reading, line);
    else if (strstr(line, "Applied full activation") || strstr(line, "Applied FullAC activation"))
        reading->split.recompute = RY_RECOMPUTES_FULLY;
    else if (strstr(line, "Trainer is initialized with"))
        read_trainer(reading, line);
    else if (strstr(line, "Training starts at step"))
        reading->is_starting = TRUE;
}

static double gpu_tokens_by_stamps(const GArray *reports)
{
    g_autoptr(GArray) estimates = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 1; i < reports->len; i++) {
        const RyStepReport *report = ry_step_report_at(reports, i);
        const RyStepReport *before = report - 1;
        double tokens =
            (report->stamp_s - before->stamp_s) / (report->step - before->step) / report->seconds;
        if (before->stamp_s > 0 && tokens > 0 && !report->is_cold)
            g_array_append_val(estimates, tokens);
    }
    return ry_log_median(estimates);
}

static void finish(RyLogReading *reading)
{
    RyTrainingLog *log = reading->log;
    double tokens =
        gpu_tokens(reading) > 0 ? gpu_tokens(reading) : gpu_tokens_by_stamps(log->reports);
    log->is_per_token = tokens == 0;
    for (guint i = 0; i < log->reports->len && tokens > 0; i++) {
        RyStepReport *report = ry_step_report_at(log->reports, i);
        report->seconds *= report->work > 0 ? report->work : tokens;
    }
}

const RyLogProducer RY_LOG_TORCHTITAN = {"torchtitan",
                                         {"tps: ", "[titan]"},
                                         "step: 10  loss: 4.98  ...  tps: 9,982  tflops: 841.08",
                                         sizeof(State),
                                         read_line,
                                         finish};
