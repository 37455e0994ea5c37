/* What a diagnosis makes of its logs: ry_diagnosis_add_log, and before it its parts, which need the
 * diagnosis to have its log and steady step. */
#pragma once

#include "diagnose/diagnosis.h"

/* Adds notes on what the logs lack, and on what was made of their flaws. */
void ry_log_notes_add(RyDiagnosis *diagnosis, const RyAudit *audit);

/* From Megatron's timers: `data-loading`, and `slow-gpu` or `uneven-stages`. */
gboolean ry_timer_causes_add(RyDiagnosis *diagnosis, GError **error);

/* From NCCL's lines and the rank map: slow transports, and tensor groups off NVLink. */
gboolean ry_transport_causes_add(RyDiagnosis *diagnosis, const RyAudit *audit, GError **error);

/* Takes the measured step from the log, which no profiler has slowed, and adds the causes that it
 * shows. Those whose size is only assumed share what the causes so far leave of the gap. */
gboolean ry_diagnosis_add_log(RyDiagnosis *diagnosis, const RyJobLog *log, GError **error);
