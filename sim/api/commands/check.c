#include "api/commands/run.h"
#include "api/logs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "formats/megatron/launch.h"
#include "review/job_audits.h"
#include "review/report/check_json.h"
#include "review/report/check_text.h"
#include "review/report/what_if_report.h"

static void report(RyCall *call, const RyRun *run, const GPtrArray *audits)
{
    g_auto(RyVerdict) verdict = ry_verdict_of(run, audits);
    g_autoptr(JsonObject) document =
        ry_call_option(call, "--html") || call->format != RY_FORMAT_TEXT
            ? ry_check_json(run, audits)
            : NULL;
    g_autoptr(GPtrArray) gains = ry_call_what_if(call, run);
    if (document && run && gains)
        ry_what_if_json(document, run->setup, gains);
    if (call->format == RY_FORMAT_TEXT) {
        ry_check_text(&verdict, run, audits, call->terminal, call->reply->out);
        if (gains)
            ry_what_if_text(run, gains, call->terminal, call->reply->out);
    } else {
        ry_call_print_run(call, document, run, gains);
    }
    call->reply->status = verdict.errors > 0 ? RAILYARD_FOUND_ERROR : RAILYARD_OK;
    ry_call_page(call, document, run);
}

/* Without a workload there is nothing to simulate, so a log is audited alone. */
static gboolean review(RyCall *call, const RyScenario *scenario, const GPtrArray *logs,
                       const guint *jobs, GError **error)
{
    const char *html = ry_call_option(call, "--html");
    gboolean simulates = logs->len == 0 || ry_scenario_has_workload(scenario);
    if (ry_call_option(call, "--what-if") && !simulates)
        return ry_refuse(error, "--what-if is about a simulated step, so it needs a workload, as "
                                "in --workload llama3-70b");
    RyRunOptions options = {.detail = html ? RY_DETAIL_TRACE : RY_DETAIL_RESULTS,
                            .progress = call->workers.progress};
    g_autoptr(RyRun) run = simulates ? ry_call_first_run(call, scenario, &options, error) : NULL;
    g_autoptr(RySetup) bare = simulates ? NULL : ry_setup_new(scenario, RY_NEED_CLUSTER, error);
    const RySetup *setup = run ? run->setup : bare;
    if (!setup)
        return FALSE;
    g_autoptr(GPtrArray) audits = ry_job_audits_new(setup, run, logs, jobs, error);
    if (audits)
        report(call, run, audits);
    return audits != NULL;
}

/* A Megatron log that lists its arguments is a scenario too: it is that beside another log, and
 * both by itself if it has anything to audit. */
static gboolean sort_operands(const RyCall *call, const char **scenario, GPtrArray *texts,
                              GError **error)
{
    const char *given = ry_call_option(call, "--log");
    RyLogText *first = given ? ry_log_text_read(given, error) : NULL;
    if (given && !first)
        return FALSE;
    if (first)
        g_ptr_array_add(texts, first);
    const char *listing = NULL;
    guint listing_at = 0;
    for (const char *const *word = call->operands; *word; word++) {
        g_autoptr(RyLogText) text = ry_logs_peek(*word);
        gboolean is_log = text && ry_log_text_recognises(text->text->str);
        if (!is_log && *scenario)
            return ry_refuse(error, "'%s' and '%s' are both read as scenarios; give one", *scenario,
                             *word);
        if (is_log && !listing && ry_megatron_is_listing(text->text->str)) {
            listing = *word;
            listing_at = texts->len;
        }
        if (is_log)
            g_ptr_array_add(texts, g_steal_pointer(&text));
        else
            *scenario = *word;
    }
    if (!listing || *scenario)
        return TRUE;
    g_autoptr(RyJobLog) own = texts->len > 1 ? NULL : ry_job_log_read(listing, 0, NULL);
    if (!own) {
        *scenario = listing;
        g_ptr_array_remove_index(texts, listing_at);
    }
    return TRUE;
}

/* Says which job each log is of, and how many GPUs that job has, if the scenario says. */
static gboolean match_logs(const RyCall *call, const RyScenario *scenario, const GPtrArray *texts,
                           guint *jobs, guint *gpus, GError **error)
{
    g_autofree const char **names = ry_call_list(call, "--job");
    if (ry_settings_jobs(scenario) == 0 && texts->len > 1)
        return ry_refuse(
            error, "'%s' and '%s' are both logs, which may be joined with cat; give one",
            ry_log_text_at(texts->pdata[0], 0)->name, ry_log_text_at(texts->pdata[1], 0)->name);
    if (ry_settings_jobs(scenario) == 0) {
        gpus[0] = ry_settings_gpus(scenario);
        return !names || ry_refuse(error, "--job says whose a log is, and this scenario has no job "
                                          "elements; leave it out");
    }
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_CLUSTER, error);
    if (!setup || !ry_job_audits_match(setup, names, texts->len, jobs, error))
        return FALSE;
    for (guint i = 0; i < texts->len; i++)
        gpus[i] = setup->jobs[jobs[i]].plan.gpus;
    return TRUE;
}

static gboolean run_command(RyCall *call, GError **error)
{
    const char *name = NULL;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)ry_log_text_free);
    if (!sort_operands(call, &name, texts, error))
        return FALSE;
    g_autoptr(RyLogText) none = ry_log_text_new();
    g_autoptr(RyScenario) scenario =
        ry_logs_scenario(call, name, texts->len ? texts->pdata[0] : none, error);
    guint jobs[RY_MAX_JOBS] = {0};
    guint gpus[RY_MAX_JOBS] = {0};
    if (!scenario || !match_logs(call, scenario, texts, jobs, gpus, error))
        return FALSE;
    g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func((GDestroyNotify)ry_job_log_free);
    for (guint i = 0; texts->len > 0; i++) {
        RyJobLog *log = ry_job_log_new(g_ptr_array_steal_index(texts, 0), gpus[i], error);
        if (!log)
            return FALSE;
        g_ptr_array_add(logs, log);
        if (!ry_job_log_check_auditable(log, error) || !ry_job_log_size_plan(log, scenario, error))
            return FALSE;
    }
    return review(call, scenario, logs, jobs, error);
}

static const RyOptionSpec OPTIONS[] = {
    {"--log", RY_OPTION_INPUT, "FILE",
     .help = "Audit a live job from its step times, 'rank map:' lines or NCCL's 'Channel' lines"},
    {"--job", RY_OPTION_LIST, "NAME",
     .help = "The job that a log is of; repeat for each log [the scenario's jobs, in order]"},
    RY_WHAT_IF_OPTION,
    {0},
};

const RyCommand RY_COMMAND_CHECK = {
    .name = "check",
    .operands = "[SCENARIO] [LOG...]",
    .summary = "Review a plan before launch, or audit a live job; exit status 1 on an error",
    .examples = "  railyard check --workload llama3-70b --gpus 256 --tp 8 --pp 4 --set "
                "plan.microbatches=32\n"
                "  railyard check scenarios/moe-island.xml --format json\n",
    .most = 1 + RY_MAX_JOBS,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .options = OPTIONS,
    .run = run_command,
};
