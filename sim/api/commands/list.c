#include "api/call.h"
#include "base/error.h"
#include "describe/listing.h"

static gboolean run_command(RyCall *call, GError **error)
{
    if (call->operands[0] && g_ascii_strcasecmp(call->operands[0], "settings") != 0)
        return ry_refuse(error,
                         "there is no list '%s'; 'railyard list' shows all that is bundled, and "
                         "'railyard list settings' every setting",
                         call->operands[0]);
    if (call->operands[0]) {
        ry_listing_settings(call->reply->out);
        return ry_call_number(call, "--format", RY_FORMAT_TEXT) == RY_FORMAT_TEXT ||
               ry_refuse(error, "'list settings' is text only; leave out --format");
    }
    g_autoptr(GArray) listing = ry_listing_new(error);
    if (!listing)
        return FALSE;
    g_autoptr(JsonObject) document = ry_listing_json(listing, call->format == RY_FORMAT_CSV);
    if (call->format == RY_FORMAT_TEXT)
        ry_listing_text(listing, call->terminal, call->reply->out);
    else
        ry_call_print_rows(call, document, "all");
    return TRUE;
}

const RyCommand RY_COMMAND_LIST = {
    .name = "list",
    .operands = "[settings]",
    .summary = "List the bundled GPUs, topologies, workloads, profiles and scenarios",
    .examples = "  railyard list\n"
                "  railyard list settings\n",
    .most = 1,
    .takes = RY_TAKES_FORMAT,
    .operand_asks_for_text = TRUE,
    .run = run_command,
};
