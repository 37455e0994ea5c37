#include "formats/nccl/log.h"

#include <string.h>

#include "base/bounds.h"

#define PROCESS_PATTERN "([\\w.-]+):(\\d+):\\d+\\s+\\[(\\d{1,4})\\]\\s+NCCL\\s"
#define END_PATTERN "(\\d{1,7})\\s*\\[([[:xdigit:]]+)\\]\\s*"
/* Old releases call a channel a "Ring". A plugin's name may hold spaces. */
#define TRANSPORT_PATTERN \
    "((?:(?:COLL)?NET(?:/[\\w .-]+(?=/))?|P2P|SHM|NVLS|direct shared memory)[\\w/()]*)"
#define CHANNEL_PATTERN                                                            \
    "(?:Channel|Ring)\\s+\\d+(?:/\\d+)?\\s*:\\s*" END_PATTERN "->\\s*" END_PATTERN \
    "(?:\\[(send|receive)\\]\\s*)?via\\s+" TRANSPORT_PATTERN
#define INIT_PATTERN                                                                               \
    "\\brank\\s+(\\d{1,7})\\s+nranks\\s+(\\d{1,7})\\s(?=.*-\\s+Init\\s)"                           \
    "(?=(?:.*\\bcommId\\s+(\\w+))?)(?:.*?\\b((?:(?:split|child)Count\\s+\\d+\\s+)?color\\s+-?\\d+" \
    "))?"

typedef struct {
    RyNcclLog *log;
    GRegex *process, *channel, *init;
    GHashTable *processes, *communicators; /* by name */
    guint line;
} Reader;

static guint number_at(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return (guint)g_ascii_strtoull(digits, NULL, 10);
}

static const char *text_at(const Reader *reader, const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return g_string_chunk_insert_const(reader->log->texts, text ? g_strchomp(text) : "");
}

static RyNcclProcess *writer_of(Reader *reader, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(reader->process, line, 0, &match))
        return NULL;
    const char *host = text_at(reader, match, 1);
    /* The name includes the device, since one process may drive several. */
    g_autofree char *name =
        g_strdup_printf("%s:%u:%u", host, number_at(match, 2), number_at(match, 3));
    RyNcclProcess *process = g_hash_table_lookup(reader->processes, name);
    if (process)
        return process;
    process = g_new(RyNcclProcess, 1);
    *process = (RyNcclProcess){host, number_at(match, 3), NULL,
                               g_array_new(FALSE, FALSE, sizeof(RyNcclMembership))};
    g_hash_table_insert(reader->processes, g_steal_pointer(&name), process);
    g_ptr_array_add(reader->log->processes, process);
    return process;
}

static void read_channel(Reader *reader, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(reader->channel, line, 0, &match)) {
        if (reader->log->garbled++ == 0)
            reader->log->first_garbled = reader->line;
        return;
    }
    RyNcclProcess *writer = writer_of(reader, line);
    RyNcclChannel channel = {writer, .via = text_at(reader, match, 6), .line = reader->line};
    channel.receives = g_ascii_strcasecmp(text_at(reader, match, 5), "receive") == 0;
    /* The line has the sender first, and a channel its writer. */
    for (int end = 0; end < 2; end++) {
        channel.ranks[end ^ channel.receives] = number_at(match, 1 + 2 * end);
        channel.devices[end ^ channel.receives] = text_at(reader, match, 2 + 2 * end);
    }
    if (writer)
        writer->gpu = channel.devices[0];
    g_array_append_val(reader->log->channels, channel);
}

/* A communicator whose members cannot be matched up has no name, and only its one known member. */
static RyNcclCommunicator *communicator_named(Reader *reader, const char *name, guint size)
{
    RyNcclCommunicator *communicator =
        name ? g_hash_table_lookup(reader->communicators, name) : NULL;
    if (communicator)
        return communicator;
    communicator = g_new(RyNcclCommunicator, 1);
    *communicator = (RyNcclCommunicator){size, g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(reader->log->communicators, communicator);
    if (name)
        g_hash_table_insert(reader->communicators, g_strdup(name), communicator);
    return communicator;
}

static void read_init(Reader *reader, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    RyNcclProcess *process =
        g_regex_match(reader->init, line, 0, &match) ? writer_of(reader, line) : NULL;
    if (!process)
        return;
    guint rank = number_at(match, 1);
    guint size = number_at(match, 2);
    if (rank >= size || size > RY_MAX_GPUS)
        return;
    /* The parts of a split share their parent's id, or have none; a colour tells them apart. */
    const char *id = text_at(reader, match, 3);
    const char *colour = text_at(reader, match, 4);
    g_autofree char *name = *id || *colour ? g_strdup_printf("%s/%s/%u", id, colour, size) : NULL;
    RyNcclCommunicator *communicator = communicator_named(reader, name, size);
    gpointer known = g_hash_table_lookup(communicator->members, GUINT_TO_POINTER(rank + 1));
    if (known == process)
        return;
    if (known)
        communicator = communicator_named(reader, NULL, size);
    g_hash_table_insert(communicator->members, GUINT_TO_POINTER(rank + 1), process);
    RyNcclMembership membership = {communicator, rank, reader->line};
    g_array_append_val(process->memberships, membership);
}

static void read_socket(Reader *reader, const char *line)
{
    writer_of(reader, line);
    if (reader->log->socket_line == 0)
        reader->log->socket_line = reader->line;
}

static void free_process(gpointer process)
{
    g_array_unref(((RyNcclProcess *)process)->memberships);
    g_free(process);
}

static void free_communicator(gpointer communicator)
{
    g_hash_table_unref(((RyNcclCommunicator *)communicator)->members);
    g_free(communicator);
}

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
}

RyNcclLog *ry_nccl_log_parse(const char *text)
{
    RyNcclLog *log = g_new(RyNcclLog, 1);
    *log = (RyNcclLog){g_array_new(FALSE, FALSE, sizeof(RyNcclChannel)),
                       g_ptr_array_new_with_free_func(free_process),
                       g_ptr_array_new_with_free_func(free_communicator),
                       .texts = g_string_chunk_new(4096)};
    g_autoptr(GRegex) process = compile(PROCESS_PATTERN);
    g_autoptr(GRegex) channel = compile(CHANNEL_PATTERN);
    g_autoptr(GRegex) init = compile(INIT_PATTERN);
    g_autoptr(GHashTable) processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) communicators =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {log, process, channel, init, processes, communicators, 0};
    for (const char *at = text; *at; at += *at == '\n') {
        gsize length = strcspn(at, "\n");
        g_autofree char *line = g_strndup(at, length);
        g_autofree char *lower = g_ascii_strdown(line, -1);
        at += length;
        reader.line++;
        if (strstr(lower, "via") && strstr(lower, "->") &&
            (strstr(lower, "channel") || strstr(lower, "info ring")))
            read_channel(&reader, line);
        else if (strstr(lower, "nranks"))
            read_init(&reader, line);
        else if (strstr(lower, "info using network socket"))
            read_socket(&reader, line);
    }
    return log;
}

void ry_nccl_log_free(RyNcclLog *log)
{
    g_array_unref(log->channels);
    g_ptr_array_unref(log->processes);
    g_ptr_array_unref(log->communicators);
    g_string_chunk_free(log->texts);
    g_free(log);
}

gboolean ry_nccl_log_spans_hosts(const RyNcclLog *log)
{
    const RyNcclProcess *const *processes = (const RyNcclProcess *const *)log->processes->pdata;
    for (guint i = 1; i < log->processes->len; i++)
        if (processes[i]->host != processes[0]->host)
            return TRUE;
    return FALSE;
}
