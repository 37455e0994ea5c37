#include "api/call_inputs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "compare/report.h"

enum { MOST_SCENARIOS = 256 };

/* A file that cannot be read is a mistake on the command line, and stops the command. */
static gboolean load(RyCall *call, RyCases *cases, GPtrArray *scenarios, GError **error)
{
    for (const char *const *name = call->operands; *name; name++) {
        RyScenario *scenario = ry_call_scenario(call, *name, error);
        if (!scenario)
            return FALSE;
        g_ptr_array_add(scenarios, scenario);
        ry_cases_add(cases, *name);
        ry_cases_label(cases, "scenario", *name);
        if (ry_settings_name(scenario))
            ry_cases_label(cases, "name", ry_settings_name(scenario));
        for (guint i = 0; i < call->assignments->len; i++) {
            const RyAssignment *given = &g_array_index(call->assignments, RyAssignment, i);
            ry_cases_set(cases, given->path, given->value);
        }
    }
    return TRUE;
}

static gboolean run_command(RyCall *call, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    g_autoptr(GPtrArray) scenarios =
        g_ptr_array_new_with_free_func((GDestroyNotify)ry_scenario_free);
    if (!load(call, cases, scenarios, error))
        return FALSE;
    gboolean has_page = ry_call_option(call, "--html") != NULL;
    g_autoptr(RyComparison) comparison =
        ry_comparison_new(cases, scenarios, has_page, &call->workers, error);
    if (!comparison)
        return FALSE;
    g_autoptr(JsonObject) document = ry_comparison_json(comparison);
    if (call->format == RY_FORMAT_TEXT)
        ry_comparison_text(comparison, call->terminal, call->reply->out);
    else
        ry_call_print(call, document);
    if (has_page) {
        RyPage page = ry_call_blank_page(call);
        ry_comparison_page(comparison, document, &page);
    }
    return TRUE;
}

const RyCommand RY_COMMAND_COMPARE = {
    .name = "compare",
    .operands = "SCENARIO SCENARIO...",
    .summary = "Run scenarios side by side, and explain the difference",
    .examples = "  railyard compare scenarios/moe-island.xml scenarios/moe-cross-tier.xml\n",
    .least = 2,
    .most = MOST_SCENARIOS,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "runs",
    .run = run_command,
};
