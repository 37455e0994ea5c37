#include "capacity/settings.h"

#include "base/error.h"
#include "base/numbers.h"
#include "run/settings.h"

RyDatacenter ry_datacenter_read(const RyScenario *settings)
{
    RyDatacenter datacenter = {
        .gpu_mtbf_s = ry_number(settings, RY_OPERATIONS_GPU_MTBF),
        .repair_s = ry_number(settings, RY_OPERATIONS_REPAIR_TIME),
        .spares = ry_is_set(settings, RY_OPERATIONS_SPARES)
                      ? ry_count(settings, RY_OPERATIONS_SPARES)
                      : RY_NONE,
        .checkpoint_s = ry_number(settings, RY_OPERATIONS_CHECKPOINT_TIME),
        .checkpoint_interval_s = ry_number(settings, RY_OPERATIONS_CHECKPOINT_INTERVAL),
        .restart_s = ry_number(settings, RY_OPERATIONS_RESTART_TIME),
        .rendezvous_s = ry_number(settings, RY_OPERATIONS_RENDEZVOUS_TIME),
        .rendezvous_per_gpu_s = ry_number(settings, RY_OPERATIONS_RENDEZVOUS_PER_GPU),
        .host_power_w = ry_number(settings, RY_OPERATIONS_HOST_POWER),
        .switch_power_w = ry_number(settings, RY_OPERATIONS_SWITCH_POWER),
        .optic_power_w = ry_number(settings, RY_OPERATIONS_OPTIC_POWER),
        .pue = ry_number(settings, RY_OPERATIONS_PUE),
    };
    RySetting first = ry_setting_first(RY_ELEMENT_OPERATIONS);
    for (RySetting s = first; s < ry_setting_first(RY_ELEMENT_OPERATIONS + 1); s++)
        if (ry_value(settings, s)->source == RY_FROM_DEFAULT)
            datacenter.defaults |= 1U << (s - first);
    return datacenter;
}

RyPrices ry_prices_read(const RyScenario *settings)
{
    gboolean is_of_gpu_kind = ry_is_set(settings, RY_GPU_PRICE);
    RyPrices prices = {
        .per_gpu_hour = ry_number(settings, is_of_gpu_kind ? RY_GPU_PRICE : RY_PRICES_GPU_HOUR),
        .per_switch = ry_number(settings, RY_PRICES_SWITCH),
        .per_cable = ry_number(settings, RY_PRICES_CABLE),
        .per_optic = ry_number(settings, RY_PRICES_OPTIC),
        .per_long_haul_optic = ry_number(settings, RY_PRICES_LONG_HAUL_OPTIC),
        .per_fibre_km = ry_number(settings, RY_PRICES_FIBRE_KM),
        .per_nic = ry_number(settings, RY_PRICES_NIC),
        .port_rate = ry_number(settings, RY_PRICES_PORT_RATE),
        .per_kwh = ry_number(settings, RY_PRICES_KWH),
        .lifetime_s = ry_number(settings, RY_PRICES_LIFETIME),
        .is_illustrative = !is_of_gpu_kind,
        .is_of_gpu_kind = is_of_gpu_kind,
    };
    for (RySetting s = RY_PRICES_GPU_HOUR; s <= RY_PRICES_KWH; s++)
        prices.is_illustrative &= !ry_is_given(settings, s);
    return prices;
}

gboolean ry_prices_check_gpu(const RyScenario *scenario, const RyScenario *settings, GError **error)
{
    if (ry_is_set(settings, RY_GPU_PRICE) || ry_is_given(settings, RY_PRICES_GPU_HOUR))
        return TRUE;
    const char *used = ry_text(settings, RY_NODE_GPU);
    const RyElement *gpu = NULL;
    for (guint i = 0; (gpu = ry_scenario_element(scenario, RY_ELEMENT_GPU, i)); i++) {
        const RyValue *price = ry_element_value(gpu, RY_GPU_PRICE);
        if (price->source != RY_UNSET)
            return ry_refuse_value(error, price,
                                   "%s has a price, but the nodes' %s has none; give "
                                   "gpu[%s].price, or prices.gpu-hour for every other kind",
                                   ry_element_value(gpu, RY_GPU_NAME)->text, used, used);
    }
    return TRUE;
}

gboolean ry_power_is_fixed(const RyJob *job)
{
    gboolean defines = ry_job_gave(job, RY_GPU_BF16) && job->topology->gpu.power_share == 1 &&
                       !ry_job_typed(job, 0, RY_GPU_POWER);
    return ry_job_gave(job, RY_GPU_POWER) && !defines;
}

void ry_power_add_cap(const RyJob *job, double cap_w, RyCases *cases)
{
    ry_cases_set(cases, "gpu.power", ry_units_exact(RY_UNIT_POWER, cap_w).text);
    /* Beside these two, a power would be taken for the GPU's rating. */
    if (ry_job_gave(job, RY_GPU_SUSTAINED_CLOCK) || ry_job_gave(job, RY_GPU_BF16))
        ry_cases_set(
            cases, "gpu.rated-power",
            ry_units_exact(RY_UNIT_POWER, ry_number(job->settings, RY_GPU_RATED_POWER)).text);
}

gboolean ry_scenario_is_fleet(const RyScenario *scenario)
{
    return ry_scenario_count(scenario, RY_ELEMENT_JOB) > 0;
}

RySizeConstraints ry_size_constraints_read(const RyScenario *scenario)
{
    RySizeConstraints constraints = {
        .gpus = ry_count(scenario, RY_PLAN_GPUS),
        .tp = ry_count(scenario, RY_PLAN_TP),
        .cp = ry_count(scenario, RY_PLAN_CP),
        .pp = ry_count(scenario, RY_PLAN_PP),
        .ep = ry_count(scenario, RY_PLAN_EP),
        .spares = ry_count(scenario, RY_OPERATIONS_SPARES),
        .nodes = ry_text(scenario, RY_PLACEMENT_NODES),
    };
    /* A later plan.microbatches replaces the batch with one that grows with the job. */
    const RyValue *batch = ry_value(scenario, RY_TRAINING_GLOBAL_BATCH);
    if (ry_value(scenario, RY_PLAN_MICROBATCHES)->order <= batch->order)
        constraints.microbatches =
            ry_ceil_div((guint64)batch->number, MAX(ry_count(scenario, RY_PLAN_MICRO_BATCH), 1));
    return constraints;
}
