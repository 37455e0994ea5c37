#include "run/settings.h"

#include <string.h>

#include "scenario/resolve.h"

RyValidation ry_validation_read(const RyScenario *settings)
{
    const char *traits = ry_text(settings, RY_SOFTWARE_VALIDATED);
    RyValidation validation = {.has_range = ry_is_set(settings, RY_SOFTWARE_RANGE_LOW) &&
                                            ry_is_set(settings, RY_SOFTWARE_RANGE_HIGH),
                               .range.plain = {ry_number(settings, RY_SOFTWARE_RANGE_LOW),
                                               ry_number(settings, RY_SOFTWARE_RANGE_HIGH)},
                               .traits = traits ? traits : "",
                               .most_gpus = ry_number(settings, RY_SOFTWARE_VALIDATED_GPUS),
                               .longest_seq = ry_number(settings, RY_SOFTWARE_VALIDATED_SEQ)};
    for (RyDoubt doubt = 0; doubt < RY_DOUBTS; doubt++)
        validation.range.widening[doubt] = ry_number(settings, RY_SOFTWARE_RANGE_HOST + doubt);
    return validation;
}

gboolean ry_job_read(RyJob *job, GError **error)
{
    const RyScenario *settings = job->settings;
    const RyValue *headroom = ry_value(settings, RY_PLAN_HEADROOM);
    double capacity = job->topology->gpu.memory_bytes;
    job->name = ry_text(settings, RY_JOB_NAME);
    job->title = ry_text(settings, RY_SCENARIO_NAME);
    job->has_plan = ry_is_set(settings, RY_PLAN_GPUS);
    job->global_batch = ry_number(settings, RY_TRAINING_GLOBAL_BATCH);
    job->plan.tp =
        MAX(ry_count(settings, RY_PLAN_TP), 1); /* pads the vocabulary, plan or no plan */
    job->budget_bytes = MAX(capacity - headroom->number * (headroom->is_bytes ? 1 : capacity), 0);
    job->platform = ry_platform_read(&job->topology->gpu, settings);
    job->framework = ry_framework_read(settings);
    job->nccl = ry_nccl_read(settings);
    job->validation = ry_validation_read(settings);
    return ry_model_read(&job->model, settings, error) &&
           (!job->has_plan || ry_plan_read(&job->plan, settings, error));
}

/* A resolved scenario that is run again gives every default, which is no choice of the user's. */
gboolean ry_job_chose(const RyJob *job, RySetting setting)
{
    if (!ry_is_given(job->settings, setting))
        return FALSE;
    g_autoptr(RyScenario) without = ry_scenario_copy(job->settings);
    ry_scenario_remove_all(without, RY_ELEMENT_JOB);
    ry_scenario_unset(without, setting);
    g_autoptr(GPtrArray) resolved = ry_resolve(without, RY_NEED_WORKLOAD | RY_NEED_PLAN, NULL);
    if (!resolved || !ry_is_set(resolved->pdata[0], setting))
        return TRUE;
    const RyValue *usual = ry_value(resolved->pdata[0], setting);
    const RyValue *given = ry_value(job->settings, setting);
    return ry_setting_spec(setting)->type == RY_TYPE_TEXT ? g_strcmp0(usual->text, given->text) != 0
                                                          : usual->number != given->number;
}

/* A resolved scenario gives all that its profile did, even what that says of itself. */
gboolean ry_job_hides_profile(const RyJob *job)
{
    return ry_job_gave(job, RY_SOFTWARE_PROFILE) && ry_job_gave(job, RY_SOFTWARE_SOURCE) &&
           ry_job_gave(job, RY_SOFTWARE_VALIDATED) &&
           (ry_job_chose(job, RY_SOFTWARE_SOURCE) || ry_job_chose(job, RY_SOFTWARE_VALIDATED));
}

gboolean ry_job_fuses_by_compiling(const RyJob *job)
{
    return ry_count(job->settings, RY_SOFTWARE_FUSED_ELEMENTWISE) == RY_FUSED_COMPILED ||
           ry_count(job->settings, RY_SOFTWARE_FUSED_LOSS) == RY_FUSED_COMPILED;
}

gboolean ry_job_gave(const RyJob *job, RySetting setting)
{
    return ry_is_given(job->settings, setting);
}

/* The origin of a typed value names its setting, where that of a file's names a line. */
gboolean ry_job_typed(const RyJob *job, guint element, RySetting setting)
{
    const RySettingSpec *spec = ry_setting_spec(setting);
    const RyElement *holder = ry_scenario_element(job->settings, spec->element, element);
    const char *origin = holder ? ry_element_value(holder, setting)->origin : NULL;
    return origin && strstr(origin, spec->attribute);
}
