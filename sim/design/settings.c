#include "design/requirements.h"

#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "hardware/structure.h"
#include "scenario/bundle.h"
#include "scenario/tiers.h"

static gboolean may_be_auto(const char *path)
{
    return ry_path_same(path, "fabric.wiring") || ry_path_same(path, "fabric.planes") ||
           ry_path_same(path, "fabric.tiers") || ry_path_same(path, "node.nic-bandwidth") ||
           g_regex_match_simple("^(?!.*placement).*\\.(nodes|oversubscription)\\s*$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

GArray *ry_requirements_take_auto(GArray *assignments)
{
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(RyAssignment));
    for (guint i = 0; i < assignments->len; i++) {
        RyAssignment given = g_array_index(assignments, RyAssignment, i);
        for (guint earlier = taken->len; earlier-- > 0;)
            if (ry_path_same(g_array_index(taken, RyAssignment, earlier).path, given.path))
                g_array_remove_index(taken, earlier);
        if (ry_input_says(given.value, "auto") && may_be_auto(given.path)) {
            g_array_append_val(taken, given);
            g_array_remove_index(assignments, i--);
        }
    }
    return taken;
}

typedef struct {
    RyRequirements *requirements;
    const GArray *reopened;
    gboolean *is_used; /* for each of those */
} Reader;

static gboolean is_reopened(const Reader *reader, const char *path)
{
    for (guint i = 0; reader->reopened && i < reader->reopened->len; i++)
        if (ry_path_same(g_array_index(reader->reopened, RyAssignment, i).path, path))
            return reader->is_used[i] = TRUE;
    return FALSE;
}

static gboolean is_users_own(const RyValue *value)
{
    if (value->source != RY_FROM_USER || !value->origin)
        return value->source == RY_FROM_USER;
    g_autofree char *file = g_strndup(value->origin, strcspn(value->origin, ":"));
    return !ry_bundle_file(file);
}

/* `element` may be NULL. */
static gboolean is_fixed(const Reader *reader, const RyElement *element, RySetting setting)
{
    const RyElementSpec *spec = ry_element_spec(ry_setting_spec(setting)->element);
    g_autofree char *path =
        element ? ry_scenario_path(reader->requirements->scenario, element, setting)
                : g_strconcat(spec->name, ".", ry_setting_spec(setting)->attribute, NULL);
    return !is_reopened(reader, path) && element &&
           is_users_own(ry_element_value(element, setting));
}

static gboolean fixes(const Reader *reader, RySetting setting)
{
    return is_fixed(
        reader,
        ry_scenario_element(reader->requirements->scenario, ry_setting_spec(setting)->element, 0),
        setting);
}

/* A tier that the user has said anything of stays, and so do the uplinks that they describe. */
static void read_tiers(const Reader *reader)
{
    RyRequirements *requirements = reader->requirements;
    const RyScenario *scenario = requirements->scenario;
    guint count = ry_scenario_count(scenario, RY_ELEMENT_TIER);
    gboolean is_count_fixed = FALSE;
    for (guint t = 0; t < count; t++) {
        const RyElement *element = ry_scenario_element(scenario, RY_ELEMENT_TIER, t);
        RyFixedTier *tier = &requirements->tiers[t];
        for (RySetting s = RY_TIER_NAME; s < ry_setting_first(RY_ELEMENT_TIER + 1); s++) {
            if (!is_fixed(reader, element, s))
                continue;
            double number = ry_element_number(element, s);
            is_count_fixed |= t > 0 || s == RY_TIER_NAME;
            if (ry_tiers_is_of_uplinks(s))
                requirements->least_tiers = t + 2;
            tier->nodes = s == RY_TIER_NODES ? (guint)number : tier->nodes;
            tier->oversubscription =
                s == RY_TIER_OVERSUBSCRIPTION ? number : tier->oversubscription;
            tier->link_bandwidth = s == RY_TIER_LINK_BANDWIDTH ? number : tier->link_bandwidth;
            tier->distance_m = s == RY_TIER_DISTANCE ? number : tier->distance_m;
        }
    }
    requirements->tier_count = is_count_fixed ? count : 0;
}

static gboolean any_job_gives(const RyScenario *scenario, RySetting setting)
{
    gboolean gives = ry_is_given(scenario, setting);
    for (guint j = 0; j < ry_scenario_count(scenario, RY_ELEMENT_JOB); j++)
        gives |= ry_is_given(ry_scenario_element(scenario, RY_ELEMENT_JOB, j)->job, setting);
    return gives;
}

/* Tiers keep their sizes where placement.islands counts on the islands that they make. */
static void keep_islands(RyRequirements *requirements)
{
    const RyTopology *topology = requirements->setup->topology;
    requirements->keeps_islands = TRUE;
    requirements->tier_count = topology->tier_count;
    for (guint t = 0; t < topology->tier_count; t++) {
        requirements->tiers[t].nodes = topology->tiers[t].nodes;
        if (topology->tiers[t].nodes < topology->island_nodes)
            requirements->tiers[t].oversubscription = 1;
    }
}

/* Other tenants stay with the tier of their name, even where it is designed anew. */
static void name_tiers(RyRequirements *requirements)
{
    const RyTopology *topology = requirements->setup->topology;
    for (guint t = 0; t < RY_MAX_TIERS; t++) {
        RyFixedTier *tier = &requirements->tiers[t];
        tier->name =
            t < requirements->tier_count ? topology->level_names[t + 1] : ry_structure_tier_name(t);
        for (guint given = 0; given < topology->tier_count; given++)
            if (g_ascii_strcasecmp(topology->level_names[given + 1], tier->name) == 0)
                tier->load = topology->tiers[given].load;
    }
}

static gboolean open_reference(const RyRequirements *requirements, GError **error)
{
    RyScenario *reference = requirements->reference;
    guint count = ry_scenario_count(reference, RY_ELEMENT_TIER);
    guint nodes = 1;
    for (guint t = 0; t + 1 < count; t++) {
        RyElement *element = ry_scenario_element(reference, RY_ELEMENT_TIER, t);
        const RyFixedTier *tier = &requirements->tiers[t];
        if (tier[1].distance_m > 0 && tier->nodes == 0)
            return ry_refuse_value(
                error,
                ry_element_value(ry_scenario_element(reference, RY_ELEMENT_TIER, t + 1),
                                 RY_TIER_DISTANCE),
                "a design does not choose the sites; say how many nodes one holds, with %s.nodes",
                ry_element_value(element, RY_TIER_NAME)->text);
        /* A distance needs two groups to lie between. */
        nodes = tier->nodes ? tier->nodes : tier->distance_m > 0 ? 2 * nodes : nodes;
        /* The usual two tiers hold whatever size the leaves have. */
        if (tier->nodes == 0 && count > 2) {
            ry_value_clear(ry_element_value(element, RY_TIER_NODES));
            ry_element_default(element, RY_TIER_NODES, nodes);
        }
        if (tier->oversubscription == 0)
            ry_value_clear(ry_element_value(element, RY_TIER_OVERSUBSCRIPTION));
    }
    return TRUE;
}

static gboolean check_fabric(const Reader *reader, GError **error)
{
    const RyScenario *scenario = reader->requirements->scenario;
    const RyTopology *topology = reader->requirements->setup->topology;
    if (topology->cabling && is_users_own(ry_value(scenario, RY_SWITCH_NAME)) &&
        !is_reopened(reader, "fabric.tiers"))
        return ry_refuse_setting(
            error, scenario, RY_SWITCH_NAME,
            "this fabric is given cable by cable, which leaves nothing to design; add --set "
            "fabric.tiers=auto to design another for its nodes");
    if (topology->faults.fabric->len > 0) {
        const RyFabricFault *fault = &g_array_index(topology->faults.fabric, RyFabricFault, 0);
        return ry_refuse_value(error, ry_element_value(fault->element, fault->setting),
                               "'%s' is a part of one fabric, and a design tries many; leave the "
                               "fault out, and try it on the design with 'railyard run'",
                               fault->name);
    }
    for (guint i = 0; reader->reopened && i < reader->reopened->len; i++)
        if (!reader->is_used[i])
            return ry_refuse(
                error, "%s: there is no such tier to reopen; fabric.tiers=auto reopens them all",
                g_array_index(reader->reopened, RyAssignment, i).origin);
    return TRUE;
}

static void read_jobs(RyRequirements *requirements)
{
    const RyScenario *scenario = requirements->scenario;
    const RySetup *setup = requirements->setup;
    guint outer = setup->job_count - ry_scenario_count(scenario, RY_ELEMENT_JOB);
    requirements->jobs = g_new0(RyOpenJob, setup->job_count);
    for (guint j = 0; j < setup->job_count; j++) {
        const RyJob *job = &setup->jobs[j];
        /* No path leads to a job that has no name. */
        gboolean has_path =
            j < outer || ry_scenario_find_named(scenario, RY_ELEMENT_JOB, job->name) == j - outer;
        gboolean is_open =
            has_path && !job->model.recording && !ry_is_set(job->settings, RY_PLACEMENT_RANK_MAP);
        requirements->jobs[j] =
            (RyOpenJob){j < outer ? g_strdup("") : ry_path_in_job(job->name, ""),
                        is_open && !ry_is_given(job->settings, RY_PLACEMENT_ORDER),
                        is_open && !ry_is_given(job->settings, RY_PLACEMENT_POLICY) &&
                            !ry_is_set(job->settings, RY_PLACEMENT_NODES) &&
                            !ry_is_set(job->settings, RY_PLACEMENT_ISLANDS)};
    }
    const RySetting degrees[] = {RY_PLAN_TP, RY_PLAN_CP, RY_PLAN_PP, RY_PLAN_EP, RY_PLAN_ETP};
    requirements->is_plan_open = outer == setup->job_count && setup->jobs->model.layers > 0;
    for (gsize i = 0; i < G_N_ELEMENTS(degrees); i++)
        requirements->is_plan_open &= !ry_is_given(scenario, degrees[i]);
}

RyRequirements *ry_requirements_new(const RyScenario *scenario, const GArray *reopened,
                                    GError **error)
{
    g_autoptr(RyRequirements) requirements = g_new0(RyRequirements, 1);
    g_autofree gboolean *is_used = g_new0(gboolean, reopened ? reopened->len : 0);
    Reader reader = {requirements, reopened, is_used};
    requirements->scenario = ry_scenario_copy(scenario);
    ry_tiers_ensure(requirements->scenario);
    requirements->is_wiring_open = !fixes(&reader, RY_FABRIC_WIRING);
    requirements->is_planes_open = !fixes(&reader, RY_FABRIC_PLANES);
    requirements->is_rate_open = is_reopened(&reader, "node.nic-bandwidth");
    if (!is_reopened(&reader, "fabric.tiers"))
        read_tiers(&reader);

    requirements->reference = ry_scenario_copy(requirements->scenario);
    ry_scenario_ensure(requirements->reference, RY_ELEMENT_OPERATIONS, NULL);
    ry_scenario_ensure(requirements->reference, RY_ELEMENT_PRICES, NULL);
    gboolean names_islands = any_job_gives(scenario, RY_PLACEMENT_ISLANDS);
    if (!names_islands && !open_reference(requirements, error))
        return NULL;
    g_autoptr(GPtrArray) whole =
        ry_resolve(requirements->reference, RY_NEED_WORKLOAD | RY_NEED_PLAN, error);
    requirements->setup =
        whole ? ry_setup_new(requirements->reference, RY_NEED_WORKLOAD, error) : NULL;
    if (!requirements->setup || !check_fabric(&reader, error) ||
        !ry_prices_check_gpu(scenario, requirements->setup->topology->settings, error))
        return NULL;
    const RyTopology *topology = requirements->setup->topology;
    if (names_islands && !topology->cabling)
        keep_islands(requirements);
    name_tiers(requirements);
    read_jobs(requirements);
    requirements->prices = ry_prices_read(topology->settings);
    requirements->datacenter = ry_datacenter_read(topology->settings);
    if (requirements->is_rate_open && requirements->prices.port_rate == 0)
        requirements->prices.port_rate = topology->nic_bandwidth;
    return g_steal_pointer(&requirements);
}

void ry_requirements_free(RyRequirements *requirements)
{
    for (guint j = 0; requirements->jobs && j < requirements->setup->job_count; j++)
        g_free(requirements->jobs[j].prefix);
    g_free(requirements->jobs);
    g_clear_pointer(&requirements->setup, ry_setup_free);
    g_clear_pointer(&requirements->reference, ry_scenario_free);
    ry_scenario_free(requirements->scenario);
    g_free(requirements);
}
