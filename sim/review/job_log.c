#include "review/job_log.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/numbers.h"

/* Looks up a table whose values are numbers + 1. RY_NONE if it lacks the key. */
static guint number_for(GHashTable *table, gconstpointer key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key)) - 1;
}

static int by_rank(const void *a, const void *b)
{
    return ry_compare(((const RyRankLine *)a)->rank, ((const RyRankLine *)b)->rank);
}

/* A rank may repeat its line, but not change it. */
static gboolean keep_one_line_each(RyJobLog *log, GError **error)
{
    g_array_sort(log->ranks, by_rank); /* which is stable */
    RyRankLine *lines = (RyRankLine *)(gpointer)log->ranks->data;
    guint kept = 0;
    for (guint i = 0; i < log->ranks->len; i++) {
        RyRankLine line = lines[i];
        const RyRankLine *last = kept > 0 ? &lines[kept - 1] : NULL;
        if (!last || last->rank != line.rank) {
            lines[i] = lines[kept];
            lines[kept++] = line;
        } else if (!g_str_equal(last->host, line.host) || last->local != line.local ||
                   memcmp(last->at, line.at, sizeof line.at) != 0) {
            g_autofree char *place = ry_log_text_place(log->text, line.line);
            g_autofree char *first = ry_log_text_place(log->text, last->line);
            return ry_refuse(error, "%s: rank %u is not as %s has it; keep the lines of one launch",
                             place, line.rank, first);
        }
    }
    g_array_set_size(log->ranks, kept);
    return TRUE;
}

static void identify(RyJobLog *log, const RyNcclProcess *process, guint rank)
{
    g_hash_table_insert(log->globals, (gpointer)process, GUINT_TO_POINTER(rank + 1));
    if (!ry_job_log_host(log, rank))
        g_hash_table_insert(log->hosts, GUINT_TO_POINTER(rank + 1), (char *)process->host);
    log->size = MAX(log->size, rank + 1);
}

/* A key for one GPU of one host. NCCL cuts a host's name at its first dot. */
static char *seat_of(const char *host, guint local)
{
    return g_strdup_printf("%.*s/%u", (int)strcspn(host, "."), host, local);
}

static void identify_by_rank_map(RyJobLog *log)
{
    g_autoptr(GHashTable) seats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < log->ranks->len; i++) {
        const RyRankLine *line = &g_array_index(log->ranks, RyRankLine, i);
        g_hash_table_insert(seats, seat_of(line->host, line->local),
                            GUINT_TO_POINTER(line->rank + 1));
        g_hash_table_insert(log->hosts, GUINT_TO_POINTER(line->rank + 1), line->host);
        log->size = MAX(log->size, line->rank + 1);
    }
    /* Processes that see one GPU each all call it device 0, which then says nothing. */
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < log->nccl->processes->len; i++) {
        const RyNcclProcess *process = log->nccl->processes->pdata[i];
        if (!g_hash_table_add(taken, seat_of(process->host, process->device)))
            return;
    }
    for (guint i = 0; i < log->nccl->processes->len; i++) {
        const RyNcclProcess *process = log->nccl->processes->pdata[i];
        g_autofree char *seat = seat_of(process->host, process->device);
        if (number_for(seats, seat) != RY_NONE)
            identify(log, process, number_for(seats, seat));
    }
}

/* A communicator as large as the job numbers its members as the job does. */
static void identify_by_world(RyJobLog *log, guint gpus)
{
    const RyNcclLog *nccl = log->nccl;
    for (guint i = 0; i < nccl->communicators->len; i++)
        log->size =
            MAX(log->size, ((const RyNcclCommunicator *)nccl->communicators->pdata[i])->size);
    log->world = gpus ? MAX(gpus, log->size) : MAX(log->size, nccl->processes->len);
    for (guint i = 0; i < nccl->processes->len; i++) {
        const RyNcclProcess *process = nccl->processes->pdata[i];
        for (guint m = 0; m < process->memberships->len; m++) {
            const RyNcclMembership *membership =
                &g_array_index(process->memberships, RyNcclMembership, m);
            if (membership->communicator->size == log->world) {
                identify(log, process, membership->rank);
                break;
            }
        }
    }
}

