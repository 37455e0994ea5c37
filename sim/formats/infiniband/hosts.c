#include "formats/infiniband/hosts.h"

#include <string.h>

#include "base/commonest.h"
#include "base/error.h"
#include "base/hostlist.h"
#include "base/numbers.h"
#include "formats/examples.h"

static void free_host(gpointer data)
{
    RyHost *host = data;
    if (!host)
        return;
    g_free(host->name);
    g_array_unref(host->adapters);
    g_free(host);
}

static RyHost *add_host(GPtrArray *hosts, char *name)
{
    RyHost *host = g_new(RyHost, 1);
    host->name = name;
    host->adapters = g_array_new(FALSE, FALSE, sizeof(RyAdapter));
    g_ptr_array_add(hosts, host);
    return host;
}

/* Whether the first word of a description is one that an adapter has before its host names it. */
static gboolean is_factory_word(const char *word)
{
    static const char *const WORDS[] = {"",      "Mellanox", "NVIDIA",    "QLogic",
                                        "Intel", "(none)",   "localhost", "localhost.localdomain"};
    static const char *const STARTS[] = {"ConnectX", "BlueField", "HCA-", "mlx4_", "mlx5_"};
    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++)
        if (g_ascii_strcasecmp(word, WORDS[i]) == 0)
            return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(STARTS); i++)
        if (g_str_has_prefix(word, STARTS[i]))
            return TRUE;
    return g_str_has_prefix(word, "MT") && strspn(word + 2, "0123456789") >= 4;
}

typedef struct {
    GPtrArray *named, *unnamed; /* RyHost; an unnamed one is a single device */
    GHashTable *by_name, *by_id;
    guint aggregation_nodes;
} Hosts;

static void count_adapter(Hosts *found, const RyDevice *device, RyAdapter adapter)
{
    g_autofree char *folded = g_ascii_strdown(device->description, -1);
    if (strstr(folded, "aggregation node")) {
        found->aggregation_nodes++;
        return;
    }
    g_autofree char *word = g_strndup(device->description, strcspn(device->description, " \t"));
    adapter.label = device->description + strlen(word);
    /* Two of "ubuntu mlx5_0" are on different hosts, which nothing tells apart. */
    gboolean is_shared = *adapter.label && device->copies > 1;
    gboolean is_named = !is_factory_word(word) && !is_shared;
    GHashTable *table = is_named ? found->by_name : found->by_id;
    RyHost *host = g_hash_table_lookup(table, is_named ? word : device->id);
    if (!host) {
        host = add_host(is_named ? found->named : found->unnamed,
                        g_strdup(is_named ? word : device->id));
        g_hash_table_insert(table, host->name, host);
    }
    g_array_append_val(host->adapters, adapter);
}

static void find_hosts(Hosts *found, const RySubnet *subnet)
{
    for (guint i = 0; i < subnet->cables->len; i++) {
        const RySubnetCable *cable = ry_subnet_cable(subnet, i);
        for (guint end = 0; end < 2; end++) {
            const RyDevice *device = ry_subnet_device(subnet, cable->devices[end]);
            guint other = cable->devices[1 - end];
            if (device->kind == RY_DEVICE_ADAPTER &&
                ry_subnet_device(subnet, other)->kind == RY_DEVICE_SWITCH)
                count_adapter(found, device,
                              (RyAdapter){NULL, cable->ports[end], other, cable->bandwidth});
        }
    }
}

static guint commonest_count(const GPtrArray *hosts, guint *adapters)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < hosts->len; i++) {
        double count = ((const RyHost *)hosts->pdata[i])->adapters->len;
        g_array_append_val(counts, count);
        *adapters += (guint)count;
    }
    return (guint)ry_commonest(counts);
}

static int by_label(const void *first, const void *second)
{
    const RyAdapter *a = first;
    const RyAdapter *b = second;
    int order = ry_hostlist_compare(a->label, b->label);
    return order ? order : (int)a->port - (int)b->port;
}

static int by_name(const void *a, const void *b)
{
    return ry_hostlist_compare((*(RyHost *const *)a)->name, (*(RyHost *const *)b)->name);
}

static GPtrArray *keep_alike(RyImport *import, GPtrArray *hosts, guint count)
{
    GPtrArray *kept = g_ptr_array_new_with_free_func(free_host);
    RyExamples short_of = {0};
    RyExamples others = {0};
    g_ptr_array_sort(hosts, by_name);
    for (guint i = 0; i < hosts->len; i++) {
        const RyHost *host = hosts->pdata[i];
        guint own = host->adapters->len;
        if (own == count) {
            g_array_sort(host->adapters, by_label);
            g_ptr_array_add(kept, g_steal_pointer(&hosts->pdata[i]));
        } else {
            ry_examples_add(own < count && 2 * own > count ? &short_of : &others, "%s has %u",
                            host->name, own);
        }
    }
    ry_examples_note(&short_of, import,
                     "hosts that seem to be missing some of their %u cables are left out", count);
    ry_examples_note(&others, import,
                     "hosts with another number of adapters than %u are left out; "
                     "--set node.nics=N keeps those with N instead",
                     count);
    return kept;
}

