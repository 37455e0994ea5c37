#include "railyard.h"

#include <gio/gio.h>
#include <math.h>
#include <string.h>

#include "api/answer.h"
#include "api/request.h"
#include "base/error.h"
#include "render/json_reader.h"

enum { LISTEN_EVERY_US = 100000, MILLION = 1000000 };

/* Input is only noted until a run, since its meaning depends on all of it: files are loaded before
 * other settings, and settings supply what an imported file lacks. */
struct Railyard {
    char *scenario;
    GArray *assignments; /* RyAssignment, which own their text */
    char *output, *notes;
    JsonNode *results; /* parsed from the output when first asked for */
    GError *error;
};

const char *railyard_version(void)
{
    return RY_VERSION;
}

static void clear_assignment(gpointer data)
{
    RyAssignment *assignment = data;
    g_free((char *)assignment->path);
    g_free((char *)assignment->value);
    g_free((char *)assignment->origin);
}

Railyard *railyard_new(void)
{
    Railyard *simulation = g_new0(Railyard, 1);
    simulation->assignments = g_array_new(FALSE, FALSE, sizeof(RyAssignment));
    g_array_set_clear_func(simulation->assignments, clear_assignment);
    return simulation;
}

static void forget_run(Railyard *simulation)
{
    g_clear_pointer(&simulation->results, json_node_unref);
    g_clear_pointer(&simulation->output, g_free);
    g_clear_pointer(&simulation->notes, g_free);
    g_clear_error(&simulation->error);
}

void railyard_free(Railyard *simulation)
{
    if (!simulation)
        return;
    forget_run(simulation);
    g_array_unref(simulation->assignments);
    g_free(simulation->scenario);
    g_free(simulation);
}

void railyard_load(Railyard *simulation, const char *scenario)
{
    g_free(simulation->scenario);
    simulation->scenario = g_strdup(scenario);
}

/* Of paths that set the same thing the later holds, so the one at `place` goes after the others.
 * They only trade places, which keeps the order of the jobs. */
static void make_latest(GArray *all, guint place)
{
    RyAssignment *assignments = (gpointer)all->data;
    RyAssignment latest = assignments[place];
    for (guint i = place + 1; i < all->len; i++) {
        if (ry_path_same(assignments[i].path, latest.path)) {
            assignments[place] = assignments[i];
            assignments[i] = latest;
            place = i;
        }
    }
}

/* A path keeps its place when it is set again, since jobs are made in the order they are named. */
void railyard_set(Railyard *simulation, const char *path, const char *value)
{
    GArray *all = simulation->assignments;
    guint place = 0;
    while (place < all->len &&
           g_ascii_strcasecmp(g_array_index(all, RyAssignment, place).path, path) != 0)
        place++;
    if (place < all->len)
        g_array_remove_index(all, place);
    if (!value)
        return;
    RyAssignment assignment = {g_strdup(path), g_strdup(value),
                               g_strconcat(path, "=", value, NULL)};
    g_array_insert_val(all, place, assignment);
    make_latest(all, place);
}

static gboolean add_argument(RyRequest *request, const char *argument, GError **error)
{
    if (!g_str_has_prefix(argument, "--")) {
        ry_request_add_operand(request, argument);
        return TRUE;
    }
    g_auto(GStrv) halves = g_strsplit(argument, "=", 2);
    return ry_request_add_option(request, halves[0], halves[1], error);
}

static RyRequest *request_for(const Railyard *simulation, const char *name,
                              const char *const *arguments, GError **error)
{
    const RyCommand *command = ry_command_find(name, error);
    if (!command)
        return NULL;
    g_autoptr(RyRequest) request = ry_request_new(command);
    request->format = RY_FORMAT_JSON;
    g_array_append_vals(request->assignments, simulation->assignments->data,
                        simulation->assignments->len);
    for (; arguments && *arguments; arguments++)
        if (!add_argument(request, *arguments, error))
            return NULL;
    if (simulation->scenario)
        ry_request_add_operand(request, simulation->scenario);
    return g_steal_pointer(&request);
}

/* A request that is answered on another thread. The listener then runs on the caller's, and at a
 * steady rate, which is what an interpreter needs to see Ctrl-C. */
typedef struct {
    RyRequest *request;
    GError **error;
    GAsyncQueue *ended;
    gint millionths_done;
} Background;

static void keep_progress(double done, gpointer background)
{
    g_atomic_int_set(&((Background *)background)->millionths_done, (gint)(done * MILLION));
}

static gpointer answer(gpointer data)
{
    Background *background = data;
    RyReply *reply = ry_request_answer(background->request, background->error);
    g_async_queue_push(background->ended, background);
    return reply;
}

