#include "diagnose/traces/kernel_speeds.h"

#include <gsl/gsl_statistics_double.h>

/* A GPU is slow if so much of its kernels' time is at least so many times its peers'. Sound GPUs
 * differ by a few percent, and a low clock leaves kernels that wait for memory alone. */
#define SLOW_SHARE (2.0 / 3)
#define SLOW_RATIO 1.04
/* A rank is like its peers if this share of its launches have shapes that this share of ranks have.
 */
#define COMMON_SHARE (1.0 / 3)

const char *const RY_CLASS_NAMES[RY_COMPUTE_CLASSES] = {"gemm", "attention", "optimizer", "other"};

/* Of one rank's kernels of one shape. */
typedef struct {
    double seconds;
    guint count;
    RyKernelClass class;
} Tally;

typedef struct {
    GArray *means_s; /* double: on each rank that has it */
    double usual_s;
} Shape;

static void free_shape(gpointer shape)
{
    g_array_unref(((Shape *)shape)->means_s);
    g_free(shape);
}

/* 0 unless it is compute that starts in the steady step. */
static double seconds_in_step(const RyTracedJob *job, guint trace, const RyGpuEvent *event)
{
    RyInterval window = job->step.windows[trace];
    return (guint)event->class < RY_COMPUTE_CLASSES && event->start_ns >= window.start_ns &&
                   event->start_ns < window.end_ns
               ? ry_nanoseconds_s(event->end_ns - event->start_ns)
               : 0;
}

/* Returns a Tally by each shape, and adds to `shapes`. */
static GHashTable *tally_trace(const RyTracedJob *job, guint index, GHashTable *shapes)
{
    const RyTrace *trace = ry_match_trace(job->match, index);
    GHashTable *tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < trace->events->len; i++) {
        double seconds = seconds_in_step(job, index, ry_trace_event(trace, i));
        gpointer key = GUINT_TO_POINTER(ry_trace_event(trace, i)->shape);
        if (seconds == 0)
            continue;
        Tally *tally = g_hash_table_lookup(tallies, key);
        if (!tally)
            g_hash_table_insert(tallies, key, tally = g_new0(Tally, 1));
        *tally =
            (Tally){tally->seconds + seconds, tally->count + 1, ry_trace_event(trace, i)->class};
    }
    GHashTableIter each;
    gpointer key = NULL;
    Tally *tally = NULL;
    for (g_hash_table_iter_init(&each, tallies);
         g_hash_table_iter_next(&each, &key, (gpointer *)&tally);) {
        Shape *shape = g_hash_table_lookup(shapes, key);
        if (!shape)
            g_hash_table_insert(
                shapes, key,
                shape = g_memdup2(&(Shape){g_array_new(FALSE, FALSE, sizeof(double)), 0},
                                  sizeof *shape));
        g_array_append_vals(shape->means_s, &(double){tally->seconds / tally->count}, 1);
    }
    return tallies;
}

/* The lower quartile, so that most GPUs may be slow. */
static void find_usual(G_GNUC_UNUSED gpointer key, gpointer value, G_GNUC_UNUSED gpointer data)
{
    Shape *shape = value;
    guint count = shape->means_s->len;
    shape->usual_s = count > 1 ? gsl_stats_select((double *)(gpointer)shape->means_s->data, 1,
                                                  count, (count - 1) / 4)
                               : 0;
}

static double slowness_of(GHashTable *tallies, GHashTable *shapes)
{
    double own_s = 0;
    double usual_s = 0;
    double slow_s = 0; /* the part of usual_s in shapes that it runs slowly */
    guint dense = 0;
    guint slow_dense = 0; /* busy experts lengthen only their own shapes, so these are counted */
    GHashTableIter each;
    gpointer key = NULL;
    const Tally *tally = NULL;
    for (g_hash_table_iter_init(&each, tallies);
         g_hash_table_iter_next(&each, &key, (gpointer *)&tally);) {
        double peers_s = tally->count * ((const Shape *)g_hash_table_lookup(shapes, key))->usual_s;
        own_s += peers_s > 0 ? tally->seconds : 0;
        usual_s += peers_s;
        slow_s += tally->seconds > SLOW_RATIO * peers_s ? peers_s : 0;
        /* A low clock slows GEMMs and attention in full. */
        gboolean is_dense = peers_s > 0 && tally->class <= RY_KERNEL_ATTENTION;
        dense += (guint)is_dense;
        slow_dense += is_dense && tally->seconds > SLOW_RATIO * peers_s;
    }
    return slow_s > SLOW_SHARE * usual_s && slow_dense >= SLOW_SHARE * dense
               ? MAX(own_s / usual_s, 1)
               : 1;
}

