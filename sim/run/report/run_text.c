#include "run/report/run_text.h"

#include <string.h>

#include "run/confidence.h"
#include "run/finding.h"
#include "run/report/timeline.h"

enum { BAR_CELLS = 40 };

/* A share of the step below which a line is not worth its room. */
#define VISIBLE 5e-4
/* A share of a link's traffic below which it would print as 0%. */
#define VISIBLE_TRAFFIC 0.005

void ry_run_text_labelled(GString *out, const RyTerminal *terminal, const char *label,
                          const char *text)
{
    ry_text_ink(out, terminal, RY_BOLD, label);
    g_string_append_printf(out, "%*s", RY_LABEL_WIDTH - (int)strlen(label), "");
    ry_text_wrap(out, terminal, RY_LABEL_WIDTH, RY_LABEL_WIDTH, text);
}

static void append_choices(const RyJob *job, GString *text)
{
    const RyPlan *plan = &job->plan;
    g_string_append_printf(text, "tp %u", plan->tp);
    if (plan->cp > 1)
        g_string_append_printf(text, " x cp %u", plan->cp);
    g_string_append_printf(text, " x pp %u x dp %u", plan->pp, plan->dp);
    if (job->model.moe.experts > 0)
        g_string_append_printf(text, ", experts ep %u x etp %u by %s", plan->ep, plan->etp,
                               ry_choice_word(RY_PLAN_DISPATCHER, plan->dispatcher).text);
    g_string_append_printf(text, "; %s", plan->schedule->name);
    if (plan->chunks > 1)
        g_string_append_printf(text, " with %u chunks", plan->chunks);
    g_string_append_printf(text, ", %s microbatch%s of %u", RY_COUNT_TEXT(plan->microbatches),
                           plan->microbatches == 1 ? "" : "es", plan->micro_batch);
    if (job->model.layers > 0)
        g_string_append_printf(text, " x %s tokens", RY_COUNT_TEXT(job->model.seq));
    g_string_append_printf(text, "; zero %u", plan->zero);
    if (plan->recompute == RY_RECOMPUTE_MODULES) {
        g_autofree char *modules =
            ry_choices_text(ry_setting_spec(RY_PLAN_RECOMPUTE_MODULES), plan->recompute_modules);
        g_string_append_printf(text, ", recompute of %s", modules);
    } else if (plan->recompute != RY_RECOMPUTE_NONE)
        g_string_append_printf(text, ", %s recompute",
                               ry_choice_word(RY_PLAN_RECOMPUTE, plan->recompute).text);
    if (plan->recompute == RY_RECOMPUTE_FULL && plan->recompute_layers > 0)
        g_string_append_printf(text, " of %u layer%s a chunk", plan->recompute_layers,
                               ry_plural(plan->recompute_layers));
    if (plan->offload_layers > 0)
        g_string_append_printf(text, ", %u layer%s offloaded", plan->offload_layers,
                               ry_plural(plan->offload_layers));
    const struct {
        gboolean is_on;
        const char *name;
    } options[] = {{plan->sequence_parallel, "sequence-parallel"},
                   {plan->dp_overlap, "dp-overlap"},
                   {plan->tp_overlap, "tp-overlap"},
                   {plan->moe_overlap, "moe-overlap"},
                   {plan->offloads_optimizer, "offload-optimizer"},
                   {plan->parameter_server, "parameter server"}};
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].is_on)
            g_string_append_printf(text, ", %s", options[i].name);
}

static void append_plan(const RyJob *job, GString *text)
{
    RyText policy = ry_choice_word(RY_PLACEMENT_POLICY, job->placement->request.policy);
    const char *placed = job->placement->request.rank_map ? "placed by rank map" : policy.text;
    if (job->model.recording) {
        g_string_append_printf(text, "as recorded; %s", placed);
        return;
    }
    append_choices(job, text);
    g_string_append_printf(text, "; %s, %s", placed, job->plan.order_text);
}

void ry_run_text_title(const RyJob *job, const RyTerminal *terminal, GString *out)
{
    const RyTopology *topology = job->topology;
    g_autoptr(GString) text = g_string_new(NULL);
    if (job->name)
        g_string_append_printf(text, "'%s': ", job->name);
    g_string_append(text, job->model.name);
    if (job->model.layers > 0)
        g_string_append_printf(text, " (%s, %s)",
                               ry_units_show_large(ry_model_parameters(&job->model)).text,
                               ry_choice_word(RY_TRAINING_PRECISION, job->model.precision).text);
    g_string_append_printf(text, " on %s x %s; topology %s, profile %s",
                           RY_COUNT_TEXT(job->plan.gpus), topology->gpu.name, topology->name,
                           topology->profile);
    ry_run_text_labelled(out, terminal, "Job", text->str);
    append_plan(job, g_string_truncate(text, 0));
    ry_run_text_labelled(out, terminal, "Plan", text->str);
}

