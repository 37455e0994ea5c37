/* A block is one GPU's share of a unit of the model, such as a layer, for one microbatch: its
 * forward and backward scripts, its weights and the memory it keeps.
 *
 * It is written as the model reads, operator by operator. Each operator adds to the end of the
 * forward script and the start of the backward one, and waits for all that it posts. */
#pragma once

#include "hardware/kernel.h"
#include "plan/schedule.h"
#include "step/script.h"
#include "workload/model.h"
#include "workload/platform.h"

/* Elements of weights. */
typedef struct {
    double all[RY_PARTS];
    double matrices[RY_PARTS];  /* of the layers' linear layers, which Muon would update */
    double quantized[RY_PARTS]; /* those of them whose GEMMs are */
    double replicated;          /* dense ones whose gradients each tensor rank has only a part of */
} RyWeights;

/* What an optimizer that updates whole matrices does for some. */
typedef struct {
    double seconds[RY_PARTS], longest_s;
    double gathered[RY_PARTS]; /* elements, from the ranks that split a matrix */
} RyUpdate;

/* Where Megatron builds a matrix among its layer's, if not where it runs. */
typedef enum { RY_BUILT_FIRST = -1, RY_BUILT_IN_TURN, RY_BUILT_LAST } RyBuildOrder;

/* Like matrices that it updates, as they are on this GPU. */
typedef struct {
    RyPart part;
    RyBuildOrder built;
    double count, inputs, outputs;
} RyMatrices;

/* A matrix that the fastest GEMM kernels cannot take. */
typedef struct {
    const char *name; /* of its operator; NULL if there is none */
    double width;     /* on one GPU */
} RyUnaligned;

typedef struct {
    const RyModel *model;
    const RyPlan *plan;
    const RyPlatform *platform;
    const RyStack *stack;
    double speed;       /* of the job's slowest GPU, which sets the pace of all */
    double expert_room; /* rows that the fullest rank keeps for its experts, over the even share */
    double host_speed;  /* at launching, outside a graph */
    guint id;           /* its place among the work's blocks */
    guint role;         /* what its kind of workload knows it by, to use it again */
    const RyQuantization *format; /* of its layers' GEMMs; NULL unless they are quantized */
    RyScript forward, backward;
    RyWeights weights;
    RyUpdate update;
    GArray *matrices; /* RyMatrices, in the order that they are built; or NULL */
    RyUnaligned unaligned;
    double saved[RY_PARTS]; /* bytes kept from forward to backward */
    double working_bytes;   /* alive only while its backward pass runs */
    RyPool pool;            /* of both */
    gboolean is_layer, has_chunked_loss;
    gboolean is_root; /* an end of the model, which FSDP keeps gathered between passes */

    /* While it is being written. */
    const char *name;                      /* of the operator */
    gboolean is_graphed;                   /* a CUDA graph launches the operator */
    struct RyRecomputation *recomputation; /* NULL unless it is a layer that recomputes */
} RyBlock;

void ry_block_free(RyBlock *block);

/* As ry_script_memory, in the block's pool. */
void ry_block_memory(const RyBlock *block, RyScript *script, RyActionKind kind, RyMemoryUse use,
                     double bytes);

/* Adds to `script` what the block does in a pass. It works first in `idle_bytes` that the rank
 * holds anyway. */
void ry_block_copy_pass(const RyBlock *block, RyPassKind kind, double idle_bytes, RyScript *script);

/* For one microbatch, on the GPU whose experts get the most tokens. */
static inline double ry_block_saved_bytes(const RyBlock *block)
{
    return block->saved[RY_DENSE] + block->expert_room * block->saved[RY_EXPERTS];
}

void ry_weights_add(RyWeights *sum, const RyWeights *more);

static inline double ry_weights_count(const RyWeights *weights)
{
    return weights->all[RY_DENSE] + weights->all[RY_EXPERTS];
}

static inline void ry_block_begin_operator(RyBlock *block, const char *name)
{
    block->name = name;
    block->backward.cursor = 0;
}

/* Tokens of a microbatch on this context rank, and those of them that sequence parallelism leaves
 * on this tensor rank. */
double ry_block_tokens(const RyBlock *block);
double ry_block_own_tokens(const RyBlock *block);

/* Of the residual stream of all those tokens, and of the rank's own. */
double ry_block_stream_bytes(const RyBlock *block);
double ry_block_own_stream_bytes(const RyBlock *block);

void ry_block_save(RyBlock *block, double bytes);

/* Kernels, at the speed of a long run on this stack. */
RyKernel ry_block_gemm(const RyBlock *block, RyGemm gemm);
RyKernel ry_block_streaming(const RyBlock *block, double bytes);

/* One that does small products on chip, at fused attention's share of the peak, or takes as long as
 * its bytes do. */
RyKernel ry_block_fused(const RyBlock *block, double flops, double bytes);

/* So many times the kernel's work. */
RyKernel ry_kernel_times(RyKernel kernel, double factor);

/* Adds a kernel of the current operator, which takes so many launches. */
void ry_block_launch(const RyBlock *block, RyScript *script, RyKernel kernel, double launches);
void ry_block_stream(const RyBlock *block, RyScript *script, double bytes);

/* Adds what a blocking collective costs the host beyond its launch. */
void ry_block_hand_off(const RyBlock *block, RyScript *script);

/* Adds a blocking collective with its launch. */
void ry_block_collective(const RyBlock *block, RyScript *script, RySlot slot, RyMessage message);

/* Operators. Traffic is in values read and written for each element. The second is for arithmetic
 * that eager PyTorch runs as several kernels. */
void ry_block_elementwise(RyBlock *block, const char *name, double elements, double forward_traffic,
                          double backward_traffic);
void ry_block_fusible(RyBlock *block, const char *name, double elements, double forward_traffic,
                      double backward_traffic);
void ry_block_norm(RyBlock *block, double rows, double width);
void ry_block_residual(RyBlock *block);
void ry_block_weights(RyBlock *block, double elements, gboolean replicated);

/* A blocking collective, and its mirror image in the backward pass. */
void ry_block_exchange(RyBlock *block, RySlot slot, RyOperation forward, RyOperation backward,
                       double bytes);

/* Every tensor rank needs all of a tensor of so many bytes, and has a part of its gradient. */
void ry_block_share(RyBlock *block, double bytes);
