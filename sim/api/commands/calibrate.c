#include <gsl/gsl_errno.h>

#include "api/call_inputs.h"
#include "api/logs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "api/traces.h"
#include "base/error.h"
#include "calibrate/nccl_test_settings.h"
#include "calibrate/report/text.h"
#include "formats/kineto/kineto.h"
#include "formats/loader.h"
#include "formats/recordings.h"
#include "formats/table/case_table.h"
#include "scenario/bundle.h"
#include "scenario/emit.h"

/* Of the progress that is left, what reading one run's traces and one round of the fit each take.
 */
#define READING_SHARE 0.1
#define ROUND_SHARE 0.3

static gboolean add_log(RyCalibration *calibration, const RyScenario *cluster, const char *path,
                        const char *text, RyOperation operation, GString *notes, GError **error)
{
    g_autoptr(GArray) tables =
        ry_nccl_tests_parse(path, text, operation, ry_settings_gpus(cluster), notes, error);
    for (guint i = 0; tables && i < tables->len; i++) {
        const RyNcclTable *table = &g_array_index(tables, RyNcclTable, i);
        if (!ry_calibration_add_test(calibration, path, table, cluster, error))
            return FALSE;
        if (i == 0 || g_strcmp0(table->device, table[-1].device) != 0)
            ry_nccl_test_note_gpu(table, cluster, path, notes);
    }
    return tables != NULL;
}

static gboolean add_table(RyCalibration *calibration, RyCall *call, const RyScenario *base,
                          const char *path, const char *text, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    guint before = calibration->evidence->measurements->len;
    if (!ry_case_table_read(cases, path, text, error) ||
        !ry_outputs_check_cases(call, cases, error) ||
        !ry_evidence_add_steps(calibration->evidence, cases, base, call->assignments, error))
        return FALSE;
    ry_call_note_overrides(call, cases);
    return calibration->evidence->measurements->len > before ||
           ry_refuse(error, "%s: no row has a measured.step_s; add that column, in seconds", path);
}

static gboolean is_log(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return strstr(lower, "busbw") || ry_nccl_tests_recognise(text);
}

/* A pipe can be read only once, so it is not looked into. */
static gboolean is_scenario(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_str_has_suffix(path, ".xml") || ry_bundle_find(RY_BUNDLE_SCENARIOS, path);
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ry_bundle_read(path, NULL) : NULL;
    if (!text)
        return FALSE;
    return *g_strchug(text) == '<'
               ? g_str_has_suffix(path, ".xml") || !is_log(text)
               : !strstr(text, "measured.step_s") && !is_log(text) && ry_importer_recognise(text);
}

/* A scenario is the last of several operands. */
static const char *find_scenario(const RyCall *call)
{
    guint count = g_strv_length((GStrv)call->operands);
    const char *last = call->operands[count - 1];
    if (count == 1 || ry_recordings_has(last) || !is_scenario(last))
        return NULL;
    g_autoptr(RyLogText) steps = ry_logs_peek_at_steps(last);
    return steps ? NULL : last;
}

/* Each folder is a run, and the loose traces are one more. */
static gboolean add_traces(RyCalibration *calibration, RyCall *call, const char *name,
                           GError **error)
{
    g_autoptr(GPtrArray) loose = g_ptr_array_new();
    for (const char *const *path = call->operands; *path; path++) {
        if (ry_kineto_is(*path))
            g_ptr_array_add(loose, (gpointer)*path);
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR))
            continue;
        g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
        ry_recordings_add_files(*path, files);
        if (files->len == 0)
            return ry_refuse(
                error, "%s: the folder has no profiler trace; name logs and tables one by one",
                *path);
        if (!ry_traces_add_step(call, calibration->evidence, files, name, error))
            return FALSE;
    }
    return loose->len == 0 || ry_traces_add_step(call, calibration->evidence, loose, name, error);
}

/* The rows of the first table that can be read twice. A bad table is refused when its turn comes.
 */
static RyCases *peek_at_rows(const RyCall *call)
{
    RyCases *cases = ry_cases_new();
    for (const char *const *path = call->operands; *path && cases->cases->len == 0; path++) {
        gboolean may_be_table = g_file_test(*path, G_FILE_TEST_IS_REGULAR) && !ry_kineto_is(*path);
        g_autofree char *text = may_be_table ? ry_bundle_read(*path, NULL) : NULL;
        if (text && strstr(text, "measured.step_s"))
            ry_case_table_read(cases, *path, text, NULL);
    }
    return cases;
}

