/* The range that a real step should fall in, as shares of the predicted one.
 *
 * A job's error is taken to be the sum of independent parts, in logarithms. Every job has the
 * first, which `low` and `high` bound. Each doubt adds one that grows with the job's exposure to
 * it:
 *
 *     log(bound)^2 = log(low or high)^2 + sum of (widening * exposure)^2 */
#pragma once

#include "scenario/scenario.h"

#define RY_CONFIDENCE 0.8 /* the share of real steps that should fall in the range */

/* In the order of their settings. */
typedef enum {
    RY_DOUBT_HOST,        /* exposure: the share of the busy time spent waiting for the host */
    RY_DOUBT_TRAFFIC,     /* the share spent waiting for transfers */
    RY_DOUBT_EXPERTS,     /* 1 for a model with experts */
    RY_DOUBT_UNVALIDATED, /* 1 for a job with a trait or a size that no measured run had */
    RY_DOUBTS,
} RyDoubt;

typedef struct {
    double to[RY_DOUBTS];
} RyExposure;

typedef struct {
    double low, high;
} RyBand;

typedef struct {
    RyBand plain; /* of a job with no exposure */
    double widening[RY_DOUBTS];
} RyRange;

/* A measured run that a prediction was not fitted to. */
typedef struct {
    RyExposure exposure;
    double error; /* log(measured / predicted) */
    double weight;
} RyMiss;

RyBand ry_range_bounds(const RyRange *range, const RyExposure *exposure);

/* The range of a stack, narrowed or widened by what a calibration misses at its site. Few misses
 * change it little, and a doubt changes only with those that were exposed to it. */
RyRange ry_range_at_site(const RyRange *stack, const RyMiss *misses, guint count);

/* Rounds to whole percent, the plain bounds outwards. */
void ry_range_store(const RyRange *range, RyScenario *profile);
