#include "formats/nemo/arguments.h"

#include <string.h>

#include "base/error.h"
#include "formats/shell/shell.h"

enum { V1 = RY_NEMO_1, V2 = RY_NEMO_2, BRIDGE = RY_NEMO_BRIDGE, ALL = V1 | V2 | BRIDGE };
enum { MOST_NAMED = 40, LONGEST_PATH = 256 };

typedef enum { SECTION, SAYS, HARMLESS, NOTED, REFUSED } Role;

typedef struct {
    Role role;
    guint kinds;
    const char *key;
    const char *argument;
    const char *values; /* its meanings, or the usual ones */
    const char *what;
} Row;

static const Row ROWS[] = {
#define SECTION(kinds, path) {SECTION, kinds, .key = "(" path ")(\\.\\w+)?"},
#define SAYS(kinds, key, argument, meanings) {SAYS, kinds, key, argument, .values = (meanings)},
#define DENIES(kinds, key, argument) \
    {SAYS, kinds, key, argument, .values = "true=false false=true"},
#define HARMLESS(kinds, path) {HARMLESS, kinds, .key = (path)},
#define NOTED(kinds, key, usual) {NOTED, kinds, key, .values = (usual)},
#define REFUSED(kinds, key, usual, what) {REFUSED, kinds, key, NULL, usual, what},
#include "formats/nemo/keys.def"
};

typedef struct {
    const RyNemoRecipe *recipe;
    RyLaunch *launch;
    GHashTable *paths;
    GRegex *keys[G_N_ELEMENTS(ROWS)]; /* NULL for the rows of other kinds */
    GPtrArray *unread;                /* paths */
    GError **error;
} Reader;

static GRegex *whole(const char *pattern)
{
    g_autofree char *anchored = g_strdup_printf("^(?:%s)$", pattern);
    return g_regex_new(anchored, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

static gboolean is_like(const char *value, const char *pattern)
{
    g_autoptr(GRegex) regex = whole(pattern);
    return g_regex_match(regex, value, 0, NULL);
}

static gboolean names(const Reader *reader, gsize row, const RyKey *key)
{
    return reader->keys[row] && strlen(key->path) <= LONGEST_PATH &&
           g_regex_match(reader->keys[row], key->path, 0, NULL);
}

/* The place of its section among the rows, from 1; 0 for none. */
static gsize section_of(const Reader *reader, const RyKey *key)
{
    for (gsize row = 0; ROWS[row].role == SECTION; row++)
        if (names(reader, row, key))
            return row + 1;
    return 0;
}

static void add(Reader *reader, const RyKey *key, const char *argument, const char *value)
{
    ry_launch_add(reader->launch, argument, g_str_equal(value, "true") ? "" : value, key->line);
    gboolean is_off = g_str_equal(value, "false");
    char *flag = g_strdelimit(g_strconcat(is_off ? "no-" : "", argument, NULL), "_", '-');
    GString *path = g_string_new(key->path);
    /* A section that is given by name stands for several keys. */
    if (!strchr(key->path, '.') && !g_str_equal(key->path, argument))
        g_string_replace(g_string_append(g_string_append_c(path, '.'), argument), "-", "_", 0);
    g_string_append(path, is_off ? "=false" : "");
    g_hash_table_insert(reader->paths, flag, g_string_free(path, FALSE));
}

static void say(Reader *reader, const Row *row, const RyKey *key, const char *value)
{
    if (!row->values || !ry_shell_is_known(value)) {
        add(reader, key, row->argument, value);
        return;
    }
    g_auto(GStrv) meanings = g_strsplit_set(row->values, "= ", -1);
    char **pair = meanings;
    while (*pair && !is_like(value, *pair))
        pair += 2;
    if (!*pair)
        g_ptr_array_add(reader->unread, key->path);
    else if (*pair[1])
        add(reader, key, row->argument, pair[1]);
}

static gboolean judge(Reader *reader, const Row *row, const RyKey *key, const char *value)
{
    if (row->role == HARMLESS || is_like(value, row->values))
        return TRUE;
    g_ptr_array_add(reader->unread, key->path);
    return row->role == NOTED ||
           ry_refuse(reader->error,
                     "%s:%u: %s %s, which is not modelled; expected a recipe that trains all of a "
                     "decoder-only language model",
                     reader->recipe->import->name, key->line, key->path, row->what);
}

static gboolean read_key(Reader *reader, const RyKey *key)
{
    g_autofree char *text = ry_nemo_value(reader->recipe, key);
    /* An empty list is as none, except where none has a default. */
    if (!text || !*text ||
        (g_str_equal(text, "[]") && !g_str_equal(ry_key_name(key), "recompute_modules")))
        return TRUE;
    const RyKey resolved = {.value = text};
    const char *value = ry_key_is(&resolved, TRUE)    ? "true"
                        : ry_key_is(&resolved, FALSE) ? "false"
                                                      : text;
    gboolean is_said = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        if (ROWS[i].role == SECTION || !names(reader, i, key))
            continue;
        if (ROWS[i].role != SAYS)
            return is_said || judge(reader, &ROWS[i], key, value);
        say(reader, &ROWS[i], key, value);
        is_said = TRUE;
    }
    if (!is_said && section_of(reader, key))
        add(reader, key, ry_key_name(key), value);
    else if (!is_said)
        g_ptr_array_add(reader->unread, key->path);
    return TRUE;
}

static gboolean read_sections(Reader *reader)
{
    const GPtrArray *all = reader->recipe->keys->all;
    g_autofree gsize *sections = g_new(gsize, all->len + 1);
    for (guint i = 0; i < all->len; i++)
        sections[i] = section_of(reader, all->pdata[i]);
    for (gsize section = 0; section == 0 || ROWS[section - 1].role == SECTION; section++)
        for (guint i = 0; i < all->len; i++)
            if (sections[i] == section && !read_key(reader, all->pdata[i]))
                return FALSE;
    return TRUE;
}

static void note_unread(const Reader *reader)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(reader->unread->len, MOST_NAMED); i++)
        g_string_append_printf(list, "%s%.100s", i ? ", " : "", (char *)reader->unread->pdata[i]);
    if (reader->unread->len > MOST_NAMED)
        g_string_append_printf(list, " and %u more", reader->unread->len - MOST_NAMED);
    if (list->len > 0)
        ry_import_note(reader->recipe->import,
                       "not read, though time or memory may depend on them: %s", list->str);
}

gboolean ry_nemo_arguments(const RyNemoRecipe *recipe, RyLaunch *launch, GHashTable *paths,
                           GError **error)
{
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    Reader reader = {recipe, launch, paths, .unread = unread, .error = error};
    for (gsize i = 0; i < G_N_ELEMENTS(ROWS); i++)
        reader.keys[i] = ROWS[i].kinds & recipe->kind ? whole(ROWS[i].key) : NULL;
    gboolean is_read = read_sections(&reader);
    if (is_read)
        note_unread(&reader);
    for (gsize i = 0; i < G_N_ELEMENTS(ROWS); i++)
        g_clear_pointer(&reader.keys[i], g_regex_unref);
    return is_read;
}
