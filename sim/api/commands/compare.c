#include "api/call_inputs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "compare/report.h"
#include "formats/loader.h"
#include "sweep/grid.h"

enum { MOST_SCENARIOS = 256 };

/* What is compared: a case and its scenario for each run. */
typedef struct {
    RyCall *call;
    RyCases *cases;
    GPtrArray *scenarios;
} Entries;

/* Takes the scenario. It goes by its file's name, if any, and by what was `varied`. */
static void add_entry(const Entries *entries, RyScenario *scenario, const char *name,
                      const GArray *varied)
{
    g_autoptr(GString) title = g_string_new(name);
    ry_case_append_settings(title, varied);
    if (!name)
        g_string_erase(title, 0, 1);
    g_ptr_array_add(entries->scenarios, scenario);
    ry_cases_add(entries->cases, title->str);
    ry_cases_label(entries->cases, "scenario", title->str);
    if (ry_settings_name(scenario))
        ry_cases_label(entries->cases, "name", ry_settings_name(scenario));
    ry_cases_set_all(entries->cases, varied);
    ry_cases_set_all(entries->cases, entries->call->assignments);
}

static gboolean add_plain(const Entries *entries, const char *name, GError **error)
{
    RyScenario *scenario = ry_call_scenario(entries->call, name, error);
    if (scenario)
        add_entry(entries, scenario, name, NULL);
    return scenario != NULL;
}

static gboolean add_varied(const Entries *entries, const char *name, const RyCases *axes,
                           GError **error)
{
    RyCall *call = entries->call;
    guint count = 0;
    g_autoptr(RyScenario) base = ry_call_grid_base(call, name, axes, error);
    if (!base || !ry_grid_check(&(RyGrid){base, call->assignments, axes}, &count, error))
        return FALSE;
    if (entries->scenarios->len + count > MOST_SCENARIOS)
        return ry_refuse(error,
                         "--vary gives more than the %d runs that can be compared; use fewer "
                         "values, or 'railyard sweep'",
                         MOST_SCENARIOS);
    g_autoptr(RyScenario) start = ry_loader_template(base, (RyAmendment){0}, call->reply->notes);
    g_autoptr(RyCases) combinations = ry_cases_new();
    for (guint i = 0; i < count; i++) {
        ry_grid_add_case(axes, i, combinations);
        const RyCase *one = ry_cases_at(combinations, i);
        RyScenario *scenario = ry_loader_derive_case(start, one, call->assignments, error);
        if (!scenario)
            return FALSE;
        add_entry(entries, scenario, name, one->settings);
    }
    return TRUE;
}

/* A file that cannot be read is a mistake on the command line, and stops the command. */
static gboolean load(const Entries *entries, GError **error)
{
    const char *const *names = entries->call->operands;
    g_autoptr(RyCases) axes = ry_call_axes(entries->call, error);
    if (!axes)
        return FALSE;
    gboolean varies = axes->cases->len > 0;
    if (varies && !*names && !add_varied(entries, NULL, axes, error))
        return FALSE;
    for (; *names; names++)
        if (!(varies ? add_varied(entries, *names, axes, error)
                     : add_plain(entries, *names, error)))
            return FALSE;
    return entries->scenarios->len > 1 ||
           ry_refuse(error, "compare needs two runs; give several scenarios, or several values of "
                            "a setting, as in --vary plan.tp=2,4");
}

static gboolean run_command(RyCall *call, GError **error)
{
    g_autoptr(RyCases) cases = ry_cases_new();
    g_autoptr(GPtrArray) scenarios =
        g_ptr_array_new_with_free_func((GDestroyNotify)ry_scenario_free);
    if (!load(&(Entries){call, cases, scenarios}, error))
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

static const RyOptionSpec OPTIONS[] = {
    {"--vary", RY_OPTION_LIST, "PATH=A,B,...",
     .help = "Run each scenario with each of these values, as sweep does"},
    {0},
};

const RyCommand RY_COMMAND_COMPARE = {
    .name = "compare",
    .operands = "[SCENARIO...]",
    .summary = "Run scenarios side by side, and explain the difference",
    .examples = "  railyard compare scenarios/moe-island.xml scenarios/moe-cross-tier.xml\n"
                "  railyard compare --workload llama3-8b --gpus 64 --vary plan.tp=2,8\n",
    .most = MOST_SCENARIOS,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "runs",
    .options = OPTIONS,
    .run = run_command,
};
