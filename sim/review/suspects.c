#include "review/suspects.h"

#include "base/hostlist.h"
#include "base/numbers.h"

static int by_rank(gconstpointer a, gconstpointer b)
{
    return ry_compare(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static int by_host(gconstpointer a, gconstpointer b)
{
    return ry_hostlist_compare(a, b);
}

RySuspects ry_suspects_new(void)
{
    return (RySuspects){g_tree_new(by_rank), g_tree_new(by_host)};
}

void ry_suspects_clear(RySuspects *suspects)
{
    g_tree_unref(suspects->ranks);
    g_tree_unref(suspects->hosts);
}

void ry_suspects_add(RySuspects *suspects, guint rank, const char *host)
{
    if (rank != RY_NONE)
        g_tree_insert(suspects->ranks, GUINT_TO_POINTER(rank), NULL);
    if (host)
        g_tree_insert(suspects->hosts, (char *)host, NULL);
}

GArray *ry_suspects_ranks(const RySuspects *suspects)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(guint));
    for (GTreeNode *node = g_tree_node_first(suspects->ranks); node;
         node = g_tree_node_next(node)) {
        guint rank = GPOINTER_TO_UINT(g_tree_node_key(node));
        g_array_append_val(ranks, rank);
    }
    return ranks;
}

char *ry_suspects_hosts(const RySuspects *suspects)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(suspects->hosts); node; node = g_tree_node_next(node))
        g_ptr_array_add(names, g_tree_node_key(node));
    return names->len ? ry_hostlist_compress((const char *const *)names->pdata, names->len) : NULL;
}
