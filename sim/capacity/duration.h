/* How long a campaign takes with good and bad luck, by Monte Carlo.
 *
 * A trial draws how many stretches break, how often they break again, and the time that those
 * failures waste. So it costs the same for a run of years, or of a million failures.
 *
 * The model's error does not average out over a run: if one step is slower than predicted, all are.
 * So for the overall figure each trial has a step of its own, and draws its failures with that. */
#pragma once

#include "capacity/goodput.h"
#include "run/range.h"

#define RY_DURATION_TRIALS 4000

typedef struct {
    double p50_s, p90_s;
    double mean_s;        /* of the trials */
    double p90_overall_s; /* with the model's error too; infinite if the job may well never end */
} RyDuration;

#define RY_EXACT_STEP ((RyBand){1, 1})

/* The campaign's expected time must be finite. `error` is the range that the real step should fall
 * in, as shares of the campaign's. */
RyDuration ry_duration_draw(const RyCampaign *campaign, RyBand error, guint64 seed);
