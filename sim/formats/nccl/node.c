#include "formats/nccl/node.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "formats/examples.h"
#include "formats/gpu_names.h"

#define NVIDIA "0x10de"
#define AMD "0x1002"

enum {
    USUAL_LANES = 16,
    MOST_LANES = 128, /* NCCL adds up the lanes of NICs that it merges; 255 means unknown */
    DEFAULT_NET_MBPS = 10000,
    MOST_LINKS = 1024
};

/* What NCCL's and RCCL's src/graph/xml.cc and topo.cc write. `numbers` are read, and `others` are
 * either read or have no bearing on a rate. */
static const struct {
    const char *name, *parents, *numbers, *others;
} ELEMENTS[] = {
    {"system", "", "", "version"},
    {"cpu", "system", "", "host_hash numaid affinity arch vendor familyid modelid"},
    {"pci", "system cpu pci", "link_width",
     "busid class vendor device subsystem_vendor subsystem_device link_speed"},
    {"pcilink", "pci", "", "target"},
    {"gpu", "pci", "sm", "dev rank gdr gcn arch mlopart keep"},
    {"nvlink", "gpu", "count", "target tclass"},
    {"xgmi", "gpu", "count", "target tclass"},
    {"c2c", "gpu", "bw count", ""},
    {"nic", "system cpu pci", "", ""},
    {"net", "nic", "speed net gdr", "name dev port guid maxconn latency coll gin rma rail keep"},
};

typedef struct {
    RyNcclNode *node;
    const char *host; /* the first host_hash */
    guint unclassed;
    RyExamples unread, foreign, unrated;
} Reader;

static gboolean is(const xmlNode *element, const char *name)
{
    return element->type == XML_ELEMENT_NODE &&
           g_ascii_strcasecmp((const char *)element->name, name) == 0;
}

static const xmlNode *child(const xmlNode *element, const char *name)
{
    const xmlNode *found = element->children;
    while (found && !is(found, name))
        found = found->next;
    return found;
}

static guint line_of(const xmlNode *element)
{
    return (guint)xmlGetLineNo(element);
}

static gboolean lists(const char *words, const xmlChar *name)
{
    g_auto(GStrv) each = g_strsplit(words, " ", -1);
    g_autofree char *lower = g_ascii_strdown((const char *)name, -1);
    return g_strv_contains((const char *const *)each, lower);
}

/* NCCL leaves a value empty where the kernel gives none. */
static gboolean is_whole_or_empty(const char *text)
{
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    return value == floor(value) && isfinite(value) && !end[strspn(end, " ")];
}

/* Recurses as deep as the document, which its parser bounds. */
static gboolean check_words(Reader *reader, const char *file, const xmlNode *element,
                            gboolean is_root, GError **error)
{
    gsize row = 0;
    while (row < G_N_ELEMENTS(ELEMENTS) && !is(element, ELEMENTS[row].name))
        row++;
    if (row == G_N_ELEMENTS(ELEMENTS) ||
        !(is_root || lists(ELEMENTS[row].parents, element->parent->name))) {
        ry_examples_add(&reader->unread, "<%.40s> on line %u", element->name, line_of(element));
        return TRUE;
    }
    for (const xmlAttr *each = element->properties; each; each = each->next) {
        gboolean is_number = lists(ELEMENTS[row].numbers, each->name);
        if (is_number && !is_whole_or_empty(ry_document_value(each)))
            return ry_refuse(error, "%s:%u: %s is '%.40s'; expected a whole number with no unit",
                             file, line_of(element), each->name, ry_document_value(each));
        if (!is_number && !lists(ELEMENTS[row].others, each->name))
            ry_examples_add(&reader->unread, "%.40s on line %u", each->name, line_of(element));
    }
    for (const xmlNode *each = element->children; each; each = each->next)
        if (each->type == XML_ELEMENT_NODE && !check_words(reader, file, each, FALSE, error))
            return FALSE;
    return TRUE;
}

/* The number that starts an attribute, if it is from 0 to `most`; otherwise 0. */
static double number(const xmlNode *element, const char *name, double most)
{
    const char *text = ry_document_attribute(element, name);
    double value = text ? g_ascii_strtod(text, NULL) : 0;
    return value > 0 && value <= most ? value : 0;
}

static gboolean starts(const xmlNode *element, const char *name, const char *start)
{
    const char *text = ry_document_attribute(element, name);
    return text && g_ascii_strncasecmp(text + strspn(text, " "), start, strlen(start)) == 0;
}

