#include "formats/chakra/serialise.h"

#include "base/error.h"
#include "formats/chakra/lister.h"
#include "formats/chakra/order.h"
#include "formats/chakra/ready.h"

/* A node of a rank. */
typedef struct {
    guint32 rank, node;
} NodeRef;

typedef struct {
    guint32 turn;         /* in the rank's order */
    guint32 unmet;        /* its edges, and the transfer before it on its lane */
    guint32 after;        /* on its lane, or RY_NONE */
    NodeRef earlier_post; /* of the same transfer */
    guint8 is_taken;      /* run or posted */
    guint8 is_released;   /* all that follows it may run */
} Task;

typedef struct {
    const RyChakraGraph *graph;
    RyChakraLister *lister;
    guint32 *order, *before;
    Task *tasks;
    RyChakraReady *ready; /* turns */
    guint32 next;         /* the first turn that has not been taken */
    gboolean is_woken, is_held;
} Rank;

typedef struct {
    guint missing; /* posts */
    NodeRef latest_post;
} Meeting;

typedef struct {
    RyRecording *recording;
    Rank *ranks;
    Meeting *meetings; /* for each transfer */
    GQueue woken;      /* ranks that may be able to go on in order */
    GQueue held;       /* ranks that may be able to go on out of order */
    GArray *sends;     /* NodeRef, posted since sends were last buffered */
} Walk;

static void wake(Walk *walk, guint index)
{
    if (!walk->ranks[index].is_woken)
        g_queue_push_tail(&walk->woken, GUINT_TO_POINTER(index));
    walk->ranks[index].is_woken = TRUE;
}

static void meet_need(Rank *rank, guint32 node)
{
    if (--rank->tasks[node].unmet == 0)
        ry_chakra_ready_add(rank->ready, rank->tasks[node].turn);
}

/* Of the node's followers, those on its lane or else the others. */
static void meet_followers(const Walk *walk, NodeRef ref, gboolean on_lane)
{
    Rank *rank = &walk->ranks[ref.rank];
    const RyChakraNode *nodes = rank->graph->nodes;
    RY_FOR_EDGES (follower, rank->graph->followers, ref.node)
        if (ry_chakra_share_a_lane(walk->recording, &nodes[ref.node], &nodes[*follower]) == on_lane)
            meet_need(rank, *follower);
}

static Task *task_at(const Walk *walk, NodeRef ref)
{
    return &walk->ranks[ref.rank].tasks[ref.node];
}

static void release(Walk *walk, NodeRef ref)
{
    if (task_at(walk, ref)->is_released)
        return;
    task_at(walk, ref)->is_released = TRUE;
    meet_followers(walk, ref, FALSE);
    wake(walk, ref.rank);
}

static void post(Walk *walk, NodeRef ref, const RyChakraNode *node)
{
    Task *task = task_at(walk, ref);
    meet_followers(walk, ref, TRUE);
    if (task->after != RY_NONE)
        meet_need(&walk->ranks[ref.rank], task->after);
    if (node->kind == RY_CHAKRA_SEND)
        g_array_append_val(walk->sends, ref);
    Meeting *meeting = &walk->meetings[node->transfer];
    task->earlier_post = meeting->latest_post;
    meeting->latest_post = ref;
    if (--meeting->missing == 0)
        for (; ref.rank != RY_NONE; ref = task_at(walk, ref)->earlier_post)
            release(walk, ref);
}

/* Takes the first in order of the rank's ready nodes, of which there is one. */
static void take_one(Walk *walk, guint index)
{
    Rank *rank = &walk->ranks[index];
    NodeRef ref = {index, rank->order[ry_chakra_ready_take(rank->ready)]};
    const RyChakraNode *node = &rank->graph->nodes[ref.node];
    ry_chakra_lister_add(rank->lister, ref.node, rank->before[ref.node]);
    rank->tasks[ref.node].is_taken = TRUE;
    if (ry_chakra_node_is_transfer(node))
        post(walk, ref, node);
    else
        release(walk, ref);
    while (rank->next < rank->graph->count && rank->tasks[rank->order[rank->next]].is_taken)
        rank->next++;
}

static void go_in_order(Walk *walk)
{
    while (!g_queue_is_empty(&walk->woken)) {
        guint index = GPOINTER_TO_UINT(g_queue_pop_head(&walk->woken));
        Rank *rank = &walk->ranks[index];
        while (ry_chakra_ready_lowest(rank->ready) == rank->next)
            take_one(walk, index);
        rank->is_woken = FALSE;
        if (!rank->is_held)
            g_queue_push_tail(&walk->held, GUINT_TO_POINTER(index));
        rank->is_held = TRUE;
    }
}

