/* What bounds a job's size, and why those bounds leave none that will do. */
#pragma once

#include "capacity/power.h"
#include "capacity/sizes.h"

/* All are numbers of GPUs. */
typedef struct {
    const RyPowerBudget *budget;
    RySizeRoom room;
    double to_hold;         /* that the weights and the optimizer's state fill */
    double at_peak;         /* that meet the deadline at their peak rate; 0 if there is none */
    guint largest;          /* that suits the job and keeps to the budget; 0 if none does */
    guint least_over_power; /* that suits the job and does not keep to it; 0 if all do */
    gboolean has_peaked;    /* a larger size was tried, and was slower */
} RySizeLimits;

/* Each is a clause, with a remedy: why no size holds the job, and why none is in time. */
char *ry_size_limits_explain_no_room(const RySizeLimits *limits);
char *ry_size_limits_explain_late(const RySizeLimits *limits);
