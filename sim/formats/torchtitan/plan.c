/* The plan and the batch that torchtitan works out from its flags. */
#include <math.h>

#include "base/bounds.h"
#include "formats/shell/shell.h"
#include "formats/torchtitan/reader.h"
#include "formats/torchtitan/stages.h"
#include "plan/schedule.h"

#define WORLD "world-size", RY_PLAN_GPUS
#define MOST_TOKENS (G_GUINT64_CONSTANT(1) << 40)

typedef struct {
    RyTranslation *t;
    guint tp, cp, pp;
    guint dp, replicate;
    gboolean is_unsharded; /* its shard degree is given as 1, and there is no cp to shard over */
    guint64 microbatches;
} Grid;

static guint count(const Grid *grid, RySetting setting, guint absent)
{
    return ry_translation_count(grid->t, setting, absent);
}

static void drop(const Grid *grid, RySetting setting)
{
    RyElement *plan = ry_scenario_ensure(grid->t->import->scenario, RY_ELEMENT_PLAN, NULL);
    ry_value_clear(ry_element_value(plan, setting));
}

static Grid read_grid(RyTranslation *t)
{
    ry_titan_read(t, RY_TITAN_TP);
    ry_titan_read(t, RY_TITAN_CP);
    ry_titan_read(t, RY_TITAN_PP);
    Grid grid = {t, ry_translation_count(t, RY_PLAN_TP, 1), ry_translation_count(t, RY_PLAN_CP, 1),
                 .pp = ry_translation_count(t, RY_PLAN_PP, 1)};
    grid.replicate = (guint)ry_titan_number(t, RY_TITAN_REPLICATE, 1, RY_MAX_GPUS, 1);
    double shard = (double)ry_titan_number(t, RY_TITAN_SHARD, -1, RY_MAX_GPUS, 0);
    double replica = (double)grid.tp * grid.cp * grid.pp;
    double least = replica * grid.replicate;
    if (ry_launch_find(t->launch, "world-size"))
        ry_translation_copy(t, WORLD);
    else if (shard > 0)
        ry_translation_put_number(t, WORLD, shard * least);
    else
        ry_translation_miss(t, WORLD, "no launcher says how many GPUs there are");
    guint gpus = count(&grid, RY_PLAN_GPUS, 0);
    gboolean is_changed = FALSE;
    for (RySetting s = RY_PLAN_GPUS; s <= RY_PLAN_CP; s++)
        is_changed |= ry_is_set(t->import->given, s);
    if (gpus > 0 && (shard > 0 && !is_changed ? gpus != shard * least : fmod(gpus, least) != 0)) {
        g_autofree char *why =
            g_strdup_printf("the launcher starts %u GPUs, but the degrees need %s%.0f", gpus,
                            shard > 0 ? "" : "a multiple of ", MAX(shard, 1) * least);
        ry_translation_miss(t, "nnodes|nproc-per-node", RY_PLAN_GPUS, why);
    }
    grid.dp = (guint)MAX(gpus / replica, 1);
    grid.is_unsharded = shard == 1 && grid.cp == 1 && grid.dp == grid.replicate;
    return grid;
}

/* The sequences in a count of tokens; `absent` without the flag. */
static guint64 read_sequences(RyTranslation *t, RyTitanFlagId id, guint64 seq, guint64 absent)
{
    guint64 tokens = ry_titan_number(t, id, absent ? 1 : -1, MOST_TOKENS, absent);
    if (tokens % seq != 0)
        ry_titan_miss(t, id,
                      "%" G_GUINT64_FORMAT " tokens in a %s are not whole sequences of "
                      "%" G_GUINT64_FORMAT,
                      tokens, absent ? "microbatch" : "step", seq);
    return (tokens + seq - 1) / seq;
}

