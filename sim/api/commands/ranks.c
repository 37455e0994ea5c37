#include "describe/ranks.h"
#include "api/call.h"
#include "api/call_inputs.h"

static gboolean run_command(RyCall *call, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_call_scenario(call, call->operands[0], error);
    g_autoptr(RySetup) setup = scenario ? ry_setup_new(scenario, RY_NEED_PLAN, error) : NULL;
    if (setup)
        ry_ranks_write(setup, call->format, call->reply->out);
    return setup != NULL;
}

const RyCommand RY_COMMAND_RANKS = {
    .name = "ranks",
    .operands = "[SCENARIO]",
    .summary = "Show where each rank runs, and its place in each dimension",
    .examples = "  railyard ranks --gpus 32 --tp 4 --pp 2\n"
                "  railyard ranks --gpus 32 --tp 4 --pp 2 --set placement.order=tp-cp-ep-dp-pp "
                "--format csv\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT,
    .rows = "ranks",
    .run = run_command,
};
