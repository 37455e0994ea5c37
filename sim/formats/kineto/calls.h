/* Works out which collective each communicating kernel ran. What a trace says of one is spread over
 * the kernel, the operator that launched it and an annotation, and differs by PyTorch's version. */
#pragma once

#include "formats/kineto/records.h"
#include "recording/trace.h"

typedef struct RyCallLog RyCallLog;

RyCallLog *ry_call_log_new(void);
void ry_call_log_free(RyCallLog *log);

void ry_call_log_add_group(RyCallLog *log, const RyRecord *group);

/* Of record_param_comms or an nccl: annotation. */
void ry_call_log_add_host(RyCallLog *log, const RyRecord *event, RyInterval when, guint32 thread);

/* Returns a number for what the kernel's own args say. */
guint32 ry_call_log_add_kernel(RyCallLog *log, const RyRecord *event);

typedef struct {
    guint32 event;  /* in the trace */
    guint32 clues;  /* from ry_call_log_add_kernel */
    guint32 thread; /* that launched it */
} RyCommunication;

/* Fills in the calls and groups of a trace that has all else. `kernels` are RyCommunication. */
void ry_call_log_resolve(RyCallLog *log, GArray *kernels, RyTrace *trace);
