#include "formats/recordings.h"

#include "base/error.h"
#include "formats/chakra/import.h"
#include "formats/kineto/kineto.h"
#include "recording/from_traces.h"

static gboolean is_traces(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) || ry_kineto_is(path);
}

static void add_traces(const char *path, GPtrArray *files)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        g_ptr_array_add(files, g_strdup(path));
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (ry_kineto_is(file))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
}

static RyRecording *read_traces(const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    add_traces(path, files);
    if (files->len == 0) {
        ry_refuse(error,
                  "%s: the folder has no PyTorch profiler trace; expected one for each rank, "
                  "not in subfolders, or name one file of a Chakra set",
                  path);
        return NULL;
    }
    g_autoptr(GPtrArray) traces = ry_kineto_read_all(files, &(RyWorkers){0}, notes, error);
    if (!traces)
        return NULL;
    g_auto(RyTracedJob) job = ry_traced_job_new(traces);
    g_ptr_array_extend_and_steal(job.recording->notes, g_steal_pointer(&notes));
    const char *gpu = ry_match_trace(job.match, 0)->gpu;
    if (gpu)
        ry_recording_note(
            job.recording,
            "It was recorded on %s; only --topology says what cluster to replay it on.", gpu);
    return g_steal_pointer(&job.recording);
}

typedef struct {
    gboolean (*has)(const char *path);
    void (*add_files)(const char *path, GPtrArray *files);
    RyRecording *(*read)(const char *path, GError **error);
} Kind;

static const Kind KINDS[] = {
    {ry_chakra_is, ry_chakra_add_files, ry_chakra_read},
    {is_traces, add_traces, read_traces},
};

static const Kind *kind_of(const char *path)
{
    for (const Kind *kind = KINDS; kind < KINDS + G_N_ELEMENTS(KINDS); kind++)
        if (kind->has(path))
            return kind;
    return NULL;
}

gboolean ry_recordings_has(const char *path)
{
    return kind_of(path) != NULL;
}

void ry_recordings_add_files(const char *path, GPtrArray *files)
{
    const Kind *kind = kind_of(path);
    if (kind)
        kind->add_files(path, files);
}

RyRecording *ry_recordings_read(const char *path, GError **error)
{
    const Kind *kind = kind_of(path);
    if (!kind)
        ry_refuse(error,
                  "%s is not a recording; expected a folder of PyTorch profiler traces, or one "
                  "file of a Chakra set",
                  path);
    return kind ? kind->read(path, error) : NULL;
}
