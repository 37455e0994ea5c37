#include "sweep/merge.h"
#include "api/commands/sweep.h"
#include "base/bounds.h"

static gboolean run_command(RyCall *call, GError **error)
{
    RySweep *sweep =
        ry_sweep_merge(call->operands, ry_call_keep(call), &call->workers.progress, error);
    return sweep && ry_call_take_sweep(call, sweep, NULL, error);
}

const RyCommand RY_COMMAND_MERGE = {
    .name = "merge",
    .operands = "PART.json...",
    .summary = "Join the shards of a sweep, and name any that are missing",
    .examples = "  railyard sweep --workload llama2-7b --gpus 64 --vary plan.tp=2,4,8 "
                "--shard 0/2 --format json > part0.json\n"
                "  railyard sweep --workload llama2-7b --gpus 64 --vary plan.tp=2,4,8 "
                "--shard 1/2 --format json > part1.json\n"
                "  railyard merge part0.json part1.json\n",
    .least = 1,
    .most = RY_MAX_RUNS,
    .takes = RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "runs",
    .run = run_command,
};
