#include "review/report/check_text.h"

#include <math.h>

#include "review/answers.h"
#include "review/exchanges.h"
#include "review/floor.h"
#include "review/scheduler_request.h"
#include "run/report/run_text.h"

enum { ANSWER_INDENT = 6 };

/* A mean count that is this near a whole number is shown as one. */
#define NEARLY_WHOLE 0.05

static void append_indented(GString *out, const RyTerminal *terminal, guint indent,
                            const char *text)
{
    g_string_append_printf(out, "%*s", (int)indent, "");
    ry_text_wrap(out, terminal, indent, indent, text);
}

static void append_verdict(const RyVerdict *verdict, const RyTerminal *terminal, GString *out)
{
    RyInk ink = verdict->errors > 0 ? RY_RED : verdict->warnings > 0 ? RY_YELLOW : RY_GREEN;
    g_autofree char *status = g_ascii_strup(verdict->status, -1);
    ry_text_ink(out, terminal, ink, status);
    ry_text_wrap(g_string_append(out, "      "), terminal, RY_LABEL_WIDTH, RY_LABEL_WIDTH,
                 verdict->text);
}

static void append_exchanges(const RyTopology *topology, const RyJobResult *result,
                             const RyTerminal *terminal, GString *out)
{
    g_autoptr(GArray) rows = ry_exchanges_new(result);
    if (rows->len == 0)
        return;
    g_auto(RyTable) table = ry_table_new("llrlrrrl");
    ry_table_add(&table, "\tgroup\tranks\tcollective\tmessage\tcount\tbytes\twidest tier");
    for (guint i = 0; i < rows->len; i++) {
        const RyExchange *row = &g_array_index(rows, RyExchange, i);
        g_autofree char *from =
            g_str_equal(RY_BYTES_TEXT(row->least_bytes), RY_BYTES_TEXT(row->most_bytes))
                ? g_strdup("")
                : g_strconcat(RY_BYTES_TEXT(row->least_bytes), " to ", NULL);
        gboolean is_whole = fabs(row->count - round(row->count)) < NEARLY_WHOLE;
        g_autofree char *times = is_whole ? g_strdup(RY_COUNT_TEXT(round(row->count)))
                                          : g_strdup_printf("%.1f", row->count);
        ry_table_add(&table, "%s\t%s\t%s\t%s\t%s%s\t%s\t%s\t%s",
                     ry_account_name(ry_slot_dimension(row->kind)), ry_exchange_group(row),
                     RY_COUNT_TEXT(result->spread[row->kind].largest),
                     ry_operation_name(row->operation), from, RY_BYTES_TEXT(row->most_bytes), times,
                     RY_BYTES_TEXT(row->sent_bytes), topology->level_names[row->widest_level]);
    }
    ry_text_heading(out, terminal, "Communication",
                    "in a step: a group's count and a GPU's bytes, as means");
    ry_table_append(&table, 2, out);
}

static void append_answers(const RyTopology *topology, const RyJobResult *result,
                           const RyTerminal *terminal, GString *out)
{
    ry_text_heading(out, terminal, "Four questions", "of the plan and its placement, as simulated");
    for (guint question = 0; question < RY_QUESTIONS; question++) {
        g_auto(RyAnswer) answer = ry_answer(topology, result, question);
        ry_text_ink(out, terminal, answer.is_good ? RY_GREEN : RY_RED,
                    answer.is_good ? "  ok  " : "  !!  ");
        ry_text_wrap(out, terminal, ANSWER_INDENT, ANSWER_INDENT, answer.question);
        append_indented(out, terminal, ANSWER_INDENT, answer.text);
    }
}

static void append_request(const RyTopology *topology, const RyJob *job, const RyTerminal *terminal,
                           GString *out)
{
    g_auto(RySchedulerText) text = ry_scheduler_text(topology, job);
    ry_text_heading(out, terminal, "Ask the scheduler for", NULL);
    g_string_append_printf(out, "  Slurm: %s\n", text.slurm);
    for (char **line = text.slurm_advice; *line; line++)
        append_indented(out, terminal, 4, *line);
    g_autofree char *pods = g_strconcat("Kubernetes: ", text.kubernetes, NULL);
    ry_text_wrap(g_string_append(out, "  "), terminal, 2, 4, pods);
}

static void append_job(const RyRun *run, const RyJobResult *result, const RyTerminal *terminal,
                       GString *out)
{
    ry_run_text_title(result->job, terminal, g_string_append_c(out, '\n'));
    ry_run_text_summary(run, result, terminal, out);
    g_autofree char *bound = ry_floor_text(run, result);
    ry_run_text_labelled(out, terminal, "Floor", bound);
    ry_run_text_findings(result->findings, terminal, out);
    append_exchanges(run->setup->topology, result, terminal, out);
    append_answers(run->setup->topology, result, terminal, out);
    append_request(run->setup->topology, result->job, terminal, out);
}

static void append_audit(const RyRun *run, const RyAudit *audit, const RyTerminal *terminal,
                         GString *out)
{
    const char *job = run ? run->setup->jobs[audit->job].name : NULL;
    g_autofree char *whose = job ? g_strdup_printf(", of job '%s'", job) : g_strdup("");
    const RyJobLog *log = audit->log;
    g_autofree char *text = g_strdup_printf(
        "%s%s: %s rank%s in its rank map, %s NCCL channel line%s, and %s line%s of step times",
        log->name, whose, RY_COUNT_TEXT(log->ranks->len), ry_plural(log->ranks->len),
        RY_COUNT_TEXT(log->nccl->channels->len), ry_plural(log->nccl->channels->len),
        RY_COUNT_TEXT(log->training->reports->len), ry_plural(log->training->reports->len));
    ry_run_text_labelled(g_string_append_c(out, '\n'), terminal, "Log", text);
    ry_run_text_findings(audit->findings, terminal, out);
}

void ry_check_text(const RyVerdict *verdict, const RyRun *run, const GPtrArray *audits,
                   const RyTerminal *terminal, GString *out)
{
    append_verdict(verdict, terminal, out);
    gboolean has_ranks = FALSE;
    for (guint i = 0; i < audits->len; i++) {
        append_audit(run, audits->pdata[i], terminal, out);
        has_ranks |= ry_job_log_has_ranks(((const RyAudit *)audits->pdata[i])->log);
    }
    if (run && has_ranks)
        ry_run_text_labelled(g_string_append_c(out, '\n'), terminal, "Note",
                             "The log does not change the placement that is simulated below; "
                             "placement.rank-map does.");
    for (guint j = 0; run && j < run->setup->job_count; j++)
        append_job(run, &run->jobs[j], terminal, out);
}
