/* The mode of a sample. */
#pragma once

#include <glib.h>

/* The value that occurs most often among doubles, and the largest of several; 0 if there is none.
 * Sorts `values`. */
double ry_commonest(GArray *values);