/* Earlier releases give a rank's sequences, which a pipeline cuts up. Returns a microbatch's. */
static guint64 read_local_batch(const Grid *grid, const RyTitanConfig *config, guint64 *turns)
{
    RyTranslation *t = grid->t;
    guint64 local = ry_titan_number(t, RY_TITAN_LOCAL_BATCH, 1, G_MAXINT, config->micro_batch);
    if (grid->pp == 1)
        return local;
    gboolean cuts_by_pp =
        ry_launch_find(t->launch, "experimental.pipeline-parallel-degree") != NULL;
    guint64 parts =
        ry_titan_number(t, RY_TITAN_MICROBATCHES, 1, G_MAXINT, cuts_by_pp ? grid->pp : 0);
    guint64 size = ry_titan_number(t, RY_TITAN_MICRO_BATCH, 1, G_MAXINT, parts ? local / parts : 1);
    if (size == 0 || local % size != 0 || (parts && local % parts != 0))
        ry_titan_miss(t, RY_TITAN_LOCAL_BATCH,
                      "a rank's %" G_GUINT64_FORMAT " sequences do not make equal microbatches",
                      local);
    *turns = MAX(local / MAX(size, 1), 1);
    return MAX(size, 1);
}

/* The buffers of sends and receives are for one drain's microbatches, so one long pipeline would
 * overstate them. */
static void join_drains(RyTranslation *t, double drains)
{
    ry_translation_put(t, "", RY_SOFTWARE_STATIC_RECEIVES, "false");
    ry_translation_put(t, "", RY_SOFTWARE_KEPT_SENDS, "false");
    ry_import_note(t->import,
                   "the pipeline drains %.0f times in a step, but is simulated as draining once, "
                   "which understates the bubble, and without its buffers for sends and receives",
                   drains);
}

static void read_batch(Grid *grid, const RyTitanConfig *config, gboolean is_old)
{
    RyTranslation *t = grid->t;
    guint64 seq = ry_titan_number(t, RY_TITAN_SEQ, 1, G_MAXINT, config->seq);
    guint64 turns = 1; /* microbatches in one run of the schedule */
    guint64 size = 0;
    if (is_old && !ry_launch_find(t->launch, RY_TITAN_FLAGS[RY_TITAN_MICROBATCH_TOKENS].names)) {
        size = read_local_batch(grid, config, &turns);
    } else {
        size = read_sequences(t, RY_TITAN_MICROBATCH_TOKENS, seq,
                              (guint64)config->micro_batch * config->seq);
        turns = grid->pp > 1 ? ry_titan_number(t, RY_TITAN_MICROBATCHES, 1, G_MAXINT, 1) : 1;
    }
    double round = (double)size * (double)turns * grid->dp;
    guint64 given = ry_titan_number(t, RY_TITAN_GLOBAL_BATCH, -1, MOST_TOKENS,
                                    read_sequences(t, RY_TITAN_STEP_TOKENS, seq, 0));
    double batch = given ? (double)given : round;
    if (fmod(batch, round) != 0 && !ry_is_set(t->import->given, RY_PLAN_MICRO_BATCH))
        ry_titan_miss(t, is_old ? RY_TITAN_GLOBAL_BATCH : RY_TITAN_STEP_TOKENS,
                      "a step of %.0f sequences is not a multiple of the %.0f that the ranks take "
                      "at once",
                      batch, round);
    else if (grid->pp > 1 && batch > round)
        join_drains(t, batch / round);
    ry_translation_put_number(t, RY_TITAN_ROW(RY_TITAN_SEQ), (double)seq);
    ry_translation_put_number(t, RY_TITAN_ROW(RY_TITAN_MICROBATCH_TOKENS), (double)size);
    ry_translation_put_number(t, RY_TITAN_ROW(RY_TITAN_STEP_TOKENS), batch);
    if (!given)
        ry_translation_imply(t, RY_TRAINING_GLOBAL_BATCH);
    double step = ry_import_given_or(t->import, RY_TRAINING_GLOBAL_BATCH, MIN(batch, MOST_TOKENS));
    grid->microbatches = (guint64)(step / count(grid, RY_PLAN_MICRO_BATCH, 1) / grid->dp);
}

