#include "sweep/fingerprint.h"

#include <string.h>

#include "base/input.h"
#include "scenario/resolve.h"

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_setting(const char *path, const char *value, gpointer sum)
{
    add_text(sum, path);
    add_text(sum, value);
    gboolean names_file = g_str_has_suffix(path, ".rank-map") || g_str_has_suffix(path, ".profile");
    g_autofree char *content = names_file && g_file_test(value, G_FILE_TEST_IS_REGULAR)
                                   ? ry_input_read(value, NULL)
                                   : NULL;
    add_text(sum, content ? content : "");
}

/* Resolving reads the profile, and settles which of two settings for one thing came later. */
static void add_scenario(GChecksum *sum, const RyScenario *scenario)
{
    ry_path_foreach(scenario, add_setting, sum);
    g_autoptr(GPtrArray) jobs = ry_resolve(scenario, RY_NEED_CLUSTER, NULL);
    for (guint j = 0; jobs && j < jobs->len; j++)
        ry_path_foreach(jobs->pdata[j], add_setting, sum);
}

/* Each is made alone, to load whatever file it names. One that needs the others names none. */
static void add_assignments(GChecksum *sum, const RyScenario *base, const GArray *assignments)
{
    for (guint i = 0; i < assignments->len; i++) {
        const RyAssignment *one = &g_array_index(assignments, RyAssignment, i);
        add_text(sum, one->path);
        add_text(sum, one->value);
        g_autoptr(RyScenario) alone = ry_scenario_new_with_reader(ry_scenario_reader(base));
        if (ry_path_set(alone, one->path, one->value, one->origin, NULL))
            add_scenario(sum, alone);
    }
    add_text(sum, "");
}

char *ry_fingerprint_inputs(const RyScenario *base, const GArray *last, const RyCases *axes)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    add_scenario(sum, base);
    add_assignments(sum, base, last);
    for (guint a = 0; a < axes->cases->len; a++)
        add_assignments(sum, base, ry_cases_at(axes, a)->settings);
    return g_strdup(g_checksum_get_string(sum));
}

char *ry_fingerprint_program(void)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new("/proc/self/exe", FALSE, NULL);
    if (!file)
        return g_strdup(RY_VERSION);
    return g_compute_checksum_for_data(G_CHECKSUM_MD5,
                                       (const guchar *)g_mapped_file_get_contents(file),
                                       g_mapped_file_get_length(file));
}
