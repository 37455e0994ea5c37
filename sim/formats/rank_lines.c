#include "formats/rank_lines.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/input.h"
#include "base/numbers.h"

enum { RANK, HOST, LOCAL, FIELDS };

const char *const RY_LOGGED_NAMES[RY_LOGGED_AXES] = {"tp", "cp", "pp", "dp", "ep"};

static void clear_line(gpointer line)
{
    g_free(((RyRankLine *)line)->host);
}

GArray *ry_rank_lines_new(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(RyRankLine));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

/* Spreadsheets and data frames may write 3 as 3.0. */
static gboolean read_index(const char *word, guint *index)
{
    if (!word || !g_ascii_isdigit(*word))
        return FALSE;
    char *end = NULL;
    double number = g_ascii_strtod(word, &end);
    *index = (guint)MIN(number, RY_MAX_GPUS);
    return !*end && *index == number;
}

static const char *value_of(const GPtrArray *words, const char *key)
{
    for (guint i = 0; i < words->len; i++)
        if (g_ascii_strncasecmp(words->pdata[i], key, strlen(key)) == 0)
            return (const char *)words->pdata[i] + strlen(key);
    return NULL;
}

/* Of a table, `columns` says which word holds each field. */
typedef struct {
    gboolean is_log, has_header, has_rows;
    guint columns[FIELDS], width;
} Reader;

static GPtrArray *split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) pieces = g_strsplit_set(text, " \t,;|\"'", -1);
    for (char **piece = pieces; *piece; piece++) {
        g_autofree char *word = ry_input_trim(*piece);
        if (*word)
            g_ptr_array_add(words, g_steal_pointer(&word));
    }
    return words;
}

/* Takes the columns from a line that names them all. `railyard ranks` prints both a node's number
 * and its host name, so the better name of a field comes first. */
static gboolean read_header(Reader *reader, const GPtrArray *words)
{
    static const char *const NAMES[FIELDS][4] = {
        {"global", "global_rank", "rank"},
        {"host", "hostname", "node"},
        {"local", "local_rank", "gpu"},
    };
    Reader found = {
        .has_header = TRUE, .columns = {RY_NONE, RY_NONE, RY_NONE}, .width = words->len};
    for (guint field = 0; field < FIELDS; field++) {
        for (const char *const *name = NAMES[field]; *name; name++)
            for (guint i = 0; i < words->len && found.columns[field] == RY_NONE; i++)
                if (g_ascii_strcasecmp(words->pdata[i], *name) == 0)
                    found.columns[field] = i;
        if (found.columns[field] == RY_NONE)
            return FALSE;
    }
    *reader = found;
    return TRUE;
}

static gboolean read_fields(const char *rank, const char *host, const char *local, RyRankLine *line)
{
    if (!host || !*host || !read_index(rank, &line->rank) || !read_index(local, &line->local))
        return FALSE;
    /* A node that goes by number may have gained a ".0" too, which would make it node 0. */
    guint number = 0;
    line->host = strchr(host, '.') && read_index(host, &number) ? g_strdup_printf("%u", number)
                                                                : g_strdup(host);
    return TRUE;
}

static gboolean read_coordinates(const GPtrArray *words, RyRankLine *line)
{
    for (guint axis = 0; axis < RY_LOGGED_AXES; axis++) {
        g_autofree char *key = g_strconcat(RY_LOGGED_NAMES[axis], "=", NULL);
        const char *word = value_of(words, key);
        if (word && !read_index(word, &line->at[axis]))
            return FALSE;
    }
    return TRUE;
}

/* FALSE for a line that is about a rank but is not whole. */
static gboolean read_line(Reader *reader, char *text, RyRankLine *line)
{
    if (!reader->is_log)
        text[strcspn(text, "#")] = '\0';
    g_autoptr(GPtrArray) words = split_words(text);
    if (reader->is_log) {
        const char *rank = value_of(words, "global=");
        return !rank ||
               (read_coordinates(words, line) &&
                read_fields(rank, value_of(words, "node="), value_of(words, "local="), line));
    }
    const guint *at = reader->columns;
    if (words->len == reader->width &&
        read_fields(words->pdata[at[RANK]], words->pdata[at[HOST]], words->pdata[at[LOCAL]], line))
        return reader->has_rows = TRUE;
    if (words->len == 0)
        return TRUE;
    if (reader->has_rows || g_ascii_isdigit(*(const char *)words->pdata[0]))
        return FALSE;
    return read_header(reader, words) || !reader->has_header; /* titles may come first */
}

gboolean ry_rank_lines_are_logged(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return strstr(lower, "global=") != NULL;
}

GArray *ry_rank_lines_parse(const char *name, const char *text, GError **error)
{
    g_autoptr(GArray) lines = ry_rank_lines_new();
    Reader reader = {ry_rank_lines_are_logged(text), FALSE, FALSE, {RANK, HOST, LOCAL}, FIELDS};
    guint number = 0;
    for (const char *at = text; *at; at += *at == '\n') {
        gsize length = strcspn(at, "\n");
        g_autofree char *copy = g_strndup(at, length);
        RyRankLine line = {.line = ++number};
        for (guint axis = 0; axis < RY_LOGGED_AXES; axis++)
            line.at[axis] = RY_NONE;
        if (!read_line(&reader, copy, &line)) {
            ry_refuse(error, "%s:%u: expected %s", name, number,
                      reader.is_log
                          ? "'global=8 node=gpu-node-0418 local=0', and whole numbers after any "
                            "tp=, pp= or dp="
                          : "'RANK NODE LOCAL', as in '8 node1 0', or a word for each column "
                            "of a header that names rank, node and local");
            return NULL;
        }
        if (line.host)
            g_array_append_val(lines, line);
        at += length;
    }
    return g_steal_pointer(&lines);
}
