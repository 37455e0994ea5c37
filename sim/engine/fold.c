#include "engine/fold.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "base/random.h"
#include "engine/refine.h"

enum { RANK_SALT = 1, GROUP_SALT, LINK_SALT, SLOT_SALT, USE_SALT };

/* The graph's vertices are the ranks, then the groups, then the links. */
static guint32 group_vertex(const RySystem *system, guint32 group)
{
    return system->ranks->len + group;
}

static guint32 link_vertex(const RySystem *system, guint32 link)
{
    return system->ranks->len + system->groups->len + link;
}

static guint64 rank_colour(const RySystem *system, const RyRank *rank)
{
    guint64 colour = ry_hash(RANK_SALT, rank->program);
    for (guint i = 0; i < RY_SCALE_COUNT; i++)
        colour = ry_hash_double(colour, rank->scale[i]);
    return system->jitter > 0 ? ry_hash(colour, rank->origin) : colour;
}

static guint64 transfers_colour(const RySystem *system, const RyGroup *group)
{
    guint64 colour = GROUP_SALT;
    for (guint32 i = 0; i < group->transfer_count; i++) {
        const RyTransfer *transfer = ry_system_transfer(system, group, i);
        colour = ry_hash_double(ry_hash_double(colour, transfer->bytes), transfer->latency_s);
        colour = ry_hash_double(ry_hash_double(colour, transfer->rate_cap), transfer->drag);
        colour = ry_hash(ry_hash(colour, transfer->first_strand), transfer->strand_count);
    }
    return colour;
}

static guint64 add_strands_colour(const RySystem *system, const RyGroup *group, guint64 colour)
{
    for (guint32 i = 0; i < group->strand_count; i++) {
        const RyStrand *strand = ry_system_strand(system, group->first_strand + i);
        colour = ry_hash(ry_hash_double(colour, strand->share), strand->steps);
        for (guint32 j = 0; j < strand->need_count; j++) {
            const RyNeed *need = &g_array_index(system->needs, RyNeed, strand->first_need + j);
            colour = ry_hash(ry_hash(colour, need->strand), need->lag);
        }
    }
    return colour;
}

static guint64 link_colour(const RyLink *link)
{
    guint64 colour = ry_hash_double(ry_hash(LINK_SALT, link->kind), link->capacity);
    return ry_hash_double(ry_hash_double(colour, link->contended_above), link->contended_factor);
}

static void colour_vertices(const RySystem *system, guint64 *colours)
{
    for (guint32 r = 0; r < system->ranks->len; r++)
        colours[r] = rank_colour(system, ry_system_rank(system, r));
    guint64 transfers = 0;
    for (guint32 g = 0; g < system->groups->len; g++) {
        const RyGroup *group = ry_system_group(system, g);
        if (g == 0 || group->first_transfer != group[-1].first_transfer ||
            group->transfer_count != group[-1].transfer_count)
            transfers = transfers_colour(system, group);
        colours[group_vertex(system, g)] = add_strands_colour(system, group, transfers);
    }
    for (guint32 l = 0; l < system->links->len; l++)
        colours[link_vertex(system, l)] = link_colour(ry_system_link(system, l));
}

/* Counts the edge if the graph has no room for edges yet, and otherwise stores it. Either way it
 * moves both ends' cursors on. */
static inline void add_edge(RyGraph *graph, guint32 *cursors, guint32 a, guint32 b, guint64 label)
{
    guint32 from_a = cursors[a]++;
    guint32 from_b = cursors[b]++;
    if (graph->targets) {
        graph->targets[from_a] = b;
        graph->targets[from_b] = a;
        graph->labels[from_a] = graph->labels[from_b] = label;
    }
}

static void add_edges(const RySystem *system, RyGraph *graph, guint32 *cursors)
{
    for (guint32 r = 0; r < system->ranks->len; r++) {
        const guint32 *slots = ry_system_slot(system, ry_system_rank(system, r), 0);
        for (guint32 slot = 0; slot < system->slot_count; slot++)
            if (slots[slot] != RY_NONE)
                add_edge(graph, cursors, r, group_vertex(system, slots[slot]),
                         ry_hash(SLOT_SALT, slot) | 1);
    }
    for (guint32 g = 0; g < system->groups->len; g++) {
        const RyGroup *group = ry_system_group(system, g);
        for (guint32 s = 0; s < group->strand_count; s++) {
            const RyStrand *strand = ry_system_strand(system, group->first_strand + s);
            guint64 salt = ry_hash(USE_SALT, s);
            for (guint32 u = 0; u < strand->use_count; u++) {
                const RyUse *use = ry_system_use(system, strand->first_use + u);
                add_edge(graph, cursors, group_vertex(system, g), link_vertex(system, use->link),
                         ry_hash_double(salt, use->weight) | 1);
            }
        }
    }
}

