/* topology.yaml: a list of named topologies. An alias is a reference, never a copy, and the walk
 * has a budget, so aliases cannot multiply the work. */
#include "base/bounds.h"
#include "base/error.h"
#include "formats/examples.h"
#include "formats/slurm/slurm.h"
#include "formats/yaml/document.h"

enum { MOST_KEYS = 64, VALUE_BYTES = 64 /* what even an empty value costs of the budget */ };

typedef struct {
    const char *name;
    RySlurmFile *file;
    yaml_document_t *document;
    gsize spent; /* bytes of values taken */
    RyExamples unread;
} Reader;

static gboolean expected(const Reader *reader, const yaml_node_t *node, const char *what,
                         GError **error)
{
    return ry_refuse(error, "%s:%u: expected %s", reader->name, ry_yaml_line(node), what);
}

static yaml_node_t *member(const Reader *reader, const yaml_node_t *map, const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    const yaml_node_pair_t *pairs = map->data.mapping.pairs.start;
    for (long i = 0; i < MIN(map->data.mapping.pairs.top - pairs, MOST_KEYS); i++) {
        const char *name = ry_yaml_scalar(yaml_document_get_node(reader->document, pairs[i].key));
        if (name && g_ascii_strcasecmp(name, key) == 0)
            return yaml_document_get_node(reader->document, pairs[i].value);
    }
    return NULL;
}

/* Refuses a key that is given twice, and keeps for a note any that is not among `known`. */
static gboolean check_keys(Reader *reader, const yaml_node_t *map, const char *const *known,
                           GError **error)
{
    if (map->type != YAML_MAPPING_NODE)
        return TRUE;
    const yaml_node_pair_t *pairs = map->data.mapping.pairs.start;
    if (map->data.mapping.pairs.top - pairs > MOST_KEYS)
        return ry_refuse(error, "%s:%u: this entry is past the limit of %d keys", reader->name,
                         ry_yaml_line(map), MOST_KEYS);
    guint seen = 0;
    for (; pairs < map->data.mapping.pairs.top; pairs++) {
        const yaml_node_t *key = yaml_document_get_node(reader->document, pairs->key);
        const char *name = ry_yaml_scalar(key) ? ry_yaml_scalar(key) : "";
        guint k = 0;
        while (known[k] && g_ascii_strcasecmp(known[k], name) != 0)
            k++;
        if (!known[k])
            ry_examples_add(&reader->unread, "%.40s on line %u", name, ry_yaml_line(key));
        else if (seen & 1U << k)
            return ry_refuse(error, "%s:%u: '%s' is given twice; start each entry with '- '",
                             reader->name, ry_yaml_line(key), known[k]);
        seen |= 1U << k;
    }
    return TRUE;
}

/* A list of texts is joined with commas. `text` stays NULL if the key is absent. */
static gboolean take(Reader *reader, const yaml_node_t *map, const char *key, const char **text,
                     GError **error)
{
    const yaml_node_t *value = member(reader, map, key);
    if (!value)
        return TRUE;
    g_autoptr(GString) joined = g_string_new(NULL);
    const yaml_node_t *part =
        value->type == YAML_SEQUENCE_NODE ? ry_yaml_item(reader->document, value, 0) : value;
    for (long i = 1; part; part = ry_yaml_item(reader->document, value, i++)) {
        if (!ry_yaml_scalar(part))
            return expected(reader, part, "a name or a hostlist, such as node[01-16]", error);
        reader->spent += part->data.scalar.length + VALUE_BYTES;
        if (reader->spent > RY_MAX_FILE_BYTES)
            return ry_refuse(error, "%s:%u: with its aliases, the file is past the limit of %s",
                             reader->name, ry_yaml_line(map), RY_BYTES_TEXT(RY_MAX_FILE_BYTES));
        g_string_append(g_string_append(joined, i > 1 ? "," : ""), ry_yaml_scalar(part));
    }
    *text = g_string_chunk_insert(reader->file->texts, joined->str);
    return TRUE;
}

