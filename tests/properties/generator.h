/* Small random scenarios that are legal by construction. A seed always gives the same one. */
#pragma once

#include <glib.h>

typedef enum {
    ONE_F_ONE_B,
    GPIPE,
    INTERLEAVED,
    ZB_H1,
    ZB_H2,
    ZB_V,
    DUALPIPE,
    DUALPIPE_V,
    SCHEDULES
} Schedule;
typedef enum { ALLTOALL, ALLGATHER, DEEPEP, HYBRIDEP, DISPATCHERS } Dispatcher;
typedef enum { CP_RING, CP_ALLTOALL, CP_ALLGATHER, CP_EXCHANGES } CpExchange;
typedef enum { KEEP_ALL, SELECTIVE, FULL, BY_MODULE, PER_OP, RECOMPUTES } Recompute;
typedef enum {
    CORE_ATTN,
    LAYERNORM,
    MLP,
    MOE,
    MOE_ACT,
    MLA_UP_PROJ,
    SHARED_EXPERTS,
    MODULES
} Module;
typedef enum { UNQUANTIZED, FP8_TENSOR, FP8_BLOCK, FP8_MX, FP4, FORMATS } Format;

/* What was drawn, so that expected values need nothing from the library. */
typedef struct {
    GString *settings;

    guint tp, cp, pp, dp, ep, etp, chunks, micro_batch, microbatches, zero, shards;
    Schedule schedule;
    Dispatcher dispatcher;
    Recompute recompute;
    guint modules; /* a bit for each Module that is repeated */
    CpExchange cp_exchange;
    guint offload_layers;
    gboolean sequence_parallel, server, offloads_optimizer;

    /* Of the stack. */
    gboolean scatter_gather, regathers, stops_early, graphs_layers;
    gboolean scatters_gradients, defers_reduction, fp32_shards, repeats_kv;
    gboolean quantizes_gathers, regathers_kv, narrows_reductions, sums_late, shards_pipeline,
        keeps_remainders;
    gboolean pads_shards, gathers_early;
    gboolean compiles, fuses_by_compiling;
    guint loss_chunks;

    gboolean timed;
    double activation, gradients; /* bytes, of timed stages */

    guint layers, mtp_layers, hidden, ffn, heads, kv_heads, head_dim, vocab, positions, seq;
    guint experts, top_k, expert_ffn, shared_ffn, dense_layers;
    guint q_rank, kv_rank, rope_dim;
    gboolean gated, tied;
    double skew, capacity;
    double value_bytes, gradient_bytes, moment_bytes;
    gboolean updates_narrowly, keeps_collectives;
    Format format;
    gboolean is_bf16, quantized_weights, muon, blackwell;

    guint node_gpus;
    guint domain;          /* GPUs that NVLink joins */
    guint short_rack_gpus; /* of the first rack; 0 if it is full */
    guint nic_gbps;
} Draw;

/* A dense model under tp, pp and dp, with any profile, routing and faults. */
Draw draw_dense(guint32 seed);

/* Any workload under any plan, with rings and direct routes so that its bytes have closed forms. */
Draw draw_any(guint32 seed);

/* Any plan for a random pattern of every kind of layer. Its bytes have no closed forms. */
Draw draw_hybrid(guint32 seed);

void draw_clear(Draw *draw);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draw, draw_clear)

static inline gboolean draw_is_v(const Draw *draw)
{
    return draw->schedule == ZB_V || draw->schedule == DUALPIPE_V;
}

static inline guint draw_gpus(const Draw *draw)
{
    return draw->tp * draw->cp * draw->pp * draw->dp;
}
