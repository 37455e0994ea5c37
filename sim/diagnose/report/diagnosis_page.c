#include "diagnose/report/diagnosis_page.h"

#include "diagnose/report/diagnosis_json.h"
#include "diagnose/report/measured_lanes.h"
#include "render/html/embed.h"
#include "run/report/lanes.h"

enum { MOST_POINTS = 1000 };

/* Of too many reports, the slowest of each stretch. Returns whether any was left out. */
static gboolean add_points(JsonObject *logged, const char *name, const GArray *reports)
{
    JsonArray *points = ry_json_array(logged, name);
    guint stretch = (reports->len + MOST_POINTS - 1) / MOST_POINTS;
    for (guint first = 0; first < reports->len; first += stretch) {
        const RyStepReport *slowest = ry_step_report_at(reports, first);
        for (guint i = first; i < MIN(first + stretch, reports->len); i++)
            if (ry_step_report_at(reports, i)->seconds > slowest->seconds)
                slowest = ry_step_report_at(reports, i);
        JsonObject *point = ry_json_element(points);
        ry_json_number(point, "step", slowest->step);
        ry_json_number(point, "step_s", slowest->seconds);
    }
    return stretch > 1;
}

static void add_logged(JsonObject *logged, const RySteady *steady)
{
    gboolean is_thinned = add_points(logged, "regular", steady->regular);
    is_thinned |= add_points(logged, "spikes", steady->spikes);
    is_thinned |= add_points(logged, "warm_up", steady->warm_up);
    is_thinned |= add_points(logged, "paused", steady->paused);
    json_object_set_boolean_member(logged, "is_thinned", is_thinned);
    ry_json_number(logged, "spike_count", steady->spikes->len);
}

static void add_traced(JsonObject *traced, const RyTracedJob *job)
{
    ry_json_number(traced, "step_s", job->step.seconds);
    if (job->step.number != RY_NONE)
        ry_json_number(traced, "number", job->step.number);
    const RyMatchedTrace *first = NULL;
    gboolean is_joined = TRUE;
    for (guint t = 0; t < job->match->traces->len; t++) {
        if (!ry_steady_step_has(&job->step, t))
            continue;
        first = first ? first : &job->match->matched[t];
        is_joined &= job->match->matched[t].clock == first->clock;
    }
    json_object_set_boolean_member(traced, "is_joined", is_joined);
}

/* The command's JSON, and what only the page shows. */
static JsonObject *document_of(const RyDiagnosis *diagnosis)
{
    JsonObject *document = ry_diagnosis_json(diagnosis);
    if (diagnosis->steady) {
        add_logged(ry_json_object(document, "logged"), diagnosis->steady);
        json_object_remove_member(json_object_get_object_member(document, "measured"), "spikes");
    }
    if (diagnosis->traces)
        add_traced(ry_json_object(document, "traced"), &diagnosis->traces->job);
    if (diagnosis->run) {
        JsonObject *range = ry_json_object(document, "range");
        ry_json_number(range, "low_s", ry_expected_step_s(diagnosis->run).low);
        ry_json_number(range, "high_s", ry_expected_step_s(diagnosis->run).high);
    }
    json_object_set_boolean_member(document, "compares", ry_diagnosis_compares(diagnosis));
    return document;
}

gboolean ry_diagnosis_page(const RyDiagnosis *diagnosis, const RyPage *blank, GError **error)
{
    g_auto(RyJsonWriter) page = ry_page_open(blank);
    g_autoptr(JsonObject) document = document_of(diagnosis);
    ry_embed_object(&page, "results", document);
    if (diagnosis->run) {
        RyRunOptions options = {.detail = RY_DETAIL_TRACE, .progress = diagnosis->workers.progress};
        g_autoptr(RyRun) run = ry_run_new(diagnosis->scenario, &options, error);
        if (!run)
            return FALSE;
        ry_json_write_key(&page, "timeline");
        ry_lanes_write(run, &page);
    }
    if (diagnosis->traces) {
        ry_json_write_key(&page, "measured");
        ry_measured_lanes_write(&diagnosis->traces->job, diagnosis->causes, &page);
    }
    ry_page_close(&page);
    return TRUE;
}
