#include "base/hostlist.h"

#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/numbers.h"

enum { MOST_DIGITS = 9, LONGEST_NAME = 255 };

typedef struct {
    guint first, last;
    int width;
} Range;

static gboolean is_separator(char c)
{
    return c == ',' || g_ascii_isspace(c);
}

static gsize count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

static gboolean read_number(const char **at, guint *number)
{
    *at += strspn(*at, " ");
    gsize digits = count_digits(*at);
    *number = (guint)g_ascii_strtoull(*at, NULL, 10);
    *at += digits;
    *at += strspn(*at, " ");
    return digits > 0 && digits <= MOST_DIGITS;
}

/* Reads "3" or "0-7" and stops on the comma or bracket that follows. */
static gboolean read_range(const char **at, Range *range)
{
    range->width = (int)count_digits(*at + strspn(*at, " "));
    if (!read_number(at, &range->first))
        return FALSE;
    range->last = range->first;
    if (**at == '-') {
        ++*at;
        if (!read_number(at, &range->last))
            return FALSE;
    }
    return range->first <= range->last && (**at == ',' || **at == ']');
}

/* Checks the pattern at `*at`, moves past it, and says how many names it stands for. */
static gboolean measure(const char **at, double *count)
{
    *count = 1;
    for (int length = 0; **at && !is_separator(**at); ++*at) {
        if (**at == ']')
            return FALSE;
        double choices = 0;
        int widest = 1;
        for (gboolean open = **at == '['; open; open = **at == ',') {
            Range range;
            ++*at;
            if (!read_range(at, &range))
                return FALSE;
            choices += range.last - range.first + 1;
            widest = MAX(widest, snprintf(NULL, 0, "%0*u", range.width, range.last));
        }
        length += widest;
        if (length > LONGEST_NAME)
            return FALSE;
        *count *= MAX(choices, 1);
    }
    return TRUE;
}

/* Adds every name that is `prefix` followed by the checked pattern at `at`. */
static void expand(GString *prefix, const char *at, GPtrArray *names)
{
    for (; *at && *at != '[' && !is_separator(*at); at++)
        g_string_append_c(prefix, *at);
    if (*at != '[') {
        g_ptr_array_add(names, g_strdup(prefix->str));
        return;
    }
    const char *rest = strchr(at, ']') + 1;
    gsize length = prefix->len;
    while (*at != ']') {
        Range range = {0};
        at++;
        read_range(&at, &range);
        for (guint number = range.first; number <= range.last; number++) {
            g_string_append_printf(g_string_truncate(prefix, length), "%0*u", range.width, number);
            expand(prefix, rest, names);
        }
    }
}

/* Adds the list's names to `total`, and where each pattern starts to `patterns` if there is one. */
static gboolean measure_all(const char *list, double *total, GPtrArray *patterns, GError **error)
{
    for (const char *at = list; *at;) {
        if (is_separator(*at)) {
            at++;
            continue;
        }
        const char *pattern = at;
        double count = 0;
        if (!measure(&at, &count))
            return ry_refuse(error, "'%.60s' is not a hostlist such as node[01-16,20],login1",
                             pattern);
        *total += count;
        if (*total > RY_MAX_GPUS)
            return ry_refuse(error, "'%.60s' is past the limit of %d names", list, RY_MAX_GPUS);
        if (patterns)
            g_ptr_array_add(patterns, (char *)pattern);
    }
    return TRUE;
}

gboolean ry_hostlist_count(const char *list, double *total, GError **error)
{
    return measure_all(list, total, NULL, error);
}

gboolean ry_hostlist_expand(const char *list, GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    double total = names->len;
    if (!measure_all(list, &total, patterns, error))
        return FALSE;
    g_autoptr(GString) prefix = g_string_new(NULL);
    for (guint i = 0; i < patterns->len; i++)
        expand(g_string_truncate(prefix, 0), patterns->pdata[i], names);
    return TRUE;
}

int ry_hostlist_compare(const char *a, const char *b)
{
    while (*a && *b) {
        gsize digits = count_digits(a);
        gsize other_digits = count_digits(b);
        if (digits > 0 && other_digits > 0 && digits != other_digits)
            return digits < other_digits ? -1 : 1;
        gsize length = MAX(MIN(digits, other_digits), 1);
        int order = strncmp(a, b, length);
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    return strcmp(a, b);
}

/* Where the number that ends `name` starts; its end if there is none. */
static gsize stem_length(const char *name)
{
    gsize length = strlen(name);
    gsize stem = length;
    while (stem > 0 && g_ascii_isdigit(name[stem - 1]) && length - stem < MOST_DIGITS)
        stem--;
    return stem;
}

guint ry_hostlist_number(const char *name)
{
    const char *digits = name + stem_length(name);
    return *digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : RY_NONE;
}

/* Writes the range that starts at names[0] and returns how many names it covers. */
static guint append_range(GString *list, const char *const *names, guint count, gsize stem)
{
    int width = (int)strlen(names[0] + stem);
    guint first = ry_hostlist_number(names[0]);
    guint length = 1;
    for (; length < count; length++) {
        char next[MOST_DIGITS + 2];
        g_snprintf(next, sizeof next, "%0*u", width, first + length);
        if (strcmp(next, names[length] + stem) != 0)
            break;
    }
    g_string_append(list, names[0] + stem);
    if (length > 1)
        g_string_append_printf(list, "-%s", names[length - 1] + stem);
    return length;
}

char *ry_hostlist_compress(const char *const *names, guint count)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < count;) {
        gsize stem = stem_length(names[i]);
        guint end = i + 1;
        while (end < count && names[i][stem] && stem_length(names[end]) == stem &&
               names[end][stem] && strncmp(names[i], names[end], stem) == 0)
            end++;
        g_string_append(list, i > 0 ? "," : "");
        if (end == i + 1) {
            g_string_append(list, names[i++]);
            continue;
        }
        g_string_append_c(g_string_append_len(list, names[i], (gssize)stem), '[');
        while (i < end) {
            i += append_range(list, names + i, end - i, stem);
            g_string_append_c(list, i < end ? ',' : ']');
        }
    }
    return g_string_free(list, FALSE);
}
