/* How long one kernel takes on a GPU, in seconds, at the clocks of a short benchmark. */
#pragma once

#include "hardware/gpu.h"

/* `batch` products of an m x k by a k x n matrix. */
typedef struct {
    double m, n, k, batch;
    RyPrecision precision;
    double output_bytes; /* moved for each element of the result */
} RyGemm;

double ry_gemm_flops(RyGemm gemm);
double ry_gemm_bytes(RyGemm gemm);

/* In bytes. The fastest kernels need each row of a matrix to start at a multiple of this (NVIDIA's
 * Matrix Multiplication Background User's Guide). All the benchmarked GEMMs do. */
#define RY_GEMM_ALIGNMENT 16
gboolean ry_gemm_is_aligned(double width, double value_bytes);

/* The larger of the tensor cores' time, tile by tile and wave by wave, and the memory's. */
double ry_kernel_gemm(const RyGpu *gpu, RyGemm gemm);

typedef struct {
    double heads;                /* over all sequences */
    double queries;              /* in each head */
    double mean_keys, most_keys; /* that a query sees */
    double head_width;           /* of a key and a value together */
    gboolean is_ampere;          /* a kernel that uses nothing newer */
} RyAttention;

/* The forward pass of a fused kernel. */
double ry_kernel_attention(const RyGpu *gpu, RyAttention attention);

/* The backward pass recomputes the scores and then does four products, against the forward's two.
 */
#define RY_ATTENTION_BACKWARD_FLOPS 2.5

/* What a kernel that only streams through memory gets of a GPU. */
typedef struct {
    double memory_efficiency; /* share of the memory's bandwidth */
    double sm_bandwidth;      /* of each SM */
    double cache_share;       /* of the cache, whose bytes need not cross to the memory */
} RyStreaming;

double ry_kernel_stream(const RyGpu *gpu, double bytes, RyStreaming streaming);

/* What a GEMM would draw at the benchmarks' clock, over what a 16-bit one would. */
double ry_kernel_gemm_power(const RyGpu *gpu, RyPrecision precision);

/* The speed of kernels that draw so much, in a long run under the GPU's power limit, over that in a
 * short benchmark. */
double ry_kernel_clock(const RyGpu *gpu, double power);
