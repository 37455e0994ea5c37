#include "calibrate/nccl_test_settings.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "formats/gpu_names.h"
#include "scenario/catalogue.h"

enum { NODE_SUPERCHIPS = 4, USUAL_NODE_GPUS = 8 };

/* A test needs some cluster, so this is the bundled one nearest to the GPU's, or NULL where the
 * default's nodes are as near. */
static const char *nearest_topology(const char *gpu)
{
    return g_str_has_prefix(gpu, "a100") ? "dgx-a100"
           : g_str_has_prefix(gpu, "gb") ? "gb200-nvl72"
                                         : NULL;
}

/* Deals the ranks out over the topology's first nodes, by whatever names those have. */
static gboolean spread_over(RyScenario *scenario, guint nodes, const char *origin, GError **error)
{
    g_autoptr(GPtrArray) settings = ry_resolve(scenario, RY_NEED_PLAN, error);
    g_autoptr(RyTopology) topology = settings ? ry_topology_new(settings->pdata[0], error) : NULL;
    if (!topology)
        return FALSE;
    if (topology->node_count && nodes > topology->node_count)
        return ry_refuse(error,
                         "%s: this test ran on %u nodes, but the topology has %u; give the "
                         "topology that it ran on",
                         origin, nodes, topology->node_count);
    g_auto(GStrv) hosts = g_new0(char *, nodes + 1);
    for (guint node = 0; node < nodes; node++)
        hosts[node] = ry_topology_host(topology, node);
    g_autofree char *list = ry_hostlist_compress((const char *const *)hosts, nodes);
    return ry_path_set(scenario, "placement.policy", "interleaved", origin, error) &&
           ry_path_set(scenario, "placement.nodes", list, origin, error);
}

static gboolean chooses_gpu(const RyScenario *given)
{
    return ry_is_set(given, RY_NODE_GPU) || ry_is_set(given, RY_GPU_NAME);
}

static gboolean names_device(const RyNcclTable *table)
{
    return table->device && *table->device;
}

RyScenario *ry_nccl_test_scenario_new(const RyNcclTable *table, const RyScenario *given,
                                      const char *origin, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    const char *gpu = chooses_gpu(given) ? NULL : ry_gpu_names_by_product(table->device);
    if (!gpu && !chooses_gpu(given) && names_device(table)) {
        ry_refuse(
            error,
            "%s: this test ran on '%.60s', which is not a bundled GPU; describe the node with "
            "--topology, or name the GPU that stands for it with --set node.gpu=NAME",
            origin, table->device);
        return NULL;
    }
    const char *topology = gpu ? nearest_topology(gpu) : NULL;
    if ((topology && !ry_path_set(scenario, "topology", topology, origin, error)) ||
        (gpu && !ry_path_set(scenario, "node.gpu", gpu, origin, error)))
        return NULL;
    /* Superchips come at most four to a node, which a log of fewer ranks cannot show. */
    if (gpu && ry_gpu_names_find(gpu)->form == RY_GPU_SUPERCHIP &&
        !ry_path_set_count(scenario, "node.gpus", NODE_SUPERCHIPS, origin, error))
        return NULL;
    if (ry_scenario_count(given, RY_ELEMENT_TIER) > 0 ||
        ry_scenario_count(given, RY_ELEMENT_SWITCH) > 0)
        ry_scenario_remove_all(scenario, RY_ELEMENT_FABRIC);
    ry_scenario_overlay(scenario, given, RY_ELEMENT_SCENARIO);
    ry_scenario_remove_all(scenario, RY_ELEMENT_PLAN);
    guint gpus = table->ranks * table->groups;
    if (!ry_path_set_count(scenario, "plan.gpus", gpus, origin, error))
        return NULL;
    if (table->ranks_per_node == 0 || table->ranks_per_node >= gpus)
        return g_steal_pointer(&scenario);
    /* A test on some of each node's GPUs has only their NICs. */
    guint nodes = (gpus + table->ranks_per_node - 1) / table->ranks_per_node;
    guint node_gpus =
        ry_is_set(scenario, RY_NODE_GPUS) ? ry_count(scenario, RY_NODE_GPUS) : USUAL_NODE_GPUS;
    if (table->ranks_per_node > node_gpus &&
        !ry_path_set_count(scenario, "node.gpus", table->ranks_per_node, origin, error))
        return NULL;
    if (table->ranks_per_node < node_gpus &&
        ry_scenario_count(scenario, RY_ELEMENT_PLACEMENT) == 0 &&
        !spread_over(scenario, nodes, origin, error))
        return NULL;
    return g_steal_pointer(&scenario);
}

static gboolean is_card(const char *gpu)
{
    const RyGpuNames *names = ry_gpu_names_find(gpu);
    return names && names->form == RY_GPU_CARD;
}

double ry_nccl_test_busbw(const RyMeasurement *measurement, const RyNcclTable *table)
{
    return measurement->bytes / measurement->measured_s *
           ry_nccl_tests_bus_factor(table->operation, table->ranks);
}

gboolean ry_nccl_test_check_links(const RyMeasurement *measurement, const RyNcclTable *table,
                                  GError **error)
{
    const RyTopology *topology = measurement->setup->topology;
    double busbw = ry_nccl_test_busbw(measurement, table);
    if (!is_card(topology->gpu.name) || topology->nvlink_wiring != RY_PCIE ||
        measurement->setup->nodes > 1 || busbw <= topology->nvlink_bandwidth)
        return TRUE;
    return ry_refuse(error,
                     "%s: a bus bandwidth of %.0f GB/s is more than the %s of PCIe, so these %s "
                     "cards have NVLink bridges; give a dump of NCCL's as --topology, or --set "
                     "nvlink.wiring=mesh with nvlink.domain and nvlink.bandwidth",
                     measurement->origin, busbw * 1e-9, RY_RATE_TEXT(topology->nvlink_bandwidth),
                     topology->gpu.name);
}

void ry_nccl_test_note_gpu(const RyNcclTable *table, const RyScenario *given, const char *name,
                           GString *notes)
{
    const char *logged = ry_gpu_names_by_product(table->device);
    const char *used = logged && !chooses_gpu(given) ? logged : ry_catalogue_node_gpu(given);
    if (!names_device(table) && !chooses_gpu(given))
        g_string_append_printf(notes,
                               "%s: note: the log does not name its GPU, so assumed %s; change "
                               "that with --set node.gpu=NAME\n",
                               name, used);
    else if (names_device(table) && g_strcmp0(logged, used) != 0)
        g_string_append_printf(notes, "%s: note: the log's '%.60s' is judged as %s, as was given\n",
                               name, table->device, used);
    if (is_card(used) && !ry_is_set(given, RY_NVLINK_WIRING))
        g_string_append_printf(notes,
                               "%s: note: %s is a PCIe card, and a log does not show NVLink "
                               "bridges, so assumed none; a dump of NCCL's as --topology does\n",
                               name, used);
}
