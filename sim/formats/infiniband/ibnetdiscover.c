/* An InfiniBand subnet as a topology. */
#include <string.h>

#include "base/commonest.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"
#include "formats/cluster/cabling_notes.h"
#include "formats/cluster/diagram.h"
#include "formats/cluster/put.h"
#include "formats/cluster/regular.h"
#include "formats/examples.h"
#include "formats/infiniband/hosts.h"

typedef struct {
    RyImport *import;
    const RySubnet *subnet;
    GPtrArray *hosts; /* RyHost */
    GArray *switches; /* Switch, in order of name */
    guint *numbers;   /* each device's place among them, or RY_NONE */
    RyDiagram *diagram;
    double nic_bandwidth; /* 0 if the file gives no rate */
} Fabric;

typedef struct {
    char *name;
    guint device;
} Switch;

static void clear_switch(gpointer each)
{
    g_free(((Switch *)each)->name);
}

/* A managed switch is "MF0;NAME:MODEL/U1". Other switches are described only by their model, so
 * many have the same description. */
static char *name_switch(const RyDevice *device)
{
    const char *text = device->description;
    if (!*text || device->copies > 1)
        return g_strconcat(g_str_has_prefix(device->id, "0X") ? "S-" : "", device->id, NULL);
    const char *name = strchr(text, ';');
    if (!name)
        return g_strdup(text);
    /* The chips of a director share its name, and differ in the slot that follows its model. */
    const char *slot = strchr(name, '/');
    gboolean is_chip = slot && strchr(slot + 1, '/');
    return g_strdup_printf("%.*s%s", (int)strcspn(name + 1, ":"), name + 1, is_chip ? slot : "");
}

static int by_name(const void *a, const void *b)
{
    return ry_hostlist_compare(((const Switch *)a)->name, ((const Switch *)b)->name);
}

static void find_switches(Fabric *fabric)
{
    const RySubnet *subnet = fabric->subnet;
    for (guint i = 0; i < subnet->devices->len; i++) {
        fabric->numbers[i] = RY_NONE;
        if (ry_subnet_device(subnet, i)->kind == RY_DEVICE_SWITCH) {
            Switch found = {name_switch(ry_subnet_device(subnet, i)), i};
            g_array_append_val(fabric->switches, found);
        }
    }
    g_array_sort(fabric->switches, by_name);
    for (guint s = 0; s < fabric->switches->len; s++)
        fabric->numbers[g_array_index(fabric->switches, Switch, s).device] = s;
}

/* The switches at a cable's ends, lower first. FALSE unless both are switches. */
static gboolean trunk_ends(const Fabric *fabric, const RySubnetCable *cable, guint *a, guint *b)
{
    *a = MIN(fabric->numbers[cable->devices[0]], fabric->numbers[cable->devices[1]]);
    *b = MAX(fabric->numbers[cable->devices[0]], fabric->numbers[cable->devices[1]]);
    return *b != RY_NONE;
}

/* Leaves are ordered by their first spine, which keeps a pod together whatever their names. */
static void arrange_hosts(Fabric *fabric)
{
    guint count = fabric->switches->len;
    g_autofree guint *places = g_new(guint, count);
    for (guint s = 0; s < count; s++)
        places[s] = count * count + s;
    for (guint i = 0, a = 0, b = 0; i < fabric->subnet->cables->len; i++) {
        if (trunk_ends(fabric, ry_subnet_cable(fabric->subnet, i), &a, &b) && a != b) {
            places[a] = MIN(places[a], b * count + a);
            places[b] = MIN(places[b], a * count + b);
        }
    }
    for (guint h = 0; h < fabric->hosts->len; h++) {
        const RyHost *host = fabric->hosts->pdata[h];
        for (guint nic = 0; nic < host->adapters->len; nic++)
            ry_host_adapter(host, nic)->leaf = fabric->numbers[ry_host_adapter(host, nic)->leaf];
    }
    ry_hosts_arrange(fabric->import, fabric->hosts, places, count);
    for (guint h = 0; h < fabric->hosts->len; h++)
        ry_diagram_add_host(fabric->diagram, ((const RyHost *)fabric->hosts->pdata[h])->name);
    for (guint s = 0; s < count; s++)
        ry_diagram_add_switch(fabric->diagram, g_array_index(fabric->switches, Switch, s).name);
}

