/* The traffic on each kind of link through time, in bins that widen as the run goes on, so that its
 * size does not depend on the number of events. */
#pragma once

#include "engine/system.h"

#define RY_METER_BINS 4096
#define RY_METER_KINDS 16

typedef struct {
    const RySystem *system; /* needed only while it is being changed */
    double bin_s, now_s;
    double rates[RY_METER_KINDS]; /* bytes/s, summed over all links of the kind */
    double bytes[RY_METER_BINS][RY_METER_KINDS];
} RyMeter;

RyMeter *ry_meter_new(const RySystem *system);
void ry_meter_free(RyMeter *meter);

/* At `now_s`, which never goes back, a strand's rate changes by `change`. */
void ry_meter_change(RyMeter *meter, double now_s, guint32 strand, double change);
