#include "engine/system.h"

RySystem *ry_system_new(guint32 slot_count)
{
    RySystem *system = g_new0(RySystem, 1);
    system->slot_count = slot_count;
    system->jobs = g_array_new(FALSE, FALSE, sizeof(RyEngineJob));
    system->programs = g_ptr_array_new();
    system->ranks = g_array_new(FALSE, FALSE, sizeof(RyRank));
    system->slots = g_array_new(FALSE, FALSE, sizeof(guint32));
    system->groups = g_array_new(FALSE, FALSE, sizeof(RyGroup));
    system->transfers = g_array_new(FALSE, FALSE, sizeof(RyTransfer));
    system->strands = g_array_new(FALSE, FALSE, sizeof(RyStrand));
    system->needs = g_array_new(FALSE, FALSE, sizeof(RyNeed));
    system->uses = g_array_new(FALSE, FALSE, sizeof(RyUse));
    system->links = g_array_new(FALSE, FALSE, sizeof(RyLink));
    return system;
}

void ry_system_free(RySystem *system)
{
    GArray *arrays[] = {system->jobs,   system->ranks,     system->slots,
                        system->groups, system->transfers, system->strands,
                        system->needs,  system->uses,      system->links};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(system->programs);
    g_free(system);
}
