/* Slurm's switches as tiers if they are regular, and otherwise as cables. */
#include <math.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"
#include "formats/cluster/put.h"
#include "formats/examples.h"
#include "formats/slurm/slurm.h"
#include "hardware/cabling.h"

typedef struct {
    const char *name;
    guint line;
    const GPtrArray *nodes; /* NULL for the switch that joins the roots */
    GArray *children;       /* guint */
    guint parents;
    gboolean is_open, is_visited;
    guint height;     /* 1 for a leaf, and 0 with no node below */
    guint first, end; /* the hosts below lie in this range */
    guint first_own;  /* of its own nodes */
    double load;      /* the nodes' worth of traffic that comes up to it */
    guint number;     /* in the diagram */
} Switch;

typedef struct {
    RyImport *import;
    GArray *switches; /* Switch */
    GArray *order;    /* guint: those with nodes below, children first */
    RyDiagram *diagram;
} Tree;

static Switch *switch_at(const Tree *tree, guint index)
{
    return &g_array_index(tree->switches, Switch, index);
}

static Switch *listed(const Tree *tree, const GArray *indices, guint position)
{
    return switch_at(tree, g_array_index(indices, guint, position));
}

static void clear_switch(gpointer each)
{
    g_array_unref(((Switch *)each)->children);
}

static Switch *add_switch(Tree *tree, const char *name, guint line, const GPtrArray *nodes)
{
    Switch added = {name, line, nodes, g_array_new(FALSE, FALSE, sizeof(guint)), .first = RY_NONE};
    g_array_append_val(tree->switches, added);
    return switch_at(tree, tree->switches->len - 1);
}

static gboolean link_children(Tree *tree, Switch *parent, const char *list, GHashTable *numbers,
                              GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) linked = g_hash_table_new(g_str_hash, g_str_equal);
    if (!ry_hostlist_expand(list, names, error))
        return FALSE;
    for (guint i = 0; i < names->len; i++) {
        guint child = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, names->pdata[i])) - 1;
        if (child == RY_NONE)
            return ry_refuse(
                error, "%s:%u: switch '%s' is not defined; define it, or take it out of this list",
                tree->import->name, parent->line, (char *)names->pdata[i]);
        if (g_hash_table_add(linked, names->pdata[i])) {
            g_array_append_val(parent->children, child);
            switch_at(tree, child)->parents++;
        }
    }
    return TRUE;
}