static guint32 *classify(const RySystem *system)
{
    guint32 count = link_vertex(system, system->links->len);
    g_autofree guint64 *colours = RY_NEW_LARGE(guint64, count);
    g_autofree guint32 *offsets = RY_NEW_LARGE(guint32, count + 2);
    RyGraph graph = {.vertex_count = count, .colours = colours, .first_edge = offsets};
    colour_vertices(system, colours);

    /* Degrees go two places up, so that after summing and filling each offset is in its place. */
    add_edges(system, &graph, offsets + 2);
    for (guint32 v = 2; v < count + 2; v++)
        offsets[v] += offsets[v - 1];
    g_autofree guint32 *targets = RY_NEW_LARGE(guint32, offsets[count + 1] + 1);
    g_autofree guint64 *labels = RY_NEW_LARGE(guint64, offsets[count + 1] + 1);
    graph.targets = targets;
    graph.labels = labels;
    add_edges(system, &graph, offsets + 1);
    return ry_refine(&graph);
}

/* Classes are numbered by first vertex, so each kind's are consecutive. */
static guint32 class_within(const guint32 *classes, guint32 first_vertex, guint32 index)
{
    return classes[first_vertex + index] - classes[first_vertex];
}

static void keep_links(const RySystem *system, const guint32 *classes, RySystem *folded)
{
    for (guint32 l = 0; l < system->links->len; l++) {
        guint32 class = class_within(classes, link_vertex(system, 0), l);
        if (class == folded->links->len)
            g_array_append_vals(folded->links, ry_system_link(system, l), 1);
        else
            ry_system_link(folded, class)->count += ry_system_link(system, l)->count;
    }
}

/* `places` says where each folded link was last put among the folded uses. */
static void keep_strand(const RySystem *system, const guint32 *classes, RyStrand strand,
                        guint32 groups, guint32 *places, RySystem *folded)
{
    guint32 first_use = folded->uses->len;
    for (guint32 u = 0; u < strand.use_count; u++) {
        RyUse use = *ry_system_use(system, strand.first_use + u);
        use.link = class_within(classes, link_vertex(system, 0), use.link);
        guint32 place = places[use.link];
        if (place >= first_use && place < folded->uses->len &&
            ry_system_use(folded, place)->link == use.link) {
            ry_system_use(folded, place)->weight += use.weight;
        } else {
            places[use.link] = folded->uses->len;
            g_array_append_val(folded->uses, use);
        }
    }
    for (guint32 u = first_use; u < folded->uses->len; u++) {
        RyUse *use = ry_system_use(folded, u);
        use->weight = use->weight * groups / ry_system_link(folded, use->link)->count;
    }
    strand.first_use = first_use;
    strand.use_count = folded->uses->len - first_use;
    if (strand.need_count > 0)
        g_array_append_vals(folded->needs, &g_array_index(system->needs, RyNeed, strand.first_need),
                            strand.need_count);
    strand.first_need = folded->needs->len - strand.need_count;
    g_array_append_val(folded->strands, strand);
}

static void keep_groups(const RySystem *system, const guint32 *classes, RySystem *folded)
{
    for (guint32 g = 0; g < system->groups->len; g++) {
        guint32 class = class_within(classes, group_vertex(system, 0), g);
        if (class == folded->groups->len)
            g_array_append_vals(folded->groups, ry_system_group(system, g), 1);
        else
            ry_system_group(folded, class)->count += ry_system_group(system, g)->count;
    }
    g_autofree guint32 *places = g_new0(guint32, folded->links->len + 1);
    for (guint32 g = 0; g < folded->groups->len; g++) {
        RyGroup *group = ry_system_group(folded, g);
        RyGroup whole = *group;
        group->first_transfer = folded->transfers->len;
        group->first_strand = folded->strands->len;
        for (guint32 t = 0; t < whole.transfer_count; t++)
            g_array_append_vals(folded->transfers, ry_system_transfer(system, &whole, t), 1);
        for (guint32 s = 0; s < whole.strand_count; s++)
            keep_strand(system, classes, *ry_system_strand(system, whole.first_strand + s),
                        group->count, places, folded);
    }
}

static void keep_ranks(const RySystem *system, const guint32 *classes, RySystem *folded)
{
    for (guint32 r = 0; r < system->ranks->len; r++) {
        RyRank rank = *ry_system_rank(system, r);
        if (classes[r] < folded->ranks->len) {
            ry_system_rank(folded, classes[r])->count += rank.count;
            continue;
        }
        for (guint32 slot = 0; slot < system->slot_count; slot++) {
            guint32 group = *ry_system_slot(system, &rank, slot);
            if (group != RY_NONE)
                group = class_within(classes, group_vertex(system, 0), group);
            g_array_append_val(folded->slots, group);
        }
        rank.first_slot = folded->slots->len - system->slot_count;
        g_array_append_val(folded->ranks, rank);
    }
}

RySystem *ry_fold(const RySystem *system, guint32 **rank_classes)
{
    g_autofree guint32 *classes = classify(system);
    RySystem *folded = ry_system_new(system->slot_count);
    folded->jitter = system->jitter;
    folded->drag_tag = system->drag_tag;
    folded->issue_tag = system->issue_tag;
    g_array_append_vals(folded->jobs, system->jobs->data, system->jobs->len);
    g_ptr_array_extend(folded->programs, system->programs, NULL, NULL);
    keep_links(system, classes, folded);
    keep_groups(system, classes, folded);
    keep_ranks(system, classes, folded);
    if (rank_classes)
        *rank_classes = g_memdup2(classes, system->ranks->len * sizeof(guint32));
    return folded;
}
