#include "engine/meter.h"

#define FIRST_BIN_S 1e-9

RyMeter *ry_meter_new(const RySystem *system)
{
    RyMeter *meter = g_new0(RyMeter, 1);
    meter->system = system;
    meter->bin_s = FIRST_BIN_S;
    return meter;
}

void ry_meter_free(RyMeter *meter)
{
    g_free(meter);
}

static void widen_bins(RyMeter *meter)
{
    for (gsize bin = 0; bin < RY_METER_BINS; bin++)
        for (guint kind = 0; kind < RY_METER_KINDS; kind++)
            meter->bytes[bin][kind] = bin < RY_METER_BINS / 2 ? meter->bytes[2 * bin][kind] +
                                                                    meter->bytes[2 * bin + 1][kind]
                                                              : 0;
    meter->bin_s *= 2;
}

static void advance(RyMeter *meter, double now_s)
{
    while (now_s >= (RY_METER_BINS - 1) * meter->bin_s)
        widen_bins(meter);
    for (guint bin = (guint)(meter->now_s / meter->bin_s); meter->now_s < now_s; bin++) {
        double until_s = CLAMP((bin + 1) * meter->bin_s, meter->now_s, now_s);
        for (guint kind = 0; kind < RY_METER_KINDS; kind++)
            meter->bytes[bin][kind] += meter->rates[kind] * (until_s - meter->now_s);
        meter->now_s = until_s;
    }
}

void ry_meter_change(RyMeter *meter, double now_s, guint32 strand, double change)
{
    advance(meter, now_s);
    const RyStrand *footprint = ry_system_strand(meter->system, strand);
    for (guint32 u = 0; u < footprint->use_count; u++) {
        const RyUse *use = ry_system_use(meter->system, footprint->first_use + u);
        const RyLink *link = ry_system_link(meter->system, use->link);
        meter->rates[link->kind] += change * use->weight * link->count;
    }
}
