/* Help for a user who typed a name that does not exist. Lists are NULL-terminated. */
#pragma once

#include <glib.h>

/* The candidate that `typed` most likely meant, or NULL if none is close. */
const char *ry_names_nearest(const char *typed, const char *const *candidates);

/* "did you mean 'x'?" if a candidate is close, otherwise "expected a, b or c". */
char *ry_names_hint(const char *typed, const char *const *candidates);

/* "a, b or c", cut short when there are many. */
char *ry_names_join(const char *const *names, const char *conjunction);
