#include "diagnose/traces/remedy.h"

#include "recording/retime.h"

static void free_remedy(gpointer data)
{
    RyRemedy *remedy = data;
    g_free(remedy->message);
    g_array_unref(remedy->ranks);
    g_free(remedy->factors);
    g_free(remedy->transfer_factors);
    g_free(remedy);
}

RyRemedies ry_remedies_new(const RyTraceStudy *study, const RyJobResult *predicted)
{
    return (RyRemedies){study, study->job.recording, predicted,
                        g_ptr_array_new_with_free_func(free_remedy)};
}

void ry_remedies_clear(RyRemedies *remedies)
{
    g_ptr_array_unref(remedies->remedies);
}

static gpointer ones_new(gsize count)
{
    double *ones = g_new0(double, count);
    for (gsize i = 0; i < count; i++)
        ones[i] = 1;
    return ones;
}

RyRemedy *ry_remedies_add(RyRemedies *remedies, const char *code, const char *test)
{
    RyRemedy *remedy = g_new(RyRemedy, 1);
    *remedy = (RyRemedy){code,
                         test,
                         NULL,
                         g_array_new(FALSE, FALSE, sizeof(guint)),
                         ones_new((gsize)remedies->recording->gpus * RY_RECORDED_POST),
                         ones_new(remedies->recording->transfers->len)};
    g_ptr_array_add(remedies->remedies, remedy);
    return remedy;
}

double ry_remedies_seconds(const RyRemedies *remedies, guint rank, RyRecordedKind kind)
{
    double seconds = ry_recording_seconds(remedies->recording, rank, kind);
    for (guint i = 0; i < remedies->remedies->len; i++)
        seconds *= ((const RyRemedy *)remedies->remedies->pdata[i])->factors[rank][kind];
    return seconds;
}

const double *ry_remedies_predicted_s(const RyRemedies *remedies, guint rank)
{
    const RyJobResult *predicted = remedies->predicted;
    return predicted->stages[ry_plan_coordinates(&predicted->job->plan, rank).pp].time_s;
}

/* The recorded step, retimed with the remedies that have a bit in `applied`. */
static double step_s(const RyRemedies *remedies, guint applied)
{
    const RyRecording *recording = remedies->recording;
    g_autofree double(*factors)[RY_RECORDED_POST] =
        ones_new((gsize)recording->gpus * RY_RECORDED_POST);
    g_autofree double *transfers_s = g_new0(double, recording->transfers->len);
    for (guint t = 0; t < recording->transfers->len; t++) {
        const RyRecordedTransfer *transfer = ry_recording_transfer(recording, t);
        /* Waiting for a rank that was recorded comes back by itself. */
        transfers_s[t] = remedies->study->speeds.groups[transfer->group].is_partial
                             ? transfer->seconds
                             : remedies->study->speeds.wire_s[t];
    }
    for (guint i = 0; i < remedies->remedies->len; i++) {
        const RyRemedy *remedy = remedies->remedies->pdata[i];
        for (guint rank = 0; applied >> i & 1 && rank < recording->gpus; rank++)
            for (RyRecordedKind kind = 0; kind < RY_RECORDED_POST; kind++)
                factors[rank][kind] *= remedy->factors[rank][kind];
        for (guint t = 0; applied >> i & 1 && t < recording->transfers->len; t++)
            transfers_s[t] *= remedy->transfer_factors[t];
    }
    return ry_retime(recording, (RyRetiming){factors, transfers_s}, NULL);
}

/* The most that any one rank's own time falls by. */
static double own_gain_s(const RyRemedies *remedies, const RyRemedy *remedy)
{
    double most_s = 0;
    for (guint i = 0; i < remedy->ranks->len; i++) {
        guint rank = g_array_index(remedy->ranks, guint, i);
        double gain_s = 0;
        for (RyRecordedKind kind = 0; kind < RY_RECORDED_POST; kind++)
            gain_s += ry_recording_seconds(remedies->recording, rank, kind) *
                      (1 - remedy->factors[rank][kind]);
        most_s = MAX(most_s, gain_s);
    }
    return most_s;
}

/* One cause can hide another, as a slow GPU does a late host in its group. Those that overlap are
 * then each priced with the others gone, so that they can be compared. */
void ry_remedies_price(const RyRemedies *remedies, GArray *causes)
{
    guint count = remedies->remedies->len;
    g_assert(count < CHAR_BIT * sizeof(guint));
    double before_s = step_s(remedies, 0);
    double sound_s = step_s(remedies, G_MAXUINT);
    double least_s = RY_LEAST_CAUSE * before_s;
    /* In calls that were not matched or have no known peers, waiting is a fixed part of the time.
     */
    double unseen_s =
        remedies->study->job.is_matched ? ry_recording_delays_s(remedies->recording) : before_s;
    g_autofree double *gain_alone_s = g_new0(double, count);
    g_autofree double *gain_last_s = g_new0(double, count);
    gboolean hides = FALSE;
    for (guint i = 0; i < count; i++) {
        if (!((const RyRemedy *)remedies->remedies->pdata[i])->message)
            continue;
        gain_alone_s[i] = before_s - step_s(remedies, 1U << i);
        gain_last_s[i] = step_s(remedies, ~(1U << i)) - sound_s;
        hides |= gain_alone_s[i] < least_s && gain_last_s[i] >= least_s;
    }
    for (guint i = 0; i < count; i++) {
        const RyRemedy *remedy = remedies->remedies->pdata[i];
        if (!remedy->message)
            continue;
        gboolean overlaps = hides && gain_last_s[i] > gain_alone_s[i] + least_s / 2;
        gboolean is_bound = unseen_s >= least_s && gain_alone_s[i] < least_s && !overlaps;
        RyCause *cause = ry_causes_add(
            causes, remedy->code,
            is_bound   ? MIN(own_gain_s(remedies, remedy), unseen_s)
            : overlaps ? gain_last_s[i]
                       : gain_alone_s[i],
            remedy->test, "%s%s", remedy->message,
            is_bound   ? " It costs at most this; the traces do not show who waits for it."
            : overlaps ? " It costs this only once the other causes are gone."
                       : "");
        g_array_append_vals(cause->ranks, remedy->ranks->data, remedy->ranks->len);
    }
}
