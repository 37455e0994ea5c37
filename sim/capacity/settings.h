/* What a capacity study is given, beyond the job and its cluster. */
#pragma once

#include "run/setup.h"
#include "scenario/cases.h"

/* The operations element: how the machines fail, are restarted and draw power. */
typedef struct {
    double gpu_mtbf_s, repair_s;
    guint spares; /* nodes; RY_NONE if one is always at hand */
    double checkpoint_s;
    double checkpoint_interval_s; /* 0 for the optimum */
    double restart_s, rendezvous_s, rendezvous_per_gpu_s;
    double host_power_w, switch_power_w, optic_power_w, pue;
    guint32 defaults; /* a bit for each of the element's settings that has its default */
} RyDatacenter;

/* The nodes that stand by for each job, and are paid for. */
static inline guint ry_datacenter_spares(const RyDatacenter *datacenter)
{
    return datacenter->spares == RY_NONE ? 0 : datacenter->spares;
}

typedef struct {
    double per_gpu_hour, per_switch, per_cable, per_optic, per_kwh;
    double per_long_haul_optic, per_fibre_km, per_nic;
    double port_rate;         /* at which the prices of parts hold; 0 for any */
    double lifetime_s;        /* over which the fabric is written off */
    gboolean is_illustrative; /* the user gave no price */
    gboolean is_of_gpu_kind;  /* per_gpu_hour is this GPU's own price, not that of any GPU */
} RyPrices;

/* `settings` are resolved, and have the element. */
RyDatacenter ry_datacenter_read(const RyScenario *settings);
RyPrices ry_prices_read(const RyScenario *settings);

/* Refuses a scenario, as the user gave it, that prices other kinds of GPU and not its nodes'. */
gboolean ry_prices_check_gpu(const RyScenario *scenario, const RyScenario *settings,
                             GError **error);

/* Whether the user fixed the GPU's power limit. The power that defines a GPU is only its rating. */
gboolean ry_power_is_fixed(const RyJob *job);

/* Adds to the last case what caps the GPUs of `job`'s cluster at `cap_w`. */
void ry_power_add_cap(const RyJob *job, double cap_w, RyCases *cases);

/* Whether the scenario, as the user gave it, has job elements. */
gboolean ry_scenario_is_fleet(const RyScenario *scenario);

/* What the user fixed, of all that bears on a job's size. Whatever is left open is 0. */
typedef struct {
    guint gpus, tp, cp, pp, ep, spares;
    guint64 microbatches; /* in a step, over all replicas */
    const char *nodes;    /* the hostlist that the job must keep to, borrowed; NULL for any */
} RySizeConstraints;

/* `scenario` is as the user gave it, and has one job. */
RySizeConstraints ry_size_constraints_read(const RyScenario *scenario);
