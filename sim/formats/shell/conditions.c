/* Decides a script's tests where it can, and reconciles the branches of those it cannot. */
#include <fnmatch.h>
#include <string.h>

#include "formats/shell/internal.h"

enum { MOST_WORDS = 256 };

static RyShellTruth truth_of(gboolean holds)
{
    return holds ? RY_SHELL_YES : RY_SHELL_NO;
}

RyShellTruth ry_shell_not(RyShellTruth truth)
{
    return truth == RY_SHELL_MAYBE ? truth : truth_of(truth == RY_SHELL_NO);
}

RyShellTruth ry_shell_join(RyShellTruth left, RyShellTruth right, gboolean is_and)
{
    RyShellTruth decisive = truth_of(!is_and);
    if (left == decisive || right == decisive)
        return decisive;
    return left == right ? left : RY_SHELL_MAYBE;
}

static RyShellTruth has_text(const char *word)
{
    if (ry_shell_is_empty(word))
        return RY_SHELL_NO;
    return *word == *RY_SHELL_UNKNOWN ? RY_SHELL_MAYBE : RY_SHELL_YES;
}

static gboolean matches(const char *pattern, const char *text)
{
    enum { LONGEST = 256 };
    if (strlen(pattern) > LONGEST || strlen(text) > LONGEST)
        return g_str_equal(pattern, text) || g_str_equal(pattern, "*");
    return fnmatch(pattern, text, 0) == 0;
}

static RyShellTruth compare(const char *left, const char *sign, const char *right)
{
    /* Whether each comparison holds when its left side is less, equal and greater. */
    static const char *const ORDERS[][2] = {{"-eq", "010"}, {"-ne", "101"}, {"-lt", "100"},
                                            {"-le", "110"}, {"-gt", "001"}, {"-ge", "011"}};
    if (!ry_shell_is_known(left) || !ry_shell_is_known(right))
        return RY_SHELL_MAYBE;
    if (g_str_equal(sign, "=") || g_str_equal(sign, "==") || g_str_equal(sign, "!="))
        return truth_of(matches(right, left) == (*sign == '='));
    gint64 a = 0;
    gint64 b = 0;
    if (g_ascii_string_to_signed(left, 10, G_MININT64, G_MAXINT64, &a, NULL) &&
        g_ascii_string_to_signed(right, 10, G_MININT64, G_MAXINT64, &b, NULL))
        for (gsize i = 0; i < G_N_ELEMENTS(ORDERS); i++)
            if (g_str_equal(sign, ORDERS[i][0]))
                return truth_of(ORDERS[i][1][1 + (a > b) - (a < b)] == '1');
    return RY_SHELL_MAYBE;
}

RyShellTruth ry_shell_test(char *const *words, guint count)
{
    static const char *const JOINTS[][2] = {{"||", "-o"}, {"&&", "-a"}};
    if (count == 0 || count > MOST_WORDS)
        return RY_SHELL_MAYBE;
    for (int is_and = 0; is_and < 2; is_and++)
        for (guint i = 1; i < count; i++)
            if (g_str_equal(words[i], JOINTS[is_and][0]) ||
                g_str_equal(words[i], JOINTS[is_and][1]))
                return ry_shell_join(ry_shell_test(words, i),
                                     ry_shell_test(words + i + 1, count - i - 1), is_and);
    if (g_str_equal(words[0], "!"))
        return ry_shell_not(ry_shell_test(words + 1, count - 1));
    if (count == 1 || (count == 2 && g_str_equal(words[0], "-n")))
        return has_text(words[count - 1]);
    if (count == 2 && g_str_equal(words[0], "-z"))
        return ry_shell_not(has_text(words[1]));
    return count == 3 ? compare(words[0], words[1], words[2]) : RY_SHELL_MAYBE;
}

/* Each flag with its values, after whatever precedes the first. */
static GStrv split_flags(const char *text)
{
    g_auto(GStrv) fields = ry_shell_fields(!text || ry_shell_is_empty(text) ? "" : text);
    g_autoptr(GString) joined = g_string_new(" ");
    /* An unknown word may stand for any number, so a second like it says nothing more. */
    for (char **field = fields; *field; field++)
        if (field == fields || ry_shell_is_known(*field) || !g_str_equal(*field, field[-1]))
            g_string_append_printf(joined, "%s%s", field == fields ? "" : " ", *field);
    return g_strsplit(joined->str, " --", -1);
}

static void append_flags(GString *out, GStrv own, GStrv other, const char *mark, gboolean is_first)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **flag = other + 1; *flag; flag++)
        g_hash_table_add(shared, *flag);
    for (char **flag = own + 1; *flag; flag++) {
        if (!g_hash_table_contains(shared, *flag))
            g_string_append_printf(out, " --%.*s=%s", (int)strcspn(*flag, " ="), *flag, mark);
        else if (is_first)
            g_string_append_printf(out, " --%s", *flag);
    }
}

/* A list of flags keeps those that both sides have, and only the others become unknown. */
static char *merge_values(const char *name, const char *one, const char *other)
{
    g_autofree char *mark = ry_shell_unknown(name);
    g_auto(GStrv) ours = split_flags(one);
    g_auto(GStrv) theirs = split_flags(other);
    gboolean starts_alike = g_str_equal(g_strstrip(ours[0]), g_strstrip(theirs[0]));
    GString *out = g_string_new(starts_alike ? ours[0] : mark);
    append_flags(out, ours, theirs, mark, TRUE);
    append_flags(out, theirs, ours, mark, FALSE);
    return g_string_free(out, FALSE);
}

void ry_shell_merge(GHashTable *variables, GHashTable *other, const char *cause)
{
    GHashTableIter iterator;
    gpointer name = NULL;
    gpointer value = NULL;
    g_hash_table_iter_init(&iterator, other);
    while (g_hash_table_iter_next(&iterator, &name, NULL))
        if (!g_hash_table_contains(variables, name))
            g_hash_table_insert(variables, g_strdup(name), g_strdup(""));
    g_hash_table_iter_init(&iterator, variables);
    while (g_hash_table_iter_next(&iterator, &name, &value)) {
        const char *theirs = g_hash_table_lookup(other, name);
        if (g_strcmp0(value, theirs) != 0)
            g_hash_table_iter_replace(&iterator,
                                      merge_values(*cause ? cause : name, value, theirs));
    }
}
