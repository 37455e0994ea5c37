#include "capacity/report/capacity_text.h"

#include <math.h>

#include "base/numbers.h"
#include "capacity/report/assumptions.h"
#include "capacity/report/conclusion.h"
#include "capacity/report/findings.h"
#include "capacity/report/parts_report.h"
#include "capacity/words.h"
#include "run/report/run_text.h"

enum { INDENT = 2 };

static char *split_of(const RyPlan *plan)
{
    const char *const names[] = {"tp", "cp", "pp", "dp", "ep"};
    const guint degrees[] = {plan->tp, plan->cp, plan->pp, plan->dp, plan->ep};
    GString *split = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (degrees[i] > 1)
            g_string_append_printf(split, "%s%s%u", split->len ? " " : "", names[i], degrees[i]);
    return g_string_free(split->len ? split : g_string_append(split, "-"), FALSE);
}

static const char *verdict(const RyCapacity *capacity, const RyOption *option)
{
    if (!option->is_within_power)
        return option->meets_deadline ? "over power" : "late, over power";
    if (!option->meets_deadline)
        return "late";
    if (capacity->goal.deadline_s == 0) {
        gboolean is_sized = capacity->alternatives->is_proposed;
        if (option == capacity->fastest.option && is_sized)
            return "fastest";
        return option == capacity->cheapest.option && (capacity->count > 1 || is_sized) ? "cheapest"
                                                                                        : "";
    }
    if (option == capacity->smallest.option)
        return "smallest";
    return option == capacity->cheapest.option ? "cheapest" : "in time";
}

static char *remarks_of(const RyCapacity *capacity, const RyOption *option)
{
    const char *const words[] = {verdict(capacity, option),
                                 ry_option_launches(option) ? "" : "cannot launch",
                                 option->is_underpriced ? "too many ports" : ""};
    GString *text = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        g_string_append_printf(text, "%s%s", text->len && *words[i] ? ", " : "", words[i]);
    return g_string_free(text, FALSE);
}

/* The cells for the plan and its MFU. */
static void add_plan_cells(RyTable *table, const RyOption *option)
{
    const RyJobResult *result = option->result;
    guint jobs = ry_option_job_count(option);
    g_autofree char *split =
        jobs > 1 ? g_strdup_printf("%u jobs", jobs) : split_of(&result->job->plan);
    ry_table_add_cell(table, split);
    ry_table_add_cell(table, jobs > 1 || result->job->model.layers == 0
                                 ? "-"
                                 : RY_PERCENT_TEXT(ry_result_mfu(result)));
}

/* Under a power budget, the cap and the power stand in for scaling and GPU-hours. */
static void add_row(RyTable *table, const RyCapacity *capacity, const RyOption *option)
{
    ry_table_add_cell(table, option->gpus ? RY_COUNT_TEXT(option->gpus) : "-");
    if (!option->run) {
        ry_table_add(table, "-\t-\t-\t-\t-\t-\t-\t-\tsee below");
        return;
    }
    add_plan_cells(table, option);
    gboolean has_budget = capacity->goal.power_w > 0;
    RyText limit = ry_units_show(RY_UNIT_POWER, option->run->setup->topology->gpu.power_w);
    g_autofree char *remarks = remarks_of(capacity, option);
    ry_table_add(table, "%s\t%s\t%.2f\t%.2f\t%s\t%s\t%s",
                 has_budget ? limit.text : RY_PERCENT_TEXT(option->scaling),
                 RY_PERCENT_TEXT(option->goodput.share), option->duration.p50_s / RY_DAY_S,
                 option->duration.p90_overall_s / RY_DAY_S,
                 has_budget ? RY_POWER_TEXT(option->bill.power_w)
                            : RY_COUNT_TEXT(round(option->bill.gpu_hours)),
                 ry_money_text(option->bill.cost).text, remarks);
}

