/* Slurm's hostlists: "tux[0-3,12],login1". Leading zeros fix a number's width, and several
 * brackets in one name multiply. */
#pragma once

#include <glib.h>

/* Appends newly allocated names to `names`, which may hold RY_MAX_GPUS in all. */
gboolean ry_hostlist_expand(const char *list, GPtrArray *names, GError **error);

/* Checks a list, and adds to `total` the names that it stands for without making them. */
gboolean ry_hostlist_count(const char *list, double *total, GError **error);

/* As strcmp, but node9 comes before node10. */
int ry_hostlist_compare(const char *a, const char *b);

/* The inverse of expanding, keeping the order of the names. */
char *ry_hostlist_compress(const char *const *names, guint count);

/* The number that ends `name`, or RY_NONE. */
guint ry_hostlist_number(const char *name);
