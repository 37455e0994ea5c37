#include "recording/infer.h"

#include "recording/moments.h"

/* Older traces round starts and lengths to microseconds, so an end may pass what followed it. */
#define ROUNDING_NS 2000

/* A group that has stopped the GPU so often is one that each layer needs. */
enum { MANY_STOPS = 4 };

typedef struct {
    RyMoment post;
    guint works_before; /* that had begun when it was posted */
} Pending;

typedef struct {
    RyRecording *recording;
    const RyTrace *trace;
    gint64 now_ns;      /* up to which the rank's time is written */
    gint64 busy_ns;     /* when the work that has begun ends */
    GQueue pending;     /* Pending, in the order of their ends */
    GHashTable *latest; /* RyMoment: for each group, the last post, until it is waited for */
    GHashTable *stops;  /* for each group, how often all work has stopped for it */
    guint load;         /* the first of the trace's loads that is not past */
    guint works;        /* that have begun */
    guint works_at_stop;
} Writer;

static void spend(Writer *writer, RyRecordedKind kind, gint64 until_ns)
{
    if (until_ns > writer->now_ns)
        ry_recording_add(
            writer->recording, writer->trace->rank,
            (RyRecordedAction){kind, .seconds = ry_nanoseconds_s(until_ns - writer->now_ns)});
    writer->now_ns = MAX(writer->now_ns, until_ns);
}

static gpointer group_key(const Writer *writer, guint32 transfer)
{
    return GUINT_TO_POINTER(ry_recording_transfer(writer->recording, transfer)->group);
}

static void wait_for(Writer *writer, guint32 transfer)
{
    const RyMoment *latest = g_hash_table_lookup(writer->latest, group_key(writer, transfer));
    if (latest && latest->transfer == transfer)
        g_hash_table_remove(writer->latest, group_key(writer, transfer));
    ry_recording_add(writer->recording, writer->trace->rank,
                     (RyRecordedAction){RY_RECORDED_WAIT, .transfer = transfer});
}

/* Of the transfers that have ended by then, waits for those that the GPU seems to have stood idle
 * for. */
static void wait_for_ended(Writer *writer, gint64 at_ns)
{
    gint64 idle_since_ns = writer->now_ns;
    gint64 by_ns = at_ns + (at_ns - idle_since_ns > ROUNDING_NS ? ROUNDING_NS : 0);
    for (Pending *next = NULL;
         (next = g_queue_peek_head(&writer->pending)) && next->post.event->end_ns <= by_ns;) {
        gint64 end_ns = next->post.event->end_ns;
        gpointer group = group_key(writer, next->post.transfer);
        gboolean blocks = end_ns > idle_since_ns && next->works_before == writer->works;
        if (blocks || (end_ns > idle_since_ns && end_ns - idle_since_ns > at_ns - end_ns)) {
            wait_for(writer, next->post.transfer);
            writer->now_ns = MAX(writer->now_ns, end_ns);
        } else if (GPOINTER_TO_UINT(g_hash_table_lookup(writer->stops, group)) >= MANY_STOPS) {
            wait_for(writer, next->post.transfer);
        }
        if (blocks && writer->works > writer->works_at_stop) {
            g_hash_table_insert(
                writer->stops, group,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(writer->stops, group)) + 1));
            writer->works_at_stop = writer->works;
        }
        g_free(g_queue_pop_head(&writer->pending));
    }
}

static void wait_for_host(Writer *writer, gint64 until_ns)
{
    const GArray *loads = writer->trace->loads;
    for (; writer->load < loads->len; writer->load++) {
        RyInterval load = g_array_index(loads, RyInterval, writer->load);
        spend(writer, RY_RECORDED_HOST, MIN(load.start_ns, until_ns));
        spend(writer, RY_RECORDED_LOADING, MIN(load.end_ns, until_ns));
        if (load.end_ns > until_ns)
            break;
    }
    spend(writer, RY_RECORDED_HOST, until_ns);
}

/* `launched_ns` is that of what ends the gap. The short gap between two kernels that were both
 * ready is part of their time. */
