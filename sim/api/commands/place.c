#include <string.h>

#include "api/call_inputs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "base/input.h"
#include "formats/slurm/sinfo.h"
#include "place/report/launch.h"
#include "place/report/report.h"
#include "place/report/words.h"

/* As for Slurm's --nodelist, a word with a slash is a file. */
static char *read_free(const RyCall *call, GError **error)
{
    const char *given = ry_call_option(call, "--free");
    if (!given) {
        ry_refuse(error, "'place' needs the nodes that are free, as in --free 'node[0-7,12]' or "
                         "--free \"$(sinfo)\"");
        return NULL;
    }
    gboolean is_file =
        !strchr(given, '\n') && (strchr(given, '/') || g_file_test(given, G_FILE_TEST_IS_REGULAR));
    g_autofree char *text = is_file ? ry_input_read(given, error) : ry_input_trim(given);
    char *list = text ? ry_sinfo_free_nodes(text, error) : NULL;
    if (!list)
        g_prefix_error(error, "--free: ");
    return list;
}

/* The hostfile goes to a file, so what its user must know goes to the notes. */
static void emit(RyCall *call, const RyPlacing *placing)
{
    g_autoptr(GArray) notes = ry_placing_notes(placing);
    for (guint i = 0; i < notes->len; i++)
        ry_call_note(call, "%s", g_array_index(notes, RyFinding, i).message);
    const RyPlaced *chosen = &placing->chosen;
    if (!g_str_equal(chosen->order, placing->first_free.order))
        ry_call_note(call, "the nodes are ordered for placement.order=%s", chosen->order);
    if (chosen->policy != RY_POLICY_PACKED)
        ry_call_note(call, "the nodes are for placement.policy=%s, which may leave GPUs idle",
                     ry_choice_word(RY_PLACEMENT_POLICY, chosen->policy).text);
    ry_placing_hostfile(placing, call->reply->out);
}

static gboolean run_command(RyCall *call, GError **error)
{
    g_autofree char *free_list = read_free(call, error);
    g_autoptr(RyScenario) scenario =
        free_list ? ry_call_scenario(call, call->operands[0], error) : NULL;
    if (!scenario)
        return FALSE;
    if (call->format == RY_FORMAT_CSV && ry_settings_jobs(scenario) > 1)
        return ry_refuse(error, "CSV has no place for several jobs here; use --format json");
    gboolean has_page = ry_call_option(call, "--html") != NULL;
    gboolean emits = ry_call_option(call, "--emit") != NULL;
    g_autoptr(RyPlacing) placing = ry_placing_new(
        scenario, &(RyPlaceOptions){free_list, !emits, has_page}, &call->workers, error);
    if (!placing)
        return FALSE;
    if (emits) {
        emit(call, placing);
        return TRUE;
    }
    g_autoptr(JsonObject) document = ry_placing_json(placing);
    if (call->format == RY_FORMAT_TEXT)
        ry_placing_text(placing, call->terminal, call->reply->out);
    else if (call->format == RY_FORMAT_CSV)
        ry_placing_csv(placing, call->reply->out);
    else
        ry_call_print(call, document);
    if (has_page) {
        RyPage page = ry_call_blank_page(call);
        ry_placing_page(placing, document, &page);
    }
    return TRUE;
}

static const RyOptionSpec OPTIONS[] = {
    {"--free", RY_OPTION_INPUT, "HOSTLIST",
     .help = "The nodes to choose from: a hostlist, what sinfo prints, or a file of either"},
    {"--emit", RY_OPTION_CHOICE, "hostfile", "Print only the nodes, in the order of their ranks",
     .choices = "hostfile", .excludes = "--format --html", .reason = "prints only the nodes"},
    {0},
};

const RyCommand RY_COMMAND_PLACE = {
    .name = "place",
    .operands = "[SCENARIO]",
    .summary = "Choose a job's nodes, and their order, from those that are free",
    .examples = "  railyard place moe-island --gpus 128 --pp 4 --ep 32 --set model.layers=8 "
                "--free 'node[0-2,8-12,17-21,24-26,32-36,40-44]'\n"
                "  railyard place --workload llama3-8b --gpus 32 --free 'node[30-35,70]' "
                "--emit hostfile\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .options = OPTIONS,
    .run = run_command,
};
