#include "workload/kernel.h"

#include <math.h>

/* Share of peak bandwidth at which a tuned GEMM streams its operands. */
#define GEMM_MEMORY_EFFICIENCY 0.85
#define QUERY_BLOCK 128

/* A library picks whichever tile is fastest. Smaller ones fill the SMs better but load more
 * operands for each FLOP. */
static const struct {
    double m, n;
} TILES[] = {{256, 128}, {128, 256}, {128, 128}, {128, 64}, {64, 128}, {64, 64}};

double ry_kernel_gemm(const RyScenario *gpu, RyGemm gemm)
{
    gboolean fp8 = gemm.precision == RY_FP8;
    gboolean fp32 = gemm.precision == RY_FP32;
    double rate = ry_number(gpu, fp8    ? RY_GPU_FP8
                                 : fp32 ? RY_GPU_FP32
                                        : RY_GPU_BF16) *
                  ry_number(gpu, fp8 ? RY_GPU_FP8_EFFICIENCY : RY_GPU_GEMM_EFFICIENCY);
    double depth = gemm.k + ry_number(gpu, fp8 ? RY_GPU_FP8_RAMP : RY_GPU_GEMM_RAMP);
    double sms = ry_number(gpu, RY_GPU_SMS);
    double lost_share = ry_number(gpu, RY_GPU_GEMM_WAVE);
    double small_tile = ry_number(gpu, RY_GPU_GEMM_SMALL_TILE);

    double math_s = INFINITY;
    for (gsize i = 0; i < G_N_ELEMENTS(TILES); i++) {
        double waves = gemm.batch * ceil(gemm.m / TILES[i].m) * ceil(gemm.n / TILES[i].n) / sms;
        waves += lost_share * (ceil(waves) - waves);
        double loads = (1 / TILES[i].m + 1 / TILES[i].n) / (1 / TILES[0].m + 1 / TILES[0].n);
        double wave_flops = sms * 2 * TILES[i].m * TILES[i].n * depth;
        math_s = fmin(math_s, waves * wave_flops * (1 + small_tile * (loads - 1)) / rate);
    }
    double input_bytes = fp8 ? 1 : fp32 ? 4 : 2;
    double bytes = gemm.batch *
                   ((gemm.m + gemm.n) * gemm.k * input_bytes + gemm.m * gemm.n * gemm.output_bytes);
    double memory_s = bytes / (ry_number(gpu, RY_GPU_MEMORY_BANDWIDTH) * GEMM_MEMORY_EFFICIENCY);
    return ry_number(gpu, RY_GPU_KERNEL_LATENCY) + fmax(math_s, memory_s);
}

double ry_kernel_attention(const RyScenario *gpu, RyAttention attention)
{
    double sms = ry_number(gpu, RY_GPU_SMS);
    double efficiency = ry_number(gpu, attention.is_ampere ? RY_GPU_AMPERE_ATTENTION_EFFICIENCY
                                                           : RY_GPU_ATTENTION_EFFICIENCY);
    double ramp =
        ry_number(gpu, attention.is_ampere ? RY_GPU_AMPERE_ATTENTION_RAMP : RY_GPU_ATTENTION_RAMP);
    /* An SM takes a block of queries through all its keys. Causal blocks differ in length, so some
     * SMs idle at the end, and none finishes before the longest block does. */
    double key_s =
        2 * QUERY_BLOCK * attention.head_width / (ry_number(gpu, RY_GPU_BF16) * efficiency / sms);
    double blocks = attention.heads * ceil(attention.queries / QUERY_BLOCK);
    double keys = blocks / sms * (attention.mean_keys + ramp) +
                  ry_number(gpu, RY_GPU_ATTENTION_TAIL) * attention.most_keys;
    return ry_number(gpu, RY_GPU_KERNEL_LATENCY) + key_s * fmax(keys, attention.most_keys + ramp);
}

double ry_kernel_stream(const RyScenario *gpu, double bytes)
{
    double bandwidth =
        ry_number(gpu, RY_GPU_MEMORY_BANDWIDTH) * ry_number(gpu, RY_SOFTWARE_MEMORY_EFFICIENCY);
    return ry_number(gpu, RY_GPU_KERNEL_LATENCY) + bytes / bandwidth;
}
