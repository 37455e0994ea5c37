/* Finds, among all that a script would run, the command that starts a program. */
#pragma once

#include "formats/launch/launch.h"

typedef struct {
    const char *name;
    guint (*relevance)(const char *command); /* 0 if the command does not start it */
    const char *expected;                    /* follows "flags, such as" in a refusal */
} RyLaunchProgram;

gboolean ry_launch_read_script(RyLaunch *launch, const RyLaunchProgram *program, RyImport *import,
                               GError **error);

/* Whether there is a --, or the long dash that a web page makes of one. */
gboolean ry_script_has_flags(const char *text);

/* Adds the user's variables to a table that owns its names and values. */
gboolean ry_script_variables(GHashTable *variables, const RyImport *import, GError **error);
