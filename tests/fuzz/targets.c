#include "targets.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/input.h"
#include "chakra.h"
#include "diagnose/log_causes.h"
#include "diagnose/report/diagnosis_json.h"
#include "diagnose/report/diagnosis_text.h"
#include "formats/loader.h"
#include "formats/nccl/tests.h"
#include "formats/rank_lines.h"
#include "formats/table/case_table.h"
#include "formats/yaml/keys.h"
#include "kineto.h"
#include "run/report/run_json.h"
#include "run/report/run_text.h"
#include "scenario/emit.h"
#include "scenario/xml.h"
#include "workload/layout.h"

/* Larger jobs and lists are legal, but one would take the time of thousands of small ones. */
enum { MOST_GPUS = 64, MOST_LAYERS = 16, MOST_MICROBATCHES = 16, MOST_NAMES = 256 };

/* The linker puts this in place of ry_input_read, so that a path in a mutated input opens nothing.
 */
char *refuse_file(const char *path, GError **error) __asm__("__wrap_ry_input_read");
char *refuse_file(const char *path, GError **error)
{
    ry_refuse(error, "%s: a fuzzer reads no files", path);
    return NULL;
}

static gboolean check_decoded(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                              G_GNUC_UNUSED GError **error)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strchr(text, '\r'));
    g_autofree char *once = ry_input_trim(text);
    g_autofree char *twice = ry_input_trim(once);
    g_assert_cmpstr(once, ==, twice);
    return TRUE;
}

static gboolean read_units(G_GNUC_UNUSED const FuzzTarget *target, const char *text, GError **error)
{
    gboolean accepted = FALSE;
    for (RyUnit unit = RY_UNIT_COUNT; unit < RY_UNITS; unit++) {
        double value = 0;
        double again = 0;
        if (!ry_units_parse(unit, text, &value, NULL))
            continue;
        accepted = TRUE;
        g_assert_true(isfinite(value) && value >= 0);
        g_assert_true(*ry_units_show(unit, value).text);
        g_assert_true(ry_units_parse(unit, ry_units_exact(unit, value).text, &again, NULL));
        g_assert_cmpfloat(again, ==, value);
    }
    double unused = 0;
    return accepted || ry_units_parse(RY_UNIT_RATE, text, &unused, error);
}

static gboolean read_hostlist(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                              GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    double count = 0;
    if (!ry_hostlist_count(text, &count, error))
        return FALSE;
    if (count > MOST_NAMES)
        return TRUE;
    g_assert_true(ry_hostlist_expand(text, names, NULL));
    g_assert_cmpfloat(count, ==, names->len);

    g_autofree char *list = ry_hostlist_compress((const char *const *)names->pdata, names->len);
    g_autoptr(GPtrArray) again = g_ptr_array_new_with_free_func(g_free);
    g_assert_true(names->len == 0 || ry_hostlist_expand(list, again, NULL));
    g_assert_cmpuint(again->len, ==, names->len);
    for (guint i = 0; i < names->len; i++)
        g_assert_cmpstr(again->pdata[i], ==, names->pdata[i]);
    return TRUE;
}

static gboolean read_layout(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                            GError **error)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(guint));
    return ry_layout_parse(text, counts, error);
}

static gboolean read_table(G_GNUC_UNUSED const FuzzTarget *target, const char *text, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    if (!ry_case_table_read(cases, "input", text, error))
        return FALSE;
    g_autoptr(RyScenario) base = ry_scenario_new();
    for (guint i = 0; i < cases->cases->len; i++) {
        g_autoptr(RyScenario) row = ry_loader_derive_case(base, ry_cases_at(cases, i), NULL, error);
        if (!row)
            return FALSE;
    }
    return TRUE;
}

