#include "capacity/power.h"

#include <math.h>

#include "base/error.h"
#include "base/numbers.h"
#include "hardware/kernel.h"

double ry_fabric_share(const RyTopology *topology, const RyInventory *parts, guint gpus)
{
    return (double)ry_ceil_div(gpus, topology->gpus_per_node) / (double)parts->nodes;
}

RyPowerDraw ry_draw_of(const RyTopology *topology, const RyInventory *parts,
                       const RyDatacenter *datacenter, guint gpus)
{
    double fabric_w = (double)parts->switches * datacenter->switch_power_w +
                      (double)parts->optics * datacenter->optic_power_w;
    return (RyPowerDraw){
        gpus, gpus * datacenter->host_power_w + ry_fabric_share(topology, parts, gpus) * fabric_w,
        datacenter->pue};
}

/* A cap that the model takes to cost no time would always win. */
static const char *why_uncappable(const RySetup *setup)
{
    if (ry_power_is_fixed(setup->jobs))
        return "gpu.power is given";
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
        if (job->model.layers == 0)
            return "timed stages do not say what a cap would cost";
        if (!job->platform.site.is_sustained)
            return "without software.sustained, the clock does not follow power";
    }
    return NULL;
}

gboolean ry_power_budget_init(RyPowerBudget *budget, double budget_w, const RySetup *setup,
                              GError **error)
{
    *budget = (RyPowerBudget){budget_w, setup->jobs, ry_datacenter_read(setup->jobs->settings),
                              why_uncappable(setup)};
    return budget_w == 0 || setup->topology->gpu.has_power ||
           ry_refuse(error,
                     "--power needs the power of %s, which is not known; give it, as in --set "
                     "gpu.power=700W",
                     setup->topology->gpu.name);
}

RyPowerDraw ry_power_draw_at(const RyPowerBudget *budget, guint gpus)
{
    const RyTopology *topology = budget->job->topology;
    RyInventory parts =
        ry_topology_inventory(topology, (guint)ry_ceil_div(gpus, topology->gpus_per_node));
    return ry_draw_of(topology, &parts, &budget->datacenter, gpus);
}

RyPowerDraw ry_power_draw_of(const RyPowerBudget *budget, const RySetup *setup)
{
    RyInventory parts = ry_setup_inventory(setup);
    RyPowerDraw all = {.pue = budget->datacenter.pue};
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count; job++) {
        RyPowerDraw draw = ry_draw_of(setup->topology, &parts, &budget->datacenter, job->plan.gpus);
        all.gpus += draw.gpus;
        all.rest_w += draw.rest_w;
    }
    return all;
}

double ry_power_least_cap_w(const RyPowerBudget *budget)
{
    double own_w = budget->job->topology->gpu.power_w;
    return budget->uncappable
               ? own_w
               : fmin(RY_CAP_STEP_W * ceil(RY_LEAST_CAP * own_w / RY_CAP_STEP_W), own_w);
}

gboolean ry_power_allows(const RyPowerBudget *budget, RyPowerDraw draw)
{
    return budget->budget_w == 0 ||
           ry_draw_w(draw, ry_power_least_cap_w(budget)) <= budget->budget_w;
}

double ry_power_cap_w(const RyPowerBudget *budget, RyPowerDraw draw)
{
    if (budget->budget_w == 0 || !ry_power_allows(budget, draw) ||
        ry_draw_w(draw, budget->job->topology->gpu.power_w) <= budget->budget_w)
        return 0;
    double most_w = (budget->budget_w / draw.pue - draw.rest_w) / draw.gpus;
    /* The step above is tried first, so that rounding neither loses it nor breaks the budget. */
    double cap_w = RY_CAP_STEP_W * ceil(most_w / RY_CAP_STEP_W);
    return ry_draw_w(draw, cap_w) <= budget->budget_w ? cap_w : cap_w - RY_CAP_STEP_W;
}

double ry_power_clock(const RyPowerBudget *budget, double cap_w)
{
    const RyGpu *gpu = &budget->job->topology->gpu;
    RyGpu capped = *gpu;
    capped.power_share *= cap_w > 0 ? cap_w / gpu->power_w : 1;
    return ry_kernel_clock(&capped, 1) / ry_kernel_clock(gpu, 1);
}
