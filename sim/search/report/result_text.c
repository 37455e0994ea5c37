#include "search/report/result_text.h"

#include <string.h>

#include "run/report/megatron.h"
#include "run/report/run_text.h"
#include "search/report/explanation.h"
#include "search/report/notes.h"
#include "search/report/plan_name.h"
#include "series/row.h"

enum { MOST_FRONTIER_ROWS = 8 };

static void append_paragraph(GString *out, const RyTerminal *terminal, const char *text)
{
    ry_text_wrap(g_string_append(out, "  "), terminal, 2, 2, text);
}

/* Lines are continued as a shell's are, and break only between words (char *). */
static void append_words(GString *out, const RyTerminal *terminal, const GPtrArray *words)
{
    gsize column = 0;
    for (guint i = 0; i < words->len; i++) {
        gsize length = strlen(words->pdata[i]);
        if (column > 0 && column + length + 3 > terminal->width) {
            g_string_append(out, " \\\n");
            column = 0;
        }
        g_string_append_printf(out, "%s%s", column ? " " : "  ", (char *)words->pdata[i]);
        column += length + (column ? 1 : 2);
    }
    g_string_append_c(out, '\n');
}

static const RyTried *winner_of(const RySearchResult *result)
{
    return ry_found_winner(&result->found);
}

/* `tried` may be NULL. */
static void add_plan_row(RyTable *table, const RySearchResult *result, const char *label,
                         const RyTried *tried)
{
    if (!tried)
        return;
    RyRow row = ry_row_of(tried->run);
    g_autofree char *name = ry_plan_name(result->search->space, &tried->point);
    ry_table_add(table, "%s\t%s\t%s\t%+.1f%%\t%s\t%s", label, name, RY_TIME_TEXT(tried->step_s),
                 100 * (tried->step_s / winner_of(result)->step_s - 1),
                 ry_result_mfu(tried->run->jobs) > 0
                     ? RY_PERCENT_TEXT(ry_result_mfu(tried->run->jobs))
                     : "-",
                 ry_row_reserved_text(&row).text);
}

static void append_best(const RySearchResult *result, const RyTerminal *terminal, GString *out)
{
    const GPtrArray *best = ry_search_result_best(result);
    ry_text_heading(out, terminal, "Best plans", "the fastest of each split and schedule");
    g_auto(RyTable) table = ry_table_new("llrrrr");
    ry_table_add(&table, "\tplan\tstep\t\tMFU\treserved GiB");
    for (guint i = 0; i < best->len; i++)
        add_plan_row(&table, result, RY_COUNT_TEXT(i + 1), best->pdata[i]);
    add_plan_row(&table, result, "safer", result->found.standings.safer);
    add_plan_row(&table, result, "rule of thumb", result->rule_of_thumb);
    ry_table_append(&table, 2, out);
    append_paragraph(out, terminal,
                     RY_PLAN_NAME_KEY " The rule of thumb is tp = a node's GPUs, pp as small as "
                                      "memory allows, and the rest dp.");
}

static void append_frontier(const RySearchResult *result, const RyTerminal *terminal, GString *out)
{
    ry_text_heading(out, terminal, "Time against memory",
                    result->request.budgets && !result->found.was_stopped
                        ? "among the plans simulated, with the fastest in each smaller budget"
                        : "among the plans simulated; --frontier N searches smaller budgets");
    g_auto(RyTable) table = ry_table_new("rrrl");
    ry_table_add(&table, "peak GiB\tstep\t\tplan");
    guint count = result->frontier->len;
    guint rows = result->request.budgets ? count : MIN(count, MOST_FRONTIER_ROWS);
    for (guint row = 0; row < rows; row++) {
        const RyTried *tried = result->frontier->pdata[row * (count - 1) / MAX(rows - 1, 1)];
        g_autofree char *name = ry_plan_name(result->search->space, &tried->point);
        ry_table_add(&table, "%.1f\t%s\t%+.1f%%\t%s", tried->peak_bytes / RY_GIB,
                     RY_TIME_TEXT(tried->step_s),
                     100 * (tried->step_s / winner_of(result)->step_s - 1), name);
    }
    ry_table_append(&table, 2, out);
}

