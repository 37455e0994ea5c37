#include "formats/chakra/match.h"

#include <math.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/units.h"
#include "formats/chakra/words.h"

typedef struct {
    RyChakraKind kind; /* a receive counts as its send */
    guint from, to, tag;
    const char *group;
} Key;

/* One rank's nodes in a queue. */
typedef struct {
    guint rank;
    guint first, count;
} Share;

/* The nodes that are matched in order. */
typedef struct {
    Key key;
    GPtrArray *nodes;
    GArray *shares; /* by rank */
} Queue;

/* What a note is written of, once, with its first case. */
typedef enum { UNLISTED, UNEVEN, OTHER_SIZES, SOME_AXES, OPAQUE, DOUBTS } Doubt;

typedef struct {
    RyChakraSet *set;
    RyRecording *recording;
    const char *world;
    guint doubts[DOUBTS];
    char *first_case[DOUBTS];
} Matcher;

static guint hash_key(gconstpointer data)
{
    const Key *key = data;
    return ((g_direct_hash(key->group) * 31 + key->from) * 16411 + key->to) * 131 + key->tag;
}

static gboolean keys_equal(gconstpointer left, gconstpointer right)
{
    const Key *a = left;
    const Key *b = right;
    return a->kind == b->kind && a->from == b->from && a->to == b->to && a->tag == b->tag &&
           a->group == b->group;
}

static Key key_of(const RyChakraNode *node, guint rank)
{
    if (node->kind == RY_CHAKRA_COLLECTIVE)
        return (Key){node->kind, .tag = node->tag, .group = node->group};
    if (node->kind == RY_CHAKRA_SEND && node->peer != rank)
        return (Key){RY_CHAKRA_SEND, rank, node->peer, node->tag, NULL};
    if (node->kind == RY_CHAKRA_RECEIVE && node->peer != rank)
        return (Key){RY_CHAKRA_SEND, node->peer, rank, node->tag, NULL};
    if (node->kind == RY_CHAKRA_COPY)
        return (Key){node->kind, rank, rank, node->tag, NULL};
    return (Key){RY_CHAKRA_OPAQUE, rank, rank, node->stream, node->group};
}

static void queue_free(gpointer data)
{
    Queue *queue = data;
    g_ptr_array_unref(queue->nodes);
    g_array_unref(queue->shares);
    g_free(queue);
}

static void queue_add(Queue *queue, guint rank, RyChakraNode *node)
{
    GArray *shares = queue->shares;
    if (shares->len == 0 || g_array_index(shares, Share, shares->len - 1).rank != rank)
        g_array_append_vals(shares, &(Share){rank, queue->nodes->len, 0}, 1);
    g_array_index(shares, Share, shares->len - 1).count++;
    g_ptr_array_add(queue->nodes, node);
}

/* In the order of their first nodes. */
static GPtrArray *queues_of(const RyChakraSet *set)
{
    GPtrArray *queues = g_ptr_array_new_with_free_func(queue_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, keys_equal);
    for (guint rank = 0; rank < set->graphs->len; rank++) {
        const RyChakraGraph *graph = ry_chakra_set_graph(set, rank);
        for (guint i = 0; graph && i < graph->count; i++) {
            if (!ry_chakra_node_is_transfer(&graph->nodes[i]))
                continue;
            Key key = key_of(&graph->nodes[i], rank);
            Queue *queue = g_hash_table_lookup(by_key, &key);
            if (!queue) {
                queue = g_new(Queue, 1);
                *queue = (Queue){key, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(Share))};
                g_hash_table_insert(by_key, &queue->key, queue);
                g_ptr_array_add(queues, queue);
            }
            queue_add(queue, rank, &graph->nodes[i]);
        }
    }
    return queues;
}

static char *name_of(Key key)
{
    if (key.kind == RY_CHAKRA_COLLECTIVE)
        return g_strconcat("group ", key.group, NULL);
    if (key.kind == RY_CHAKRA_SEND)
        return g_strdup_printf("sends from %u to %u", key.from, key.to);
    return g_strdup_printf("%s of rank %u", key.kind == RY_CHAKRA_COPY ? "copies" : "transfers",
                           key.from);
}

static void doubt(Matcher *matcher, Doubt kind, const Queue *queue)
{
    if (matcher->doubts[kind]++ == 0)
        matcher->first_case[kind] = name_of(queue->key);
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    return ry_compare(((const Share *)a)->rank, ((const Share *)b)->rank);
}

static gboolean lists_all(const GArray *members, GArray *shares)
{
    guint found = 0;
    for (guint i = 0; i < members->len; i++)
        if (g_array_binary_search(shares, &(Share){.rank = g_array_index(members, guint, i)},
                                  compare_shares, NULL))
            found++;
    return found == shares->len;
}

static GArray *members_of(Matcher *matcher, const Queue *queue)
{
    Key key = queue->key;
    GArray *declared = g_hash_table_lookup(matcher->set->groups, key.group);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(guint));
    if (key.kind != RY_CHAKRA_COLLECTIVE)
        return g_array_append_vals(members, (guint[]){key.from, key.to}, 1 + (key.from != key.to));
    if (key.group == matcher->world || (declared && declared->len == 0)) {
        for (guint rank = 0; rank < matcher->set->graphs->len; rank++)
            g_array_append_val(members, rank);
        return members;
    }
    if (declared && lists_all(declared, queue->shares))
        return g_array_append_vals(members, declared->data, declared->len);
    doubt(matcher, UNLISTED, queue);
    for (guint i = 0; i < queue->shares->len; i++)
        g_array_append_val(members, g_array_index(queue->shares, Share, i).rank);
    return members;
}

