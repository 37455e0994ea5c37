/* Imports text, and checks that the XML which comes of it is a topology that loads. */
#pragma once

#include <string.h>

#include "base/error.h"
#include "formats/loader.h"
#include "scenario/emit.h"
#include "support/support.h"

/* The XML and then the notes, or "refused: " and the message. `path` may be NULL. */
static inline char *imported(const RyImporter *importer, const char *text, const char *path,
                             const char *value)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) notes = g_string_new(NULL);
    RyAssignment given = {path, value, "--set"};
    g_autoptr(RyScenario) scenario =
        ry_loader_import(importer, "in", text, NULL, &given, path ? 1 : 0, notes, &error);
    if (!scenario) {
        assert_true(g_error_matches(error, RY_ERROR, RY_ERROR_INPUT));
        return g_strconcat("refused: ", error->message, NULL);
    }
    assert_ptr_equal(ry_importer_recognise(text), importer);
    GString *out = g_string_new(NULL);
    ry_emit_xml(scenario, RY_ELEMENT_TOPOLOGY, RY_FROM_USER, NULL, out);
    assert_true(step_of("topology=%s stages.forward=1ms stages.backward=2ms plan.gpus=1",
                        scratch_file("imported.xml", out->str)) > 0);
    return g_string_free(g_string_append(out, notes->str), FALSE);
}

/* Frees `result`, which must hold each of the further texts. */
#define assert_gives(result, ...) \
    check_gives(result, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)

static inline void check_gives(char *result, const char *const *parts, const char *file, int line)
{
    for (; *parts; parts++)
        check_contains(result, *parts, file, line);
    g_free(result);
}
