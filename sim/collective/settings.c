#include "collective/nccl.h"

#include "hardware/gpu.h"

RyNccl ry_nccl_read(const RyScenario *settings)
{
    RyGpu gpu = ry_gpu_read(settings);
    RyNccl nccl = {
        .is_nccl = ry_flag(settings, RY_SOFTWARE_NCCL),
        .has_pat = ry_flag(settings, RY_SOFTWARE_PAT),
        .algorithm = ry_count(settings, RY_COLLECTIVES_ALGORITHM),
        .sm_drag = 1 / gpu.sms,
        .collective_drag = ry_number(settings, RY_SOFTWARE_COLLECTIVE_SMS) / gpu.sms,
        .send_drag = ry_number(settings, RY_SOFTWARE_SEND_SMS) / gpu.sms,
        .deepep_drag = ry_number(settings, RY_SOFTWARE_DEEPEP_SMS) / gpu.sms,
        .hybridep_drag = ry_number(settings, RY_SOFTWARE_HYBRIDEP_SMS) / gpu.sms,
        .hybridep_network_drag = ry_number(settings, RY_SOFTWARE_HYBRIDEP_NETWORK_SMS) / gpu.sms,
        .tree_channel_bandwidth = ry_is_set(settings, RY_GPU_TREE_CHANNEL_BANDWIDTH)
                                      ? ry_number(settings, RY_GPU_TREE_CHANNEL_BANDWIDTH)
                                      : 0,
        .site.nvlink_latency_s = ry_number(settings, RY_NVLINK_LATENCY),
        .site.nvls_latency_s = ry_number(settings, RY_SOFTWARE_NVLS_LATENCY),
        .site.chunk_latency_s = ry_number(settings, RY_SOFTWARE_CHUNK_LATENCY),
        .site.local_latency_ratio =
            gpu.nvlink_latency_ratio * ry_number(settings, RY_SOFTWARE_LOCAL_LATENCY),
        .site.network_latency_ratio = ry_number(settings, RY_SOFTWARE_NETWORK_LATENCY),
        .site.collective_speed = ry_number(settings, RY_SOFTWARE_COLLECTIVE_SPEED),
        .site.ring_efficiency = ry_number(settings, RY_SOFTWARE_RING_EFFICIENCY),
        .site.ring_overlap = ry_number(settings, RY_SOFTWARE_RING_OVERLAP),
        .site.ring_tail = ry_number(settings, RY_SOFTWARE_RING_TAIL),
        .site.tree_efficiency = ry_number(settings, RY_SOFTWARE_TREE_EFFICIENCY),
        .site.nvls_efficiency = gpu.nvls_efficiency,
        .site.exchange_efficiency = ry_number(settings, RY_SOFTWARE_EXCHANGE_EFFICIENCY),
        .site.deepep_efficiency = ry_number(settings, RY_SOFTWARE_DEEPEP_EFFICIENCY),
        .site.send_efficiency = ry_number(settings, RY_SOFTWARE_SEND_EFFICIENCY),
    };
    if (!nccl.is_nccl && gpu.nvls_efficiency > 0)
        nccl.site.nvls_efficiency = 1;
    return nccl;
}

gboolean ry_nccl_check(const RyNccl *nccl, const RyScenario *settings, GError **error)
{
    if (nccl->algorithm == RY_ALGORITHM_NVLS && ry_count(settings, RY_NVLINK_WIRING) != RY_NVSWITCH)
        return ry_refuse_setting(error, settings, RY_COLLECTIVES_ALGORITHM,
                                 "collectives.algorithm=nvls needs an NVSwitch, and there is none "
                                 "with nvlink.wiring=%s; use ring, tree or auto",
                                 ry_text(settings, RY_NVLINK_WIRING));
    return nccl->algorithm != RY_ALGORITHM_NVLS || nccl->site.nvls_efficiency > 0 ||
           ry_refuse_setting(error, settings, RY_COLLECTIVES_ALGORITHM,
                             "collectives.algorithm=nvls needs an NVSwitch that reduces (Hopper or "
                             "later), and %s has none; use ring, tree or auto",
                             ry_text(settings, RY_NODE_GPU));
}
