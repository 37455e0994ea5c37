#include "scenario/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "resources.h"

#define PREFIX "/railyard/"

static const char *const FOLDERS[] = {
    [RY_BUNDLE_GPUS] = "topologies/gpus", [RY_BUNDLE_TOPOLOGIES] = "topologies",
    [RY_BUNDLE_WORKLOADS] = "workloads",  [RY_BUNDLE_PROFILES] = "workloads/profiles",
    [RY_BUNDLE_SCENARIOS] = "scenarios",
};

/* GLib sets a static resource up on first use, and a second thread that arrives meanwhile gets
 * NULL. */
static GResource *resource(void)
{
    static GResource *bundle = NULL;
    if (g_once_init_enter(&bundle))
        g_once_init_leave(&bundle, ry_get_resource());
    return bundle;
}

const char *ry_bundle_folder(RyBundleKind kind)
{
    return FOLDERS[kind];
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv ry_bundle_names(RyBundleKind kind)
{
    g_autofree char *folder = g_strconcat(PREFIX, FOLDERS[kind], NULL);
    g_auto(GStrv) files = g_resource_enumerate_children(resource(), folder, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (char **file = files; file && *file; file++)
        if (g_str_has_suffix(*file, ".xml"))
            g_ptr_array_add(names, g_strndup(*file, strlen(*file) - strlen(".xml")));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

const char *ry_bundle_file(const char *path)
{
    g_autofree char *full = g_strconcat(PREFIX, path, NULL);
    /* Uncompressed resources point into the program itself, and end in a NUL. */
    g_autoptr(GBytes) bytes = g_resource_lookup_data(resource(), full, 0, NULL);
    return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

const char *ry_bundle_stand_in(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : ry_bundle_file(path);
}

char *ry_bundle_read(const char *path, GError **error)
{
    const char *bundled = ry_bundle_stand_in(path);
    return bundled ? g_strdup(bundled) : ry_input_read(path, error);
}

const char *ry_bundle_find(RyBundleKind kind, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *path = g_strdup_printf("%s/%s.xml", FOLDERS[kind], lower);
    return strchr(name, '/') ? NULL : ry_bundle_file(path);
}
