#include "design/report/words.h"

#include "base/names.h"
#include "base/numbers.h"
#include "run/report/crossings.h"

char *ry_design_name(const RyDesign *design, const RyRequirements *requirements)
{
    const RyTopology *topology = design->run->setup->topology;
    GString *name = g_string_new(ry_choice_word(RY_FABRIC_WIRING, topology->wiring).text);
    if (requirements->is_rate_open)
        g_string_append_printf(name, ", %.0fG", topology->nic_bandwidth / RY_GBPS);
    if (topology->planes > 1)
        g_string_append_printf(name, ", %u planes", topology->planes);
    if (topology->tier_count == 1)
        g_string_append(name, ", one tier");
    for (guint t = 0; t + 1 < topology->tier_count; t++)
        g_string_append_printf(
            name, ", %s %u at %s", topology->level_names[t + 1], topology->tiers[t].nodes,
            ry_units_show(RY_UNIT_RATIO, topology->tiers[t].oversubscription).text);
    return g_string_free(name, FALSE);
}

char *ry_design_crossing(const RyDesign *design, guint level)
{
    const RyRun *run = design->run;
    const char *names[RY_ACCOUNTS] = {0};
    guint count = 0;
    RY_FOR_DIMENSIONS (dimension) {
        gboolean reaches = FALSE;
        for (guint j = 0; j < run->setup->job_count; j++) {
            guint highest = ry_crossing_level(&run->jobs[j], dimension);
            reaches |= highest != RY_NONE && highest >= level;
        }
        if (reaches)
            names[count++] = ry_account_name(dimension);
    }
    return count ? ry_names_join(names, "and") : NULL;
}

char *ry_design_traffic(const RyDesign *design)
{
    const RyRun *run = design->run;
    GString *text = g_string_new(NULL);
    for (const RyJobResult *result = run->jobs; result < run->jobs + run->setup->job_count;
         result++) {
        g_autofree char *crossings = ry_crossings_text(result);
        if (run->setup->job_count > 1)
            g_string_append_printf(text, "%sJob '%s': ", text->len ? " " : "", result->job->name);
        g_string_append(text, crossings);
    }
    return g_string_free(text, FALSE);
}
