#include "run/report/lanes.h"

#include <math.h>

#include "base/numbers.h"
#include "run/report/pooling.h"

enum { MOST_RANKS_IN_FULL = 16, TICKS_IN_STEP = 10000000 };

/* A rank has a track for what it does, then one for each dimension's transfers and one for copies.
 */
enum { WORK_TRACK, TRACKS = 2 + RY_TIME_OFFLOAD - RY_TIME_TP };

/* One or more spans of a track. */
typedef struct {
    RySpan span;
    double lost_s;     /* merged into it: waits in a pass, or gaps between transfers */
    guint8 lost_tag;   /* what those waits are for */
    gboolean is_mixed; /* of unlike passes or transfers */
} Slice;

typedef struct {
    const RyLanes *lanes;
    GHashTable *numbers; /* a name to its place in `names` + 1 */
    GPtrArray *names;
} Writer;

static guint track_of(const RySpan *span)
{
    return span->kind == RY_SPAN_TRANSFER ? 1U + span->tag - RY_TIME_TP : WORK_TRACK;
}

static guint lane_of(const RySpan *span)
{
    return span->rank * TRACKS + track_of(span);
}

static gboolean computes(const RySpan *span)
{
    return span->kind == RY_SPAN_COMPUTE && span->tag != RY_TIME_HOST;
}

static const RyTracedRank *traced_at(const RyRun *run, guint index)
{
    return &g_array_index(run->traced, RyTracedRank, index);
}

static int by_lane_and_start(const void *a, const void *b)
{
    const RySpan *first = a;
    const RySpan *second = b;
    if (lane_of(first) != lane_of(second))
        return lane_of(first) < lane_of(second) ? -1 : 1;
    return ry_compare_reals(first->start_s, second->start_s);
}

/* Of every rank if there are few, or else of those with faults and the one in each stage that
 * computes longest. A recording has no stages, and few of its ranks are traced. */
static GArray *chosen_spans(const RyRun *run)
{
    g_autofree double *busy_s = g_new0(double, run->traced->len);
    for (guint i = 0; i < run->spans->len; i++) {
        const RySpan *span = &g_array_index(run->spans, RySpan, i);
        busy_s[span->rank] += computes(span) ? span->end_s - span->start_s : 0;
    }
    g_autofree gboolean *beaten = g_new0(gboolean, run->traced->len);
    for (guint a = 0; run->traced->len > MOST_RANKS_IN_FULL && a < run->traced->len; a++)
        for (guint b = 0; b < a; b++)
            if (traced_at(run, a)->job == traced_at(run, b)->job &&
                traced_at(run, a)->stage == traced_at(run, b)->stage &&
                !run->jobs[traced_at(run, a)->job].job->model.recording)
                beaten[busy_s[a] > busy_s[b] ? b : a] = TRUE;
    for (guint i = 0; i < run->traced->len; i++)
        beaten[i] = beaten[i] && !traced_at(run, i)->has_fault;
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(RySpan));
    for (guint i = 0; i < run->spans->len; i++) {
        const RySpan *span = &g_array_index(run->spans, RySpan, i);
        if (!beaten[span->rank] && span->end_s > span->start_s)
            g_array_append_vals(spans, span, 1);
    }
    g_array_sort(spans, by_lane_and_start);
    return spans;
}

static gboolean absorb(Slice *slice, const RySpan *next, double grain_s)
{
    RySpan *span = &slice->span;
    if (lane_of(span) != lane_of(next))
        return FALSE;
    double length_s = next->end_s - next->start_s;
    gboolean is_tiny = next->end_s - span->start_s < grain_s;
    gboolean is_same = span->label == next->label;
    if (span->kind == RY_SPAN_TRANSFER) {
        if (!is_tiny)
            return FALSE;
        slice->lost_s += fmax(next->start_s - span->end_s, 0);
        is_same = is_same && span->slot == next->slot;
    } else {
        gboolean continues = span->tag == next->tag && next->start_s <= span->end_s;
        gboolean pauses = computes(span) && !computes(next) && length_s < grain_s &&
                          (slice->lost_s == 0 || slice->lost_tag == next->tag);
        if (!is_tiny && !(is_same && (continues || pauses)))
            return FALSE;
        if (computes(span) != computes(next)) {
            slice->lost_tag = length_s > slice->lost_s ? next->tag : slice->lost_tag;
            slice->lost_s += length_s;
        }
    }
    slice->is_mixed |= !is_same;
    span->end_s = fmax(span->end_s, next->end_s);
    return TRUE;
}

