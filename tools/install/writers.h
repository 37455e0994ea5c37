/* Each writes what replaces the line "@GENERATED@" in the template of an installed file. */
#pragma once

#include <glib.h>

void write_manpage(GString *out);
void write_completion(GString *out);
void write_schema(GString *out);
void write_python(GString *out);
