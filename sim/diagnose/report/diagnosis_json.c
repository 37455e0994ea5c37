#include "diagnose/report/diagnosis_json.h"

#include "diagnose/possibilities.h"
#include "diagnose/report/traces_report.h"
#include "diagnose/report/words.h"
#include "render/csv.h"
#include "run/report/run_json.h"

static void add_steady(JsonObject *measured, const RySteady *steady, const RyJobLog *log)
{
    ry_json_text(measured, "source", log->training->producer);
    ry_json_number(measured, "warm_up_steps", steady->warm_up_steps);
    ry_json_number(measured, "paused_steps", steady->paused_steps);
    ry_json_number(measured, "drift", steady->drift);
    ry_json_number(measured, "spike_s", steady->spike_s);
    JsonArray *spikes = ry_json_array(measured, "spikes");
    for (guint i = 0; i < steady->spikes->len; i++) {
        const RyStepReport *report = ry_step_report_at(steady->spikes, i);
        JsonObject *spike = ry_json_element(spikes);
        g_autofree char *place = ry_log_text_place(log->text, report->line);
        ry_json_number(spike, "step", report->step);
        ry_json_number(spike, "step_s", report->seconds);
        ry_json_text(spike, "place", place);
    }
    if (log->training->peak_bytes > 0)
        ry_json_number(measured, "peak_gib", log->training->peak_bytes / RY_GIB);
    if (log->training->reserved_bytes > 0)
        ry_json_number(measured, "reserved_gib", log->training->reserved_bytes / RY_GIB);
}

static void add_cause(JsonObject *entry, const RyCause *cause)
{
    ry_json_text(entry, "code", cause->code);
    ry_json_number(entry, "seconds", cause->seconds);
    JsonArray *ranks = ry_json_array(entry, "ranks");
    for (guint i = 0; i < cause->ranks->len; i++)
        json_array_add_int_element(ranks, g_array_index(cause->ranks, guint, i));
    ry_json_text(entry, "hosts", cause->hosts);
    ry_json_text(entry, "message", cause->message);
    ry_json_text(entry, "test", cause->test);
}

static void add_possibility(JsonObject *entry, const RyPossibility *possibility)
{
    ry_json_text(entry, "code", possibility->code);
    ry_json_number(entry, "factor", possibility->factor);
    ry_json_text(entry, "setting", possibility->setting);
    ry_json_text(entry, "message", possibility->message);
    ry_json_text(entry, "test", possibility->test);
}

JsonObject *ry_diagnosis_json(const RyDiagnosis *diagnosis)
{
    JsonObject *document = ry_json_document();
    g_autofree char *conclusion = ry_diagnosis_conclusion(diagnosis);
    ry_json_text(document, "status", ry_diagnosis_status(diagnosis));
    ry_json_text(document, "conclusion", conclusion);
    if (diagnosis->measured_s > 0) {
        JsonObject *measured = ry_json_object(document, "measured");
        ry_json_number(measured, "step_s", diagnosis->measured_s);
        ry_json_number(measured, "steps", diagnosis->measured_steps);
        if (diagnosis->steady)
            add_steady(measured, diagnosis->steady, diagnosis->log);
    }
    JsonArray *causes = ry_json_array(document, "causes");
    for (guint i = 0; i < diagnosis->causes->len; i++)
        add_cause(ry_json_element(causes), &g_array_index(diagnosis->causes, RyCause, i));
    JsonArray *possibilities = ry_json_array(document, "possibilities");
    for (guint i = 0; i < diagnosis->possibilities->len; i++)
        add_possibility(ry_json_element(possibilities),
                        &g_array_index(diagnosis->possibilities, RyPossibility, i));
    ry_traces_json(document, diagnosis->traces);
    JsonArray *notes = ry_json_array(document, "notes");
    for (guint i = 0; i < diagnosis->notes->len; i++)
        json_array_add_string_element(notes, diagnosis->notes->pdata[i]);
    if (diagnosis->run)
        json_object_set_object_member(document, "predicted", ry_run_json(diagnosis->run));
    return document;
}

static JsonObject *row_of(const RyCause *cause)
{
    JsonObject *row = json_object_new();
    g_autofree char *ranks = ry_ranks_text(cause->ranks);
    add_cause(row, cause);
    ry_json_text(row, "ranks", ranks);
    ry_json_text(row, "hosts", cause->hosts ? cause->hosts : "");
    return row;
}

void ry_diagnosis_csv(const RyDiagnosis *diagnosis, GString *out)
{
    g_auto(RyCsv) csv = ry_csv_new();
    g_autoptr(GArray) blank = ry_causes_new();
    g_autoptr(JsonObject) columns = row_of(ry_causes_add(blank, "", 0, "", "%s", ""));
    ry_csv_add_columns(&csv, columns);
    ry_csv_append_header(&csv, out);
    for (guint i = 0; i < diagnosis->causes->len; i++) {
        g_autoptr(JsonObject) row = row_of(&g_array_index(diagnosis->causes, RyCause, i));
        ry_csv_append_line(&csv, row, out);
    }
}