static void append_options(const RyCapacity *capacity, const RyTerminal *terminal, GString *out)
{
    g_autofree char *first = ry_alternative_name(capacity->alternatives);
    g_auto(RyTable) table = ry_table_new(*first ? "lrlrrrrrrrl" : "rlrrrrrrrl");
    if (*first)
        ry_table_add(&table, "option");
    gboolean has_budget = capacity->goal.power_w > 0;
    ry_table_add(&table, "GPUs\tplan\tMFU\t%s\tgoodput\tP50 days\toverall P90\t%s\tcost\t",
                 has_budget ? "a GPU" : "scaling", has_budget ? "power" : "GPU-hours");
    for (guint a = 0; a < capacity->count; a++) {
        const GPtrArray *tried = capacity->alternatives[a].sizing.tried;
        g_autofree char *name = ry_alternative_name(&capacity->alternatives[a]);
        for (guint i = 0; i < tried->len; i++) {
            if (*first)
                ry_table_add_cell(&table, i == 0 ? name : "");
            add_row(&table, capacity, tried->pdata[i]);
        }
    }
    const RyOption *lead = ry_capacity_lead(capacity).option;
    g_autofree char *remark =
        g_strconcat(lead->jobs ? "with the plans as given" : "the best plan at each size",
                    lead->prices.is_illustrative ? "; costs are illustrative" : "", NULL);
    ry_text_heading(out, terminal, "Options", remark);
    ry_table_append(&table, INDENT, out);
}

static void append_warnings(const RyCapacity *capacity, RyPick pick, const RyTerminal *terminal,
                            GString *out)
{
    g_autofree char *name = ry_alternative_name(&capacity->alternatives[pick.alternative]);
    g_autoptr(GArray) findings = ry_option_findings_new(capacity, pick.option);
    for (guint i = 0; i < findings->len; i++) {
        const RyFinding *finding = &g_array_index(findings, RyFinding, i);
        if (finding->severity != RY_NOTE_FINDING)
            ry_text_paragraph(out, terminal, "%s%s%s, %s: %s", ry_gpus_text(pick.option->gpus).text,
                              *name ? " with " : "", name, finding->code, finding->message);
    }
}

/* Those of a size that is late are left out, unless it is its case's answer or cannot launch. */
static void append_other_warnings(const RyCapacity *capacity, const RyTerminal *terminal,
                                  GString *out)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < capacity->results->len; i++) {
        RyPick pick = ry_capacity_result(capacity, i);
        gboolean is_answer = pick.option == capacity->alternatives[pick.alternative].sizing.answer;
        if (pick.option != ry_capacity_lead(capacity).option &&
            (is_answer || pick.option->meets_deadline || !ry_option_launches(pick.option)))
            append_warnings(capacity, pick, terminal, lines);
    }
    if (lines->len > 0)
        ry_text_heading(out, terminal, "Warnings", "of the other options");
    g_string_append(out, lines->str);
}

static void append_failures(const RyCapacity *capacity, const RyTerminal *terminal, GString *out)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint a = 0; a < capacity->count; a++) {
        const RySizing *sizing = &capacity->alternatives[a].sizing;
        g_autofree char *name = ry_alternative_name(&capacity->alternatives[a]);
        for (guint i = 0; i < sizing->tried->len; i++) {
            const RyOption *option = sizing->tried->pdata[i];
            if (option->error)
                ry_text_paragraph(lines, terminal, "%s%s%s", name, *name ? ": " : "",
                                  option->error->message);
        }
        if (sizing->shortfall && capacity->count > 1)
            ry_text_paragraph(lines, terminal, "%s: no size is in time: %s", name,
                              sizing->shortfall);
    }
    if (lines->len > 0)
        ry_text_heading(out, terminal, "Ruled out", NULL);
    g_string_append(out, lines->str);
}

static void append_plan(const RyOption *option, const RyTerminal *terminal, GString *out)
{
    const RyJobResult *result = option->run->jobs;
    g_autofree char *remark = g_strdup_printf("on %s", ry_gpus_text(option->gpus).text);
    ry_text_heading(out, terminal, "Plan", remark);
    ry_text_paragraph(out, terminal, "%s steps of %s: %s tokens a second.",
                      RY_COUNT_TEXT(option->campaign.steps), RY_TIME_TEXT(result->step_s),
                      RY_COUNT_TEXT(round(ry_option_tokens_per_s(option))));
    ry_text_paragraph(
        out, terminal,
        "P90 is %s with failures alone, and overall, with the model's own error too, %s.",
        ry_units_show_calendar(option->duration.p90_s).text,
        ry_units_show_calendar(option->duration.p90_overall_s).text);
    g_autoptr(GString) settings = g_string_new(NULL);
    ry_case_append_settings(settings, ry_cases_at(option->chosen, 0)->settings);
    if (settings->len > 0)
        ry_text_paragraph(out, terminal, "The search chose%s", settings->str);
    if (result->job->framework.id != RY_ANY_FRAMEWORK)
        ry_text_paragraph(out, terminal,
                          ry_option_launches(option)
                              ? "It launches under %s."
                              : "It CANNOT LAUNCH under %s; the findings say why.",
                          option->run->setup->topology->profile);
}

