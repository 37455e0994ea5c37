#include "recording/moments.h"

static int by_launch(gconstpointer a, gconstpointer b)
{
    return ry_compare(((const RyMoment *)a)->event->launch_ns,
                      ((const RyMoment *)b)->event->launch_ns);
}

/* A post that is ready with some work goes first, and a group's keep their order. */
static int by_time(gconstpointer a, gconstpointer b)
{
    const RyMoment *first = a;
    const RyMoment *second = b;
    return first->at_ns != second->at_ns ? ry_compare(first->at_ns, second->at_ns)
                                         : ry_compare(first->transfer, second->transfer);
}

/* A transfer that started as the one before it on its stream ended was ready sooner: once it had
 * been launched, and the work launched before it was done. That does not hold on a stream that is
 * `computing`, where PyTorch now runs the blocking collectives of all groups in turn. The moments
 * are in the order of the events' starts, the posts last. */
static void bring_queued_forward(GArray *moments, guint first_post, GHashTable *computing)
{
    g_autoptr(GHashTable) before = g_hash_table_new(NULL, NULL); /* RyGpuEvent, by its stream */
    g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);
    for (guint i = first_post; i < moments->len; i++) {
        const RyGpuEvent *event = g_array_index(moments, RyMoment, i).event;
        const RyGpuEvent *last = g_hash_table_lookup(before, GUINT_TO_POINTER(event->stream));
        if (last && last != event && event->launch_ns != RY_NOT_LAUNCHED &&
            event->launch_ns < last->end_ns && event->start_ns - last->end_ns < RY_PROMPT_NS &&
            !g_hash_table_contains(computing, GUINT_TO_POINTER(event->stream)))
            g_hash_table_add(queued, (gpointer)event);
        g_hash_table_insert(before, GUINT_TO_POINTER(event->stream), (gpointer)event);
    }
    g_array_sort(moments, by_launch);
    gint64 ready_ns = 0;
    for (guint i = 0; i < moments->len; i++) {
        RyMoment *moment = &g_array_index(moments, RyMoment, i);
        if (g_hash_table_contains(queued, moment->event))
            moment->at_ns = MIN(moment->at_ns, MAX(ready_ns, moment->event->launch_ns));
        ready_ns =
            MAX(ready_ns, moment->transfer == RY_NONE ? moment->event->end_ns : moment->at_ns);
    }
}

int ry_moments_by_transfer(gconstpointer a, gconstpointer b)
{
    return ry_compare(((const RyMoment *)a)->transfer, ((const RyMoment *)b)->transfer);
}

GArray *ry_moments_new(const RyRecording *recording, const RyTrace *trace, RyInterval window,
                       const guint32 *transfers)
{
    GArray *moments = g_array_new(FALSE, FALSE, sizeof(RyMoment));
    g_autoptr(GHashTable) computing = g_hash_table_new(NULL, NULL); /* streams */
    for (guint i = 0; i < trace->events->len; i++)
        if (ry_trace_event(trace, i)->class < RY_KERNEL_COPY)
            g_hash_table_add(computing, GUINT_TO_POINTER(ry_trace_event(trace, i)->stream));
    for (guint i = 0; i < trace->events->len; i++) {
        const RyGpuEvent *event = ry_trace_event(trace, i);
        if (!ry_kernel_communicates(event->class) &&
            g_hash_table_contains(computing, GUINT_TO_POINTER(event->stream)) &&
            event->end_ns > window.start_ns && event->start_ns < window.end_ns)
            g_array_append_vals(moments, &(RyMoment){event->start_ns, event, RY_NONE}, 1);
    }
    guint first_post = moments->len;
    for (guint c = 0; c < trace->calls->len; c++) {
        const RyGpuEvent *event = ry_trace_event(trace, ry_trace_call(trace, c)->event);
        if (transfers[c] != RY_NONE)
            g_array_append_vals(moments, &(RyMoment){event->start_ns, event, transfers[c]}, 1);
    }
    guint posts = moments->len - first_post;
    bring_queued_forward(moments, first_post, computing);
    /* A group's transfers are numbered in a row. */
    g_array_sort(moments, ry_moments_by_transfer);
    for (guint i = 1; i < posts; i++) {
        RyMoment *moment = &g_array_index(moments, RyMoment, i);
        if (ry_recording_transfer(recording, moment->transfer)->turn > 0)
            moment->at_ns = MAX(moment->at_ns, moment[-1].at_ns);
    }
    g_array_sort(moments, by_time);
    return moments;
}
