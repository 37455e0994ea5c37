#include "review/answers.h"

#include "hardware/cabling.h"
#include "recording/recording.h"
#include "run/inspection.h"
#include "run/split_experts.h"

static RySpread spread_of(const RyJobResult *result, RyAccount dimension)
{
    RySpread sum = {0};
    for (RySlot kind = 0; kind < RY_GROUP_KINDS; kind++) {
        if (ry_slot_dimension(kind) != dimension || kind == RY_SLOT_WORLD)
            continue;
        sum.groups += result->spread[kind].groups;
        sum.across_domains += result->spread[kind].across_domains;
        sum.across_islands += result->spread[kind].across_islands;
    }
    return sum;
}

static RyAnswer answer_tensor(const RyTopology *topology, const RyJobResult *result, GString *text)
{
    RySpread spread = spread_of(result, RY_TIME_TP);
    double wait_s = result->time_s[RY_TIME_TP];
    double sent = ry_result_sent(result, RY_TIME_TP);
    if (spread.groups == 0)
        g_string_append(text, "There is no tensor-parallel traffic.");
    else if (spread.across_domains == 0)
        g_string_append_printf(text, "Yes: no tensor group leaves its domain of %u GPUs.",
                               topology->domain_gpus);
    else
        g_string_append_printf(
            text,
            "No: %s of %s tensor groups leave their domain of %u GPUs, and a GPU sends %s of "
            "their traffic over the network.",
            RY_COUNT_TEXT(spread.across_domains), RY_COUNT_TEXT(spread.groups),
            topology->domain_gpus, RY_BYTES_TEXT(sent - result->sent[RY_TIME_TP][0]));
    if (spread.groups > 0)
        g_string_append_printf(text, " GPUs wait on it for %s, %s of the step.",
                               RY_TIME_TEXT(wait_s), RY_PERCENT_TEXT(wait_s / result->step_s));
    return (RyAnswer){"tensor", "Does tensor parallelism stay inside an NVLink domain?",
                      spread.across_domains == 0,
                      .figures = {{"groups", spread.groups},
                                  {"groups_across", spread.across_domains},
                                  {"domain_gpus", topology->domain_gpus},
                                  {"exposed_s", wait_s}}};
}

static RyAnswer answer_islands(const RyTopology *topology, const RyJobResult *result, GString *text)
{
    guint islands = ry_placement_island_count(result->job->placement, topology);
    guint data_groups = spread_of(result, RY_TIME_DP).across_islands;
    guint other_groups = 0;
    g_autoptr(GString) crossings = g_string_new(NULL);
    RY_FOR_DIMENSIONS (dimension) {
        RySpread spread = spread_of(result, dimension);
        if (spread.across_islands == 0)
            continue;
        other_groups += dimension == RY_TIME_DP ? 0 : spread.across_islands;
        g_string_append_printf(crossings,
                               " %s of %s %s groups cross, and GPUs wait on %s for %s of the step.",
                               RY_COUNT_TEXT(spread.across_islands), RY_COUNT_TEXT(spread.groups),
                               ry_account_name(dimension), ry_account_name(dimension),
                               RY_PERCENT_TEXT(result->time_s[dimension] / result->step_s));
    }
    double shortfall = topology->cabling ? topology->cabling->shortfall : 0;
    if (result->job->plan.gpus == 1)
        g_string_append(text, "Yes: it has one GPU.");
    else if (islands == 1 && shortfall > 0)
        g_string_append_printf(text,
                               "Yes: its %s GPUs are in one island. But the fabric is no tree, and "
                               "its shortest paths can load a cable %.3g times over.",
                               RY_COUNT_TEXT(result->job->plan.gpus), shortfall);
    else if (islands == 1)
        g_string_append_printf(text,
                               "Yes: its %s GPUs are in one island, with no oversubscribed "
                               "uplink between any two.",
                               RY_COUNT_TEXT(result->job->plan.gpus));
    else
        g_string_append_printf(text, "%s: it spans %u islands, and %s.%s",
                               other_groups ? "No" : "Yes", islands,
                               other_groups  ? "a dimension other than data parallelism crosses"
                               : data_groups ? "only data parallelism crosses"
                                             : "no group crosses",
                               crossings->str);
    return (RyAnswer){"islands",
                      "Does the job fit one island, or cross only with data parallelism?",
                      other_groups == 0,
                      .figures = {{"islands", islands},
                                  {"dp_groups_across", data_groups},
                                  {"other_groups_across", other_groups}}};
}