static gboolean read_units(Reader *reader, const yaml_node_t *body, RySlurmTopology *topology,
                           GError **error)
{
    static const char *const OF_TREE[] = {"switches", NULL};
    static const char *const OF_BLOCKS[] = {"blocks", "block_sizes", NULL};
    static const char *const OF_SWITCH[] = {"switch", "nodes", "children", NULL};
    static const char *const OF_BLOCK[] = {"block", "nodes", NULL};
    gboolean is_tree = topology->kind == RY_SLURM_TREE;
    if (!check_keys(reader, body, is_tree ? OF_TREE : OF_BLOCKS, error))
        return FALSE;
    reader->file->has_block_sizes |= member(reader, body, "block_sizes") != NULL;
    const yaml_node_t *list = member(reader, body, is_tree ? "switches" : "blocks");
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return expected(reader, body,
                        is_tree ? "a list under 'switches:'" : "a list under 'blocks:'", error);
    const yaml_node_t *entry = NULL;
    for (long i = 0; (entry = ry_yaml_item(reader->document, list, i)); i++) {
        if (i == RY_MAX_SWITCHES)
            return ry_refuse(error, "%s:%u: the list is past the limit of %d switches or blocks",
                             reader->name, ry_yaml_line(entry), RY_MAX_SWITCHES);
        RySlurmUnit unit = {.line = ry_yaml_line(entry)};
        if (!check_keys(reader, entry, is_tree ? OF_SWITCH : OF_BLOCK, error) ||
            !take(reader, entry, is_tree ? "switch" : "block", &unit.name, error) ||
            !take(reader, entry, "nodes", &unit.nodes, error) ||
            !take(reader, entry, "children", &unit.children, error))
            return FALSE;
        if (!unit.name)
            return expected(reader, entry, is_tree ? "'switch: NAME'" : "'block: NAME'", error);
        g_array_append_val(topology->units, unit);
    }
    return TRUE;
}

static gboolean read_topology(Reader *reader, const yaml_node_t *entry, GError **error)
{
    static const char *const KEYS[] = {"topology", "cluster_default", "enable_one_node_select",
                                       "tree",     "block",           "flat",
                                       "ring",     "torus3d",         NULL};
    const char *name = NULL;
    if (!check_keys(reader, entry, KEYS, error) || !take(reader, entry, "topology", &name, error))
        return FALSE;
    if (!name)
        return expected(reader, entry, "an entry that starts '- topology: NAME'", error);
    const yaml_node_t *tree = member(reader, entry, "tree");
    const yaml_node_t *block = member(reader, entry, "block");
    if (tree && block)
        return expected(reader, entry, "either 'tree:' or 'block:' in one topology", error);
    RySlurmKind kind = tree ? RY_SLURM_TREE : block ? RY_SLURM_BLOCK : RY_SLURM_OTHER;
    RySlurmTopology *topology =
        ry_slurm_add_topology(reader->file, name, kind, ry_yaml_line(entry));
    const char *flag = ry_yaml_scalar(member(reader, entry, "cluster_default"));
    topology->is_default =
        flag && (g_ascii_strcasecmp(flag, "true") == 0 || g_ascii_strcasecmp(flag, "yes") == 0);
    return kind == RY_SLURM_OTHER || read_units(reader, tree ? tree : block, topology, error);
}

static gboolean read_document(Reader *reader, const yaml_node_t *root, GError **error)
{
    if (root->type != YAML_SEQUENCE_NODE)
        return read_topology(reader, root, error);
    const yaml_node_t *entry = NULL;
    for (long i = 0; (entry = ry_yaml_item(reader->document, root, i)); i++)
        if (!read_topology(reader, entry, error))
            return FALSE;
    return TRUE;
}

gboolean ry_slurm_read_yaml(RyImport *import, RySlurmFile *file, GError **error)
{
    g_autoptr(GArray) documents = ry_yaml_load(import->name, import->text, error);
    if (!documents)
        return FALSE;
    Reader reader = {import->name, .file = file};
    for (guint i = 0; i < documents->len; i++) {
        reader.document = &g_array_index(documents, yaml_document_t, i);
        if (!read_document(&reader, yaml_document_get_root_node(reader.document), error))
            return FALSE;
    }
    ry_examples_note(&reader.unread, import, "unknown keys are left out");
    return TRUE;
}
