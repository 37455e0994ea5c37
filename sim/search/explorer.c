#include "search/explorer.h"

#include <math.h>

#include "base/units.h"
#include "search/lookahead.h"
#include "search/values.h"

/* A bound is taken to rise by this share with each level that is left. So a good plan is reached
 * early, and then rules out branches that would otherwise have come before it. */
#define RISE 0.015
/* So many branches of the queue are looked at for each that another thread could take. */
enum { LOOKS = 4 };
enum { SIMULATION_EFFORT = 10 }; /* in steps written */
/* Polishing may take ten simulations' effort, and bound a quarter as many branches again. */
enum { POLISH_EFFORT = 10 * SIMULATION_EFFORT, POLISH_PARTS = 4, LEAST_POLISH_BRANCHES = 1000 };
/* A search that must stop dives through so many branches before it takes its fallback. */
enum { LONGEST_DIVE = 300 };
/* Nodes last as long as the search. Taken one by one, they would scatter the heap in which bounds
 * are worked out, at a fifth of a long search's time. */
enum { SLAB_NODES = 256 };

typedef struct {
    RyPending pending;
    RyBranch branch;
    double priority;
    guint64 number;   /* in the order of their making, to break ties */
    GArray *branches; /* under it, or else ... */
    RyRun *run;       /* ... its run, or ... */
    GError *error;
} Node;

typedef struct {
    RySearch *search;
    RyStandings standings;
    RyLookahead *lookahead;
    GSequence *queue;  /* Node, the most promising first */
    GPtrArray *passed; /* Node: not wanted when last looked at */
    GPtrArray *slabs;  /* of SLAB_NODES nodes each, which hold all that were made */
    guint64 made, effort, dived;
    guint64 polish_effort, polish_bounded; /* at which polishing ends; 0 until it begins */
    double first_s, done; /* the lowest bound when there was first a plan, and the progress since */
    gint64 report_due_us;
} Explorer;

static void clear_node(Node *node)
{
    g_clear_pointer(&node->branches, g_array_unref);
    g_clear_pointer(&node->run, ry_run_free);
    g_clear_error(&node->error);
}

static void free_slab(gpointer slab)
{
    for (guint i = 0; i < SLAB_NODES; i++)
        clear_node((Node *)slab + i);
    g_free(slab);
}

static Node *new_node(Explorer *explorer)
{
    guint64 number = explorer->made++;
    if (number % SLAB_NODES == 0)
        g_ptr_array_add(explorer->slabs, g_new0(Node, SLAB_NODES));
    Node *node = (Node *)explorer->slabs->pdata[number / SLAB_NODES] + number % SLAB_NODES;
    node->number = number;
    return node;
}

static void run_node(RyPending *pending, GCancellable *cancellable, gpointer data)
{
    const Explorer *explorer = data;
    Node *node = (Node *)pending;
    if (node->branch.level == RY_LEVEL_PLAN)
        node->run =
            ry_search_simulate(explorer->search, &node->branch.point, cancellable, &node->error);
    else
        node->branches = ry_tree_branches(&explorer->search->tree, &node->branch,
                                          &explorer->standings.query.filter, NULL);
}

static int by_priority(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const Node *first = a;
    const Node *second = b;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

static gboolean wants(const Explorer *explorer, const RyBranch *branch)
{
    gboolean is_polishing = explorer->effort < explorer->polish_effort &&
                            explorer->search->bounded < explorer->polish_bounded;
    return ry_standings_wants(&explorer->standings, branch) ||
           (is_polishing && ry_standings_may_lose_to(&explorer->standings, branch));
}

static void enqueue(Explorer *explorer, Node *node)
{
    if (wants(explorer, &node->branch))
        g_sequence_insert_sorted(explorer->queue, node, by_priority, NULL);
    else
        g_ptr_array_add(explorer->passed, node);
}

static void add_branch(Explorer *explorer, const RyBranch *branch)
{
    if (branch->level == RY_LEVEL_PLAN && ry_search_recall(explorer->search, &branch->point))
        return;
    guint complexity = ry_values_complexity(explorer->search->space, &branch->point,
                                            ry_level_chosen(branch->level));
    Node *node = new_node(explorer);
    node->branch = *branch;
    node->priority = ry_standings_score(branch->bound_s, complexity) *
                     (1 + RISE * (RY_LEVEL_PLAN - branch->level));
    enqueue(explorer, node);
}

/* A tie may make the winner slower, and a tight winner calls for a safer plan, so a branch that was
 * passed over may be wanted again. */
static void reconsider(Explorer *explorer)
{
    g_autoptr(GPtrArray) passed = g_steal_pointer(&explorer->passed);
    explorer->passed = g_ptr_array_new();
    for (guint i = 0; i < passed->len; i++)
        enqueue(explorer, passed->pdata[i]);
}

/* The plans that are left may be up to the gap faster, and the best of them are soon tried, where
 * proving that none is faster takes long. */
static void begin_polishing(Explorer *explorer)
{
    if (!explorer->standings.query.polishes || explorer->polish_effort > 0)
        return;
    guint64 bounded = explorer->search->bounded;
    explorer->polish_effort = explorer->effort + POLISH_EFFORT;
    explorer->polish_bounded = bounded + MAX(bounded / POLISH_PARTS, LEAST_POLISH_BRANCHES);
    reconsider(explorer);
}

/* For a quick first plan: the most promising of the deepest. */
static GSequenceIter *deepest(const Explorer *explorer)
{
    GSequenceIter *found = g_sequence_get_begin_iter(explorer->queue);
    for (GSequenceIter *at = found; !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at))
        if (((Node *)g_sequence_get(at))->branch.level >
            ((Node *)g_sequence_get(found))->branch.level)
            found = at;
    return found;
}