static void append_launch(const RySearchResult *result, const RyTerminal *terminal, GString *out)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    ry_space_add_case(result->search->space, &winner_of(result)->point, cases);
    const GArray *settings = ry_cases_at(cases, 0)->settings;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < settings->len; i++) {
        const RyAssignment *setting = &g_array_index(settings, RyAssignment, i);
        g_ptr_array_add(words, ry_text_set_option(setting->path, setting->value));
    }
    if (words->len > 0) {
        ry_text_heading(out, terminal, "Its settings", "to add to 'railyard run' or 'check'");
        append_words(out, terminal, words);
    }
    const RyJob *job = winner_of(result)->run->jobs->job;
    if (job->framework.id == RY_TORCHTITAN)
        append_paragraph(out, terminal, "--emit torchtitan writes its command line.");
    if (job->framework.id != RY_MEGATRON && job->framework.id != RY_ANY_FRAMEWORK)
        return;
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
    ry_megatron_translate(job, flags, caveats);
    ry_text_heading(out, terminal, "Megatron flags",
                    "beside the model's own; --emit megatron-script writes a whole launch");
    append_words(out, terminal, flags);
    for (guint i = 0; i < caveats->len; i++)
        append_paragraph(out, terminal, caveats->pdata[i]);
}

static void append_space(const RySearchResult *result, const RyTerminal *terminal, GString *out)
{
    const RySearch *search = result->search;
    const RySpace *space = search->space;
    g_autoptr(GString) open = g_string_new(NULL);
    g_autoptr(GString) fixed = g_string_new(NULL);
    for (RyKnob knob = 0; knob < RY_KNOBS; knob++) {
        const char *name = strchr(ry_knob_path(knob), '.') + 1;
        g_autofree char *value = ry_space_text(space, &space->start, knob);
        if (space->is_open[knob])
            g_string_append_printf(open, "%s%s", open->len ? ", " : "", name);
        else if (value && ry_space_has(space, knob))
            g_string_append_printf(fixed, "%s%s=%s", fixed->len ? ", " : "", name, value);
    }
    if (!space->job->plan.wants_sequence_parallel)
        g_string_append_printf(fixed, "%ssequence-parallel=false", fixed->len ? ", " : "");
    ry_text_heading(out, terminal, "Searched", NULL);
    g_autofree char *text = g_strdup_printf(
        "Open: %s. Fixed: %s. Simulated: %s plan%s.%s%s", open->len ? open->str : "nothing",
        fixed->len ? fixed->str : "nothing", RY_COUNT_TEXT(search->tried->len),
        ry_plural(search->tried->len), search->refusal ? " Some could not be simulated: " : "",
        search->refusal ? search->refusal->message : "");
    append_paragraph(out, terminal, text);
    if (!space->offloads && space->is_open[RY_KNOB_OFFLOAD_OPTIMIZER])
        append_paragraph(out, terminal,
                         "Offload over PCIe was left out, since a plan fits without it; --set "
                         "plan.offload-optimizer=auto searches it too.");
}

static void append_lead(const RySearchResult *result, const RyTerminal *terminal, GString *out)
{
    const RyTried *winner = winner_of(result);
    const RyJob *job = winner->run->jobs->job;
    g_autofree char *name = ry_plan_name(result->search->space, &winner->point);
    g_autofree char *lead =
        g_strdup_printf("Fastest: %s, at %s a step", name, RY_TIME_TEXT(winner->step_s));
    ry_text_ink(out, terminal, RY_BOLD, lead);
    gboolean is_restricted = !result->found.standings.query.filter.any_plan &&
                             job->framework.id != RY_ANY_FRAMEWORK &&
                             winner->run->jobs->refusals->len == 0;
    g_autofree char *scope = g_strdup_printf("Of the plans searched%s%s, none",
                                             is_restricted ? ", which launch under " : "",
                                             is_restricted ? job->topology->profile : "");
    g_autofree char *explanation = ry_explanation_new(result);
    g_autofree char *text =
        result->found.gap > 0
            ? g_strdup_printf("%s could save more than %s of that (the gap). %s", scope,
                              RY_PERCENT_TEXT(result->found.gap), explanation)
            : g_strdup_printf("%s is faster. %s", scope, explanation);
    ry_text_wrap(g_string_append_c(out, '\n'), terminal, 0, 0, g_strchomp(text));
}

void ry_search_result_text(const RySearchResult *result, const RyTerminal *terminal, GString *out)
{
    if (!winner_of(result)) {
        g_autofree char *explanation = ry_explanation_new(result);
        ry_text_wrap(out, terminal, 0, 0, explanation);
        append_space(result, terminal, out);
        return;
    }
    append_lead(result, terminal, out);
    append_best(result, terminal, out);
    append_frontier(result, terminal, out);
    g_autoptr(GArray) findings = ry_search_notes_new(result);
    const GArray *own = winner_of(result)->run->jobs->findings;
    for (guint i = 0; i < own->len; i++) {
        const RyFinding *finding = &g_array_index(own, RyFinding, i);
        ry_findings_add(findings, finding->code, finding->severity, "%s", finding->message);
    }
    ry_run_text_findings(findings, terminal, out);
    append_launch(result, terminal, out);
    append_space(result, terminal, out);
}
