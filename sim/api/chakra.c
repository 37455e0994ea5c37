#include "api/chakra.h"

#include "api/outputs.h"
#include "base/error.h"
#include "base/output.h"
#include "formats/chakra/export.h"
#include "formats/chakra/export_groups.h"
#include "formats/chakra/groups.h"
#include "workload/work.h"

static char *trace_path(const RyCall *call, guint rank)
{
    return g_strdup_printf("%s.%u.et", ry_call_option(call, "--chakra"), rank);
}

static char *groups_path(const RyCall *call)
{
    return g_strconcat(ry_call_option(call, "--chakra"), RY_CHAKRA_GROUPS_SUFFIX, NULL);
}

gboolean ry_call_claim_chakra(RyCall *call, const RyScenario *scenario, GError **error)
{
    const char *prefix = ry_call_option(call, "--chakra");
    if (!*prefix || g_str_has_suffix(prefix, "/"))
        return ry_refuse(error, "--chakra takes the start of its files' names, as in %sstep",
                         prefix);
    g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    if (setup && setup->job_count > 1)
        return ry_refuse(error, "--chakra exports one job, and this scenario has %u",
                         setup->job_count);
    g_autoptr(RyStep) step = setup ? ry_work_step(setup->jobs->work, error) : NULL;
    if (!step || !ry_chakra_check(step, error))
        return FALSE;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(paths, groups_path(call));
    for (guint rank = 0; rank < step->groups.ranks; rank++)
        g_ptr_array_add(paths, trace_path(call, rank));
    return ry_outputs_claim(call, "--chakra", (const char *const *)paths->pdata, error);
}

static void append_groups(const RyStep *step, GString *out)
{
    g_autoptr(JsonObject) document = json_object_new();
    g_autoptr(GArray) groups = ry_chakra_named_groups(step);
    for (guint g = 0; g < groups->len; g++) {
        RyChakraGroup group = g_array_index(groups, RyChakraGroup, g);
        g_autofree char *name = g_strdup_printf("%u", group.name);
        g_autofree guint *ranks = ry_chakra_group_ranks(step, group);
        JsonArray *list = ry_json_array(document, name);
        for (guint i = 0; i < group.size; i++)
            json_array_add_int_element(list, ranks[i]);
    }
    ry_json_append(document, FALSE, out);
}

gboolean ry_call_write_chakra(RyCall *call, const RyJobResult *result, GError **error)
{
    const RyJob *job = result->job;
    g_autoptr(RyStep) step = ry_work_step(job->work, NULL);
    g_autofree RyChakraSlowdown *slowdowns = g_new(RyChakraSlowdown, step->stages->len);
    /* A recording's ranks are stages of its step but not of its plan. */
    for (guint stage = 0; stage < step->stages->len; stage++)
        slowdowns[stage] =
            ry_chakra_slowdown_of(ry_step_stage(step, stage),
                                  step->listed ? result->time_s : result->stages[stage].time_s);
    RyChakraJob exported = {step, &job->plan, slowdowns, job->topology->host_bandwidth};
    g_autoptr(GString) trace = g_string_new(NULL);
    for (guint rank = 0; rank < job->plan.gpus; rank++) {
        g_autofree char *path = trace_path(call, rank);
        ry_chakra_write(&exported, rank, g_string_truncate(trace, 0));
        ry_progress_report(&call->workers.progress, (rank + 1.0) / job->plan.gpus);
        if (!ry_progress_check(&call->workers.progress, error) ||
            !ry_output_set_add(call->drafts, path, trace, error))
            return FALSE;
    }
    g_autofree char *groups = groups_path(call);
    append_groups(step, ry_outputs_content(call, groups));
    g_autofree char *stale = trace_path(call, job->plan.gpus);
    if (g_file_test(stale, G_FILE_TEST_EXISTS))
        ry_call_note(call, "%s is not of this job; remove it and any later ranks before replaying",
                     stale);
    return TRUE;
}