/* Stores the value, and returns FALSE if `key` already had another. */
static gboolean agrees(GHashTable *table, gconstpointer key, gconstpointer value)
{
    gconstpointer known = g_hash_table_lookup(table, key);
    g_hash_table_insert(table, (gpointer)key, (gpointer)value);
    return !known || known == value;
}

/* Within one communicator, a number always means the same GPU and the same process. */
static gboolean has_one_numbering(const RyJobLog *log)
{
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < log->nccl->channels->len; i++) {
        const RyNcclChannel *channel = &g_array_index(log->nccl->channels, RyNcclChannel, i);
        gpointer own = GUINT_TO_POINTER(channel->ranks[0] + 1);
        if (MAX(channel->ranks[0], channel->ranks[1]) >= RY_MAX_GPUS ||
            !agrees(devices, own, channel->devices[0]) ||
            !agrees(devices, GUINT_TO_POINTER(channel->ranks[1] + 1), channel->devices[1]))
            return FALSE;
        guint global = number_for(log->globals, channel->process);
        if (channel->process &&
            (!agrees(writers, own, channel->process) || !agrees(numbers, channel->process, own) ||
             (global != RY_NONE && global != channel->ranks[0])))
            return FALSE;
    }
    return TRUE;
}

static void identify_by_own_number(RyJobLog *log)
{
    for (guint i = 0; i < log->nccl->channels->len; i++) {
        const RyNcclChannel *channel = &g_array_index(log->nccl->channels, RyNcclChannel, i);
        log->size = MAX(log->size, MAX(channel->ranks[0], channel->ranks[1]) + 1);
        if (channel->process)
            identify(log, channel->process, channel->ranks[0]);
    }
}

/* A last line that has no end is left out if it is known to be cut off, or reads as if it were. */
static GArray *read_rank_map(const RyLogFile *file, char *text, GError **error)
{
    if (file->is_open && file->lines > 1) {
        GArray *whole = file->is_cut ? NULL : ry_rank_lines_parse(file->name, text, NULL);
        if (whole)
            return whole;
        *g_strrstr_len(text, (gssize)strlen(text) - 1, "\n") = '\0';
    }
    return ry_rank_lines_parse(file->name, ry_rank_lines_are_logged(text) ? text : "", error);
}

/* File by file, so that a refusal names the right one. */
static gboolean read_rank_maps(RyJobLog *log, GError **error)
{
    for (guint f = 0; f < log->text->files->len; f++) {
        const RyLogFile *file = ry_log_text_at(log->text, f);
        g_autofree char *text = ry_log_text_of(log->text, f);
        if (!ry_rank_lines_are_logged(text))
            continue;
        g_autoptr(GArray) lines = read_rank_map(file, text, error);
        if (!lines)
            return FALSE;
        for (guint i = 0; i < lines->len; i++) {
            RyRankLine line = g_array_index(lines, RyRankLine, i);
            line.line += file->first_line - 1;
            line.host = g_strdup(line.host);
            g_array_append_val(log->ranks, line);
        }
    }
    return TRUE;
}

RyJobLog *ry_job_log_new(RyLogText *text, guint gpus, GError **error)
{
    g_autoptr(RyJobLog) log = g_new(RyJobLog, 1);
    *log = (RyJobLog){text,
                      ry_log_text_at(text, 0)->name,
                      ry_training_log_parse(text->text->str),
                      ry_rank_lines_new(),
                      ry_nccl_log_parse(text->text->str),
                      .globals = g_hash_table_new(NULL, NULL),
                      .hosts = g_hash_table_new(NULL, NULL)};
    if (!read_rank_maps(log, error) || !keep_one_line_each(log, error))
        return NULL;
    identify_by_rank_map(log);
    identify_by_world(log, gpus ? gpus : log->training->gpus);
    log->assumes_global = log->nccl->channels->len > 0 && log->nccl->communicators->len == 0 &&
                          has_one_numbering(log);
    if (log->assumes_global)
        identify_by_own_number(log);
    return g_steal_pointer(&log);
}

