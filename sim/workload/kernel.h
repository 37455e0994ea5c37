/* How long one kernel takes on the scenario's GPU, in seconds, at the clocks of a short benchmark.
 * Each curve's constants are settings of the gpu element, fitted to published kernel timings. */
#pragma once

#include "workload/model.h"

/* `batch` products of an m x k by a k x n matrix. */
typedef struct {
    double m, n, k, batch;
    RyPrecision precision;
    double output_bytes; /* moved for each element of the result */
} RyGemm;

/* The larger of the tensor cores' time, tile by tile and wave by wave, and the memory's. */
double ry_kernel_gemm(const RyScenario *gpu, RyGemm gemm);

typedef struct {
    double heads;                /* over all sequences */
    double queries;              /* in each head */
    double mean_keys, most_keys; /* that a query sees */
    double head_width;           /* of a key and a value together */
    gboolean is_ampere;          /* a kernel that uses nothing newer */
} RyAttention;

/* The forward pass of a fused kernel. */
double ry_kernel_attention(const RyScenario *gpu, RyAttention attention);

/* The backward pass recomputes the scores and then does four products, against the forward's two.
 */
#define RY_ATTENTION_BACKWARD_FLOPS 2.5

/* A kernel that only streams through memory. */
double ry_kernel_stream(const RyScenario *gpu, double bytes);