static gboolean read_nccl_tests(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                                GError **error)
{
    g_autoptr(GArray) told = ry_nccl_tests_parse("input", text, 0, MOST_GPUS, NULL, NULL);
    g_autoptr(GArray) tables = ry_nccl_tests_parse("input", text, RY_OPERATIONS, 0, NULL, error);
    g_assert_true(!(told || tables) || ry_nccl_tests_recognise(text));
    return tables != NULL;
}

static gboolean read_rank_map(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                              GError **error)
{
    g_autoptr(GArray) lines = ry_rank_lines_parse("input", text, error);
    return lines != NULL;
}

static gboolean read_yaml(G_GNUC_UNUSED const FuzzTarget *target, const char *text, GError **error)
{
    g_autoptr(RyKeys) keys = ry_keys_read("input", text, error);
    g_assert_true(!keys || keys->all->len == g_hash_table_size(keys->by_path));
    return keys != NULL;
}

/* With no workload, so that all the time goes to the readers. */
static gboolean diagnose_log(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                             GError **error)
{
    RyLogText *logs = ry_log_text_new();
    g_assert_true(ry_log_text_add(logs, "input", text, strlen(text) % 2 == 0, NULL));
    g_autoptr(RyJobLog) log = ry_job_log_new(logs, 0, error);
    if (!log || !ry_job_log_check_auditable(log, error))
        return FALSE;
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    g_autoptr(RyDiagnosis) diagnosis =
        ry_diagnosis_new(scenario, &(RyWorkers){.threads = 1}, error);
    if (!diagnosis || !ry_diagnosis_add_log(diagnosis, log, error) ||
        !ry_diagnosis_conclude(diagnosis, error))
        return FALSE;
    g_assert_true(log->training->reports->len == 0 || ry_training_log_recognises(logs->text->str));
    g_assert_true(!diagnosis->steady ||
                  (isfinite(diagnosis->measured_s) && diagnosis->measured_s > 0 &&
                   diagnosis->measured_steps > 0));
    g_autoptr(GString) out = g_string_new(NULL);
    ry_diagnosis_text(diagnosis, &(RyTerminal){.width = 100}, out);
    ry_diagnosis_csv(diagnosis, out);
    json_object_unref(ry_diagnosis_json(diagnosis));
    return TRUE;
}

static gboolean resolve(const RyScenario *scenario, GError **error)
{
    g_autoptr(GPtrArray) jobs = ry_resolve(scenario, RY_NEED_CLUSTER, error);
    return jobs != NULL;
}

static gboolean read_xml(G_GNUC_UNUSED const FuzzTarget *target, const char *text, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    return ry_xml_read(scenario, RY_BUNDLE_SCENARIOS, "input", text, error) &&
           resolve(scenario, error);
}

static gboolean set_lines(RyScenario *scenario, const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree RyAssignment *assignments = g_new(RyAssignment, g_strv_length(lines));
    guint count = 0;
    for (char **line = lines; *line; line++) {
        char *equals = strchr(*line, '=');
        if (!equals)
            continue;
        *equals = '\0';
        assignments[count++] = (RyAssignment){*line, equals + 1, "input"};
    }
    return ry_path_set_all(scenario, assignments, count, error);
}

static gboolean read_paths(G_GNUC_UNUSED const FuzzTarget *target, const char *text, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    return set_lines(scenario, text, error) && resolve(scenario, error);
}

/* What the program writes, it must be able to read. */
static void check_reads_back(const RyScenario *scenario, RyElementKind root)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    ry_emit_xml(scenario, root, RY_FROM_DEFAULT, NULL, xml);
    g_autoptr(RyScenario) again = ry_scenario_new();
    g_autoptr(GError) error = NULL;
    ry_xml_read(again, RY_BUNDLE_SCENARIOS, "emitted", xml->str, &error);
    g_assert_no_error(error);
}

