#include "calibrate/report/text.h"

#include <math.h>

#include "run/settings.h"

#define SOUND_FABRIC 0.15 /* either way, which is more than the model's own error */
#define MOVED 0.01

static void append_checks(const GArray *checks, const RyTerminal *terminal, GString *out)
{
    if (checks->len == 0)
        return;
    ry_text_heading(out, terminal, "Fabric",
                    "bus bandwidth at each test's largest size, against the uncalibrated topology");
    for (guint i = 0; i < checks->len; i++) {
        const RyFabricCheck *check = &g_array_index(checks, RyFabricCheck, i);
        double share = check->measured_busbw / check->expected_busbw;
        const char *verdict =
            share < 1 - SOUND_FABRIC
                ? " That is slow: check those nodes against yours, and then the fabric."
            : share > 1 + SOUND_FABRIC
                ? " That is faster than such nodes go: describe yours with --topology or --set."
                : "";
        g_autofree char *text = g_strdup_printf(
            "%s over %u ranks at %s reached %s, which is %.0f%% of the %s expected of %s.%s",
            ry_operation_name(check->operation), check->ranks, RY_BYTES_TEXT(check->bytes),
            RY_RATE_TEXT(check->measured_busbw), 100 * share, RY_RATE_TEXT(check->expected_busbw),
            check->assumed, verdict);
        ry_text_wrap(g_string_append(out, "  "), terminal, 2, 4, text);
    }
}

static RyText left_out_text(const RyErrors *left_out, const char *family)
{
    RyText text = {"-"};
    for (guint f = 0; f < left_out->families->len; f++) {
        const RyFamilyError *each = &g_array_index(left_out->families, RyFamilyError, f);
        if (g_str_equal(each->family, family))
            g_snprintf(text.text, sizeof text.text, "%.1f%%", 100 * each->mean);
    }
    return text;
}

static void append_errors(const RyCalibration *calibration, GString *out)
{
    g_auto(RyTable) table = ry_table_new("lrrrrr");
    ry_table_add(&table, "\tmeasurements\tbefore\tafter\tworst after\tleft out");
    for (guint f = 0; f < calibration->before.families->len; f++) {
        const RyFamilyError *before =
            &g_array_index(calibration->before.families, RyFamilyError, f);
        const RyFamilyError *after = &g_array_index(calibration->after.families, RyFamilyError, f);
        ry_table_add(&table, "%s\t%u\t%.1f%%\t%.1f%%\t%+.1f%%\t%s", before->family, before->count,
                     100 * before->mean, 100 * after->mean, 100 * after->worst,
                     left_out_text(&calibration->left_out, before->family).text);
    }
    ry_table_append(&table, 2, out);
}

static gboolean has_moved(const RyAdjustment *adjustment)
{
    return fabs(adjustment->after / adjustment->before - 1) > MOVED;
}

static const char *remark_on(const RyAdjustment *adjustment)
{
    if (adjustment->is_at_bound && has_moved(adjustment))
        return "at its limit";
    return adjustment->is_determined ? "" : "weakly determined";
}

static void append_adjustments(const GArray *adjustments, const RyTerminal *terminal, GString *out)
{
    g_auto(RyTable) table = ry_table_new("lrrl");
    g_autoptr(GString) open = g_string_new(NULL);
    for (guint i = 0; i < adjustments->len; i++) {
        const RyAdjustment *adjustment = &g_array_index(adjustments, RyAdjustment, i);
        const RySettingSpec *spec = ry_setting_spec(adjustment->setting);
        if (adjustment->is_determined || has_moved(adjustment))
            ry_table_add(&table, "%s\t%s\t-> %s\t%s", spec->attribute,
                         ry_units_show(spec->unit, adjustment->before).text,
                         ry_units_show(spec->unit, adjustment->after).text, remark_on(adjustment));
        else
            g_string_append_printf(open, "%s%s", open->len ? ", " : "", spec->attribute);
    }
    ry_text_heading(out, terminal, "Constants", table.cells->len ? NULL : "none moved");
    ry_table_append(&table, 2, out);
    if (open->len == 0)
        return;
    ry_text_heading(out, terminal, "The data could not determine",
                    "so these stay near their old values");
    ry_text_wrap(g_string_append(out, "  "), terminal, 2, 2, open->str);
}

