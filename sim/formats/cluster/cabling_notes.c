#include "formats/cluster/cabling_notes.h"

#include "base/commonest.h"
#include "formats/cluster/regular.h"
#include "formats/examples.h"
#include "hardware/cabling.h"

static void note_missing_uplinks(RyImport *import, const RyTopology *topology, guint tier)
{
    const RyCabling *cabling = topology->cabling;
    g_autofree double *uplinks = g_new0(double, cabling->switches->len);
    for (guint t = 0; t < cabling->trunks->len; t++) {
        const RyTrunk *trunk = ry_cabling_trunk(cabling, t);
        guint a = ry_cabling_switch(cabling, trunk->a)->tier;
        guint b = ry_cabling_switch(cabling, trunk->b)->tier;
        if (a != b)
            uplinks[a < b ? trunk->a : trunk->b] += trunk->cables;
    }
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint s = 0; s < cabling->switches->len; s++)
        if (ry_cabling_switch(cabling, s)->tier == tier)
            g_array_append_val(counts, uplinks[s]);
    double usual = ry_commonest(counts);
    double missing = 0;
    RyExamples lacking = {0};
    for (guint s = 0; s < cabling->switches->len; s++) {
        if (ry_cabling_switch(cabling, s)->tier == tier && uplinks[s] < usual) {
            missing += usual - uplinks[s];
            ry_examples_add(&lacking, "%s has %.0f", ry_cabling_switch(cabling, s)->name,
                            uplinks[s]);
        }
    }
    ry_examples_note(&lacking, import,
                     "%.0f uplink%s missing, from %s switches that have fewer than the usual %.0f",
                     missing, missing == 1 ? " is" : "s are", topology->level_names[tier + 1],
                     usual);
}

void ry_cabling_notes_add(RyImport *import, const RyTopology *topology)
{
    const RyCabling *cabling = topology->cabling;
    guint rails = ry_regular_rails(topology);
    if (rails > 1)
        ry_import_note(import, "a host is cabled to %u leaves, so there are %u rails", rails,
                       rails);
    for (guint tier = 0; tier < topology->tier_count; tier++) {
        g_autofree char *ratio =
            tier + 1 == topology->tier_count
                ? g_strdup("")
                : g_strdup_printf(
                      "; oversubscription as built, for the hosts that are kept, is %.2f:1",
                      cabling->oversubscription[tier]);
        ry_import_note(import, "tier %s has %s switch%s and %s cable%s from below%s",
                       topology->level_names[tier + 1],
                       RY_COUNT_TEXT(cabling->parts[tier].switches),
                       cabling->parts[tier].switches == 1 ? "" : "es",
                       RY_COUNT_TEXT(cabling->parts[tier].cables),
                       ry_plural((double)cabling->parts[tier].cables), ratio);
    }
    if (cabling->shortfall > 0)
        ry_import_note(import,
                       "the fabric is no tree, and it can block: its shortest paths can load a "
                       "cable %.3g times over",
                       cabling->shortfall);
    for (guint tier = 0; tier + 1 < topology->tier_count; tier++)
        note_missing_uplinks(import, topology, tier);
}