static void append_jobs(const RyOption *fleet, const RyTerminal *terminal, GString *out)
{
    g_auto(RyTable) table = ry_table_new("lrlrrrrrrrrl");
    ry_table_add(&table, "job\tGPUs\tplan\tMFU\ttokens\tstep\tP50 days\toverall P90\tsharing\t"
                         "power\tcost\t");
    for (guint j = 0; j < fleet->jobs->len; j++) {
        const RyOption *job = fleet->jobs->pdata[j];
        ry_table_add_cell(&table, job->result->job->name);
        ry_table_add_cell(&table, RY_COUNT_TEXT(job->gpus));
        add_plan_cells(&table, job);
        ry_table_add(&table, "%s\t%s\t%.2f\t%.2f\t%+.2f\t%s\t%s\t%s",
                     ry_units_show_large(job->tokens).text, RY_TIME_TEXT(job->result->step_s),
                     job->duration.p50_s / RY_DAY_S, job->duration.p90_overall_s / RY_DAY_S,
                     fmax(job->goodput.total_s - job->alone_s, 0) / RY_DAY_S,
                     RY_POWER_TEXT(job->bill.power_w), ry_money_text(job->bill.cost).text,
                     job->meets_deadline ? "" : "late");
    }
    ry_text_heading(out, terminal, "Jobs", "sharing is the days that the others' traffic adds");
    ry_table_append(&table, INDENT, out);
}

static void append_time(const RyOption *option, const RyTerminal *terminal, GString *out)
{
    const RyCampaign *campaign = &option->campaign;
    const RyGoodput *goodput = &option->goodput;
    g_autofree char *checkpoints = g_strdup_printf(
        "one every %s", ry_units_show_calendar(campaign->interval_steps * campaign->step_s).text);
    g_autofree char *failures = g_strdup_printf("%.2f failures, one every %s", goodput->failures,
                                                ry_units_show_calendar(campaign->mtbf_s).text);
    g_autofree char *restarts = g_strdup_printf(
        "each %s + rendezvous %s + broadcast %s", ry_units_show_calendar(campaign->relaunch_s).text,
        RY_TIME_TEXT(option->startup.rendezvous_s), RY_TIME_TEXT(option->startup.broadcast_s));
    const char *const names[] = {"training", "checkpoints", "lost work", "restarts",
                                 "waiting for a node"};
    const char *const remarks[] = {"", checkpoints, failures, restarts, ""};
    g_auto(RyTable) table = ry_table_new("lrrl");
    for (RySpent kind = 0; kind < RY_SPENT_KINDS; kind++)
        if (kind != RY_SPENT_WAITING || campaign->spares != RY_NONE)
            ry_table_add(&table, "%s\t%s\t%s\t%s", names[kind],
                         ry_units_show_calendar(fmax(goodput->spent_s[kind], 0)).text,
                         RY_PERCENT_TEXT(fmax(goodput->spent_s[kind], 0) / goodput->total_s),
                         remarks[kind]);
    const char *job = option->result->job->name;
    g_autofree char *remark = job ? g_strdup_printf("for job '%s', on average", job) : NULL;
    ry_text_heading(out, terminal, "Where the time goes", remark ? remark : "on average");
    ry_table_append(&table, INDENT, out);
}

