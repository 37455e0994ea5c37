/* The cluster that a table of nccl-tests is judged against. */
#pragma once

#include "calibrate/evidence.h"
#include "formats/nccl/tests.h"

/* The cluster `given`, sized for a test. The log supplies the GPU and node size that it lacks,
 * and is refused if its GPU is needed and is not bundled. */
RyScenario *ry_nccl_test_scenario_new(const RyNcclTable *table, const RyScenario *given,
                                      const char *origin, GError **error);

/* The bus bandwidth of a measurement that is a row of the table, in bytes/s. */
double ry_nccl_test_busbw(const RyMeasurement *measurement, const RyNcclTable *table);

/* Refuses a row from PCIe cards that is faster than PCIe, which no constant should absorb. */
gboolean ry_nccl_test_check_links(const RyMeasurement *measurement, const RyNcclTable *table,
                                  GError **error);

/* Adds a line for whatever is assumed of the GPU in the log `name`. */
void ry_nccl_test_note_gpu(const RyNcclTable *table, const RyScenario *given, const char *name,
                           GString *notes);
