/* Pipeline schedules. A schedule is an order of passes for each pipeline rank, and a way of laying
 * the model's stages on the ranks; how long anything takes is the engine's to find. */
#pragma once

#include "plan/groups.h"

typedef enum {
    RY_PASS_FORWARD,
    RY_PASS_BACKWARD, /* input and weight gradients */
    RY_PASS_INPUT,    /* input gradients, leaving the others to a later ... */
    RY_PASS_WEIGHT,
    RY_PASS_KINDS,
} RyPassKind;

static inline gboolean ry_pass_ends_gradients(RyPassKind kind)
{
    return kind == RY_PASS_BACKWARD || kind == RY_PASS_WEIGHT;
}

typedef struct {
    guint8 kind;
    guint8 chunk;
    guint8 joins_next; /* a forward pass that runs woven with the backward pass after it */
    guint32 microbatch;
} RyPass;

typedef enum {
    RY_SHAPE_LOOP,    /* chunk c of rank r is stage c * pp + r */
    RY_SHAPE_V,       /* down the ranks and back up */
    RY_SHAPE_TWO_WAY, /* two copies of the pipeline, running in opposite directions */
} RyShape;

/* How a schedule runs its backward passes. */
typedef enum {
    RY_BACKWARD_WHOLE,
    RY_BACKWARD_SPLIT, /* as an input and a weight pass */
    RY_BACKWARD_MIXED,
} RyBackward;

/* An order of passes being written. Each pass takes its chunk's next microbatch. */
typedef struct {
    GArray *passes;
    guint microbatches; /* of each chunk */
    guint (*taken)[3];  /* forward, input and weight passes so far, for each chunk */
} RyOrder;

struct RySchedule {
    const char *name;
    RyShape shape;
    RyBackward backward;
    guint chunks;              /* that plan.chunks must be; 0 for two or more */
    gboolean can_pair;         /* a forward with a backward pass, at any pp */
    gboolean always_pairs;     /* with or without plan.moe-overlap */
    gboolean blocking_sends;   /* a rank waits for each send, as in Megatron's plain pipeline */
    gboolean stack_may_block;  /* ... or only where the stack lacks p2p-overlap */
    gboolean lacks_barrier;    /* steps overlap */
    gboolean reduces_by_chunk; /* a chunk's gradients go pp-rank backward passes after its last */
    gboolean (*check)(const RyPlan *plan, GError **error); /* may be NULL */
    void (*order)(const RyPlan *plan, guint rank, RyOrder *order);
};

#define RY_DECLARE_SCHEDULE(schedule, word) extern const RySchedule schedule;
RY_SCHEDULES(RY_DECLARE_SCHEDULE)

#define RY_COUNT_SCHEDULE(schedule, word) schedule##_CHOICE,
enum { RY_SCHEDULES(RY_COUNT_SCHEDULE) RY_SCHEDULE_COUNT };

/* By its place among plan.schedule's choices. */
const RySchedule *ry_schedule_at(guint choice);
guint ry_schedule_choice(const RySchedule *schedule);

gboolean ry_schedule_check(const RyPlan *plan, GError **error);

/* RyPass, for one pipeline rank. */
GArray *ry_schedule_order(const RyPlan *plan, guint rank);

/* The most that a rank has at one time of what each forward pass through a chunk leaves, until its
 * gradients end. */
double ry_schedule_most_alive(const RyPlan *plan, guint rank, const double *by_chunk);

/* Adds `count` passes, or as many as the chunk has left. */
void ry_order_add(RyOrder *order, RyPassKind kind, guint chunk, guint count);

/* Adds a forward and a backward pass, woven together if `joined`. */
void ry_order_add_pair(RyOrder *order, guint forward_chunk, guint backward_chunk, gboolean joined);

guint ry_schedule_stage_count(const RyPlan *plan);
guint ry_schedule_chunk_count(const RyPlan *plan); /* on each rank */

/* The microbatches that go through each chunk. */
guint ry_schedule_turns(const RyPlan *plan);

/* A chunk's connection to the stage before or after it. Activations take `lane`, and gradients the
 * lane after it. */
typedef struct {
    RySlot slot; /* NEXT, PREVIOUS, or RY_SLOTS if the pipeline ends or stays on this rank */
    guint lane;
} RyPipe;

typedef struct {
    guint stage;
    RyPipe in, out;
} RyChunk;

RyChunk ry_schedule_chunk(const RyPlan *plan, guint rank, guint chunk);

/* A pass as one number that is never 0, and that number as "F3" or "Ba0". */
guint32 ry_pass_label(RyPass pass);
RyPass ry_pass_from_label(guint32 label);
RyText ry_pass_name(const RyPlan *plan, RyPass pass);

/* The microbatches that go through one chunk before the next is begun. */
static inline guint ry_interleaved_group(const RyPlan *plan)
{
    return plan->microbatch_group ? plan->microbatch_group : plan->pp;
}

/* Whether the interleaved schedule can run so many microbatches in groups of that size. */
static inline gboolean ry_interleaved_takes(guint64 microbatches, guint group, guint pp)
{
    return microbatches >= group && (microbatches % group == 0 || microbatches % group >= pp);
}