/* NULL if there would be too many. A grain of a whole step leaves about one in each lane. */
static GArray *slices_of(const GArray *spans, double grain_s, double step_s)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    for (guint i = 0; i < spans->len; i++) {
        const RySpan *span = &g_array_index(spans, RySpan, i);
        if (i == 0 || !absorb(&g_array_index(slices, Slice, slices->len - 1), span, grain_s))
            g_array_append_vals(slices, &(Slice){.span = *span}, 1);
        if (slices->len > RY_MOST_SLICES && grain_s < step_s)
            return NULL;
    }
    return g_steal_pointer(&slices);
}

char *ry_lanes_transfer_name(const RyMessage *message, gboolean is_send)
{
    if (message->operation == RY_DELAY)
        return g_strdup("transfer");
    return g_strdup_printf("%s %.0f", is_send ? "message" : ry_operation_name(message->operation),
                           message->bytes);
}

static char *name_in_run(gconstpointer source, const RySpan *span)
{
    const RyRun *run = source;
    const RyJobResult *result = &run->jobs[traced_at(run, span->rank)->job];
    if (span->kind != RY_SPAN_TRANSFER)
        return g_strdup(span->label
                            ? ry_pass_name(&result->job->plan, ry_pass_from_label(span->label)).text
                            : "");
    return ry_lanes_transfer_name(ry_lowered_message(result->lowered, span->slot, span->label),
                                  span->slot >= RY_SLOT_NEXT);
}

static guint name_number(Writer *writer, const Slice *slice)
{
    const RyLanes *lanes = writer->lanes;
    g_autofree char *name = slice->is_mixed || slice->span.label == RY_NONE
                                ? g_strdup("several")
                                : lanes->name_of(lanes->source, &slice->span);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers, name));
    if (number == 0) {
        number = g_hash_table_size(writer->numbers) + 1;
        g_ptr_array_add(writer->names, name);
        g_hash_table_insert(writer->numbers, g_steal_pointer(&name), GUINT_TO_POINTER(number));
    }
    return number - 1;
}

/* Returns how many slices were in the lane that `slices` starts. */
static guint write_lane(Writer *writer, const Slice *slices, guint left, const RyJsonWriter *page)
{
    const RyTracedRank *traced =
        &g_array_index(writer->lanes->ranks, RyTracedRank, slices->span.rank);
    double tick_s = writer->lanes->steps_s[traced->job] / TICKS_IN_STEP;
    yajl_gen_map_open(page->generator);
    ry_json_write_integer(page, "job", traced->job);
    ry_json_write_integer(page, "rank", traced->rank);
    ry_json_write_integer(page, "stage", traced->stage);
    ry_json_write_integer(page, "alike", traced->alike);
    ry_json_write_text(page, "ranks", traced->stands_for);
    ry_json_write_integer(page, "track", track_of(&slices->span));
    ry_json_open_array(page, "slices");
    long long last = 0;
    guint count = 0;
    for (; count < left && lane_of(&slices[count].span) == lane_of(&slices->span); count++) {
        const Slice *slice = &slices[count];
        long long start = llround(slice->span.start_s / tick_s);
        long long end = llround(slice->span.end_s / tick_s);
        const long long numbers[] = {start - last,
                                     end - start,
                                     slice->span.tag,
                                     name_number(writer, slice),
                                     llround(slice->lost_s / tick_s),
                                     slice->lost_tag};
        for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
            yajl_gen_integer(page->generator, numbers[i]);
        last = end;
    }
    yajl_gen_array_close(page->generator);
    yajl_gen_map_close(page->generator);
    return count;
}

