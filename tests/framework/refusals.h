/* Asks a job's framework what it refuses. */
#pragma once

#include <string.h>

#include "support/support.h"

/* A line for each. */
static inline char *refusals_of(const char *settings, const char *change)
{
    g_autoptr(RyScenario) scenario = scenario_of("%s %s", settings, change);
    g_autoptr(GError) error = NULL;
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, &error);
    if (!setup)
        return g_strdup_printf("not legal: %s\n\n", error->message);
    RyPlannedJob planned = ry_job_planned(setup->jobs, &setup->jobs->plan);
    g_autoptr(GPtrArray) refusals = ry_framework_refusals(&planned);
    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < refusals->len; i++)
        g_string_append_printf(lines, "%s\n", (char *)refusals->pdata[i]);
    return g_string_free(lines, FALSE);
}

/* Each case is a plan, a part of the one reason that it is refused for, and a change with which it
 * launches. */
static inline void check_cases(const char *const (*cases)[3], gsize count)
{
    guint wrong = 0;
    for (gsize i = 0; i < count; i++) {
        g_autofree char *before = refusals_of(cases[i][0], "");
        g_autofree char *after = refusals_of(cases[i][0], cases[i][2]);
        if (strstr(before, cases[i][1]) && !strchr(before, '\n')[1] && !*after)
            continue;
        print_error("%s:\n%swith %s:\n%s", cases[i][0], before, cases[i][2], after);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}
