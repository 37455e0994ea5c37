#include "engine/links.h"

RyLinks *ry_links_new(void)
{
    RyLinks *links = g_atomic_rc_box_new0(RyLinks);
    links->descriptions = g_array_new(FALSE, FALSE, sizeof(RyLink));
    links->described_by = g_array_new(FALSE, FALSE, sizeof(guint32));
    return links;
}

RyLinks *ry_links_ref(RyLinks *links)
{
    return g_atomic_rc_box_acquire(links);
}

static void clear(gpointer data)
{
    RyLinks *links = data;
    g_array_unref(links->descriptions);
    g_array_unref(links->described_by);
}

void ry_links_unref(RyLinks *links)
{
    g_atomic_rc_box_release_full(links, clear);
}

void ry_links_add(RyLinks *links, RyLink link, guint32 copies)
{
    g_array_set_size(links->described_by, links->len + copies);
    for (; links->len < links->described_by->len; links->len++)
        g_array_index(links->described_by, guint32, links->len) = links->descriptions->len;
    g_array_append_val(links->descriptions, link);
}

void ry_links_set(RyLinks *links, guint32 index, RyLink link)
{
    g_array_index(links->described_by, guint32, index) = links->descriptions->len;
    g_array_append_val(links->descriptions, link);
}
