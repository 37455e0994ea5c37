/* What a profiler saw of one rank: its GPU's events, and the collectives among them. Times are
 * nanoseconds on the rank's own clock. */
#pragma once

#include "base/numbers.h"
#include "step/message.h"

typedef enum {
    RY_KERNEL_GEMM,
    RY_KERNEL_ATTENTION,
    RY_KERNEL_OPTIMIZER,
    RY_KERNEL_OTHER,
    RY_KERNEL_COPY, /* or a memset: work, but not compute */
    RY_KERNEL_NCCL,
    RY_KERNEL_EXCHANGE, /* communication by another library, which says no more of it */
} RyKernelClass;

enum { RY_COMPUTE_CLASSES = RY_KERNEL_COPY };

#define RY_NOT_LAUNCHED G_MININT64
/* A kernel that was ready starts within this of what it waited for, and of its launch. */
#define RY_PROMPT_NS 50000
/* One that starts this long after its launch was held up by more than a time slice of the GPU. */
#define RY_HELD_NS 10000000

typedef struct {
    gint64 start_ns, end_ns;
} RyInterval;

typedef struct {
    gint64 start_ns, end_ns;
    /* When its launch began and ended; RY_NOT_LAUNCHED if the trace has none. */
    gint64 launch_ns, launched_ns;
    guint32 shape; /* a hash of its name and grid, so alike on every rank */
    guint32 stream;
    guint32 step; /* among the trace's, by its launch; RY_NONE if it is in none */
    RyKernelClass class;
} RyGpuEvent;

/* A process group, or one direction between two of its ranks. */
typedef struct {
    char *name;          /* with the members, the same on each of them */
    char *description;   /* as the framework calls it; may be NULL */
    GArray *members;     /* guint, the sender first; empty if they are not known */
    gboolean is_assumed; /* the trace does not name its members, so they are all ranks or a guess */
    guint size;          /* where it is assumed; 0 if the trace does not say */
} RyProcessGroup;

/* One collective or send. A kernel that runs a batch has several. */
typedef struct {
    guint32 event, group;
    RyMessage message; /* RY_DELAY if its operation or size is not known */
    gboolean is_shard; /* its size is one member's part of that */
} RyTracedCall;

typedef struct {
    guint number;
    RyInterval host;
} RyTracedStep;

typedef struct {
    char *path;
    guint rank, world_size; /* which is 0 if the trace does not say */
    char *gpu;              /* the driver's name for it, or NULL */
    char *host;             /* may be NULL */
    gboolean is_cut_off;
    double epoch_s; /* of its clock, since 1970 */
    double gloo_s;  /* in all, that its host spends in Gloo's collectives */
    GArray *events; /* RyGpuEvent, by their starts */
    GArray *calls;  /* RyTracedCall, by their events: at least one for each that communicates */
    GArray *groups; /* RyProcessGroup */
    GArray *steps;  /* RyTracedStep, by their starts */
    GArray *loads;  /* RyInterval, in order: the host waits for its data loader */
} RyTrace;

RyTrace *ry_trace_new(const char *path);
void ry_trace_free(RyTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyTrace, ry_trace_free)

static inline const RyGpuEvent *ry_trace_event(const RyTrace *trace, guint event)
{
    return &g_array_index(trace->events, RyGpuEvent, event);
}

static inline const RyTracedCall *ry_trace_call(const RyTrace *trace, guint call)
{
    return &g_array_index(trace->calls, RyTracedCall, call);
}

/* As the profiler counts; RY_NONE if the event is in no step. */
static inline guint ry_trace_step_number(const RyTrace *trace, const RyGpuEvent *event)
{
    return event->step == RY_NONE ? RY_NONE
                                  : g_array_index(trace->steps, RyTracedStep, event->step).number;
}

static inline gboolean ry_kernel_communicates(RyKernelClass class)
{
    return class >= RY_KERNEL_NCCL;
}

static inline double ry_nanoseconds_s(gint64 nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

/* Of its first event, since 1970; 0 if it has none. */
static inline double ry_trace_start_s(const RyTrace *trace)
{
    return trace->events->len
               ? trace->epoch_s + ry_nanoseconds_s(ry_trace_event(trace, 0)->start_ns)
               : 0;
}

/* Streams overlap, so each of these is the length of a union of events. */
typedef struct {
    double window_s; /* from the first event's start to the last one's end */
    double compute_s, communication_s;
    double exposed_s; /* communication while no compute runs */
    double idle_s;
} RyOccupation;

RyOccupation ry_trace_occupation(const RyTrace *trace);
