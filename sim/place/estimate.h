/* A quick guess at the time that a placement's traffic takes: each kind of group by itself, at the
 * pace of its slowest NIC or uplink. It only decides which placements are simulated first, so it
 * need not follow the step's rules, and no result rests on it. */
#pragma once

#include "place/locality.h"
#include "place/node_layout.h"
#include "run/run.h"

/* The groups of a layout that span nodes, with their bytes. */
typedef struct RyGroupTraffic RyGroupTraffic;

/* `probe` is the job under any placement. Without one, all kinds of group send the same. */
RyGroupTraffic *ry_group_traffic_new(const RyNodeLayout *layout, const RyJobResult *probe);
void ry_group_traffic_free(RyGroupTraffic *traffic);

/* `nodes` has one for each position. */
double ry_estimate_s(const RyGroupTraffic *traffic, const RyLocality *locality, const guint *nodes);
