#include "diagnose/inputs.h"

#include <string.h>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/input.h"
#include "formats/importer.h"
#include "formats/kineto/kineto.h"
#include "formats/recordings.h"
#include "scenario/bundle.h"

#define KINDS                                                                                  \
    "a log of Megatron, NeMo, torchtitan or MLPerf, a log with NCCL_DEBUG=INFO, or a PyTorch " \
    "profiler trace"

static int by_name(const void *a, const void *b)
{
    return ry_hostlist_compare(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_folder(const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &problem);
    if (!folder) {
        ry_refuse(error, "%s: cannot be read: %s", path, problem->message);
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (*name != '.')
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, by_name);
    return paths;
}

/* FALSE if the file is not a profiler trace. */
static gboolean add_trace(RyInputs *inputs, const char *path)
{
    gboolean is_trace = ry_kineto_is(path);
    if (is_trace)
        g_ptr_array_add(inputs->traces, g_strdup(path));
    return is_trace;
}

static gboolean add_found_file(RyInputs *inputs, const char *path, GError **error)
{
    if (add_trace(inputs, path))
        return TRUE;
    gboolean is_cut = FALSE;
    /* Nothing may ever write to a pipe that was left in a folder. */
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ry_input_read_log(path, &is_cut, NULL) : NULL;
    if (text && ry_log_text_recognises(text))
        return ry_log_text_add(inputs->logs, path, text, is_cut, error);
    g_ptr_array_add(inputs->skipped, g_strdup(path));
    return TRUE;
}

/* Links to folders are not followed, so the depth is that of the file system's tree. */
static gboolean add_folder(RyInputs *inputs, const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = list_folder(path, error);
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *inner = paths->pdata[i];
        gboolean is_folder =
            g_file_test(inner, G_FILE_TEST_IS_DIR) && !g_file_test(inner, G_FILE_TEST_IS_SYMLINK);
        if (!(is_folder ? add_folder : add_found_file)(inputs, inner, error))
            return FALSE;
    }
    return paths != NULL;
}

static gboolean set_scenario(RyInputs *inputs, const char *name, GError **error)
{
    if (inputs->scenario)
        return ry_refuse(error, "'%s' and '%s' are both read as scenarios; give one",
                         inputs->scenario, name);
    inputs->scenario = name;
    return TRUE;
}

static gboolean add_operand(RyInputs *inputs, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return add_folder(inputs, path, error);
    if (add_trace(inputs, path))
        return TRUE;
    if (ry_recordings_has(path))
        return ry_refuse(error,
                         "%s: a Chakra trace does not say when its events ran; replay it with "
                         "'railyard run --workload', or give " KINDS,
                         path);
    gboolean exists = g_file_test(path, G_FILE_TEST_EXISTS);
    const char *bundled = ry_bundle_stand_in(path);
    if (bundled && ry_log_text_recognises(bundled))
        return ry_log_text_add(inputs->logs, path, bundled, FALSE, error);
    if (bundled || (!exists && ry_bundle_find(RY_BUNDLE_SCENARIOS, path)))
        return set_scenario(inputs, path, error);
    gboolean is_cut = FALSE;
    g_autofree char *text = ry_input_read_log(path, &is_cut, error);
    if (!text)
        return FALSE;
    if (ry_log_text_recognises(text))
        return ry_log_text_add(inputs->logs, path, text, is_cut, error);
    if (text[strspn(text, " \t\n")] != '<' && !ry_importer_recognise(text))
        return ry_refuse(error, "%s:1: this is of no kind that can be diagnosed; expected " KINDS,
                         path);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? set_scenario(inputs, path, error)
               : ry_refuse(error, "%s: only a log can come through a pipe; give a file", path);
}

RyInputs *ry_inputs_sort(const char *const *operands, GError **error)
{
    g_autoptr(RyInputs) inputs = g_new(RyInputs, 1);
    *inputs = (RyInputs){NULL, ry_log_text_new(), g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free)};
    const char *last = NULL;
    for (const char *const *operand = operands; *operand; last = *operand++)
        if (!add_operand(inputs, *operand, error))
            return NULL;
    if (inputs->logs->files->len + inputs->traces->len > 0)
        return g_steal_pointer(&inputs);
    ry_refuse(error, "%s: nothing here is of a real run; give " KINDS, last);
    return NULL;
}

void ry_inputs_free(RyInputs *inputs)
{
    g_clear_pointer(&inputs->logs, ry_log_text_free);
    g_ptr_array_unref(inputs->traces);
    g_ptr_array_unref(inputs->skipped);
    g_free(inputs);
}
