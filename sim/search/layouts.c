#include "search/layouts.h"

#include <math.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "framework/megatron.h"
#include "workload/layers/layer.h"
#include "workload/layout.h"

struct RyLayouts {
    const RyModel *model;
    double end_layers;   /* the FLOPs of what follows the last layer, in layers */
    double *work_before; /* for each layer and the end, in mean layers; NULL if layers are alike */
    GHashTable *lists;   /* GStrv, by pp, chunks and shape */
    gboolean has_stacks_cut; /* the usual one is balanced, and not even */
    GMutex lock;
};

static double products_of(const RyModel *model, guint index)
{
    RyLayerSize size = {0};
    ry_layer_count(model, &model->layer_list[index], &size);
    return size.products;
}

/* Returns the products of a mean layer. */
static double weigh_layers(RyLayouts *layouts)
{
    guint layers = layouts->model->layers;
    double *before = layouts->work_before = g_new0(double, layers + 1);
    for (guint i = 0; i < layers; i++)
        before[i + 1] = before[i] + products_of(layouts->model, i);
    double mean = before[layers] / layers;
    for (guint i = 0; i <= layers; i++)
        before[i] /= mean;
    return mean;
}

RyLayouts *ry_layouts_new(const RyModel *model, gboolean balances_stages)
{
    RyLayouts *layouts = g_new0(RyLayouts, 1);
    layouts->model = model;
    layouts->has_stacks_cut = balances_stages && model->layers > 0;
    layouts->lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    g_mutex_init(&layouts->lock);
    if (model->layers > 0) {
        gboolean are_unlike = model->attention_pattern || model->mlp_pattern ||
                              ry_model_has(model, RY_WITH_DELTA_NET) ||
                              ry_model_has(model, RY_WITH_MAMBA);
        double layer = are_unlike ? weigh_layers(layouts) : products_of(model, model->layers - 1);
        double head = (double)model->hidden * model->vocab / layer;
        double prediction = model->mtp_layers ? products_of(model, model->layers) / layer : 0;
        layouts->end_layers = head + model->mtp_layers * (prediction + head);
    }
    return layouts;
}

void ry_layouts_free(RyLayouts *layouts)
{
    g_hash_table_unref(layouts->lists);
    g_free(layouts->work_before);
    g_mutex_clear(&layouts->lock);
    g_free(layouts);
}

/* Cuts unlike layers into `pp` stages of about equal FLOPs, none of them empty. NULL if they are
 * alike, or too few. */
static guint *balance(const RyLayouts *layouts, guint pp)
{
    guint layers = layouts->model->layers;
    const double *before = layouts->work_before;
    if (!before || pp == 1 || pp > layers)
        return NULL;
    guint *counts = g_new(guint, pp);
    guint first = 0;
    for (guint left = pp; left > 1; left--) {
        double goal = before[first] + (before[layers] + layouts->end_layers - before[first]) / left;
        guint end = first + 1;
        while (end + left <= layers && before[end] + before[end + 1] < 2 * goal)
            end++;
        counts[pp - left] = end - first;
        first = end;
    }
    counts[pp - 1] = layers - first;
    return counts;
}

static guint at_most_balanced(const RyLayouts *layouts, guint pp, guint rank, guint layers)
{
    g_autofree guint *counts = balance(layouts, pp);
    guint first = 0;
    for (guint stage = 0; layouts->has_stacks_cut && stage <= rank; stage++) {
        guint own = ry_layout_balanced_layers(layouts->model, pp, stage, first);
        layers = stage == rank ? MIN(layers, own) : layers;
        first += own;
    }
    return counts ? MIN(layers, counts[rank]) : layers;
}

guint ry_layouts_fewest_late(const RyLayouts *layouts, guint pp)
{
    return at_most_balanced(layouts, pp, pp - 2, (guint)ry_ceil_div(layouts->model->layers, pp));
}

guint ry_layouts_fewest(const RyLayouts *layouts, guint pp, guint rank)
{
    guint even = layouts->model->layers / pp;
    guint end = pp > 1 && rank + 1 == pp ? (guint)ceil(layouts->end_layers) : 0;
    return at_most_balanced(layouts, pp, rank, even - MIN(end, even));
}

