#include "diagnose/report/diagnosis_text.h"

#include <math.h>
#include <string.h>

#include "diagnose/possibilities.h"
#include "diagnose/report/traces_report.h"
#include "diagnose/report/words.h"
#include "run/report/run_text.h"

enum { MOST_SPIKES = 4, LONGEST_LIST = 160, CAUSE_INDENT = 5 };

static const RyInk INKS[] = {
    [RY_RUN_SLOW] = RY_RED,      [RY_RUN_FAULTY] = RY_YELLOW, [RY_RUN_STALLING] = RY_YELLOW,
    [RY_RUN_HEALTHY] = RY_GREEN, [RY_RUN_FAST] = RY_CYAN,     [RY_RUN_UNKNOWN] = RY_BOLD};

static void append_indented(GString *out, const RyTerminal *terminal, const char *label,
                            const char *text)
{
    g_autofree char *line = g_strconcat(label, text, NULL);
    g_string_append_printf(out, "%*s", CAUSE_INDENT, "");
    ry_text_wrap(out, terminal, CAUSE_INDENT, CAUSE_INDENT, line);
}

/* The JSON has the whole list. */
static void append_list(GString *out, const RyTerminal *terminal, const char *label,
                        const char *list)
{
    if (!list || !*list)
        return;
    const char *end = strlen(list) > LONGEST_LIST ? g_strrstr_len(list, LONGEST_LIST, ",") : NULL;
    g_autofree char *start = end ? g_strdup_printf("%.*s,...", (int)(end - list), list) : NULL;
    append_indented(out, terminal, label, start ? start : list);
}

static void append_causes(const RyDiagnosis *diagnosis, const RyTerminal *terminal, GString *out)
{
    if (diagnosis->causes->len > 0)
        ry_text_heading(out, terminal, "Causes", "by what a step would gain without each");
    for (guint i = 0; i < diagnosis->causes->len; i++) {
        const RyCause *cause = &g_array_index(diagnosis->causes, RyCause, i);
        g_autofree char *ranks = ry_ranks_text(cause->ranks);
        g_string_append_printf(out, "%3u. ", i + 1);
        ry_text_ink(out, terminal, RY_BOLD, cause->code);
        if (cause->seconds > 0)
            g_string_append_printf(out, "  %s", RY_TIME_TEXT(cause->seconds));
        if (cause->seconds > 0 && diagnosis->measured_s > 0)
            g_string_append_printf(out, ", %.0f%% of the step",
                                   100 * cause->seconds / diagnosis->measured_s);
        g_string_append_c(out, '\n');
        append_indented(out, terminal, "", cause->message);
        append_list(out, terminal, "Ranks: ", ranks);
        append_list(out, terminal, "Hosts: ", cause->hosts);
        append_indented(out, terminal, "Test: ", cause->test);
    }
}

static void append_possibilities(const GArray *possibilities, const RyTerminal *terminal,
                                 GString *out)
{
    if (possibilities->len > 0)
        ry_text_heading(out, terminal, "Possibilities",
                        "each alone would cost what is unexplained");
    for (guint i = 0; i < possibilities->len; i++) {
        const RyPossibility *possibility = &g_array_index(possibilities, RyPossibility, i);
        g_autofree char *line =
            g_strdup_printf("%s (%s)", possibility->message, possibility->setting);
        ry_text_wrap(g_string_append(out, "   - "), terminal, CAUSE_INDENT, CAUSE_INDENT, line);
        append_indented(out, terminal, "Test: ", possibility->test);
    }
}

