/* Peak allocated memory on the fullest GPU of a pipeline rank, in bytes. */
#pragma once

#include "workload/work.h"

typedef struct {
    double weights, gradients, optimizer;
    double activations; /* at the worst moment of the rank's order of passes */
    double other;       /* what a running block needs, weight copies and gather buffers */
    double peak;
} RyMemory;

RyMemory ry_memory_of_rank(const RyWork *work, guint rank);

/* The most over all ranks. */
double ry_memory_peak(const RyWork *work);

/* The GPU's memory less plan.headroom. */
double ry_memory_budget(const RyScenario *settings);
