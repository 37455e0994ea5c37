/* How torchtitan cuts a model into pipeline stages when it is not told their modules. */
#pragma once

#include <glib.h>

typedef struct {
    guint layers;
    guint first_less, last_less; /* the layers that the embedding and the output count as */
} RyTitanCut;

static inline guint ry_titan_cut_slots(RyTitanCut cut)
{
    return cut.layers + cut.first_less + cut.last_less;
}

/* Whether torchtitan accepts it. There are at least two stages. */
static inline gboolean ry_titan_cut_is_sound(RyTitanCut cut, guint stages)
{
    return ry_titan_cut_slots(cut) / stages >= MAX(MAX(cut.first_less, cut.last_less), 1);
}

/* Of a sound cut. The slots that are left over go to the first stages. */
static inline guint ry_titan_cut_layers(RyTitanCut cut, guint stages, guint stage)
{
    guint slots = ry_titan_cut_slots(cut);
    return slots / stages + (stage < slots % stages) - (stage == 0 ? cut.first_less : 0) -
           (stage + 1 == stages ? cut.last_less : 0);
}

/* The stages that there are with `each` slots to a stage. Given the stages, it is the slots to
 * each. */
static inline guint ry_titan_cut_by(RyTitanCut cut, guint each)
{
    return (ry_titan_cut_slots(cut) + each - 1) / each;
}
