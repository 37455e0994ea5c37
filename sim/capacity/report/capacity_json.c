#include "capacity/report/capacity_json.h"

#include <math.h>

#include "base/numbers.h"
#include "capacity/report/assumptions.h"
#include "capacity/report/conclusion.h"
#include "capacity/report/findings.h"
#include "capacity/report/parts_report.h"
#include "describe/describe.h"
#include "run/report/run_json.h"
#include "series/series_json.h"

static const char *const SPENT_KEYS[RY_SPENT_KINDS] = {"training", "checkpoints", "lost_work",
                                                       "restarts", "waiting"};

static void add_sentences(JsonObject *parent, const char *name, GStrv sentences)
{
    JsonArray *array = ry_json_array(parent, name);
    for (char **sentence = sentences; *sentence; sentence++)
        json_array_add_string_element(array, *sentence);
}

static void add_outcome(JsonObject *entry, const RyOption *option)
{
    JsonObject *days = ry_json_object(entry, "days");
    ry_json_number(days, "p50", option->duration.p50_s / RY_DAY_S);
    ry_json_number(days, "p90", option->duration.p90_s / RY_DAY_S);
    ry_json_number(days, "mean", option->goodput.total_s / RY_DAY_S);
    ry_json_number(days, "p90_overall", option->duration.p90_overall_s / RY_DAY_S);
    ry_json_number(entry, "goodput", option->goodput.share);
    if (option->scaling > 0)
        ry_json_number(entry, "scaling_efficiency", option->scaling);
    ry_json_number(entry, "gpu_hours", option->bill.gpu_hours);
    ry_json_number(entry, "cost", option->bill.cost);
    ry_json_number(entry, "power_w", option->bill.power_w);
}

static void add_summary(JsonObject *entry, const RyOption *option)
{
    json_object_set_boolean_member(entry, "meets_deadline", option->meets_deadline);
    json_object_set_boolean_member(entry, "within_power", option->is_within_power);
    if (!option->run)
        return;
    add_outcome(entry, option);
    json_object_set_boolean_member(entry, "illustrative_prices", option->prices.is_illustrative);
    if (option->cap_w > 0)
        ry_json_number(entry, "power_cap_w", option->cap_w);
}

static void add_operations(JsonObject *entry, const RyOption *option)
{
    const RyCampaign *campaign = &option->campaign;
    JsonObject *shares = ry_json_object(entry, "time_shares");
    for (RySpent kind = 0; kind < RY_SPENT_KINDS; kind++)
        ry_json_number(shares, SPENT_KEYS[kind],
                       option->goodput.spent_s[kind] / option->goodput.total_s);
    JsonObject *operations = ry_json_object(entry, "operations");
    guint needed = ry_campaign_spares_needed(campaign);
    ry_json_number(operations, "steps", campaign->steps);
    ry_json_number(operations, "job_mtbf_s", campaign->mtbf_s);
    ry_json_number(operations, "failures", option->goodput.failures);
    ry_json_number(operations, "checkpoint_interval_s",
                   campaign->interval_steps * campaign->step_s);
    ry_json_number(operations, "rendezvous_s", option->startup.rendezvous_s);
    ry_json_number(operations, "broadcast_s", option->startup.broadcast_s);
    ry_json_number(operations, "spares_needed", needed == RY_NONE ? (double)NAN : needed);
    ry_json_number(operations, "restart_time_s", campaign->relaunch_s);
}

static void add_bill(JsonObject *entry, const RyBill *bill)
{
    ry_json_number(entry, "energy_kwh", bill->energy_kwh);
    JsonObject *costs = ry_json_object(entry, "costs");
    ry_json_number(costs, "gpus", bill->gpu_cost);
    ry_json_number(costs, "fabric", bill->fabric_cost);
    ry_json_number(costs, "energy", bill->energy_cost);
    ry_json_number(entry, "fabric_price", bill->fabric_price);
    ry_json_number(entry, "fabric_share", bill->fabric_share);
}

