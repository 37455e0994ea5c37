#include "run/rearrangement.h"

#include "plan/groups.h"

/* Gives `plan` the job's in that order. FALSE if it cannot be laid out so, or the order gives its
 * framework more to refuse. */
static gboolean reorder(RyPlan *plan, const RyJob *job, RyUsualOrder order)
{
    *plan = job->plan;
    ry_plan_set_order(plan, order);
    return ry_plan_derive_grid(plan, NULL) && !ry_job_refuses_more(job, &job->plan, plan);
}

gboolean ry_rearrangement_may_put_dp_last(const RyJob *job)
{
    RyPlan plan;
    return reorder(&plan, job, RY_DP_LAST);
}

/* Rank orders: the job's own, as NULL, and those that number its ranks differently and launch. */
static GPtrArray *orders_new(const RyJob *job)
{
    GPtrArray *orders = g_ptr_array_new();
    g_ptr_array_add(orders, NULL);
    RyPlan taken = job->plan;
    for (RyUsualOrder order = 0; order < RY_USUAL_ORDERS; order++) {
        RyPlan plan;
        if (ry_plan_has_order(&job->plan, order) || ry_plan_has_order(&taken, order) ||
            !reorder(&plan, job, order))
            continue;
        g_ptr_array_add(orders, (char *)ry_order_text(order));
        taken = plan;
    }
    return orders;
}

static void add_layouts(GArray *list, const RyJob *job, const GPtrArray *orders,
                        RyRearrangement base)
{
    static const RyPolicyChoice POLICIES[] = {RY_POLICY_PACKED, RY_POLICY_ALIGNED};
    for (guint o = 0; o < orders->len; o++) {
        for (gsize p = 0; p < G_N_ELEMENTS(POLICIES); p++) {
            RyRearrangement next = {base.job, POLICIES[p], orders->pdata[o], base.dropped};
            if (next.order || next.policy != job->placement->request.policy ||
                next.dropped != RY_SETTING_NONE)
                g_array_append_val(list, next);
        }
    }
}

GArray *ry_rearrangements_new(const RySetup *setup, guint job)
{
    const RyJob *own = &setup->jobs[job];
    const RyPlacementRequest *request = &own->placement->request;
    RySetting naming = request->rank_map  ? RY_PLACEMENT_RANK_MAP
                       : request->nodes   ? RY_PLACEMENT_NODES
                       : request->islands ? RY_PLACEMENT_ISLANDS
                                          : RY_SETTING_NONE;
    g_autoptr(GPtrArray) orders = orders_new(own);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(RyRearrangement));
    if (!request->rank_map)
        add_layouts(list, own, orders, (RyRearrangement){job, .dropped = RY_SETTING_NONE});
    if (naming != RY_SETTING_NONE)
        add_layouts(list, own, orders, (RyRearrangement){job, .dropped = naming});
    return list;
}

RyEdit ry_rearrangement_edit(const RySetup *setup, RyRearrangement rearrangement)
{
    RyEdit edit = ry_edit_new();
    guint job = rearrangement.job;
    if (rearrangement.policy != setup->jobs[job].placement->request.policy)
        ry_edit_set(&edit, ry_edit_job_path(setup, job, "placement.policy"),
                    g_strdup(ry_choice_word(RY_PLACEMENT_POLICY, rearrangement.policy).text));
    if (rearrangement.order)
        ry_edit_set(&edit, ry_edit_job_path(setup, job, "placement.order"),
                    g_strdup(rearrangement.order));
    /* Jobs that take from islands would stand in its way, or find their nodes taken. */
    for (guint j = 0; rearrangement.dropped != RY_SETTING_NONE && j < setup->job_count; j++)
        if (j == job || setup->jobs[j].placement->request.islands)
            ry_edit_drop(&edit, j, j == job ? rearrangement.dropped : RY_PLACEMENT_ISLANDS);
    return edit;
}

char *ry_rearrangement_text(const RySetup *setup, RyRearrangement rearrangement)
{
    g_auto(RyEdit) edit = ry_rearrangement_edit(setup, rearrangement);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < edit.settings->len; i += 2)
        g_string_append_printf(text, "%s%s=%s", i ? " and " : "", (char *)edit.settings->pdata[i],
                               (char *)edit.settings->pdata[i + 1]);
    if (edit.dropped->len > 0)
        g_string_append_printf(text, "%sthe cluster's first nodes in place of placement.%s%s",
                               text->len ? " on " : "",
                               ry_setting_spec(rearrangement.dropped)->attribute,
                               edit.dropped->len > 1 ? " (and of other jobs' islands)" : "");
    return g_string_free(text, FALSE);
}

/* The ranks of `changed`, when every job is placed again with that in place of `job`. */
static RyEndpoint *place_among(const RySetup *setup, guint job, const RyJob *changed)
{
    g_autofree RyJob *jobs = g_memdup2(setup->jobs, setup->job_count * sizeof *jobs);
    RySetup again = {.topology = setup->topology, .jobs = jobs, .job_count = setup->job_count};
    jobs[job] = *changed;
    for (guint j = 0; j < setup->job_count; j++)
        jobs[j].placement = NULL;
    RyEndpoint *ranks =
        ry_setup_place(&again, NULL) ? g_steal_pointer(&jobs[job].placement->ranks) : NULL;
    for (guint j = 0; j < setup->job_count; j++)
        g_clear_pointer(&jobs[j].placement, ry_placement_free);
    return ranks;
}

RyEndpoint *ry_rearrangement_ranks(const RySetup *setup, RyRearrangement rearrangement,
                                   RyGroups *groups)
{
    guint job = rearrangement.job;
    RyJob changed = setup->jobs[job];
    rearrangement.job = 0;
    g_auto(RyEdit) edit =
        ry_rearrangement_edit(&(RySetup){.jobs = &changed, .job_count = 1}, rearrangement);
    g_autoptr(RyScenario) settings = ry_scenario_copy(changed.settings);
    ry_scenario_remove_all(settings, RY_ELEMENT_JOB);
    changed.settings = settings;
    if (!ry_edit_lay(&edit, settings, NULL) || !ry_plan_read(&changed.plan, settings, NULL) ||
        !ry_plan_derive_grid(&changed.plan, NULL))
        return NULL;
    *groups = changed.plan.groups;
    return place_among(setup, job, &changed);
}
