#include "api/answer.h"

#include "api/outputs.h"
#include "base/error.h"

static gboolean check_exclusions(const RyRequest *request, const RyOptionSpec *spec, GError **error)
{
    g_auto(GStrv) names = g_strsplit(spec->excludes ? spec->excludes : "", " ", -1);
    for (char **name = names; *name; name++) {
        const RyGivenOption *other = ry_request_option(request, *name);
        /* A first choice, such as --format text, only says what holds anyway. */
        if (other && (other->spec->kind != RY_OPTION_CHOICE || other->number > 0))
            return ry_refuse(error, "%s %s, so it cannot go with %s", spec->name, spec->reason,
                             *name);
    }
    return TRUE;
}

static gboolean check_request(const RyRequest *request, GError **error)
{
    const RyCommand *command = request->command;
    if (ry_request_option(request, "--help"))
        return ry_refuse(error, "only the program has --help; run 'railyard %s --help'",
                         command->name);
    if (request->assignments->len > 0 && !(command->takes & RY_TAKES_SETTINGS))
        return ry_refuse(error, "%s takes no settings; withdraw %s", command->name,
                         g_array_index(request->assignments, RyAssignment, 0).origin);
    if (request->operands->len > command->most)
        return ry_refuse(error, "'%s' is one word too many; usage: railyard %s %s",
                         (char *)request->operands->pdata[command->most], command->name,
                         command->operands);
    if (request->operands->len < command->least)
        return ry_refuse(error, "something is missing; usage: railyard %s %s", command->name,
                         command->operands);
    for (guint i = 0; i < request->options->len; i++)
        if (!check_exclusions(request, g_array_index(request->options, RyGivenOption, i).spec,
                              error))
            return FALSE;
    return TRUE;
}

RyReply *ry_request_answer(const RyRequest *request, GError **error)
{
    g_autoptr(RyReply) reply = g_new(RyReply, 1);
    *reply = (RyReply){.out = g_string_new(NULL), .notes = g_string_new(NULL)};
    g_auto(RyCall) call = ry_call_new(request, reply);
    gboolean is_done = check_request(request, error) && ry_outputs_claim_options(&call, error) &&
                       request->command->run(&call, error);
    /* Work that was cut short may have ended in any error, or in none. */
    if (!ry_progress_check(&request->progress, NULL)) {
        g_clear_error(error);
        is_done = ry_progress_check(&request->progress, error);
    }
    return is_done && ry_outputs_write(&call, error) ? g_steal_pointer(&reply) : NULL;
}
