/* Writes a file whole or not at all: the old one stays until the new one is complete. */
#pragma once

#include <glib.h>

gboolean ry_output_write(const char *path, const GString *content, GError **error);
