#include "sweep/report.h"

#include <math.h>

/* Such as " plan.tp=2, at 1.500 s a step". */
static void append_row_name(const RySweep *sweep, guint index, GString *out)
{
    const RySweepRow *row = ry_sweep_row(sweep, index);
    for (guint c = 0; sweep->varied[c]; c++)
        g_string_append_printf(out, " %s=%s", sweep->varied[c], row->values[c]);
    g_string_append_printf(out, ", at %s a step", RY_TIME_TEXT(row->results.step_s));
}

static void append_launch_caveat(const RySweep *sweep, RyBest best, const RyTerminal *terminal,
                                 GString *out)
{
    g_autofree char *reason =
        g_strconcat("It cannot launch. ", ry_sweep_row(sweep, best.row)->refusal, NULL);
    ry_text_wrap(out, terminal, 0, 0, reason);
    if (best.launchable == RY_NONE) {
        g_string_append(out, "No row that fits can launch.\n");
        return;
    }
    g_string_append(out, "The best that launches:");
    append_row_name(sweep, best.launchable, out);
    g_string_append_c(out, '\n');
}

static void append_lead(const RySweep *sweep, RyBest best, const RyTerminal *terminal, GString *out)
{
    guint count = sweep->rows->len;
    guint ran = 0;
    guint fitting = 0;
    for (guint i = 0; i < count; i++) {
        ran += !ry_sweep_row(sweep, i)->results.error;
        fitting += ry_sweep_row(sweep, i)->results.fits != FALSE;
    }
    g_autoptr(GString) lead = g_string_new(ran ? "No row fits in memory" : "No row ran");
    if (best.row != RY_NONE) {
        g_string_assign(lead, best.is_by_tokens ? "Most tokens per GPU:" : "Fastest:");
        append_row_name(sweep, best.row, lead);
    }
    if (sweep->shard.count > 1) {
        lead->str[0] = g_ascii_tolower(lead->str[0]);
        g_string_prepend(lead, "In this shard alone, ");
    }
    ry_text_ink(out, terminal, RY_BOLD, lead->str);
    g_string_append_c(out, '\n');
    if (best.row != best.launchable)
        append_launch_caveat(sweep, best, terminal, out);
    g_string_append_printf(out, "Of %s row%s, %s ran and %s fit in memory.\n\n",
                           RY_COUNT_TEXT(count), ry_plural(count), RY_COUNT_TEXT(ran),
                           RY_COUNT_TEXT(fitting));
}

static void add_results(RyTable *table, const RySweep *sweep, guint index, RyBest best)
{
    const RyRow *row = &ry_sweep_row(sweep, index)->results;
    if (row->error) {
        ry_table_add(table, "-\t-\t-\t-\t-\tcannot run");
        return;
    }
    /* Only a model has tokens, FLOPs and memory; a recording has none. */
    ry_table_add(table, "%s\t%s\t%s\t%s\t%s", RY_TIME_TEXT(row->step_s),
                 row->tokens_per_s > 0 ? RY_COUNT_TEXT(round(row->tokens_per_s / row->gpus)) : "-",
                 row->mfu > 0 ? RY_PERCENT_TEXT(row->mfu) : "-", RY_PERCENT_TEXT(row->bubble),
                 row->peak_gib > 0 ? ry_row_reserved_text(row).text : "-");
    const char *caveat = ry_sweep_row(sweep, index)->refusal ? ", cannot launch" : "";
    if (index == best.row || !row->fits || best.row == RY_NONE) {
        ry_table_add(table, "%s%s", index == best.row ? "best" : "does not fit", caveat);
        return;
    }
    double most = ry_sweep_merit(&ry_sweep_row(sweep, best.row)->results, best.is_by_tokens);
    ry_table_add(table, "%.1f%% %s%s", 100 * (most / ry_sweep_merit(row, best.is_by_tokens) - 1),
                 best.is_by_tokens ? "more GPU time per token" : "slower", caveat);
}

/* Each reason once, since one value often spoils many rows. */
static void append_refusals(const RySweep *sweep, const RyTerminal *terminal, GString *out)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sweep->rows->len; i++) {
        const char *reason = ry_sweep_row(sweep, i)->results.error;
        if (!reason || !g_hash_table_add(said, (char *)reason))
            continue;
        if (g_hash_table_size(said) == 1)
            ry_text_heading(out, terminal, "Why rows cannot run", NULL);
        ry_text_wrap(g_string_append(out, "  "), terminal, 2, 4, reason);
    }
}

void ry_sweep_text(const RySweep *sweep, const RyTerminal *terminal, GString *out)
{
    RyBest best = ry_sweep_best(sweep);
    append_lead(sweep, best, terminal, out);
    g_autofree char *left = g_strnfill(g_strv_length(sweep->varied), 'l');
    g_autofree char *alignment = g_strconcat(left, "rrrrrl", NULL);
    g_auto(RyTable) table = ry_table_new(alignment);
    for (char **path = sweep->varied; *path; path++)
        ry_table_add_cell(&table, *path);
    ry_table_add(&table, "step\ttokens/s/GPU\tMFU\tbubble\treserved GiB\t");
    for (guint i = 0; i < sweep->rows->len; i++) {
        for (guint c = 0; sweep->varied[c]; c++)
            ry_table_add_cell(&table, ry_sweep_row(sweep, i)->values[c]);
        add_results(&table, sweep, i, best);
    }
    ry_table_append(&table, 2, out);
    append_refusals(sweep, terminal, out);
}