static RyAnswer answer_gradients(G_GNUC_UNUSED const RyTopology *topology,
                                 const RyJobResult *result, GString *text)
{
    double wait_s = result->time_s[RY_TIME_DP];
    double share = wait_s / result->step_s;
    double sent = ry_result_sent(result, RY_TIME_DP);
    gboolean is_small = share <= RY_EXPOSED_DP;
    gboolean overlaps = result->job->plan.dp_overlap;
    if (sent == 0)
        g_string_append(text, "There is no data-parallel traffic.");
    else
        g_string_append_printf(
            text,
            "%s: a GPU sends %s of gradients and weights, and waits on them for %s, %s of the "
            "step; the limit is %.0f%%.",
            is_small ? (overlaps ? "Yes" : "No, as plan.dp-overlap is off, but it costs little")
                     : (overlaps ? "No" : "No, as plan.dp-overlap is off"),
            RY_BYTES_TEXT(sent), RY_TIME_TEXT(wait_s), RY_PERCENT_TEXT(share), 100 * RY_EXPOSED_DP);
    return (RyAnswer){"gradients", "Does gradient reduction hide behind the backward pass?",
                      is_small || sent == 0,
                      .figures = {{"sent_bytes", sent}, {"exposed_s", wait_s}, {"of_step", share}}};
}

static RyAnswer answer_bubble(G_GNUC_UNUSED const RyTopology *topology, const RyJobResult *result,
                              GString *text)
{
    const RyPlan *plan = &result->job->plan;
    double share = ry_result_bubble_of_step(result);
    gboolean is_small = share <= RY_HIGH_BUBBLE * (1 + 1e-9);
    /* A recording's plan has one stage and one microbatch, whatever ran. */
    const RyRecording *recording = result->job->model.recording;
    gboolean has_pipeline =
        recording ? ry_recording_has_dimension(recording, RY_TIME_PP) : plan->pp > 1;
    g_autofree char *shape = recording
                                 ? g_strdup("as recorded")
                                 : g_strdup_printf("with %s microbatch%s over %u stages",
                                                   RY_COUNT_TEXT(plan->microbatches),
                                                   plan->microbatches == 1 ? "" : "es", plan->pp);
    if (!has_pipeline && is_small)
        g_string_append(text, "There is no pipeline.");
    else
        g_string_append_printf(
            text, "%s: %s of the step (%s of the busy time), %s; the limit is %.0f%% of the step.",
            is_small ? "Yes" : "No", RY_PERCENT_TEXT(share),
            RY_PERCENT_TEXT(ry_result_bubble_of_busy(result)), shape, 100 * RY_HIGH_BUBBLE);
    if (!is_small && ry_split_experts_hurt(result->findings))
        g_string_append(text, " " RY_SPLIT_EXPERTS_BUBBLE);
    return (RyAnswer){
        "bubble", "Is the pipeline bubble small?", is_small,
        .figures = {{"of_step", share}, {"of_busy", ry_result_bubble_of_busy(result)}}};
}

RyAnswer ry_answer(const RyTopology *topology, const RyJobResult *result, guint question)
{
    static RyAnswer (*const ANSWERS[RY_QUESTIONS])(const RyTopology *, const RyJobResult *,
                                                   GString *) = {answer_tensor, answer_islands,
                                                                 answer_gradients, answer_bubble};
    GString *text = g_string_new(NULL);
    RyAnswer answer = ANSWERS[question](topology, result, text);
    answer.text = g_string_free(text, FALSE);
    return answer;
}
