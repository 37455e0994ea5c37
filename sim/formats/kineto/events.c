/* One file's records as a trace. */
#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "formats/kineto/calls.h"
#include "formats/kineto/kineto.h"
#include "formats/kineto/names.h"

#define STEP "ProfilerStep#"
/* Since 1970 this is the year 2100, and a sum of two such times stays inside 64 bits. */
#define LATEST_US 4.1e15
#define LONGEST_US 1e12

typedef struct {
    gint64 correlation;
    RyInterval when;
    guint32 thread;
} Launch;

typedef struct {
    RyInterval when;
    guint32 thread;
} Load;

/* An event, with what ties it to the host's records. */
typedef struct {
    RyGpuEvent event;
    gint64 correlation;
    guint32 clues;
} Kernel;

typedef struct {
    RyTrace *trace;
    GArray *kernels, *launches, *loads;
    GHashTable *launchers; /* a set: the threads that launch kernels */
    GHashTable *classes;   /* a kernel's class + 1, by its name */
    RyCallLog *calls;
    guint host_records;
} Reader;

/* A double cannot hold microseconds since 1970 to the nanosecond, so the two parts are read apart.
 * Negative if it is not a time. */
static gint64 nanoseconds_of(const char *text, double most_us)
{
    char *rest = NULL;
    gint64 whole = g_ascii_strtoll(text, &rest, 10);
    if (!g_ascii_isdigit(*text) || (double)whole > most_us)
        return -1;
    if (strpbrk(rest, "eE")) {
        double micros = g_ascii_strtod(text, NULL);
        return micros > most_us ? -1 : llround(micros * 1000);
    }
    gint64 nanoseconds = whole * 1000;
    for (gint64 place = 100; *rest && place > 0 && g_ascii_isdigit(*++rest); place /= 10)
        nanoseconds += place * (*rest - '0');
    return nanoseconds;
}

static RyKernelClass class_of(Reader *reader, const char *name)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(reader->classes, name));
    RyKernelClass class = known ? known - 1 : ry_kineto_kernel_class(name);
    if (!known)
        g_hash_table_insert(reader->classes, g_strdup(name), GUINT_TO_POINTER(class + 1));
    return class;
}

static void add_kernel(Reader *reader, const RyRecord *record, RyInterval when, gboolean is_copy)
{
    const char *name = ry_record_text(record, RY_KINETO_NAME);
    gint64 stream = ry_record_count(record, RY_KINETO_STREAM);
    Kernel kernel = {{when.start_ns, when.end_ns, RY_NOT_LAUNCHED, RY_NOT_LAUNCHED,
                      g_str_hash(name) * 31 + g_str_hash(ry_record_text(record, RY_KINETO_GRID)),
                      (guint32)(stream < 0 ? ry_record_count(record, RY_KINETO_THREAD) : stream),
                      RY_NONE, is_copy ? RY_KERNEL_COPY : class_of(reader, name)},
                     .correlation = ry_record_count(record, RY_KINETO_CORRELATION)};
    if (ry_kernel_communicates(kernel.event.class))
        kernel.clues = ry_call_log_add_kernel(reader->calls, record);
    g_array_append_val(reader->kernels, kernel);
}

static void add_host_span(Reader *reader, const RyRecord *record, RyInterval when, guint32 thread)
{
    const char *name = ry_record_text(record, RY_KINETO_NAME);
    if (g_str_has_prefix(name, STEP))
        g_array_append_vals(
            reader->trace->steps,
            &(RyTracedStep){(guint)g_ascii_strtoull(name + strlen(STEP), NULL, 10), when}, 1);
    else if (g_str_has_prefix(name, "enumerate(DataLoader)"))
        g_array_append_vals(reader->loads, &(Load){when, thread}, 1);
    else if (g_str_has_prefix(name, "gloo:"))
        reader->trace->gloo_s += ry_nanoseconds_s(when.end_ns - when.start_ns);
    else if (g_str_has_prefix(name, "nccl:") || g_str_equal(name, "record_param_comms"))
        ry_call_log_add_host(reader->calls, record, when, thread);
    else
        return;
    reader->host_records++;
}

typedef enum { KERNEL, COPY, RUNTIME, HOST_SPAN, UNREAD } Category;

