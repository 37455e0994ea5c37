#include "diagnose/report/measured_spans.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

static const RyAccount BY_PRECEDENCE[] = {RY_TIME_COMPUTE,   RY_TIME_TP,  RY_TIME_CP,
                                          RY_TIME_EP,        RY_TIME_PP,  RY_TIME_DP,
                                          RY_TIME_STRAGGLER, RY_TIME_HOST};

typedef struct {
    const RyTracedJob *job;
    guint trace;
    GArray *layers[RY_ACCOUNTS]; /* RySpan, which may overlap */
    RyAccount *dimensions;       /* for each matched group; 0 until it is looked up */
} Reader;

/* The recording has guessed it, if the group has a transfer in the step. */
static RyAccount dimension_of(const Reader *reader, guint index)
{
    guint group = reader->job->groups[index];
    return group == RY_NONE ? RY_TIME_DP
                            : ry_recording_group(reader->job->recording, group)->dimension;
}

/* As much of it as is in the step. */
static void add(const Reader *reader, RyAccount account, RyInterval interval, guint32 label)
{
    const RySteadyStep *step = &reader->job->step;
    gint64 zero_ns = step->windows[reader->trace].start_ns;
    RySpan span = {fmax(ry_nanoseconds_s(interval.start_ns - zero_ns), 0),
                   fmin(ry_nanoseconds_s(interval.end_ns - zero_ns), step->seconds), .label = label,
                   .kind = RY_SPAN_TRANSFER, .tag = (guint8)account};
    if (span.end_s > span.start_s)
        g_array_append_val(reader->layers[account], span);
}

static void add_calls(const Reader *reader)
{
    const RyMatch *match = reader->job->match;
    const RyTrace *trace = ry_match_trace(match, reader->trace);
    for (guint c = 0; c < trace->calls->len; c++) {
        guint32 index = match->matched[reader->trace].matches[c];
        const RyMatchedCall *call = ry_match_call(match, index);
        const RyGpuEvent *event = ry_trace_event(trace, ry_trace_call(trace, c)->event);
        RyAccount *dimension = &reader->dimensions[call->group];
        *dimension = *dimension ? *dimension : dimension_of(reader, call->group);
        gint64 moves_ns = event->end_ns - call->shortest_ns;
        add(reader, RY_TIME_STRAGGLER, (RyInterval){event->start_ns, moves_ns}, 0);
        add(reader, *dimension, (RyInterval){moves_ns, event->end_ns}, index);
    }
}

static int by_start(gconstpointer a, gconstpointer b)
{
    return ry_compare_reals(((const RySpan *)a)->start_s, ((const RySpan *)b)->start_s);
}

static void read_layers(const Reader *reader)
{
    const RyTrace *trace = ry_match_trace(reader->job->match, reader->trace);
    for (guint i = 0; i < trace->events->len; i++) {
        const RyGpuEvent *event = ry_trace_event(trace, i);
        if (!ry_kernel_communicates(event->class))
            add(reader, RY_TIME_COMPUTE, (RyInterval){event->start_ns, event->end_ns}, 0);
    }
    for (guint i = 0; i < trace->loads->len; i++)
        add(reader, RY_TIME_HOST, g_array_index(trace->loads, RyInterval, i), 0);
    add_calls(reader);
    RY_FOR_DIMENSIONS (dimension)
        g_array_sort(reader->layers[dimension], by_start);
}

/* What holds from `now_s` on. `passed` counts each layer's spans that are over. */
static RySpan span_from(const Reader *reader, double now_s, guint *passed)
{
    RySpan span = {now_s, reader->job->step.seconds, .kind = RY_SPAN_WAIT, .tag = RY_TIME_BUBBLE};
    for (gsize i = 0; i < G_N_ELEMENTS(BY_PRECEDENCE); i++) {
        const GArray *layer = reader->layers[BY_PRECEDENCE[i]];
        while (passed[i] < layer->len && g_array_index(layer, RySpan, passed[i]).end_s <= now_s)
            passed[i]++;
        if (passed[i] == layer->len)
            continue;
        const RySpan *next = &g_array_index(layer, RySpan, passed[i]);
        span.end_s = fmin(span.end_s, next->start_s > now_s ? next->start_s : next->end_s);
        if (next->start_s <= now_s) {
            span.tag = next->tag;
            span.kind = next->tag == RY_TIME_COMPUTE ? RY_SPAN_COMPUTE : RY_SPAN_WAIT;
            break;
        }
    }
    return span;
}

GArray *ry_measured_spans(const RyTracedJob *job, guint trace)
{
    g_autofree RyAccount *dimensions = g_new0(RyAccount, job->match->groups->len);
    Reader reader = {job, trace, .dimensions = dimensions};
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
        reader.layers[account] = g_array_new(FALSE, FALSE, sizeof(RySpan));
    read_layers(&reader);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(RySpan));
    guint passed[G_N_ELEMENTS(BY_PRECEDENCE)] = {0};
    for (RySpan span = {0}; span.end_s < job->step.seconds;) {
        span = span_from(&reader, span.end_s, passed);
        RySpan *last = spans->len ? &g_array_index(spans, RySpan, spans->len - 1) : NULL;
        if (last && last->tag == span.tag)
            last->end_s = span.end_s;
        else
            g_array_append_val(spans, span);
    }
    RY_FOR_DIMENSIONS (dimension)
        g_array_append_vals(spans, reader.layers[dimension]->data, reader.layers[dimension]->len);
    for (RyAccount account = 0; account < RY_ACCOUNTS; account++)
        g_array_unref(reader.layers[account]);
    return spans;
}
