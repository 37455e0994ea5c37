/* What a job uses and costs over a time. Money is in the currency of the prices. */
#pragma once

#include "capacity/settings.h"
#include "run/setup.h"

#define RY_KW 1000.0

typedef struct {
    double gpu_hours; /* of the job and its spares */
    guint idle_gpus;  /* that are among those, and that its placement leaves between its groups */
    double fabric_share; /* the part that the job pays for: under 1 in a larger cluster */
    double power_w;      /* at the site's meter */
    double energy_kwh;
    double fabric_price; /* to buy the whole fabric */
    double gpu_cost, fabric_cost, energy_cost, cost;
} RyBill;

/* Of one of the setup's jobs. */
RyBill ry_bill_job(const RySetup *setup, const RyJob *job, const RyDatacenter *datacenter,
                   const RyPrices *prices, double seconds);

/* Adds that of another job on the same fabric. */
void ry_bill_add(RyBill *bill, const RyBill *other);
