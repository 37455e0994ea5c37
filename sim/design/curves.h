/* What a fabric's step cannot beat, judging by those simulated so far.
 *
 * A fabric is no faster than it would be if only one of its tiers were oversubscribed. For such a
 * cut, the step against the ratio is a curve that never falls. It is also nearly convex, as
 * the longest of many paths that each grow in proportion to the ratio would be. So two points of a
 * curve bound it on both sides of them, and fabrics that share a cut share its curve. */
#pragma once

#include "design/fabric.h"

/* A fabric, and the case of settings by which the jobs are laid on it. */
typedef struct {
    RyFabric fabric;
    guint mapping;
} RyMappedFabric;

typedef struct RyCurves RyCurves;

RyCurves *ry_curves_new(const RyRequirements *requirements);
void ry_curves_free(RyCurves *curves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyCurves, ry_curves_free)

/* `time` is infinite if the trial could not run. */
void ry_curves_add(RyCurves *curves, const RyMappedFabric *trial, double time);

double ry_curves_bound(const RyCurves *curves, const RyMappedFabric *trial);

/* Looks for a simpler fabric, not yet added, that may show that the trial takes at least `time`. */
gboolean ry_curves_find_probe(const RyCurves *curves, const RyMappedFabric *trial, double time,
                              RyMappedFabric *probe);

/* Whether what is learnt from one of them bears directly on the other. */
gboolean ry_curves_are_shared(const RyCurves *curves, const RyMappedFabric *one,
                              const RyMappedFabric *other);
