/* Transfers that are slower than the cluster should make them, and waiting for unseen ranks. */
#include "diagnose/traces/remedy.h"

static void mark_members(const RyRecording *recording, guint group, guint *counts)
{
    const GArray *members = ry_recording_group(recording, group)->members;
    for (guint i = 0; i < members->len; i++)
        counts[g_array_index(members, guint, i)]++;
}

static void list_marked(const guint *counts, guint gpus, guint least, GArray *ranks)
{
    for (guint rank = 0; rank < gpus; rank++)
        if (counts[rank] >= least)
            g_array_append_val(ranks, rank);
}

/* A bad link slows every group that crosses it. So the suspects are the ranks in most slow groups,
 * less any that a sound group on the network clears, unless that clears them all. */
static void name_suspects(const RyRemedies *remedies, RyRemedy *remedy)
{
    const RyRecording *recording = remedies->recording;
    g_autofree guint *slow = g_new0(guint, recording->gpus);
    g_autofree guint *sound = g_new0(guint, recording->gpus);
    for (guint g = 0; g < recording->groups->len; g++) {
        const RyGroupSpeed *speed = &remedies->study->speeds.groups[g];
        if (ry_group_speed_is_slow(speed))
            mark_members(recording, g, slow);
        else if (speed->crosses_domains && ry_recording_group(recording, g)->members->len == 2 &&
                 speed->expected_s > 0)
            mark_members(recording, g, sound);
    }
    gboolean has_uncleared = FALSE;
    for (guint rank = 0; rank < recording->gpus; rank++)
        has_uncleared |= slow[rank] > 0 && sound[rank] == 0;
    guint most = 1;
    for (guint rank = 0; rank < recording->gpus; rank++) {
        slow[rank] = has_uncleared && sound[rank] > 0 ? 0 : slow[rank];
        most = MAX(most, slow[rank]);
    }
    list_marked(slow, recording->gpus, most, remedy->ranks);
}

static void slow_groups(RyRemedies *remedies)
{
    const RyRecording *recording = remedies->recording;
    const RyGroupSpeeds *speeds = &remedies->study->speeds;
    RyRemedy *remedy = ry_remedies_add(
        remedies, "slow-network",
        "Run nccl-tests on those ranks' hosts, and set it beside 'railyard "
        "collective'. Check their links' rates with ibstat or nvidia-smi nvlink -s, "
        "and the transports with NCCL_DEBUG=INFO.");
    for (guint t = 0; t < recording->transfers->len; t++) {
        const RyGroupSpeed *speed = &speeds->groups[ry_recording_transfer(recording, t)->group];
        if (ry_group_speed_is_slow(speed))
            remedy->transfer_factors[t] = speed->expected_s / speed->recorded_s;
    }
    guint count = 0;
    guint worst = 0;
    double most_s = 0;
    for (guint g = 0; g < recording->groups->len; g++) {
        const RyGroupSpeed *speed = &speeds->groups[g];
        double lost_s = ry_group_speed_is_slow(speed) ? speed->recorded_s - speed->expected_s : 0;
        count += lost_s > 0;
        worst = lost_s > most_s ? g : worst;
        most_s = MAX(most_s, lost_s);
    }
    if (count == 0)
        return;
    name_suspects(remedies, remedy);
    const RyGroupSpeed *speed = &speeds->groups[worst];
    const RyRecordedGroup *group = ry_recording_group(recording, worst);
    g_autofree char *others = g_strdup_printf(" So are %u of the other %u groups.", count - 1,
                                              recording->groups->len - 1);
    remedy->message = g_strdup_printf(
        "Group '%s', of %u ranks, is slow even once all have arrived: a bus bandwidth of %s, where "
        "the cluster should give %s.%s",
        group->name, group->members->len, RY_RATE_TEXT(speed->bus_bytes / speed->recorded_s),
        RY_RATE_TEXT(speed->bus_bytes / speed->expected_s), count > 1 ? others : "");
}

static void unseen_ranks(RyRemedies *remedies)
{
    const RyRecording *recording = remedies->recording;
    RyRemedy *remedy =
        ry_remedies_add(remedies, "unseen-ranks",
                        "Record the same steps on every rank, and diagnose them together.");
    g_autofree gboolean *waits = g_new0(gboolean, recording->groups->len);
    g_autofree guint *suspects = g_new0(guint, recording->gpus);
    for (guint t = 0; t < recording->transfers->len; t++) {
        const RyRecordedTransfer *transfer = ry_recording_transfer(recording, t);
        const RyGroupSpeed *speed = &remedies->study->speeds.groups[transfer->group];
        double wire_s = remedies->study->speeds.wire_s[t];
        if (speed->expected_s > 0 && speed->recorded_s > speed->expected_s)
            wire_s *= speed->expected_s / speed->recorded_s;
        if (speed->is_partial && transfer->seconds > 0)
            remedy->transfer_factors[t] = wire_s / transfer->seconds;
        waits[transfer->group] |= remedy->transfer_factors[t] < 1;
    }
    for (guint g = 0; g < recording->groups->len; g++)
        if (waits[g])
            mark_members(recording, g, suspects);
    for (guint rank = 0; rank < recording->gpus; rank++)
        suspects[rank] = ry_recording_rank(recording, rank) ? 0 : suspects[rank];
    list_marked(suspects, recording->gpus, 1, remedy->ranks);
    if (remedy->ranks->len > 0)
        remedy->message = g_strdup(
            "Collectives take longer than they should, or than the same ones do at their quickest. "
            "They may wait for one of these ranks, which have no trace, or the network may be "
            "slow.");
}

void ry_remedies_of_network(RyRemedies *remedies)
{
    slow_groups(remedies);
    /* In a pipeline, waiting for other stages is by design. */
    if (!ry_recording_has_dimension(remedies->recording, RY_TIME_PP))
        unseen_ranks(remedies);
}
