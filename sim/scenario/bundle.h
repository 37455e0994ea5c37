/* The files that are compiled into the program, so that it runs from any folder. */
#pragma once

#include <glib.h>

typedef enum {
    RY_BUNDLE_GPUS,
    RY_BUNDLE_TOPOLOGIES,
    RY_BUNDLE_WORKLOADS,
    RY_BUNDLE_PROFILES,
    RY_BUNDLE_SCENARIOS,
    RY_BUNDLE_KINDS,
} RyBundleKind;

/* Sorted. */
GStrv ry_bundle_names(RyBundleKind kind);

/* Where such files are in the source tree, such as "topologies/gpus". */
const char *ry_bundle_folder(RyBundleKind kind);

/* The XML of a bundled name, in any case, or NULL. It lasts as long as the program. */
const char *ry_bundle_find(RyBundleKind kind, const char *name);

/* Any bundled file by its path in the source tree, or NULL. */
const char *ry_bundle_file(const char *path);

/* The same if there is no real file at the path, so that the manual's paths work from any folder.
 */
const char *ry_bundle_stand_in(const char *path);

/* As ry_input_read, or else the stand-in. */
char *ry_bundle_read(const char *path, GError **error);
