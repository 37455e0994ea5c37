/* The model of the communication library, and the constants that it is given. */
#pragma once

#include "scenario/scenario.h"

typedef struct {
    /* What the library does on any cluster. */
    gboolean is_nccl; /* otherwise ideal: no protocols, and reductions are rings */
    gboolean has_pat;
    RyAlgorithmChoice algorithm; /* for all-reduce */
    /* A drag is the share of a GPU's SMs that is taken from compute. */
    double sm_drag, collective_drag, send_drag, deepep_drag;
    double hybridep_drag, hybridep_network_drag; /* in one domain, and between several */
    double tree_channel_bandwidth;               /* 0 for no limit */

    /* How fast it turned out at this site, on these GPUs: what a calibration fits. */
    struct {
        double nvlink_latency_s, nvls_latency_s, chunk_latency_s;
        double local_latency_ratio, network_latency_ratio; /* over those of NCCL's tuning model */
        double collective_speed; /* between domains, over the speed in nccl-tests */
        double ring_overlap, ring_tail, ring_efficiency, tree_efficiency, nvls_efficiency;
        double exchange_efficiency, send_efficiency, deepep_efficiency;
    } site;
} RyNccl;

RyNccl ry_nccl_read(const RyScenario *settings);

/* Refuses an algorithm that the GPU cannot run. */
gboolean ry_nccl_check(const RyNccl *nccl, const RyScenario *settings, GError **error);
