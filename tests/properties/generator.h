/* Small random scenarios that are legal by construction. A seed always gives the same one. */
#pragma once

#include <glib.h>

typedef enum { ONE_F_ONE_B, GPIPE, INTERLEAVED, ZB_H1, ZB_H2, ZB_V, DUALPIPE, SCHEDULES } Schedule;
typedef enum { ALLTOALL, ALLGATHER, DEEPEP, DISPATCHERS } Dispatcher;
typedef enum { KEEP_ALL, SELECTIVE, FULL, RECOMPUTES } Recompute;

/* What was drawn, so that expected values need nothing from the library. */
typedef struct {
    GString *settings;

    guint tp, cp, pp, dp, ep, etp, chunks, micro_batch, microbatches, zero, shards;
    Schedule schedule;
    Dispatcher dispatcher;
    Recompute recompute;
    gboolean sequence_parallel, cp_alltoall, server, scatter_gather;

    gboolean timed;
    double activation, gradients; /* bytes, of timed stages */

    guint layers, mtp_layers, hidden, ffn, heads, kv_heads, head_dim, vocab, positions, seq;
    guint experts, top_k, expert_ffn, shared_ffn, dense_layers;
    guint q_rank, kv_rank, rope_dim;
    gboolean gated, tied;
    double skew, capacity;
    double value_bytes, gradient_bytes;

    guint domain; /* GPUs that NVLink joins */
    guint nic_gbps;
} Draw;

/* A dense model under tp, pp and dp, with any profile, routing and faults. */
Draw draw_dense(guint32 seed);

/* Any workload under any plan, with rings and direct routes so that its bytes have closed forms. */
Draw draw_any(guint32 seed);

void draw_clear(Draw *draw);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draw, draw_clear)

static inline guint draw_gpus(const Draw *draw)
{
    return draw->tp * draw->cp * draw->pp * draw->dp;
}