static RyChakraNode *node_at(const Queue *queue, guint share, guint turn)
{
    return queue->nodes->pdata[g_array_index(queue->shares, Share, share).first + turn];
}

static gboolean refuse_operations(const Matcher *matcher, const Queue *queue, guint share,
                                  guint turn, GError **error)
{
    const RyChakraNode *own = node_at(queue, share, turn);
    const RyChakraNode *first = node_at(queue, 0, turn);
    return ry_refuse(
        error,
        "%s: node %" G_GUINT64_FORMAT ", collective %u of group %s, is %s, but on rank %u that "
        "one is %s; all files must be of the same steps of one run",
        ry_chakra_set_graph(matcher->set, g_array_index(queue->shares, Share, share).rank)->path,
        own->id, turn + 1, queue->key.group, ry_operation_name(own->operation),
        g_array_index(queue->shares, Share, 0).rank, ry_operation_name(first->operation));
}

static gboolean add_transfer(Matcher *matcher, const Queue *queue, guint group, guint turn,
                             GError **error)
{
    const RyChakraNode *first = node_at(queue, 0, turn);
    RyMessage message = {first->operation, first->bytes};
    double seconds = first->seconds;
    gboolean sizes_differ = FALSE;
    for (guint share = 0; share < queue->shares->len; share++) {
        RyChakraNode *node = node_at(queue, share, turn);
        if (node->operation != first->operation)
            return refuse_operations(matcher, queue, share, turn, error);
        sizes_differ |= node->bytes != first->bytes;
        message.bytes = fmax(message.bytes, node->bytes);
        /* The others' times include waiting for the last. */
        seconds = fmin(seconds, node->seconds);
        node->transfer = matcher->recording->transfers->len;
    }
    guint members = ry_recording_group(matcher->recording, group)->members->len;
    message.bytes *= ry_chakra_inputs_in_buffer(message.operation, members);
    gboolean lacks_size = message.bytes == 0 && message.operation != RY_BARRIER;
    if (queue->key.kind != RY_CHAKRA_COPY && (lacks_size || members == 1)) {
        message = ry_message_delay(seconds);
        if (seconds > 0 || !lacks_size)
            doubt(matcher, OPAQUE, queue);
    } else if (sizes_differ && message.operation != RY_ALL_TO_ALL) {
        doubt(matcher, OTHER_SIZES, queue);
    }
    if (members > 1 && first->is_some_axes && queue->key.group == matcher->world)
        doubt(matcher, SOME_AXES, queue);
    ry_recording_add_transfer(matcher->recording, group, message, seconds);
    return TRUE;
}

/* Drops the ranks that have no node at `turn`, and returns where the next of the others ends. */
static guint keep_from(GArray *shares, guint turn)
{
    guint kept = 0;
    guint end = G_MAXUINT;
    for (guint i = 0; i < shares->len; i++) {
        Share share = g_array_index(shares, Share, i);
        if (share.count > turn) {
            g_array_index(shares, Share, kept++) = share;
            end = MIN(end, share.count);
        }
    }
    g_array_set_size(shares, kept);
    return end;
}

/* A member posts all of a group's transfers or none, so where one's nodes run out, the others go on
 * in a new group. */
static gboolean add_groups(Matcher *matcher, Queue *queue, GError **error)
{
    g_autoptr(GArray) members = members_of(matcher, queue);
    g_autofree char *name = name_of(queue->key);
    guint recorded = 0;
    for (guint i = 0; i < members->len; i++)
        recorded += ry_chakra_set_graph(matcher->set, g_array_index(members, guint, i)) != NULL;
    guint turn = 0;
    for (guint end = keep_from(queue->shares, 0); queue->shares->len > 0;
         end = keep_from(queue->shares, turn)) {
        if (!ry_chakra_set_count_members(matcher->set, members->len, error))
            return FALSE;
        guint group =
            ry_recording_add_group(matcher->recording, name, node_at(queue, 0, turn)->dimension,
                                   &g_array_index(members, guint, 0), members->len);
        for (; turn < end; turn++) {
            if (queue->shares->len < recorded)
                doubt(matcher, UNEVEN, queue);
            if (!add_transfer(matcher, queue, group, turn, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean ry_chakra_match(RyChakraSet *set, RyRecording *recording, GError **error)
{
    static const char *const NOTES[DOUBTS] = {
        [UNLISTED] = "Groups that no file lists in full are taken to be the ranks that use them",
        [UNEVEN] = "Transfers that only some of their ranks have do not wait for the others",
        [OTHER_SIZES] = "Transfers whose size differs between ranks take the largest",
        [SOME_AXES] = "Collectives over some of a network's dimensions are run over all ranks",
        [OPAQUE] = "Transfers with no known peer or size keep their recorded time on any cluster",
    };
    Matcher matcher = {set, recording,
                       .world = g_string_chunk_insert_const(set->names, RY_CHAKRA_WORLD)};
    g_autoptr(GPtrArray) queues = queues_of(set);
    gboolean is_matched = TRUE;
    for (guint i = 0; is_matched && i < queues->len; i++)
        is_matched = add_groups(&matcher, queues->pdata[i], error);
    for (Doubt kind = 0; kind < DOUBTS; kind++) {
        if (matcher.doubts[kind] > 0)
            ry_recording_note(recording, "%s (%s; first: %s).", NOTES[kind],
                              RY_COUNT_TEXT(matcher.doubts[kind]), matcher.first_case[kind]);
        g_free(matcher.first_case[kind]);
    }
    return is_matched;
}
