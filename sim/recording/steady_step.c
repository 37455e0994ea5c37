#include "recording/steady_step.h"

#include "base/numbers.h"

static void clear_step(gpointer step)
{
    ry_steady_step_clear(step);
}

/* RyInterval, by a step's number, for each step in which the GPU ran anything. The whole trace is
 * under RY_NONE. */
static GHashTable *windows_of(const RyTrace *trace)
{
    GHashTable *windows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree gint64 *ends_ns = g_new0(gint64, trace->steps->len);
    const RyGpuEvent *first = ry_trace_event(trace, 0);
    /* A first event that was held up was queued behind work from before the capture. */
    gboolean lags =
        first->launched_ns != RY_NOT_LAUNCHED && first->start_ns - first->launched_ns > RY_HELD_NS;
    gint64 done_ns = lags ? first->start_ns : 0; /* with the steps before */
    RyInterval whole = {first->start_ns, 0};
    for (guint i = 0; i < trace->events->len; i++) {
        const RyGpuEvent *event = ry_trace_event(trace, i);
        whole.end_ns = MAX(whole.end_ns, event->end_ns);
        if (event->step != RY_NONE)
            ends_ns[event->step] = MAX(ends_ns[event->step], event->end_ns);
        else if (trace->steps->len > 0 &&
                 event->launch_ns < g_array_index(trace->steps, RyTracedStep, 0).host.start_ns &&
                 event->start_ns < g_array_index(trace->steps, RyTracedStep, 0).host.end_ns)
            done_ns = MAX(done_ns, event->end_ns);
    }
    for (guint s = 0; s < trace->steps->len; s++) {
        const RyTracedStep *step = &g_array_index(trace->steps, RyTracedStep, s);
        RyInterval window = {MAX(step->host.start_ns, done_ns), MAX(step->host.end_ns, ends_ns[s])};
        if (ends_ns[s] > window.start_ns && !(trace->is_cut_off && ends_ns[s] == whole.end_ns))
            g_hash_table_insert(windows, GUINT_TO_POINTER(step->number),
                                g_memdup2(&window, sizeof window));
        done_ns = MAX(done_ns, ends_ns[s]);
    }
    whole.end_ns = MAX(whole.end_ns, whole.start_ns + 1);
    g_hash_table_insert(windows, GUINT_TO_POINTER(RY_NONE), g_memdup2(&whole, sizeof whole));
    return windows;
}

/* `all` has a table for each trace, or NULL for one that is left out. FALSE if one lacks the step.
 */
static gboolean find_step(const RyMatch *match, GHashTable *const *all, guint number,
                          RySteadyStep *step)
{
    guint count = match->traces->len;
    g_autofree RyInterval *windows = g_new0(RyInterval, count);
    g_autofree gint64 *starts_ns = g_new(gint64, count); /* the latest on each clock */
    for (guint t = 0; t < count; t++)
        starts_ns[t] = G_MININT64;
    for (guint t = 0; t < count; t++) {
        const RyInterval *own =
            all[t] ? g_hash_table_lookup(all[t], GUINT_TO_POINTER(number)) : NULL;
        if (all[t] && !own)
            return FALSE;
        gint64 *start_ns = &starts_ns[match->matched[t].clock];
        windows[t] = own ? *own : windows[t];
        *start_ns = own ? MAX(*start_ns, own->start_ns - match->matched[t].ahead_ns) : *start_ns;
    }
    *step = (RySteadyStep){.number = number};
    for (guint t = 0; t < count; t++) {
        if (!all[t])
            continue;
        windows[t].start_ns = starts_ns[match->matched[t].clock] + match->matched[t].ahead_ns;
        windows[t].end_ns = MAX(windows[t].end_ns, windows[t].start_ns + 1);
        step->seconds =
            MAX(step->seconds, ry_nanoseconds_s(windows[t].end_ns - windows[t].start_ns));
    }
    step->windows = g_steal_pointer(&windows);
    return TRUE;
}

static int by_seconds(gconstpointer a, gconstpointer b)
{
    return ry_compare_reals(((const RySteadyStep *)a)->seconds, ((const RySteadyStep *)b)->seconds);
}

RySteadyStep ry_steady_step_of(const RyMatch *match)
{
    guint count = match->traces->len;
    const RyTrace *whole = NULL;
    for (guint t = count; t-- > 0;)
        whole = ry_match_trace(match, t)->is_cut_off ? whole : ry_match_trace(match, t);
    g_autofree GHashTable **all = g_new0(GHashTable *, count);
    for (guint t = 0; t < count; t++)
        if (!whole || !ry_match_trace(match, t)->is_cut_off)
            all[t] = windows_of(ry_match_trace(match, t));
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(RySteadyStep));
    g_array_set_clear_func(steps, clear_step);
    const GArray *marked = (whole ? whole : ry_match_trace(match, 0))->steps;
    RySteadyStep step;
    /* A step whose calls do not line up is taken only if there is no other. */
    for (int is_whole = TRUE; is_whole >= FALSE && steps->len == 0; is_whole--) {
        for (guint s = 0; s < marked->len; s++) {
            guint number = g_array_index(marked, RyTracedStep, s).number;
            if (ry_match_is_whole(match, number) == is_whole &&
                find_step(match, all, number, &step))
                g_array_append_val(steps, step);
        }
    }
    if (steps->len == 0 && find_step(match, all, RY_NONE, &step))
        g_array_append_val(steps, step);
    for (guint t = 0; t < count; t++)
        g_clear_pointer(&all[t], g_hash_table_unref);
    g_array_sort(steps, by_seconds);
    RySteadyStep *median = &g_array_index(steps, RySteadyStep, (steps->len - 1) / 2);
    const RySteadyStep *slowest = &g_array_index(steps, RySteadyStep, steps->len - 1);
    RySteadyStep steady = {median->number,
                           steps->len,
                           median->seconds,
                           g_steal_pointer(&median->windows),
                           .slowest_s = slowest->seconds,
                           slowest->number};
    for (guint s = 0; s < steps->len; s++)
        steady.mean_s += g_array_index(steps, RySteadyStep, s).seconds / steps->len;
    return steady;
}
