#include "review/report/check_json.h"

#include "base/numbers.h"
#include "review/answers.h"
#include "review/exchanges.h"
#include "review/floor.h"
#include "review/report/verdict.h"
#include "review/scheduler_request.h"
#include "run/report/run_json.h"

static void add_exchanges(JsonObject *review, const RyTopology *topology, const RyJobResult *result)
{
    JsonArray *array = ry_json_array(review, "dimensions");
    g_autoptr(GArray) rows = ry_exchanges_new(result);
    for (guint i = 0; i < rows->len; i++) {
        const RyExchange *row = &g_array_index(rows, RyExchange, i);
        JsonObject *entry = ry_json_element(array);
        ry_json_text(entry, "dimension", ry_account_name(ry_slot_dimension(row->kind)));
        ry_json_text(entry, "group", ry_exchange_group(row));
        ry_json_number(entry, "ranks", result->spread[row->kind].largest);
        ry_json_text(entry, "collective", ry_operation_name(row->operation));
        ry_json_text(entry, "algorithm", row->algorithm);
        ry_json_number(entry, "message_bytes", row->most_bytes);
        ry_json_number(entry, "least_message_bytes", row->least_bytes);
        ry_json_number(entry, "count", row->count);
        ry_json_number(entry, "sent_bytes", row->sent_bytes);
        ry_json_text(entry, "widest_tier", topology->level_names[row->widest_level]);
    }
}

static void add_answers(JsonObject *review, const RyTopology *topology, const RyJobResult *result)
{
    JsonArray *array = ry_json_array(review, "answers");
    for (guint question = 0; question < RY_QUESTIONS; question++) {
        g_auto(RyAnswer) answer = ry_answer(topology, result, question);
        JsonObject *entry = ry_json_element(array);
        ry_json_text(entry, "key", answer.key);
        ry_json_text(entry, "question", answer.question);
        json_object_set_boolean_member(entry, "ok", answer.is_good);
        ry_json_text(entry, "answer", answer.text);
        for (guint i = 0; i < RY_MOST_FIGURES && answer.figures[i].name; i++)
            ry_json_number(entry, answer.figures[i].name, answer.figures[i].value);
    }
}

static void add_floor(JsonObject *review, const RyRun *run, const RyJobResult *result)
{
    RyFloor bound = ry_floor_of(run, result);
    JsonObject *object = ry_json_object(review, "floor");
    ry_json_number(object, "step_time_s", MAX(bound.compute_s, bound.link_s));
    ry_json_number(object, "compute_s", bound.compute_s);
    ry_json_number(object, "link_s", bound.link_s);
    g_autofree char *text = ry_floor_text(run, result);
    ry_json_text(object, "text", text);
}

static void add_request(JsonObject *review, const RyTopology *topology, const RyJob *job)
{
    RySchedulerRequest request = ry_scheduler_request_of(topology, job);
    JsonObject *object = ry_json_object(review, "request");
    ry_json_number(object, "nodes", request.nodes);
    ry_json_number(object, "ranks_per_node", request.ranks_per_node);
    if (request.segment > 0)
        ry_json_number(object, "segment", request.segment);
    if (request.switches > 0)
        ry_json_number(object, "switches", request.switches);
    g_auto(RySchedulerText) text = ry_scheduler_text(topology, job);
    ry_json_text(object, "slurm", text.slurm);
    JsonArray *advice = ry_json_array(object, "slurm_advice");
    for (char **line = text.slurm_advice; *line; line++)
        json_array_add_string_element(advice, *line);
    ry_json_text(object, "kubernetes", text.kubernetes);
}

static void add_job(JsonObject *review, const RyRun *run, const RyJobResult *result)
{
    add_exchanges(review, run->setup->topology, result);
    add_answers(review, run->setup->topology, result);
    add_floor(review, run, result);
    add_request(review, run->setup->topology, result->job);
}

static void add_pair(JsonObject *entry, const RyPair *pair)
{
    JsonArray *ranks = ry_json_array(entry, "ranks");
    JsonArray *hosts = ry_json_array(entry, "hosts");
    for (guint end = 0; end < 2; end++) {
        json_array_add_int_element(ranks, pair->ranks[end]);
        json_array_add_string_element(hosts, pair->hosts[end]);
    }
    ry_json_text(entry, "via", pair->via);
    ry_json_number(entry, "line", pair->line);
}

static void add_mismatch(JsonObject *entry, const RyMismatch *mismatch)
{
    ry_json_number(entry, "rank", mismatch->logged->rank);
    ry_json_text(entry, "host", mismatch->logged->host);
    ry_json_number(entry, "line", mismatch->logged->line);
    JsonObject *logged = ry_json_object(entry, "logged");
    JsonObject *planned = ry_json_object(entry, "planned");
    for (guint axis = 0; axis < RY_LOGGED_AXES; axis++) {
        if (mismatch->logged->at[axis] == RY_NONE)
            continue;
        ry_json_number(logged, RY_LOGGED_NAMES[axis], mismatch->logged->at[axis]);
        ry_json_number(planned, RY_LOGGED_NAMES[axis], mismatch->planned[axis]);
    }
}

static void add_audit(JsonObject *review, const RyRun *run, const RyAudit *audit)
{
    JsonObject *object = ry_json_object(review, "audit");
    if (run && run->setup->jobs->name)
        ry_json_text(object, "job", run->setup->jobs[audit->job].name);
    ry_json_text(object, "log", audit->log->name);
    ry_json_number(object, "ranks", audit->log->ranks->len);
    ry_json_number(object, "channels", audit->log->nccl->channels->len);
    ry_json_number(object, "unattributed_channels", audit->unattributed);
    JsonArray *pairs = ry_json_array(object, "tp_pairs_on_network");
    for (guint i = 0; i < audit->on_network->len; i++)
        add_pair(ry_json_element(pairs), &g_array_index(audit->on_network, RyPair, i));
    JsonArray *mismatches = ry_json_array(object, "mismatches");
    for (guint i = 0; i < audit->mismatches->len; i++)
        add_mismatch(ry_json_element(mismatches), &g_array_index(audit->mismatches, RyMismatch, i));
    ry_findings_json(object, audit->findings);
}

JsonObject *ry_check_json(const RyRun *run, const GPtrArray *audits)
{
    JsonObject *document = run ? ry_run_json(run) : ry_json_document();
    JsonObject *review = ry_json_object(document, "review");
    g_auto(RyVerdict) verdict = ry_verdict_of(run, audits);
    ry_json_text(review, "status", verdict.status);
    ry_json_text(review, "verdict", verdict.text);
    ry_json_number(review, "errors", verdict.errors);
    ry_json_number(review, "warnings", verdict.warnings);
    if (audits->len > 0)
        add_audit(review, run, audits->pdata[0]);
    if (!run)
        return document;
    add_job(review, run, run->jobs);
    for (guint j = 0; run->setup->jobs->name && j < run->setup->job_count; j++) {
        JsonObject *job =
            json_array_get_object_element(json_object_get_array_member(document, "jobs"), j);
        JsonObject *own = ry_json_object(job, "review");
        add_job(own, run, &run->jobs[j]);
        for (guint i = 0; i < audits->len; i++)
            if (((const RyAudit *)audits->pdata[i])->job == j)
                add_audit(own, run, audits->pdata[i]);
    }
    return document;
}
