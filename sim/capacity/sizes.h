/* The sizes worth trying for a job that has no plan.gpus. */
#pragma once

#include "capacity/settings.h"
#include "run/setup.h"

#define RY_OPTIMISM 1.08 /* how much more efficient than its neighbours a size may be */

/* The step between round sizes near `size`, when a doubling is to have `per_doubling` of them. */
static inline guint ry_size_stride(guint size, guint per_doubling)
{
    return MAX((1U << (g_bit_storage(size) - 1)) / per_doubling, 1);
}

static inline gboolean ry_size_suits_nodes(guint gpus, guint gpus_per_node)
{
    return gpus % gpus_per_node == 0 || gpus_per_node % gpus == 0;
}

/* The most GPUs that a job may have. */
typedef struct {
    guint gpus;
    enum { RY_ROOM_ANY, RY_ROOM_CLUSTER, RY_ROOM_BESIDE_SPARES, RY_ROOM_LISTED } limit;
} RySizeRoom;

RySizeRoom ry_sizes_room(const RySizeConstraints *constraints, const RyTopology *topology);

/* Numbers of GPUs (guint), ascending, that are whole nodes or divide one, fit that room, and are
 * tp * cp * pp * dp for degrees that suit the model and the batch. */
GArray *ry_sizes_propose(const RySizeConstraints *constraints, const RySetup *setup);

/* GPUs that would take `seconds` over `tokens` at their peak rate; 0 for timed stages. */
double ry_sizes_at_peak(const RyModel *model, const RyGpu *gpu, double tokens, double seconds);

/* GPUs that the weights and the optimizer's state alone would fill. */
double ry_sizes_to_hold(const RyModel *model, const RyGpu *gpu);