static gboolean has_one_leaf(const RyHost *host)
{
    const RyAdapter *first = ry_host_adapter(host, 0);
    for (guint nic = 1; nic < host->adapters->len; nic++)
        if (ry_host_adapter(host, nic)->leaf != first->leaf ||
            ry_host_adapter(host, nic)->bandwidth != first->bandwidth)
            return FALSE;
    return TRUE;
}

/* Call this after the rates are settled, so that every slow cable is counted. */
static void merge_host_cables(const Fabric *fabric)
{
    GArray *wires = fabric->diagram->wires;
    guint kept = 0;
    gboolean is_whole = FALSE;
    for (guint i = 0; i < wires->len; i++) {
        RyWire wire = g_array_index(wires, RyWire, i);
        if (!wire.is_host || wire.nic == 0)
            is_whole = wire.is_host && has_one_leaf(fabric->hosts->pdata[wire.from]);
        if (is_whole && wire.nic > 0)
            continue;
        wire.nic = is_whole ? RY_NONE : wire.nic;
        g_array_index(wires, RyWire, kept++) = wire;
    }
    g_array_set_size(wires, kept);
}

static void draw_cables(Fabric *fabric)
{
    GArray *wires = fabric->diagram->wires;
    for (guint h = 0; h < fabric->hosts->len; h++) {
        const RyHost *host = fabric->hosts->pdata[h];
        for (guint nic = 0; nic < host->adapters->len; nic++) {
            const RyAdapter *adapter = ry_host_adapter(host, nic);
            RyWire wire = {h, adapter->leaf, TRUE, nic, 1, adapter->bandwidth};
            g_array_append_val(wires, wire);
        }
    }
    RyExamples loops = {0};
    guint one_ended = 0;
    for (guint i = 0; i < fabric->subnet->cables->len; i++) {
        const RySubnetCable *cable = ry_subnet_cable(fabric->subnet, i);
        RyWire wire = {.nic = RY_NONE, .count = 1, .bandwidth = cable->bandwidth};
        one_ended += cable->sightings == 1;
        if (!trunk_ends(fabric, cable, &wire.from, &wire.to))
            continue;
        if (wire.from == wire.to)
            ry_examples_add(&loops, "%s port %u", (char *)fabric->diagram->switches->pdata[wire.to],
                            cable->ports[0]);
        else
            g_array_append_val(wires, wire);
    }
    ry_examples_note(&loops, fabric->import, "cables from a switch to itself are left out");
    if (one_ended > 0)
        ry_import_note(fabric->import,
                       "cables that only one end lists are kept (%s); the file may be cut short",
                       RY_COUNT_TEXT(one_ended));
}

/* Settles the rates of either the hosts' cables or those between switches. A cable of no known rate
 * gets the usual one, and one at the NIC's rate need not say so. */
static void settle_rates(Fabric *fabric, gboolean of_hosts)
{
    const RyDiagram *diagram = fabric->diagram;
    RyWire *wires = (RyWire *)diagram->wires->data;
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < diagram->wires->len; i++)
        if (wires[i].is_host == of_hosts && wires[i].bandwidth > 0)
            g_array_append_val(rates, wires[i].bandwidth);
    double usual = ry_commonest(rates);
    fabric->nic_bandwidth = of_hosts ? usual : fabric->nic_bandwidth;
    RyExamples slow = {0};
    guint unknown = 0;
    for (RyWire *wire = wires; wire < wires + diagram->wires->len; wire++) {
        if (wire->is_host != of_hosts)
            continue;
        unknown += wire->bandwidth == 0;
        wire->bandwidth = wire->bandwidth > 0 ? wire->bandwidth : usual;
        if (wire->bandwidth < usual)
            ry_examples_add(
                &slow, "%s to %s at %s",
                (char *)(of_hosts ? diagram->hosts : diagram->switches)->pdata[wire->from],
                (char *)diagram->switches->pdata[wire->to], RY_RATE_TEXT(wire->bandwidth));
        wire->bandwidth = wire->bandwidth == fabric->nic_bandwidth ? 0 : wire->bandwidth;
    }
    const char *which = of_hosts ? "to hosts" : "between switches";
    ry_examples_note(&slow, fabric->import, "cables %s that are slower than the usual %s", which,
                     RY_RATE_TEXT(usual));
    if (unknown > 0)
        ry_import_note(fabric->import, "cables %s that have no known rate (%u) are given %s", which,
                       unknown, usual > 0 ? RY_RATE_TEXT(usual) : "that of node.nic-bandwidth");
}

