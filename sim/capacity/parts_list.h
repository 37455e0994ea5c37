/* What a fabric costs to buy, item by item. Money is in the currency of the prices. */
#pragma once

#include "capacity/settings.h"
#include "hardware/inventory.h"

typedef enum {
    RY_ITEM_SWITCH,
    RY_ITEM_COPPER_CABLE,
    RY_ITEM_OPTICAL_CABLE,
    RY_ITEM_OPTIC,
    RY_ITEM_LONG_HAUL_OPTIC,
    RY_ITEM_LONG_HAUL_KM,
    RY_ITEM_NIC,
    RY_ITEM_KINDS
} RyItemKind;

typedef struct {
    const char *key, *name; /* in JSON, and for people */
    double count, each;
} RyItem;

typedef struct {
    RyItem items[RY_ITEM_KINDS];
    double price;
} RyPartsList;

/* `port_rate` is that of the cluster's NICs. */
RyPartsList ry_parts_list(const RyInventory *inventory, double port_rate, const RyPrices *prices);

/* The same for a setup's fabric. */
RyPartsList ry_parts_of(const RySetup *setup, const RyPrices *prices);