static void add_fabric(JsonObject *entry, const RyOption *option)
{
    const RySetup *setup = option->run->setup;
    ry_inventory_json(entry, setup);
    ry_json_number(entry, "planes", setup->topology->planes);
    RyPartsList parts = ry_parts_of(setup, &option->prices);
    ry_parts_json(entry, &parts);
}

static void add_job(JsonObject *entry, const RyOption *job)
{
    ry_json_number(entry, "tokens", job->tokens);
    json_object_set_boolean_member(entry, "meets_deadline", job->meets_deadline);
    add_outcome(entry, job);
    ry_json_number(entry, "alone_mean_days", job->alone_s / RY_DAY_S);
    add_operations(entry, job);
    add_bill(entry, &job->bill);
}

/* Into the run's own `jobs`. */
static void add_jobs(JsonObject *entry, const RyOption *fleet)
{
    ry_json_text(entry, "last_job", fleet->result->job->name);
    for (guint j = 0; j < fleet->jobs->len; j++)
        add_job(json_array_get_object_element(ry_member_array(entry, "jobs"), j),
                fleet->jobs->pdata[j]);
}

/* Added to the case's own settings, these repeat the option's run. */
static void add_chosen(JsonObject *settings, const RyOption *option, gboolean with_size)
{
    if (with_size && option->gpus > 0)
        ry_json_text(settings, "plan.gpus", ry_units_exact(RY_UNIT_COUNT, option->gpus).text);
    if (option->chosen)
        ry_series_add_assignments(settings, ry_cases_at(option->chosen, 0)->settings);
}

static void add_figures(JsonObject *entry, const RyOption *option)
{
    ry_json_number(entry, "gpus", option->gpus);
    add_chosen(ry_json_object(entry, "settings"), option, !option->jobs);
    if (option->run) {
        ry_json_number(entry, "step_time_s", option->run->jobs->step_s);
        ry_json_number(entry, "tokens_per_s", ry_option_tokens_per_s(option));
        ry_json_number(entry, "mfu", ry_result_mfu(option->run->jobs));
    } else {
        ry_json_text(entry, "error", option->error->message);
    }
    add_summary(entry, option);
}

static void add_other_batch(JsonObject *entry, const RyOption *other)
{
    guint64 batch = other->run->jobs->job->plan.global_batch;
    ry_json_number(entry, "global_batch", (double)batch);
    add_figures(entry, other);
    ry_json_text(json_object_get_object_member(entry, "settings"), "training.global-batch",
                 ry_units_exact(RY_UNIT_COUNT, (double)batch).text);
}

static void add_caveats(JsonObject *entry, const RyCapacity *capacity, const RyOption *option)
{
    if (!option->run)
        return;
    ry_launch_json(entry, ry_option_least_launchable(option));
    g_autoptr(GArray) findings = ry_option_findings_new(capacity, option);
    ry_findings_json(entry, findings);
    if (option->safer)
        add_figures(ry_json_object(entry, "safer"), option->safer);
    if (capacity->other_batch && option == ry_capacity_lead(capacity).option)
        add_other_batch(ry_json_object(entry, "nearby_batch"), capacity->other_batch);
}

static void add_size(JsonObject *entry, const RyCapacity *capacity, const RyOption *option)
{
    add_figures(entry, option);
    add_caveats(entry, capacity, option);
}

static JsonObject *option_json(const RyCapacity *capacity, const RyAlternative *alternative)
{
    const RySizing *sizing = &alternative->sizing;
    const RyOption *option = sizing->answer;
    JsonObject *entry = ry_series_entry(alternative->one, option->run, option->error);
    add_chosen(json_object_get_object_member(entry, "settings"), option, alternative->is_proposed);
    g_autofree char *name = ry_alternative_name(alternative);
    ry_json_text(entry, "name", name);
    add_summary(entry, option);
    if (sizing->shortfall)
        ry_json_text(entry, "shortfall", sizing->shortfall);
    if (option->run) {
        add_operations(entry, option);
        add_bill(entry, &option->bill);
        ry_json_number(entry, "gpus", option->gpus);
        ry_json_number(entry, "gpu_hour_price", option->prices.per_gpu_hour);
        add_fabric(entry, option);
    }
    if (option->jobs)
        add_jobs(entry, option);
    add_caveats(entry, capacity, option);
    JsonArray *sizes =
        alternative->is_proposed && option->gpus > 0 ? ry_json_array(entry, "sizes") : NULL;
    for (guint i = 0; sizes && i < sizing->tried->len; i++)
        add_size(ry_json_element(sizes), capacity, sizing->tried->pdata[i]);
    return entry;
}

