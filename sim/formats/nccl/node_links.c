/* A node's NVLinks or xGMI links as a domain, its wiring and its bandwidth. */
#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "formats/cluster/put.h"
#include "formats/examples.h"
#include "formats/nccl/node.h"

enum { AMPERE_CARD = 86, BLACKWELL = 100 };

/* Of one link. Those that no bundled GPU has are in the proportion of NCCL's and RCCL's planning
 * rates, in their src/graph/topo.h. */
static double link_rate(const RyNodeGpu *gpu)
{
    static const struct {
        const char *gcn;
        double rate;
    } XGMI[] = {{"906", 32e9}, {"908", 32e9}, {"90a", 48e9}, {"910", 48e9}, {"950", 76.5e9}};
    if (!gpu->is_amd)
        return gpu->sm >= BLACKWELL ? 50e9 : gpu->sm == AMPERE_CARD ? 15e9 : 25e9;
    for (gsize i = 0; gpu->gcn && i < G_N_ELEMENTS(XGMI); i++)
        if (strstr(gpu->gcn, XGMI[i].gcn))
            return XGMI[i].rate;
    return 64e9;
}

typedef struct {
    guint links; /* that it can use */
    guint peers; /* GPUs that it is linked straight to */
    guint group; /* the least index among the GPUs that direct links join it to */
} Linked;

typedef struct {
    const RyNcclNode *node;
    Linked *gpus;
    gboolean is_partial;        /* the user says that the node has more GPUs than the file */
    const RyNodeGpu *described; /* the first that is, or NULL */
    guint fewest, most;         /* links of a described GPU */
    gboolean has_switch, has_absent;
    gboolean names_peers; /* some link leads to another GPU of the file */
} Wiring;

static void join(Wiring *wiring, guint a, guint b)
{
    guint kept = MIN(wiring->gpus[a].group, wiring->gpus[b].group);
    guint lost = MAX(wiring->gpus[a].group, wiring->gpus[b].group);
    for (guint i = 0; kept != lost && i < wiring->node->gpus->len; i++)
        if (wiring->gpus[i].group == lost)
            wiring->gpus[i].group = kept;
    wiring->names_peers = TRUE;
}

static void count_links(Wiring *wiring, guint links)
{
    wiring->fewest = MIN(wiring->fewest, links);
    wiring->most = MAX(wiring->most, links);
}

/* `places` gives a bus id's index + 1. In a VM a GPU may name itself in place of a hidden peer. */
static void follow_links(Wiring *wiring, GHashTable *places, guint index)
{
    const RyNodeGpu *gpu = ry_nccl_node_gpu(wiring->node, index);
    Linked *linked = &wiring->gpus[index];
    linked->links = gpu->switch_links;
    for (guint i = 0; i < gpu->links->len; i++) {
        const RyNodeLink *link = &g_array_index(gpu->links, RyNodeLink, i);
        g_autofree char *target = g_ascii_strdown(link->target ? link->target : "", -1);
        guint peer = GPOINTER_TO_UINT(g_hash_table_lookup(places, target)) - 1;
        if (peer == RY_NONE && link->target && !wiring->is_partial &&
            g_hash_table_size(places) > 1) {
            wiring->has_absent = TRUE;
            continue;
        }
        linked->links += link->count;
        linked->peers++;
        if (peer != RY_NONE && peer != index && !wiring->is_partial)
            join(wiring, index, peer);
    }
    wiring->described = wiring->described ? wiring->described : gpu;
    count_links(wiring, linked->links);
    wiring->has_switch |= gpu->switch_links > 0;
}

static void find_wiring(Wiring *wiring)
{
    const RyNcclNode *node = wiring->node;
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < node->gpus->len; i++) {
        const char *bus_id = ry_nccl_node_gpu(node, i)->bus_id;
        wiring->gpus[i].group = i;
        if (bus_id)
            g_hash_table_insert(places, g_ascii_strdown(bus_id, -1), GUINT_TO_POINTER(i + 1));
    }
    for (guint i = 0; i < node->gpus->len; i++)
        if (ry_nccl_node_gpu(node, i)->is_described)
            follow_links(wiring, places, i);
    /* A domain's other hosts share its switches, so a fault there is this node's too. */
    for (guint i = 0; wiring->has_switch && i < node->other_gpus->len; i++)
        count_links(wiring, g_array_index(node->other_gpus, RyNodeGpu, i).switch_links);
}

static void add_if_lacking(RyExamples *lacking, const RyNodeGpu *gpu, guint links, guint most)
{
    g_autofree char *label = ry_node_gpu_label(gpu);
    if (gpu->is_described && links < most)
        ry_examples_add(lacking, "%s has %u", label, links);
}

static void note_lost_links(RyImport *import, const Wiring *wiring, double rate)
{
    const RyNcclNode *node = wiring->node;
    RyExamples lacking = {0};
    for (guint i = 0; i < node->gpus->len; i++)
        add_if_lacking(&lacking, ry_nccl_node_gpu(node, i), wiring->gpus[i].links, wiring->most);
    for (guint i = 0; wiring->has_switch && i < node->other_gpus->len; i++) {
        const RyNodeGpu *gpu = &g_array_index(node->other_gpus, RyNodeGpu, i);
        add_if_lacking(&lacking, gpu, gpu->switch_links, wiring->most);
    }
    ry_examples_note(&lacking, import, "GPUs with fewer than the others' %u %s", wiring->most,
                     wiring->described->is_amd ? "xGMI links" : "NVLinks");
    if (lacking.count > 0)
        ry_import_note(import,
                       "a collective waits for its slowest GPU, so every GPU is given the links of "
                       "the worst; for a sound node, import another or use --set "
                       "nvlink.bandwidth=%gGB/s --set nvlink.wiring=%s",
                       wiring->most * rate * 1e-9, wiring->has_switch ? "switch" : "mesh");
}

