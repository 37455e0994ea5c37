/* One pipeline rank's part of a step, being written: what the pipeline and the sharding add to. */
#pragma once

#include "step/step.h"
#include "workload/work.h"

/* A pass being written, block by block in order. */
typedef struct {
    const RyChunkWork *chunk;
    RyPassKind kind;
    guint layers; /* written so far, if the chunk offloads */
    guint moved;  /* layers whose activations have left the GPU, or set out for it */
} RyWrittenPass;

typedef struct {
    RyStep *step;
    const RyWork *work;
    const RyRankWork *rank;
    guint rank_index;
    RyScript *script; /* the rank's own, or that of the pass being written */
    const RySegment *(*blocks)[RY_PASS_KINDS]; /* by a block's id; NULL until first needed */
    GArray *under_way; /* guint, by channel: posted and not yet waited for */
    RyWrittenPass pass;
} RyWriter;

/* For transfers that outlast the pass that posts them. A lane's are waited for in order. */
void ry_writer_post(RyWriter *writer, RySlot slot, guint lane, RyMessage message);
void ry_writer_wait(RyWriter *writer, RySlot slot, guint lane);
