/* Makes a job's groups: finds their members, and lays out each message that they send. */
#pragma once

#include "compile/job_input.h"

/* The job's ranks must be the last in `system`. `ranks` has the rank of each index. */
gboolean ry_wire_job(RySystem *system, RyNetwork *network, RyJobInput *job, const guint *ranks,
                     GError **error);