static char *suspicion_text(const RySuspectRow *suspect, const RyJob *job)
{
    double figure = suspect->figure;
    switch (suspect->suspicion) {
    case RY_ROW_OUT_OF_MEMORY:
        return g_strdup_printf(
            "out-of-memory: as described, it needs %.1f GiB more than a GPU has. "
            "Give the sharding, recomputation and GPU that it ran with.",
            figure / RY_GIB);
    case RY_ROW_CANNOT_LAUNCH: {
        g_autoptr(GPtrArray) refusals = ry_job_refusals(job, &job->plan);
        return g_strdup_printf("cannot-launch: give the plan and profile that it ran with. %s",
                               (const char *)refusals->pdata[0]);
    }
    case RY_ROW_TOO_FAST:
        return g_strdup_printf(
            "too-fast: its time needs %.0f%% of the GPUs' peak FLOP/s, so it was "
            "not used. Give the batch, sequence and GPUs that it ran with.",
            100 * figure);
    case RY_ROW_WRONG_UNIT:
        return g_strdup_printf("wrong-unit: it is %s times %s than predicted, so it was not used. "
                               "Give the time of one step, in seconds.",
                               RY_COUNT_TEXT(round(fmax(figure, 1 / figure))),
                               figure > 1 ? "slower" : "faster");
    case RY_ROW_OUTLIER:
        return g_strdup_printf(
            "outlier: its prediction is still %+.0f%% off, so it counted for less.", 100 * figure);
    default:
        return g_strdup_printf("unconfirmed: the other steps predict it %+.0f%% off, so what it "
                               "teaches rests on it alone.",
                               100 * figure);
    }
}

static void append_suspects(const RyCalibration *calibration, const RyTerminal *terminal,
                            GString *out)
{
    if (calibration->suspects->len > 0)
        ry_text_heading(out, terminal, "Check these rows",
                        "which may be wrongly described or timed");
    for (guint i = 0; i < calibration->suspects->len; i++) {
        const RySuspectRow *suspect = &g_array_index(calibration->suspects, RySuspectRow, i);
        const RyMeasurement *step = ry_evidence_at(calibration->evidence, suspect->measurement);
        g_autofree char *text = suspicion_text(suspect, step->setup->jobs);
        ry_text_paragraph(out, terminal, "%s%s: %s", step->origin,
                          step->is_of_kernels ? ", in its kernels" : "", text);
    }
}

static void append_list(GString *out, const RyTerminal *terminal, const char *lead,
                        const GPtrArray *items)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < items->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)items->pdata[i]);
    if (items->len > 0)
        ry_text_paragraph(out, terminal, "%s: %s", lead, list->str);
}

static void append_given(const RyGivenSettings *given, const RyTerminal *terminal, GString *out)
{
    if (given->kept->len + given->left_out->len > 0)
        ry_text_heading(out, terminal, "Settings that the runs gave", "which were not fitted");
    append_list(out, terminal, "Now in the profile", given->kept);
    append_list(out, terminal, "Not in the profile, so give them with each job", given->left_out);
}

/* As a shell would take it. Lines of these are not wrapped, so that they can be pasted. */
static void append_word(GString *out, const char *flag, const char *word)
{
    g_autofree char *quoted = ry_shell_word(word);
    g_string_append_printf(out, " %s%s", flag, quoted);
}

static void append_site(const GArray *adjustments, const RyTerminal *terminal, GString *out)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < adjustments->len; i++) {
        const RyAdjustment *adjustment = &g_array_index(adjustments, RyAdjustment, i);
        const RySettingSpec *spec = ry_setting_spec(adjustment->setting);
        if (ry_constant_is_of_site(adjustment->setting) && has_moved(adjustment))
            g_string_append_printf(words, " --set software.%s=%s", spec->attribute,
                                   ry_units_show(spec->unit, adjustment->after).text);
    }
    if (words->len == 0)
        return;
    ry_text_heading(out, terminal, "For another stack", "on this cluster, add to its profile");
    g_string_append_printf(out, " %s\n", words->str);
}

