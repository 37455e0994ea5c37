#include "engine/system.h"

RySystem *ry_system_new(guint32 slot_count)
{
    RySystem *system = g_new0(RySystem, 1);
    system->jobs = g_array_new(FALSE, FALSE, sizeof(RyEngineJob));
    system->programs = g_ptr_array_new();
    system->ranks = g_array_new(FALSE, FALSE, sizeof(RyRank));
    system->slots = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint32 slot = 0; slot < slot_count; slot++)
        g_ptr_array_add(system->slots, g_array_new(FALSE, FALSE, sizeof(guint32)));
    system->groups = g_array_new(FALSE, FALSE, sizeof(RyGroup));
    system->transfers = g_array_new(FALSE, FALSE, sizeof(RyTransfer));
    system->strands = g_array_new(FALSE, FALSE, sizeof(RyStrand));
    system->needs = g_array_new(FALSE, FALSE, sizeof(RyNeed));
    system->uses = g_array_new(FALSE, FALSE, sizeof(RyUse));
    system->links = ry_links_new();
    system->link_origins = g_array_new(FALSE, FALSE, sizeof(guint32));
    return system;
}

void ry_system_free(RySystem *system)
{
    GArray *arrays[] = {system->jobs,    system->ranks, system->groups, system->transfers,
                        system->strands, system->needs, system->uses,   system->link_origins};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(system->programs);
    g_ptr_array_unref(system->slots);
    ry_links_unref(system->links);
    g_free(system);
}

void ry_system_set_slot(RySystem *system, guint32 rank, guint32 slot, guint32 group)
{
    GArray *groups = system->slots->pdata[slot];
    if (rank >= groups->len) {
        guint32 known = groups->len;
        g_array_set_size(groups, system->ranks->len);
        for (; known < groups->len; known++)
            g_array_index(groups, guint32, known) = RY_NONE;
    }
    g_array_index(groups, guint32, rank) = group;
}
