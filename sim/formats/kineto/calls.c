#include "formats/kineto/calls.h"

#include <string.h>

#include "formats/kineto/groups.h"
#include "formats/kineto/names.h"

#define ANNOTATION "nccl:"
#define MOST_BYTES 1e15

/* What one record says of a call. */
typedef struct {
    RyInterval when;
    guint32 thread;
    RyOperation operation;      /* as from ry_kineto_operation */
    double in_bytes, out_bytes; /* negative if it does not say */
    RyGroupClues group;
    gint64 peer, peer_in_group; /* likewise */
} Clues;

struct RyCallLog {
    RyGroupFinder *groups;
    GArray *hosts, *kernels; /* Clues */
};

RyCallLog *ry_call_log_new(void)
{
    RyCallLog *log = g_new(RyCallLog, 1);
    *log = (RyCallLog){ry_group_finder_new(), g_array_new(FALSE, FALSE, sizeof(Clues)),
                       g_array_new(FALSE, FALSE, sizeof(Clues))};
    return log;
}

void ry_call_log_free(RyCallLog *log)
{
    ry_group_finder_free(log->groups);
    g_array_unref(log->hosts);
    g_array_unref(log->kernels);
    g_free(log);
}

void ry_call_log_add_group(RyCallLog *log, const RyRecord *group)
{
    ry_group_finder_configure(log->groups, group);
}

/* Of a tensor, or of a list of them; negative if there are no dimensions. */
static double input_elements(const char *dimensions)
{
    double sum = -1;
    double product = -1;
    for (char *at = (char *)dimensions; *at; at += *at != '\0') {
        if (g_ascii_isdigit(*at))
            product = ABS(product) * g_ascii_strtod(at, &at);
        if (*at == ';' && product >= 0) {
            sum = MAX(sum, 0) + product;
            product = -1;
        }
    }
    return sum;
}

static double bytes_of(double elements, const char *type)
{
    double bytes = elements * ry_kineto_type_bytes(type);
    return ry_kineto_type_bytes(type) > 0 && bytes >= 0 && bytes < MOST_BYTES ? bytes : -1;
}

static Clues clues_of(RyCallLog *log, const RyRecord *event)
{
    const char *type = ry_record_text(event, RY_KINETO_DTYPE);
    const char *name = ry_record_text(event, RY_KINETO_NAME);
    Clues clues = {
        .operation = ry_kineto_operation(ry_record_text(event, RY_KINETO_COLLECTIVE)),
        .in_bytes = bytes_of((double)ry_record_count(event, RY_KINETO_IN_ELEMENTS), type),
        .out_bytes = bytes_of((double)ry_record_count(event, RY_KINETO_OUT_ELEMENTS), type),
        .group = ry_group_finder_clues(log->groups, event),
        .peer = MAX(ry_record_count(event, RY_KINETO_SENDER),
                    ry_record_count(event, RY_KINETO_RECEIVER)),
        .peer_in_group = -1};
    if (!g_str_has_prefix(name, ANNOTATION))
        return clues;
    clues.operation = ry_kineto_operation(name + strlen(ANNOTATION));
    clues.in_bytes = bytes_of(input_elements(ry_record_text(event, RY_KINETO_INPUT_DIMS)),
                              ry_record_text(event, RY_KINETO_INPUT_TYPE));
    /* As in "send 0->1" and "recv 1<-0". */
    const char *arrow = strstr(name, "->") ? strstr(name, "->") : strstr(name, "<-");
    if (arrow && g_ascii_isdigit(arrow[2]))
        clues.peer_in_group = g_ascii_strtoll(arrow + 2, NULL, 10);
    return clues;
}

void ry_call_log_add_host(RyCallLog *log, const RyRecord *event, RyInterval when, guint32 thread)
{
    Clues clues = clues_of(log, event);
    clues.when = when;
    clues.thread = thread;
    if (clues.operation != RY_OPERATIONS)
        g_array_append_val(log->hosts, clues);
}

guint32 ry_call_log_add_kernel(RyCallLog *log, const RyRecord *event)
{
    Clues clues = clues_of(log, event);
    g_array_append_val(log->kernels, clues);
    return log->kernels->len - 1;
}

static void fill_in(Clues *clues, const Clues *more)
{
    if (clues->operation == RY_DELAY)
        clues->operation = more->operation;
    if (clues->in_bytes < 0) {
        clues->in_bytes = more->in_bytes;
        clues->out_bytes = more->out_bytes;
    }
    if (!clues->group.name && (more->group.name || !clues->group.ranks) && more->group.size > 0)
        clues->group = more->group;
    clues->peer = clues->peer < 0 ? more->peer : clues->peer;
    clues->peer_in_group = MAX(clues->peer_in_group, more->peer_in_group);
}

static int by_thread_and_start(gconstpointer a, gconstpointer b)
{
    const Clues *first = a;
    const Clues *second = b;
    return first->thread != second->thread ? ry_compare(first->thread, second->thread)
           : first->when.start_ns != second->when.start_ns
               ? ry_compare(first->when.start_ns, second->when.start_ns)
               : ry_compare(second->when.end_ns, first->when.end_ns);
}

