#include "workload/layout.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "plan/schedule.h"
#include "workload/repeats.h"

#define SYMBOLS "EtmL|"

gboolean ry_layout_is_even(const RyModel *model, const RyPlan *plan)
{
    guint stages = ry_schedule_stage_count(plan);
    guint layers = model->layers + model->mtp_layers;
    return layers % stages == 0 ||
           (!plan->is_front_heavy && (layers + RY_LAYOUT_ENDS) % stages == 0);
}

static gboolean parse_megatron(const char *text, GArray *counts)
{
    g_autoptr(GString) symbols = g_string_new(NULL);
    if (!ry_repeats_expand(text, SYMBOLS, symbols))
        return FALSE;
    /* The embedding is always on the first stage, and prediction layers and the loss on the last.
     */
    const char *first_bar = strchr(symbols->str, '|');
    if (first_bar &&
        (strchr(first_bar, 'E') ||
         strcspn(symbols->str, "mL") < (gsize)(strrchr(first_bar, '|') - symbols->str)))
        return FALSE;
    g_string_append_c(symbols, '|');
    for (guint i = 0, layers = 0; i < symbols->len; i++) {
        layers += symbols->str[i] == 't';
        if (symbols->str[i] == '|') {
            g_array_append_val(counts, layers);
            layers = 0;
        }
    }
    return TRUE;
}

static gboolean parse_counts(const char *at, GArray *counts)
{
    static const char SEPARATORS[] = ",+|/; \t\n";
    for (at += strspn(at, SEPARATORS); *at; at += strspn(at, SEPARATORS)) {
        if (!g_ascii_isdigit(*at))
            return FALSE;
        guint64 number = g_ascii_strtoull(at, (char **)&at, 10);
        guint layers = (guint)MIN(number, RY_LONGEST_EXPANSION);
        guint64 repeat = 0;
        if (!ry_repeats_read(&at, &repeat) || counts->len + repeat > RY_LONGEST_EXPANSION)
            return FALSE;
        while (repeat-- > 0)
            g_array_append_val(counts, layers);
    }
    return TRUE;
}

gboolean ry_layout_parse(const char *text, GArray *counts, GError **error)
{
    if (g_ascii_isdigit(*text) ? parse_counts(text, counts) : parse_megatron(text, counts))
        return TRUE;
    return ry_refuse(error,
                     "'%.60s' is not a layout such as 3,4*14,2 or Megatron's Et|(tt|)*30mL, "
                     "with E on the first stage and m and L on the last, within the limit of %d "
                     "layers",
                     text, RY_MAX_LAYERS);
}

/* Only Megatron's notation has them, and it may leave them out. */
static guint count_prediction_layers(const char *text)
{
    g_autoptr(GString) symbols = g_string_new(NULL);
    guint count = 0;
    if (ry_repeats_expand(text, SYMBOLS, symbols))
        for (gsize i = 0; i < symbols->len; i++)
            count += symbols->str[i] == 'm';
    return count;
}

static gboolean read_given(const RyModel *model, const RyPlan *plan, GArray *counts, GError **error)
{
    if (!ry_layout_parse(plan->layout, counts, error))
        return FALSE;
    if (counts->len != ry_schedule_stage_count(plan))
        return ry_refuse(error,
                         "the layout has %u stages, but pp x chunks = %u x %u = %u; give another, "
                         "or plan.layout=default",
                         counts->len, plan->pp, plan->chunks, ry_schedule_stage_count(plan));
    guint total = 0;
    for (guint i = 0; i < counts->len; i++)
        total += g_array_index(counts, guint, i);
    if (total != model->layers)
        return ry_refuse(error, "the layout has %u layers, but the model has %u", total,
                         model->layers);
    guint predictions = count_prediction_layers(plan->layout);
    if (predictions > 0 && predictions != model->mtp_layers)
        return ry_refuse(error, "the layout has %u prediction layer%s (m), but model.mtp-layers=%u",
                         predictions, ry_plural(predictions), model->mtp_layers);
    return TRUE;
}

/* Stages go short in this order: the last so many, for the loss, then the first and those after it,
 * which hold the most activations. With two short, that gives the ends a slot each. */
static void share_out(guint layers, guint stages, guint last, guint *counts)
{
    g_assert(stages > 0);
    guint most = (layers + stages - 1) / stages;
    for (guint stage = 0; stage < stages; stage++)
        counts[stage] = most - ((stage + last) % stages < most * stages - layers);
}

/* Where a stage's share of the multiplications ends, in layers, as nanotron's build_model counts
 * them. */
static double share_end(const RyModel *model, guint stages, guint stage)
{
    double layer = 4.0 * model->hidden + 3.0 * model->ffn;
    return (layer * model->layers + model->vocab) * ((stage + 1.0) / stages) / layer;
}

guint ry_layout_balanced_layers(const RyModel *model, guint stages, guint stage, guint first)
{
    guint end = MAX((guint)share_end(model, stages, stage), first) + 1;
    return MIN(end, model->layers) - first;
}

guint ry_layout_balanced_output_stage(const RyModel *model, guint stages)
{
    guint stage = 0;
    for (guint first = 0;
         (first += ry_layout_balanced_layers(model, stages, stage, first)) < model->layers;)
        stage++;
    /* The last layer may end its stage, and so may the norm after it. */
    for (guint block = 0; block < 2; block++)
        stage += model->layers > share_end(model, stages, stage);
    return stage;
}

guint *ry_layout_new(const RyModel *model, const RyPlan *plan, GError **error)
{
    const RyScenario *settings = plan->settings;
    guint stages = ry_schedule_stage_count(plan);
    if (plan->layout) {
        g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(guint));
        if (read_given(model, plan, counts, error))
            return g_array_steal(counts, NULL);
        ry_blame_setting(error, settings, RY_PLAN_LAYOUT);
        return NULL;
    }
    if (stages > model->layers + RY_LAYOUT_ENDS) {
        ry_refuse_setting(
            error, settings, plan->chunks > 1 ? RY_PLAN_CHUNKS : RY_PLAN_PP,
            "pp x chunks = %u x %u = %u stages are too many for %u layers, the embedding "
            "and the loss; use at most %u",
            plan->pp, plan->chunks, stages, model->layers, model->layers + RY_LAYOUT_ENDS);
        return NULL;
    }
    guint *counts = g_new(guint, stages);
    if (plan->balances_stages) {
        for (guint stage = 0, first = 0; stage < stages; first += counts[stage++])
            counts[stage] = ry_layout_balanced_layers(model, stages, stage, first);
        return counts;
    }
    guint layers = model->layers + model->mtp_layers;
    share_out(layers, stages, plan->is_front_heavy ? stages - layers % stages : 1, counts);
    if (counts[stages - 1] >= model->mtp_layers) {
        counts[stages - 1] -= model->mtp_layers;
    } else {
        share_out(model->layers, stages - 1, 0, counts);
        counts[stages - 1] = 0;
    }
    return counts;
}
