#include "run/report/run_json.h"

#include "run/confidence.h"
#include "run/finding.h"
#include "scenario/path.h"

static void add_times(JsonObject *parent, const double *time_s)
{
    JsonObject *times = ry_json_object(parent, "time_s");
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
        ry_json_number(times, ry_account_name(account), time_s[account]);
}

static void add_plan(JsonObject *parent, const RyJob *job)
{
    const RyPlan *plan = &job->plan;
    JsonObject *object = ry_json_object(parent, "plan");
    const char *const names[] = {"gpus", "tp",  "cp",     "pp",          "dp",
                                 "ep",   "etp", "chunks", "microbatches"};
    const guint values[] = {plan->gpus, plan->tp,  plan->cp,     plan->pp,          plan->dp,
                            plan->ep,   plan->etp, plan->chunks, plan->microbatches};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        ry_json_number(object, names[i], values[i]);
    ry_json_text(object, "schedule", job->model.recording ? "recorded" : plan->schedule->name);
}

void ry_model_json(JsonObject *parent, const RyJob *job)
{
    JsonObject *model = ry_json_object(parent, "model");
    ry_json_text(model, "name", job->model.name);
    ry_json_number(model, "parameters", ry_model_parameters(&job->model));
    ry_json_number(model, "active_parameters", ry_model_active_parameters(&job->model));
    ry_json_number(model, "flops_per_step", ry_job_flops_per_step(job));
}

static void add_stage(JsonObject *stage, const RyJobResult *result, guint index)
{
    const RyWork *work = result->job->work;
    add_times(stage, result->stages[index].time_s);
    ry_json_number(stage, "layers", ry_rank_layers(work, &work->ranks[index]));

    const RyMemory *memory = &result->stages[index].memory;
    JsonObject *parts = ry_json_object(stage, "memory_gib");
    for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++)
        ry_json_number(parts, RY_MEMORY_NAMES[use], memory->bytes[use] / RY_GIB);
    ry_json_number(parts, "peak", memory->peak / RY_GIB);
    ry_json_number(parts, "reserved", memory->reserved / RY_GIB);

    JsonArray *order = ry_json_array(stage, "order");
    g_autoptr(GArray) passes = ry_schedule_order(&work->plan, index);
    for (guint i = 0; i < passes->len; i++)
        json_array_add_string_element(
            order, ry_pass_name(&work->plan, g_array_index(passes, RyPass, i)).text);
}

static void add_traffic(JsonObject *parent, const RyJobResult *result, const RyTopology *topology)
{
    JsonObject *traffic = ry_json_object(parent, "traffic");
    RY_FOR_DIMENSIONS (dimension) {
        JsonObject *entry = ry_json_object(traffic, ry_account_name(dimension));
        ry_json_number(entry, "sent_bytes", ry_result_sent(result, dimension));
        JsonObject *tiers = ry_json_object(entry, "by_tier");
        for (guint level = 0; level <= topology->tier_count; level++)
            ry_json_number(tiers, topology->level_names[level], result->sent[dimension][level]);
    }
}

static void add_critical_path(JsonObject *parent, const RyJobResult *result)
{
    const RyJob *job = result->job;
    JsonObject *path = ry_json_object(parent, "critical_path");
    JsonObject *times = ry_json_object(path, "time_s");
    ry_json_number(times, "compute", result->path.work_s);
    RY_FOR_TRANSFERS (dimension)
        ry_json_number(times, ry_account_name(dimension), result->path.transfer_s[dimension]);
    const GArray *lists[] = {result->path.ranks, result->path.links};
    for (gsize l = 0; l < G_N_ELEMENTS(lists); l++) {
        JsonArray *array = ry_json_array(path, l == 0 ? "ranks" : "links");
        for (guint i = 0; i < lists[l]->len; i++) {
            const RyCulprit *culprit = &g_array_index(lists[l], RyCulprit, i);
            JsonObject *entry = ry_json_element(array);
            if (culprit->link) {
                ry_json_text(entry, "link", culprit->link);
            } else {
                g_autofree char *host = ry_job_host(job, culprit->rank);
                ry_json_number(entry, "rank", culprit->rank);
                ry_json_text(entry, "host", host);
                ry_json_number(entry, "stage", ry_plan_coordinates(&job->plan, culprit->rank).pp);
            }
            ry_json_number(entry, "time_s", culprit->seconds);
            ry_json_number(entry, "alike", culprit->alike);
        }
    }
}

