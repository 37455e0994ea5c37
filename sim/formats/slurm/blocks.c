/* Slurm's blocks as NVLink domains. */
#include "base/commonest.h"
#include "formats/cluster/put.h"
#include "formats/examples.h"
#include "formats/slurm/slurm.h"
#include "hardware/racks.h"

/* A GB200 rack holds 9 or 18 trays, less any that are out of service. */
enum { LEAST_RACK_NODES = 9, MOST_RACK_NODES = 18, TRAY_GPUS = 4 };

/* The size of the block that most nodes are in. */
static guint usual_size(const GPtrArray *members)
{
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < members->len; i++) {
        double size = ((const GPtrArray *)members->pdata[i])->len;
        for (guint n = 0; n < (guint)size; n++)
            g_array_append_val(sizes, size);
    }
    return (guint)ry_commonest(sizes);
}

static guint largest_size(const GPtrArray *members)
{
    guint largest = 0;
    for (guint i = 0; i < members->len; i++)
        largest = MAX(largest, ((const GPtrArray *)members->pdata[i])->len);
    return largest;
}

static void add_rack(RyDiagram *diagram, GArray *racks, const GPtrArray *names)
{
    for (guint n = 0; n < names->len; n++)
        ry_diagram_add_host(diagram, names->pdata[n]);
    g_array_append_val(racks, names->len);
}

/* Groups of leaves are all of one size, so odd blocks go last, where they cannot shift the others.
 */
static void write_racks(RyImport *import, const GArray *units, const GPtrArray *members, guint size)
{
    g_autoptr(RyDiagram) diagram = ry_diagram_new();
    g_autoptr(GArray) racks = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < members->len; i++)
        if (((const GPtrArray *)members->pdata[i])->len == size)
            add_rack(diagram, racks, members->pdata[i]);
    RyExamples odd = {0};
    RyExamples empty = {0};
    for (guint i = 0; i < members->len; i++) {
        const GPtrArray *names = members->pdata[i];
        const RySlurmUnit *unit = &g_array_index(units, RySlurmUnit, i);
        if (names->len == 0)
            ry_examples_add(&empty, "%.60s on line %u", unit->name, unit->line);
        if (names->len == size || names->len == 0)
            continue;
        add_rack(diagram, racks, names);
        ry_examples_add(&odd, "%.60s has %u", unit->name, names->len);
    }
    ry_examples_note(&odd, import,
                     "blocks that do not have %u nodes come last; each is a domain of its own "
                     "size, but they share groups of leaves",
                     size);
    ry_examples_note(&empty, import, "blocks with no node of their own are left out");
    ry_diagram_write_hosts(diagram, import->scenario);
    g_autofree char *list = ry_racks_list(racks);
    if (odd.count > 0)
        ry_put_text(import->scenario, NULL, RY_NVLINK_RACKS, list);
}

gboolean ry_slurm_write_blocks(RyImport *import, const GArray *units, const GPtrArray *members,
                               G_GNUC_UNUSED GError **error)
{
    RyScenario *scenario = import->scenario;
    guint size = usual_size(members);
    guint largest = largest_size(members);
    guint gpus = ry_slurm_node_gpus(import);
    const char *gpu =
        ry_is_given(import->given, RY_NODE_GPU) ? ry_text(import->given, RY_NODE_GPU) : NULL;
    gboolean is_rack = gpu ? g_ascii_strncasecmp(gpu, "gb", 2) == 0
                           : largest >= LEAST_RACK_NODES && size <= MOST_RACK_NODES;
    if (is_rack && (!ry_is_given(import->given, RY_NODE_GPUS) || gpus == TRAY_GPUS)) {
        gpus = TRAY_GPUS;
        ry_put_text(scenario, NULL, RY_NODE_GPU, "gb200");
        ry_put_number(scenario, NULL, RY_NODE_GPUS, gpus);
    }
    ry_put_number(scenario, NULL, RY_NVLINK_DOMAIN, largest * gpus);
    if (!ry_is_given(import->given, RY_NVLINK_DOMAIN))
        ry_import_note(import,
                       "a block of %u nodes is taken as an NVLink domain of %u GPUs; if NVLink "
                       "ends at the node, use --set nvlink.domain=%u",
                       largest, largest * gpus, gpus);
    write_racks(import, units, members, size);
    ry_put_tier(scenario, size);
    ry_put_tier(scenario, 0);
    ry_import_note(import,
                   "blocks say nothing of the network, so assumed a non-blocking one, with a group "
                   "of leaves for each block; change that with --set leaf.oversubscription=2:1");
    return TRUE;
}