static void read_experts(const Grid *grid)
{
    RyTranslation *t = grid->t;
    if (count(grid, RY_MOE_EXPERTS, 0) == 0) {
        drop(grid, RY_PLAN_EP);
        return;
    }
    ry_titan_read(t, RY_TITAN_EP);
    ry_titan_read(t, RY_TITAN_DISPATCHER);
    if (count(grid, RY_PLAN_EP, 1) == 1)
        return;
    ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_ETP), "1");
    ry_titan_read(t, RY_TITAN_ETP);
}

static void read_sharding(const Grid *grid)
{
    RyTranslation *t = grid->t;
    gboolean pipes = grid->pp > 1;
    guint copies = grid->dp * grid->cp;
    gboolean reduces_once = pipes || grid->microbatches == 1 || copies == 1;
    gboolean shards_experts = count(grid, RY_PLAN_EP, 1) > 1 &&
                              count(grid, RY_PLAN_EP, 1) * count(grid, RY_PLAN_ETP, 1) != grid->tp;
    const char *zero = pipes ? "2" : "3";
    /* Without a pipeline, a group of one also frees its 16-bit weights unless it is told not to. */
    gboolean keeps_weights = pipes || ry_translation_is(t, RY_TITAN_ROW(RY_TITAN_RESHARD), "never");
    if (grid->is_unsharded && !shards_experts && keeps_weights)
        zero = reduces_once ? "0" : "2";
    ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_RESHARD), zero);
    if (!g_str_equal(zero, "0"))
        ry_titan_read(t, RY_TITAN_RESHARD);
    if (pipes && copies > 1 && ry_count(t->import->scenario, RY_PLAN_ZERO) == 3) {
        ry_import_note(t->import,
                       "a pipeline keeps gradients whole, so it is taken as plan.zero=2, "
                       "without the gathers that resharding repeats");
        ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_RESHARD), "2");
    }
    if (grid->replicate > 1 && count(grid, RY_PLAN_ZERO, 0) > 0)
        ry_translation_put_number(t, RY_TITAN_ROW(RY_TITAN_REPLICATE),
                                  MAX(copies / grid->replicate, 1));
}

/* These append each stage's layers to `layout` with commas before them, and return the stages. */
static guint read_modules(const char *text, GString *layout)
{
    g_auto(GStrv) parts = ry_shell_fields(text);
    for (char **part = parts; *part; part++) {
        guint layers = 0;
        for (const char *at = *part; (at = strstr(at, "layers.")); at++)
            layers++;
        g_string_append_printf(layout, ",%u", layers);
    }
    return g_strv_length(parts);
}

static guint read_cut(const Grid *grid, guint chunks, GString *layout)
{
    RyTranslation *t = grid->t;
    RyTitanCut cut = {count(grid, RY_MODEL_LAYERS, 0),
                      (guint)ry_titan_number(t, RY_TITAN_FIRST_LESS, 0, RY_MAX_LAYERS, 1),
                      (guint)ry_titan_number(t, RY_TITAN_LAST_LESS, 0, RY_MAX_LAYERS, 1)};
    guint each = (guint)ry_titan_number(t, RY_TITAN_STAGE_LAYERS, 1, RY_MAX_LAYERS, 0);
    guint stages = each && !ry_is_set(t->import->given, RY_PLAN_CHUNKS) ? ry_titan_cut_by(cut, each)
                                                                        : grid->pp * chunks;
    if (cut.layers == 0 || stages < 2)
        return cut.layers ? stages : grid->pp * chunks;
    if (ry_titan_cut_is_sound(cut, stages))
        for (guint stage = 0; stage < stages; stage++)
            g_string_append_printf(layout, ",%u", ry_titan_cut_layers(cut, stages, stage));
    else
        ry_titan_miss(t, cut.first_less > cut.last_less ? RY_TITAN_FIRST_LESS : RY_TITAN_LAST_LESS,
                      "%u layers are too few for %u stages whose ends have %u and %u fewer",
                      cut.layers, stages, cut.first_less, cut.last_less);
    return stages;
}

