#include "capacity/bill.h"

#include "base/numbers.h"
#include "capacity/parts_list.h"
#include "capacity/power.h"

/* An aligned placement may spread a job over more nodes than it fills, and no one else can rent the
 * GPUs that it leaves between its groups. */
static guint held_gpus(const RyTopology *topology, const RyJob *job)
{
    if (job->placement->request.policy != RY_POLICY_ALIGNED)
        return job->plan.gpus;
    g_auto(RyJobNodes) nodes = ry_placement_nodes(job->placement, topology);
    guint whole = nodes.numbers->len * topology->gpus_per_node;
    return whole - job->plan.gpus >= topology->gpus_per_node ? whole : job->plan.gpus;
}

RyBill ry_bill_job(const RySetup *setup, const RyJob *job, const RyDatacenter *datacenter,
                   const RyPrices *prices, double seconds)
{
    RyInventory parts = ry_setup_inventory(setup);
    guint held = held_gpus(setup->topology, job);
    guint gpus_per_node = setup->topology->gpus_per_node;
    guint spare_gpus = ry_datacenter_spares(datacenter) * gpus_per_node;
    /* A cluster that grows has only the job's own nodes. */
    guint cabled = held + (setup->topology->node_count ? spare_gpus : 0);
    double hours = seconds / RY_HOUR_S;
    RyBill bill = {
        .gpu_hours = (held + spare_gpus) * hours,
        .idle_gpus = held - job->plan.gpus,
        .fabric_share = ry_fabric_share(setup->topology, &parts, cabled),
        .fabric_price = ry_parts_list(&parts, setup->topology->nic_bandwidth, prices).price,
    };
    bill.power_w = ry_draw_w(ry_draw_of(setup->topology, &parts, datacenter, job->plan.gpus),
                             setup->topology->gpu.power_w);
    bill.energy_kwh = bill.power_w / RY_KW * hours;
    bill.gpu_cost = bill.gpu_hours * prices->per_gpu_hour;
    bill.fabric_cost = bill.fabric_price * bill.fabric_share * seconds / prices->lifetime_s;
    bill.energy_cost = bill.energy_kwh * prices->per_kwh;
    bill.cost = bill.gpu_cost + bill.fabric_cost + bill.energy_cost;
    return bill;
}

void ry_bill_add(RyBill *bill, const RyBill *other)
{
    bill->gpu_hours += other->gpu_hours;
    bill->idle_gpus += other->idle_gpus;
    bill->fabric_share += other->fabric_share;
    bill->power_w += other->power_w;
    bill->energy_kwh += other->energy_kwh;
    bill->fabric_price = other->fabric_price;
    bill->gpu_cost += other->gpu_cost;
    bill->fabric_cost += other->fabric_cost;
    bill->energy_cost += other->energy_cost;
    bill->cost += other->cost;
}