static void add_pick(JsonObject *document, const char *name, const RyCapacity *capacity,
                     RyPick pick)
{
    if (!pick.option) {
        json_object_set_null_member(document, name);
        return;
    }
    JsonObject *entry = ry_json_object(document, name);
    ry_json_number(entry, "option", pick.alternative);
    add_size(entry, capacity, pick.option);
}

static void add_as_given(JsonObject *document, const RyCapacity *capacity)
{
    if (!ry_capacity_is_replanned(capacity))
        return;
    JsonObject *entry = ry_json_object(document, "as_given");
    add_figures(entry, capacity->as_given);
    if (capacity->as_given->run)
        ry_launch_json(entry, capacity->as_given->result);
}

JsonObject *ry_capacity_json(const RyCapacity *capacity)
{
    JsonObject *document = ry_json_document();
    double deadline_s = capacity->goal.deadline_s;
    double tokens = ry_capacity_tokens(capacity);
    double power_w = capacity->goal.power_w;
    ry_json_number(document, "tokens", tokens > 0 ? tokens : (double)NAN);
    ry_json_number(document, "deadline_days", deadline_s > 0 ? deadline_s / RY_DAY_S : (double)NAN);
    ry_json_number(document, "power_budget_w", power_w > 0 ? power_w : (double)NAN);
    g_auto(GStrv) conclusion = ry_capacity_conclusion(capacity);
    g_autofree char *paragraph = g_strjoinv(" ", conclusion);
    ry_json_text(document, "conclusion", paragraph);
    json_object_set_boolean_member(document, "stopped", capacity->was_stopped);
    add_pick(document, "smallest", capacity, capacity->smallest);
    add_pick(document, "cheapest", capacity, capacity->cheapest);
    add_pick(document, "fastest", capacity, capacity->fastest);
    add_as_given(document, capacity);
    JsonArray *options = ry_json_array(document, "options");
    for (guint a = 0; a < capacity->count; a++)
        json_array_add_object_element(options, option_json(capacity, &capacity->alternatives[a]));
    g_auto(GStrv) assumptions = ry_capacity_assumptions(capacity);
    add_sentences(document, "assumptions", assumptions);
    return document;
}

static void join_reasons(JsonObject *launch)
{
    JsonArray *reasons = json_object_get_array_member(launch, "reasons");
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(reasons); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               json_array_get_string_element(reasons, i));
    ry_json_text(launch, "reasons", text->str);
}

static void name_jobs(JsonObject *option, JsonArray *jobs)
{
    static const char *const KEYS[] = {"tokens", "step_time_s", "meets_deadline",
                                       "days",   "cost",        "power_w"};
    for (guint j = 0; j < json_array_get_length(jobs); j++) {
        JsonObject *job = json_array_get_object_element(jobs, j);
        g_autofree char *name = g_strdup_printf("job[%s]", ry_member_text(job, "name"));
        JsonObject *columns = ry_json_object(option, name);
        for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
            json_object_set_member(columns, KEYS[i], json_object_dup_member(job, KEYS[i]));
    }
}

void ry_capacity_json_flatten(JsonObject *document)
{
    JsonArray *options = json_object_get_array_member(document, "options");
    for (guint a = 0; a < json_array_get_length(options); a++) {
        JsonObject *option = json_array_get_object_element(options, a);
        if (json_object_has_member(option, "launch"))
            join_reasons(json_object_get_object_member(option, "launch"));
        if (ry_member_array(option, "jobs"))
            name_jobs(option, ry_member_array(option, "jobs"));
    }
}
