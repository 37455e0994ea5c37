/* The words of a step: what a GPU and its host do, one action after another.
 *
 * Kernels are serial. A posted transfer runs beside them, once every member of its group has posted
 * it and the one before it on its lane has ended. A wait names its transfer by counting back from
 * the lane's latest, so a run of actions means the same wherever it stands in a step. */
#pragma once

#include "step/groups.h"
#include "step/message.h"

/* The parts of a model that are kept apart: the experts' kernels scale with each rank's load of
 * tokens, and their weights are reduced in groups of their own. */
typedef enum { RY_DENSE, RY_EXPERTS, RY_PARTS } RyPart;

typedef enum {
    RY_MEMORY_WEIGHTS,
    RY_MEMORY_GRADIENTS,
    RY_MEMORY_OPTIMIZER,
    RY_MEMORY_ACTIVATIONS,
    RY_MEMORY_OTHER, /* what a running block needs, weight copies and gather buffers */
    RY_MEMORY_USES,
} RyMemoryUse;

/* CUDA graphs replay fixed addresses, so they share a pool that lends nothing to other work. */
typedef enum { RY_POOL_EAGER, RY_POOL_GRAPHS, RY_POOLS } RyPool;

typedef enum {
    RY_DO_KERNEL,
    RY_DO_POST,
    RY_DO_WAIT,
    RY_DO_SYNC, /* the host, which launches kernels ahead of the GPU, waits for it */
    RY_DO_ALLOCATE,
    RY_DO_FREE,
    RY_DO_CALL, /* all the actions of another segment */
    /* Marks take no time. They say where transfers of weights and gradients may be put. */
    RY_MARK_WEIGHTS_NEEDED,
    RY_MARK_GRADIENTS_READY,
} RyActionKind;

/* One kernel, or a few that always run together. */
typedef struct {
    const char *name;   /* of its operator; borrowed */
    double seconds;     /* on a sound GPU with an even load */
    double launch_s;    /* on the host */
    float flops, bytes; /* on the tensor cores, and to and from memory */
} RyKernel;

typedef struct RySegment RySegment;

/* Segments are compared byte by byte, so this has no padding, and unused members are zero. */
typedef struct {
    guint8 kind;
    guint8 account; /* kernel: a RyAccount; allocate and free: a RyMemoryUse */
    union {
        guint8 part; /* kernel and marks */
        guint8 pool; /* allocate and free */
    };
    guint8 is_weight_gradient; /* so a schedule may put it off */
    guint8 yields;             /* a wait during which a woven pass may run */
    guint8 slot;               /* post and wait */
    guint16 lane;
    /* In a stage's own segment, a pass's label or 0. In a called one, 0 for the call's label and 1
     * for its other label. */
    guint32 label;
    union {
        guint32 lag;         /* wait: how many later transfers of the lane may still be under way */
        guint32 other_label; /* call */
    };
    union {
        RyKernel kernel;
        RyMessage message;
        double bytes;    /* allocate and free */
        double elements; /* marks */
        const RySegment *segment;
    };
} RyAction;

/* Of a segment or a script. An empty one has a null pointer, to which not even 0 may be added. */
#define RY_FOR_ACTIONS(action, of)                                                \
    for (const RyAction *(action) = (of)->actions,                                \
                        *action##_end = (action) ? (action) + (of)->count : NULL; \
         (action) != action##_end; (action)++)

/* A slot and a lane as one small number. */
static inline guint ry_channel_of(RySlot slot, guint lane)
{
    return lane * RY_SLOTS + slot;
}
