/* Each writes what replaces the line "@GENERATED@" in the template of an installed file. */
#pragma once

#include "help.h"

void write_manpage(const Help *program, GString *out);
void write_completion(const Help *program, GString *out);
void write_schema(const Help *program, GString *out);
