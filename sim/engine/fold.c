#include "engine/fold.h"

#include "engine/classify.h"

/* Classes are numbered by first vertex, so each kind's are consecutive. */
static guint32 class_within(const guint32 *classes, guint32 first_vertex, guint32 index)
{
    return classes[first_vertex + index] - classes[first_vertex];
}

static void keep_links(const RySystem *system, const guint32 *classes, RySystem *folded)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(RyLink));
    for (guint32 l = 0; l < system->links->len; l++) {
        guint32 class = class_within(classes, ry_link_vertex(system, 0), l);
        if (class < kept->len) {
            g_array_index(kept, RyLink, class).count += ry_system_link(system, l)->count;
            continue;
        }
        guint32 origin = ry_system_link_origin(system, l);
        g_array_append_val(folded->link_origins, origin);
        g_array_append_vals(kept, ry_system_link(system, l), 1);
    }
    for (guint32 l = 0; l < kept->len; l++)
        ry_links_add(folded->links, g_array_index(kept, RyLink, l), 1);
}

/* `places` says where each folded link was last put among the folded uses. */
static void keep_strand(const RySystem *system, const guint32 *classes, RyStrand strand,
                        const RyGroup *group, guint32 *places, RySystem *folded)
{
    guint32 first_use = folded->uses->len;
    for (guint32 u = 0; u < strand.use_count; u++) {
        RyUse use = *ry_system_use(system, strand.first_use + u);
        use.link = class_within(classes, ry_link_vertex(system, 0), use.link + group->link_shift);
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
        use->weight = use->weight * group->count / ry_system_link(folded, use->link)->count;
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
        guint32 class = class_within(classes, ry_group_vertex(system, 0), g);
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
        group->link_shift = 0;
        for (guint32 t = 0; t < whole.transfer_count; t++)
            g_array_append_vals(folded->transfers, ry_system_transfer(system, &whole, t), 1);
        for (guint32 s = 0; s < whole.strand_count; s++)
            keep_strand(system, classes, *ry_system_strand(system, whole.first_strand + s), &whole,
                        places, folded);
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
        g_array_append_val(folded->ranks, rank);
        for (guint32 slot = 0; slot < system->slots->len; slot++) {
            guint32 group = ry_system_slot(system, r, slot);
            if (group != RY_NONE)
                ry_system_set_slot(folded, classes[r], slot,
                                   class_within(classes, ry_group_vertex(system, 0), group));
        }
    }
}

RySystem *ry_fold(const RySystem *system, guint32 **rank_classes)
{
    g_autofree guint32 *classes = ry_classify(system);
    RySystem *folded = ry_system_new(system->slots->len);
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
