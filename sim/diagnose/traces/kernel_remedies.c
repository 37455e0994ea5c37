/* Slow GPUs, kernels that are slow everywhere, and work that is shared unevenly. Each is judged
 * with those before it undone. */
#include "diagnose/traces/remedy.h"
#include "run/confidence.h"

/* Without a range of its own, a prediction of kernels is trusted to this factor. */
#define USUAL_DOUBT 1.15

static void slow_gpus(RyRemedies *remedies)
{
    RyRemedy *remedy = ry_remedies_add(
        remedies, "slow-gpu",
        "On that host, nvidia-smi -q -d CLOCK,PERFORMANCE,TEMPERATURE shows whether the GPU is "
        "throttled. Run the job with the node swapped for another.");
    const double *slowness = remedies->study->slowness;
    guint worst = 0;
    for (guint rank = 0; rank < remedies->recording->gpus; rank++) {
        remedy->factors[rank][RY_RECORDED_WORK] = 1 / slowness[rank];
        worst = slowness[rank] > slowness[worst] ? rank : worst;
        if (slowness[rank] > 1)
            g_array_append_val(remedy->ranks, rank);
    }
    if (remedy->ranks->len > 0)
        remedy->message = g_strdup_printf(
            "Rank %u%s takes %.2f times as long as its peers over the same kernels, and the others "
            "wait for it.",
            worst, remedy->ranks->len > 1 ? ", the slowest of these," : "", slowness[worst]);
}

/* The predicted time of the rank's kernels. Without a prediction it is 1, so that all ranks weigh
 * the same. */
static double predicted_s(const RyRemedies *remedies, guint rank)
{
    const RyJobResult *predicted = remedies->predicted;
    return predicted ? ry_result_busy_s(predicted, ry_remedies_predicted_s(remedies, rank)) : 1;
}

static void slow_kernels(RyRemedies *remedies, const double *work_s)
{
    const RyJobResult *predicted = remedies->predicted;
    double traced_s = 0;
    double expected_s = 0;
    for (guint rank = 0; predicted && rank < remedies->recording->gpus; rank++) {
        traced_s += work_s[rank];
        expected_s += work_s[rank] > 0 ? predicted_s(remedies, rank) : 0;
    }
    if (!predicted || traced_s <= expected_s * (ry_confidence_is_known(predicted->job)
                                                    ? predicted->job->validation.range.plain.high
                                                    : USUAL_DOUBT))
        return;
    RyRemedy *remedy = ry_remedies_add(
        remedies, "slow-kernels",
        "Check that the scenario has the run's precision, recomputation and attention kernel. Then "
        "look at the GPUs' power limit and clocks, and at that class's longest kernels in the "
        "trace.");
    for (guint rank = 0; rank < remedies->recording->gpus; rank++)
        remedy->factors[rank][RY_RECORDED_WORK] = expected_s / traced_s;
    GString *message = g_string_new(NULL);
    g_string_printf(message, "Kernels take %.2f times as long as predicted, on all GPUs alike.",
                    traced_s / expected_s);
    const double *traced = remedies->study->traced.of;
    const double *modelled = remedies->study->predicted.of;
    guint worst = 0;
    for (guint kind = 0; kind < RY_COMPUTE_CLASSES; kind++)
        worst = traced[kind] - modelled[kind] > traced[worst] - modelled[worst] ? kind : worst;
    if (ry_trace_study_predicts_kernels(remedies->study))
        g_string_append_printf(message, " Most of that is in the class '%s': %s against %s.",
                               RY_CLASS_NAMES[worst], RY_TIME_TEXT(traced[worst]),
                               RY_TIME_TEXT(modelled[worst]));
    remedy->message = g_string_free(message, FALSE);
}

/* Shares the work of each set of ranks out as predicted, or evenly. `sets` may be NULL for one set.
 * Returns the most that any rank has over its share. */