/* An annotation lies inside the operator of the same call. Sends inside a batch stay apart. */
static void join_nested(GArray *hosts)
{
    g_array_sort(hosts, by_thread_and_start);
    guint kept = 0;
    for (guint i = 0; i < hosts->len; i++) {
        Clues next = g_array_index(hosts, Clues, i);
        Clues *outer = kept ? &g_array_index(hosts, Clues, kept - 1) : NULL;
        if (outer && outer->thread == next.thread && next.when.start_ns < outer->when.end_ns &&
            next.when.end_ns <= outer->when.end_ns)
            fill_in(outer, &next);
        else
            g_array_index(hosts, Clues, kept++) = next;
    }
    g_array_set_size(hosts, kept);
}

typedef struct {
    RyCallLog *log;
    RyTrace *trace;
    GArray *streams; /* guint32, rising: those that communicate */
} Resolver;

static int by_value(gconstpointer a, gconstpointer b)
{
    return ry_compare(*(const guint32 *)a, *(const guint32 *)b);
}

static const GArray *members_of(const RyTrace *trace, guint group)
{
    return g_array_index(trace->groups, RyProcessGroup, group).members;
}

static void add_call(const Resolver *resolver, guint32 event, Clues clues)
{
    RyTrace *trace = resolver->trace;
    guint lane = 0;
    g_array_binary_search(resolver->streams, &ry_trace_event(trace, event)->stream, by_value,
                          &lane);
    guint group = ry_trace_event(trace, event)->class == RY_KERNEL_EXCHANGE
                      ? ry_group_finder_unknown(resolver->log->groups, trace, lane)
                      : ry_group_finder_group(resolver->log->groups, trace, clues.group, lane);
    const GArray *members = members_of(trace, group);
    RyMessage message = {clues.operation, MAX(clues.in_bytes, clues.out_bytes)};
    if (clues.operation == RY_SEND || clues.operation == RY_SEND_BACK) {
        gboolean is_listed = !g_array_index(trace->groups, RyProcessGroup, group).is_assumed &&
                             clues.peer_in_group >= 0 && clues.peer_in_group < members->len;
        guint peer = clues.peer >= 0 ? (guint)MIN(clues.peer, RY_NONE)
                     : is_listed     ? g_array_index(members, guint, clues.peer_in_group)
                                     : RY_NONE;
        gboolean sends = clues.operation == RY_SEND;
        group = ry_group_finder_pair(resolver->log->groups, trace, group,
                                     sends ? trace->rank : peer, sends ? peer : trace->rank);
        message.operation = RY_SEND;
    }
    gboolean is_shard = (clues.operation == RY_ALL_GATHER || clues.operation == RY_GATHER) &&
                        clues.out_bytes <= clues.in_bytes;
    if (message.operation == RY_BARRIER)
        message.bytes = 0;
    if (message.bytes < 0 || message.operation >= RY_DELAY || members_of(trace, group)->len == 0)
        message = ry_message_delay(0);
    g_array_append_vals(trace->calls, &(RyTracedCall){event, group, message, is_shard}, 1);
}

static int by_launch(gconstpointer a, gconstpointer b, gpointer trace)
{
    const RyCommunication *first = a;
    const RyCommunication *second = b;
    return first->thread != second->thread
               ? ry_compare(first->thread, second->thread)
               : ry_compare(ry_trace_event(trace, first->event)->launch_ns,
                            ry_trace_event(trace, second->event)->launch_ns);
}

/* A batch is launched after its calls' operators have closed. So where nothing describes a kernel,
 * it is the calls since the thread's last launch. `next` is the first record not yet passed. */
static void resolve_kernel(const Resolver *resolver, const RyCommunication *kernel, guint *next)
{
    const GArray *hosts = resolver->log->hosts;
    Clues launch = {{ry_trace_event(resolver->trace, kernel->event)->launch_ns, G_MININT64},
                    .thread = kernel->thread};
    Clues own = g_array_index(resolver->log->kernels, Clues, kernel->clues);
    guint first = *next;
    while (*next < hosts->len &&
           by_thread_and_start(&g_array_index(hosts, Clues, *next), &launch) <= 0)
        ++*next;
    const Clues *last = *next ? &g_array_index(hosts, Clues, *next - 1) : NULL;
    if (last && last->thread == launch.thread && last->when.end_ns >= launch.when.start_ns)
        fill_in(&own, last);
    guint before = resolver->trace->calls->len;
    for (guint i = first; own.operation == RY_DELAY && i < *next; i++) {
        const Clues *call = &g_array_index(hosts, Clues, i);
        if (call->thread == launch.thread && call->operation != RY_DELAY && call->group.size != 1)
            add_call(resolver, kernel->event, *call);
    }
    if (resolver->trace->calls->len == before)
        add_call(resolver, kernel->event, own);
}

static int by_event(gconstpointer a, gconstpointer b)
{
    return ry_compare(((const RyTracedCall *)a)->event, ((const RyTracedCall *)b)->event);
}

void ry_call_log_resolve(RyCallLog *log, GArray *kernels, RyTrace *trace)
{
    g_autoptr(GArray) streams = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < kernels->len; i++) {
        guint32 stream =
            ry_trace_event(trace, g_array_index(kernels, RyCommunication, i).event)->stream;
        if (g_hash_table_add(seen, GUINT_TO_POINTER(stream)))
            g_array_append_val(streams, stream);
    }
    g_array_sort(streams, by_value);
    join_nested(log->hosts);
    g_array_sort_with_data(kernels, by_launch, trace);
    guint next = 0;
    for (guint i = 0; i < kernels->len; i++)
        resolve_kernel(&(Resolver){log, trace, streams},
                       &g_array_index(kernels, RyCommunication, i), &next);
    g_array_sort(trace->calls, by_event);
    ry_group_finder_number(log->groups, trace);
}