/* NULL if it is absent or empty. */
static const char *text_of(const xmlNode *element, const char *name)
{
    const char *text = ry_document_attribute(element, name);
    return text && *text ? text : NULL;
}

/* AMD's newer GPUs have the class of processing accelerators. */
static gboolean has_gpu_class(const xmlNode *element, const char *name)
{
    return starts(element, name, "0x03") || starts(element, name, "0x12");
}

/* What a link carries after its line code; infinite if the file gives no speed. */
static double pcie_rate(const xmlNode *pci)
{
    double gigatransfers = number(pci, "link_speed", 256);
    double lanes = number(pci, "link_width", MOST_LANES);
    if (gigatransfers < 1)
        return INFINITY;
    double code = gigatransfers < 8 ? 8.0 / 10 : 128.0 / 130;
    return floor((lanes > 0 ? lanes : USUAL_LANES) * gigatransfers * code) * 1000 * RY_MBPS;
}

/* As in NCCL, a link leads to a switch unless its class is a GPU's or a POWER9's. */
static void add_link(RyNodeGpu *gpu, const xmlNode *element)
{
    RyNodeLink link = {text_of(element, "target"), (guint)number(element, "count", MOST_LINKS)};
    if (link.count == 0 || starts(element, "tclass", "0x068001"))
        return;
    if (!is(element, "xgmi") && !has_gpu_class(element, "tclass"))
        gpu->switch_links = MIN(gpu->switch_links + link.count, MOST_LINKS);
    else if (gpu->links->len < MOST_LINKS)
        g_array_append_val(gpu->links, link);
}

static void add_gpu(GArray *gpus, const xmlNode *pci, double pcie)
{
    const xmlNode *element = child(pci, "gpu");
    RyNodeGpu gpu = {.bus_id = text_of(pci, "busid"),
                     .pci_id = text_of(pci, "device"),
                     .gcn = element ? text_of(element, "gcn") : NULL,
                     .line = line_of(pci),
                     .is_described = element != NULL,
                     .pcie = pcie,
                     .links = g_array_new(FALSE, FALSE, sizeof(RyNodeLink))};
    gpu.is_amd = gpu.gcn || starts(pci, "vendor", AMD) || (element && child(element, "xgmi"));
    /* RCCL keeps the number of compute units in sm. */
    gpu.sm = element && !gpu.is_amd ? (guint)number(element, "sm", 1e4) : 0;
    for (const xmlNode *each = element ? element->children : NULL; each; each = each->next) {
        if (is(each, "nvlink") || is(each, "xgmi"))
            add_link(&gpu, each);
        else if (is(each, "c2c")) /* in MB/s */
            gpu.c2c = number(each, "count", MOST_LINKS) * number(each, "bw", 1e6) * 1e6;
    }
    g_array_append_val(gpus, gpu);
}

/* The ports of one card share its PCIe link. NCCL marks with net="0" an entry that is no port: one
 * that it has merged into another, or that serves only another plugin. */
static void add_nics(Reader *reader, const xmlNode *card, const xmlNode *nic, double pcie)
{
    GArray *nics = reader->node->nics;
    guint first = nics->len;
    for (const xmlNode *net = nic ? nic->children : NULL; net; net = net->next) {
        if (!is(net, "net") || starts(net, "net", "0"))
            continue;
        double mbps = number(net, "speed", 1e8);
        if (mbps == 0)
            ry_examples_add(&reader->unrated, "line %u", line_of(net));
        RyNodeNic added = {text_of(net, "name"), line_of(net),
                           (mbps > 0 ? mbps : DEFAULT_NET_MBPS) * RY_MBPS, pcie,
                           starts(net, "gdr", "0")};
        g_array_append_val(nics, added);
    }
    if (!nic || !child(nic, "net"))
        g_array_append_vals(nics, &(RyNodeNic){text_of(card, "busid"), line_of(card), .pcie = pcie},
                            1);
    for (guint i = first; i < nics->len; i++)
        g_array_index(nics, RyNodeNic, i).pcie /= nics->len - first;
}

