#include "base/error.h"
#include "commands.h"

static gboolean run_command(RyCli *cli, GError **error)
{
    return ry_cli_parse(cli, NULL, 0, 1, error) && ry_refuse(error, "merge is not built yet");
}

const RyCommand RY_COMMAND_MERGE = {"merge", "",         "Not built yet", "  railyard list\n",
                                    0,       run_command};