static void read_pipeline(const Grid *grid)
{
    RyTranslation *t = grid->t;
    if (grid->pp <= 1) {
        drop(grid, RY_PLAN_SCHEDULE);
        return;
    }
    ry_titan_read(t, RY_TITAN_SCHEDULE);
    const RySchedule *schedule = ry_schedule_at(count(grid, RY_PLAN_SCHEDULE, 0));
    guint chunks = count(grid, RY_PLAN_CHUNKS, schedule->chunks ? schedule->chunks : 2);
    const char *modules = ry_translation_text(t, RY_TITAN_ROW(RY_TITAN_STAGE_MODULES));
    gboolean has_modules = modules && *modules && !g_str_equal(modules, "None");
    RyTitanFlagId cause = has_modules ? RY_TITAN_STAGE_MODULES : RY_TITAN_STAGE_LAYERS;
    g_autoptr(GString) layout = g_string_new(NULL);
    guint stages = has_modules ? read_modules(modules, layout) : read_cut(grid, chunks, layout);
    if (schedule->chunks ? stages != grid->pp * schedule->chunks
                         : stages % grid->pp != 0 || stages == grid->pp) {
        ry_titan_miss(t, cause, "that makes %u stages, but %s on %u ranks needs %s%u", stages,
                      schedule->name, grid->pp, schedule->chunks ? "" : "a higher multiple of ",
                      grid->pp * MAX(schedule->chunks, 1));
        return;
    }
    if (stages > grid->pp)
        ry_translation_put_number(t, RY_TITAN_FLAGS[cause].names, RY_PLAN_CHUNKS,
                                  (double)stages / grid->pp);
    if (layout->len > 0)
        ry_translation_put(t, RY_TITAN_FLAGS[cause].names, RY_PLAN_LAYOUT, layout->str + 1);
    guint64 rounds = MAX(grid->microbatches / grid->pp, 1);
    if (schedule == &RY_INTERLEAVED && grid->microbatches % rounds == 0 &&
        grid->microbatches > rounds * grid->pp)
        ry_translation_put_number(t, RY_TITAN_FLAGS[RY_TITAN_MICROBATCHES].names,
                                  RY_PLAN_MICROBATCH_GROUP,
                                  (double)grid->microbatches / (double)rounds);
}

/* Earlier releases also took "selective" to mean all of every nth layer. */
static void read_recompute(const Grid *grid)
{
    RyTranslation *t = grid->t;
    ry_titan_read(t, RY_TITAN_RECOMPUTE);
    if (ry_count(t->import->scenario, RY_PLAN_RECOMPUTE) != RY_RECOMPUTE_PER_OP ||
        ry_translation_is(t, RY_TITAN_ROW(RY_TITAN_RECOMPUTE_EVERY), "op"))
        return;
    guint every = (guint)ry_titan_number(t, RY_TITAN_RECOMPUTE_EVERY, 1, RY_MAX_LAYERS, 0);
    if (every == 0 || ry_is_set(t->import->given, RY_PLAN_RECOMPUTE))
        return;
    guint layers = count(grid, RY_MODEL_LAYERS, 0) / grid->pp / count(grid, RY_PLAN_CHUNKS, 1);
    ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_RECOMPUTE_EVERY), "full");
    if (every > 1)
        ry_translation_put_number(t, RY_TITAN_FLAGS[RY_TITAN_RECOMPUTE_EVERY].names,
                                  RY_PLAN_RECOMPUTE_LAYERS, MAX(layers / every, 1));
}

void ry_titan_read_plan(RyTranslation *t, const RyTitanConfig *config, gboolean is_old)
{
    Grid grid = read_grid(t);
    read_batch(&grid, config, is_old);
    read_experts(&grid);
    read_sharding(&grid);
    read_pipeline(&grid);
    read_recompute(&grid);
    ry_titan_read(t, RY_TITAN_OFFLOAD);
    if (grid.cp > 1) {
        ry_translation_put(t, RY_TITAN_ROW(RY_TITAN_CP_EXCHANGE), "allgather");
        ry_titan_read(t, RY_TITAN_CP_EXCHANGE);
    }
    if (grid.tp > 1) {
        ry_titan_read(t, RY_TITAN_SEQUENCE_PARALLEL);
        ry_titan_read(t, RY_TITAN_TP_OVERLAP);
    } else {
        drop(&grid, RY_PLAN_TP_OVERLAP);
    }
}
