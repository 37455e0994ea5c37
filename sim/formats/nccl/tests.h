/* The output of nccl-tests, as people paste it: any release since 2017, with launchers' prefixes
 * and NCCL's own messages mixed in, and perhaps without its header. */
#pragma once

#include "formats/nccl/operations.h"
#include "plan/groups.h"

typedef struct {
    double bytes, time_s; /* out of place */
    guint line;
} RyNcclRow;

typedef struct {
    RyOperation operation;
    guint ranks;
    guint ranks_per_node; /* 0 if the log does not say */
    guint groups;         /* that ran at once, each of `ranks` */
    char *device;         /* as the driver names it, or NULL */
    GArray *rows;         /* RyNcclRow */
} RyNcclTable;

/* Whether the text has any row of such a table. */
gboolean ry_nccl_tests_recognise(const char *text);

/* RyNcclTable, one for each test in the log. Where the log does not name a test, it is worked out
 * from its columns; `operation` (RY_OPERATIONS for none) and `ranks` (0 for none) settle what is
 * still in doubt. A table of any other test is left out. `notes`, which may be NULL, gains a line
 * for whatever is not read. */
GArray *ry_nccl_tests_parse(const char *name, const char *text, RyOperation operation, guint ranks,
                            GString *notes, GError **error);
