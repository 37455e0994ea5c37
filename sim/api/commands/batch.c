#include "api/call_inputs.h"
#include "api/outputs.h"
#include "base/error.h"
#include "batch/report.h"
#include "batch/scatter.h"
#include "formats/table/case_table.h"
#include "scenario/bundle.h"

static gboolean check_plot(const RyCases *cases, GError **error)
{
    for (guint i = 0; i < cases->cases->len; i++)
        if (ry_cases_at(cases, i)->step_s > 0)
            return TRUE;
    return ry_refuse(error, "there is nothing to plot; the table needs a measured.step_s column");
}

static gboolean check_any_ran(const RySeries *series, GError **error)
{
    for (guint i = 0; i < series->cases->cases->len; i++)
        if (!series->rows[i].error)
            return TRUE;
    const char *origin = ry_cases_at(series->cases, 0)->origin;
    gboolean is_located = g_str_has_prefix(series->rows->error, origin);
    return ry_refuse(error, "no row of the table can run; %s%s%s", is_located ? "" : origin,
                     is_located ? "" : ": ", series->rows->error);
}

static gboolean run_command(RyCall *call, GError **error)
{
    const char *plot = ry_call_option(call, "--plot");
    g_autofree char *text = ry_bundle_read(call->operands[0], error);
    g_autoptr(RyCases) cases = ry_cases_new();
    if (!text || !ry_case_table_read(cases, call->operands[0], text, error))
        return FALSE;
    g_autoptr(RyScenario) base = ry_call_base(call, call->operands[1], cases, error);
    /* A mistake on the command line is refused once, not reported for every row. */
    g_autoptr(RyScenario) checked =
        base ? ry_loader_derive(base, ry_call_assignments(call), call->assignments->len, error)
             : NULL;
    if (!checked || !ry_outputs_check_cases(call, cases, error) ||
        (plot && !check_plot(cases, error)))
        return FALSE;
    ry_call_note_overrides(call, cases);

    g_autoptr(RyScenario) start = ry_loader_template(base, (RyAmendment){0}, call->reply->notes);
    g_autofree RyRow *rows = g_new0(RyRow, cases->cases->len + 1);
    RySeries series = {start, cases, call->assignments, rows};
    g_autoptr(JsonObject) document = ry_series_run(&series, &call->workers);
    if (!ry_progress_check(&call->workers.progress, error) || !check_any_ran(&series, error))
        return FALSE;
    ry_batch_add_errors(document, &series);
    if (call->format == RY_FORMAT_TEXT)
        ry_batch_text(&series, call->terminal, call->reply->out);
    else
        ry_call_print(call, document);
    ry_call_page(call, document, NULL);
    g_autofree double *predicted_s = ry_batch_predictions(&series, RY_STEP_TIME);
    return !plot || ry_scatter_svg(cases, predicted_s, ry_outputs_content(call, plot), error);
}

static const RyOptionSpec OPTIONS[] = {
    {"--plot", RY_OPTION_OUTPUT, "FILE.svg", .help = "Draw predicted against measured step times"},
    {0},
};

const RyCommand RY_COMMAND_BATCH = {
    .name = "batch",
    .operands = "TABLE.csv [SCENARIO]",
    .summary = "Run each row of a table, and compare with any measurements",
    .examples = "  railyard batch scenarios/example-steps.csv --plot accuracy.svg\n",
    .least = 1,
    .most = 2,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "runs",
    .options = OPTIONS,
    .run = run_command,
};