void ry_findings_json(JsonObject *parent, const GArray *findings)
{
    JsonArray *array = ry_json_array(parent, "findings");
    for (guint i = 0; i < findings->len; i++) {
        const RyFinding *finding = &g_array_index(findings, RyFinding, i);
        JsonObject *entry = ry_json_element(array);
        ry_json_text(entry, "code", finding->code);
        ry_json_text(entry, "severity", ry_severity_name(finding->severity));
        ry_json_text(entry, "message", finding->message);
    }
}

static void add_expected(JsonObject *parent, const RySetup *setup, const RyJobResult *result)
{
    const RyJob *job = result->job;
    if (!ry_confidence_is_known(job))
        return;
    JsonObject *expected = ry_json_object(parent, "expected");
    RyBand bounds_s = ry_confidence_expected(setup, result);
    ry_json_number(expected, "low_s", bounds_s.low);
    ry_json_number(expected, "high_s", bounds_s.high);
    ry_json_number(expected, "confidence", RY_CONFIDENCE);
    JsonArray *outside = ry_json_array(expected, "outside_validation");
    g_auto(GStrv) gaps = ry_confidence_gaps(&job->validation, setup, job);
    for (char **gap = gaps; *gap; gap++)
        json_array_add_string_element(outside, *gap);
}

void ry_launch_json(JsonObject *parent, const RyJobResult *result)
{
    JsonObject *launch = ry_json_object(parent, "launch");
    ry_json_text(launch, "framework", ry_framework_name(&result->job->framework));
    json_object_set_boolean_member(launch, "ok", result->refusals->len == 0);
    JsonArray *reasons = ry_json_array(launch, "reasons");
    for (guint i = 0; i < result->refusals->len; i++)
        json_array_add_string_element(reasons, result->refusals->pdata[i]);
}

static void add_job(JsonObject *object, const RyJobResult *result, const RySetup *setup)
{
    const RyTopology *topology = setup->topology;
    const RyJob *job = result->job;
    ry_json_number(object, "step_time_s", result->step_s);
    ry_json_number(object, "tokens_per_s", ry_job_tokens_per_step(job) / result->step_s);
    ry_json_number(object, "tflops_per_gpu", ry_result_flops_per_gpu(result) / 1e12);
    ry_json_number(object, "mfu", ry_result_mfu(result));
    add_expected(object, setup, result);
    add_plan(object, job);
    ry_model_json(object, job);
    add_times(object, result->time_s);
    JsonObject *bubble = ry_json_object(object, "bubble");
    ry_json_number(bubble, "of_step", ry_result_bubble_of_step(result));
    ry_json_number(bubble, "of_busy", ry_result_bubble_of_busy(result));
    JsonObject *memory = ry_json_object(object, "memory");
    ry_json_number(memory, "peak_gib", ry_result_peak_bytes(result) / RY_GIB);
    json_object_set_boolean_member(memory, "fits", result->fits);
    ry_json_number(memory, "budget_gib", ry_result_budget_bytes(result) / RY_GIB);
    ry_json_number(memory, "reserved_gib", ry_result_memory(result)->reserved / RY_GIB);
    ry_json_number(memory, "runtime_gib", ry_result_memory(result)->runtime / RY_GIB);
    add_traffic(object, result, topology);
    add_critical_path(object, result);
    ry_launch_json(object, result);
    ry_findings_json(object, result->findings);
    JsonArray *stages = ry_json_array(object, "stages");
    for (guint s = 0; s < job->plan.pp; s++)
        add_stage(ry_json_element(stages), result, s);
}

