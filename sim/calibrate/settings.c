#include "calibrate/settings.h"

#include <math.h>

/* The constants that a calibration may move. The spread says how much usual sites differ, and
 * trust.c widens it for others. These are the spreads with which six steps of a published family
 * best predict its others. Where the data cannot tell a site's constant from a stack's, the site's
 * moves more, since it moves more of the step. */
static const struct {
    RySetting setting;
    gboolean is_of_site;
    double least, most, spread;
} ADJUSTABLE[] = {
    {RY_SOFTWARE_COMPUTE_SPEED, TRUE, 0.1, 1.6, 0.14},
    {RY_SOFTWARE_HOST_SPEED, TRUE, 0.05, 20, 0.18},
    {RY_SOFTWARE_NVLINK_SPEED, TRUE, 0.05, 1.25, 0.4},
    {RY_SOFTWARE_NIC_EFFICIENCY, TRUE, 0.02, 1, 0.28},
    /* A ring that NVLink limits does not feel a slightly slower NIC, so steps need this too. */
    {RY_SOFTWARE_COLLECTIVE_SPEED, TRUE, 0.05, 1, 0.35},
    {RY_SOFTWARE_RING_EFFICIENCY, TRUE, 0.3, 1, 0.1},
    {RY_SOFTWARE_TREE_EFFICIENCY, TRUE, 0.2, 0.99, 0.2},
    {RY_SOFTWARE_EXCHANGE_EFFICIENCY, TRUE, 0.2, 1, 0.15},
    {RY_SOFTWARE_SEND_EFFICIENCY, TRUE, 0.05, 1, 0.2},
    {RY_SOFTWARE_LOCAL_LATENCY, TRUE, 0.2, 20, 0.28},
    {RY_SOFTWARE_NETWORK_LATENCY, TRUE, 0.2, 50, 0.4},

    {RY_SOFTWARE_MEMORY_EFFICIENCY, FALSE, 0.15, 0.95, 0.2},
    {RY_SOFTWARE_ATTENTION_SPEED, FALSE, 0.15, 2, 0.14},
    {RY_SOFTWARE_SOFTMAX_PASSES, FALSE, 0.3, 8, 0.14},
    {RY_SOFTWARE_SCORE_TIME, FALSE, 0.05e-9, 10e-9, 0.2},
    {RY_SOFTWARE_GROUPED_GEMM_SPEED, FALSE, 0.3, 1, 0.18},
    {RY_SOFTWARE_CAST_PASSES, FALSE, 0.5, 10, 0.28},
    {RY_SOFTWARE_COLLECTIVE_LAUNCH, FALSE, 0.1, 20, 0.2},
    {RY_SOFTWARE_ROUTING_TIME, FALSE, 1e-5, 0.02, 0.35},
    {RY_SOFTWARE_SEND_TIME, FALSE, 1e-5, 0.1, 0.35},
    {RY_SOFTWARE_STEP_TIME, FALSE, 1e-4, 30, 0.5},
};

static const RyScenario *settings_of(const RyMeasurement *measurement)
{
    return measurement->setup->jobs->settings;
}

static gboolean is_given_by_any(const RyEvidence *evidence, RySetting setting)
{
    for (guint m = 0; m < evidence->measurements->len; m++)
        if (ry_is_given(settings_of(ry_evidence_at(evidence, m)), setting))
            return TRUE;
    return FALSE;
}

static gboolean is_given_alike(const RyEvidence *evidence, const RyMeasurement *base,
                               RySetting setting)
{
    const RyValue *value = ry_value(settings_of(base), setting);
    for (guint m = 0; m < evidence->measurements->len; m++) {
        const RyMeasurement *each = ry_evidence_at(evidence, m);
        const RyValue *other = ry_value(settings_of(each), setting);
        if (each->is_collective == base->is_collective &&
            (other->source != RY_FROM_USER || other->number != value->number ||
             g_strcmp0(other->text, value->text) != 0))
            return FALSE;
    }
    return TRUE;
}

/* A later script turns many of an earlier one's switches back only by leaving their flags out,
 * which would not outweigh the profile. */
static gboolean is_chosen_by_job(const RyMeasurement *base, RySetting setting)
{
    return ry_value(settings_of(base), setting)->is_argument || setting == RY_SOFTWARE_RELEASE ||
           setting == RY_SOFTWARE_CUDA_GRAPHS || setting == RY_SOFTWARE_COMPILE ||
           setting == RY_SOFTWARE_WEIGHT_GATHERS;
}

/* Its value in the profile's before element of that index; NULL if there can be none. */
static RyValue *earlier_value(const RyScenario *profile, guint index, RySetting setting)
{
    RySetting earlier = ry_setting_find(RY_ELEMENT_BEFORE, ry_setting_spec(setting)->attribute);
    const RyElement *before = ry_scenario_element(profile, RY_ELEMENT_BEFORE, index);
    return before && earlier != RY_SETTING_NONE ? ry_element_value(before, earlier) : NULL;
}

