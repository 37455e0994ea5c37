/* How fast each group of a recorded step moved its bytes, against what the cluster should give. */
#pragma once

#include "base/parallel.h"
#include "recording/recording.h"
#include "run/setup.h"

/* Times and bytes are sums over the group's transfers of known size. */
typedef struct {
    double bus_bytes; /* as nccl-tests counts them for its bus bandwidth */
    double recorded_s;
    double expected_s; /* 0 if the cluster is not known */
    gboolean crosses_domains;
    gboolean is_partial; /* so waiting for its other ranks cannot be told from a slow transfer */
} RyGroupSpeed;

typedef struct {
    RyGroupSpeed *groups; /* as in the recording */
    /* For each transfer, its recorded time less any waiting that this still holds. A batch of sends
     * waits for all its peers, and a rank that was not recorded may be late, so in those groups it
     * is the least that the same message took. */
    double *wire_s;
} RyGroupSpeeds;

/* `setup` has the placed job, or is NULL if the cluster is not known. */
gboolean ry_group_speeds_measure(RyGroupSpeeds *speeds, const RyRecording *recording,
                                 const RySetup *setup, const RyProgress *progress, GError **error);
void ry_group_speeds_clear(RyGroupSpeeds *speeds);

/* A group is slow if it takes this many times as long as expected. The model's error on large
 * collectives is about a quarter of that excess. */
#define RY_SLOW_GROUP 1.2

static inline gboolean ry_group_speed_is_slow(const RyGroupSpeed *speed)
{
    return speed->expected_s > 0 && !speed->is_partial &&
           speed->recorded_s > RY_SLOW_GROUP * speed->expected_s;
}