/* Deals each layer to the rank with least to do, and there to its shortest chunk. Later ones win
 * ties, since they hold fewer microbatches. */
static guint *deal(const RyModel *model, const RyPlan *plan, double end_layers)
{
    guint stages = ry_schedule_stage_count(plan);
    g_autofree guint *ranks = g_new0(guint, stages);
    g_autofree double *loads = g_new0(double, plan->pp);
    for (guint rank = 0; rank < plan->pp; rank++)
        for (guint chunk = 0; chunk < ry_schedule_chunk_count(plan); chunk++)
            ranks[ry_schedule_chunk(plan, rank, chunk).stage] = rank;
    for (guint stage = 0; plan->schedule->shape == RY_SHAPE_TWO_WAY && stage < stages; stage++)
        ranks[stage] = stage;
    guint last = stages - 1;
    guint *counts = g_new0(guint, stages);
    counts[last] = ry_megatron_needs_last_layer(model) ? 1 : 0;
    loads[ranks[last]] = end_layers + counts[last];
    for (guint layers = model->layers - counts[last]; layers > 0; layers--) {
        guint best = last;
        for (guint stage = last; stage-- > 0;) {
            double lead = loads[ranks[best]] - loads[ranks[stage]];
            if (lead > 0 ||
                (lead == 0 && counts[stage] < counts[best] + (best == last ? end_layers : 0)))
                best = stage;
        }
        counts[best]++;
        loads[ranks[best]]++;
    }
    return counts;
}

static char *text_of(const guint *counts, guint stages)
{
    GString *text = g_string_new(NULL);
    for (guint stage = 0, repeats = 1; stage < stages; stage += repeats) {
        for (repeats = 1; stage + repeats < stages && counts[stage + repeats] == counts[stage];)
            repeats++;
        g_string_append_printf(text, "%s%u", stage ? "," : "", counts[stage]);
        if (repeats > 1)
            g_string_append_printf(text, "*%u", repeats);
    }
    return g_string_free(text, FALSE);
}

/* A layer waits for traffic and the host where the output layer does not, so FLOPs may overstate
 * the end by as much as half. */
static GStrv list_new(const RyLayouts *layouts, RyPlan plan)
{
    plan.layout = NULL;
    guint stages = ry_schedule_stage_count(&plan);
    g_autofree guint *usual = plan.pp > 1 ? ry_layout_new(layouts->model, &plan, NULL) : NULL;
    if (!usual)
        return g_new0(char *, 1);
    gboolean is_plain = stages == plan.pp && plan.schedule->shape == RY_SHAPE_LOOP;
    guint *others[] = {deal(layouts->model, &plan, layouts->end_layers / 2),
                       deal(layouts->model, &plan, layouts->end_layers),
                       is_plain ? balance(layouts, plan.pp) : NULL};
    g_autofree char *usual_text = text_of(usual, stages);
    GStrv list = g_new0(char *, G_N_ELEMENTS(others) + 1);
    for (gsize i = 0, count = 0; i < G_N_ELEMENTS(others) && others[i]; i++) {
        g_autofree char *text = text_of(others[i], stages);
        if (!g_str_equal(text, usual_text) && !g_strv_contains((const char *const *)list, text))
            list[count++] = g_steal_pointer(&text);
        g_free(others[i]);
    }
    return list;
}

const char *const *ry_layouts_for(RyLayouts *layouts, const RyPlan *plan)
{
    enum { SHAPES = RY_SHAPE_TWO_WAY + 1 };
    gpointer key = GSIZE_TO_POINTER(
        ((gsize)plan->pp * (RY_MAX_CHUNKS + 1) + plan->chunks) * SHAPES + plan->schedule->shape);
    g_mutex_lock(&layouts->lock);
    GStrv list = g_hash_table_lookup(layouts->lists, key);
    if (!list)
        g_hash_table_insert(layouts->lists, key, list = list_new(layouts, *plan));
    g_mutex_unlock(&layouts->lock);
    return (const char *const *)list;
}
