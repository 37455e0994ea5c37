#include "hardware/kernel.h"

#include <math.h>

/* Share of peak bandwidth at which a tuned GEMM streams its operands. */
#define GEMM_MEMORY_EFFICIENCY 0.85
#define QUERY_BLOCK 128
#define USUAL_HEAD_WIDTH 256
/* An Ampere SM does 2,048 FLOPs and 16 exponentials in a clock. */
#define AMPERE_SOFTMAX_WIDTH 64

/* A library picks whichever tile is fastest. Smaller ones fill the SMs better but load more
 * operands for each FLOP. */
static const struct {
    double m, n;
} TILES[] = {{256, 128}, {128, 256}, {128, 128}, {128, 64}, {64, 128}, {64, 64}};

static const double OPERAND_BYTES[] = {
    [RY_BF16] = 2, [RY_FP16] = 2, [RY_FP8] = 1, [RY_FP32] = 4, [RY_FP4] = 0.5};

double ry_gemm_flops(RyGemm gemm)
{
    return 2 * gemm.batch * gemm.m * gemm.n * gemm.k;
}

double ry_gemm_bytes(RyGemm gemm)
{
    return gemm.batch * ((gemm.m + gemm.n) * gemm.k * OPERAND_BYTES[gemm.precision] +
                         gemm.m * gemm.n * gemm.output_bytes);
}

gboolean ry_gemm_is_aligned(double width, double value_bytes)
{
    return fmod(ceil(width) * value_bytes, RY_GEMM_ALIGNMENT) == 0;
}

/* FP4 has no benchmark, so it takes FP8's efficiency, and the same time for a tile's ends. */
static RyCurve curve_of(const RyGpu *gpu, RyPrecision precision)
{
    if (precision == RY_FP4)
        return (RyCurve){gpu->fp8_gemm.efficiency, gpu->fp8_gemm.ramp * gpu->fp4 / gpu->fp8};
    return precision == RY_FP8 ? gpu->fp8_gemm : gpu->gemm;
}

double ry_kernel_gemm(const RyGpu *gpu, RyGemm gemm)
{
    RyCurve curve = curve_of(gpu, gemm.precision);
    double rate = ry_gpu_peak(gpu, gemm.precision) * curve.efficiency;
    double depth = gemm.k + curve.ramp;

    double math_s = INFINITY;
    for (gsize i = 0; i < G_N_ELEMENTS(TILES); i++) {
        double waves =
            gemm.batch * ceil(gemm.m / TILES[i].m) * ceil(gemm.n / TILES[i].n) / gpu->sms;
        waves += gpu->gemm_wave * (ceil(waves) - waves);
        double loads = (1 / TILES[i].m + 1 / TILES[i].n) / (1 / TILES[0].m + 1 / TILES[0].n);
        double wave_flops = gpu->sms * 2 * TILES[i].m * TILES[i].n * depth;
        math_s = fmin(math_s, waves * wave_flops * (1 + gpu->gemm_small_tile * (loads - 1)) / rate);
    }
    double memory_s = ry_gemm_bytes(gemm) / (gpu->memory_bandwidth * GEMM_MEMORY_EFFICIENCY);
    return gpu->kernel_latency_s + fmax(math_s, memory_s);
}

/* A score's products and its exponential run on different units and partly overlap, so narrow heads
 * leave the tensor cores waiting. The curves' efficiencies are those of the usual head. */
static double width_with_softmax(const RyGpu *gpu, RyAttention attention)
{
    double softmax = attention.is_ampere ? AMPERE_SOFTMAX_WIDTH : gpu->attention_softmax;
    return USUAL_HEAD_WIDTH * hypot(attention.head_width, softmax) /
           hypot(USUAL_HEAD_WIDTH, softmax);
}

double ry_kernel_attention(const RyGpu *gpu, RyAttention attention)
{
    RyCurve curve = attention.is_ampere ? gpu->ampere_attention : gpu->attention;
    /* An SM takes a block of queries through all its keys. Causal blocks differ in length, so some
     * SMs idle at the end, and none finishes before the longest block does. */
    double key_s = 2 * QUERY_BLOCK * width_with_softmax(gpu, attention) /
                   (gpu->bf16 * curve.efficiency / gpu->sms);
    double blocks = attention.heads * ceil(attention.queries / QUERY_BLOCK);
    double keys = blocks / gpu->sms * (attention.mean_keys + curve.ramp) +
                  gpu->attention_tail * attention.most_keys;
    return gpu->kernel_latency_s + key_s * fmax(keys, attention.most_keys + curve.ramp);
}

/* A kernel reads what the one before it has just written, and the end of that is still in the
 * cache. Every byte passes through an SM, and on newer GPUs that limit counts for more, since
 * memory has grown faster than SMs have. */
double ry_kernel_stream(const RyGpu *gpu, double bytes, RyStreaming streaming)
{
    double uncached = fdim(bytes, streaming.cache_share * gpu->cache_bytes);
    return gpu->kernel_latency_s +
           hypot(uncached / (gpu->memory_bandwidth * streaming.memory_efficiency),
                 bytes / (gpu->sms * streaming.sm_bandwidth));
}

/* An FP4 FLOP is taken to need half the energy of an FP8 one. */
double ry_kernel_gemm_power(const RyGpu *gpu, RyPrecision precision)
{
    if (precision == RY_FP4)
        return gpu->fp8_power * gpu->fp4 / (2 * gpu->fp8);
    return precision == RY_FP8 ? gpu->fp8_power : 1;
}

/* With power to spare the clock is the benchmark's, and with far too little it is in proportion to
 * the power. A cubic norm joins the two, through the GPU's sustained clock at its rated power. */
double ry_kernel_clock(const RyGpu *gpu, double power)
{
    double top = fmax(gpu->sustained_clock, 1);
    double excess = pow(top / gpu->sustained_clock, 3) - 1;
    return top / cbrt(1 + excess * pow(power / gpu->power_share, 3));
}