static void append_launch(const RyJobResult *result, const RyTerminal *terminal, GString *out)
{
    const RyFramework *framework = &result->job->framework;
    if (framework->id == RY_ANY_FRAMEWORK)
        return;
    g_autofree char *text =
        g_strdup_printf(result->refusals->len ? "CANNOT LAUNCH under %s; the findings say why"
                                              : "launches under %s",
                        ry_framework_name(framework));
    ry_run_text_labelled(out, terminal, "Launch", text);
}

void ry_run_text_summary(const RyRun *run, const RyJobResult *result, const RyTerminal *terminal,
                         GString *out)
{
    const RyJob *job = result->job;
    g_autoptr(GString) text = g_string_new(RY_TIME_TEXT(result->step_s));
    if (result->alone_s > 0)
        g_string_append_printf(text, " (%s alone)", RY_TIME_TEXT(result->alone_s));
    if (job->model.seq > 0)
        g_string_append_printf(
            text, ", %s tokens/s",
            ry_units_show_large(ry_job_tokens_per_step(job) / result->step_s).text);
    if (job->model.layers > 0)
        g_string_append_printf(text, ", %.0f TFLOP/s per GPU, MFU %s",
                               ry_result_flops_per_gpu(result) / 1e12,
                               RY_PERCENT_TEXT(ry_result_mfu(result)));
    ry_run_text_labelled(g_string_append_c(out, '\n'), terminal, "Step", text->str);

    if (ry_confidence_is_known(job)) {
        RyBand bounds_s = ry_confidence_expected(run->setup, result);
        g_string_printf(text, "%s to %s, as for %.0f%% of such runs left out of the fit",
                        RY_TIME_TEXT(bounds_s.low), RY_TIME_TEXT(bounds_s.high),
                        100 * RY_CONFIDENCE);
        ry_run_text_labelled(out, terminal, "Expect", text->str);
    }
    const RyTrials *trials = &run->trials;
    if (trials->count > 0 && result == run->jobs) {
        g_string_printf(text, "over %u seeds: mean %s +/- %s (95%% confidence), P50 %s, P99 %s",
                        trials->count, RY_TIME_TEXT(trials->mean_s), RY_TIME_TEXT(trials->margin_s),
                        RY_TIME_TEXT(trials->p50_s), RY_TIME_TEXT(trials->p99_s));
        ry_run_text_labelled(out, terminal, "Trials", text->str);
    }
    if (job->model.recording)
        return;
    g_string_printf(text, "%s of the step, %s of the busy time",
                    RY_PERCENT_TEXT(ry_result_bubble_of_step(result)),
                    RY_PERCENT_TEXT(ry_result_bubble_of_busy(result)));
    ry_run_text_labelled(out, terminal, "Bubble", text->str);
    if (job->model.layers == 0)
        return;
    const RyMemory *memory = ry_result_memory(result);
    g_string_printf(text, "%s: %.1f of %.1f GiB reserved on stage %u",
                    result->fits ? "fits" : "does not fit", memory->reserved / RY_GIB,
                    ry_result_budget_bytes(result) / RY_GIB, result->fullest_stage);
    for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++)
        g_string_append_printf(text, "%s%s %.1f", use ? ", " : " (", RY_MEMORY_NAMES[use],
                               memory->bytes[use] / RY_GIB);
    g_string_append_printf(text, ", gaps %.1f)", (memory->reserved - memory->peak) / RY_GIB);
    ry_run_text_labelled(out, terminal, "Memory", text->str);
    append_launch(result, terminal, out);
}

static void append_breakdown(const RyJobResult *result, const RyTerminal *terminal, GString *out)
{
    ry_text_heading(out, terminal, "Where the time goes",
                    "mean over GPUs; a dimension is time spent waiting for it");
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++) {
        double share = result->time_s[account] / result->step_s;
        if (share < VISIBLE)
            continue;
        g_string_append_printf(out, "  %-9s %9s %6s ", ry_account_name(account),
                               RY_TIME_TEXT(result->time_s[account]), RY_PERCENT_TEXT(share));
        RyInk ink = account <= RY_TIME_OPTIMIZER                          ? RY_GREEN
                    : account >= RY_TIME_TP && account <= RY_TIME_OFFLOAD ? RY_RED
                                                                          : RY_YELLOW;
        ry_text_bar(out, terminal, ink, share, BAR_CELLS);
        g_string_append_c(out, '\n');
    }
}

static void append_link_rows(const RyRun *run, RyTable *table)
{
    const char *const names[] = {"links busy, mean", "at peak"};
    for (gsize row = 0; row < G_N_ELEMENTS(names); row++) {
        ry_table_add(table, "%s\t", names[row]);
        for (guint level = 0; level <= run->setup->topology->tier_count; level++) {
            const RyLevelUse *use = &run->levels[level];
            ry_table_add_cell(
                table, use->links > 0 ? RY_PERCENT_TEXT(row == 0 ? use->mean : use->peak) : "-");
        }
    }
}