static void write_without_links(RyImport *import, const Wiring *wiring)
{
    double host = ry_nccl_node_host_rate(wiring->node);
    const char *which = wiring->most > 0 ? "a GPU lacks NVLink" : "the GPUs have no NVLink";
    if (isfinite(host) || wiring->most > 0)
        ry_put_text(import->scenario, NULL, RY_NVLINK_WIRING, "pcie");
    if (isfinite(host)) {
        ry_put_number(import->scenario, NULL, RY_NVLINK_BANDWIDTH, host);
        ry_import_note(import, "%s, so nvlink.bandwidth is that of the links to the host", which);
    } else if (wiring->most > 0) {
        ry_import_note(import, "%s, so they all talk at node.host-bandwidth", which);
    } else {
        ry_put_number(import->scenario, NULL, RY_NVLINK_DOMAIN, 1);
        ry_import_note(import, "%s and no stated PCIe rate, so they talk through their NICs",
                       which);
    }
}

/* The GPUs in each set that direct links join, if all sets are alike; otherwise all `gpus`. */
static guint group_size(const Wiring *wiring, guint peers, guint gpus)
{
    guint count = wiring->node->gpus->len;
    g_autofree guint *sizes = g_new0(guint, count);
    for (guint i = 0; i < count; i++)
        sizes[wiring->gpus[i].group]++;
    for (guint i = 0; wiring->names_peers && i < count; i++)
        if (sizes[i] != 0 && sizes[i] != sizes[0])
            return gpus;
    guint size = wiring->names_peers ? sizes[0] : peers + 1;
    return size > 1 && gpus % size == 0 ? size : gpus;
}

static void write_direct(RyImport *import, const Wiring *wiring, guint gpus)
{
    guint peers = 0;
    for (guint i = 0; i < wiring->node->gpus->len; i++)
        peers = MAX(peers, wiring->gpus[i].peers);
    guint size = group_size(wiring, peers, gpus);
    if (size < gpus) {
        ry_put_number(import->scenario, NULL, RY_NVLINK_DOMAIN, size);
        ry_import_note(import,
                       "links join the GPUs in sets of %u, so the domains are taken to be such "
                       "sets of neighbours, which reach each other through their NICs",
                       size);
    }
    gboolean is_mesh = peers + 1 == size && size <= RY_MAX_MESH_GPUS;
    ry_put_text(import->scenario, NULL, RY_NVLINK_WIRING, is_mesh ? "mesh" : "switch");
    if (!is_mesh)
        ry_import_note(import, "there is no NVSwitch, and not every pair has a link; assumed a GPU "
                               "can use all its links towards any other");
}

/* NCCL joins the files of several hosts only where NVLink joins those. */
static void write_hosts(RyImport *import, const Wiring *wiring, guint gpus)
{
    const RyNcclNode *node = wiring->node;
    guint all = node->gpus->len + node->other_gpus->len;
    if (node->other_gpus->len > 0 && wiring->has_switch && wiring->fewest > 0) {
        guint domain = (guint)MIN(ry_round_up(all, gpus), RY_MAX_GPUS / gpus * gpus);
        ry_put_number(import->scenario, NULL, RY_NVLINK_DOMAIN, domain);
        ry_import_note(import,
                       "the file covers %u GPUs on several hosts, so the node is the first host "
                       "and the domain has %u; if the job had part of a rack, use --set "
                       "nvlink.domain=N",
                       all, domain);
    } else if (node->other_gpus->len > 0) {
        ry_import_note(import, "the file covers several hosts, and the first is read; if NVLink "
                               "joins them, say how many GPUs with --set nvlink.domain=N");
    } else if (wiring->has_switch && ry_nccl_node_gpu(node, 0)->c2c > 0 &&
               !ry_is_given(import->given, RY_NVLINK_DOMAIN)) {
        ry_import_note(import, "a superchip's NVSwitches serve a rack, but the file has one node, "
                               "so the domain ends there; for NVL72, use --set nvlink.domain=72");
    }
}

void ry_nccl_write_nvlink(RyImport *import, const RyNcclNode *node, guint gpus)
{
    g_autofree Linked *linked = g_new0(Linked, node->gpus->len);
    Wiring wiring = {node, linked, gpus > node->gpus->len, .fewest = G_MAXUINT};
    find_wiring(&wiring);
    write_hosts(import, &wiring, gpus);
    if (!wiring.described) {
        ry_import_note(import,
                       "the file lists no NVLinks, so assumed the GPU's own links join the node; "
                       "change that with --set nvlink.bandwidth=RATE or --set nvlink.domain=N");
        return;
    }
    double rate = link_rate(wiring.described);
    if (wiring.has_absent)
        ry_import_note(import, "links to GPUs that the file lacks are left out; a dump has only "
                               "its job's GPUs, so make one with a job on the whole node");
    note_lost_links(import, &wiring, rate);
    if (wiring.fewest == 0) {
        if (gpus > 1)
            write_without_links(import, &wiring);
        return;
    }
    ry_put_number(import->scenario, NULL, RY_NVLINK_BANDWIDTH, wiring.fewest * rate);
    if (wiring.has_switch)
        ry_put_text(import->scenario, NULL, RY_NVLINK_WIRING, "switch");
    else if (gpus > 1)
        write_direct(import, &wiring, gpus);
}
