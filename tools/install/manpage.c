/* The man page's commands, options and settings, in roff. */
#include "scenario/settings.h"
#include "writers.h"

/* Appends `markup`, and then `text` as a line that roff prints as it is. */
static void append_line(GString *out, const char *markup, const char *text)
{
    g_string_append_printf(out, "%s\\&", markup);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\\' || c == '-')
            g_string_append(out, c == '-' ? "\\-" : "\\e");
        else if (c == '\'' || c == '"')
            g_string_append(out, c == '"' ? "\\(dq" : "\\(aq");
        else if (c > G_MAXINT8)
            g_string_append_printf(out, "\\[u%04X]", c);
        else
            g_string_append_c(out, *at);
    }
    g_string_append_c(out, '\n');
}

static void append_verbatim(GString *out, const char *text)
{
    g_autofree char *lines = g_strchomp(g_strdup(text));
    append_line(out, ".PP\n.nf\n", lines);
    g_string_append(out, ".fi\n");
}

static void append_option(GString *out, const HelpOption *option)
{
    g_autofree char *tag = g_strconcat(option->letter, *option->letter ? ", " : "", option->name,
                                       *option->argument ? " " : "", option->argument, NULL);
    append_line(out, ".TP\n.B ", tag);
    append_line(out, "", option->meaning);
}

/* Options that most commands take are described once. */
static gboolean is_common(const Help *program, const HelpOption *option)
{
    guint takers = 0;
    for (guint c = 0; c < program->commands->len; c++) {
        const Help *command = program->commands->pdata[c];
        for (guint i = 0; i < command->options->len; i++)
            takers += g_str_equal(help_option(command, i)->name, option->name) &&
                      g_str_equal(help_option(command, i)->meaning, option->meaning);
    }
    return 2 * takers > program->commands->len;
}

static void append_command(GString *out, const Help *program, const Help *command)
{
    append_line(out, ".SS ", command->usage);
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    append_line(out, "", summary);
    g_autoptr(GString) common = g_string_new("Common options:");
    for (guint i = 0; i < command->options->len; i++) {
        const HelpOption *option = help_option(command, i);
        if (is_common(program, option))
            g_string_append_printf(common, " %s", option->name);
        else
            append_option(out, option);
    }
    append_line(out, ".PP\n", common->str);
    append_verbatim(out, command->examples);
}

static void append_common_options(GString *out, const Help *program)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint c = 0; c < program->commands->len; c++) {
        const Help *command = program->commands->pdata[c];
        for (guint i = 0; i < command->options->len; i++) {
            const HelpOption *option = help_option(command, i);
            if (is_common(program, option) && g_hash_table_add(written, option->name))
                append_option(out, option);
        }
    }
}

static void append_element(GString *out, RyElementKind kind)
{
    const RyElementSpec *element = ry_element_spec(kind);
    append_line(out, ".SS ", element->name);
    append_line(out, "", element->help);
    for (RySetting s = ry_setting_first(kind); s < ry_setting_first(kind + 1); s++) {
        const RySettingSpec *spec = ry_setting_spec(s);
        g_autoptr(GString) tag = g_string_new(NULL);
        g_string_printf(tag, "%s.%s", element->name, spec->attribute);
        if (spec->type == RY_TYPE_CHOICE)
            g_string_append_printf(tag, "=%s", spec->choices);
        append_line(out, ".TP\n.B ", tag->str);
        g_autofree char *meaning =
            g_strconcat(spec->help, spec->fallback ? ". Default: " : NULL, spec->fallback, NULL);
        append_line(out, "", meaning);
    }
}

void write_manpage(const Help *program, GString *out)
{
    g_string_append(out, ".SH COMMANDS\n");
    for (guint c = 0; c < program->commands->len; c++)
        append_command(out, program, program->commands->pdata[c]);
    g_string_append(out, ".SH COMMON OPTIONS\n");
    append_common_options(out, program);
    g_string_append(out, ".SH SETTINGS\n");
    for (RyElementKind kind = 0; kind < RY_ELEMENT_NONE; kind++)
        append_element(out, kind);
}