static Category category_of(const char *name)
{
    /* The capitalised ones are from before mid-2022. */
    static const struct {
        const char *name;
        Category category;
    } CATEGORIES[] = {{"cpu_op", HOST_SPAN},
                      {"cuda_runtime", RUNTIME},
                      {"kernel", KERNEL},
                      {"cuda_driver", RUNTIME},
                      {"gpu_memcpy", COPY},
                      {"gpu_memset", COPY},
                      {"user_annotation", HOST_SPAN},
                      {"Kernel", KERNEL},
                      {"Runtime", RUNTIME},
                      {"Memcpy", COPY},
                      {"Memset", COPY},
                      {"Operator", HOST_SPAN}};
    for (gsize i = 0; i < G_N_ELEMENTS(CATEGORIES); i++)
        if (*name == *CATEGORIES[i].name && g_str_equal(name, CATEGORIES[i].name))
            return CATEGORIES[i].category;
    return UNREAD;
}

static gboolean take_event(Reader *reader, const RyRecord *record, GError **error)
{
    Category category = category_of(ry_record_text(record, RY_KINETO_CATEGORY));
    if (category == UNREAD || !g_str_equal(ry_record_text(record, RY_KINETO_PHASE), "X"))
        return TRUE;
    gint64 start_ns = nanoseconds_of(ry_record_text(record, RY_KINETO_START), LATEST_US);
    gint64 length_ns = nanoseconds_of(ry_record_text(record, RY_KINETO_DURATION), LONGEST_US);
    if (start_ns < 0 || length_ns < 0)
        return category > COPY ||
               ry_refuse(error, "a GPU event has no usable ts and dur; expected microseconds, not "
                                "negative");
    RyInterval when = {start_ns, start_ns + length_ns};
    guint32 thread = g_str_hash(ry_record_text(record, RY_KINETO_THREAD));
    const char *name = ry_record_text(record, RY_KINETO_NAME);
    gint64 correlation = category == RUNTIME ? ry_record_count(record, RY_KINETO_CORRELATION) : -1;
    if (category <= COPY)
        add_kernel(reader, record, when, category == COPY);
    else if (category == HOST_SPAN)
        add_host_span(reader, record, when, thread);
    else if (correlation >= 0 && (strstr(name, "Launch") || strstr(name, "Mem")))
        g_array_append_vals(reader->launches, &(Launch){correlation, when, thread}, 1);
    if (category == RUNTIME && strstr(name, "Launch"))
        g_hash_table_add(reader->launchers, GUINT_TO_POINTER(thread));
    return MAX(MAX(reader->kernels->len, reader->launches->len), reader->host_records) <=
               RY_MAX_TRACE_EVENTS ||
           ry_refuse(error, "the trace is past the limit of %d GPU events; record fewer steps",
                     RY_MAX_TRACE_EVENTS);
}

static gboolean take_job(RyTrace *trace, const RyRecord *record, GError **error)
{
    gint64 rank = MAX(ry_record_count(record, RY_KINETO_RANK), 0);
    gint64 size = MAX(ry_record_count(record, RY_KINETO_WORLD_SIZE), 0);
    if (MAX(size, rank) > RY_MAX_RECORDED_RANKS)
        return ry_refuse(error, "the job is past the limit of %d ranks", RY_MAX_RECORDED_RANKS);
    if (size > 0 && rank >= size)
        return ry_refuse(error, "rank %u is not below the world_size of %u", (guint)rank,
                         (guint)size);
    trace->rank = (guint)rank;
    trace->world_size = (guint)size;
    return TRUE;
}

static gboolean take(RyRecordKind kind, const RyRecord *record, gpointer data, GError **error)
{
    Reader *reader = data;
    if (kind == RY_RECORD_EVENT)
        return take_event(reader, record, error);
    if (kind == RY_RECORD_JOB)
        return take_job(reader->trace, record, error);
    if (kind == RY_RECORD_GROUP) {
        ry_call_log_add_group(reader->calls, record);
        return TRUE;
    }
    if (ry_record_count(record, RY_KINETO_EPOCH) > 0)
        reader->trace->epoch_s = ry_nanoseconds_s(ry_record_count(record, RY_KINETO_EPOCH));
    char **kept = kind == RY_RECORD_HEAD ? &reader->trace->host : &reader->trace->gpu;
    const char *name =
        ry_record_text(record, kind == RY_RECORD_HEAD ? RY_KINETO_HOST : RY_KINETO_NAME);
    if (!*kept && *name)
        *kept = g_utf8_make_valid(name, -1);
    return TRUE;
}

