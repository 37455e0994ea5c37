#include "engine/shared_groups.h"

static gboolean has_same_transfers(const RySystem *system, const RyGroup *before,
                                   const RyGroup *group)
{
    if (before->transfer_count != group->transfer_count)
        return FALSE;
    for (guint32 t = 0; t < group->transfer_count; t++) {
        const RyTransfer *a = ry_system_transfer(system, before, t);
        const RyTransfer *b = ry_system_transfer(system, group, t);
        if (a->bytes != b->bytes || a->latency_s != b->latency_s || a->rate_cap != b->rate_cap ||
            a->drag != b->drag || a->first_strand != b->first_strand ||
            a->strand_count != b->strand_count)
            return FALSE;
    }
    return TRUE;
}

static gboolean is_shifted(const RySystem *system, const RyStrand *from, const RyStrand *to,
                           guint32 shift)
{
    if (from->share != to->share || from->steps != to->steps || from->use_count != to->use_count ||
        from->least_s_per_byte != to->least_s_per_byte || from->need_count > 0 ||
        to->need_count > 0)
        return FALSE;
    for (guint32 u = 0; u < to->use_count; u++) {
        const RyUse *a = ry_system_use(system, from->first_use + u);
        const RyUse *b = ry_system_use(system, to->first_use + u);
        if (a->link + shift != b->link || a->weight != b->weight)
            return FALSE;
    }
    return TRUE;
}

static void share_strands(RySystem *system, const RyGroup *before, RyGroup *group)
{
    if (group->strand_count == 0 || group->strand_count != before->strand_count)
        return;
    const RyStrand *from = ry_system_strand(system, before->first_strand);
    const RyStrand *to = ry_system_strand(system, group->first_strand);
    if (from->use_count == 0 || to->use_count == 0)
        return;
    guint32 shift =
        ry_system_use(system, to->first_use)->link - ry_system_use(system, from->first_use)->link;
    for (guint32 s = 0; s < group->strand_count; s++)
        if (!is_shifted(system, &from[s], &to[s], shift))
            return;
    system->uses_shared += system->uses->len - to->first_use;
    g_array_set_size(system->uses, to->first_use);
    g_array_set_size(system->strands, group->first_strand);
    group->first_strand = before->first_strand;
    group->link_shift = shift;
}

void ry_shared_groups_add(RySystem *system, RyGroup group)
{
    if (system->groups->len > 0) {
        const RyGroup *before = ry_system_group(system, system->groups->len - 1);
        if (has_same_transfers(system, before, &group)) {
            g_array_set_size(system->transfers, group.first_transfer);
            group.first_transfer = before->first_transfer;
        }
        if (system->will_fold)
            share_strands(system, before, &group);
    }
    g_array_append_val(system->groups, group);
}
