/* Writes results to files and streams. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Fails if ry_output_write() could not make the file. Nothing is changed. */
gboolean ry_output_check(const char *path, GError **error);

/* Writes a file whole or not at all: the old one stays until the new one is complete. */
gboolean ry_output_write(const char *path, const GString *content, GError **error);

/* Files that belong together. Each is written as a draft beside its place, and none takes its place
 * until all are written. Freeing the set removes the drafts that are left. */
typedef struct RyOutputSet RyOutputSet;

RyOutputSet *ry_output_set_new(void);
gboolean ry_output_set_add(RyOutputSet *set, const char *path, const GString *content,
                           GError **error);
gboolean ry_output_set_commit(RyOutputSet *set, GError **error);
void ry_output_set_free(RyOutputSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyOutputSet, ry_output_set_free)

/* Writes `text` to the stream and flushes that, and empties `text` for what is to follow. */
gboolean ry_output_drain(GString *text, FILE *stream, GError **error);
