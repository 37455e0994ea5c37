#include "base/names.h"

#include <string.h>

enum { LONGEST_COMPARED = 64, MOST_LISTED = 30 };

/* Edits from `a` to `b`, ignoring case; swapping two neighbours is one edit. */
static guint edit_distance(const char *a, gsize a_length, const char *b, gsize b_length)
{
    guint edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (guint i = 0; i <= a_length; i++) {
        for (guint j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            guint change = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            guint best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = MIN(best, edits[i - 1][j - 1] + change);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[a_length][b_length];
}

const char *ry_names_nearest(const char *typed, const char *const *candidates)
{
    gsize length = MIN(strlen(typed), LONGEST_COMPARED);
    guint allowed = (guint)length / 3 + 1;
    const char *nearest = NULL;
    guint fewest = G_MAXUINT;
    for (; *candidates; candidates++) {
        gsize other = MIN(strlen(*candidates), LONGEST_COMPARED);
        guint edits = edit_distance(typed, length, *candidates, other);
        if (length >= 3 && strstr(*candidates, typed))
            edits = MIN(edits, allowed);
        /* "microbatch" is "micro-batch", though "microbatches" is as near by edits. */
        guint score = 2 * edits + (other > length + 1);
        if (edits <= allowed && score < fewest) {
            nearest = *candidates;
            fewest = score;
        }
    }
    return nearest;
}

char *ry_names_join(const char *const *names, const char *conjunction)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; names[i]; i++) {
        if (i == MOST_LISTED) {
            g_string_append_printf(text, " %s others", conjunction);
            break;
        }
        if (i > 0 && names[i + 1])
            g_string_append(text, ", ");
        else if (i > 0)
            g_string_append_printf(text, " %s ", conjunction);
        g_string_append(text, names[i]);
    }
    return g_string_free(text, FALSE);
}

char *ry_names_hint(const char *typed, const char *const *candidates)
{
    const char *nearest = ry_names_nearest(typed, candidates);
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (!*candidates)
        return g_strdup("none is expected here");
    g_autofree char *all = ry_names_join(candidates, "or");
    return g_strdup_printf("expected %s", all);
}
