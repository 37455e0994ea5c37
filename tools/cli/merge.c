#include "base/bounds.h"
#include "commands.h"
#include "sweep.h"
#include "sweep/parts.h"

static gboolean run_command(RyCli *cli, GError **error)
{
    if (!ry_cli_parse(cli, NULL, 1, RY_MAX_RUNS, error))
        return FALSE;
    g_autoptr(JsonObject) document = ry_parts_merge((const char *const *)cli->words, error);
    return document && ry_cli_print_sweep(cli, document, error);
}

const RyCommand RY_COMMAND_MERGE = {
    "merge",
    "PART.json...",
    "Join the shards of a sweep, and name any that are missing",
    "  railyard sweep --workload llama2-7b --gpus 64 --vary plan.tp=2,4,8 "
    "--shard 0/2 --format json > part0.json\n"
    "  railyard sweep --workload llama2-7b --gpus 64 --vary plan.tp=2,4,8 "
    "--shard 1/2 --format json > part1.json\n"
    "  railyard merge part0.json part1.json\n",
    RY_TAKES_FORMAT | RY_TAKES_HTML,
    run_command,
};
