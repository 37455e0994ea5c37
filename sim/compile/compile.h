/* Joins jobs' programs, their placed groups and the collectives' footprints into the engine's
 * input. */
#pragma once

#include "compile/job_input.h"

/* Slows the first NIC of each slow-nic rank, and checks that every slow rank exists. Call once. */
gboolean ry_compile_rank_faults(RyNetwork *network, const RyJobInput *jobs, guint job_count,
                                GError **error);

/* A rank's `origin` is its number in the scenario, and a link's its index in `network`. A system
 * that `will_fold` is smaller, and is of no other use. */
RySystem *ry_compile(RyNetwork *network, RyJobInput *jobs, guint job_count, gboolean will_fold,
                     GError **error);
