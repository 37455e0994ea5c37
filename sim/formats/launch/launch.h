/* The arguments that a training program is started with, and where a file gives them. */
#pragma once

#include "formats/importer.h"
#include "formats/launch/arguments.h"

typedef struct {
    const RyImport *import;
    GHashTable *arguments; /* by name; the launcher's GPU count is among them, as world-size */
    gboolean is_listing;   /* it has defaults too, and switches that are off */
    char *command;         /* as a script expands it, or NULL */
    char *inputs;          /* the text of files that the script wrote for that command, or NULL */
} RyLaunch;

/* An empty listing, for arguments that are found by other means. */
RyLaunch ry_launch_listing(const RyImport *import);

/* As ry_arguments_add and ry_arguments_find. */
void ry_launch_add(RyLaunch *launch, const char *name, const char *value, guint line);
const RyArgument *ry_launch_find(const RyLaunch *launch, const char *names);

void ry_launch_clear(RyLaunch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyLaunch, ry_launch_clear)

/* "file:line" of its first mention, or the file alone. `argument` may be NULL. */
char *ry_launch_origin(const RyLaunch *launch, const RyArgument *argument);
