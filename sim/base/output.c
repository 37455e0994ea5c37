#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

struct RyOutputSet {
    GPtrArray *drafts; /* the paths of the files written */
    GPtrArray *places; /* and those that they will take */
};

static gboolean fail(const char *path, GError **error)
{
    return ry_fail(error, "%s: cannot be written: %s", path, g_strerror(errno));
}

/* A device or a pipe cannot be replaced, only written to. */
static gboolean is_special(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* What a symbolic link points to is replaced, not the link. */
static char *place_of(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : g_strdup(path);
}

static int mode_of(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? (int)(status.st_mode & 0777) : 0666;
}

/* Opens a new file beside the path's place, and names it in `draft`. Fails as open() does. */
static int open_draft(const char *path, char **draft)
{
    g_autofree char *place = place_of(path);
    *draft = g_strconcat(place, ".XXXXXX", NULL);
    return g_mkstemp_full(*draft, O_WRONLY, mode_of(path));
}

/* Only making a file beside the path shows all that could stop its replacement. */
gboolean ry_output_check(const char *path, GError **error)
{
    gboolean is_writable = FALSE;
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR)) {
        errno = *path ? EISDIR : ENOENT;
    } else if (is_special(path)) {
        is_writable = g_access(path, W_OK) == 0;
    } else {
        g_autofree char *trial = NULL;
        int file = open_draft(path, &trial);
        is_writable = file >= 0 && close(file) == 0 && g_unlink(trial) == 0;
    }
    return is_writable || fail(path, error);
}

RyOutputSet *ry_output_set_new(void)
{
    RyOutputSet *set = g_new(RyOutputSet, 1);
    *set = (RyOutputSet){g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free)};
    return set;
}

void ry_output_set_free(RyOutputSet *set)
{
    for (guint i = 0; i < set->drafts->len; i++)
        g_unlink(set->drafts->pdata[i]);
    g_ptr_array_unref(set->drafts);
    g_ptr_array_unref(set->places);
    g_free(set);
}

/* A draft must be on the disk before it replaces a file, or a crash could leave neither. */
static gboolean write_and_close(FILE *file, const GString *content, gboolean is_draft)
{
    gboolean written = fwrite(content->str, 1, content->len, file) == content->len &&
                       fflush(file) == 0 && (!is_draft || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

static FILE *add_draft(RyOutputSet *set, const char *path)
{
    g_autofree char *draft = NULL;
    int file = open_draft(path, &draft);
    if (file < 0)
        return NULL;
    g_ptr_array_add(set->drafts, g_steal_pointer(&draft));
    g_ptr_array_add(set->places, place_of(path));
    return fdopen(file, "wb");
}

gboolean ry_output_set_add(RyOutputSet *set, const char *path, const GString *content,
                           GError **error)
{
    gboolean is_draft = !is_special(path);
    FILE *file = is_draft ? add_draft(set, path) : fopen(path, "wb");
    return (file && write_and_close(file, content, is_draft)) || fail(path, error);
}

gboolean ry_output_set_commit(RyOutputSet *set, GError **error)
{
    for (guint i = set->drafts->len; i-- > 0; g_ptr_array_remove_index(set->drafts, i))
        if (g_rename(set->drafts->pdata[i], set->places->pdata[i]) != 0)
            return fail(set->places->pdata[i], error);
    return TRUE;
}

gboolean ry_output_write(const char *path, const GString *content, GError **error)
{
    g_autoptr(RyOutputSet) set = ry_output_set_new();
    return ry_output_set_add(set, path, content, error) && ry_output_set_commit(set, error);
}

gboolean ry_output_drain(GString *text, FILE *stream, GError **error)
{
    if (fwrite(text->str, 1, text->len, stream) != text->len || fflush(stream) != 0)
        return ry_fail(error, "the output cannot be written: %s", g_strerror(errno));
    g_string_truncate(text, 0);
    return TRUE;
}
