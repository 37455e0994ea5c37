#include "place/node_layout.h"

#include <gsl/gsl_permutation.h>
#include <string.h>

#include "base/numbers.h"
#include "plan/groups.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_permutation, gsl_permutation_free)

static void clear_nesting(gpointer nesting)
{
    g_free(((RyNesting *)nesting)->positions);
}

static void free_layout(gpointer data)
{
    RyNodeLayout *layout = data;
    g_free(layout->order);
    g_array_unref(layout->nestings);
    g_free(layout);
}

static int by_key(const void *a, const void *b, gpointer keys)
{
    return ry_compare(((const guint *)keys)[*(const guint *)a],
                      ((const guint *)keys)[*(const guint *)b]);
}

/* Numbers the ranks again with `axes` fastest first, and sorts the nodes by their first ranks. */
static RyNesting nesting_of(const RyNodeLayout *layout, const RyAxis *axes, guint count)
{
    const RyPlan *plan = &layout->plan;
    RyNesting nesting = {.positions = g_new(guint, layout->nodes)};
    g_autofree guint *keys = g_new0(guint, layout->nodes);
    guint spans[RY_AXES + 1] = {1};
    for (guint a = 0; a < count; a++) {
        spans[a + 1] = spans[a] * plan->extent[axes[a]];
        for (guint p = 0; p < layout->nodes; p++)
            keys[p] += p * layout->ranks_per_node / plan->stride[axes[a]] % plan->extent[axes[a]] *
                       spans[a];
    }
    for (guint p = 0; p < layout->nodes; p++)
        nesting.positions[p] = p;
    g_qsort_with_data(nesting.positions, (int)layout->nodes, sizeof(guint), by_key, keys);
    for (guint a = 1, last = 1; a < count; a++) {
        guint size = 0;
        for (guint p = 0; p < layout->nodes; p++)
            size += keys[p] < spans[a];
        if (size > last && size < layout->nodes && size % last == 0 && layout->nodes % size == 0)
            last = nesting.sizes[nesting.size_count++] = size;
    }
    nesting.sizes[nesting.size_count++] = layout->nodes;
    return nesting;
}

/* Every order of the dimensions that leave a node. Tensor groups wait in every layer, and always
 * come first. */
static GArray *nestings_of(const RyNodeLayout *layout)
{
    RyAxis leaving[RY_AXES];
    guint count = 0;
    for (guint i = 0; i < RY_AXES; i++)
        if (layout->ranks_per_node % ry_plan_span(&layout->plan, layout->plan.order[i]) != 0)
            leaving[count++] = layout->plan.order[i];
    GArray *nestings = g_array_new(FALSE, FALSE, sizeof(RyNesting));
    g_array_set_clear_func(nestings, clear_nesting);
    g_autoptr(gsl_permutation) turn = gsl_permutation_calloc(MAX(count, 1));
    do {
        RyAxis axes[RY_AXES] = {0};
        gboolean is_tensor_late = FALSE;
        for (guint a = 0; a < count; a++) {
            axes[a] = leaving[turn->data[a]];
            is_tensor_late |= a > 0 && axes[a] == RY_AXIS_TP;
        }
        if (is_tensor_late)
            continue;
        RyNesting nesting = nesting_of(layout, axes, count);
        g_array_append_val(nestings, nesting);
    } while (gsl_permutation_next(turn) == GSL_SUCCESS);
    return nestings;
}

/* Whether the same ranks share a node, so that one is the other with its nodes renumbered. */
static gboolean fill_nodes_alike(const RyPlan *a, const RyPlan *b, guint ranks_per_node)
{
    for (RyAxis axis = 0; axis < RY_AXES; axis++)
        if (a->extent[axis] > 1 && a->stride[axis] != b->stride[axis] &&
            (a->stride[axis] % ranks_per_node != 0 || b->stride[axis] % ranks_per_node != 0))
            return FALSE;
    return TRUE;
}

/* `order` is NULL for the job's own. */
static void add_layout(GPtrArray *layouts, const RyJob *job, const RyAxis *order,
                       guint ranks_per_node)
{
    RyNodeLayout layout = {.plan = job->plan,
                           .policy = ranks_per_node < job->topology->gpus_per_node
                                         ? RY_POLICY_ALIGNED
                                         : RY_POLICY_PACKED,
                           .ranks_per_node = ranks_per_node,
                           .nodes = (guint)ry_ceil_div(job->plan.gpus, ranks_per_node)};
    if (order)
        memcpy(layout.plan.order, order, sizeof layout.plan.order);
    if (order && !ry_plan_derive(&layout.plan, NULL))
        return;
    RyPlannedJob planned = ry_job_planned(job, &layout.plan);
    layout.launches = !ry_framework_rules_out(&planned, RY_PLAN_BIT(RY_PLACEMENT_ORDER), 0);
    if (order && !layout.launches)
        return;
    for (guint i = 0; i < layouts->len; i++) {
        const RyNodeLayout *known = layouts->pdata[i];
        if (known->ranks_per_node == ranks_per_node && known->launches &&
            fill_nodes_alike(&known->plan, &layout.plan, ranks_per_node))
            return;
    }
    layout.order = order ? ry_plan_order_text(order) : g_strdup(job->plan.order_text);
    layout.nestings = nestings_of(&layout);
    g_ptr_array_add(layouts, g_memdup2(&layout, sizeof layout));
}

static void add_orders(GPtrArray *layouts, const RyJob *job, gboolean may_reorder,
                       guint ranks_per_node)
{
    add_layout(layouts, job, NULL, ranks_per_node);
    if (!may_reorder)
        return;
    g_autoptr(gsl_permutation) turn = gsl_permutation_calloc(RY_AXES);
    do {
        RyAxis order[RY_AXES];
        for (guint i = 0; i < RY_AXES; i++)
            order[i] = (RyAxis)turn->data[i];
        add_layout(layouts, job, order, ranks_per_node);
    } while (gsl_permutation_next(turn) == GSL_SUCCESS && turn->data[0] == RY_AXIS_TP);
}

GPtrArray *ry_node_layouts_new(const RyJob *job, gboolean may_reorder, gboolean may_align)
{
    GPtrArray *layouts = g_ptr_array_new_with_free_func(free_layout);
    const RyTopology *topology = job->topology;
    guint gpus = topology->gpus_per_node;
    guint tensor = ry_plan_span(&job->plan, RY_AXIS_TP);
    add_orders(layouts, job, may_reorder, gpus);
    gboolean domain_is_node =
        ry_topology_domain(topology, gpus - 1) == 0 &&
        (topology->node_count == 1 || ry_topology_domain(topology, gpus) != 0);
    if (may_align && domain_is_node && tensor < gpus && gpus % tensor != 0 && job->plan.gpus > gpus)
        add_orders(layouts, job, may_reorder, gpus - gpus % tensor);
    return layouts;
}
