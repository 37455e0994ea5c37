/* What nccl-tests calls each collective, and how it counts its bytes. */
#pragma once

#include <glib.h>

#include "step/message.h"

/* Takes nccl-tests' names, with or without "_perf", underscores or hyphens. */
gboolean ry_nccl_tests_find_operation(const char *name, RyOperation *operation, GError **error);

/* Whether the size is divided among the ranks. */
gboolean ry_nccl_tests_divides(RyOperation operation);

/* busbw over algbw. */
double ry_nccl_tests_bus_factor(RyOperation operation, guint ranks);