static gboolean has_history(const RyScenario *profile, RySetting setting)
{
    const RyValue *then = NULL;
    for (guint i = 0; (then = earlier_value(profile, i, setting)); i++)
        if (then->source != RY_UNSET)
            return TRUE;
    return FALSE;
}

static void copy_value(RyScenario *to, const RyScenario *from, RySetting setting)
{
    RyValue *value = ry_element_value(ry_scenario_ensure(to, RY_ELEMENT_SOFTWARE, NULL), setting);
    ry_value_clear(value);
    *value = ry_value_copy(ry_value(from, setting));
}

/* A value that was given held in every release, so it has no history. */
static void keep_given(RyScenario *profile, const RyScenario *from, RySetting setting,
                       GPtrArray *kept)
{
    copy_value(profile, from, setting);
    RyValue *then = NULL;
    for (guint i = 0; (then = earlier_value(profile, i, setting)); i++)
        ry_value_clear(then);
    g_autofree char *text = ry_value_format(setting, ry_value(from, setting));
    g_ptr_array_add(kept,
                    g_strdup_printf("software.%s=%s", ry_setting_spec(setting)->attribute, text));
}

/* The profile that a measurement names, with today's values whatever its release. */
static RyScenario *load_stack(const RyMeasurement *base, GError **error)
{
    g_autoptr(RyScenario) named = ry_scenario_new();
    ry_scenario_overlay(named, base->scenario, RY_ELEMENT_BEFORE);
    copy_value(named, settings_of(base), RY_SOFTWARE_PROFILE);
    ry_scenario_set_number(named, RY_SOFTWARE_RELEASE, G_MAXINT);
    g_autoptr(GPtrArray) resolved = ry_resolve(named, RY_NEED_CLUSTER, error);
    if (!resolved)
        return NULL;
    RyScenario *profile = ry_scenario_new();
    ry_scenario_overlay(profile, resolved->pdata[0], RY_ELEMENT_SOFTWARE);
    RyElement *software = ry_scenario_element(profile, RY_ELEMENT_SOFTWARE, 0);
    ry_value_clear(ry_element_value(software, RY_SOFTWARE_PROFILE));
    ry_value_clear(ry_element_value(software, RY_SOFTWARE_RELEASE));
    if (ry_value(settings_of(base), RY_SOFTWARE_RELEASE)->source == RY_FROM_CATALOGUE)
        copy_value(profile, settings_of(base), RY_SOFTWARE_RELEASE);
    return profile;
}

RyScenario *ry_profile_new(const RyEvidence *evidence, const RyMeasurement *base,
                           const char *source, const RyGivenSettings *given, GError **error)
{
    RyScenario *profile = load_stack(base, error);
    if (!profile)
        return NULL;
    RyElement *software = ry_scenario_element(profile, RY_ELEMENT_SOFTWARE, 0);
    for (RySetting s = software->first; s < ry_setting_first(RY_ELEMENT_SOFTWARE + 1); s++) {
        if (s == RY_SOFTWARE_PROFILE || s == RY_SOFTWARE_SOURCE || !is_given_by_any(evidence, s))
            continue;
        if (!is_chosen_by_job(base, s) && is_given_alike(evidence, base, s))
            keep_given(profile, settings_of(base), s, given->kept);
        else
            g_ptr_array_add(given->left_out, ry_scenario_path(profile, software, s));
    }
    ry_scenario_assign(profile, software, RY_SOFTWARE_SOURCE, source, NULL, NULL);
    return profile;
}

/* A constant that the profile has switched off with a zero stays off. One that a run gives, or that
 * its release changes, would hide the fitted value from that run, so it stays too. */
GArray *ry_site_constants_read(const RyScenario *profile, const RyEvidence *evidence)
{
    GArray *constants = g_array_new(FALSE, FALSE, sizeof(RyConstant));
    for (gsize i = 0; i < G_N_ELEMENTS(ADJUSTABLE); i++) {
        RySetting setting = ADJUSTABLE[i].setting;
        double prior = ry_number(profile, setting);
        RyConstant constant = {setting,
                               NULL,
                               {fmin(ADJUSTABLE[i].least, prior), fmax(ADJUSTABLE[i].most, prior),
                                prior, ADJUSTABLE[i].spread}};
        if (prior > 0 && !is_given_by_any(evidence, setting) && !has_history(profile, setting))
            g_array_append_val(constants, constant);
    }
    return constants;
}

gboolean ry_constant_is_of_site(RySetting setting)
{
    for (gsize i = 0; i < G_N_ELEMENTS(ADJUSTABLE); i++)
        if (ADJUSTABLE[i].setting == setting)
            return ADJUSTABLE[i].is_of_site;
    return FALSE;
}
