#include "design/report/conclusion.h"

#include "capacity/words.h"
#include "design/report/words.h"

/* The dimension whose waits shrink the most from one design to the other, over all the GPUs. */
static RyAccount most_relieved(const RyDesign *from, const RyDesign *to)
{
    RyAccount most = RY_TIME_DP;
    double most_s = 0;
    RY_FOR_DIMENSIONS (dimension) {
        double saved_s = 0;
        for (guint j = 0; j < to->run->setup->job_count; j++)
            saved_s += (from->run->jobs[j].time_s[dimension] - to->run->jobs[j].time_s[dimension]) *
                       to->run->jobs[j].job->plan.gpus;
        if (saved_s > most_s) {
            most = dimension;
            most_s = saved_s;
        }
    }
    return most;
}

static char *upgrade(const RyDesign *from, const RyDesign *to)
{
    double saved = 1 - to->slowdown / from->slowdown;
    if (saved < RY_DESIGN_GAP)
        return g_strdup_printf("%s more saves under %s of the step",
                               ry_money_text(to->parts.price - from->parts.price).text,
                               RY_PERCENT_TEXT(RY_DESIGN_GAP));
    return g_strdup_printf("%s more saves %s of the step, most of all on %s",
                           ry_money_text(to->parts.price - from->parts.price).text,
                           RY_PERCENT_TEXT(saved), ry_account_phrase(most_relieved(from, to)));
}

char *ry_designs_what_it_buys(const RyDesigns *designs, guint index)
{
    return index ? upgrade(ry_designs_at(designs, index - 1), ry_designs_at(designs, index)) : NULL;
}

static void add_best(GPtrArray *sentences, const RyDesigns *designs)
{
    const RyDesign *best = ry_designs_at(designs, designs->best);
    double budget = designs->request.budget;
    g_autofree char *name = ry_design_name(best, designs->requirements);
    g_autofree char *within =
        isfinite(budget) ? g_strdup_printf(" within %s", ry_money_text(budget).text) : g_strdup("");
    g_autofree char *step =
        best->run->setup->job_count == 1
            ? g_strdup_printf(", and a step takes %s", RY_TIME_TEXT(best->run->jobs->step_s))
            : g_strdup("");
    ry_sentences_add(sentences, "The fastest fabric%s is design %u (%s). It costs %s%s%s.", within,
                     designs->best + 1, name, ry_money_text(best->parts.price).text,
                     designs->requirements->prices.is_illustrative ? " at illustrative prices" : "",
                     step);
}

static void add_cheapest_per_token(GPtrArray *sentences, const RyDesigns *designs)
{
    const RyDesign *thrifty = ry_designs_at(designs, designs->cheapest_per_token);
    const RyDesign *best = ry_designs_at(designs, designs->best);
    const char *unit = thrifty->tokens_per_s > 0 ? "token" : "step";
    if (designs->requirements->prices.per_gpu_hour == 0) {
        ry_sentences_add(
            sentences,
            "GPUs have no price, so the cost of a %s leaves them out; give prices.gpu-hour.", unit);
    } else if (thrifty == best) {
        ry_sentences_add(sentences, "With the GPUs counted, it is also the cheapest per %s.", unit);
    } else {
        g_autofree char *name = ry_design_name(thrifty, designs->requirements);
        ry_sentences_add(
            sentences,
            "With the GPUs counted, the cheapest per %s is design %u (%s), at %s%s: a %s costs %s "
            "less.",
            unit, designs->cheapest_per_token + 1, name, ry_money_text(thrifty->parts.price).text,
            thrifty > best ? ", over the budget" : "", unit,
            RY_PERCENT_TEXT(1 - ry_design_cost_of_work(thrifty) / ry_design_cost_of_work(best)));
    }
}

static void add_range(GPtrArray *sentences, const RyDesigns *designs)
{
    guint last = designs->designs->len - 1;
    const RyDesign *best = ry_designs_at(designs, designs->best);
    if (designs->best > 0) {
        g_autofree char *bought = upgrade(ry_designs_at(designs, 0), best);
        ry_sentences_add(sentences, "From the cheapest design to design %u, %s.", designs->best + 1,
                         bought);
    }
    if (designs->best < last) {
        g_autofree char *bought = upgrade(best, ry_designs_at(designs, last));
        ry_sentences_add(sentences, "Past the budget, %s.", bought);
    }
    if (designs->requirements->keeps_islands)
        ry_sentences_add(sentences,
                         "The islands keep their size, since placement.islands counts on them.");
    if (designs->candidates == 1)
        ry_sentences_add(
            sentences,
            "The settings given leave only this fabric; add --set fabric.tiers=auto --set "
            "fabric.wiring=auto to try others.");
    else if (last == 0)
        ry_sentences_add(sentences, "No dearer fabric is faster.");
}

GStrv ry_designs_conclusion(const RyDesigns *designs)
{
    GPtrArray *sentences = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    if (designs->was_stopped)
        ry_sentences_add(sentences, "The study was stopped early, so there may be better designs.");
    add_best(sentences, designs);
    const RyRun *run = ry_designs_at(designs, designs->best)->run;
    for (guint j = 0; j < run->setup->job_count; j++) {
        const RyJobResult *result = &run->jobs[j];
        g_autofree char *whose = result->job->name
                                     ? g_strdup_printf("The plan of job '%s'", result->job->name)
                                     : g_strdup("The plan");
        if (!result->fits || result->refusals->len > 0)
            ry_sentences_add(sentences, "%s %s, on any fabric; see the findings.", whose,
                             result->fits ? "cannot launch" : "does not fit in memory");
    }
    add_cheapest_per_token(sentences, designs);
    add_range(sentences, designs);
    if (isnan(designs->request.gap) && designs->gap > RY_DESIGN_GAP && !designs->was_stopped)
        ry_sentences_add(
            sentences,
            "Leaves that cut across the job's groups are slow to simulate, so not all were tried, "
            "and some may be better at their price; --gap 0.25%% tries them all.");
    return (GStrv)g_ptr_array_free(sentences, FALSE);
}
