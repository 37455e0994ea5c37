#include "capacity/parts_list.h"

RyPartsList ry_parts_list(const RyInventory *inventory, double port_rate, const RyPrices *prices)
{
    double scale = prices->port_rate > 0 ? port_rate / prices->port_rate : 1;
    RyPartsList list = {
        {
            [RY_ITEM_SWITCH] = {"switches", "switches", (double)inventory->switches,
                                scale * prices->per_switch},
            [RY_ITEM_COPPER_CABLE] = {"copper_cables", "copper cables",
                                      (double)inventory->copper_cables, prices->per_cable},
            [RY_ITEM_OPTICAL_CABLE] = {"optical_cables", "optical cables",
                                       (double)(inventory->cables - inventory->copper_cables),
                                       prices->per_cable},
            [RY_ITEM_OPTIC] = {"optics", "optics",
                               (double)(inventory->optics - inventory->long_haul_optics),
                               scale * prices->per_optic},
            [RY_ITEM_LONG_HAUL_OPTIC] = {"long_haul_optics", "long-haul optics",
                                         (double)inventory->long_haul_optics,
                                         scale * prices->per_long_haul_optic},
            [RY_ITEM_LONG_HAUL_KM] = {"long_haul_km", "km of long-haul fibre",
                                      inventory->long_haul_m / 1000, prices->per_fibre_km},
            [RY_ITEM_NIC] = {"nics", "NICs", (double)inventory->nics, scale * prices->per_nic},
        },
        0};
    for (RyItemKind kind = 0; kind < RY_ITEM_KINDS; kind++)
        list.price += list.items[kind].count * list.items[kind].each;
    return list;
}

RyPartsList ry_parts_of(const RySetup *setup, const RyPrices *prices)
{
    RyInventory inventory = ry_setup_inventory(setup);
    return ry_parts_list(&inventory, setup->topology->nic_bandwidth, prices);
}