static void append_fabric(const RyOption *option, const RyTerminal *terminal, GString *out)
{
    const RyTopology *topology = option->run->setup->topology;
    RyInventory inventory = ry_setup_inventory(option->run->setup);
    g_auto(RyTable) table = ry_table_new("lrrrrl");
    ry_table_add(&table, "tier\tswitches\tports\tcables\toptics\t");
    for (guint t = 0; t < topology->tier_count; t++) {
        const RyTierParts *parts = &inventory.tiers[t];
        ry_table_add_cell(&table, topology->level_names[t + 1]);
        ry_table_add(&table, "%s\t%s\t%s\t%s", RY_COUNT_TEXT(parts->switches),
                     RY_COUNT_TEXT(parts->ports), RY_COUNT_TEXT(parts->cables),
                     RY_COUNT_TEXT(parts->optics));
        if (parts->extra_layers > 0)
            ry_table_add(&table, "in %u layers, for want of ports", 1 + parts->extra_layers);
        else
            ry_table_add_cell(&table, parts->ports > topology->radix ? "too many ports" : "");
    }
    ry_table_add(&table, "all\t%s\t\t%s\t%s\t", RY_COUNT_TEXT(inventory.switches),
                 RY_COUNT_TEXT(inventory.cables), RY_COUNT_TEXT(inventory.optics));
    g_autoptr(GString) remark = g_string_new(NULL);
    g_string_printf(remark, "%s, %s node%s", topology->name, RY_COUNT_TEXT(inventory.nodes),
                    ry_plural((double)inventory.nodes));
    if (topology->planes > 1)
        g_string_append_printf(remark, ", in %u planes", topology->planes);
    ry_text_heading(out, terminal, "Fabric", remark->str);
    ry_table_append(&table, INDENT, out);
    RyPartsList list = ry_parts_of(option->run->setup, &option->prices);
    ry_parts_text(&list, INDENT, g_string_append_c(out, '\n'));
}

static void append_bill(const RyOption *option, const RyTerminal *terminal, GString *out)
{
    const RyBill *bill = &option->bill;
    g_auto(RyTable) table = ry_table_new("lrl");
    ry_table_add(&table, "GPUs\t%s\t%s GPU-hours at %s", ry_money_text(bill->gpu_cost).text,
                 RY_COUNT_TEXT(round(bill->gpu_hours)),
                 ry_money_text(option->prices.per_gpu_hour).text);
    gboolean is_shared = bill->fabric_share < 1 - 1e-9;
    ry_table_add(&table, "fabric\t%s\tdepreciation while %s runs, on %s%sthe fabric's price of %s",
                 ry_money_text(bill->fabric_cost).text, option->jobs ? "each job" : "the job",
                 is_shared ? RY_PERCENT_TEXT(bill->fabric_share) : "", is_shared ? " of " : "",
                 ry_money_text(bill->fabric_price).text);
    ry_table_add(&table, "energy\t%s\t%s kWh at %s", ry_money_text(bill->energy_cost).text,
                 RY_COUNT_TEXT(round(bill->energy_kwh)), RY_POWER_TEXT(bill->power_w));
    ry_table_add(&table, "all\t%s\t", ry_money_text(bill->cost).text);
    ry_text_heading(out, terminal, "Cost",
                    option->prices.is_illustrative ? "at illustrative prices" : "at your prices");
    ry_table_append(&table, INDENT, out);
}

void ry_capacity_text(const RyCapacity *capacity, const RyTerminal *terminal, GString *out)
{
    g_auto(GStrv) conclusion = ry_capacity_conclusion(capacity);
    for (char **sentence = conclusion; *sentence; sentence++)
        ry_text_wrap(out, terminal, 0, INDENT, *sentence);
    const RyOption *lead = ry_capacity_lead(capacity).option;
    if (lead)
        append_options(capacity, terminal, out);
    if (lead || capacity->count > 1)
        append_failures(capacity, terminal, out);
    if (!lead)
        return;
    if (lead->jobs)
        append_jobs(lead, terminal, out);
    else
        append_plan(lead, terminal, out);
    g_autoptr(GArray) findings = ry_option_findings_new(capacity, lead);
    ry_run_text_findings(findings, terminal, out);
    append_other_warnings(capacity, terminal, out);
    for (guint j = 0; j < ry_option_job_count(lead); j++)
        append_time(ry_option_job(lead, j), terminal, out);
    append_fabric(lead, terminal, out);
    append_bill(lead, terminal, out);
    ry_text_heading(out, terminal, "Assumptions", NULL);
    g_auto(GStrv) assumptions = ry_capacity_assumptions(capacity);
    for (char **assumption = assumptions; *assumption; assumption++)
        ry_text_paragraph(out, terminal, "- %s", *assumption);
}
