/* Memory on the fullest GPU of each stage, found by replaying a step's allocations. */
#pragma once

#include "step/step.h"

typedef struct {
    double bytes[RY_MEMORY_USES]; /* allocated at the moment of each pool's peak */
    double peak;                  /* the sum of the pools' */
    double reserved;              /* by the allocator, which also holds the gaps between */
    double runtime; /* outside the allocator: the CUDA context, and communicators' buffers */
} RyMemory;

extern const char *const RY_MEMORY_NAMES[RY_MEMORY_USES];

/* All that the GPU must have. */
static inline double ry_memory_needed(const RyMemory *memory)
{
    return memory->reserved + memory->runtime;
}

/* One for each stage. */
RyMemory *ry_memory_of_stages(const RyStep *step);

/* The stage that needs the most. */
guint ry_memory_fullest(const RyMemory *stages, guint count);
RyMemory ry_memory_of_step(const RyStep *step);
