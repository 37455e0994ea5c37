#include "api/commands/sweep.h"
#include "api/call_inputs.h"
#include "api/outputs.h"
#include "base/error.h"
#include "sweep/document.h"
#include "sweep/fingerprint.h"
#include "sweep/report.h"
#include "sweep/runner.h"

RyKeep ry_call_keep(const RyCall *call)
{
    if (call->format == RY_FORMAT_JSON)
        return RY_KEEP_INDENTED;
    if (ry_call_option(call, "--html"))
        return RY_KEEP_ALL;
    return call->format == RY_FORMAT_CSV ? RY_KEEP_CSV_COLUMNS : RY_KEEP_NOTHING;
}

typedef struct {
    RySweep *sweep;
    RyJournal *journal;
    RyFormat format;
} Finished;

static gboolean print_finished(gpointer data, FILE *stream, GError **error)
{
    const Finished *finished = data;
    if ((finished->format == RY_FORMAT_JSON &&
         !ry_sweep_print_json(finished->sweep, stream, error)) ||
        (finished->format == RY_FORMAT_CSV && !ry_sweep_print_csv(finished->sweep, stream, error)))
        return FALSE;
    if (finished->journal)
        ry_journal_finish(finished->journal);
    return TRUE;
}

static void free_finished(gpointer data)
{
    Finished *finished = data;
    g_clear_pointer(&finished->journal, ry_journal_free);
    ry_sweep_free(finished->sweep);
    g_free(finished);
}

gboolean ry_call_take_sweep(RyCall *call, RySweep *sweep, RyJournal *journal, GError **error)
{
    call->reply->rest =
        (RyLongOutput){print_finished, free_finished,
                       g_memdup2(&(Finished){sweep, journal, call->format}, sizeof(Finished))};
    if (call->format == RY_FORMAT_TEXT)
        ry_sweep_text(sweep, call->terminal, call->reply->out);
    if (!ry_call_option(call, "--html"))
        return TRUE;
    RyPage page = ry_call_blank_page(call);
    return ry_sweep_page(sweep, &page, error);
}

static gboolean read_shard(const char *text, RyShard *shard, GError **error)
{
    if (!text)
        return TRUE;
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);
    return (g_strv_length(halves) == 2 &&
            ry_read_count("", halves[1], 1, RY_MAX_RUNS, &shard->count, NULL) &&
            ry_read_count("", halves[0], 0, shard->count - 1, &shard->index, NULL)) ||
           ry_refuse(error,
                     "--shard takes I/N with I from 0 to N-1 and N up to the limit of %d, as in "
                     "--shard 0/4, not '%s'",
                     RY_MAX_RUNS, text);
}

/* A sweep goes on without the journal that nobody asked for. */
static RyJournal *open_cached(RyCall *call, const char *key)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "railyard", NULL);
    g_autofree char *path = g_strdup_printf("%s/sweep-%s.journal", folder, key);
    g_mkdir_with_parents(folder, 0700);
    g_autoptr(GError) error = NULL;
    RyJournal *journal = ry_journal_open(path, key, &error);
    if (!journal)
        ry_call_note(call, "%s; to be able to resume, give --journal FILE", error->message);
    return journal;
}

static gboolean run_rows(RyCall *call, const RyScenario *base, const RyCases *axes, GError **error)
{
    const char *shard = ry_call_option(call, "--shard");
    const char *path = ry_call_option(call, "--journal");
    RyGrid grid = {base, call->assignments, axes};
    g_autoptr(RySweep) sweep = ry_sweep_new(ry_call_keep(call), error);
    if (!sweep || !read_shard(shard, &sweep->shard, error) ||
        !ry_sweep_prepare(sweep, &grid, error))
        return FALSE;
    g_autofree char *program = ry_fingerprint_program();
    g_autofree char *key =
        g_strdup_printf("%s-%s-%uof%u", sweep->id, program, sweep->shard.index, sweep->shard.count);
    sweep->program = shard ? g_steal_pointer(&program) : NULL;
    g_autoptr(RyJournal) journal =
        path ? ry_journal_open(path, key, error) : open_cached(call, key);
    guint resumed = 0;
    if (journal ? !ry_sweep_resume(sweep, journal, &resumed, error) : path != NULL)
        return FALSE;
    if (resumed > 0)
        ry_call_note(call, "resumed with %u of %u rows done", resumed, sweep->rows->len);

    g_autoptr(RyScenario) start = ry_loader_template(base, (RyAmendment){0}, call->reply->notes);
    grid.base = start;
    return ry_sweep_run(sweep, &grid, journal, &call->workers, error) &&
           ry_call_take_sweep(call, g_steal_pointer(&sweep), g_steal_pointer(&journal), error);
}

static gboolean run_command(RyCall *call, GError **error)
{
    if (!ry_call_option(call, "--vary"))
        return ry_refuse(error, "a sweep needs something to vary, as in --vary plan.tp=2,4,8");
    g_autoptr(RyCases) axes = ry_call_axes(call, error);
    g_autoptr(RyScenario) base =
        axes ? ry_call_grid_base(call, call->operands[0], axes, error) : NULL;
    return base && run_rows(call, base, axes, error);
}

static const RyOptionSpec OPTIONS[] = {
    {"--vary", RY_OPTION_LIST, "PATH=A,B,...",
     .help = "Values of any setting, or of topology or workload; \\, is a comma"},
    {"--shard", RY_OPTION_TEXT, "I/N",
     .help = "Run only part I of N, counting from 0, for 'railyard merge'"},
    {"--journal", RY_OPTION_JOURNAL, "FILE",
     .help = "Keep finished rows here until the sweep ends [in the user's cache]"},
    {0},
};

const RyCommand RY_COMMAND_SWEEP = {
    .name = "sweep",
    .operands = "[SCENARIO]",
    .summary = "Run every combination of some settings' values",
    .examples =
        "  railyard sweep --workload llama3-8b --gpus 128 --vary plan.tp=2,4 --vary plan.pp=1,2\n"
        "  railyard sweep --workload llama2-7b --gpus 64 --tp 2 --vary "
        "topology=dgx-a100,dgx-h100\n",
    .most = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "runs",
    .options = OPTIONS,
    .run = run_command,
};