/* Each of these two says whether it changed anything. */
static gboolean go_out_of_order(Walk *walk)
{
    while (!g_queue_is_empty(&walk->held)) {
        guint index = GPOINTER_TO_UINT(g_queue_pop_head(&walk->held));
        walk->ranks[index].is_held = FALSE;
        if (ry_chakra_ready_lowest(walk->ranks[index].ready) != RY_NONE) {
            take_one(walk, index);
            wake(walk, index);
        }
    }
    return !g_queue_is_empty(&walk->woken);
}

static gboolean buffer_sends(Walk *walk)
{
    for (guint i = 0; i < walk->sends->len; i++) {
        NodeRef ref = g_array_index(walk->sends, NodeRef, i);
        if (!task_at(walk, ref)->is_released)
            ry_chakra_lister_buffer(walk->ranks[ref.rank].lister, ref.node);
        release(walk, ref);
    }
    g_array_set_size(walk->sends, 0);
    return !g_queue_is_empty(&walk->woken);
}

static void start_rank(Walk *walk, guint index, const RyChakraGraph *graph)
{
    Rank *rank = &walk->ranks[index];
    *rank = (Rank){graph, ry_chakra_lister_new(walk->recording, index, graph),
                   .before = g_new(guint32, graph->count), .tasks = g_new(Task, graph->count),
                   .ready = ry_chakra_ready_new()};
    rank->order = ry_chakra_order(graph, walk->recording, rank->before);
    for (guint32 turn = 0; turn < graph->count; turn++) {
        guint32 node = rank->order[turn];
        guint32 before = rank->before[node];
        guint32 needs = graph->needs.first[node + 1] - graph->needs.first[node];
        rank->tasks[node] = (Task){turn, needs + (before != RY_NONE), .after = RY_NONE};
        if (before != RY_NONE)
            rank->tasks[before].after = node;
        if (rank->tasks[node].unmet == 0)
            ry_chakra_ready_add(rank->ready, turn);
        if (ry_chakra_node_is_transfer(&graph->nodes[node])) {
            Meeting *meeting = &walk->meetings[graph->nodes[node].transfer];
            *meeting = (Meeting){meeting->missing + 1, {RY_NONE, RY_NONE}};
        }
    }
    wake(walk, index);
}

/* A rank that is stuck has posted a transfer that another has not. */
static gboolean check_ended(const Walk *walk, const Rank *rank, GError **error)
{
    for (guint32 node = 0; rank->next < rank->graph->count && node < rank->graph->count; node++) {
        if (!rank->tasks[node].is_taken || rank->tasks[node].is_released)
            continue;
        const RyChakraNode *stuck = &rank->graph->nodes[node];
        const RyRecordedTransfer *transfer =
            ry_recording_transfer(walk->recording, stuck->transfer);
        return ry_refuse(error,
                         "%s: node %" G_GUINT64_FORMAT " (%s, transfer %u) waits for ever, as "
                         "ranks wait for each other; they must reach the transfers that they share "
                         "in the same order",
                         rank->graph->path, stuck->id,
                         ry_recording_group(walk->recording, transfer->group)->name,
                         transfer->turn + 1);
    }
    return TRUE;
}

static void clear_rank(Rank *rank)
{
    ry_chakra_lister_free(rank->lister);
    g_free(rank->order);
    g_free(rank->before);
    g_free(rank->tasks);
    g_tree_unref(rank->ready);
}

gboolean ry_chakra_serialise(const RyChakraSet *set, RyRecording *recording, GError **error)
{
    g_autofree Rank *ranks = g_new0(Rank, recording->gpus);
    g_autofree Meeting *meetings = g_new0(Meeting, recording->transfers->len);
    g_autoptr(GArray) sends = g_array_new(FALSE, FALSE, sizeof(NodeRef));
    Walk walk = {recording, ranks, meetings, G_QUEUE_INIT, G_QUEUE_INIT, sends};
    for (guint index = 0; index < recording->gpus; index++)
        if (ry_chakra_set_graph(set, index))
            start_rank(&walk, index, ry_chakra_set_graph(set, index));
    do
        go_in_order(&walk);
    while (go_out_of_order(&walk) || buffer_sends(&walk));
    gboolean has_ended = TRUE;
    for (Rank *rank = ranks; rank < ranks + recording->gpus; rank++) {
        if (!rank->graph)
            continue;
        has_ended = has_ended && check_ended(&walk, rank, error);
        if (has_ended)
            ry_chakra_lister_end(rank->lister);
        clear_rank(rank);
    }
    return has_ended;
}