static void append_traffic(const RyRun *run, const RyJobResult *result, const RyTerminal *terminal,
                           GString *out)
{
    const RyTopology *topology = run->setup->topology;
    if (run->hot_links->len == 0)
        return;
    g_autofree char *alignment = g_strnfill(topology->tier_count + 3, 'r');
    *alignment = 'l';
    g_auto(RyTable) table = ry_table_new(alignment);
    ry_table_add(&table, "\ttotal");
    for (guint level = 0; level <= topology->tier_count; level++)
        ry_table_add_cell(&table, topology->level_names[level]);
    RY_FOR_DIMENSIONS (dimension) {
        if (ry_result_sent(result, dimension) == 0)
            continue;
        ry_table_add(&table, "%s\t%s", ry_account_name(dimension),
                     RY_BYTES_TEXT(ry_result_sent(result, dimension)));
        for (guint level = 0; level <= topology->tier_count; level++)
            ry_table_add_cell(&table, result->sent[dimension][level] > 0
                                          ? RY_BYTES_TEXT(result->sent[dimension][level])
                                          : "-");
    }
    append_link_rows(run, &table);
    ry_text_heading(out, terminal, "Traffic",
                    "sent by a GPU in a step, by the highest tier reached");
    ry_table_append(&table, 2, out);
}

static void append_alike(GString *text, guint alike)
{
    if (alike > 1)
        g_string_append_printf(text, " (one of %s alike)", RY_COUNT_TEXT(alike));
}

static void append_hottest(const RyRun *run, const RyTerminal *terminal, GString *out)
{
    const RyHotLink *link = &g_array_index(run->hot_links, RyHotLink, 0);
    g_autoptr(GString) text = g_string_new(link->name);
    append_alike(text, link->alike);
    g_string_append_printf(text, ", %s busy with", RY_PERCENT_TEXT(link->mean));
    for (guint i = 0; i < link->users->len; i++) {
        const RyLinkUser *user = &g_array_index(link->users, RyLinkUser, i);
        const char *job = run->setup->jobs[user->job].name;
        if (user->share >= VISIBLE_TRAFFIC)
            g_string_append_printf(text, "%s %s%s%s %.0f%%", i ? "," : "", job ? job : "",
                                   job ? " " : "", ry_account_name(user->dimension),
                                   100 * user->share);
    }
    ry_run_text_labelled(out, terminal, "Hottest", text->str);
}

static void append_critical_path(const RyJobResult *result, const RyTerminal *terminal,
                                 GString *out)
{
    const RyCriticalPath *path = &result->path;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "path is compute %s",
                           RY_PERCENT_TEXT(path->work_s / result->step_s));
    RY_FOR_TRANSFERS (dimension)
        if (path->transfer_s[dimension] / result->step_s >= VISIBLE)
            g_string_append_printf(text, ", %s %s", ry_account_name(dimension),
                                   RY_PERCENT_TEXT(path->transfer_s[dimension] / result->step_s));
    if (path->ranks->len > 0) {
        const RyCulprit *rank = &g_array_index(path->ranks, RyCulprit, 0);
        g_string_append_printf(text, "; most on rank %u", rank->rank);
        if (!result->job->model.recording)
            g_string_append_printf(text, " in stage %u",
                                   ry_plan_coordinates(&result->job->plan, rank->rank).pp);
        append_alike(text, rank->alike);
    }
    if (path->links->len > 0)
        g_string_append_printf(text, " and link %s", g_array_index(path->links, RyCulprit, 0).link);
    ry_run_text_labelled(out, terminal, "Critical", text->str);
}

void ry_run_text_findings(const GArray *findings, const RyTerminal *terminal, GString *out)
{
    static const RyInk INKS[] = {RY_RED, RY_YELLOW, RY_FAINT};
    ry_text_heading(out, terminal, "Findings", findings->len ? NULL : "none");
    for (guint i = 0; i < findings->len; i++) {
        const RyFinding *finding = &g_array_index(findings, RyFinding, i);
        g_autofree char *head =
            g_strdup_printf("  %s %s: ", ry_severity_name(finding->severity), finding->code);
        ry_text_ink(out, terminal, INKS[finding->severity], head);
        ry_text_wrap(out, terminal, (guint)strlen(head), 4, finding->message);
    }
}

void ry_run_text(const RyRun *run, const RyTerminal *terminal, GString *out)
{
    const char *title = run->setup->jobs->title;
    if (title)
        ry_run_text_labelled(out, terminal, "Scenario", title);
    for (guint j = 0; j < run->setup->job_count; j++) {
        const RyJobResult *result = &run->jobs[j];
        g_string_append(out, j > 0 ? "\n" : "");
        ry_run_text_title(result->job, terminal, out);
        ry_run_text_summary(run, result, terminal, out);
        append_breakdown(result, terminal, out);
        ry_timeline_text(run, j, terminal, out);
        append_traffic(run, result, terminal, out);
        g_string_append_c(out, '\n');
        if (run->hot_links->len > 0)
            append_hottest(run, terminal, out);
        append_critical_path(result, terminal, out);
        ry_run_text_findings(result->findings, terminal, out);
    }
}
