#include "diagnose/report/traces_report.h"

#include "base/numbers.h"
#include "diagnose/report/words.h"

enum { MOST_RANKS = 8, MOST_GROUPS = 6, LONGEST_MEMBERS = 24 };

static const char *const RANK_KEYS[] = {"window_s",  "compute_s", "communication_s",
                                        "exposed_s", "idle_s",    "waiting_s"};

typedef struct {
    guint rank;
    double seconds[G_N_ELEMENTS(RANK_KEYS)];
} RankRow;

enum { WAITING = G_N_ELEMENTS(RANK_KEYS) - 1 };

static GArray *rank_rows(const RyMatch *match)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(RankRow));
    for (guint t = 0; t < match->traces->len; t++) {
        RyOccupation own = ry_trace_occupation(ry_match_trace(match, t));
        RankRow row = {ry_match_trace(match, t)->rank,
                       {own.window_s, own.compute_s, own.communication_s, own.exposed_s, own.idle_s,
                        ry_match_waiting_s(match, t)}};
        g_array_append_val(rows, row);
    }
    return rows;
}

static void add_group(JsonObject *entry, const RyRecordedGroup *group, const RyGroupSpeed *speed)
{
    g_autofree char *members = ry_ranks_text(group->members);
    ry_json_text(entry, "name", group->name);
    ry_json_text(entry, "dimension", ry_account_name(group->dimension));
    ry_json_text(entry, "ranks", members);
    ry_json_number(entry, "transfers", group->transfers);
    ry_json_number(entry, "transfer_s", speed->recorded_s);
    ry_json_number(entry, "busbw", speed->bus_bytes / speed->recorded_s);
    if (speed->expected_s > 0)
        ry_json_number(entry, "expected_busbw", speed->bus_bytes / speed->expected_s);
}

void ry_traces_json(JsonObject *document, const RyTraceStudy *study)
{
    JsonArray *ranks = ry_json_array(document, "ranks");
    JsonArray *groups = ry_json_array(document, "groups");
    JsonArray *kernels = ry_json_array(document, "kernels");
    if (!study)
        return;
    g_autoptr(GArray) rows = rank_rows(study->job.match);
    for (guint r = 0; r < rows->len; r++) {
        JsonObject *entry = ry_json_element(ranks);
        ry_json_number(entry, "rank", g_array_index(rows, RankRow, r).rank);
        for (gsize i = 0; i < G_N_ELEMENTS(RANK_KEYS); i++)
            ry_json_number(entry, RANK_KEYS[i], g_array_index(rows, RankRow, r).seconds[i]);
    }
    for (guint g = 0; g < study->job.recording->groups->len; g++)
        if (study->speeds.groups[g].recorded_s > 0)
            add_group(ry_json_element(groups), ry_recording_group(study->job.recording, g),
                      &study->speeds.groups[g]);
    for (guint kind = 0; kind < RY_COMPUTE_CLASSES; kind++) {
        JsonObject *entry = ry_json_element(kernels);
        ry_json_text(entry, "class", RY_CLASS_NAMES[kind]);
        ry_json_number(entry, "measured_s", study->traced.of[kind]);
        if (ry_trace_study_predicts_kernels(study))
            ry_json_number(entry, "predicted_s", study->predicted.of[kind]);
    }
}

static int by_waiting(gconstpointer a, gconstpointer b)
{
    return ry_compare_reals(((const RankRow *)a)->seconds[WAITING],
                            ((const RankRow *)b)->seconds[WAITING]);
}

