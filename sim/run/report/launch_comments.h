/* Comments in the launch scripts that --emit writes, for any framework. */
#pragma once

#include "run/job.h"

/* Appends a comment of one line, whatever the arguments hold. */
void ry_launch_comment(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends one on memory if the job does not fit, and then one for each of `caveats`, which may be
 * NULL. */
void ry_launch_warnings(const RyJob *job, const GPtrArray *caveats, GString *out);
