/* Reads users' files. Whatever encoding and line ends a file was saved with, the result is UTF-8
 * with "\n" and no byte-order mark, so no parser deals with them. */
#pragma once

#include <glib.h>

/* Gzipped files are unpacked. */
char *ry_input_read(const char *path, GError **error);

/* The same for what a job wrote, perhaps while it died: gzip data may end early, which sets
 * `is_cut`, and bytes that are not text are replaced. */
char *ry_input_read_log(const char *path, gboolean *is_cut, GError **error);

/* As ry_input_read, for unpacked bytes in memory; `name` is for messages. */
char *ry_input_decode(const char *name, const char *bytes, gsize size, GError **error);

/* A copy of `text` without white space at either end, no-break spaces included. Bytes that are not
 * UTF-8 are replaced. */
char *ry_input_trim(const char *text);

/* Whether what was typed is this word, in any case and with any space around it. */
gboolean ry_input_says(const char *typed, const char *word);

/* The line of `text` that `at` points into, counting from 1. */
guint ry_input_line_at(const char *text, const char *at);
