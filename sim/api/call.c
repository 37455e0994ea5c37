#include "api/call.h"

#include "base/error.h"
#include "render/csv.h"

/* A scenario may hold these for another command's sake, but whoever types one expects an effect. */
static void note_unread(const RyCall *call)
{
    for (guint i = 0; i < call->assignments->len; i++) {
        const char *path = ry_call_assignments(call)[i].path;
        g_autofree char *lower = g_ascii_strdown(path, -1);
        if (g_str_has_prefix(lower, "operations.") || g_str_has_prefix(lower, "prices.") ||
            g_str_has_suffix(lower, ".price")) {
            ry_call_note(
                call,
                "only 'railyard capacity' and 'design' read operations and prices, such as %s",
                path);
            return;
        }
    }
}

RyCall ry_call_new(const RyRequest *request, RyReply *reply)
{
    RyCall call = {.request = request,
                   .reply = reply,
                   .operands = (const char *const *)request->operands->pdata,
                   .assignments = g_array_copy(request->assignments),
                   .terminal = &request->terminal,
                   .command_line = ry_request_command_line(request),
                   .outputs = g_array_new(FALSE, FALSE, sizeof(RyOutput)),
                   .drafts = ry_output_set_new(),
                   .inputs = g_ptr_array_new_with_free_func(g_free)};
    call.format = ry_call_number(&call, "--format", request->format);
    call.passes = g_new(RyPasses, 1);
    call.workers = (RyWorkers){ry_call_number(&call, "--threads", 0),
                               ry_passes_join(call.passes, request->progress)};
    if (!(request->command->takes & RY_TAKES_OPERATIONS))
        note_unread(&call);
    return call;
}

void ry_call_clear(RyCall *call)
{
    for (guint i = 0; i < call->outputs->len; i++) {
        RyOutput *output = &g_array_index(call->outputs, RyOutput, i);
        g_free(output->path);
        g_free(output->identity);
        if (output->content)
            g_string_free(output->content, TRUE);
    }
    g_array_unref(call->outputs);
    ry_output_set_free(call->drafts);
    g_ptr_array_unref(call->inputs);
    g_array_unref(call->assignments);
    g_free(call->command_line);
    g_free(call->passes);
}

const char *ry_call_option(const RyCall *call, const char *name)
{
    const RyGivenOption *given = ry_request_option(call->request, name);
    return given ? given->text : NULL;
}

guint ry_call_number(const RyCall *call, const char *name, guint otherwise)
{
    const RyGivenOption *given = ry_request_option(call->request, name);
    return given ? given->number : otherwise;
}

gboolean ry_call_gap(const RyCall *call, double *share, GError **error)
{
    const char *gap = ry_call_option(call, "--gap");
    return !gap || (ry_units_parse(RY_UNIT_FRACTION, gap, share, NULL) && *share < 1) ||
           ry_refuse(error, "--gap takes a share from 0%% to under 100%%, such as 2%%, not '%s'",
                     gap);
}

gboolean ry_call_time_limit(const RyCall *call, double *seconds, GError **error)
{
    const char *limit = ry_call_option(call, "--time-limit");
    return !limit ||
           (ry_units_parse(RY_UNIT_TIME, limit, seconds, NULL) && *seconds > 0 &&
            *seconds <= 366 * RY_DAY_S) ||
           ry_refuse(error,
                     "--time-limit takes a time above 0 and up to a year, with its unit, such "
                     "as 30s, not '%s'",
                     limit);
}

const char **ry_call_list(const RyCall *call, const char *name)
{
    GPtrArray *values = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (guint i = 0; i < call->request->options->len; i++) {
        const RyGivenOption *given = &g_array_index(call->request->options, RyGivenOption, i);
        if (g_str_equal(given->spec->name, name))
            g_ptr_array_add(values, (char *)given->text);
    }
    return (const char **)g_ptr_array_free(values, values->len == 0);
}

void ry_call_note(const RyCall *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(call->reply->notes, "railyard: note: %s\n", text);
}

static gboolean sets(const RyCase *one, const char *path)
{
    for (guint i = 0; i < one->settings->len; i++)
        if (ry_path_same(g_array_index(one->settings, RyAssignment, i).path, path))
            return TRUE;
    return FALSE;
}

void ry_call_note_overrides(const RyCall *call, const RyCases *cases)
{
    for (guint a = 0; a < call->assignments->len; a++) {
        const RyAssignment *given = &g_array_index(call->assignments, RyAssignment, a);
        guint rows = 0;
        for (guint i = 0; i < cases->cases->len; i++)
            rows += sets(ry_cases_at(cases, i), given->path) ? 1 : 0;
        if (rows > 0)
            ry_call_note(call, "%s replaces the table's own value in %u of its rows", given->origin,
                         rows);
    }
}

void ry_call_print(RyCall *call, JsonObject *document)
{
    ry_call_print_rows(call, document, call->request->command->rows);
}

void ry_call_print_rows(RyCall *call, JsonObject *document, const char *rows)
{
    if (call->format == RY_FORMAT_JSON) {
        ry_json_append(document, TRUE, call->reply->out);
    } else if (rows) {
        ry_csv_append(call->reply->out, json_object_get_array_member(document, rows));
    } else {
        g_autoptr(JsonArray) one = json_array_new();
        json_array_add_object_element(one, json_object_ref(document));
        ry_csv_append(call->reply->out, one);
    }
}