static void append_steps(const RySteady *steady, const char *producer, const RyTerminal *terminal,
                         GString *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, the median of %s step%s in %s's log", RY_TIME_TEXT(steady->step_s),
                    RY_COUNT_TEXT(steady->steps), ry_plural(steady->steps), producer);
    if (steady->warm_up_steps > 0)
        g_string_append_printf(text, ", without %s of warm-up",
                               RY_COUNT_TEXT(steady->warm_up_steps));
    if (steady->paused_steps > 0)
        g_string_append_printf(text, ", without %s beside a checkpoint or an evaluation",
                               RY_COUNT_TEXT(steady->paused_steps));
    ry_run_text_labelled(out, terminal, "Measured", text->str);
    if (isfinite(steady->drift)) {
        g_string_printf(text, "%+.1f%% from the first third of those to the last",
                        100 * steady->drift);
        ry_run_text_labelled(out, terminal, "Drift", text->str);
    }
    if (steady->spikes->len == 0)
        return;
    g_string_printf(text, "%s, adding %s to the mean step:", RY_COUNT_TEXT(steady->spikes->len),
                    RY_TIME_TEXT(steady->spike_s));
    for (guint i = 0; i < MIN(steady->spikes->len, MOST_SPIKES); i++) {
        const RyStepReport *spike = ry_step_report_at(steady->spikes, i);
        g_string_append_printf(text, "%s %s at step %u", i ? "," : "", RY_TIME_TEXT(spike->seconds),
                               spike->step);
    }
    g_string_append(text, steady->spikes->len > MOST_SPIKES ? ", ..." : "");
    ry_run_text_labelled(out, terminal, "Spikes", text->str);
}

static void append_traced_step(const RySteadyStep *step, const RyTerminal *terminal, GString *out)
{
    g_autofree char *text =
        step->number == RY_NONE
            ? g_strdup_printf("%s, all of the traces", RY_TIME_TEXT(step->seconds))
            : g_strdup_printf("%s in ProfilerStep#%u, %s", RY_TIME_TEXT(step->seconds),
                              step->number, step->count > 1 ? "the median step" : "the only one");
    ry_run_text_labelled(out, terminal, "Traced", text);
}

static void append_bytes(GString *text, const char *what, double measured, double predicted)
{
    if (measured <= 0)
        return;
    g_string_append_printf(text, "%s%.1f GiB %s", text->len ? ", " : "", measured / RY_GIB, what);
    if (predicted > 0)
        g_string_append_printf(text, " (predicted %.1f)", predicted / RY_GIB);
}

static void append_memory(const RyTrainingLog *log, const RyRun *run, const RyTerminal *terminal,
                          GString *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_bytes(text, "allocated", log->peak_bytes, run ? ry_result_peak_bytes(run->jobs) : 0);
    append_bytes(text, "reserved", log->reserved_bytes,
                 run ? ry_result_memory(run->jobs)->reserved : 0);
    if (text->len > 0)
        ry_run_text_labelled(out, terminal, "Memory", text->str);
}

void ry_diagnosis_text(const RyDiagnosis *diagnosis, const RyTerminal *terminal, GString *out)
{
    g_autofree char *status = g_ascii_strup(ry_diagnosis_status(diagnosis), -1);
    g_autofree char *conclusion = ry_diagnosis_conclusion(diagnosis);
    ry_text_ink(out, terminal, INKS[ry_diagnosis_health(diagnosis)], status);
    g_string_append_printf(out, "%*s", RY_LABEL_WIDTH - (int)strlen(status), "");
    ry_text_wrap(out, terminal, RY_LABEL_WIDTH, RY_LABEL_WIDTH, conclusion);
    append_causes(diagnosis, terminal, out);
    append_possibilities(diagnosis->possibilities, terminal, out);
    if (diagnosis->traces)
        ry_traces_text(diagnosis->traces, terminal, out);
    if (diagnosis->traces || diagnosis->steady || diagnosis->run || diagnosis->notes->len > 0)
        g_string_append_c(out, '\n');
    if (diagnosis->steady)
        append_steps(diagnosis->steady, diagnosis->log->training->producer, terminal, out);
    if (diagnosis->traces)
        append_traced_step(&diagnosis->traces->job.step, terminal, out);
    if (diagnosis->log)
        append_memory(diagnosis->log->training, diagnosis->run, terminal, out);
    if (diagnosis->run)
        ry_run_text_title(diagnosis->run->jobs->job, terminal, out);
    for (guint i = 0; i < diagnosis->notes->len; i++)
        ry_run_text_labelled(out, terminal, "Note", diagnosis->notes->pdata[i]);
}
