#include "step/memory.h"

const char *const RY_MEMORY_NAMES[RY_MEMORY_USES] = {"weights", "gradients", "optimizer",
                                                     "activations", "other"};

/* What a segment does to a pool, counted from its start. */
typedef struct {
    RyMemory end, highest;
} PoolChange;

typedef struct {
    PoolChange pools[RY_POOLS];
    guint slots; /* a bit for each that it posts on */
} Change;

static RyMemory sum(RyMemory memory, const RyMemory *more)
{
    for (RyMemoryUse use = 0; use < RY_MEMORY_USES; use++)
        memory.bytes[use] += more->bytes[use];
    memory.peak += more->peak;
    return memory;
}

static void add_call(PoolChange *change, const PoolChange *inner)
{
    if (change->end.peak + inner->highest.peak > change->highest.peak)
        change->highest = sum(change->end, &inner->highest);
    change->end = sum(change->end, &inner->end);
}

static void add_bytes(PoolChange *change, RyMemoryUse use, double bytes)
{
    change->end.bytes[use] += bytes;
    change->end.peak += bytes;
    if (change->end.peak > change->highest.peak)
        change->highest = change->end;
}

static Change replay(const RySegment *segment, const Change *called)
{
    Change change = {0};
    RY_FOR_ACTIONS (action, segment) {
        if (action->kind == RY_DO_CALL) {
            const Change *inner = &called[action->segment->id];
            for (RyPool pool = 0; pool < RY_POOLS; pool++)
                add_call(&change.pools[pool], &inner->pools[pool]);
            change.slots |= inner->slots;
        } else if (action->kind == RY_DO_POST) {
            change.slots |= 1U << action->slot;
        } else if (action->kind == RY_DO_ALLOCATE || action->kind == RY_DO_FREE) {
            add_bytes(&change.pools[action->pool], action->account,
                      action->kind == RY_DO_FREE ? -action->bytes : action->bytes);
        }
    }
    return change;
}

/* What is still allocated at a step's end was made once, and leaves no gaps. */
static RyMemory with_runtime(const Change *change, const RyRuntime *runtime)
{
    RyMemory memory = {0};
    double lasting = 0;
    for (RyPool pool = 0; pool < RY_POOLS; pool++) {
        memory = sum(memory, &change->pools[pool].highest);
        lasting += change->pools[pool].end.peak;
    }
    memory.reserved = memory.peak + runtime->fragmentation * (memory.peak - lasting);
    memory.runtime = runtime->context_bytes;
    for (RySlot slot = 0; slot < RY_SLOTS; slot++)
        if (change->slots >> slot & 1 && slot != RY_SLOT_HOST)
            memory.runtime += runtime->communicator_bytes;
    return memory;
}

RyMemory *ry_memory_of_stages(const RyStep *step)
{
    g_autofree Change *changes = g_new0(Change, step->segments->len);
    for (guint id = 0; id < step->segments->len; id++)
        changes[id] = replay(step->segments->pdata[id], changes);
    RyMemory *stages = g_new0(RyMemory, step->stages->len);
    for (guint stage = 0; stage < step->stages->len; stage++)
        stages[stage] = with_runtime(&changes[ry_step_stage(step, stage)->id], &step->runtime);
    return stages;
}

guint ry_memory_fullest(const RyMemory *stages, guint count)
{
    guint fullest = 0;
    for (guint stage = 1; stage < count; stage++)
        if (ry_memory_needed(&stages[stage]) > ry_memory_needed(&stages[fullest]))
            fullest = stage;
    return fullest;
}

RyMemory ry_memory_of_step(const RyStep *step)
{
    g_autofree RyMemory *stages = ry_memory_of_stages(step);
    return stages[ry_memory_fullest(stages, step->stages->len)];
}
