#include "formats/slurm/slurm.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "formats/cluster/put.h"
#include "formats/examples.h"

enum { MOST_CHILDREN = 1 << 20 };

static void free_topology(gpointer topology)
{
    g_array_unref(((RySlurmTopology *)topology)->units);
    g_free(topology);
}

RySlurmTopology *ry_slurm_add_topology(RySlurmFile *file, const char *name, RySlurmKind kind,
                                       guint line)
{
    RySlurmTopology *topology = g_new(RySlurmTopology, 1);
    *topology =
        (RySlurmTopology){name, kind, FALSE, line, g_array_new(FALSE, FALSE, sizeof(RySlurmUnit))};
    g_ptr_array_add(file->topologies, topology);
    return topology;
}

guint ry_slurm_node_gpus(const RyImport *import)
{
    double usual = g_ascii_strtod(ry_setting_spec(RY_NODE_GPUS)->fallback, NULL);
    return (guint)ry_import_given_or(import, RY_NODE_GPUS, usual);
}

/* Whether a line starts with `word`, then `mark`, past any indentation and list dash. */
static gboolean has_key(const char *text, const char *word, char mark)
{
    gsize length = strlen(word);
    for (const char *at = text; *at; at += strcspn(at, "\n")) {
        at += strspn(at, " \t\n-[{\"");
        if (g_ascii_strncasecmp(at, word, length) == 0 &&
            at[length + strspn(at + length, " \t\"")] == mark)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_conf(const char *text)
{
    return has_key(text, "SwitchName", '=') || has_key(text, "BlockName", '=') ||
           has_key(text, "RingName", '=');
}

static gboolean recognises(const char *text)
{
    return is_conf(text) || has_key(text, "topology", ':');
}

/* The topology that the user names; otherwise the default, or the first, among trees and blocks. */
static const RySlurmTopology *choose(RyImport *import, const GPtrArray *all, GError **error)
{
    const char *wanted = all->len > 1 && ry_is_given(import->given, RY_TOPOLOGY_NAME)
                             ? ry_text(import->given, RY_TOPOLOGY_NAME)
                             : NULL;
    const RySlurmTopology *chosen = NULL;
    RyExamples usable = {0};
    for (guint i = 0; i < all->len; i++) {
        const RySlurmTopology *each = all->pdata[i];
        if (each->kind == RY_SLURM_OTHER)
            continue;
        ry_examples_add(&usable, "%.60s", each->name);
        if (wanted ? strcmp(wanted, each->name) == 0
                   : !chosen || (each->is_default && !chosen->is_default))
            chosen = each;
    }
    if (all->len == 0)
        ry_refuse(error,
                  "%s:1: there is no topology here; expected lines such as SwitchName=s0 "
                  "Nodes=n[0-7], or topology.yaml",
                  import->name);
    else if (usable.count == 0)
        ry_refuse(error,
                  "%s:%u: flat, ring and torus topologies describe no switches; "
                  "expected a tree or blocks",
                  import->name, ((const RySlurmTopology *)all->pdata[0])->line);
    else if (!chosen)
        ry_refuse(
            error,
            "%s: no tree or block topology is named '%s'; set topology.name to one such as %s",
            import->name, wanted, usable.text);
    else if (all->len > 1 && !wanted)
        ry_examples_note(&usable, import,
                         "read '%.60s', of %u topologies; --set topology.name=NAME picks among the "
                         "trees and blocks",
                         chosen->name, all->len);
    return chosen;
}

static gboolean check_unit(const RyImport *import, const RySlurmUnit *unit, double *nodes,
                           double *children, GError **error)
{
    if ((unit->nodes && !ry_hostlist_count(unit->nodes, nodes, error)) ||
        (unit->children && !ry_hostlist_count(unit->children, children, error)))
        return FALSE;
    if (*nodes * ry_slurm_node_gpus(import) > RY_MAX_GPUS)
        return ry_refuse(error, "%.0f nodes are past the limit of %d GPUs", *nodes, RY_MAX_GPUS);
    if (*children > MOST_CHILDREN)
        return ry_refuse(error, "the tree is past the limit of %d links between switches",
                         MOST_CHILDREN);
    return TRUE;
}

static gboolean check_lists(const RyImport *import, const RySlurmTopology *topology, GError **error)
{
    double nodes = 0;
    double children = 0;
    for (guint i = 0; i < topology->units->len; i++) {
        const RySlurmUnit *unit = &g_array_index(topology->units, RySlurmUnit, i);
        if (!check_unit(import, unit, &nodes, &children, error)) {
            g_prefix_error(error, "%s:%u: ", import->name, unit->line);
            return FALSE;
        }
    }
    return nodes > 0 ||
           ry_refuse(error, "%s:%u: this topology has no nodes; list some, as in Nodes=n[0-7]",
                     import->name, topology->line);
}

static gboolean find_members(RyImport *import, const GArray *units, GPtrArray *members,
                             GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    RyExamples repeated = {0};
    for (guint i = 0; i < units->len; i++) {
        const RySlurmUnit *unit = &g_array_index(units, RySlurmUnit, i);
        g_autoptr(GPtrArray) listed = g_ptr_array_new_with_free_func(g_free);
        GPtrArray *own = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(members, own);
        if (unit->nodes && !ry_hostlist_expand(unit->nodes, listed, error))
            return FALSE;
        for (guint n = 0; n < listed->len; n++) {
            const char *name = listed->pdata[n];
            if (strcmp(name, "(null)") == 0) /* scontrol's word for none */
                continue;
            if (!ry_diagram_is_safe(name))
                return ry_refuse(error,
                                 "%s:%u: '%.60s' is not a node's name; expected letters, digits, "
                                 "'-', '_' and '.'",
                                 import->name, unit->line, name);
            if (g_hash_table_contains(seen, name)) {
                ry_examples_add(&repeated, "%s on line %u", name, unit->line);
                continue;
            }
            g_hash_table_add(seen, listed->pdata[n]);
            g_ptr_array_add(own, g_steal_pointer(&listed->pdata[n]));
        }
    }
    ry_examples_note(&repeated, import, "nodes that are listed again stay where they first appear");
    return g_hash_table_size(seen) > 0 ||
           ry_refuse(error, "%s:1: there are no nodes; list some, as in Nodes=n[0-7]",
                     import->name);
}

static gboolean write_chosen(RyImport *import, const RySlurmFile *file, GError **error)
{
    const RySlurmTopology *topology = choose(import, file->topologies, error);
    g_autoptr(GPtrArray) members =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (!topology || !check_lists(import, topology, error) ||
        !find_members(import, topology->units, members, error))
        return FALSE;
    if (topology->kind == RY_SLURM_BLOCK && file->has_block_sizes)
        ry_import_note(import, "the planning sizes of blocks are left out: they steer Slurm's "
                               "choice of nodes, and a domain has the nodes that its block lists");
    if (topology->kind == RY_SLURM_BLOCK)
        return ry_slurm_write_blocks(import, topology->units, members, error);
    return ry_slurm_write_tree(import, topology->units, members, error);
}

static void note_node(RyImport *import)
{
    static const RySetting OF_NODE[] = {RY_NODE_GPU, RY_NODE_GPUS, RY_NODE_NIC_BANDWIDTH};
    RyExamples assumed = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(OF_NODE); i++) {
        const RySettingSpec *spec = ry_setting_spec(OF_NODE[i]);
        if (ry_is_given(import->given, OF_NODE[i]))
            continue;
        if (!ry_is_set(import->scenario, OF_NODE[i]))
            ry_put_text(import->scenario, NULL, OF_NODE[i], spec->fallback);
        g_autofree char *value =
            ry_value_format(OF_NODE[i], ry_value(import->scenario, OF_NODE[i]));
        ry_examples_add(&assumed, "node.%s=%s", spec->attribute, value);
    }
    if (assumed.count > 0)
        ry_import_note(
            import, "Slurm does not say what a node holds, so assumed %s; change them with --set",
            assumed.text);
}

static gboolean read_slurm(RyImport *import, GError **error)
{
    RySlurmFile file = {g_ptr_array_new_with_free_func(free_topology), g_string_chunk_new(4096),
                        FALSE};
    gboolean is_yaml = !is_conf(import->text) && has_key(import->text, "topology", ':');
    gboolean done = (is_yaml ? ry_slurm_read_yaml : ry_slurm_read_conf)(import, &file, error) &&
                    write_chosen(import, &file, error);
    g_ptr_array_unref(file.topologies);
    g_string_chunk_free(file.texts);
    if (done)
        note_node(import);
    return done;
}

const RyImporter RY_IMPORT_SLURM = {"slurm",
                                    "Slurm's topology.conf or topology.yaml, tree or block",
                                    RY_ELEMENT_TOPOLOGY,
                                    recognises,
                                    read_slurm,
                                    .takes_variables = FALSE};
