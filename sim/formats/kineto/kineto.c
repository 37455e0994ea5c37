/* The files of one job. */
#include "formats/kineto/kineto.h"

#include <string.h>
#include <zlib.h>

#include "base/error.h"
#include "base/hostlist.h"

gboolean ry_kineto_is(const char *path)
{
    char head[1 << 14];
    gzFile file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? gzopen(path, "rb") : NULL;
    if (!file)
        return FALSE;
    int got = gzread(file, head, sizeof head - 1);
    gzclose(file);
    head[MAX(got, 0)] = '\0';
    return head[strspn(head, " \t\r\n\xef\xbb\xbf")] == '{' &&
           (strstr(head, "\"traceEvents\"") || strstr(head, "\"deviceProperties\"") ||
            strstr(head, "\"distributedInfo\""));
}

typedef struct {
    const GPtrArray *paths;
    RyTrace **traces;
    RyProgress progress; /* for each file */
} Reading;

static gboolean read_one(guint index, gpointer data, GError **error)
{
    const Reading *reading = data;
    reading->traces[index] =
        ry_kineto_read(reading->paths->pdata[index], &reading->progress, error);
    return reading->traces[index] != NULL;
}

/* Of one rank's, a whole trace comes first, and then the latest. Names begin with a process's ID,
 * so they only break ties. */
static int by_rank(gconstpointer a, gconstpointer b)
{
    const RyTrace *first = *(const RyTrace *const *)a;
    const RyTrace *second = *(const RyTrace *const *)b;
    if (first->rank != second->rank)
        return ry_compare(first->rank, second->rank);
    if (first->is_cut_off != second->is_cut_off)
        return first->is_cut_off - second->is_cut_off;
    int by_time = ry_compare_reals(ry_trace_start_s(second), ry_trace_start_s(first));
    return by_time ? by_time : ry_hostlist_compare(second->path, first->path);
}

typedef enum { CUT_EARLY, NO_KERNELS, REPEATED, CUT_OFF, FLAWS } Flaw;

/* Each follows a file's name. A file is left out for any but the last. */
static const char *const FLAW_TEXTS[FLAWS] = {
    "is cut off before any GPU event; copy or export it again",
    "has no GPU events; profile with ProfilerActivity.CUDA",
    "is left out, since a later file is of the same rank (one that names no rank is rank 0)",
    "is cut off, so only the events before that are read"};

/* FLAWS if it has none. `before` is the last trace that was kept, or NULL. */
static Flaw flaw_of(const RyTrace *trace, const RyTrace *before)
{
    if (trace->events->len == 0)
        return trace->is_cut_off ? CUT_EARLY : NO_KERNELS;
    return before && before->rank == trace->rank ? REPEATED : trace->is_cut_off ? CUT_OFF : FLAWS;
}

static gboolean check_one_job(const GPtrArray *traces, GError **error)
{
    const RyTrace *sized = NULL;
    for (guint i = 0; i < traces->len; i++) {
        const RyTrace *trace = traces->pdata[i];
        if (sized && trace->world_size && trace->world_size != sized->world_size)
            return ry_refuse(
                error,
                "%s is of a job of %u ranks, and %s of one of %u; give the traces of one job",
                trace->path, trace->world_size, sized->path, sized->world_size);
        sized = trace->world_size ? trace : sized;
    }
    return TRUE;
}

static gboolean sift(GPtrArray *traces, GPtrArray *notes, GError **error)
{
    g_autoptr(GPtrArray) firsts = g_ptr_array_new_with_free_func(g_free); /* a path for each flaw */
    guint counts[FLAWS] = {0};
    g_ptr_array_set_size(firsts, FLAWS);
    for (guint i = 0; i < traces->len;) {
        const RyTrace *trace = traces->pdata[i];
        Flaw flaw = flaw_of(trace, i ? traces->pdata[i - 1] : NULL);
        if (flaw < CUT_OFF && traces->len == 1)
            return ry_refuse(error, "%s %s", trace->path, FLAW_TEXTS[flaw]);
        if (flaw < FLAWS && counts[flaw]++ == 0)
            firsts->pdata[flaw] = g_utf8_make_valid(trace->path, -1);
        if (flaw < CUT_OFF)
            g_ptr_array_remove_index(traces, i);
        else
            i++;
    }
    for (Flaw flaw = 0; flaw < FLAWS; flaw++) {
        g_autofree char *others = g_strdup_printf(" The same holds for %u more.", counts[flaw] - 1);
        if (counts[flaw] > 0)
            g_ptr_array_add(notes,
                            g_strdup_printf("%s %s.%s", (const char *)firsts->pdata[flaw],
                                            FLAW_TEXTS[flaw], counts[flaw] > 1 ? others : ""));
    }
    return TRUE;
}

GPtrArray *ry_kineto_read_all(const GPtrArray *paths, const RyWorkers *workers, GPtrArray *notes,
                              GError **error)
{
    g_autofree RyTrace **read = g_new0(RyTrace *, paths->len);
    RyProgress whole = workers ? workers->progress : (RyProgress){0};
    Reading reading = {paths, read,
                       paths->len == 1 ? whole : (RyProgress){.cancellable = whole.cancellable}};
    gboolean is_read = ry_parallel_try(workers, paths->len, read_one, &reading, error);
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func((GDestroyNotify)ry_trace_free);
    for (guint i = 0; i < paths->len; i++)
        if (read[i])
            g_ptr_array_add(traces, read[i]);
    g_ptr_array_sort(traces, by_rank);
    return is_read && check_one_job(traces, error) && sift(traces, notes, error)
               ? g_steal_pointer(&traces)
               : NULL;
}
