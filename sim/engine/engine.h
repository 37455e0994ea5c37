/* The discrete-event engine: runs a system until each job's step is known.
 *
 * One job whose steps end in a barrier is run for one step. Otherwise steps overlap or jobs drift
 * against each other, so programs repeat: the first step is discarded, and the result is the period
 * once it settles, or else the mean of several. Every instant of every rank is charged to exactly
 * one tag, so each program's times sum to its job's step. */
#pragma once

#include "engine/outcome.h"
#include "engine/system.h"

/* Fails, saying who waits for what, if the programs cannot finish. */
RyOutcome *ry_engine_run(const RySystem *system, const RyEngineOptions *options, GError **error);
