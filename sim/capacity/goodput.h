/* What failures, checkpoints and restarts cost a job on average, in closed form.
 *
 * Failures come at random, M apart on average, whenever the job has its nodes. The job is a series
 * of stretches, each of which must pass unbroken; a failure costs a recovery, which may itself be
 * broken, and the stretch starts again. A stretch of length T with recovery R then takes
 *
 *     M exp(R/M) (exp(T/M) - 1)
 *
 * With spares, nodes under repair are the busy lines of Erlang's loss system, and the job stands
 * still while there is one more of them than there are spares. */
#pragma once

#include "capacity/settings.h"

/* A whole training run: its steps, and how it fails, is saved and restarts. */
typedef struct {
    double steps, step_s;
    double mtbf_s; /* of the whole job */
    double checkpoint_s;
    double interval_steps; /* between checkpoints; a whole number */
    double relaunch_s;     /* from a failure until start-up begins */
    double startup_s;
    guint spares; /* RY_NONE if a node is always at hand */
    double repair_s;
} RyCampaign;

RyCampaign ry_campaign_of(const RyDatacenter *datacenter, guint gpus, double steps, double step_s,
                          double startup_s);

typedef struct {
    double count, length_s, recovery_s;
} RyStretch;

typedef enum { RY_STRETCH_START, RY_STRETCH_FULL, RY_STRETCH_LAST, RY_STRETCHES } RyStretchKind;

RyStretch ry_campaign_stretch(const RyCampaign *campaign, RyStretchKind kind);

/* The mean wait for a node after one failure. */
double ry_campaign_wait_s(const RyCampaign *campaign);

#define RY_TOLERABLE_WAIT 0.001 /* as a share of the job's time */

/* The fewest spares with a tolerable wait, or RY_NONE if operations.spares allows too few. */
guint ry_campaign_spares_needed(const RyCampaign *campaign);

typedef enum {
    RY_SPENT_TRAINING,
    RY_SPENT_CHECKPOINTS,
    RY_SPENT_LOST_WORK,
    RY_SPENT_RESTARTS, /* and the first start */
    RY_SPENT_WAITING,  /* for a node */
    RY_SPENT_KINDS,
} RySpent;

/* Expected values. They are not finite if failures all but always outrun checkpoints. */
typedef struct {
    double spent_s[RY_SPENT_KINDS], total_s;
    double share; /* of the total that is training */
    double failures;
} RyGoodput;

RyGoodput ry_goodput(const RyCampaign *campaign);

/* Young's sqrt(2 C M), with Daly's correction for checkpoints that are not short. */
double ry_goodput_best_interval_s(double checkpoint_s, double mtbf_s);
