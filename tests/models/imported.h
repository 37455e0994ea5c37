/* Runs an importer on text, as `railyard import` does. */
#pragma once

#include <string.h>

#include "base/error.h"
#include "formats/loader.h"
#include "support/support.h"

static inline void append_value(const char *path, const char *value, gpointer out)
{
    g_string_append_printf(out, "%s=%s\n", path, value);
}

/* Each line is "path=value", or a note, or the refusal after "refused: ". `variable` and `set` are
 * one NAME=VALUE each, or NULL. */
static inline char *imported(const char *kind, const char *text, const char *variable,
                             const char *set)
{
    guint index = 0;
    while (!g_str_equal(ry_importer_at(index)->name, kind))
        index++;
    g_auto(GStrv) parts = g_strsplit(set ? set : "=", "=", 2);
    GString *out = g_string_new("\n");
    g_autoptr(GError) error = NULL;
    g_autoptr(RyScenario) scenario =
        ry_loader_import(ry_importer_at(index), "in", text, (char *[]){(char *)variable, NULL},
                         &(RyAssignment){parts[0], parts[1], set}, set != NULL, out, &error);
    if (scenario) {
        ry_path_foreach(scenario, append_value, out);
    } else {
        assert_true(g_error_matches(error, RY_ERROR, RY_ERROR_INPUT));
        g_string_append_printf(out, "refused: %s\n", error->message);
    }
    return g_string_free(out, FALSE);
}

/* Each of the words of `wanted` must be a line of `result`; one that starts with ! must not start a
 * line. */
static inline void assert_lines(const char *result, const char *wanted)
{
    g_auto(GStrv) words = g_strsplit(wanted, " ", -1);
    for (char **word = words; *word; word++) {
        gboolean is_banned = **word == '!';
        g_autofree char *line = g_strconcat("\n", *word + is_banned, is_banned ? "" : "\n", NULL);
        if ((strstr(result, line) != NULL) == is_banned)
            fail_msg("expected %s in:%s", *word, result);
    }
}