/* Each of these structs begins with its key. */
static int by_key(gconstpointer a, gconstpointer b)
{
    return ry_compare(*(const gint64 *)a, *(const gint64 *)b);
}

static int by_step_start(gconstpointer a, gconstpointer b)
{
    return by_key(&((const RyTracedStep *)a)->host, &((const RyTracedStep *)b)->host);
}

static guint32 step_at(const GArray *steps, gint64 time_ns)
{
    guint low = 0;
    for (guint high = steps->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(steps, RyTracedStep, middle).host.start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    /* What is launched between two steps belongs to the first. */
    gboolean is_after_all = low > 0 && low == steps->len &&
                            time_ns > g_array_index(steps, RyTracedStep, low - 1).host.end_ns;
    return is_after_all ? RY_NONE : low - 1;
}

/* A thread that only prefetches spends its life in the loader, and no GPU waits for that. */
static void keep_awaited_loads(const Reader *reader)
{
    for (guint i = 0; i < reader->loads->len; i++) {
        const Load *load = &g_array_index(reader->loads, Load, i);
        if (g_hash_table_size(reader->launchers) == 0 ||
            g_hash_table_contains(reader->launchers, GUINT_TO_POINTER(load->thread)))
            g_array_append_val(reader->trace->loads, load->when);
    }
    g_array_sort(reader->trace->loads, by_key);
}

static void finish(Reader *reader)
{
    RyTrace *trace = reader->trace;
    g_array_sort(reader->kernels, by_key);
    g_array_sort(reader->launches, by_key);
    keep_awaited_loads(reader);
    g_array_sort(trace->steps, by_step_start);
    g_autoptr(GArray) communications = g_array_new(FALSE, FALSE, sizeof(RyCommunication));
    g_array_set_size(trace->events, reader->kernels->len);
    /* Correlations rise, so one below all launches' was launched before the capture began. */
    gint64 least =
        reader->launches->len > 0 ? g_array_index(reader->launches, Launch, 0).correlation : 0;
    for (guint i = 0; i < reader->kernels->len; i++) {
        Kernel *kernel = &g_array_index(reader->kernels, Kernel, i);
        guint found = 0;
        const Launch *launch =
            g_array_binary_search(reader->launches, &kernel->correlation, by_key, &found)
                ? &g_array_index(reader->launches, Launch, found)
                : NULL;
        kernel->event.launch_ns = launch ? launch->when.start_ns : RY_NOT_LAUNCHED;
        kernel->event.launched_ns = launch ? launch->when.end_ns : RY_NOT_LAUNCHED;
        gboolean is_earlier = kernel->correlation >= 0 && kernel->correlation < least;
        kernel->event.step = is_earlier ? RY_NONE
                                        : step_at(trace->steps, launch ? launch->when.start_ns
                                                                       : kernel->event.start_ns);
        g_array_index(trace->events, RyGpuEvent, i) = kernel->event;
        if (ry_kernel_communicates(kernel->event.class))
            g_array_append_vals(communications,
                                &(RyCommunication){i, kernel->clues, launch ? launch->thread : 0},
                                1);
    }
    ry_call_log_resolve(reader->calls, communications, trace);
}

RyTrace *ry_kineto_read(const char *path, const RyProgress *progress, GError **error)
{
    g_autoptr(RyTrace) trace = ry_trace_new(path);
    g_autoptr(GArray) kernels = g_array_new(FALSE, FALSE, sizeof(Kernel));
    g_autoptr(GArray) launches = g_array_new(FALSE, FALSE, sizeof(Launch));
    g_autoptr(GHashTable) classes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(Load));
    g_autoptr(GHashTable) launchers = g_hash_table_new(NULL, NULL);
    Reader reader = {
        trace, kernels, launches, loads, launchers, classes, .calls = ry_call_log_new()};
    gboolean is_read = ry_records_read(path, take, &reader, progress, &trace->is_cut_off, error);
    if (is_read)
        finish(&reader);
    ry_call_log_free(reader.calls);
    return is_read ? g_steal_pointer(&trace) : NULL;
}