static gboolean is_replaced(const char *word, char *const *later)
{
    g_autofree char *path = g_strndup(word, strcspn(word, "="));
    for (; *later; later++) {
        g_autofree char *other = g_strndup(*later, strcspn(*later, "="));
        if (ry_path_same(path, other))
            return TRUE;
    }
    return FALSE;
}

static void append_proposal(const RyCalibration *calibration, const RyTerminal *terminal,
                            GString *out)
{
    const RyProposal *proposal = &calibration->proposal;
    if (!proposal->changes)
        return;
    const RyMeasurement *step = ry_evidence_at(calibration->evidence, proposal->measurement);
    ry_text_heading(out, terminal, "Measure next", "the nearby run that would teach the most");
    ry_text_paragraph(
        out, terminal,
        "%s with %s should fit, and take %s. It would cut the error that the constants "
        "leave in plans like these from %.1f%% to %.1f%%.",
        step->origin, *proposal->changes, RY_TIME_TEXT(proposal->step_s), 100 * proposal->doubt_now,
        100 * proposal->doubt_then);
    g_string_append(out, "  railyard run");
    const char *scenario = step->scenario_name ? step->scenario_name : calibration->scenario_name;
    if (scenario)
        append_word(out, "", scenario);
    const char *output = calibration->output_name;
    g_autofree char *profile = output ? g_strconcat("software.profile=", output, NULL) : NULL;
    for (char **word = step->words; word && *word; word++)
        if (!is_replaced(*word, word + 1) && !is_replaced(*word, proposal->changes) &&
            !is_replaced(*word, (char *[]){profile, NULL}))
            append_word(out, "--set ", *word);
    for (char **change = proposal->changes; *change; change++)
        append_word(out, "--set ", *change);
    if (profile)
        append_word(out, "--set ", profile);
    g_string_append_c(out, '\n');
}

static gboolean has_crossed_network(const RyEvidence *evidence)
{
    for (guint m = 0; m < evidence->measurements->len; m++) {
        const RyMeasurement *each = ry_evidence_at(evidence, m);
        if (!each->is_impossible && ry_setup_spans_domains(each->setup))
            return TRUE;
    }
    return FALSE;
}

static void append_summary(const RyCalibration *calibration, const RyTerminal *terminal,
                           GString *out)
{
    if (calibration->before.count == 0) {
        ry_text_ink(out, terminal, RY_BOLD, "Not calibrated");
        g_string_append_printf(out, "  no measurement could be used, so the profile is still %s\n",
                               calibration->base_name);
        return;
    }
    ry_text_ink(out, terminal, RY_BOLD, "Mean error");
    g_string_append_printf(out, "  on the measurements given, starting from %s\n",
                           calibration->base_name);
    append_errors(calibration, out);
    if (calibration->scatter > 0)
        ry_text_paragraph(out, terminal,
                          "The steps scatter by %.1f%% about the fit, so each moved the constants "
                          "less than a steady one would.",
                          100 * calibration->scatter);
    RyValidation validation = ry_validation_read(calibration->profile);
    if (validation.has_range && calibration->left_out.count > 0)
        ry_text_paragraph(out, terminal,
                          "Expect steps to take %.0f%% to %.0f%% of their prediction, or a wider "
                          "range where they wait.",
                          100 * validation.range.plain.low, 100 * validation.range.plain.high);
    if (!has_crossed_network(calibration->evidence))
        ry_text_paragraph(out, terminal,
                          "Nothing measured left its NVLink domain. Before you plan a larger job, "
                          "add a step or an nccl-tests log that does.");
}

void ry_calibration_text(const RyCalibration *calibration, const RyTerminal *terminal, GString *out)
{
    append_summary(calibration, terminal, out);
    append_checks(calibration->checks, terminal, out);
    append_suspects(calibration, terminal, out);
    append_adjustments(calibration->adjustments, terminal, out);
    append_given(&calibration->given, terminal, out);
    append_site(calibration->adjustments, terminal, out);
    append_proposal(calibration, terminal, out);
}