static void write_gap(Writer *writer, gint64 until_ns, gint64 launched_ns)
{
    if (launched_ns == RY_NOT_LAUNCHED && until_ns - writer->now_ns > RY_PROMPT_NS)
        wait_for_host(writer, until_ns);
    else if (launched_ns > writer->now_ns)
        wait_for_host(writer, until_ns - launched_ns > RY_HELD_NS ? launched_ns : until_ns);
    spend(writer, until_ns - writer->now_ns > RY_PROMPT_NS ? RY_RECORDED_IDLE : RY_RECORDED_WORK,
          until_ns);
}

static gboolean brings_data(const Writer *writer, guint32 index)
{
    const RyRecordedTransfer *transfer = ry_recording_transfer(writer->recording, index);
    RyOperation operation = transfer->message.operation;
    const GArray *members = ry_recording_group(writer->recording, transfer->group)->members;
    return operation == RY_SEND ? g_array_index(members, guint, 1) == writer->trace->rank
                                : operation == RY_ALL_GATHER || operation == RY_ALL_TO_ALL;
}

static void post(Writer *writer, const RyMoment *moment)
{
    const RyMoment *before =
        g_hash_table_lookup(writer->latest, group_key(writer, moment->transfer));
    if (before && before->event->end_ns <= moment->at_ns && brings_data(writer, before->transfer))
        wait_for(writer, before->transfer);
    g_hash_table_insert(writer->latest, group_key(writer, moment->transfer), (gpointer)moment);
    ry_recording_add(writer->recording, writer->trace->rank,
                     (RyRecordedAction){RY_RECORDED_POST, .transfer = moment->transfer});
    GList *earlier = writer->pending.tail;
    while (earlier && ((Pending *)earlier->data)->post.event->end_ns > moment->event->end_ns)
        earlier = earlier->prev;
    g_queue_insert_after(&writer->pending, earlier,
                         g_memdup2(&(Pending){*moment, writer->works}, sizeof(Pending)));
}

/* For each group's last transfer, if it has ended by then. */
static void wait_for_all(Writer *writer, gint64 by_ns)
{
    g_autoptr(GList) latest =
        g_list_sort(g_hash_table_get_values(writer->latest), ry_moments_by_transfer);
    for (const GList *link = latest; link; link = link->next)
        if (((const RyMoment *)link->data)->event->end_ns <= by_ns)
            wait_for(writer, ((const RyMoment *)link->data)->transfer);
}

static void begin_work(Writer *writer, const RyGpuEvent *event)
{
    if (event->class == RY_KERNEL_OPTIMIZER)
        wait_for_all(writer, event->start_ns);
    writer->busy_ns = MAX(writer->busy_ns, event->end_ns);
    writer->works++;
}

void ry_infer_rank(RyRecording *recording, const RyTrace *trace, RyInterval window,
                   const guint32 *transfers)
{
    g_autoptr(GArray) moments = ry_moments_new(recording, trace, window, transfers);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stops = g_hash_table_new(NULL, NULL);
    Writer writer = {recording,    trace,  window.start_ns, window.start_ns,
                     G_QUEUE_INIT, latest, .stops = stops};
    gint64 end_ns = window.end_ns;
    for (guint i = 0; i < moments->len; i++) {
        const RyMoment *moment = &g_array_index(moments, RyMoment, i);
        spend(&writer, RY_RECORDED_WORK, MIN(writer.busy_ns, moment->at_ns));
        wait_for_ended(&writer, moment->at_ns);
        write_gap(&writer, moment->at_ns, moment->event->launched_ns);
        if (moment->transfer == RY_NONE)
            begin_work(&writer, moment->event);
        else
            post(&writer, moment);
        end_ns = moment->transfer == RY_NONE ? end_ns : MAX(end_ns, moment->event->end_ns);
    }
    spend(&writer, RY_RECORDED_WORK, MIN(writer.busy_ns, window.end_ns));
    wait_for_ended(&writer, end_ns);
    wait_for_all(&writer, G_MAXINT64);
    write_gap(&writer, window.end_ns, window.end_ns);
}
