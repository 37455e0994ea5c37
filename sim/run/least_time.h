/* The least time that a segment can take, worked out once for all the places where it is called.
 *
 * A rank has two clocks: its GPU's, and its host's, which launches kernels ahead. With no
 * contention every action is a sum or a maximum of clocks, so a whole run of actions is one too: a
 * 2 x 2 matrix in max-plus algebra. A transfer that is posted and waited for inside the segment is
 * part of that matrix. Any other is left as an event, for the walk over the whole step. */
#pragma once

#include "run/message_cost.h"
#include "step/step.h"

/* A moment: the later of `gpu_s` after the GPU's clock and `host_s` after the host's. */
typedef struct {
    double gpu_s, host_s;
} RyAfter;

/* Where a run of actions leaves each clock, from where they were at its start. */
typedef struct {
    RyAfter gpu, host;
    double work_s; /* of kernels, with what the transfers inside displace */
} RyLeastTime;

extern const RyLeastTime RY_NO_TIME;

/* Of the first run of actions followed by the second. */
RyLeastTime ry_least_time_chain(const RyLeastTime *first, const RyLeastTime *second);

typedef struct {
    RyLeastTime since; /* the last wait among the events, or the start */
    guint8 kind;       /* RY_DO_POST, RY_DO_WAIT, or RY_DO_CALL for the segment's end */
    guint8 slot;
    guint16 lane;
    guint32 lag;    /* among the posts that are events */
    double seconds; /* of a post's transfer */
} RyEvent;

/* Keeps what has been worked out for each message and segment. */
typedef struct RyLeastTimes RyLeastTimes;

/* For the stages of one class of `costs`. That and `router` are borrowed. */
RyLeastTimes *ry_least_times_new(const RyMessageCosts *costs, const RyRouter *router,
                                 guint stage_class);
void ry_least_times_free(RyLeastTimes *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyLeastTimes, ry_least_times_free)

RyMessageCost ry_least_times_message(RyLeastTimes *times, RySlot slot, RyMessage message);

/* Every transfer of a stage's own segment is an event. The caller frees the array (RyEvent). */
GArray *ry_least_times_of_stage(RyLeastTimes *times, const RySegment *stage);

/* Of actions that call nothing and wait for all that they post. If `is_woven`, the waits that yield
 * to another pass take no time. */
RyLeastTime ry_least_times_of_script(RyLeastTimes *times, const RyScript *script,
                                     gboolean is_woven);