static gboolean has_weak_link(const RyNetwork *network, guint level)
{
    g_autoptr(GList) degraded = g_hash_table_get_keys(network->health);
    for (const GList *link = degraded; link; link = link->next)
        if (ry_network_link(network, GPOINTER_TO_UINT(link->data))->kind == level)
            return TRUE;
    return FALSE;
}

/* Each level's load through the first job's step, in thousandths of its used links' capacity. */
static void write_loads(const RyRun *run, const RyJsonWriter *page)
{
    const RyMeter *meter = run->meter;
    for (guint level = 0; meter && level < RY_MAX_LEVELS; level++) {
        if (run->levels[level].links == 0)
            continue;
        guint first = (guint)MIN(run->meter_start_s / meter->bin_s, RY_METER_BINS);
        double end_s = run->meter_start_s + run->jobs->step_s;
        double tick_s = run->jobs->step_s / TICKS_IN_STEP;
        yajl_gen_map_open(page->generator);
        ry_json_write_integer(page, "start",
                              llround((first * meter->bin_s - run->meter_start_s) / tick_s));
        ry_json_write_integer(page, "millibins", llround(1000 * run->jobs->step_s / meter->bin_s));
        ry_json_write_text(page, "tier", run->setup->topology->level_names[level]);
        ry_json_write_integer(page, "has_fault", has_weak_link(run->network, level));
        ry_json_open_array(page, "loads");
        for (guint bin = first; bin < RY_METER_BINS && bin * meter->bin_s < end_s; bin++)
            yajl_gen_integer(page->generator, lround(1000 * meter->bytes[bin][level] /
                                                     meter->bin_s / run->levels[level].capacity));
        yajl_gen_array_close(page->generator);
        yajl_gen_map_close(page->generator);
    }
}

/* The link loads are those of `run`, which may be NULL. */
static void write_timeline(const RyLanes *lanes, const RyRun *run, const RyJsonWriter *page)
{
    double step_s = *lanes->steps_s;
    double grain_s = 0;
    g_autoptr(GArray) slices = NULL;
    while (!(slices = slices_of(lanes->spans, grain_s, step_s)))
        grain_s = fmax(2 * grain_s, 10 * step_s / TICKS_IN_STEP);

    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Writer writer = {lanes, numbers, names};
    yajl_gen_map_open(page->generator);
    ry_json_write_integer(page, "ticks", TICKS_IN_STEP);
    ry_json_write_integer(page, "grain_ns", llround(fmax(grain_s, lanes->grain_s) * 1e9));
    ry_json_open_array(page, "lanes");
    for (guint i = 0; i < slices->len;)
        i += write_lane(&writer, &g_array_index(slices, Slice, i), slices->len - i, page);
    yajl_gen_array_close(page->generator);
    ry_json_open_array(page, "names");
    for (guint i = 0; i < names->len; i++)
        ry_json_write_string(page, names->pdata[i]);
    yajl_gen_array_close(page->generator);
    ry_json_open_array(page, "tiers");
    if (run)
        write_loads(run, page);
    yajl_gen_array_close(page->generator);
    yajl_gen_map_close(page->generator);
}

void ry_lanes_write_spans(const RyLanes *lanes, const RyJsonWriter *page)
{
    write_timeline(lanes, NULL, page);
}

void ry_lanes_write(const RyRun *run, const RyJsonWriter *page)
{
    g_autoptr(GArray) spans = chosen_spans(run);
    g_autofree double *steps_s = g_new0(double, run->setup->job_count);
    gboolean has_passes = FALSE;
    for (guint job = 0; job < run->setup->job_count; job++) {
        steps_s[job] = run->jobs[job].step_s;
        has_passes |= !run->jobs[job].job->model.recording;
    }
    g_autoptr(GArray) pooled = g_array_new(FALSE, FALSE, sizeof(RySpan));
    RyLanes lanes = {run->traced, has_passes ? spans : pooled, steps_s, 0, name_in_run, run};
    if (!has_passes)
        lanes.grain_s = ry_pooling_append(spans, RY_MOST_SLICES, *steps_s, pooled);
    write_timeline(&lanes, run, page);
}