static gboolean add_files(RyCalibration *calibration, RyCall *call, RyOperation operation,
                          GError **error)
{
    const char *name = calibration->scenario_name = find_scenario(call);
    g_autoptr(RyCases) rows = peek_at_rows(call);
    g_autoptr(RyScenario) opened = ry_call_base(call, name, rows, error);
    if (!opened)
        return FALSE;
    g_autoptr(RyScenario) base = ry_loader_template(opened, (RyAmendment){0}, call->reply->notes);
    g_autoptr(RyScenario) cluster =
        ry_loader_derive(base, ry_call_assignments(call), call->assignments->len, NULL);
    /* A file that needs the rows' values still gives its cluster. */
    if (!cluster)
        cluster =
            ry_loader_derive(opened, ry_call_assignments(call), call->assignments->len, error);
    if (!cluster || !ry_outputs_check_scenario(call, cluster, error) ||
        !add_traces(calibration, call, name, error))
        return FALSE;
    gboolean has_log = FALSE;
    for (const char *const *path = call->operands; *path && (path[1] || !name); path++) {
        if (ry_kineto_is(*path) || g_file_test(*path, G_FILE_TEST_IS_DIR))
            continue;
        RyLogText *steps = ry_logs_peek_at_steps(*path);
        if (steps) {
            if (!ry_logs_add_step(call, calibration->evidence, *path, steps, name, error))
                return FALSE;
            continue;
        }
        if (is_scenario(*path))
            return ry_refuse(error, "%s is a scenario; give one at most, after the tables and logs",
                             *path);
        g_autofree char *text = ry_bundle_read(*path, error);
        if (!text)
            return FALSE;
        has_log |= is_log(text);
        if (is_log(text)
                ? !add_log(calibration, cluster, *path, text, operation, call->reply->notes, error)
                : !add_table(calibration, call, base, *path, text, error))
            return FALSE;
    }
    return has_log || operation == RY_OPERATIONS ||
           ry_refuse(error, "--op is for a log of nccl-tests, and none is given; leave it out");
}

static gboolean run_command(RyCall *call, GError **error)
{
    /* The fit looks at what GSL returns, where GSL's own handler would abort the caller's program.
     */
    gsl_set_error_handler_off();
    const char *test = ry_call_option(call, "--op");
    RyOperation operation = RY_OPERATIONS;
    g_autoptr(RyCalibration) calibration = ry_calibration_new();
    ry_passes_expect(call->passes, READING_SHARE);
    if ((test && !ry_nccl_tests_find_operation(test, &operation, error)) ||
        !add_files(calibration, call, operation, error))
        return FALSE;
    ry_passes_expect(call->passes, ROUND_SHARE);
    if (!ry_calibration_fit(calibration, &call->workers, error))
        return FALSE;
    calibration->output_name = ry_call_option(call, "--output");
    ry_emit_xml(calibration->profile, RY_ELEMENT_SOFTWARE, RY_FROM_DEFAULT,
                "A calibrated profile. Name this file in software.profile.",
                ry_outputs_content(call, calibration->output_name));
    ry_calibration_text(calibration, &(RyTerminal){.width = call->terminal->width},
                        call->reply->notes);
    return TRUE;
}

static const RyOptionSpec OPTIONS[] = {
    {"--output", RY_OPTION_OUTPUT, "FILE", "Write the profile here instead of printing it",
     .short_name = "-o"},
    {"--op", RY_OPTION_TEXT, "OP", .help = "The collective, for a log that leaves it in doubt"},
    {0},
};

const RyCommand RY_COMMAND_CALIBRATE = {
    .name = "calibrate",
    .operands = "FILE... [SCENARIO]",
    .summary =
        "Fit a profile to your own training logs, traces, measured steps and nccl-tests logs",
    .examples =
        "  railyard calibrate scenarios/example-steps.csv --topology dgx-h100 -o site.xml\n",
    .least = 1,
    .most = G_MAXUINT,
    .takes = RY_TAKES_SETTINGS,
    .options = OPTIONS,
    .run = run_command,
};