static void append_ranks(const RyMatch *match, const RyTerminal *terminal, GString *out)
{
    g_autoptr(GArray) rows = rank_rows(match);
    if (rows->len > MOST_RANKS)
        g_array_sort(rows, by_waiting);
    ry_text_heading(
        out, terminal, "Ranks",
        rows->len > MOST_RANKS
            ? "over each whole trace; those that wait least, as the others wait for them"
            : "over each whole trace");
    g_auto(RyTable) table = ry_table_new("rrrrrrr");
    ry_table_add(&table, "rank\twindow\tcompute\tcommunication\texposed\tidle\twaiting");
    for (guint r = 0; r < MIN(rows->len, MOST_RANKS); r++) {
        const RankRow *row = &g_array_index(rows, RankRow, r);
        const double *seconds = row->seconds;
        ry_table_add(&table, "%u\t%s\t%s\t%s\t%s\t%s\t%s", row->rank, RY_TIME_TEXT(seconds[0]),
                     RY_TIME_TEXT(seconds[1]), RY_TIME_TEXT(seconds[2]), RY_TIME_TEXT(seconds[3]),
                     RY_TIME_TEXT(seconds[4]), RY_TIME_TEXT(seconds[WAITING]));
    }
    ry_table_append(&table, 2, out);
}

static int by_loss(gconstpointer a, gconstpointer b)
{
    const RyGroupSpeed *first = *(const RyGroupSpeed *const *)a;
    const RyGroupSpeed *second = *(const RyGroupSpeed *const *)b;
    return ry_compare_reals(second->recorded_s - second->expected_s,
                            first->recorded_s - first->expected_s);
}

static void append_groups(const RyTraceStudy *study, const RyTerminal *terminal, GString *out)
{
    g_autoptr(GPtrArray) speeds = g_ptr_array_new();
    for (guint g = 0; g < study->job.recording->groups->len; g++)
        if (study->speeds.groups[g].recorded_s > 0)
            g_ptr_array_add(speeds, &study->speeds.groups[g]);
    if (speeds->len == 0)
        return;
    g_ptr_array_sort(speeds, by_loss);
    ry_text_heading(out, terminal, "Groups",
                    speeds->len > MOST_GROUPS
                        ? "in the step, without waiting; those that lose most time"
                        : "in the step, without waiting");
    g_auto(RyTable) table = ry_table_new("llrrrr");
    ry_table_add(&table, "\tranks\ttransfers\ttime\tbus bandwidth\texpected");
    for (guint i = 0; i < MIN(speeds->len, MOST_GROUPS); i++) {
        const RyGroupSpeed *speed = speeds->pdata[i];
        const RyRecordedGroup *group =
            ry_recording_group(study->job.recording, (guint)(speed - study->speeds.groups));
        g_autofree char *members = ry_ranks_text(group->members);
        ry_table_add(&table, "%s\t%.*s%s\t%s\t%s\t%s\t%s", ry_account_name(group->dimension),
                     LONGEST_MEMBERS, members, strlen(members) > LONGEST_MEMBERS ? "..." : "",
                     RY_COUNT_TEXT(group->transfers), RY_TIME_TEXT(speed->recorded_s),
                     RY_RATE_TEXT(speed->bus_bytes / speed->recorded_s),
                     speed->expected_s > 0 ? RY_RATE_TEXT(speed->bus_bytes / speed->expected_s)
                                           : "-");
    }
    ry_table_append(&table, 2, out);
}

void ry_traces_text(const RyTraceStudy *study, const RyTerminal *terminal, GString *out)
{
    append_ranks(study->job.match, terminal, out);
    append_groups(study, terminal, out);
    ry_text_heading(out, terminal, "Kernels", "in the step, as the mean over GPUs");
    g_auto(RyTable) table = ry_table_new("lrr");
    gboolean is_predicted = ry_trace_study_predicts_kernels(study);
    ry_table_add(&table, "\tmeasured\t%s", is_predicted ? "predicted" : "");
    for (guint kind = 0; kind < RY_COMPUTE_CLASSES; kind++)
        ry_table_add(&table, "%s\t%s\t%s", RY_CLASS_NAMES[kind],
                     RY_TIME_TEXT(study->traced.of[kind]),
                     is_predicted ? RY_TIME_TEXT(study->predicted.of[kind]) : "");
    ry_table_append(&table, 2, out);
}