static RyReply *answer_with(RailyardListener listener, void *data, RyRequest *request,
                            GError **error)
{
    g_autoptr(GAsyncQueue) ended = g_async_queue_new();
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    Background background = {request, error, ended, 0};
    request->progress = (RyProgress){keep_progress, &background, .cancellable = cancellable};
    GThread *thread = NULL;
    do {
        if (listener(g_atomic_int_get(&background.millionths_done) / (double)MILLION, NULL, data))
            g_cancellable_cancel(cancellable);
        thread = thread ? thread : g_thread_new("railyard", answer, &background);
    } while (!g_async_queue_timeout_pop(ended, LISTEN_EVERY_US));
    RyReply *reply = g_thread_join(thread);
    g_auto(GStrv) notes = g_strsplit(reply ? reply->notes->str : "", "\n", -1);
    for (char **note = notes; *note; note++)
        if (**note)
            listener(1, *note, data);
    return reply;
}

static char *output_of(RyReply *reply, GError **error)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    gboolean is_whole = ry_reply_print(reply, memory, error);
    fclose(memory);
    return is_whole ? g_steal_pointer(&text) : NULL;
}

RailyardStatus railyard_call(Railyard *simulation, const char *command,
                             const char *const *arguments, RailyardListener listener, void *data)
{
    GError *error = NULL;
    /* The arguments may be text from the results before, so those are forgotten afterwards. */
    g_autoptr(RyRequest) request = request_for(simulation, command, arguments, &error);
    forget_run(simulation);
    g_autoptr(RyReply) reply = !request   ? NULL
                               : listener ? answer_with(listener, data, request, &error)
                                          : ry_request_answer(request, &error);
    simulation->output = reply ? output_of(reply, &error) : NULL;
    simulation->notes = simulation->output ? g_strdup(reply->notes->str) : NULL;
    simulation->error = error;
    return simulation->output ? reply->status : ry_status_of(error);
}

RailyardStatus railyard_run(Railyard *simulation)
{
    return railyard_call(simulation, "run", NULL, NULL, NULL);
}

/* As ry_json_find, but also through arrays. Each call goes one level into the results. */
static JsonNode *descend(JsonNode *node, const char *path)
{
    if (!node || !*path)
        return node;
    if (JSON_NODE_HOLDS_ARRAY(node) && *path == '[' && g_ascii_isdigit(path[1])) {
        JsonArray *array = json_node_get_array(node);
        char *end = NULL;
        guint64 index = g_ascii_strtoull(path + 1, &end, 10);
        if (*end != ']' || index >= json_array_get_length(array))
            return NULL;
        return descend(json_array_get_element(array, (guint)index), end + 1);
    }
    if (!JSON_NODE_HOLDS_OBJECT(node))
        return NULL;
    path += *path == '.';
    /* The keys of `resolved` hold dots and brackets themselves. */
    JsonNode *whole = json_object_get_member(json_node_get_object(node), path);
    g_autofree char *name = g_strndup(path, strcspn(path, ".["));
    return whole ? whole
                 : descend(json_object_get_member(json_node_get_object(node), name),
                           path + strlen(name));
}

static gboolean start_reading(Railyard *simulation)
{
    g_clear_error(&simulation->error);
    return simulation->output ||
           ry_refuse(&simulation->error, "there are no results until railyard_run() succeeds");
}

static JsonNode *find(Railyard *simulation, const char *path)
{
    if (!start_reading(simulation))
        return NULL;
    g_autoptr(JsonObject) parsed = simulation->results ? NULL : ry_json_parse(simulation->output);
    if (parsed)
        simulation->results = json_node_init_object(json_node_alloc(), parsed);
    JsonNode *node = descend(simulation->results, path);
    if (!node)
        ry_refuse(&simulation->error, "the results have no '%s'", path);
    return node;
}

double railyard_number(Railyard *simulation, const char *path)
{
    JsonNode *node = find(simulation, path);
    if (!node)
        return (double)NAN;
    if (JSON_NODE_HOLDS_ARRAY(node))
        return json_array_get_length(json_node_get_array(node));
    if (isnan(ry_json_number_of(node)))
        ry_refuse(&simulation->error, "'%s' is not a number", path);
    return ry_json_number_of(node);
}

const char *railyard_text(Railyard *simulation, const char *path)
{
    JsonNode *node = find(simulation, path);
    if (node && !ry_json_text_of(node))
        ry_refuse(&simulation->error, "'%s' is not text", path);
    return ry_json_text_of(node);
}

const char *railyard_json(Railyard *simulation)
{
    return start_reading(simulation) ? simulation->output : NULL;
}

const char *railyard_notes(const Railyard *simulation)
{
    return simulation->notes ? simulation->notes : "";
}

const char *railyard_error(const Railyard *simulation)
{
    return simulation->error ? simulation->error->message : "";
}
