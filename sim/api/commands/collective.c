#include <math.h>
#include <string.h>

#include "api/call.h"
#include "api/call_inputs.h"
#include "api/outputs.h"
#include "api/settings.h"
#include "base/error.h"
#include "bench/report.h"
#include "formats/nccl/tests.h"

enum { MOST_SIZES = 10000 };

#define LARGEST_SIZE 1e15

/* K, M and G are binary, as in nccl-tests; a size with its unit, such as 1GB, means what it says.
 */
static gboolean read_size(const char *option, const char *text, double *bytes, GError **error)
{
    gsize length = strlen(text);
    gboolean is_bare = length > 0 && g_ascii_isdigit(text[length - 1]);
    gboolean is_binary = length > 0 && strchr("kmgt", g_ascii_tolower(text[length - 1]));
    g_autofree char *sized = g_strconcat(text, is_bare ? "B" : is_binary ? "iB" : "", NULL);
    if (!ry_units_parse(RY_UNIT_BYTES, sized, bytes, NULL) || *bytes > LARGEST_SIZE)
        return ry_refuse(error,
                         "%s takes a size such as 8, 64K or 1G, up to the limit of 1PB, not '%s'",
                         option, text);
    *bytes = floor(*bytes);
    return TRUE;
}

/* The defaults are those of nccl-tests. */
static GArray *read_sizes(const RyCall *call, GError **error)
{
    const char *first_text = ry_call_option(call, "--minbytes");
    const char *last_text = ry_call_option(call, "--maxbytes");
    const char *step_text = ry_call_option(call, "--stepbytes");
    double first = 0;
    double last = 0;
    double step = 0;
    guint factor = ry_call_number(call, "--stepfactor", 1);
    first_text = first_text ? first_text : "32M";
    if (!read_size("-b", first_text, &first, error) ||
        !read_size("-e", last_text ? last_text : "32M", &last, error) ||
        !read_size("-i", step_text ? step_text : "1M", &step, error))
        return NULL;
    if (step_text && factor > 1) {
        ry_refuse(error, "-i adds to the sizes and -f multiplies them; keep one");
        return NULL;
    }
    last = last_text ? last : MAX(first, last);
    if (first > last) {
        ry_refuse(error, "-b %s is more than -e %s; the sizes go up", first_text, last_text);
        return NULL;
    }
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    double size = first;
    while (size <= last && sizes->len <= MOST_SIZES) {
        g_array_append_val(sizes, size);
        size = factor > 1 ? MAX(size * factor, 1) : size + MAX(step, 1);
    }
    if (sizes->len <= MOST_SIZES)
        return g_steal_pointer(&sizes);
    ry_refuse(error, "the sizes are past the limit of %d; multiply them, as with -f 2", MOST_SIZES);
    return NULL;
}

static gboolean read_request(const RyCall *call, RyBenchRequest *request, GError **error)
{
    static const RySlot KINDS[] = {RY_SLOT_TP, RY_SLOT_CP, RY_SLOT_EP, RY_SLOT_DP, RY_SLOT_WORLD};
    *request =
        (RyBenchRequest){.kind = KINDS[ry_call_number(call, "--over", G_N_ELEMENTS(KINDS) - 1)],
                         .groups = ry_call_number(call, "--groups", 0),
                         .strided = ry_call_option(call, "--strided") != NULL};
    return ry_nccl_tests_find_operation(call->operands[0], &request->operation, error) &&
           (!request->strided || request->groups || ry_refuse(error, "--strided needs --groups"));
}

static gboolean measure(RyCall *call, RyBench *bench, const GArray *sizes, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RyBenchRow));
    g_array_set_size(rows, sizes->len);
    for (guint i = 0; i < sizes->len; i++) {
        if (!ry_progress_check(&call->workers.progress, error) ||
            !ry_bench_measure(bench, g_array_index(sizes, double, i),
                              &g_array_index(rows, RyBenchRow, i), error))
            return FALSE;
        ry_progress_report(&call->workers.progress, (i + 1.0) / sizes->len);
    }
    g_autoptr(JsonObject) document = ry_bench_json(bench, rows);
    if (call->format == RY_FORMAT_TEXT)
        ry_bench_text(bench, rows, call->reply->out);
    else
        ry_call_print(call, document);
    /* The page says what was measured, which the JSON leaves to the command line. */
    ry_settings_add_subject(document, bench->setup->jobs->settings);
    ry_call_page(call, document, NULL);
    return TRUE;
}

static gboolean run_command(RyCall *call, GError **error)
{
    RyBenchRequest request;
    g_autoptr(GArray) sizes = read_request(call, &request, error) ? read_sizes(call, error) : NULL;
    g_autoptr(RyScenario) scenario =
        sizes ? ry_call_scenario(call, call->operands[1], error) : NULL;
    g_autoptr(RyBench) bench = scenario ? ry_bench_new(scenario, request, error) : NULL;
    return bench && measure(call, bench, sizes, error);
}

static const RyOptionSpec OPTIONS[] = {
    {"--minbytes", RY_OPTION_TEXT, "SIZE", "The first size; K, M and G are binary [32M]",
     .short_name = "-b"},
    {"--maxbytes", RY_OPTION_TEXT, "SIZE", "The last size [32M]", .short_name = "-e"},
    {"--stepbytes", RY_OPTION_TEXT, "SIZE", "Add this from one size to the next [1M]",
     .short_name = "-i"},
    {"--stepfactor", RY_OPTION_COUNT, "N", "Multiply by this instead", .short_name = "-f",
     .least = 1, .most = G_MAXUINT16},
    {"--groups", RY_OPTION_COUNT, "N", "Run in this many groups of neighbours at once", .least = 1,
     .most = RY_MAX_GPUS},
    {"--strided", RY_OPTION_FLAG, .help = "Put rank r in group r mod N instead"},
    {"--over", RY_OPTION_CHOICE, "tp|cp|ep|dp", "Run in all the plan's groups of one dimension",
     .excludes = "--groups", .reason = "says which ranks go together"},
    {0},
};

const RyCommand RY_COMMAND_COLLECTIVE = {
    .name = "collective",
    .operands = "OP [SCENARIO]",
    .summary = "Time one collective, as nccl-tests would",
    .examples =
        "  railyard collective all_reduce --gpus 64 -b 8 -e 8G -f 2\n"
        "  railyard collective alltoall --gpus 512 -b 1G -e 1G --set leaf.oversubscription=4:1\n"
        "  railyard collective all_gather --gpus 256 --groups 8 --strided -b 1M -e 1G -f 4\n",
    .least = 1,
    .most = 2,
    .keywords = 1,
    .takes = RY_TAKES_SETTINGS | RY_TAKES_FORMAT | RY_TAKES_HTML,
    .rows = "rows",
    .options = OPTIONS,
    .run = run_command,
};
