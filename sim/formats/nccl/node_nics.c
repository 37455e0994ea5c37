/* A node's NICs: which of them carry a job's traffic, and how fast. */
#include <math.h>

#include "formats/cluster/put.h"
#include "formats/examples.h"
#include "formats/nccl/node.h"

static int by_rates(const void *a, const void *b)
{
    const RyNodeNic *first = a;
    const RyNodeNic *second = b;
    if (first->wire != second->wire)
        return first->wire > second->wire ? -1 : 1;
    return (first->pcie < second->pcie) - (first->pcie > second->pcie);
}

/* The other NICs serve storage or management, so only the kind with the most bandwidth in all
 * counts. `nics` are sorted. Returns how many are of that kind, from `first` on. */
static guint find_kind(const GArray *nics, guint *first)
{
    const RyNodeNic *all = (const RyNodeNic *)nics->data;
    guint count = 0;
    for (guint start = 0, end = 0; start < nics->len; start = end) {
        while (end < nics->len && all[end].wire == all[start].wire)
            end++;
        if (count == 0 || (end - start) * all[start].wire > count * all[*first].wire) {
            *first = start;
            count = end - start;
        }
    }
    return count;
}

static void note_nics(RyImport *import, const GArray *nics, guint first, guint count)
{
    RyExamples others = {0};
    RyExamples staged = {0};
    for (guint i = 0; i < nics->len; i++) {
        const RyNodeNic *nic = &g_array_index(nics, RyNodeNic, i);
        const char *name = nic->name ? nic->name : "the NIC";
        if (i < first || i >= first + count)
            ry_examples_add(&others, "%.40s on line %u%s%s", name, nic->line,
                            nic->wire > 0 ? " at " : "",
                            nic->wire > 0 ? RY_RATE_TEXT(nic->wire) : "");
        else if (nic->lacks_gpudirect)
            ry_examples_add(&staged, "%.40s on line %u", name, nic->line);
    }
    ry_examples_note(&others, import,
                     "of %u NICs, %u are left out, as of another rate or as not one GPU's share",
                     nics->len, others.count);
    ry_examples_note(&staged, import,
                     "NICs without GPUDirect RDMA are given their full rate, which copies through "
                     "the host may not reach");
}

/* The fastest usual port that a PCIe link can fill. */
static double port_for(double pcie)
{
    double rate = 800000 * RY_MBPS;
    while (rate > pcie)
        rate /= 2;
    return rate;
}

static void write_rate(RyImport *import, double stated, double pcie, gboolean has_nics)
{
    double wire = ry_import_given_or(import, RY_NODE_NIC_BANDWIDTH, stated);
    if (wire > pcie)
        ry_import_note(import, "PCIe holds a NIC of %s to %s%s", RY_RATE_TEXT(wire),
                       RY_RATE_TEXT(pcie),
                       ry_is_given(import->given, RY_NODE_NIC_BANDWIDTH)
                           ? ", but the rate that was set is kept"
                           : "");
    if (wire > 0) {
        ry_put_number(import->scenario, NULL, RY_NODE_NIC_BANDWIDTH, MAX(MIN(wire, pcie), RY_MBPS));
    } else if (isfinite(pcie) && has_nics) {
        ry_put_number(import->scenario, NULL, RY_NODE_NIC_BANDWIDTH, MAX(port_for(pcie), RY_MBPS));
        ry_import_note(import,
                       "the file gives no NIC's rate, so assumed %s, since PCIe allows %s; "
                       "change that with --set node.nic-bandwidth=RATE",
                       RY_RATE_TEXT(port_for(pcie)), RY_RATE_TEXT(pcie));
    } else {
        ry_import_note(import,
                       "the file gives no NIC's rate, so assumed %s; "
                       "change that with --set node.nic-bandwidth=RATE",
                       ry_setting_spec(RY_NODE_NIC_BANDWIDTH)->fallback);
    }
}

void ry_nccl_write_nics(RyImport *import, const RyNcclNode *node, guint gpus)
{
    g_assert(gpus > 0);
    g_autoptr(GArray) nics = g_array_copy(node->nics);
    g_array_sort(nics, by_rates);
    guint first = 0;
    guint found = find_kind(nics, &first);
    guint count = found > gpus ? found / gpus * gpus : found;
    RyNodeNic slowest = {.pcie = INFINITY};
    if (count > 0) {
        slowest = g_array_index(nics, RyNodeNic, first + count - 1);
        ry_put_number(import->scenario, NULL, RY_NODE_NICS, count);
    } else if (!ry_is_given(import->given, RY_NODE_NICS)) {
        ry_import_note(import, "the file identifies no NIC, so assumed one for each GPU; change "
                               "that with --set node.nics=N");
    }
    note_nics(import, nics, first, count);
    double gpu_share = ry_nccl_node_host_rate(node) / MAX((double)count / gpus, 1);
    write_rate(import, slowest.wire, MIN(slowest.pcie, gpu_share), count > 0);
}
