#include "hardware/planes.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/numbers.h"
#include "hardware/clos.h"

guint ry_planes_count_apart(const RyTopology *topology)
{
    gboolean differ = topology->routing != RY_ROUTING_SPRAY;
    const GArray *faults = topology->faults.fabric;
    for (guint i = 0; !differ && i < faults->len; i++) {
        guint plane = RY_NONE;
        g_free(
            ry_planes_split_name(topology, g_array_index(faults, RyFabricFault, i).name, &plane));
        differ = plane != RY_NONE;
    }
    return differ ? topology->planes : 1;
}

static gboolean has_tier_named_plane(const RyTopology *topology)
{
    for (guint t = 0; t < topology->tier_count; t++)
        if (g_ascii_strcasecmp(topology->level_names[t + 1], RY_PLANE_WORD) == 0)
            return TRUE;
    return FALSE;
}

char *ry_planes_split_name(const RyTopology *topology, const char *name, guint *plane)
{
    const char *slash = strrchr(name, '/');
    const char *last = slash ? slash + 1 : name;
    const char *digits = last + MIN(strlen(RY_PLANE_WORD), strlen(last));
    gboolean is_plane = !topology->cabling &&
                        g_ascii_strncasecmp(last, RY_PLANE_WORD, strlen(RY_PLANE_WORD)) == 0 &&
                        strspn(digits, "0123456789") == strlen(digits) &&
                        (slash || !has_tier_named_plane(topology));
    *plane = is_plane ? ry_hostlist_number(last) : RY_NONE;
    if (*plane == RY_NONE)
        return g_strdup(name);
    return g_strndup(name, slash ? (gsize)(slash - name) : 0);
}

static double port_health(const RyNetwork *network, guint port, guint plane)
{
    guint link = ry_network_plane_link(network, port, plane, RY_UP);
    return ry_network_link(network, link)->capacity * network->planes / network->port_rate;
}

gboolean ry_planes_share(const RyNetwork *network, guint from_port, guint to_port, double *shares)
{
    gboolean adapts = network->topology->routing == RY_ROUTING_SPRAY;
    double sum = 0;
    for (guint plane = 0; plane < network->planes; plane++) {
        double health = 1;
        if (adapts || network->has_dead_links) {
            double ports =
                MIN(port_health(network, from_port, plane), port_health(network, to_port, plane));
            health = ry_clos_health(network, from_port, to_port, plane);
            health = MIN(health, ports);
        }
        shares[plane] = adapts ? health : health > 0;
        sum += shares[plane];
    }
    for (guint plane = 0; sum > 0 && plane < network->planes; plane++)
        shares[plane] /= sum;
    return sum > 0;
}
