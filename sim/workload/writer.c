#include "workload/writer.h"

void ry_writer_post(RyWriter *writer, RySlot slot, guint lane, RyMessage message)
{
    guint channel = ry_channel_of(slot, lane);
    if (channel >= writer->under_way->len)
        g_array_set_size(writer->under_way, channel + 1);
    g_array_index(writer->under_way, guint, channel)++;
    ry_script_post(writer->script, slot, lane, message);
}

void ry_writer_wait(RyWriter *writer, RySlot slot, guint lane)
{
    guint *under_way = &g_array_index(writer->under_way, guint, ry_channel_of(slot, lane));
    g_assert(*under_way > 0);
    ry_script_wait(writer->script, slot, lane, --*under_way);
}
