/* The program's commands and options, read from its own --help, so that nothing that is generated
 * from them can fall behind it. */
#pragma once

#include <glib.h>

typedef struct {
    char *letter, *name, *argument; /* "-b", "--minbytes", "SIZE"; "" where there is none */
    char *meaning;
} HelpOption;

/* Of one command, or of the program. */
typedef struct {
    char *name, *usage, *summary, *examples;
    GArray *options;     /* HelpOption */
    GPtrArray *commands; /* Help */
} Help;

Help *help_read(const char *program, GError **error);
void help_free(Help *help);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Help, help_free)

static inline const HelpOption *help_option(const Help *help, guint index)
{
    return &g_array_index(help->options, HelpOption, index);
}
