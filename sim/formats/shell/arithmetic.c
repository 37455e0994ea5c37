/* The shell's integer arithmetic, by precedence climbing. */
#include <string.h>

#include "formats/shell/internal.h"

enum { MOST_NESTING = 64 };

typedef struct {
    GHashTable *variables;
    const char *at;
    guint depth;
    gboolean failed;
} Expression;

/* Longer signs come before those that they start with. */
static const struct {
    const char *sign;
    char code;
    guint precedence;
} OPERATORS[] = {
    {"||", '|', 1}, {"&&", '&', 2}, {"==", '=', 3}, {"!=", '!', 3}, {"<=", 'l', 4},
    {">=", 'g', 4}, {"<", '<', 4},  {">", '>', 4},  {"+", '+', 5},  {"-", '-', 5},
    {"**", '^', 7}, {"*", '*', 6},  {"/", '/', 6},  {"%", '%', 6},
};

static gboolean take(Expression *expression, const char *sign)
{
    expression->at += strspn(expression->at, " \t\n");
    if (strncmp(expression->at, sign, strlen(sign)) != 0)
        return FALSE;
    expression->at += strlen(sign);
    return TRUE;
}

static gint64 apply(Expression *expression, char code, gint64 a, gint64 b)
{
    gint64 result = 1;
    switch (code) {
    case '+':
        expression->failed |= __builtin_add_overflow(a, b, &result);
        return result;
    case '-':
        expression->failed |= __builtin_sub_overflow(a, b, &result);
        return result;
    case '*':
        expression->failed |= __builtin_mul_overflow(a, b, &result);
        return result;
    case '^':
        expression->failed |= b < 0 || b >= 64;
        while (!expression->failed && b-- > 0)
            result = apply(expression, '*', result, a);
        return result;
    case '/':
    case '%':
        expression->failed |= b == 0 || a == G_MININT64;
        return b == 0 || a == G_MININT64 ? 0 : code == '/' ? a / b : a % b;
    case '|':
        return a || b;
    case '&':
        return a && b;
    default:
        return strchr(a < b ? "<l!" : a > b ? ">g!" : "=lg", code) != NULL;
    }
}

static gint64 read_operand(Expression *expression)
{
    gsize length = 0;
    while (g_ascii_isalnum(expression->at[length]) || expression->at[length] == '_')
        length++;
    g_autofree char *word = g_strndup(expression->at, length);
    expression->at += length;
    const char *text =
        g_ascii_isdigit(*word) ? word : g_hash_table_lookup(expression->variables, word);
    gint64 value = 0;
    expression->failed |=
        !text || !g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &value, NULL);
    return value;
}

static gint64 read_expression(Expression *expression, guint least)
{
    expression->failed |= expression->depth >= MOST_NESTING;
    if (expression->failed)
        return 0;
    expression->depth++;
    gint64 value = 0;
    if (take(expression, "(")) {
        value = read_expression(expression, 0);
        expression->failed |= !take(expression, ")");
    } else if (take(expression, "-")) {
        value = apply(expression, '-', 0, read_expression(expression, G_MAXUINT));
    } else {
        value = take(expression, "!") ? !read_expression(expression, G_MAXUINT)
                                      : read_operand(expression);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(OPERATORS) && !expression->failed;) {
        if (OPERATORS[i].precedence >= least && take(expression, OPERATORS[i].sign)) {
            value = apply(expression, OPERATORS[i].code, value,
                          read_expression(expression, OPERATORS[i].precedence + 1));
            i = 0;
        } else {
            i++;
        }
    }
    if (least == 0 && take(expression, "?")) {
        gint64 chosen = read_expression(expression, 0);
        expression->failed |= !take(expression, ":");
        gint64 other = read_expression(expression, 0);
        value = value ? chosen : other;
    }
    expression->depth--;
    return value;
}

gboolean ry_shell_calculate(GHashTable *variables, const char *text, gint64 *value)
{
    Expression expression = {variables, text, 0, FALSE};
    *value = read_expression(&expression, 0);
    return !expression.failed && !expression.at[strspn(expression.at, " \t\n")];
}

/* Takes ++ or --, and gives its sign; NULL if neither is next. */
static const char *take_step(Expression *expression)
{
    return take(expression, "++") ? "+" : take(expression, "--") ? "-" : NULL;
}

/* FALSE unless the text is one assignment, whose value can be known. */
static gboolean assign_one(RyShell *shell, const char *text)
{
    Expression target = {.at = text};
    gboolean is_bracketed = take(&target, "(");
    const char *step = take_step(&target);
    g_autofree char *name = g_strndup(target.at, ry_shell_name_length(target.at));
    target.at += strlen(name);
    step = step ? step : take_step(&target);
    int signs = (int)strspn(target.at, "+-*/%");
    const char *equals = target.at + signs;
    if (!*name || (step && strchr(target.at, ',')) ||
        (!step && (*equals != '=' || equals[1] == '=')))
        return FALSE;

    /* N *= 2 gives N*(2). */
    g_autofree char *result = step
                                  ? g_strconcat(name, step, "1", NULL)
                                  : g_strdup_printf("%s%.*s(%s%s", signs ? name : "", signs,
                                                    target.at, equals + 1, is_bracketed ? "" : ")");
    gint64 value = 0;
    if (!ry_shell_calculate(shell->variables, result, &value))
        return FALSE;
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, value);
    ry_shell_assign(shell, name, number);
    return TRUE;
}

#define NAME "\\b([A-Za-z_]\\w*+)"
#define STEP "(?:\\+\\+|--)"

void ry_shell_let(RyShell *shell, const char *text)
{
    if (assign_one(shell, text))
        return;
    g_autoptr(GRegex) assigned = g_regex_new("(?|" STEP "\\s*+" NAME "|" NAME "\\s*+(?:" STEP
                                             "|(?:<<|>>|[-+*/%&|^])?=(?!=)))",
                                             G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(assigned, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *unknown = ry_shell_unknown(name);
        ry_shell_assign(shell, name, unknown);
    }
}
