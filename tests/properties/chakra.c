/* A step that is exported to Chakra and replayed on the same cluster takes as long as it did.
 * `test_properties_chakra FIRST COUNT` tries other seeds. */
#include <math.h>

#include "cli/shell.h"
#include "generator.h"
#include "render/json_reader.h"

enum { PLANS = 120, MOST_GPUS = 16 };

/* An export's times are whole microseconds. */
#define ROUNDING_S 1e-6

/* Launch stalls and drag are spread evenly over a stage, which moves
 * these very short steps further. */
static double tolerance_of(const Draw *draw)
{
    return g_regex_match_simple("(launch|handoff|pass)-time=", draw->settings->str, 0, 0) ? 0.05
                                                                                          : 0.005;
}

typedef struct {
    guint32 first, count;
} Seeds;

/* The settings that are not of the workload or its plan. */
static char *cluster_of(const char *settings)
{
    g_autoptr(GRegex) others = g_regex_new(
        "(?<!\\S)(model|moe|mla|training|stage|plan|placement\\.order|software\\.(?!profile))\\S*",
        0, 0, NULL);
    return g_regex_replace_literal(others, settings, -1, 0, "", 0, NULL);
}

/* An aligned placement follows the plan, which a recording does not have. */
static double step_s(const char *settings, const char *arguments, const char *then)
{
    g_autofree char *line = g_strdup_printf(
        "set -f; railyard run $(printf -- '--set %%s ' %s) --set placement.policy=packed %s "
        "--format json; set +f; %s",
        settings, arguments, then);
    g_auto(Reply) reply = shell(line, 0);
    g_autoptr(JsonObject) run = ry_json_parse(reply.out);
    return json_object_get_double_member(run, "step_time_s");
}

/* An export has one size for each all-to-all, no routing of tokens, a single step, and the same
 * stalls on a slow GPU as on the others. */
static gboolean is_kept(const Draw *draw)
{
    return draw->schedule != ZB_H2 && !strstr(draw->settings->str, "slow-gpu") &&
           (draw->ep * draw->etp <= 1 || (draw->skew == 1 && draw->dispatcher < DEEPEP));
}

static void an_export_replays_in_the_time_of_its_step(void **state)
{
    const Seeds *seeds = *state;
    guint broken = 0;
    for (guint32 seed = seeds->first; seed < seeds->first + seeds->count; seed++) {
        g_auto(Draw) draw = draw_any(seed);
        if (draw_gpus(&draw) > MOST_GPUS)
            continue;
        g_autofree char *cluster = cluster_of(draw.settings->str);
        double want = step_s(draw.settings->str, "--chakra step", "");
        double got = step_s(cluster, "--workload step.0.et", "rm step.*");
        if (is_kept(&draw) && fabs(got - want) > tolerance_of(&draw) * want + ROUNDING_S) {
            g_printerr("seed %u replays in %g s, not %g s\n", seed, got, want);
            broken++;
        }
    }
    assert_int_equal(broken, 0);
}

int main(int argc, char **argv)
{
    Seeds seeds = {0, PLANS};
    if (argc == 3)
        seeds = (Seeds){(guint32)g_ascii_strtoull(argv[1], NULL, 10),
                        (guint32)g_ascii_strtoull(argv[2], NULL, 10)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(an_export_replays_in_the_time_of_its_step, &seeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
