/* Megatron-LM's lines, as training_log (training.py), Timers (timers.py) and report_memory write
 * them. The step and the timers after it are means over the log interval:
 *
 *   iteration       20/     100 | ... | elapsed time per iteration (ms): 812.4 | ...
 *   (min, max) time across ranks (ms):
 *       forward-compute ................................: (240.10, 251.93)
 *
 * With --timing-log-option max a timer has one figure. With all, its name has a line to itself, and
 * then each rank has "rank  3: 240.10". */
#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "formats/logs/reading.h"
#include "formats/megatron/launch.h"

#define MILLISECOND 1e-3
#define MIB 1048576.0

typedef struct {
    gboolean lists_ranks; /* of `timer` */
    RyTimerKind timer;
    gboolean checkpoints; /* by a retired flag for full recomputation, listed before today's */
} State;

static void read_iteration(RyLogReading *reading, const char *line)
{
    const char *end = NULL;
    double step = ry_log_number(line, "iteration", &end);
    double seconds = ry_log_number(end, RY_MEGATRON_STEP_SIGN, &end) * MILLISECOND;
    RyStepReport *report =
        ry_log_report(reading, step, end[strspn(end, " \t")] == '|' ? seconds : NAN);
    if (!report)
        return;
    double batch = ry_log_number(end, "global batch size:", &end);
    if (strchr(end, '|') && batch <= G_MAXINT32)
        report->work = reading->log->global_batch = (guint)batch;
}

static void read_rank(RyLogReading *reading, const char *line, RyTimer *timer, GArray *ranks)
{
    const char *end = NULL;
    double rank = ry_log_number(line, " rank ", &end);
    double seconds = *end == ':' ? ry_log_number(end, ":", NULL) * MILLISECOND : NAN;
    if (!(rank < RY_MAX_GPUS && seconds >= 0)) {
        ((State *)reading->state)->lists_ranks = FALSE;
        return;
    }
    g_array_set_size(ranks, MAX(ranks->len, (guint)rank + 1));
    g_array_index(ranks, double, (guint)rank) = seconds;
    timer->least_s = timer->most_s > 0 ? MIN(timer->least_s, seconds) : seconds;
    timer->most_s = MAX(timer->most_s, seconds);
}

/* `rest` follows the timer's name. */
static void read_timer(State *state, const char *rest, RyTimerKind kind, RyTimer *timer)
{
    rest += strspn(rest, " .");
    if (*rest != ':')
        return;
    if (rest[1 + strspn(rest + 1, " \t")] == '\0') {
        state->lists_ranks = TRUE;
        state->timer = kind;
        *timer = (RyTimer){0};
        return;
    }
    const char *end = NULL;
    gboolean is_pair = strchr(rest, '(') != NULL;
    double least = is_pair ? ry_log_number(rest, "(", NULL) : 0;
    double most = ry_log_number(rest, is_pair ? "," : ":", &end);
    if (least <= most && (!is_pair || *end == ')'))
        *timer = (RyTimer){least * MILLISECOND, most * MILLISECOND};
}

static void read_timers(RyLogReading *reading, const char *line, RyStepReport *report)
{
    static const char *const NAMES[RY_TIMERS] = {"batch-generator", "forward-compute",
                                                 "backward-compute"};
    State *state = reading->state;
    if (state->lists_ranks)
        read_rank(reading, line, &report->timers[state->timer], reading->log->rank_s[state->timer]);
    for (RyTimerKind kind = 0; kind < RY_TIMERS; kind++) {
        const char *name = strstr(line, NAMES[kind]);
        if (name)
            read_timer(state, name + strlen(NAMES[kind]), kind, &report->timers[kind]);
    }
    reading->log->has_pipeline |= strstr(line, "ward-recv") != NULL;
}

static void read_argument(RyLogReading *reading, const char *line)
{
    RyLoggedSplit *split = &reading->split;
    State *state = reading->state;
    const struct {
        const char *listed;
        guint *count;
    } counts[] = {{" world_size ...", &reading->log->gpus},
                  {" seq_length ...", &reading->log->seq},
                  {" tensor_model_parallel_size ...", &split->tp},
                  {" pipeline_model_parallel_size ...", &split->pp},
                  {" context_parallel_size ...", &split->cp},
                  {" expert_model_parallel_size ...", &split->ep},
                  {" micro_batch_size ...", &split->micro_batch}};
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
        if (strstr(line, counts[i].listed))
            ry_log_take_count(line, "... ", counts[i].count);
    if (strstr(line, " checkpoint_activations ...") ||
        strstr(line, " activations_checkpoint_method ..."))
        state->checkpoints |= !strstr(line, "... False") && !strstr(line, "... None");
    if (!strstr(line, " recompute_granularity ..."))
        return;
    split->recompute =
        state->checkpoints || strstr(line, "... full") ? RY_RECOMPUTES_FULLY : RY_RECOMPUTES_LESS;
    state->checkpoints = FALSE;
}

static void read_line(RyLogReading *reading, const char *line)
{
    RyTrainingLog *log = reading->log;
    if (strstr(line, RY_MEGATRON_STEP_SIGN)) {
        read_iteration(reading, line);
    } else if (strstr(line, "memory (MB) |")) {
        log->peak_bytes = fmax(log->peak_bytes, ry_log_number(line, "max allocated:", NULL) * MIB);
        log->reserved_bytes =
            fmax(log->reserved_bytes, ry_log_number(line, "max reserved:", NULL) * MIB);
    } else if (strstr(line, "saving checkpoint at iteration") ||
               strstr(line, "loss at iteration")) {
        ry_log_pause(reading, ry_log_count(line, "at iteration"));
    } else if (strstr(line, "[before the start of training step]")) {
        reading->is_starting = TRUE;
    } else {
        if (strstr(line, "... "))
            read_argument(reading, line);
        if (reading->latest)
            read_timers(reading, line, ry_log_latest(reading));
    }
}

const RyLogProducer RY_LOG_MEGATRON = {
    "Megatron",
    {RY_MEGATRON_STEP_SIGN, "memory (MB) |"},
    "iteration 20/ 100 | ... | " RY_MEGATRON_STEP_SIGN " 812.4 |",
    sizeof(State),
    .read_line = read_line,
};
