#include "api/request.h"

#include <string.h>

#include "base/error.h"
#include "base/output.h"

enum { USUAL_WIDTH = 100 };

RyRequest *ry_request_new(const RyCommand *command)
{
    RyRequest *request = g_new(RyRequest, 1);
    *request = (RyRequest){.command = command,
                           .operands = g_ptr_array_new_null_terminated(1, NULL, TRUE),
                           .options = g_array_new(FALSE, FALSE, sizeof(RyGivenOption)),
                           .assignments = g_array_new(FALSE, FALSE, sizeof(RyAssignment)),
                           .texts = g_string_chunk_new(BUFSIZ),
                           .terminal.width = USUAL_WIDTH};
    return request;
}

void ry_request_free(RyRequest *request)
{
    g_ptr_array_unref(request->operands);
    g_array_unref(request->options);
    g_array_unref(request->assignments);
    g_string_chunk_free(request->texts);
    g_free(request);
}

void ry_request_add_operand(RyRequest *request, const char *operand)
{
    g_ptr_array_add(request->operands, g_string_chunk_insert(request->texts, operand));
}

static gboolean add_assignment(RyRequest *request, const RyGivenOption *given, GError **error)
{
    g_autofree char *origin = g_strdup_printf("%s %s", given->spec->name, given->text);
    RyAssignment assignment = {given->spec->path, given->text,
                               g_string_chunk_insert(request->texts, origin)};
    if (!assignment.path) {
        const char *equals = strchr(given->text, '=');
        if (!equals)
            return ry_refuse(error, "%s: expected PATH=VALUE, as in --set plan.tp=8", origin);
        assignment.path =
            g_string_chunk_insert_len(request->texts, given->text, equals - given->text);
        assignment.value = equals + 1;
    }
    g_array_append_val(request->assignments, assignment);
    return TRUE;
}

gboolean ry_request_add_option(RyRequest *request, const char *name, const char *value,
                               GError **error)
{
    const RyOptionSpec *spec = ry_command_option(request->command, name, error);
    if (!spec)
        return FALSE;
    if (!value != (spec->kind == RY_OPTION_FLAG))
        return ry_refuse(error, "%s %s", name, value ? "takes no value" : "needs a value");
    RyGivenOption given = {spec, g_string_chunk_insert(request->texts, value ? value : ""), 0};
    if (spec->kind == RY_OPTION_SETTING)
        return add_assignment(request, &given, error);
    /* A later value replaces an earlier one, but whoever names a file expects it to be used. */
    if (spec->kind >= RY_OPTION_INPUT && ry_request_option(request, spec->name))
        return ry_refuse(error, "%s is given twice, but takes one file; keep one", name);
    g_auto(GStrv) choices = ry_option_choices(spec);
    if ((choices && !ry_read_choice(name, value, (const char **)choices, &given.number, error)) ||
        (spec->kind == RY_OPTION_COUNT &&
         !ry_read_count(name, value, spec->least, spec->most, &given.number, error)))
        return FALSE;
    g_array_append_val(request->options, given);
    return TRUE;
}

const RyGivenOption *ry_request_option(const RyRequest *request, const char *name)
{
    for (guint i = request->options->len; i-- > 0;)
        if (g_str_equal(g_array_index(request->options, RyGivenOption, i).spec->name, name))
            return &g_array_index(request->options, RyGivenOption, i);
    return NULL;
}

static void append_word(GString *line, const char *word)
{
    g_autofree char *quoted = ry_shell_word(word);
    g_string_append_printf(line, " %s", quoted);
}

static void append_assignment(GString *line, const RyAssignment *assignment)
{
    const char *shorthand = ry_option_shorthand(assignment->path);
    g_autofree char *whole = g_strconcat(assignment->path, "=", assignment->value, NULL);
    append_word(line, shorthand ? shorthand : "--set");
    append_word(line, shorthand ? assignment->value : whole);
}

char *ry_request_command_line(const RyRequest *request)
{
    GString *line = g_string_new("railyard");
    append_word(line, request->command->name);
    for (guint i = 0; i < request->operands->len; i++) {
        const char *operand = request->operands->pdata[i];
        /* A file whose name starts with a dash would be taken for an option. */
        g_autofree char *word =
            g_strconcat(*operand == '-' && operand[1] ? "./" : "", operand, NULL);
        append_word(line, word);
    }
    for (guint i = 0; i < request->assignments->len; i++)
        append_assignment(line, &g_array_index(request->assignments, RyAssignment, i));
    for (guint i = 0; i < request->options->len; i++) {
        const RyGivenOption *given = &g_array_index(request->options, RyGivenOption, i);
        if (g_strv_contains((const char *const[]){"--format", "--html", NULL}, given->spec->name))
            continue;
        append_word(line, given->spec->name);
        if (given->spec->kind != RY_OPTION_FLAG)
            append_word(line, given->text);
    }
    return g_string_free(line, FALSE);
}

void ry_reply_free(RyReply *reply)
{
    if (reply->rest.print)
        reply->rest.free(reply->rest.data);
    g_string_free(reply->out, TRUE);
    g_string_free(reply->notes, TRUE);
    g_free(reply);
}

gboolean ry_reply_print(RyReply *reply, FILE *stream, GError **error)
{
    return ry_output_drain(reply->out, stream, error) &&
           (!reply->rest.print || reply->rest.print(reply->rest.data, stream, error));
}

RailyardStatus ry_status_of(const GError *error)
{
    return g_error_matches(error, RY_ERROR, RY_ERROR_INPUT)       ? RAILYARD_BAD_INPUT
           : g_error_matches(error, RY_ERROR, RY_ERROR_CANCELLED) ? RAILYARD_CANCELLED
                                                                  : RAILYARD_FAILED;
}
