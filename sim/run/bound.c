#include "run/bound.h"

#include <math.h>

#include "run/least_time.h"

typedef struct Post {
    double posted_s, seconds;
    struct Post *next; /* on its lane */
} Post;

/* One stage's end of a lane. */
typedef struct {
    Post *first, *last;
    guint posted, ended;
    const Post *ended_own, *ended_peer; /* the two sides of the last transfer that has ended */
    double ended_s;
} Lane;

typedef struct {
    GArray *events; /* RyEvent */
    guint next;
    double gpu_s, host_s; /* at its last wait */
    Lane *lanes;          /* by channel */
    Post *posts;          /* room for each event */
} Stage;

/* The other end of a lane between two stages. A lane inside a stage is its own. */
static const Lane *peer_of(const RyStep *step, const Stage *stages, guint stage,
                           const RyEvent *event)
{
    guint count = step->stages->len;
    RySlot slot = event->slot;
    if (slot == RY_SLOT_NEXT || slot == RY_SLOT_PREVIOUS) {
        stage = (stage + (slot == RY_SLOT_NEXT ? 1 : count - 1)) % count;
        slot = slot == RY_SLOT_NEXT ? RY_SLOT_PREVIOUS : RY_SLOT_NEXT;
    } else if (ry_slot_pairs_stages(slot)) {
        stage = count - 1 - stage;
    }
    return &stages[stage].lanes[ry_channel_of(slot, event->lane)];
}

/* Ends the lane's transfers up to the awaited one. FALSE if the peer has yet to post it. */
static gboolean end_transfers(Lane *lane, const Lane *peer, guint lag)
{
    for (; lane->ended + lag < lane->posted; lane->ended++) {
        if (peer->posted <= lane->ended)
            return FALSE;
        const Post *own = lane->ended_own = lane->ended ? lane->ended_own->next : lane->first;
        const Post *other = lane->ended_peer = lane->ended ? lane->ended_peer->next : peer->first;
        double start_s = MAX(own->posted_s, other->posted_s);
        lane->ended_s = (lane->ended ? MAX(start_s, lane->ended_s) : start_s) + own->seconds;
    }
    return TRUE;
}

static inline double clock_s(const Stage *stage, RyAfter after)
{
    return MAX(stage->gpu_s + after.gpu_s, stage->host_s + after.host_s);
}

/* Runs a stage until it ends or must wait for another. FALSE if it made no progress. */
static gboolean advance(const RyStep *step, Stage *stages, guint index)
{
    Stage *stage = &stages[index];
    guint first = stage->next;
    for (; stage->next < stage->events->len; stage->next++) {
        const RyEvent *event = &g_array_index(stage->events, RyEvent, stage->next);
        Lane *lane = &stage->lanes[ry_channel_of(event->slot, event->lane)];
        double gpu_s = clock_s(stage, event->since.gpu);
        if (event->kind == RY_DO_POST) {
            Post *post = &stage->posts[stage->next];
            *post = (Post){gpu_s, event->seconds, NULL};
            *(lane->posted++ ? &lane->last->next : &lane->first) = post;
            lane->last = post;
            continue;
        }
        if (event->kind == RY_DO_WAIT &&
            !end_transfers(lane, peer_of(step, stages, index, event), event->lag))
            break;
        stage->host_s = clock_s(stage, event->since.host);
        stage->gpu_s = event->kind == RY_DO_WAIT && lane->ended ? MAX(gpu_s, lane->ended_s) : gpu_s;
    }
    return stage->next > first;
}

double ry_bound_s(const RyStep *step, const RyMessageCosts *costs)
{
    guint count = step->stages->len;
    guint channels = 0;
    for (guint s = 0; s < count; s++)
        channels = MAX(channels, ry_step_stage(step, s)->channels + RY_SLOTS);
    g_autoptr(GPtrArray) classes =
        g_ptr_array_new_with_free_func((GDestroyNotify)ry_least_times_free);
    for (guint stage_class = 0; stage_class < ry_message_costs_class_count(costs); stage_class++)
        g_ptr_array_add(classes, ry_least_times_new(costs, &step->router, stage_class));
    g_autofree Stage *stages = g_new(Stage, count);
    for (guint s = 0; s < count; s++) {
        GArray *events = ry_least_times_of_stage(
            classes->pdata[ry_message_costs_class_of(costs, s)], ry_step_stage(step, s));
        /* With no barrier the bound is stage 0's period, and the others may have begun any time. */
        stages[s] = (Stage){events,
                            0,
                            s == 0 || step->has_barrier ? 0 : -(double)INFINITY,
                            -(double)INFINITY,
                            g_new0(Lane, channels),
                            g_new(Post, events->len)};
    }
    for (gboolean moved = TRUE; moved;) {
        moved = FALSE;
        for (guint s = 0; s < count; s++)
            moved |= advance(step, stages, s);
    }
    double most_s = 0;
    for (guint s = 0; s < count; s++) {
        most_s = s == 0 || step->has_barrier ? MAX(most_s, stages[s].gpu_s) : most_s;
        g_array_unref(stages[s].events);
        g_free(stages[s].lanes);
        g_free(stages[s].posts);
    }
    return most_s;
}
