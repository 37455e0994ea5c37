#include "base/error.h"
#include "base/input.h"
#include "commands.h"
#include "import/nccl_tests.h"
#include "report/csv.h"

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
    ry_csv_append_objects(out, rows, NULL);
}

static gboolean run_command(RyCli *cli, GError **error)
{
    static const char *const KINDS[] = {"nccl-tests", NULL};
    g_autofree char *test = NULL;
    const GOptionEntry entries[] = {
        {"op", 0, 0, G_OPTION_ARG_FILENAME, &test,
         "The collective, for a log that leaves it in doubt", "OP"},
        {0},
    };
    guint kind = 0;
    RyOperation operation = RY_OPERATIONS;
    if (!ry_cli_parse(cli, entries, 2, 2, error) ||
        !ry_cli_choice("import", cli->words[0], KINDS, &kind, error) ||
        (test && !ry_nccl_tests_find_operation(test, &operation, error)))
        return FALSE;
    g_autoptr(RyScenario) given = ry_cli_scenario(cli, NULL, error);
    g_autofree char *text = given ? ry_input_read(cli->words[1], error) : NULL;
    g_autoptr(GArray) tables = text ? ry_nccl_tests_parse(cli->words[1], text, operation,
                                                          ry_count(given, RY_PLAN_GPUS), error)
                                    : NULL;
    if (tables)
        append_tests(tables, cli->out);
    return tables != NULL;
}

const RyCommand RY_COMMAND_IMPORT = {
    "import",
    "KIND FILE",
    "Show what is read from another tool's file",
    "  railyard collective all_reduce --gpus 16 -b 1M -e 1G -f 4 > all_reduce.log\n"
    "  railyard import nccl-tests all_reduce.log\n",
    RY_TAKES_SETTINGS,
    run_command};
