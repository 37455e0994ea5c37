#include "describe/describe.h"
#include "api/call.h"
#include "api/call_inputs.h"

static gboolean run_command(RyCall *call, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_call_scenario(call, call->operands[0], error);
    g_autoptr(RySetup) setup = scenario ? ry_setup_new(scenario, RY_NEED_CLUSTER, error) : NULL;
    if (!setup)
        return FALSE;
    if (call->format == RY_FORMAT_TEXT) {
        ry_describe_text(setup, call->terminal, call->reply->out);
    } else {
        g_autoptr(JsonObject) document = ry_describe_json(setup);
        ry_call_print(call, document);
    }
    return TRUE;
}

const RyCommand RY_COMMAND_DESCRIBE = {
    .name = "describe",
    .operands = "[SCENARIO]",
    .summary = "Show the topology and the model as resolved",
    .examples = "  railyard describe --topology h100-pods-24k\n"
                "  railyard describe --workload deepseek-v3 --gpus 2048 --format json\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT,
    .run = run_command,
};