static gboolean link_all(Tree *tree, const GArray *units, const GPtrArray *members, GError **error)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < units->len; i++) {
        const RySlurmUnit *unit = &g_array_index(units, RySlurmUnit, i);
        add_switch(tree, unit->name, unit->line, members->pdata[i]);
        if (!g_hash_table_insert(numbers, (char *)unit->name, GUINT_TO_POINTER(i + 1)))
            return ry_refuse(error, "%s:%u: switch '%.60s' is defined twice; keep one",
                             tree->import->name, unit->line, unit->name);
    }
    for (guint i = 0; i < units->len; i++) {
        const char *list = g_array_index(units, RySlurmUnit, i).children;
        if (list && !link_children(tree, switch_at(tree, i), list, numbers, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean refuse_depth(const Tree *tree, const Switch *at, GError **error)
{
    return ry_refuse(error, "%s:%u: at switch '%.60s' the tree is past the limit of %d tiers",
                     tree->import->name, at->line, at->name, RY_MAX_TIERS);
}

/* Numbers the hosts depth first, so that neighbours share switches. Recurses RY_MAX_TIERS deep. */
static gboolean visit(Tree *tree, guint index, guint depth, GError **error)
{
    Switch *at = switch_at(tree, index);
    if (at->is_open)
        return ry_refuse(error,
                         "%s:%u: switch '%.60s' is below itself; list only a switch's children",
                         tree->import->name, at->line, at->name);
    if (at->is_visited)
        return TRUE;
    if (depth == RY_MAX_TIERS)
        return refuse_depth(tree, at, error);
    at->is_open = at->is_visited = TRUE;
    at->first_own = tree->diagram->hosts->len;
    for (guint n = 0; at->nodes && n < at->nodes->len; n++) {
        at->end = ry_diagram_add_host(tree->diagram, at->nodes->pdata[n]) + 1;
        at->first = MIN(at->first, at->end - 1);
        at->height = 1;
    }
    guint kept = 0;
    for (guint c = 0; c < at->children->len; c++) {
        guint number = g_array_index(at->children, guint, c);
        const Switch *child = switch_at(tree, number);
        if (!visit(tree, number, depth + 1, error))
            return FALSE;
        if (child->height == 0)
            continue;
        g_array_index(at->children, guint, kept++) = number;
        at->height = MAX(at->height, child->height + 1);
        at->first = MIN(at->first, child->first);
        at->end = MAX(at->end, child->end);
    }
    g_array_set_size(at->children, kept);
    at->is_open = FALSE;
    if (at->height > 0)
        g_array_append_val(tree->order, index);
    return at->height <= RY_MAX_TIERS || refuse_depth(tree, at, error);
}

static gboolean visit_all(Tree *tree, GError **error)
{
    for (guint i = 0; i < tree->switches->len; i++)
        if (switch_at(tree, i)->parents == 0 && !visit(tree, i, 0, error))
            return FALSE;
    RyExamples empty = {0};
    for (guint i = 0; i < tree->switches->len; i++) {
        if (!visit(tree, i, 0, error)) /* what no root reaches is in a loop */
            return FALSE;
        if (switch_at(tree, i)->height == 0)
            ry_examples_add(&empty, "%.60s", switch_at(tree, i)->name);
    }
    ry_examples_note(&empty, tree->import,
                     "switches with no node of their own below them are left out");
    return TRUE;
}

/* Slurm keeps a job under one root, but the nodes of a cluster can all reach each other. */
static gboolean join_roots(Tree *tree, GError **error)
{
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(guint));
    RyExamples names = {0};
    for (guint i = 0; i < tree->switches->len; i++) {
        const Switch *each = switch_at(tree, i);
        if (each->parents > 0 || each->height == 0)
            continue;
        if (each->first == 0 && each->end == tree->diagram->hosts->len)
            return TRUE;
        g_array_append_val(roots, i);
        ry_examples_add(&names, "%.60s", each->name);
    }
    ry_examples_note(&names, tree->import,
                     "no switch is above every node, so Slurm would keep a job under one root; "
                     "assumed a switch that joins the roots");
    Switch *top = add_switch(tree, "top", listed(tree, roots, 0)->line, NULL);
    g_array_append_vals(top->children, roots->data, roots->len);
    for (guint i = 0; i < roots->len; i++)
        listed(tree, roots, i)->parents++;
    return visit(tree, tree->switches->len - 1, 0, error);
}

/* Whether a switch has exactly one group of its tier below it, by way of the tier beneath. */
static gboolean is_whole_group(const Tree *tree, const Switch *at, const guint *sizes)
{
    guint size = sizes[at->height];
    if (at->first % size != 0 || at->end != MIN(at->first + size, tree->diagram->hosts->len))
        return FALSE;
    if (at->height == 1)
        return TRUE;
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    for (guint c = 0; c < at->children->len; c++) {
        if (listed(tree, at->children, c)->height + 1 != at->height)
            return FALSE;
        g_hash_table_add(groups, GUINT_TO_POINTER(listed(tree, at->children, c)->first));
    }
    return (!at->nodes || at->nodes->len == 0) &&
           g_hash_table_size(groups) == ry_ceil_div(at->end - at->first, sizes[at->height - 1]);
}

static double node_nics(const Tree *tree)
{
    return ry_import_given_or(tree->import, RY_NODE_NICS, ry_slurm_node_gpus(tree->import));
}

/* Writes a radix large enough that no group needs more switches than the file gives it. A lone
 * switch says nothing of that, since most files name one for a whole tier. */
static void write_radix(const Tree *tree, const guint *sizes, guint top)
{
    guint switches[RY_MAX_TIERS + 1] = {0}; /* of each tier's first group */
    for (guint i = 0; i < tree->order->len; i++)
        switches[listed(tree, tree->order, i)->height] += listed(tree, tree->order, i)->first == 0;
    const RySettingSpec *spec = ry_setting_spec(RY_FABRIC_RADIX);
    double radix = 0;
    for (guint height = 2; height <= top; height++) {
        double ports = sizes[height] * node_nics(tree) * (height == top ? 1 : 2);
        if (switches[height] > 1)
            radix = MAX(radix, CLAMP(ceil(ports / switches[height]), spec->least, spec->most));
    }
    if (radix == 0 || ry_import_given_or(tree->import, RY_FABRIC_RADIX, 0) > 0)
        return;
    ry_put_number(tree->import->scenario, NULL, RY_FABRIC_RADIX, radix);
    ry_import_note(tree->import,
                   "assumed fabric.radix=%.0f, with which the file's upper switches are just "
                   "enough; design and capacity buy switches of that size, so set the real one",
                   radix);
}

/* Returns FALSE, having written nothing, if the tree is not regular. */
static gboolean write_tiers(const Tree *tree)
{
    guint sizes[RY_MAX_TIERS + 1] = {0};
    guint top = 0;
    for (guint i = 0; i < tree->order->len; i++) {
        const Switch *each = listed(tree, tree->order, i);
        sizes[each->height] = MAX(sizes[each->height], each->end - each->first);
        top = MAX(top, each->height);
    }
    for (guint i = 0; i < tree->order->len; i++)
        if (!is_whole_group(tree, listed(tree, tree->order, i), sizes))
            return FALSE;
    if (sizes[top] != tree->diagram->hosts->len)
        return FALSE;
    RyScenario *scenario = tree->import->scenario;
    ry_put_text(scenario, NULL, RY_FABRIC_WIRING, "tor");
    for (guint height = 1; height <= top; height++) {
        sizes[height] = (guint)ry_round_up(sizes[height], MAX(sizes[height - 1], 1));
        ry_put_tier(scenario, height == top ? 0 : sizes[height]);
    }
    write_radix(tree, sizes, top);
    if (top > 1)
        ry_import_note(tree->import,
                       "Slurm gives no cable counts or rails, so assumed non-blocking tiers, "
                       "with all of a node's NICs on one leaf; change that with "
                       "--set leaf.oversubscription=2:1 or --set fabric.wiring=rail");
    return TRUE;
}

/* Each switch gets as many uplinks as there are NICs below it, shared among its parents. */
static gboolean write_cables(const Tree *tree, GError **error)
{
    RyDiagram *diagram = tree->diagram;
    double nics = node_nics(tree);
    double cables = nics * diagram->hosts->len;
    for (guint height = 1; height <= RY_MAX_TIERS; height++)
        for (guint i = 0; i < tree->order->len; i++)
            if (listed(tree, tree->order, i)->height == height)
                listed(tree, tree->order, i)->number =
                    ry_diagram_add_switch(diagram, listed(tree, tree->order, i)->name);
    for (guint i = 0; i < tree->order->len; i++) {
        Switch *at = listed(tree, tree->order, i);
        for (guint n = 0; at->nodes && n < at->nodes->len; n++, at->load++) {
            RyWire wire = {at->first_own + n, at->number, TRUE, RY_NONE, 1, 0};
            g_array_append_val(diagram->wires, wire);
        }
        for (guint c = 0; c < at->children->len; c++) {
            const Switch *child = listed(tree, at->children, c);
            double share = child->load / child->parents;
            RyWire wire = {child->number,
                           at->number,
                           FALSE,
                           RY_NONE,
                           (guint)MAX(ceil(share * nics - 1e-6), 1),
                           0};
            g_array_append_val(diagram->wires, wire);
            at->load += share;
            cables += wire.count;
        }
    }
    if (cables > RY_MAX_CABLES || diagram->switches->len > RY_MAX_SWITCHES)
        return ry_refuse(error,
                         "%s: this irregular tree is past the limit of %d cables or %d switches",
                         tree->import->name, RY_MAX_CABLES, RY_MAX_SWITCHES);
    ry_diagram_write_cables(diagram, tree->import->scenario);
    ry_import_note(tree->import,
                   "the tree is irregular, so it is written cable by cable; Slurm gives no cable "
                   "counts or rails, so assumed it is non-blocking for %.0f NICs a node, all on "
                   "one leaf; change that with --set leaf.oversubscription=2:1, or lower the count "
                   "of a switch's cables",
                   nics);
    return TRUE;
}

gboolean ry_slurm_write_tree(RyImport *import, const GArray *units, const GPtrArray *members,
                             GError **error)
{
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(Switch));
    g_array_set_clear_func(switches, clear_switch);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(RyDiagram) diagram = ry_diagram_new();
    Tree tree = {import, switches, order, diagram};
    if (!link_all(&tree, units, members, error) || !visit_all(&tree, error) ||
        !join_roots(&tree, error))
        return FALSE;
    ry_diagram_write_hosts(diagram, import->scenario);
    return write_tiers(&tree) || write_cables(&tree, error);
}