static void add_hot_link(JsonObject *entry, const RyRun *run, const RyHotLink *link)
{
    ry_json_text(entry, "link", link->name);
    ry_json_text(entry, "tier", run->setup->topology->level_names[link->level]);
    ry_json_number(entry, "mean", link->mean);
    ry_json_number(entry, "peak", link->peak);
    ry_json_number(entry, "alike", link->alike);
    JsonArray *users = ry_json_array(entry, "traffic");
    for (guint i = 0; i < link->users->len; i++) {
        const RyLinkUser *user = &g_array_index(link->users, RyLinkUser, i);
        JsonObject *part = ry_json_element(users);
        if (run->setup->jobs[user->job].name)
            ry_json_text(part, "job", run->setup->jobs[user->job].name);
        ry_json_text(part, "dimension", ry_account_name(user->dimension));
        ry_json_number(part, "share", user->share);
    }
}

static void add_links(JsonObject *parent, const RyRun *run)
{
    const RyTopology *topology = run->setup->topology;
    JsonObject *utilisation = ry_json_object(parent, "utilisation");
    for (guint level = 0; level <= topology->tier_count; level++) {
        JsonObject *tier = ry_json_object(utilisation, topology->level_names[level]);
        ry_json_number(tier, "mean", run->levels[level].mean);
        ry_json_number(tier, "busiest", run->levels[level].busiest);
        ry_json_number(tier, "peak", run->levels[level].peak);
    }
    JsonArray *hottest = ry_json_array(parent, "hottest_links");
    for (guint i = 0; i < run->hot_links->len; i++)
        add_hot_link(ry_json_element(hottest), run, &g_array_index(run->hot_links, RyHotLink, i));
}

static void add_trials(JsonObject *parent, const RyTrials *trials)
{
    JsonObject *object = ry_json_object(parent, "trials");
    const char *const names[] = {"count", "mean_s", "p50_s",      "p99_s",
                                 "min_s", "max_s",  "ci95_low_s", "ci95_high_s"};
    const double values[] = {trials->count,
                             trials->mean_s,
                             trials->p50_s,
                             trials->p99_s,
                             trials->least_s,
                             trials->most_s,
                             trials->mean_s - trials->margin_s,
                             trials->mean_s + trials->margin_s};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        ry_json_number(object, names[i], values[i]);
}

static void add_setting(const char *path, const char *value, gpointer object)
{
    ry_json_text(object, path, value);
}

JsonObject *ry_run_json(const RyRun *run)
{
    const RySetup *setup = run->setup;
    JsonObject *document = ry_json_document();
    add_job(document, run->jobs, setup);
    add_links(document, run);
    if (run->trials.count > 0)
        add_trials(document, &run->trials);
    JsonArray *jobs = setup->jobs->name ? ry_json_array(document, "jobs") : NULL;
    for (const RyJobResult *result = run->jobs; jobs && result < run->jobs + setup->job_count;
         result++) {
        JsonObject *entry = ry_json_element(jobs);
        double alone_s = result->alone_s > 0 ? result->alone_s : result->step_s;
        ry_json_text(entry, "name", result->job->name);
        ry_json_number(entry, "alone_step_time_s", alone_s);
        ry_json_number(entry, "slowdown", result->step_s / alone_s);
        add_job(entry, result, setup);
    }
    JsonObject *engine = ry_json_object(document, "engine");
    ry_json_number(engine, "ranks", run->ranks);
    ry_json_number(engine, "rank_classes", run->rank_classes);
    ry_json_number(engine, "events", (double)run->events);
    g_autoptr(RyScenario) whole = ry_resolve_join(setup->settings);
    ry_path_foreach(whole, add_setting, ry_json_object(document, "resolved"));
    return document;
}
