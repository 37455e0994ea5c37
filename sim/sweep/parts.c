#include "sweep/parts.h"

#include "base/error.h"
#include "base/input.h"

typedef struct {
    const char *path;
    JsonObject *document;
} Part;

/* Of all that merging reads, so that a part which matches needs no other check. */
static char *checksum_of(JsonObject *document)
{
    static const char *const PATHS[] = {"runs", "sweep", "part.index", "part.count",
                                        "part.program"};
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (gsize i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        JsonNode *node = ry_json_find(document, PATHS[i]);
        g_autofree char *text = node ? json_to_string(node, FALSE) : g_strdup("");
        g_checksum_update(sum, (const guchar *)text, -1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

void ry_parts_mark(JsonObject *document, RyShard shard, const char *program)
{
    JsonObject *part = ry_json_object(document, "part");
    ry_json_number(part, "index", shard.index);
    ry_json_number(part, "count", shard.count);
    ry_json_text(part, "program", program);
    g_autofree char *checksum = checksum_of(document);
    ry_json_text(part, "checksum", checksum);
}

static guint count_at(const Part *part, const char *path)
{
    return (guint)ry_member_number(part->document, path);
}

static gboolean read_part(Part *part, GError **error)
{
    g_autofree char *text = ry_input_read(part->path, error);
    if (!text)
        return FALSE;
    g_autoptr(JsonNode) node = json_from_string(text, NULL);
    if (node && JSON_NODE_HOLDS_OBJECT(node))
        part->document = json_node_dup_object(node);
    if (!part->document || !ry_member_text(part->document, "part.checksum"))
        return ry_refuse(error,
                         "%s is not a finished part of a sweep; expected the output of 'railyard "
                         "sweep --shard I/N --format json'",
                         part->path);
    g_autofree char *checksum = checksum_of(part->document);
    return g_str_equal(checksum, ry_member_text(part->document, "part.checksum")) ||
           ry_refuse(error, "%s has changed since it was written; run its shard again", part->path);
}

static gboolean check_kin(const Part *first, const Part *part, GError **error)
{
    if (g_strcmp0(ry_member_text(first->document, "sweep.id"),
                  ry_member_text(part->document, "sweep.id")) != 0)
        return ry_refuse(error,
                         "%s and %s are parts of different sweeps; every shard needs the same "
                         "settings and files",
                         first->path, part->path);
    if (g_strcmp0(ry_member_text(first->document, "part.program"),
                  ry_member_text(part->document, "part.program")) != 0)
        return ry_refuse(error,
                         "%s and %s come from different builds of railyard; run every shard with "
                         "the same one",
                         first->path, part->path);
    return count_at(first, "part.count") == count_at(part, "part.count") ||
           ry_refuse(error,
                     "%s is one of %u shards, but %s is one of %u; give the parts of one cut",
                     first->path, count_at(first, "part.count"), part->path,
                     count_at(part, "part.count"));
}

/* Names them as sbatch --array takes them. */
static gboolean check_whole(const Part *const *shards, guint count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    guint missing = 0;
    for (guint i = 0; i < count; i++) {
        if (shards[i])
            continue;
        if (i == 0 || shards[i - 1])
            g_string_append_printf(list, "%s%u", missing ? "," : "", i);
        else if (i + 1 == count || shards[i + 1])
            g_string_append_printf(list, "-%u", i);
        missing++;
    }
    return missing == 0 ||
           ry_refuse(error, "missing shard%s %s of %u; run %s with --shard I/%u, and merge again",
                     ry_plural(missing), list->str, count, missing == 1 ? "it" : "each", count);
}

static JsonObject *join(const GArray *parts, GError **error)
{
    const Part *first = &g_array_index(parts, Part, 0);
    guint count = count_at(first, "part.count");
    g_autofree const Part **shards = g_new0(const Part *, count);
    g_autofree JsonArray **rows = g_new0(JsonArray *, count);
    for (const Part *part = first; part < first + parts->len; part++) {
        if (!check_kin(first, part, error))
            return NULL;
        guint index = count_at(part, "part.index");
        if (shards[index]) {
            ry_refuse(error, "%s and %s are both shard %u; give each shard once",
                      shards[index]->path, part->path, index);
            return NULL;
        }
        shards[index] = part;
        rows[index] = json_object_get_array_member(part->document, "runs");
    }
    if (!check_whole(shards, count, error))
        return NULL;
    JsonObject *whole = ry_json_document();
    JsonArray *runs = ry_json_array(whole, "runs");
    for (guint row = 0; count > 0 && row < count_at(first, "sweep.rows"); row++)
        json_array_add_element(runs, json_array_dup_element(rows[row % count], row / count));
    json_object_set_member(whole, "sweep", json_object_dup_member(first->document, "sweep"));
    return whole;
}

static void clear_part(gpointer part)
{
    g_clear_pointer(&((Part *)part)->document, json_object_unref);
}

JsonObject *ry_parts_merge(const char *const *paths, GError **error)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    g_array_set_clear_func(parts, clear_part);
    for (; *paths; paths++) {
        g_array_append_vals(parts, &(Part){*paths, NULL}, 1);
        if (!read_part(&g_array_index(parts, Part, parts->len - 1), error))
            return NULL;
    }
    return join(parts, error);
}