GPtrArray *ry_hosts_find(RyImport *import, const RySubnet *subnet, GError **error)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(free_host);
    g_autoptr(GPtrArray) unnamed = g_ptr_array_new_with_free_func(free_host);
    g_autoptr(GHashTable) by_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_ids = g_hash_table_new(g_str_hash, g_str_equal);
    Hosts found = {named, unnamed, by_names, by_ids, 0};
    find_hosts(&found, subnet);
    guint with_names = 0;
    guint without = 0;
    guint count = commonest_count(named, &with_names);
    guint count_without = commonest_count(unnamed, &without);
    gboolean by_host = with_names >= without;
    if (found.aggregation_nodes > 0)
        ry_import_note(import, "aggregation nodes are parts of switches, and are left out (%s)",
                       RY_COUNT_TEXT(found.aggregation_nodes));
    if (!by_host)
        ry_import_note(
            import,
            "most adapters do not name their host, so each is taken as a host, under its GUID%s",
            with_names > 0 ? ", and the others are left out" : "");
    else if (without > 0)
        ry_import_note(import, "adapters that do not name their host are left out (%s)",
                       RY_COUNT_TEXT(without));
    guint usual = by_host ? count : count_without;
    count = (guint)ry_import_given_or(import, RY_NODE_NICS, usual);
    g_autoptr(GPtrArray) kept = keep_alike(import, by_host ? named : unnamed, count);
    if (usual == 0)
        ry_refuse(error,
                  "%s: no host is cabled to a switch; expected the whole of ibnetdiscover's output",
                  import->name);
    else if (kept->len == 0)
        ry_refuse(error, "%s: no host has node.nics=%u adapters; most have %u", import->name, count,
                  usual);
    else if (count > ry_setting_spec(RY_NODE_NICS)->most)
        ry_refuse(error, "%s: hosts with %u adapters are past the limit of %.0f", import->name,
                  count, ry_setting_spec(RY_NODE_NICS)->most);
    else
        return g_steal_pointer(&kept);
    return NULL;
}

/* For each leaf, the position that most of its adapters have on their hosts, or RY_NONE. */
static guint *vote_on_rails(const GPtrArray *hosts, guint nics, guint leaves)
{
    guint *rails = g_new(guint, leaves);
    g_autofree guint *totals = g_new0(guint, leaves);
    g_autofree guint *votes = g_new(guint, leaves);
    for (guint leaf = 0; leaf < leaves; leaf++)
        rails[leaf] = RY_NONE;
    for (guint i = 0; i < hosts->len * nics; i++)
        totals[ry_host_adapter(hosts->pdata[i / nics], i % nics)->leaf]++;
    for (guint nic = 0; nic < nics; nic++) {
        memset(votes, 0, leaves * sizeof *votes);
        for (guint h = 0; h < hosts->len; h++) {
            guint leaf = ry_host_adapter(hosts->pdata[h], nic)->leaf;
            if (2 * ++votes[leaf] > totals[leaf])
                rails[leaf] = nic;
        }
    }
    return rails;
}

/* Swaps adapters onto their leaves' rails; a leaf without one takes its first adapter's. Returns
 * whether any moved. */
static gboolean line_up(const RyHost *host, guint *rails)
{
    gboolean moved = FALSE;
    for (guint nic = 0; nic < host->adapters->len;) {
        RyAdapter here = *ry_host_adapter(host, nic);
        guint rail = rails[here.leaf];
        if (rail == RY_NONE || rails[ry_host_adapter(host, rail)->leaf] == rail) {
            nic++;
            continue;
        }
        *ry_host_adapter(host, nic) = *ry_host_adapter(host, rail);
        *ry_host_adapter(host, rail) = here;
        moved = TRUE;
    }
    for (guint nic = 0; nic < host->adapters->len; nic++)
        if (rails[ry_host_adapter(host, nic)->leaf] == RY_NONE)
            rails[ry_host_adapter(host, nic)->leaf] = nic;
    return moved;
}

static int by_leaves(const void *first, const void *second, void *data)
{
    const guint *places = data;
    const RyHost *a = *(RyHost *const *)first;
    const RyHost *b = *(RyHost *const *)second;
    for (guint nic = 0; nic < a->adapters->len; nic++) {
        guint own = places[ry_host_adapter(a, nic)->leaf];
        guint other = places[ry_host_adapter(b, nic)->leaf];
        if (own != other)
            return own < other ? -1 : 1;
    }
    return by_name(first, second);
}

void ry_hosts_arrange(RyImport *import, GPtrArray *hosts, const guint *places, guint leaves)
{
    guint nics = ((const RyHost *)hosts->pdata[0])->adapters->len;
    g_autofree guint *rails = vote_on_rails(hosts, nics, leaves);
    RyExamples moved = {0};
    for (guint h = 0; h < hosts->len; h++)
        if (line_up(hosts->pdata[h], rails))
            ry_examples_add(&moved, "%s", ((const RyHost *)hosts->pdata[h])->name);
    ry_examples_note(&moved, import,
                     "hosts whose adapters, in order of name, are not on the usual rails have them "
                     "renumbered to line up; check their cabling");
    g_ptr_array_sort_with_data(hosts, by_leaves, (gpointer)places);
}
