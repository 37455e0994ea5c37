#include "api/call.h"
#include "api/call_inputs.h"
#include "api/outputs.h"
#include "base/error.h"
#include "capacity/report/capacity_json.h"
#include "capacity/report/capacity_text.h"
#include "search/space.h"
#include "sweep/grid.h"

static gboolean read_limits(const char *deadline, const char *power, RyGoal *goal, GError **error)
{
    if (power && (!ry_units_parse(RY_UNIT_POWER, power, &goal->power_w, NULL) || goal->power_w < 1))
        return ry_refuse(
            error, "--power takes a power of at least 1W, with its unit, such as 20MW, not '%s'",
            power);
    if (deadline &&
        (!ry_units_parse(RY_UNIT_TIME, deadline, &goal->deadline_s, NULL) || goal->deadline_s < 1))
        return ry_refuse(error,
                         "--deadline takes a time of at least 1s, with its unit, "
                         "such as 60d, not '%s'",
                         deadline);
    return TRUE;
}

static void report(RyCall *call, const RyCapacity *capacity)
{
    g_autoptr(JsonObject) document = ry_capacity_json(capacity);
    ry_call_page(call, document, NULL);
    if (call->format == RY_FORMAT_CSV)
        ry_capacity_json_flatten(document);
    if (call->format == RY_FORMAT_TEXT)
        ry_capacity_text(capacity, call->terminal, call->reply->out);
    else
        ry_call_print(call, document);
}

static gboolean run_command(RyCall *call, GError **error)
{
    RyGoal goal = {.any_plan = ry_call_option(call, "--any-plan") != NULL};
    const char *tokens = ry_call_option(call, "--tokens");
    if (!tokens)
        return ry_refuse(error, "say how much to train on, as in --tokens 15T");
    g_autoptr(GArray) job_tokens = ry_goal_read_tokens(&goal, tokens, error);
    if (!job_tokens || !read_limits(ry_call_option(call, "--deadline"),
                                    ry_call_option(call, "--power"), &goal, error))
        return FALSE;
    g_autoptr(RyCases) axes = ry_call_axes(call, error);
    if (!axes)
        return FALSE;
    guint reopened = ry_space_take_auto(call->assignments);
    g_autoptr(RyScenario) base = ry_call_grid_base(call, call->operands[0], axes, error);
    guint count = 0;
    if (!base || !ry_grid_check(&(RyGrid){base, call->assignments, axes}, &count, error))
        return FALSE;
    g_autoptr(RyCases) cases = ry_cases_new();
    for (guint i = 0; i < count; i++)
        ry_grid_add_case(axes, i, cases);
    g_autoptr(RyScenario) start =
        ry_loader_template(base, (RyAmendment){ry_space_reopen, reopened}, call->reply->notes);
    g_autoptr(RyCapacity) capacity =
        ry_capacity_new(start, cases, call->assignments, goal, &call->workers, error);
    if (!capacity)
        return FALSE;
    if (reopened && ry_capacity_lead(capacity).option && ry_capacity_lead(capacity).option->jobs)
        return ry_refuse(error, "several jobs keep the plans that they are given, so no setting "
                                "can be auto; give a value, or --vary it");
    g_autoptr(RyScenario) given = ry_loader_template(base, (RyAmendment){0}, NULL);
    ry_capacity_try_as_given(capacity, given, call->assignments, &call->workers);
    report(call, capacity);
    return TRUE;
}

static const RyOptionSpec OPTIONS[] = {
    {"--tokens", RY_OPTION_TEXT, "N",
     .help = "How much to train on, as in 15T; for several jobs also a=15T,b=200B"},
    {"--deadline", RY_OPTION_TEXT, "TIME",
     .help = "To be met 9 times in 10; without --gpus, finds the smallest size that does"},
    {"--power", RY_OPTION_TEXT, "POWER",
     .help = "A budget for the site, as in 20MW; limits the size, and may cap the GPUs"},
    {"--vary", RY_OPTION_LIST, "PATH=A,B",
     .help = "An option for each value; repeat for every combination"},
    {"--any-plan", RY_OPTION_FLAG, .help = "Also count plans that the framework cannot launch"},
    {0},
};

const RyCommand RY_COMMAND_CAPACITY = {
    .name = "capacity",
    .operands = "[SCENARIO] --tokens N",
    .summary = "How long a training job takes, on how many GPUs, and at what cost",
    .examples = "  railyard capacity --workload llama3-8b --tokens 5B --deadline 2d --pp 1 --cp 1\n"
                "  railyard capacity --workload llama3-8b --tokens 1T --vary plan.gpus=128,256 "
                "--pp 1 --cp 1\n"
                "  railyard capacity scenarios/two-jobs.xml --tokens a=200B,b=100B --power 180kW\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML | RY_TAKES_OPERATIONS,
    .rows = "options",
    .options = OPTIONS,
    .stops_early = TRUE,
    .run = run_command,
};