/* NULL once no branch is wanted, or the effort is spent. */
static Node *take_next(Explorer *explorer)
{
    guint most_effort = explorer->standings.query.most_effort;
    while (most_effort == 0 || explorer->effort < most_effort) {
        if (g_sequence_is_empty(explorer->queue))
            reconsider(explorer);
        if (g_sequence_is_empty(explorer->queue))
            begin_polishing(explorer);
        if (g_sequence_is_empty(explorer->queue))
            return NULL;
        const RySearch *search = explorer->search;
        gboolean dives = ry_search_must_stop(search);
        if (dives && explorer->dived++ == LONGEST_DIVE && search->fallback)
            add_branch(explorer,
                       &(RyBranch){*search->fallback, RY_LEVEL_PLAN, .bound_s = INFINITY});
        GSequenceIter *first =
            dives ? deepest(explorer) : g_sequence_get_begin_iter(explorer->queue);
        Node *node = g_sequence_get(first);
        g_sequence_remove(first);
        if (wants(explorer, &node->branch))
            return node;
        g_ptr_array_add(explorer->passed, node);
    }
    return NULL;
}

static void offer(Explorer *explorer, Node *node, guint *room)
{
    if (ry_lookahead_offer(explorer->lookahead, &node->pending))
        *room -= *room > 0;
}

static void look_ahead(Explorer *explorer)
{
    guint room = ry_lookahead_room(explorer->lookahead);
    GSequenceIter *at = g_sequence_get_begin_iter(explorer->queue);
    for (guint looks = LOOKS * room; room > 0 && looks > 0 && !g_sequence_iter_is_end(at);
         looks--, at = g_sequence_iter_next(at))
        if (wants(explorer, &((Node *)g_sequence_get(at))->branch))
            offer(explorer, g_sequence_get(at), &room);
}

static gboolean must_end(const Explorer *explorer)
{
    const RyStandings *standings = &explorer->standings;
    return !ry_progress_check(&explorer->search->workers.progress, NULL) ||
           ((standings->best->len > 0 || standings->query.to_beat_s > 0) &&
            ry_search_must_stop(explorer->search));
}

static void lower_to_node(gpointer node, gpointer least_s)
{
    *(double *)least_s = fmin(*(double *)least_s, ((const Node *)node)->branch.bound_s);
}

/* No plan takes less. `node` is in hand, or NULL. */
static double least_s(const Explorer *explorer, const Node *node)
{
    double least =
        fmin(explorer->standings.fastest->step_s, node ? node->branch.bound_s : (double)INFINITY);
    g_sequence_foreach(explorer->queue, lower_to_node, &least);
    g_ptr_array_foreach(explorer->passed, lower_to_node, &least);
    return least;
}

static const char *state_without_plan(const Explorer *explorer)
{
    if (explorer->standings.query.to_beat_s > 0)
        return "the fastest is found; looking at alternatives";
    return ry_search_must_stop(explorer->search) ? "stopping as soon as one plan is simulated"
                                                 : "no plan simulated yet";
}