static void write_node(const Fabric *fabric)
{
    RyImport *import = fabric->import;
    guint nics = ((const RyHost *)fabric->hosts->pdata[0])->adapters->len;
    ry_put_number(import->scenario, NULL, RY_NODE_GPUS,
                  ry_import_given_or(import, RY_NODE_GPUS, nics));
    ry_put_number(import->scenario, NULL, RY_NODE_NICS, nics);
    if (fabric->nic_bandwidth > 0)
        ry_put_number(import->scenario, NULL, RY_NODE_NIC_BANDWIDTH, fabric->nic_bandwidth);
    ry_import_note(
        import, "kept %s host%s of %u adapter%s%s", RY_COUNT_TEXT(fabric->hosts->len),
        ry_plural(fabric->hosts->len), nics, ry_plural(nics),
        ry_is_given(import->given, RY_NODE_GPUS)
            ? ""
            : ", and assumed a GPU for each adapter; change that with --set node.gpus=N");
    if (!ry_is_given(import->given, RY_NODE_GPU))
        ry_import_note(
            import,
            "the file does not name the GPU, so assumed %s; change that with --set node.gpu=NAME",
            ry_setting_spec(RY_NODE_GPU)->fallback);
}

/* Reads the result back as a run will, so that the notes give the same tiers as its report. */
static gboolean read_back(RyImport *import, GError **error)
{
    g_autoptr(RyScenario) settings = ry_scenario_copy(import->scenario);
    ry_element_default_text(ry_scenario_element(settings, RY_ELEMENT_NODE, 0),
                            RY_NODE_NIC_BANDWIDTH,
                            ry_setting_spec(RY_NODE_NIC_BANDWIDTH)->fallback);
    ry_put_number(settings, NULL, RY_NVLINK_DOMAIN, 1);
    RyElement *cable = NULL;
    for (guint i = 0; (cable = ry_scenario_element(settings, RY_ELEMENT_CABLE, i)); i++) {
        ry_element_default(cable, RY_CABLE_COUNT, 1);
        ry_element_default(cable, RY_CABLE_BANDWIDTH, ry_number(settings, RY_NODE_NIC_BANDWIDTH));
    }
    g_autoptr(RyTopology) topology = ry_topology_new(settings, error);
    if (!topology) {
        g_prefix_error(error, "%s: ", import->name);
        return FALSE;
    }
    ry_cabling_notes_add(import, topology);
    ry_regular_as_tiers(import, topology);
    return TRUE;
}

static gboolean read_fabric(RyImport *import, GError **error)
{
    g_autoptr(RySubnet) subnet = ry_subnet_read(import, error);
    g_autoptr(GPtrArray) hosts = subnet ? ry_hosts_find(import, subnet, error) : NULL;
    if (!hosts)
        return FALSE;
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(Switch));
    g_array_set_clear_func(switches, clear_switch);
    g_autofree guint *numbers = g_new(guint, subnet->devices->len);
    g_autoptr(RyDiagram) diagram = ry_diagram_new();
    Fabric fabric = {import, subnet, hosts, switches, numbers, diagram, 0};
    find_switches(&fabric);
    arrange_hosts(&fabric);
    draw_cables(&fabric);
    settle_rates(&fabric, TRUE);
    settle_rates(&fabric, FALSE);
    merge_host_cables(&fabric);
    write_node(&fabric);
    ry_diagram_write_hosts(diagram, import->scenario);
    ry_diagram_write_cables(diagram, import->scenario);
    return read_back(import, error);
}

const RyImporter RY_IMPORT_IBNETDISCOVER = {
    "ibnetdiscover",     "An InfiniBand fabric's cabling, from ibnetdiscover",
    RY_ELEMENT_TOPOLOGY, ry_subnet_recognises,
    read_fabric,         .takes_variables = FALSE};
