#include "search/report/notes.h"

#include "run/recast_experts.h"
#include "search/report/plan_name.h"

#define LEAST_NOTED_TIE 0.001

static void note_tight(GArray *notes, const RySearchResult *result, const RyTried *winner)
{
    const RyJob *job = winner->run->jobs->job;
    const RyTried *safer = result->found.standings.safer;
    if (!winner->is_tight)
        return;
    RyMemory memory = ry_result_with_recast_experts(winner->run->jobs);
    g_autofree char *name = safer ? ry_plan_name(result->search->space, &safer->point) : NULL;
    g_autofree char *way_out =
        safer
            ? g_strdup_printf("A safer plan is %s, which reserves %.1f GiB and is %s slower.", name,
                              ry_result_with_recast_experts(safer->run->jobs).reserved / RY_GIB,
                              RY_PERCENT_TEXT(MAX(safer->step_s / winner->step_s - 1, 0)))
            : g_strdup("No safer plan was found that is nearly as fast.");
    ry_findings_add(notes, "memory-tight", RY_WARNING_FINDING,
                    "The winner reserves %.1f of %.1f GiB, which is within the model's error of "
                    "the limit. %s",
                    memory.reserved / RY_GIB, (job->budget_bytes - memory.runtime) / RY_GIB,
                    way_out);
}

static void note_outside(GArray *notes, const RySearchResult *result, const RyTried *winner)
{
    const RyTried *outside = result->outside;
    const char *profile = result->search->space->setup->topology->profile;
    if (outside) {
        g_autofree char *name = ry_plan_name(result->search->space, &outside->point);
        ry_findings_add(notes, "outside-framework", RY_NOTE_FINDING,
                        "A plan that cannot launch under %s would save %s of the step: %s. %s "
                        "--any-plan searches all such plans.",
                        profile, RY_PERCENT_TEXT(1 - outside->step_s / winner->step_s), name,
                        (const char *)outside->run->jobs->refusals->pdata[0]);
    } else if (result->looked_outside) {
        ry_findings_add(notes, "outside-framework", RY_NOTE_FINDING,
                        "Of the plans like the winner that cannot launch under %s, none was found "
                        "to save %.0f%% of the step; --any-plan searches all such plans.",
                        profile, 100 * RY_OUTSIDE_GAIN);
    }
}

static void note_tie(GArray *notes, const RySearchResult *result, const RyTried *winner)
{
    const RyTried *fastest = result->found.standings.fastest;
    if (fastest->step_s > winner->step_s * (1 - LEAST_NOTED_TIE))
        return;
    g_autofree char *name = ry_plan_name(result->search->space, &fastest->point);
    ry_findings_add(notes, "tie", RY_NOTE_FINDING,
                    "%s is %s faster, which is a tie; the winner is simpler.", name,
                    RY_PERCENT_TEXT(1 - fastest->step_s / winner->step_s));
}

/* What the search chose that costs more than the job's GPUs. */
static void note_demands(GArray *notes, const RySpace *space, const RyTried *winner)
{
    const RyPlan *plan = &winner->run->jobs->job->plan;
    if ((plan->offload_layers > 0 && space->is_open[RY_KNOB_OFFLOAD_LAYERS]) ||
        (plan->offloads_optimizer && space->is_open[RY_KNOB_OFFLOAD_OPTIMIZER]))
        ry_findings_add(notes, "host-memory", RY_WARNING_FINDING,
                        "The winner offloads, and the hosts' memory is not checked. To do without, "
                        "give plan.offload-layers=0 and plan.offload-optimizer=false.");
    if (winner->run->setup->nodes > space->setup->nodes)
        ry_findings_add(notes, "idle-nodes", RY_NOTE_FINDING,
                        "To keep its groups together, the winner spans %u nodes where %u would "
                        "hold it. To do without, give placement.policy=packed.",
                        winner->run->setup->nodes, space->setup->nodes);
}

static void note_fixed_layout(GArray *notes, const RySpace *space)
{
    if (space->is_open[RY_KNOB_PP] && space->job->plan.layout)
        ry_findings_add(notes, "layout-fixed", RY_WARNING_FINDING,
                        "pp is open, but plan.layout fixes the number of stages. To search other "
                        "numbers, give plan.layout=auto and plan.chunks=auto.");
}

GArray *ry_search_notes_new(const RySearchResult *result)
{
    GArray *notes = ry_findings_new();
    const RyTried *winner = ry_found_winner(&result->found);
    if (!winner)
        return notes;
    if (winner->run->jobs->refusals->len > 0 && !result->request.query.filter.any_plan)
        ry_findings_add(
            notes, "settings-kept", RY_WARNING_FINDING,
            "The winner cannot launch with the settings that were given, which were kept.");
    if (result->found.was_stopped)
        ry_findings_add(notes, "stopped", RY_WARNING_FINDING,
                        "The search was stopped early, with a gap of %s. What is set beside the "
                        "winner may be incomplete.",
                        RY_PERCENT_TEXT(result->found.gap));
    note_fixed_layout(notes, result->search->space);
    note_tight(notes, result, winner);
    note_demands(notes, result->search->space, winner);
    if (result->batch.global_batch)
        ry_findings_add(notes, "nearby-batch", RY_NOTE_FINDING,
                        "training.global-batch=%" G_GUINT64_FORMAT " divides better among these "
                        "GPUs, and would give %s more tokens a second.",
                        result->batch.global_batch, RY_PERCENT_TEXT(result->batch.gain));
    note_outside(notes, result, winner);
    note_tie(notes, result, winner);
    return notes;
}