static void report(Explorer *explorer, const Node *node)
{
    const RyProgress *progress = &explorer->search->workers.progress;
    const GPtrArray *best = explorer->standings.best;
    if (explorer->standings.query.filter.most_peak > 0 && progress->describe)
        progress->describe("the fastest is found; searching smaller memory budgets",
                           progress->data);
    if (explorer->standings.query.filter.most_peak > 0)
        return;
    if (best->len == 0 && progress->describe)
        progress->describe(state_without_plan(explorer), progress->data);
    if (best->len == 0 || (!progress->report && !progress->describe))
        return;
    double step_s = ((const RyTried *)best->pdata[0])->step_s;
    double bound_s = least_s(explorer, node);
    double goal_s = step_s * (1 - explorer->standings.query.gap);
    explorer->first_s = fmin(explorer->first_s, bound_s);
    if (goal_s > explorer->first_s)
        explorer->done =
            CLAMP((bound_s - explorer->first_s) / (goal_s - explorer->first_s), explorer->done, 1);
    ry_progress_report(progress, explorer->done);
    g_autofree char *state = g_strdup_printf("best so far %s a step, gap %s", RY_TIME_TEXT(step_s),
                                             RY_PERCENT_TEXT(1 - bound_s / step_s));
    if (progress->describe)
        progress->describe(state, progress->data);
}

/* A report reads every branch that is left, so a large search makes fewer. */
static void report_if_due(Explorer *explorer, const Node *node)
{
    enum { LEAST_PAUSE_US = 200000, PAUSE_PER_REPORT = 50 };
    gint64 began_us = g_get_monotonic_time();
    if (began_us < explorer->report_due_us)
        return;
    report(explorer, node);
    gint64 ended_us = g_get_monotonic_time();
    explorer->report_due_us =
        ended_us + MAX(LEAST_PAUSE_US, PAUSE_PER_REPORT * (ended_us - began_us));
}

/* Only the runs that will be shown are kept. */
static void rank(Explorer *explorer)
{
    RyStandings *standings = &explorer->standings;
    const GPtrArray *tried = explorer->search->tried;
    ry_standings_update(standings, tried);
    RyTried *last = tried->pdata[tried->len - 1];
    if (last != standings->safer && !g_ptr_array_find(standings->best, last, NULL))
        g_clear_pointer(&last->run, ry_run_free);
}

static void collect(Explorer *explorer, Node *node)
{
    RySearch *search = explorer->search;
    explorer->effort += node->branch.level == RY_LEVEL_PLAN
                            ? SIMULATION_EFFORT
                            : node->branch.level == RY_LEVEL_OVERLAP;
    if (node->error && !search->refusal)
        search->refusal = g_steal_pointer(&node->error);
    if (node->run) {
        ry_search_record(search, &node->branch.point, g_steal_pointer(&node->run));
        rank(explorer);
    }
    for (guint i = 0; node->branches && i < node->branches->len; i++, search->bounded++)
        add_branch(explorer, &g_array_index(node->branches, RyBranch, i));
    clear_node(node);
}

/* A simulation may be long, so this thread leaves it to another and stays free to stop. FALSE if it
 * did. */
static gboolean finish(Explorer *explorer, Node *node)
{
    guint room = 1;
    if (node->branch.level == RY_LEVEL_PLAN)
        offer(explorer, node, &room);
    look_ahead(explorer);
    if (node->branch.level < RY_LEVEL_PLAN)
        ry_lookahead_claim(explorer->lookahead, &node->pending);
    do {
        report_if_due(explorer, node);
        if (must_end(explorer))
            return FALSE;
    } while (!ry_lookahead_wait(explorer->lookahead, &node->pending));
    return TRUE;
}

RyFound ry_search_best(RySearch *search, RyQuery query, const RyBranch *root)
{
    Explorer explorer = {search,
                         ry_standings_new(query),
                         .queue = g_sequence_new(NULL),
                         .passed = g_ptr_array_new(),
                         .slabs = g_ptr_array_new_with_free_func(free_slab),
                         .first_s = INFINITY};
    explorer.lookahead = ry_lookahead_new(search->workers.threads, run_node, &explorer);
    ry_standings_update(&explorer.standings, search->tried);
    add_branch(&explorer, root ? root : &(RyBranch){.point = search->space->start});
    Node *node = NULL;
    while ((node = take_next(&explorer)) && finish(&explorer, node))
        collect(&explorer, node);
    ry_lookahead_free(explorer.lookahead);

    RyFound found = {explorer.standings, .was_stopped = node != NULL};
    if (ry_found_winner(&found))
        found.gap = 1 - least_s(&explorer, node) / ry_found_winner(&found)->step_s;
    found.gap = found.gap > 2 * RY_LEAST_GAP ? found.gap : 0;
    g_ptr_array_unref(explorer.passed);
    g_ptr_array_unref(explorer.slabs);
    g_sequence_free(explorer.queue);
    return found;
}