gboolean ry_job_log_check_auditable(const RyJobLog *log, GError **error)
{
    return ry_job_log_has_ranks(log) || log->training->reports->len > 0 || log->nccl->socket_line ||
           ry_refuse(
               error,
               "%s:%u: there is nothing to audit; expected lines such as 'rank map: global=8 "
               "node=gpu-node-0418 local=0 tp=0 pp=1 dp=0', NCCL_DEBUG=INFO's 'Channel 08/0 : "
               "3[3] -> 4[4] via NET/IB/3', or a framework's step times ('railyard diagnose' reads "
               "profiler traces)",
               log->name, MAX(MAX(log->nccl->first_garbled, log->training->first_garbled), 1));
}

RyJobLog *ry_job_log_read(const char *path, guint gpus, GError **error)
{
    RyLogText *text = ry_log_text_read(path, error);
    g_autoptr(RyJobLog) log = text ? ry_job_log_new(text, gpus, error) : NULL;
    return log && ry_job_log_check_auditable(log, error) ? g_steal_pointer(&log) : NULL;
}

void ry_job_log_free(RyJobLog *log)
{
    ry_log_text_free(log->text);
    ry_training_log_free(log->training);
    g_array_unref(log->ranks);
    ry_nccl_log_free(log->nccl);
    g_hash_table_unref(log->globals);
    g_hash_table_unref(log->hosts);
    g_free(log);
}

guint ry_job_log_degree(const RyJobLog *log, guint axis)
{
    guint degree = 0;
    for (guint i = 0; i < log->ranks->len; i++) {
        guint at = g_array_index(log->ranks, RyRankLine, i).at[axis];
        degree = at == RY_NONE ? degree : MAX(degree, at + 1);
    }
    return degree;
}

const char *ry_job_log_host(const RyJobLog *log, guint rank)
{
    return g_hash_table_lookup(log->hosts, GUINT_TO_POINTER(rank + 1));
}

/* The peer's global rank if the channel is of this communicator, or RY_NONE if that is unknown. */
static guint peer_in(const RyJobLog *log, const RyNcclCommunicator *communicator, guint rank)
{
    gconstpointer peer = g_hash_table_lookup(communicator->members, GUINT_TO_POINTER(rank + 1));
    if (peer)
        return number_for(log->globals, peer);
    return communicator->size == log->world ? rank : RY_NONE;
}

typedef enum { IMPOSSIBLE, UNLIKELY, LIKELY } Likelihood;

/* Whether a channel is of this communicator. NCCL prefers any other transport to
 * the network inside a host, and P2P crosses hosts only as MNNVL. */
static Likelihood likelihood(const RyNcclChannel *channel, const RyNcclMembership *membership)
{
    const RyNcclCommunicator *communicator = membership->communicator;
    if (membership->rank != channel->ranks[0] || membership->line > channel->line ||
        channel->ranks[1] >= communicator->size)
        return IMPOSSIBLE;
    const RyNcclProcess *peer =
        g_hash_table_lookup(communicator->members, GUINT_TO_POINTER(channel->ranks[1] + 1));
    if (!peer)
        return LIKELY;
    if (peer->gpu && !g_str_equal(peer->gpu, channel->devices[1]))
        return IMPOSSIBLE;
    gboolean leaves_host = strstr(channel->via, "NET") || strstr(channel->via, "MNNVL");
    return leaves_host == (peer->host != channel->process->host) ? LIKELY : UNLIKELY;
}

guint ry_job_log_writer(const RyJobLog *log, const RyNcclChannel *channel)
{
    return log->assumes_global ? channel->ranks[0] : number_for(log->globals, channel->process);
}

gboolean ry_job_log_ends(const RyJobLog *log, const RyNcclChannel *channel, guint ranks[2])
{
    if (log->assumes_global) {
        memcpy(ranks, channel->ranks, sizeof channel->ranks);
        return TRUE;
    }
    ranks[0] = ry_job_log_writer(log, channel);
    ranks[1] = RY_NONE;
    Likelihood best = IMPOSSIBLE;
    for (guint m = 0; ranks[0] != RY_NONE && m < channel->process->memberships->len; m++) {
        const RyNcclMembership *membership =
            &g_array_index(channel->process->memberships, RyNcclMembership, m);
        Likelihood score = likelihood(channel, membership);
        if (score == IMPOSSIBLE || score < best)
            continue;
        guint peer = peer_in(log, membership->communicator, channel->ranks[1]);
        ranks[1] = score > best || peer == ranks[1] ? peer : RY_NONE;
        best = score;
    }
    return ranks[1] != RY_NONE;
}
