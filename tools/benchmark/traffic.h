/* Flows on a two-tier network, in a form that both Railyard's engine and SimGrid can be given.
 * Links have no latency. A flow crosses its source's link up, its destination's link down, and
 * between leaves their uplinks. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
    guint from, to;
    double bytes; /* a whole number */
} RyTrafficFlow;

typedef struct {
    guint hosts, hosts_per_leaf;
    double *capacities; /* bytes/s, up and down: a pair for each host, and then for each leaf */
    RyTrafficFlow *flows;
    guint flow_count;
    guint steps; /* each flow repeats, and waits for the last step of the flow before it, as in a
                    ring */
} RyTraffic;

static inline guint ry_traffic_leaves(const RyTraffic *traffic)
{
    return (traffic->hosts + traffic->hosts_per_leaf - 1) / traffic->hosts_per_leaf;
}

/* These three have links of 50 GB/s and 32 hosts under a leaf at 2:1. Sizes are nccl-tests'. */
RyTraffic ry_traffic_ring(guint hosts, double bytes);
RyTraffic ry_traffic_all_to_all(guint hosts, double bytes);
RyTraffic ry_traffic_unequal(guint hosts, double bytes); /* each pair sends up to twice the mean */

/* Any shape, capacities and flows. */
RyTraffic ry_traffic_random(guint seed);
void ry_traffic_clear(RyTraffic *traffic);

/* Each fills in when every flow's last step ends. SimGrid can run only once in a process. */
void ry_traffic_run(const RyTraffic *traffic, double *ends_s);
void ry_traffic_run_simgrid(const RyTraffic *traffic, double *ends_s);

G_END_DECLS
