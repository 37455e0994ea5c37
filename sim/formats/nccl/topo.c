/* NCCL's topology XML, a full dump or a vendor's hints, as a node. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "formats/cluster/put.h"
#include "formats/examples.h"
#include "formats/gpu_names.h"
#include "formats/nccl/node.h"

#define BUNDLED_GCN "942" /* the MI300X's and the MI325X's architecture */

/* The bundled GPU whose figures serve for one that the file does not identify as bundled. */
static const char *stand_in(const RyNodeGpu *gpu)
{
    return gpu && (gpu->is_amd || gpu->sm > 0) ? ry_gpu_names_nearest(gpu->sm)
                                               : ry_setting_spec(RY_NODE_GPU)->fallback;
}

/* What shows that a GPU with no bundled PCI ID is not bundled at all; NULL if nothing does. */
static char *foreign_mark(const RyNodeGpu *gpu)
{
    if (gpu->pci_id)
        return g_strdup_printf("%.8s", gpu->pci_id);
    if (gpu->gcn && !strstr(gpu->gcn, BUNDLED_GCN))
        return g_strdup_printf("%s%.8s", g_ascii_isdigit(*gpu->gcn) ? "gfx" : "", gpu->gcn);
    if (gpu->sm > 0 && ry_gpu_names_find(stand_in(gpu))->sm != gpu->sm)
        return g_strdup_printf("sm%u", gpu->sm);
    return NULL;
}

/* It gets a name of its own, so that no report calls it by its stand-in's. */
static void write_unknown_gpu(RyImport *import, const RyNodeGpu *gpu, const char *mark)
{
    g_autofree char *id = g_strcanon(g_ascii_strdown(mark, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autofree char *name = g_strconcat("unknown-", id, NULL);
    RyElement *element = ry_put_element(import->scenario, RY_ELEMENT_GPU);
    ry_put_text(import->scenario, element, RY_GPU_NAME, name);
    ry_put_text(import->scenario, element, RY_GPU_LIKE, stand_in(gpu));
    ry_put_text(import->scenario, NULL, RY_NODE_GPU, name);
    ry_import_note(import,
                   "the GPU on line %u, %s, is not a bundled one, so %s has the figures "
                   "of %s, which are not its own; give gpu.bf16, gpu.memory and "
                   "gpu.memory-bandwidth with --set, or choose with --set node.gpu=NAME",
                   gpu->line, id, name, stand_in(gpu));
}

/* `gpu` is NULL if the file has none. */
static void write_gpu(RyImport *import, const RyNodeGpu *gpu)
{
    const char *known = gpu ? ry_gpu_names_by_pci_id(gpu->pci_id) : NULL;
    if (gpu && gpu->c2c > 0)
        ry_put_number(import->scenario, NULL, RY_NODE_HOST_BANDWIDTH, gpu->c2c);
    if (known)
        ry_put_text(import->scenario, NULL, RY_NODE_GPU, known);
    if (known || ry_is_given(import->given, RY_NODE_GPU))
        return;
    g_autofree char *mark = gpu ? foreign_mark(gpu) : NULL;
    if (mark) {
        write_unknown_gpu(import, gpu, mark);
        return;
    }
    gboolean has_generation = gpu && (gpu->is_amd || gpu->sm > 0);
    if (has_generation)
        ry_put_text(import->scenario, NULL, RY_NODE_GPU, stand_in(gpu));
    ry_import_note(import,
                   "the file does not identify a bundled GPU, so assumed %s%s; change that with "
                   "--set node.gpu=NAME",
                   stand_in(gpu), has_generation ? ", of the nearest generation" : "");
}

/* The first with a PCI ID, or else the first; NULL if there is none. */
static const RyNodeGpu *typical_gpu(const RyNcclNode *node)
{
    for (guint i = 0; i < node->gpus->len; i++)
        if (ry_nccl_node_gpu(node, i)->pci_id)
            return ry_nccl_node_gpu(node, i);
    return node->gpus->len > 0 ? ry_nccl_node_gpu(node, 0) : NULL;
}

static void note_odd_gpus(RyImport *import, const RyNcclNode *node, const RyNodeGpu *typical)
{
    double fastest = 0;
    for (guint i = 0; i < node->gpus->len; i++) {
        double rate = ry_node_gpu_host_rate(ry_nccl_node_gpu(node, i));
        fastest = isfinite(rate) ? MAX(fastest, rate) : fastest;
    }
    RyExamples other = {0};
    RyExamples slow = {0};
    for (guint i = 0; i < node->gpus->len; i++) {
        const RyNodeGpu *gpu = ry_nccl_node_gpu(node, i);
        g_autofree char *label = ry_node_gpu_label(gpu);
        if (gpu->pci_id && g_ascii_strcasecmp(gpu->pci_id, typical->pci_id) != 0)
            ry_examples_add(&other, "%s is %.8s", label, gpu->pci_id);
        if (ry_node_gpu_host_rate(gpu) < fastest)
            ry_examples_add(&slow, "%s has %s", label, RY_RATE_TEXT(ry_node_gpu_host_rate(gpu)));
    }
    ry_examples_note(
        &other, import,
        "a node's GPUs are all alike here, so those of another kind count as the first");
    ry_examples_note(&slow, import,
                     "GPUs whose link to the host is slower than the others' %s set the pace",
                     RY_RATE_TEXT(fastest));
}

static gboolean read_node(RyImport *import, GError **error)
{
    g_autoptr(xmlDoc) document = ry_document_parse(import->name, import->text, error);
    const xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
    g_autoptr(RyNcclNode) node = root ? ry_nccl_node_read(import, root, error) : NULL;
    if (!node)
        return FALSE;
    guint gpus = (guint)ry_import_given_or(import, RY_NODE_GPUS, node->gpus->len);
    if (gpus == 0)
        return ry_refuse(error,
                         "%s:%ld: this file marks no device as a GPU; say how many a node has with "
                         "--set node.gpus=N, or import a dump made with NCCL_TOPO_DUMP_FILE",
                         import->name, xmlGetLineNo(root));
    double most = ry_setting_spec(RY_NODE_GPUS)->most;
    if (node->gpus->len > most || node->nics->len > most)
        return ry_refuse(error, "%s:%ld: the node is past the limit of %.0f GPUs or NICs",
                         import->name, xmlGetLineNo(root), most);
    ry_put_number(import->scenario, NULL, RY_NODE_GPUS, gpus);
    write_gpu(import, typical_gpu(node));
    note_odd_gpus(import, node, typical_gpu(node));
    ry_nccl_write_nvlink(import, node, gpus);
    ry_nccl_write_nics(import, node, gpus);
    ry_import_note(import,
                   "the file describes one node, so the fabric is the default, non-blocking one");
    return TRUE;
}

/* Whether the first element, past any comments and declaration, is <system>. */
static gboolean recognises(const char *text)
{
    const char *at = text + strspn(text, " \t\n");
    while (strncmp(at, "<!--", strlen("<!--")) == 0 || strncmp(at, "<?", strlen("<?")) == 0) {
        const char *close = at[1] == '!' ? "-->" : "?>";
        at = strstr(at, close);
        if (!at)
            return FALSE;
        at += strlen(close);
        at += strspn(at, " \t\n");
    }
    return g_ascii_strncasecmp(at, "<system", strlen("<system")) == 0;
}

const RyImporter RY_IMPORT_NCCL_TOPO = {
    "nccl-topo",         "A node's GPUs, NICs and NVLinks, from NCCL's topology XML",
    RY_ELEMENT_TOPOLOGY, recognises,
    read_node,           .takes_variables = FALSE};
