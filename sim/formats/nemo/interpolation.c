/* OmegaConf's references, as in ${model.hidden_size} and ${.hidden_size}, and the resolvers that
 * NeMo adds, as in ${multiply:4,${.hidden_size}}. */
#include <string.h>

#include "formats/nemo/recipe.h"
#include "formats/shell/shell.h"

/* References may form a cycle, or double a value at each step. */
enum { MOST_STEPS = 64, MOST_BYTES = 4096 };

typedef struct {
    const RyNemoRecipe *recipe;
    guint steps;
} Resolver;

static char *resolve(Resolver *resolver, const RyKey *key);

static char *environment(const RyImport *import, GStrv operands)
{
    g_autofree char *start = g_strconcat(operands[0], "=", NULL);
    for (char *const *pair = import->variables; pair && *pair; pair++)
        if (g_str_has_prefix(*pair, start))
            return g_strdup(*pair + strlen(start));
    return operands[1] ? g_strdup(operands[1]) : ry_shell_unknown(operands[0]);
}

static char *calculate(const char *name, GStrv operands)
{
    gint64 a = 0;
    gint64 b = 0;
    if (!operands[1] ||
        !g_ascii_string_to_signed(operands[0], 10, G_MININT32, G_MAXINT32, &a, NULL) ||
        !g_ascii_string_to_signed(operands[1], 10, G_MININT32, G_MAXINT32, &b, NULL))
        return NULL;
    gint64 result = 0;
    if (g_str_equal(name, "multiply"))
        result = a * b;
    else if (g_str_equal(name, "sum"))
        result = a + b;
    else if (g_str_equal(name, "divide_floor") && a >= 0 && b > 0)
        result = a / b;
    else if (g_str_equal(name, "divide_ceil") && a >= 0 && b > 0)
        result = (a + b - 1) / b;
    else
        return NULL;
    return g_strdup_printf("%" G_GINT64_FORMAT, result);
}

/* Each dot in front goes up a level from the key that refers. */
static const RyKey *follow(const RyKeys *keys, const RyKey *from, const char *reference)
{
    g_autoptr(GString) path = g_string_new(*reference == '.' ? from->path : "");
    for (; *reference == '.'; reference++) {
        const char *dot = strrchr(path->str, '.');
        g_string_truncate(path, dot ? (gsize)(dot - path->str) : 0);
    }
    /* The launcher's recipes refer to themselves through its own file. */
    if (path->len == 0 && g_str_has_prefix(reference, "training."))
        reference += strlen("training.");
    g_string_append_printf(path, "%s%s", path->len ? "." : "", reference);
    return ry_keys_find(keys, path->str);
}

static char *evaluate(Resolver *resolver, const RyKey *from, const char *expression)
{
    if (!ry_shell_is_known(expression)) {
        g_autofree char *cause = ry_shell_unknown_name(expression);
        return ry_shell_unknown(cause);
    }
    g_auto(GStrv) sides = g_strsplit(expression, ":", 2);
    g_auto(GStrv) operands = g_strsplit(sides[0] && sides[1] ? sides[1] : "", ",", 2);
    for (char **operand = operands; *operand; operand++)
        g_strstrip(*operand);
    char *value = NULL;
    if (!sides[0] || !*operands) {
        const RyKey *key = follow(resolver->recipe->keys, from, expression);
        value = key ? resolve(resolver, key) : NULL;
    } else if (g_str_equal(sides[0], "oc.env")) {
        value = environment(resolver->recipe->import, operands);
    } else {
        value = g_str_equal(sides[0], "oc.decode") ? g_strdup(operands[0])
                                                   : calculate(sides[0], operands);
    }
    return value ? value : ry_shell_unknown(expression);
}

/* The last reference to open has none inside it. */
static char *resolve(Resolver *resolver, const RyKey *key)
{
    if (!key->value || g_str_equal(key->value, "???"))
        return key->value ? ry_shell_unknown(key->path) : g_strdup("null");
    g_autoptr(GString) text = g_string_new(key->value);
    for (const char *open = NULL; (open = g_strrstr(text->str, "${")) && strchr(open, '}');) {
        if (++resolver->steps > MOST_STEPS || text->len > MOST_BYTES)
            return ry_shell_unknown(key->path);
        g_autofree char *expression = g_strndup(open + 2, strcspn(open + 2, "}"));
        g_autofree char *value = evaluate(resolver, key, expression);
        gssize place = open - text->str;
        g_string_erase(text, place, (gssize)(strlen(expression) + strlen("${}")));
        g_string_insert(text, place, value);
    }
    return g_strdup(text->str);
}

char *ry_nemo_value(const RyNemoRecipe *recipe, const RyKey *key)
{
    g_autofree char *value = key ? resolve(&(Resolver){recipe, 0}, key) : NULL;
    return value && !g_str_equal(value, "null") ? g_steal_pointer(&value) : NULL;
}

gboolean ry_nemo_is_on(const RyNemoRecipe *recipe, const char *path)
{
    g_autofree char *value = ry_nemo_value(recipe, ry_keys_find(recipe->keys, path));
    return ry_key_is(&(RyKey){.value = value}, TRUE);
}
