#include "api/call_inputs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "base/input.h"
#include "formats/loader.h"
#include "formats/nccl/tests.h"
#include "framework/megatron_script.h"
#include "render/csv.h"
#include "scenario/emit.h"

static void append_tests(const GArray *tables, GString *out)
{
    g_autoptr(JsonArray) rows = json_array_new();
    for (guint t = 0; t < tables->len; t++) {
        const RyNcclTable *table = &g_array_index(tables, RyNcclTable, t);
        for (guint i = 0; i < table->rows->len; i++) {
            JsonObject *row = ry_json_element(rows);
            ry_json_text(row, "op", ry_operation_name(table->operation));
            ry_json_number(row, "ranks", table->ranks);
            ry_json_number(row, "bytes", g_array_index(table->rows, RyNcclRow, i).bytes);
            ry_json_number(row, "time_s", g_array_index(table->rows, RyNcclRow, i).time_s);
        }
    }
    ry_csv_append(out, rows);
}

static void note_unread(const RyCall *call)
{
    for (guint i = 0; i < call->assignments->len; i++)
        if (!ry_path_same(ry_call_assignments(call)[i].path, "plan.gpus"))
            ry_call_note(call, "%s changes nothing, since a log takes only --gpus",
                         ry_call_assignments(call)[i].origin);
}

static gboolean import_tests(RyCall *call, GString *out, GError **error)
{
    if (ry_call_option(call, "--env"))
        return ry_refuse(error, "--env is for a launch script, not a log; leave it out");
    note_unread(call);
    const char *test = ry_call_option(call, "--op");
    RyOperation operation = RY_OPERATIONS;
    if (test && !ry_nccl_tests_find_operation(test, &operation, error))
        return FALSE;
    g_autoptr(RyScenario) given = ry_call_scenario(call, NULL, error);
    g_autofree char *text = given ? ry_input_read(call->operands[1], error) : NULL;
    g_autoptr(GArray) tables =
        text ? ry_nccl_tests_parse(call->operands[1], text, operation, ry_settings_gpus(given),
                                   call->reply->notes, error)
             : NULL;
    if (tables)
        append_tests(tables, out);
    return tables != NULL;
}

/* A topology or a workload has no room for the other settings that the user gave. */
static RyElementKind root_for(const RyCall *call, const RyScenario *scenario, RyElementKind made)
{
    RyElementKind other = ry_settings_outside(scenario, made);
    if (other == RY_ELEMENT_NONE)
        return made;
    g_string_append_printf(
        call->reply->notes, "%s: note: <%s> was set too, so this is a scenario, not a %s\n",
        call->operands[1], ry_element_spec(other)->name, ry_element_spec(made)->name);
    return RY_ELEMENT_SCENARIO;
}

/* The scenario holds the plan, but not how the script puts it. */
static void note_failures(const RyCall *call, const RyScenario *scenario, const RyJob *job)
{
    RyPlannedJob planned = ry_job_planned(job, &job->plan);
    g_autoptr(GPtrArray) refusals = g_ptr_array_new_with_free_func(g_free);
    ry_megatron_judge_script(&planned, ry_loader_script_choices(scenario), refusals);
    for (guint i = 0; i < refusals->len; i++)
        ry_call_note(call, "the script cannot launch as it is written. %s",
                     (char *)refusals->pdata[i]);
}

/* Sets the job up as a run would. One without a size or a workload waits for the user's. */
static gboolean check_runs(const RyCall *call, const RyScenario *scenario, const char *name,
                           GError **error)
{
    gboolean is_whole = ry_scenario_has_workload(scenario) && ry_settings_gpus(scenario) > 0;
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_CLUSTER, error);
    if (!setup || !is_whole)
        return setup != NULL;
    g_autoptr(RySetup) whole = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    if (!whole && error && !g_str_has_prefix((*error)->message, name))
        g_prefix_error(error, "%s: ", name);
    if (whole)
        note_failures(call, scenario, whole->jobs);
    return whole != NULL;
}

static gboolean import_xml(RyCall *call, const RyImporter *importer, GString *out, GError **error)
{
    if (ry_call_option(call, "--op"))
        return ry_refuse(error, "--op is for nccl-tests, not %s; leave it out", importer->name);
    g_autofree const char **variables = ry_call_list(call, "--env");
    const char *name = call->operands[1];
    g_autofree char *text = ry_input_read(name, error);
    g_autoptr(RyScenario) scenario =
        text ? ry_loader_import(importer, name, text, (char *const *)variables,
                                ry_call_assignments(call), call->assignments->len,
                                call->reply->notes, error)
             : NULL;
    if (!scenario || !check_runs(call, scenario, name, error) ||
        !ry_outputs_check_scenario(call, scenario, error))
        return FALSE;
    g_autofree char *comment = g_strdup_printf("Made by 'railyard import %s'.", importer->name);
    ry_emit_xml(scenario, root_for(call, scenario, importer->root), RY_FROM_USER, comment, out);
    return TRUE;
}

/* NULL in `importer` stands for nccl-tests, which makes a table and not a scenario. */
static gboolean find_kind(const char *typed, const RyImporter **importer, GError **error)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    for (guint i = 0; ry_importer_at(i); i++)
        g_ptr_array_add(kinds, (char *)ry_importer_at(i)->name);
    g_ptr_array_add(kinds, "nccl-tests");
    g_ptr_array_add(kinds, NULL);
    guint kind = 0;
    if (!ry_read_choice("import", typed, (const char *const *)kinds->pdata, &kind, error))
        return FALSE;
    *importer = ry_importer_at(kind);
    return TRUE;
}

static char *list_kinds(void)
{
    GString *kinds = g_string_new("Kinds:\n");
    for (guint i = 0; ry_importer_at(i); i++)
        g_string_append_printf(kinds, "  %-15s%s\n", ry_importer_at(i)->name,
                               ry_importer_at(i)->summary);
    g_string_append(kinds, "  nccl-tests     A log of nccl-tests, as CSV\n\n");
    return g_string_free(kinds, FALSE);
}

static gboolean run_command(RyCall *call, GError **error)
{
    const RyImporter *importer = NULL;
    GString *out = ry_outputs_content(call, ry_call_option(call, "--output"));
    return find_kind(call->operands[0], &importer, error) &&
           (importer ? import_xml(call, importer, out, error) : import_tests(call, out, error));
}

static const RyOptionSpec OPTIONS[] = {
    {"--output", RY_OPTION_OUTPUT, "FILE", "Write this file in place of standard output",
     .short_name = "-o"},
    {"--env", RY_OPTION_LIST, "NAME=VALUE",
     .help = "A variable of a launch script; 1, 2 and so on are its arguments"},
    {"--op", RY_OPTION_TEXT, "OP",
     .help = "The collective, for an nccl-tests log that leaves it in doubt"},
    {0},
};

const RyCommand RY_COMMAND_IMPORT = {
    .name = "import",
    .operands = "KIND FILE",
    .summary = "Turn another tool's file into a workload, a topology or a scenario",
    .examples = "  railyard collective all_reduce --gpus 16 -b 1M -e 1G -f 4 > all_reduce.log\n"
                "  railyard import nccl-tests all_reduce.log\n",
    .least = 2,
    .most = 2,
    .keywords = 1,
    .more_help = list_kinds,
    .takes = RY_TAKES_SETTINGS,
    .options = OPTIONS,
    .run = run_command,
};
