#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr1 */
#include "sweep/fingerprint.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include <glib/gstdio.h>

#include "base/input.h"
#include "formats/recordings.h"
#include "scenario/resolve.h"

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A recording may be too large to read again for this. */
static void add_recording_size(GChecksum *sum, const char *path)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    ry_recordings_add_files(path, files);
    double bytes = 0;
    GStatBuf status;
    for (guint i = 0; i < files->len; i++)
        bytes += g_stat(files->pdata[i], &status) == 0 ? (double)status.st_size : 0;
    add_text(sum, RY_COUNT_TEXT(bytes));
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
    if (g_str_has_suffix(path, "recording.path"))
        add_recording_size(sum, value);
}

/* The resolved settings are added too, since they hold what the profile supplies, and show which of
 * two settings for one thing was given later. */
static void add_scenario(GChecksum *sum, const RyScenario *scenario)
{
    ry_path_foreach(scenario, add_setting, sum);
    g_autoptr(GPtrArray) jobs = ry_resolve(scenario, RY_NEED_CLUSTER, NULL);
    for (guint j = 0; jobs && j < jobs->len; j++)
        ry_path_foreach(jobs->pdata[j], add_setting, sum);
}

/* Each assignment is also made on an empty scenario, so that the content of any file that it names
 * is added. An assignment that fails there, such as one to a tier, names no file. */
static void add_assignments(GChecksum *sum, const RyScenario *base, const GArray *assignments)
{
    for (guint i = 0; i < assignments->len; i++) {
        const RyAssignment *one = &g_array_index(assignments, RyAssignment, i);
        add_text(sum, one->path);
        add_text(sum, one->value);
        g_autoptr(RyScenario) alone = ry_scenario_new_with_reader(ry_scenario_reader(base));
        if (!ry_path_set(alone, one->path, one->value, one->origin, NULL))
            continue;
        /* Only a file can lead to others, and resolving each of a long axis takes minutes. */
        if (g_file_test(one->value, G_FILE_TEST_EXISTS))
            add_scenario(sum, alone);
        else
            ry_path_foreach(alone, add_setting, sum);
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
    /* This code is in the library, unless the object that holds it has no name: the program. */
    Dl_info symbol;
    struct link_map *object = NULL;
    dladdr1(RY_VERSION, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    const char *path = object && *object->l_name ? object->l_name : "/proc/self/exe";
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return g_strdup(RY_VERSION);
    return g_compute_checksum_for_data(G_CHECKSUM_MD5,
                                       (const guchar *)g_mapped_file_get_contents(file),
                                       g_mapped_file_get_length(file));
}
