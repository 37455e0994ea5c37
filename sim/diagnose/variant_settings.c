#include "diagnose/variant.h"

#include "plan/groups.h"
#include "review/floor.h"
#include "scenario/path.h"

gboolean ry_variant_can_predict(const RyScenario *scenario)
{
    return ry_scenario_has_workload(scenario) &&
           (ry_scenario_count(scenario, RY_ELEMENT_PLAN) > 0 ||
            ry_scenario_count(scenario, RY_ELEMENT_JOB) > 0);
}

GPtrArray *ry_variant_changes_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

char *ry_variant_divide(const RyRun *run, RySetting setting, double factor)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    double value = MAX(ry_number(run->jobs->job->settings, setting) / factor, spec->least);
    return g_strdup_printf("%s.%s=%s", ry_element_spec(spec->element)->name, spec->attribute,
                           spec->unit == RY_UNIT_COUNT ? ry_units_exact(spec->unit, value).text
                                                       : ry_units_show(spec->unit, value).text);
}

char *ry_variant_slow_rank(const char *fault, guint rank, double factor)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup_printf("%s[%u].factor=%s", fault, rank,
                           g_ascii_formatd(digits, sizeof digits, "%.4g", factor));
}

double ry_variant_step_s(const RyRun *run, const GPtrArray *changes, const RyProgress *progress,
                         GError **error)
{
    /* From the resolved scenario, so that no default moves with a change. */
    g_autoptr(RyScenario) scenario = ry_resolve_join(run->setup->settings);
    for (guint i = 0; i < changes->len; i++) {
        g_auto(GStrv) parts = g_strsplit(changes->pdata[i], "=", 2);
        if (!ry_path_set(scenario, parts[0], parts[1], NULL, error))
            return 0;
    }
    RyRunOptions options = {.detail = RY_DETAIL_TIME,
                            .progress = {.cancellable = progress->cancellable}};
    g_autoptr(RyRun) variant = ry_run_new(scenario, &options, error);
    return variant ? variant->jobs->step_s : 0;
}

guint ry_variant_busiest_rank(const RyRun *run)
{
    const RyPlan *plan = &run->jobs->job->plan;
    guint busiest = ry_floor_of(run, run->jobs).stage;
    guint rank = 0;
    while (ry_plan_coordinates(plan, rank).pp != busiest)
        rank++;
    return rank;
}
