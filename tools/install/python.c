/* A typed Python function for each command, whose keywords are the command's options. */
#include <string.h>

#include "api/command.h"
#include "render/text.h"
#include "writers.h"

enum { DOCSTRING_WIDTH = 96, DOCSTRING_INDENT = 4 };

static gboolean is_named(const RyOptionSpec *option, const char *name)
{
    return g_str_equal(option->name, name);
}

/* A dict does the work of --set. */
static GPtrArray *options_of(const RyCommand *command)
{
    GPtrArray *options = ry_command_options(command);
    for (guint i = options->len; i-- > 0;)
        if (is_named(options->pdata[i], "--set") || is_named(options->pdata[i], "--help"))
            g_ptr_array_remove_index(options, i);
    return options;
}

/* With one of these the function returns text. */
static gboolean asks_for_text(const RyOptionSpec *option)
{
    return is_named(option, "--emit") || is_named(option, "--format");
}

static char *keyword_of(const RyOptionSpec *option)
{
    return g_strdelimit(g_strdup(option->name + strlen("--")), "-", '_');
}

static char *function_of(const RyCommand *command)
{
    gboolean is_reserved = g_str_equal(command->name, "import");
    return g_strconcat(command->name, is_reserved ? "_" : "", NULL);
}

static char *type_of(const RyOptionSpec *option)
{
    if (option->kind == RY_OPTION_CHOICE) {
        g_auto(GStrv) choices = ry_option_choices(option);
        g_autofree char *words = g_strjoinv("\", \"", choices);
        return g_strdup_printf("Literal[\"%s\"]", words);
    }
    return g_strdup(option->kind == RY_OPTION_COUNT  ? "int"
                    : option->kind > RY_OPTION_INPUT ? "File"
                                                     : "Value");
}

static void append_parameter(GString *out, const RyOptionSpec *option, gboolean is_required)
{
    g_autofree char *keyword = keyword_of(option);
    g_autofree char *type = type_of(option);
    if (option->kind == RY_OPTION_FLAG)
        g_string_append_printf(out, "    %s: bool = False,\n", keyword);
    else if (is_named(option, "--html"))
        g_string_append_printf(out, "    %s: File | bool = True,\n", keyword);
    else
        g_string_append_printf(out, "    %s: %s%s,\n", keyword, type,
                               is_required ? "" : " | None = None");
}

/* `inputs` declares the positional parameters. Of the options that ask for text, an overload takes
 * only `required`, which may be NULL. */
static void append_signature(GString *out, const RyCommand *command, gboolean is_overload,
                             const char *inputs, const RyOptionSpec *required, const char *returned)
{
    g_autofree char *function = function_of(command);
    g_autoptr(GPtrArray) options = options_of(command);
    g_string_append_printf(out, "\n\n%sdef %s(\n    %s,\n", is_overload ? "@overload\n" : "",
                           function, inputs);
    for (guint i = 0; i < options->len; i++) {
        const RyOptionSpec *option = options->pdata[i];
        g_autofree char *keyword = keyword_of(option);
        gboolean is_required = required && is_named(option, required->name);
        if (is_overload && asks_for_text(option) && !is_required)
            g_string_append_printf(out, "    %s: None = None,\n", keyword);
        else
            append_parameter(out, option, is_required);
    }
    g_string_append_printf(out, "    progress: Progress | None = None,\n) -> %s:\n%s", returned,
                           is_overload ? "    ...\n" : "");
}

static void append_paragraph(GString *out, const char *text, guint hanging)
{
    g_string_append_printf(out, "%*s", DOCSTRING_INDENT, "");
    ry_text_wrap(out, &(RyTerminal){.width = DOCSTRING_WIDTH}, DOCSTRING_INDENT,
                 DOCSTRING_INDENT + hanging, text);
}

static void append_docstring(GString *out, const RyCommand *command, const GPtrArray *options)
{
    g_autofree char *summary = g_strconcat("r\"\"\"", command->summary, ".", NULL);
    append_paragraph(out, summary, 0);
    g_string_append_printf(out, "\n    inputs: %s%s\n", command->operands,
                           command->takes & RY_TAKES_SETTINGS ? ", and dicts of settings" : "");
    for (guint i = 0; i < options->len; i++) {
        const RyOptionSpec *option = options->pdata[i];
        g_autofree char *keyword = keyword_of(option);
        g_autofree char *help = ry_option_help(option);
        g_autofree char *line = g_strconcat(keyword, ": ", help, NULL);
        append_paragraph(out, line, DOCSTRING_INDENT);
    }
    g_string_append(out, "    \"\"\"\n");
}

static void append_body(GString *out, const RyCommand *command, const GPtrArray *options)
{
    g_autoptr(GString) is_text = g_string_new(NULL);
    g_string_append(out, "    options = [\n");
    for (guint i = 0; i < options->len; i++) {
        const RyOptionSpec *option = options->pdata[i];
        g_autofree char *keyword = keyword_of(option);
        const char *spelling = option->kind == RY_OPTION_FLAG   ? "flag"
                               : option->kind == RY_OPTION_LIST ? "repeated"
                                                                : "single";
        if (!is_named(option, "--html"))
            g_string_append_printf(out, "        *_arguments.%s(\"%s\", %s),\n", spelling,
                                   option->name, keyword);
        if (asks_for_text(option))
            g_string_append_printf(is_text, "%s%s is not None", is_text->len ? " or " : "",
                                   keyword);
    }
    g_string_append_printf(
        out, "    ]\n    reply = _call.call(\n        \"%s\", inputs, options, progress,\n",
        command->name);
    g_string_append_printf(out, "        is_text=%s,\n", is_text->len ? is_text->str : "True");
    if (command->rows)
        g_string_append_printf(out, "        rows=\"%s\",\n", command->rows);
    if (command->takes & RY_TAKES_HTML)
        g_string_append(out, "        html=html,\n");
    g_string_append_printf(out, "    )\n    return %s\n", is_text->len ? "reply" : "str(reply)");
}

static void append_function(GString *out, const RyCommand *command)
{
    const char *any = "*inputs: Input";
    g_autoptr(GPtrArray) options = options_of(command);
    gboolean has_json = (command->takes & RY_TAKES_FORMAT) != 0;
    if (has_json) {
        append_signature(out, command, TRUE, command->operand_asks_for_text ? "*" : any, NULL,
                         "Result");
        if (command->operand_asks_for_text)
            append_signature(out, command, TRUE, "operand: str, /, *", NULL, "str");
        for (guint i = 0; i < options->len; i++)
            if (asks_for_text(options->pdata[i]))
                append_signature(out, command, TRUE, any, options->pdata[i], "str");
    }
    append_signature(out, command, FALSE, any, NULL, has_json ? "Result | str" : "str");
    append_docstring(out, command, options);
    append_body(out, command, options);
}

void write_python(GString *out)
{
    for (guint i = 0; ry_command_at(i); i++) {
        g_autofree char *function = function_of(ry_command_at(i));
        g_string_append_printf(out, "__all__ += [\"%s\"]\n", function);
    }
    for (guint i = 0; ry_command_at(i); i++)
        append_function(out, ry_command_at(i));
    g_string_append_c(out, '\n');
}
