#include "capacity/report/parts_report.h"

#include <math.h>

#include "capacity/words.h"

void ry_parts_json(JsonObject *parent, const RyPartsList *list)
{
    JsonObject *parts = ry_json_object(parent, "parts");
    for (const RyItem *item = list->items; item < list->items + RY_ITEM_KINDS; item++) {
        JsonObject *entry = ry_json_object(parts, item->key);
        ry_json_text(entry, "name", item->name);
        ry_json_number(entry, "count", item->count);
        ry_json_number(entry, "each", item->each);
        ry_json_number(entry, "price", item->count * item->each);
    }
}

void ry_parts_text(const RyPartsList *list, guint indent, GString *out)
{
    g_auto(RyTable) table = ry_table_new("lrrr");
    ry_table_add(&table, "to buy\tcount\teach\tprice");
    for (const RyItem *item = list->items; item < list->items + RY_ITEM_KINDS; item++)
        if (item->count > 0)
            ry_table_add(&table, "%s\t%s\t%s\t%s", item->name, RY_COUNT_TEXT(ceil(item->count)),
                         ry_money_text(item->each).text,
                         ry_money_text(item->count * item->each).text);
    ry_table_add(&table, "all\t\t\t%s", ry_money_text(list->price).text);
    ry_table_append(&table, indent, out);
}