static void add_device(Reader *reader, const xmlNode *pci, double pcie)
{
    gboolean makes_gpus =
        !text_of(pci, "vendor") || starts(pci, "vendor", NVIDIA) || starts(pci, "vendor", AMD);
    if (child(pci, "gpu") || (has_gpu_class(pci, "class") && makes_gpus))
        add_gpu(reader->node->gpus, pci, pcie);
    else if (child(pci, "nic") || starts(pci, "class", "0x02"))
        add_nics(reader, pci, child(pci, "nic"), pcie);
    else if (child(pci, "pci") || starts(pci, "class", "0x06")) /* a bridge or an NVSwitch */
        return;
    else if (text_of(pci, "class"))
        ry_examples_add(&reader->foreign, "line %u", line_of(pci));
    else
        reader->unclassed++;
}

static void add_other_gpus(RyNcclNode *node, const xmlNode *parent)
{
    if (is(parent, "pci") && child(parent, "gpu"))
        add_gpu(node->other_gpus, parent, INFINITY);
    for (const xmlNode *each = parent->children; each; each = each->next)
        if (is(each, "pci"))
            add_other_gpus(node, each);
}

static void walk(Reader *reader, const xmlNode *parent, double pcie)
{
    for (const xmlNode *each = parent->children; each; each = each->next) {
        if (is(each, "cpu")) {
            const char *host = ry_document_attribute(each, "host_hash");
            reader->host = reader->host ? reader->host : host;
            if (host && strcmp(host, reader->host) != 0)
                add_other_gpus(reader->node, each);
            else
                walk(reader, each, pcie);
        } else if (is(each, "nic") && !is(parent, "pci")) {
            add_nics(reader, each, each, pcie);
        } else if (is(each, "pci")) {
            add_device(reader, each, MIN(pcie, pcie_rate(each)));
            walk(reader, each, MIN(pcie, pcie_rate(each)));
        }
    }
}

static void clear_gpu(gpointer gpu)
{
    g_array_unref(((RyNodeGpu *)gpu)->links);
}

RyNcclNode *ry_nccl_node_read(RyImport *import, const xmlNode *root, GError **error)
{
    if (!is(root, "system")) {
        ry_refuse(error,
                  "%s:%u: the root is <%.60s>; expected <system>, as NCCL_TOPO_DUMP_FILE has",
                  import->name, line_of(root), (const char *)root->name);
        return NULL;
    }
    Reader reader = {0};
    if (!check_words(&reader, import->name, root, TRUE, error))
        return NULL;
    reader.node = g_new(RyNcclNode, 1);
    *reader.node = (RyNcclNode){g_array_new(FALSE, FALSE, sizeof(RyNodeGpu)),
                                g_array_new(FALSE, FALSE, sizeof(RyNodeNic)),
                                g_array_new(FALSE, FALSE, sizeof(RyNodeGpu))};
    g_array_set_clear_func(reader.node->gpus, clear_gpu);
    g_array_set_clear_func(reader.node->other_gpus, clear_gpu);
    walk(&reader, root, INFINITY);
    ry_examples_note(&reader.unread, import, "unknown elements and attributes are left out");
    ry_examples_note(&reader.foreign, import, "devices that are neither GPU nor NIC are left out");
    ry_examples_note(&reader.unrated, import, "ports with no speed have NCCL's default of %d Gb/s",
                     DEFAULT_NET_MBPS / 1000);
    if (reader.unclassed > 0)
        ry_import_note(
            import,
            "devices without a class are left out (%u); if they are NICs, use --set node.nics=%u",
            reader.unclassed, reader.unclassed);
    return reader.node;
}

void ry_nccl_node_free(RyNcclNode *node)
{
    g_array_unref(node->gpus);
    g_array_unref(node->nics);
    g_array_unref(node->other_gpus);
    g_free(node);
}

char *ry_node_gpu_label(const RyNodeGpu *gpu)
{
    return g_strdup_printf("%.40s on line %u", gpu->bus_id ? gpu->bus_id : "the GPU", gpu->line);
}

/* A superchip's own PCIe link is a token one, also where an older NCCL lists no C2C. */
double ry_node_gpu_host_rate(const RyNodeGpu *gpu)
{
    const RyGpuNames *names = ry_gpu_names_find(ry_gpu_names_by_pci_id(gpu->pci_id));
    if (gpu->c2c > 0)
        return gpu->c2c;
    return names && names->form == RY_GPU_SUPERCHIP ? (double)INFINITY : gpu->pcie;
}

double ry_nccl_node_host_rate(const RyNcclNode *node)
{
    double least = INFINITY;
    for (guint i = 0; i < node->gpus->len; i++)
        least = MIN(least, ry_node_gpu_host_rate(ry_nccl_node_gpu(node, i)));
    return least;
}
