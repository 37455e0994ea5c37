/* Fills in the template of an installed file, and prints the result. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/output.h"
#include "writers.h"

static const struct {
    const char *suffix;
    void (*write)(GString *out);
} TEMPLATES[] = {
    {".1.in", write_manpage},
    {".bash.in", write_completion},
    {".xsd.in", write_schema},
    {".py.in", write_python},
};

static gboolean generate(const char *path, GError **error)
{
    g_autofree char *template = NULL;
    if (!g_file_get_contents(path, &template, NULL, error))
        return FALSE;
    g_autoptr(GString) generated = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(TEMPLATES); i++)
        if (g_str_has_suffix(path, TEMPLATES[i].suffix))
            TEMPLATES[i].write(generated);
    g_autoptr(GString) file = g_string_new(template);
    g_string_replace(file, "@VERSION@", RY_VERSION, 0);
    if (generated->len == 0 || g_string_replace(file, "@GENERATED@\n", generated->str, 0) != 1)
        return ry_fail(error, "%s is not a template", path);
    return ry_output_drain(file, stdout, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 2 && generate(argv[1], &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error ? error->message : "usage: generate TEMPLATE");
    return EXIT_FAILURE;
}