static gboolean check_small(const RyScenario *scenario, GError **error)
{
    g_autoptr(GPtrArray) jobs = ry_resolve(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    for (guint j = 0; jobs && j < jobs->len; j++) {
        const RyScenario *job = jobs->pdata[j];
        RyPlan plan;
        if (!ry_plan_read(&plan, job, error))
            return FALSE;
        if (plan.gpus > MOST_GPUS || plan.microbatches > MOST_MICROBATCHES ||
            ry_count(job, RY_MODEL_LAYERS) > MOST_LAYERS)
            return ry_refuse(error, "the job is too large for a fuzzer");
    }
    return jobs != NULL;
}

static void check_times(const RyJobResult *result)
{
    double sum_s = 0;
    for (guint account = 0; account < RY_ACCOUNTS; account++)
        sum_s += result->time_s[account];
    g_assert_true(isfinite(result->step_s) && result->step_s > 0);
    g_assert_cmpfloat_with_epsilon(sum_s / result->step_s, 1, 1e-6);
}

static gboolean simulate(G_GNUC_UNUSED const FuzzTarget *target, const char *text, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    gboolean parsed = *text == '<'
                          ? ry_xml_read(scenario, RY_BUNDLE_SCENARIOS, "input", text, error)
                          : set_lines(scenario, text, error);
    if (!parsed || !check_small(scenario, error))
        return FALSE;
    g_autoptr(RyRun) run =
        ry_run_new(scenario, &(RyRunOptions){.detail = RY_DETAIL_TIMELINE}, error);
    if (!run)
        return FALSE;
    for (guint j = 0; j < run->setup->job_count; j++)
        check_times(&run->jobs[j]);
    g_autoptr(GString) out = g_string_new(NULL);
    ry_run_text(run, &(RyTerminal){.width = 100}, out);
    json_object_unref(ry_run_json(run));
    g_autoptr(RyScenario) whole = ry_resolve_join(run->setup->settings);
    check_reads_back(whole, RY_ELEMENT_SCENARIO);
    return TRUE;
}

static gboolean import(const FuzzTarget *target, const char *text, GError **error)
{
    g_autoptr(RyScenario) direct = ry_loader_scenario_new(NULL, 0, NULL);
    ry_xml_read(direct, RY_BUNDLE_SCENARIOS, "input", text, NULL);
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(RyScenario) scenario =
        ry_loader_import(target->importer, "input", text, NULL, NULL, 0, notes, error);
    if (!scenario)
        return FALSE;
    check_reads_back(scenario, target->importer->root);
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_CLUSTER, error);
    return setup != NULL;
}

static const FuzzTarget TARGETS[] = {
    {"decoding", .read = check_decoded},
    {"units", .read = read_units},
    {"hostlist", .read = read_hostlist},
    {"xml", .read = read_xml},
    {"paths", .read = read_paths, .takes_settings = TRUE},
    {"layout", .read = read_layout},
    {"table", .read = read_table},
    {"nccl-tests", .read = read_nccl_tests},
    {"rank-map", .read = read_rank_map},
    {"yaml", .read = read_yaml},
    {"chakra", .read_bytes = fuzz_chakra},
    {"kineto", .read = fuzz_kineto},
    {"job-log", .read = diagnose_log},
    {"simulate", .read = simulate, .takes_settings = TRUE},
};

FuzzTarget fuzz_target_at(guint index)
{
    if (index < G_N_ELEMENTS(TARGETS))
        return TARGETS[index];
    const RyImporter *importer = ry_importer_at(index - (guint)G_N_ELEMENTS(TARGETS));
    return (FuzzTarget){importer ? importer->name : NULL, import, .importer = importer};
}

gboolean fuzz_feed(const FuzzTarget *target, const char *bytes, gsize size)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = target->read ? ry_input_decode("input", bytes, size, &error) : NULL;
    gboolean accepted = target->read ? text && target->read(target, text, &error)
                                     : target->read_bytes(bytes, size, &error);
    if (!accepted && g_error_matches(error, RY_ERROR, RY_ERROR_INPUT))
        return FALSE;
    g_assert_no_error(error);
    g_assert_true(accepted);
    return TRUE;
}