static double even_out(const RyRemedies *remedies, RyRemedy *remedy, const guint *sets,
                       double *work_s)
{
    guint gpus = remedies->recording->gpus;
    g_autofree double *sums_s = g_new0(double, gpus);
    g_autofree double *weights = g_new0(double, gpus);
    for (guint rank = 0; rank < gpus; rank++) {
        sums_s[sets ? sets[rank] : 0] += work_s[rank];
        weights[sets ? sets[rank] : 0] += work_s[rank] > 0 ? predicted_s(remedies, rank) : 0;
    }
    double most = 1;
    for (guint rank = 0; rank < gpus; rank++) {
        guint set = sets ? sets[rank] : 0;
        double share_s =
            work_s[rank] > 0 ? sums_s[set] * predicted_s(remedies, rank) / weights[set] : 0;
        remedy->factors[rank][RY_RECORDED_WORK] = share_s > 0 ? share_s / work_s[rank] : 1;
        most = MAX(most, 1 / remedy->factors[rank][RY_RECORDED_WORK]);
        work_s[rank] = share_s;
    }
    for (guint rank = 0; rank < gpus; rank++)
        if (most > 1 && 1 / remedy->factors[rank][RY_RECORDED_WORK] > (1 + most) / 2)
            g_array_append_val(remedy->ranks, rank);
    return most;
}

/* A layer that moves to another stage takes its launches and its collectives with it. */
static void move_with_layers(const RyRecording *recording, RyRemedy *remedy)
{
    for (guint rank = 0; rank < recording->gpus; rank++)
        remedy->factors[rank][RY_RECORDED_HOST] = MIN(remedy->factors[rank][RY_RECORDED_WORK], 1);
    g_autofree double *factors = g_new0(double, recording->groups->len);
    for (guint g = 0; g < recording->groups->len; g++) {
        const GArray *members = ry_recording_group(recording, g)->members;
        for (guint i = 0; i < members->len; i++)
            factors[g] +=
                remedy->factors[g_array_index(members, guint, i)][RY_RECORDED_WORK] / members->len;
    }
    for (guint t = 0; t < recording->transfers->len; t++) {
        guint group = ry_recording_transfer(recording, t)->group;
        if (ry_recording_group(recording, group)->dimension != RY_TIME_PP)
            remedy->transfer_factors[t] = factors[group];
    }
}

static void uneven_work(RyRemedies *remedies, double *work_s)
{
    const RyRecording *recording = remedies->recording;
    const char *share = remedies->predicted ? "their predicted share" : "an even share";
    if (ry_recording_has_dimension(recording, RY_TIME_EP)) {
        g_autofree guint *cells = ry_recording_cells_new(recording, RY_TIME_TP, RY_TIME_EP);
        RyRemedy *remedy = ry_remedies_add(remedies, "uneven-experts",
                                           "Log the tokens that each expert gets, or run a few "
                                           "steps with routing forced to be even.");
        double most = even_out(remedies, remedy, cells, work_s);
        for (guint t = 0; t < recording->transfers->len; t++)
            if (ry_recording_transfer(recording, t)->message.operation == RY_ALL_TO_ALL)
                remedy->transfer_factors[t] = ry_recording_transfer(recording, t)->evenness;
        if (!remedies->predicted || remedies->predicted->job->model.moe.skew <= 1)
            remedy->message = g_strdup_printf(
                "These ranks compute for up to %.2f times an even share of their expert "
                "group's work, though their GPUs are no slower.",
                most);
    }
    gboolean has_stages = ry_recording_has_dimension(recording, RY_TIME_PP);
    RyRemedy *remedy =
        has_stages
            ? ry_remedies_add(
                  remedies, "uneven-stages",
                  "Move a layer off that stage with plan.layout, which 'railyard search' chooses.")
            : ry_remedies_add(remedies, "uneven-work",
                              "Run a few steps on sequences of one length. If other ranks are then "
                              "the busy ones in each step, it is the data.");
    remedy->message = g_strdup_printf("These ranks compute for up to %.2f times %s of the %s's "
                                      "work, though their GPUs are no slower.",
                                      even_out(remedies, remedy, NULL, work_s), share,
                                      has_stages ? "pipeline" : "job");
    if (has_stages)
        move_with_layers(recording, remedy);
}

void ry_remedies_of_kernels(RyRemedies *remedies)
{
    slow_gpus(remedies);
    g_autofree double *work_s = g_new0(double, remedies->recording->gpus);
    for (guint rank = 0; rank < remedies->recording->gpus; rank++)
        work_s[rank] = ry_remedies_seconds(remedies, rank, RY_RECORDED_WORK);
    slow_kernels(remedies, work_s);
    uneven_work(remedies, work_s);
}
