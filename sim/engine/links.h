/* Directed links. A cluster has millions of them and a handful of sorts, so alike ones share a
 * description. */
#pragma once

#include <glib.h>

typedef struct {
    double capacity;        /* bytes/s */
    float contended_above;  /* with more connections than this, ... */
    float contended_factor; /* ... only this share of the capacity is delivered */
    guint32 count;          /* that it stands for: 1 until the system is folded */
    guint32 kind;           /* links of different kinds are never folded together */
} RyLink;

typedef struct {
    guint32 len;
    GArray *descriptions; /* RyLink */
    GArray *described_by; /* guint32, for each link */
} RyLinks;

/* Counted by reference. */
RyLinks *ry_links_new(void);
RyLinks *ry_links_ref(RyLinks *links);
void ry_links_unref(RyLinks *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyLinks, ry_links_unref)

/* Appends `copies` links like this one. */
void ry_links_add(RyLinks *links, RyLink link, guint32 copies);

/* Changes that link alone. */
void ry_links_set(RyLinks *links, guint32 index, RyLink link);

/* Good until the links next change. */
static inline const RyLink *ry_links_at(const RyLinks *links, guint32 index)
{
    return &g_array_index(links->descriptions, RyLink,
                          g_array_index(links->described_by, guint32, index));
}