/* A persistent GEMM has one grid whatever its size, so only the element-wise kernels' grids show
 * that a rank's tensors are not the size of its peers'. */
static gboolean has_other_sizes(GHashTable *tallies, GHashTable *shapes, guint traces)
{
    guint launches = 0;
    guint common = 0;
    GHashTableIter each;
    gpointer key = NULL;
    const Tally *tally = NULL;
    for (g_hash_table_iter_init(&each, tallies);
         g_hash_table_iter_next(&each, &key, (gpointer *)&tally);) {
        guint ranks = ((const Shape *)g_hash_table_lookup(shapes, key))->means_s->len;
        guint count = tally->class == RY_KERNEL_OTHER ? tally->count : 0;
        launches += count;
        common += ranks > 1 && ranks >= COMMON_SHARE * traces ? count : 0;
    }
    return common < COMMON_SHARE * launches;
}

double *ry_kernel_slowness_new(const RyTracedJob *job)
{
    g_autoptr(GHashTable) shapes = g_hash_table_new_full(NULL, NULL, NULL, free_shape);
    g_autoptr(GPtrArray) tallies =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint t = 0; t < job->match->traces->len; t++)
        g_ptr_array_add(tallies, tally_trace(job, t, shapes));
    g_hash_table_foreach(shapes, find_usual, NULL);
    double *slowness = g_new(double, job->match->gpus);
    for (guint rank = 0; rank < job->match->gpus; rank++)
        slowness[rank] = 1;
    for (guint t = 0; t < tallies->len; t++)
        if (!has_other_sizes(tallies->pdata[t], shapes, tallies->len))
            slowness[ry_match_trace(job->match, t)->rank] = slowness_of(tallies->pdata[t], shapes);
    return slowness;
}

RyClassTimes ry_class_times_traced(const RyTracedJob *job)
{
    RyClassTimes times = {0};
    guint traces = 0;
    for (guint t = 0; t < job->match->traces->len; t++)
        traces += (guint)ry_steady_step_has(&job->step, t);
    for (guint t = 0; t < job->match->traces->len; t++) {
        const RyTrace *trace = ry_match_trace(job->match, t);
        for (guint i = 0; i < trace->events->len; i++)
            if (seconds_in_step(job, t, ry_trace_event(trace, i)) > 0)
                times.of[ry_trace_event(trace, i)->class] +=
                    seconds_in_step(job, t, ry_trace_event(trace, i)) / traces;
    }
    return times;
}

static void add_times(RyClassTimes *sum, const RyClassTimes *times, double share)
{
    for (guint kind = 0; kind < RY_COMPUTE_CLASSES; kind++)
        sum->of[kind] += share * times->of[kind];
}

RyClassTimes ry_class_times_predicted(const RyJob *job)
{
    RyClassTimes mean = {0};
    g_autoptr(RyStep) step = job->model.layers > 0 ? ry_work_step(job->work, NULL) : NULL;
    if (!step)
        return mean;
    g_autofree RyClassTimes *times =
        g_new0(RyClassTimes, step->segments->len); /* by a segment's id */
    for (guint id = 0; id < step->segments->len; id++) {
        RY_FOR_ACTIONS (action, (const RySegment *)step->segments->pdata[id]) {
            const RyKernel *kernel = &action->kernel;
            if (action->kind == RY_DO_CALL)
                add_times(&times[id], &times[action->segment->id], 1);
            else if (action->kind == RY_DO_KERNEL && action->account <= RY_TIME_OPTIMIZER)
                times[id].of[action->account == RY_TIME_OPTIMIZER             ? RY_KERNEL_OPTIMIZER
                             : g_strcmp0(kernel->name, "core_attention") == 0 ? RY_KERNEL_ATTENTION
                             : kernel->flops > 0                              ? RY_KERNEL_GEMM
                                                 : RY_KERNEL_OTHER] += kernel->seconds;
        }
    }
    for (guint stage = 0; stage < step->stages->len; stage++)
        add_times(&mean, &times[ry_step_stage(step, stage)->id],
                  (1 - job->work->straggling) / step->stages->len);
    return mean;
}
