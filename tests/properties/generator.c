#include "generator.h"

#include <string.h>

enum { MOST_GPUS = 48 };

#define SET(...) g_string_append_printf(draw->settings, " " __VA_ARGS__)
#define ONE_OF(type, ...) \
    ((type[]){__VA_ARGS__}[below(random, sizeof((type[]){__VA_ARGS__}) / sizeof(type))])
#define COUNT(...) ONE_OF(guint, __VA_ARGS__)
#define WORD(...) ONE_OF(const char *, __VA_ARGS__)

static guint below(GRand *random, guint limit)
{
    return (guint)g_rand_int_range(random, 0, (gint32)limit);
}

static gboolean one_in(GRand *random, guint odds)
{
    return below(random, odds) == 0;
}

static guint divisor_of(GRand *random, guint whole)
{
    guint divisor = 0;
    do
        divisor = 1 + below(random, whole);
    while (whole % divisor != 0);
    return divisor;
}

static const char *flag(gboolean value)
{
    return value ? "true" : "false";
}

/* Sets a flag that is true once in so many draws. */
static gboolean draw_flag(Draw *draw, GRand *random, const char *path, guint odds)
{
    gboolean value = one_in(random, odds);
    SET("%s=%s", path, flag(value));
    return value;
}

static void draw_grid(Draw *draw, GRand *random, gboolean with_context)
{
    do {
        draw->tp = COUNT(1, 1, 2, 2, 3, 4);
        draw->cp = with_context ? COUNT(1, 1, 2, 3) : 1;
        draw->pp = draw->schedule == DUALPIPE ? COUNT(2, 4, 6) : COUNT(1, 2, 2, 3, 4);
        draw->dp = COUNT(1, 2, 2, 3, 4, 6);
    } while (draw_gpus(draw) > MOST_GPUS);
    draw->ep = 1;
    draw->etp = draw->tp;
    draw->micro_batch = COUNT(1, 2);
    SET("plan.gpus=%u plan.tp=%u plan.cp=%u plan.pp=%u plan.micro-batch=%u", draw_gpus(draw),
        draw->tp, draw->cp, draw->pp, draw->micro_batch);
}

static void draw_schedule(Draw *draw, GRand *random)
{
    static const char *const NAMES[] = {"1f1b",  "gpipe", "interleaved", "zb-h1",
                                        "zb-h2", "zb-v",  "dualpipe",    "dualpipe-v"};
    draw->chunks = draw_is_v(draw) ? 2 : 1;
    draw->microbatches = 1 + below(random, 2 * draw->pp + 1);
    if (draw->schedule == DUALPIPE)
        draw->microbatches = 2 * (draw->pp + below(random, 2));
    if (draw->schedule == DUALPIPE_V)
        draw->microbatches = 2 * draw->pp + below(random, 3);
    if (draw->schedule == INTERLEAVED) {
        guint group = draw->pp + COUNT(0, 0, 1);
        draw->chunks = COUNT(2, 2, 3);
        draw->microbatches = group + COUNT(0, draw->pp, group);
        SET("plan.microbatch-group=%u", group);
    }
    SET("plan.schedule=%s plan.chunks=%u plan.microbatches=%u", NAMES[draw->schedule], draw->chunks,
        draw->microbatches);
}

static void draw_sharding(Draw *draw, GRand *random)
{
    draw->server = one_in(random, 8);
    draw->zero = draw->server ? 0 : below(random, 4);
    draw->shards = draw->dp * draw->cp;
    if (draw->zero > 0 && one_in(random, 2)) {
        draw->shards = divisor_of(random, draw->shards);
        SET("plan.shard-size=%u", draw->shards);
    }
    SET("plan.zero=%u plan.gradient-sync=%s", draw->zero,
        draw->server ? "parameter-server" : "allreduce");
    SET("plan.dp-overlap=%s", flag(!one_in(random, 3)));
    SET("plan.bucket-size=%s", WORD("100000", "1MB", "40M"));
}

static void draw_precision(Draw *draw, GRand *random)
{
    static const char *const FORMAT_SETTINGS[] = {[FP8_TENSOR] = "fp8 training.fp8-recipe=tensor",
                                                  [FP8_BLOCK] = "fp8 training.fp8-recipe=block",
                                                  [FP8_MX] = "fp8 training.fp8-recipe=mx",
                                                  [FP4] = "fp4"};
    draw->value_bytes = COUNT(2, 2, 2, 2, 4);
    draw->gradient_bytes = COUNT(4, (guint)draw->value_bytes);
    if (draw->value_bytes == 2 && one_in(random, 2))
        draw->format = FP8_TENSOR + below(random, FORMATS - FP8_TENSOR);
    draw->is_bf16 = !draw->format && draw->value_bytes == 2 && one_in(random, 2);
    SET("training.precision=%s training.gradient-precision=%s",
        draw->format            ? FORMAT_SETTINGS[draw->format]
        : draw->value_bytes > 2 ? "fp32"
        : draw->is_bf16         ? "bf16"
                                : "fp16",
        draw->gradient_bytes > 2 ? "fp32" : "bf16");
    draw->quantized_weights = draw->format && draw_flag(draw, random, "training.fp8-weights", 2);
    draw->blackwell = draw->format >= FP8_MX || one_in(random, 4);
    SET("node.gpu=%s", draw->blackwell ? "b200-sxm" : "h100-sxm");
}

static void draw_timed(Draw *draw, GRand *random)
{
    draw->timed = TRUE;
    draw->activation = COUNT(0, 1000000, 50000000);
    draw->gradients = COUNT(0, 3000000, 20000000);
    SET("stages.forward=1ms stages.backward=%ums stages.activation=%.0fB stages.gradients=%.0fB",
        COUNT(0, 2, 3), draw->activation, draw->gradients);
    SET("stages.optimizer=%ums", COUNT(0, 1));
    if (one_in(random, 2))
        SET("stage[%u].forward=3ms", below(random, draw->pp));
}

/* Layers are dealt at random, which leaves some stages empty. */
static void draw_layers(Draw *draw, GRand *random)
{
    guint stages = draw->pp * draw->chunks;
    draw->layers = MAX(stages, 3) - 2 + below(random, 4);
    if (one_in(random, 3)) {
        draw->layers = 0;
        SET("plan.layout=");
        for (guint stage = 0; stage < stages; stage++) {
            guint count = stage + 1 == stages && draw->layers == 0 ? 1 : COUNT(0, 0, 1, 2);
            draw->layers += count;
            g_string_append_printf(draw->settings, "%s%u", stage > 0 ? "," : "", count);
        }
    }
    SET("model.layers=%u", draw->layers);
}

static void draw_recompute(Draw *draw, GRand *random)
{
    static const char *const NAMES[] = {"none", "selective", "full", "modules", "per-op"};
    static const char *const MODULE_NAMES[] = {"core_attn", "layernorm",   "mlp",           "moe",
                                               "moe_act",   "mla_up_proj", "shared_experts"};
    draw->recompute = below(random, RECOMPUTES);
    SET("plan.recompute=%s", NAMES[draw->recompute]);
    /* Unfused attention is what selective recompute repeats, whatever software.selective says. */
    gboolean is_fused = !one_in(random, 4);
    SET("software.flash-attention=%s software.score-time=0.3ns", is_fused ? "true" : "false");
    if (draw->recompute == SELECTIVE) {
        gboolean is_attention = one_in(random, 2);
        draw->modules =
            is_attention || !is_fused ? 1U << CORE_ATTN : 1U << LAYERNORM | 1U << MOE_ACT;
        SET("software.selective=%s", is_attention ? "attention" : "activations");
    }
    if (draw->recompute != BY_MODULE)
        return;
    draw->modules = 1 + below(random, (1U << MODULES) - 1);
    SET("plan.recompute-modules");
    for (Module module = 0; module < MODULES; module++)
        if (draw->modules >> module & 1)
            g_string_append_printf(draw->settings, "%c%s",
                                   draw->modules % (1U << module) ? '+' : '=',
                                   MODULE_NAMES[module]);
}

/* Some ranks then offload all their layers, and some have none to offload. */
static void draw_offload_and_optimizer(Draw *draw, GRand *random)
{
    draw->offload_layers = COUNT(0, 0, 0, 1, 1, 2, 5);
    draw->muon = one_in(random, 4);
    draw->moment_bytes = COUNT(4, 4, 2);
    draw->offloads_optimizer = !draw->muon && draw_flag(draw, random, "plan.offload-optimizer", 4);
    SET("plan.offload-layers=%u node.host-bandwidth=%uGB/s", draw->offload_layers,
        COUNT(5, 64, 400));
    SET("training.optimizer=%s training.moment-precision=%s", draw->muon ? "muon" : "adam",
        draw->moment_bytes > 2 ? "fp32" : "bf16");
    draw->updates_narrowly =
        draw_flag(draw, random, "software.narrow-updates", 4) && draw->gradient_bytes == 2;
    draw->moment_bytes = draw->updates_narrowly ? 2 : draw->moment_bytes;
}

static void draw_launching(Draw *draw, GRand *random)
{
    const char *graphs = WORD("none", "none", "layers", "step");
    draw->graphs_layers = g_str_equal(graphs, "layers");
    SET("software.cuda-graphs=%s", graphs);
    draw->compiles = draw_flag(draw, random, "software.compile", 2);
    if (one_in(random, 4))
        SET("software.sustained=true gpu.power=%uW", COUNT(300, 500, 700));
}

static void draw_model(Draw *draw, GRand *random, gboolean with_experts)
{
    draw_layers(draw, random);
    draw->hidden = COUNT(256, 1024);
    draw->ffn = COUNT(768, 3072);
    draw->heads = draw->tp * draw->cp * 2;
    draw->kv_heads = COUNT(1, draw->tp, draw->heads);
    draw->head_dim = 64;
    draw->vocab = COUNT(1000, 3072);
    draw->seq = COUNT(576, 2304);
    draw->positions = COUNT(0, 0, draw->seq);
    draw->gated = one_in(random, 2);
    draw->tied = one_in(random, 3);
    SET("model.hidden=%u model.ffn=%u model.heads=%u model.kv-heads=%u model.head-dim=%u",
        draw->hidden, draw->ffn, draw->heads, draw->kv_heads, draw->head_dim);
    SET("model.vocab=%u training.seq=%u model.positions=%u model.mlp=%s model.tied-embeddings=%s",
        draw->vocab, draw->seq, draw->positions, draw->gated ? "gated" : "plain", flag(draw->tied));

    draw->sequence_parallel = draw->tp > 1 && (with_experts || !one_in(random, 3));
    SET("plan.sequence-parallel=%s plan.tp-overlap=%s", flag(draw->sequence_parallel),
        flag(draw->sequence_parallel && one_in(random, 2)));
    draw_offload_and_optimizer(draw, random);
    draw_launching(draw, random);
}

/* What the profiles choose between. */
static void draw_stack(Draw *draw, GRand *random)
{
    draw_flag(draw, random, "software.p2p-overlap", 2);
    draw->scatter_gather = draw_flag(draw, random, "software.scatter-gather", 3);
    draw->regathers = draw_flag(draw, random, "software.tp-backward-overlap", 2);
    draw->stops_early = draw_flag(draw, random, "software.recompute-stops-early", 2);
    draw->scatters_gradients = draw_flag(draw, random, "software.scatter-gradients", 2);
    draw->defers_reduction = draw_flag(draw, random, "software.deferred-reduction", 2);
    draw->fp32_shards = draw_flag(draw, random, "software.fp32-shards", 2);
    draw_flag(draw, random, "software.fused-norms", 2);
    draw_flag(draw, random, "software.fused-router", 2);
    draw->repeats_kv = draw_flag(draw, random, "software.repeat-kv", 3);
    draw_flag(draw, random, "software.fused-experts", 2);
    draw_flag(draw, random, "software.fused-accumulation", 2);
    draw->quantizes_gathers = draw_flag(draw, random, "software.quantized-gathers", 2);
    draw->regathers_kv = draw_flag(draw, random, "software.regather-kv", 2);
    draw->narrows_reductions = draw_flag(draw, random, "software.narrow-reductions", 2);
    draw->shards_pipeline = draw_flag(draw, random, "software.sharded-bf16-pipeline", 2);
    draw->keeps_remainders = draw_flag(draw, random, "software.weight-remainders", 2);
    draw->pads_shards = draw_flag(draw, random, "software.padded-shards", 2);
    draw->gathers_early = draw_flag(draw, random, "software.early-gathers", 2);
    draw_flag(draw, random, "software.kept-logits", 2);
    draw_flag(draw, random, "software.awaited-forwards", 2);
    draw_flag(draw, random, "software.replica-buffers", 2);
    draw->keeps_collectives = one_in(random, 2);
    SET("software.kept-collectives=%s", draw->keeps_collectives ? "always" : "never");
    SET("software.loss-kernel=%s software.in-place-loss=%s software.overlap-buffers=%u",
        WORD("plain", "native", "te", "lean"), WORD("true", "false"), COUNT(0, 12));
    draw_flag(draw, random, "software.flat-gathers", 2);
    draw_flag(draw, random, "software.flat-gradients", 2);
    draw_flag(draw, random, "software.staged-gradients", 2);
    draw_flag(draw, random, "software.async-all-reduce", 2);
    draw_flag(draw, random, "software.front-heavy-stages", 3);
    SET("software.zero-bucket=%u", COUNT(0, 100000));
    draw_flag(draw, random, "software.balanced-stages", 3);
    draw_flag(draw, random, "software.padding-copies", 2);
    draw_flag(draw, random, "software.fixed-expert-buffers", 2);
    draw_flag(draw, random, "software.double-buffer", 2);
    draw_flag(draw, random, "software.copied-buckets", 2);
    draw_flag(draw, random, "software.static-receives", 2);
    draw_flag(draw, random, "software.kept-sends", 2);
    draw_flag(draw, random, "software.shard-copies", 2);
    draw_flag(draw, random, "software.cached-casts", 2);
    draw->sums_late = draw_flag(draw, random, "software.late-replica-sums", 2);
    SET("software.weight-gathers=%s", WORD("ahead", "on-demand", "blocking"));
    draw_flag(draw, random, "software.fused-probs", 2);
    const char *fusion = WORD("always", "compiled", "never");
    draw->fuses_by_compiling = g_str_equal(fusion, "compiled");
    SET("software.fused-elementwise=%s software.eager-passes=2", fusion);
    draw->loss_chunks = COUNT(1, 1, 4);
    SET("software.fused-loss=%s software.loss-chunks=%u", WORD("always", "compiled", "never"),
        draw->loss_chunks);
    if (one_in(random, 2))
        SET("software.launch-time=5us software.collective-sms=16 software.send-sms=4");
    if (one_in(random, 3))
        SET("software.backward-launch=50%% software.host-spread=5%% software.handoff-time=30us "
            "software.sharding-time=200us "
            "software.cache-share=60%%");
    if (one_in(random, 3))
        SET("software.pass-time=100us software.routing-time=50us software.gpu-spread=2%%");
    if (one_in(random, 2))
        SET("software.fragmentation=10%% software.context-memory=1GB "
            "software.communicator-memory=100MB software.peer-memory=50MB");
}

static void draw_variants(Draw *draw, GRand *random)
{
    draw->mtp_layers = COUNT(0, 0, 0, 1, 2);
    draw->cp_exchange = below(random, CP_EXCHANGES);
    SET("model.mtp-layers=%u plan.cp-exchange=%s", draw->mtp_layers,
        (const char *[]){"ring", "alltoall", "allgather"}[draw->cp_exchange]);
    if (one_in(random, 4))
        SET("model.window=128 model.full-attention-every=2");
    if (!one_in(random, 4))
        return;
    draw->q_rank = COUNT(0, 96);
    draw->kv_rank = 48;
    draw->rope_dim = 16;
    SET("mla.q-rank=%u mla.kv-rank=%u mla.rope-dim=%u mla.nope-dim=%u mla.v-dim=%u", draw->q_rank,
        draw->kv_rank, draw->rope_dim, draw->head_dim, draw->head_dim);
}

static void draw_experts(Draw *draw, GRand *random)
{
    static const char *const NAMES[] = {"alltoall", "allgather", "deepep", "hybridep"};
    guint stage_gpus = draw_gpus(draw) / draw->pp;
    do
        draw->etp = COUNT(1, 1, 2, draw->tp);
    while (stage_gpus % draw->etp != 0);
    draw->ep = divisor_of(random, stage_gpus / draw->etp);
    draw->experts = draw->ep * COUNT(1, 2, 4);
    draw->top_k = 1 + below(random, MIN(draw->experts, 3));
    draw->expert_ffn = 384;
    draw->shared_ffn = COUNT(0, 192);
    draw->dense_layers = below(random, MIN(draw->layers, 3));
    draw->dispatcher = below(random, DISPATCHERS);
    SET("plan.ep=%u plan.etp=%u plan.dispatcher=%s", draw->ep, draw->etp, NAMES[draw->dispatcher]);
    SET("moe.experts=%u moe.top-k=%u moe.ffn=%u moe.shared-ffn=%u moe.dense-layers=%u",
        draw->experts, draw->top_k, draw->expert_ffn, draw->shared_ffn, draw->dense_layers);
    if (draw->gated && one_in(random, 3))
        SET("moe.clamp=%d", 7);

    /* Uneven loads would scale Muon's gathers in the experts' own tensor group, like tokens. */
    gboolean gathers_weights = draw->muon && draw->etp > 1 && draw->etp != draw->tp;
    gboolean is_uneven = !gathers_weights && draw->dispatcher < DEEPEP &&
                         draw->experts >= 2 * draw->top_k && one_in(random, 2);
    draw->skew = is_uneven ? 2 : 1;
    draw->capacity = is_uneven ? ONE_OF(double, 0.5, 1.25, 100) : 100;
    SET("moe.skew=%g moe.capacity-factor=%g", draw->skew, draw->capacity);
    if (draw->schedule == INTERLEAVED || (draw->schedule == ONE_F_ONE_B && draw->pp == 1))
        SET("plan.moe-overlap=%s", flag(one_in(random, 2)));
}

static void draw_cluster(Draw *draw, GRand *random)
{
    guint gpus = draw->node_gpus = COUNT(1, 2, 4, 6, 8);
    draw->domain = COUNT(gpus, gpus, gpus, 1, 2 * gpus);
    guint leaf_nodes = COUNT(2, 4);
    draw->nic_gbps = COUNT(25, 400);
    SET("node.gpus=%u nvlink.domain=%u node.nic-bandwidth=%uGbps", gpus, draw->domain,
        draw->nic_gbps);
    SET("fabric.wiring=%s leaf.nodes=%u", WORD("rail", "tor"), leaf_nodes);
    SET("leaf.oversubscription=%u leaf.latency=%uus", COUNT(1, 1, 2, 3), COUNT(0, 2));
    if (one_in(random, 3))
        SET("core.above=spine spine.nodes=%u spine.oversubscription=4", 2 * leaf_nodes);

    const char *axes[] = {"tp", "cp", "ep", "pp", "dp"};
    for (guint i = one_in(random, 2) ? G_N_ELEMENTS(axes) : 0; i > 1; i--) {
        guint other = below(random, i);
        const char *moved = axes[other];
        axes[other] = axes[i - 1];
        axes[i - 1] = moved;
    }
    SET("placement.order=%s-%s-%s-%s-%s", axes[0], axes[1], axes[2], axes[3], axes[4]);
    SET("placement.policy=%s", WORD("packed", "packed", "interleaved", "random", "aligned"));
    if (one_in(random, 5))
        SET("slow-gpu[%u].factor=1.5", below(random, draw_gpus(draw)));
    if (one_in(random, 5))
        SET("slow-nic[%u].factor=3", below(random, draw_gpus(draw)));
}

/* PCIe also carries network traffic, which the closed forms of links' loads do not expect. */
static void draw_links(Draw *draw, GRand *random, gboolean with_pcie)
{
    gboolean spans_nodes = draw->domain > draw->node_gpus;
    SET("nvlink.wiring=%s",
        WORD("switch", "switch", "mesh", with_pcie && !spans_nodes ? "pcie" : "switch"));
    if (spans_nodes && one_in(random, 2)) {
        draw->short_rack_gpus = draw->node_gpus;
        SET("nvlink.racks=1");
    }
    if (one_in(random, 3)) {
        SET("fabric.planes=%u", COUNT(2, 3, 4));
        if (one_in(random, 2))
            SET("%s", WORD("dead-switch.name=plane1", "dead-link.from=node0:0/plane0",
                           "slow-switch[spine0/plane1].factor=3"));
    }
    if (one_in(random, 3)) {
        SET("%s.distance=%ukm", WORD("leaf", "spine", "spine"), COUNT(1, 40));
        if (one_in(random, 2))
            SET("collectives.window=%s", WORD("64kB", "2MB"));
    }
}

static Draw begin(GRand *random, guint32 seed, guint schedules, gboolean with_context)
{
    Draw draw = {.settings = g_string_new(NULL), .schedule = below(random, schedules)};
    g_string_printf(draw.settings, "engine.seed=%u", seed);
    draw_grid(&draw, random, with_context);
    draw_schedule(&draw, random);
    draw_sharding(&draw, random);
    draw_precision(&draw, random);
    draw_cluster(&draw, random);
    return draw;
}

Draw draw_dense(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Draw drawn = begin(random, seed, INTERLEAVED + 1, FALSE);
    Draw *draw = &drawn;
    draw_model(draw, random, FALSE);
    draw_recompute(draw, random);
    if (draw->recompute == FULL && one_in(random, 2))
        SET("plan.recompute-layers=1");
    SET("software.profile=%s", WORD("ideal", "megatron-core", "megatron-2022", "pytorch-fsdp",
                                    "torchtitan", "nanotron", "megatron-deepspeed"));
    if (one_in(random, 2))
        SET("software.release=%u-%02u", COUNT(2022, 2024, 2025, 2026), COUNT(1, 6, 12));
    SET("fabric.routing=%s", WORD("spray", "spray", "ecmp", "flowlet"));
    SET("collectives.algorithm=%s", WORD("auto", "ring", "tree"));
    draw_links(draw, random, TRUE);
    return drawn;
}

Draw draw_any(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Draw drawn = begin(random, seed, SCHEDULES, TRUE);
    Draw *draw = &drawn;
    SET("software.profile=ideal");
    draw_stack(draw, random);
    if (one_in(random, 8)) {
        draw_timed(draw, random);
        draw_links(draw, random, FALSE);
        return drawn;
    }
    gboolean with_experts = !one_in(random, 3);
    draw_model(draw, random, with_experts);
    draw_variants(draw, random);
    if (with_experts)
        draw_experts(draw, random);
    draw_recompute(draw, random);
    draw_links(draw, random, FALSE);
    return drawn;
}

/* The first layer has an indexer for later ones to share, and any experts. */
static void draw_patterns(Draw *draw, GRand *random, gboolean with_experts)
{
    const char *mixers = draw->kv_rank ? "GMFWSR_" : "GMFW_";
    const char *feeds = with_experts ? "DEB_" : "D_";
    char attentions[8] = {0};
    char mlps[sizeof attentions] = {0};
    for (guint i = 0, length = 1 + below(random, sizeof mlps - 1); i < length; i++) {
        attentions[i] =
            (char)(i == 0 && draw->kv_rank ? 'S' : mixers[below(random, (guint)strlen(mixers))]);
        guint choices = (guint)strlen(feeds) - (attentions[i] == '_');
        mlps[i] = (char)(i == 0 && with_experts ? 'E' : feeds[below(random, choices)]);
    }
    SET("model.attention-pattern=%s model.mlp-pattern=%s", attentions, mlps);
}

Draw draw_hybrid(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Draw drawn = begin(random, seed, SCHEDULES, TRUE);
    Draw *draw = &drawn;
    SET("software.profile=ideal");
    draw_stack(draw, random);
    gboolean with_experts = one_in(random, 2);
    draw_model(draw, random, with_experts);
    draw_variants(draw, random);
    if (with_experts)
        draw_experts(draw, random);
    if (with_experts && one_in(random, 2))
        SET("moe.latent-dim=128");
    if (draw->kv_rank)
        SET("indexer.top-k=%u indexer.heads=4 indexer.head-dim=32", COUNT(64, 4096));
    draw_flag(draw, random, "model.attention-gate", 2);
    draw_flag(draw, random, "full-attention.keys-as-values", 3);
    SET("model.window=128 delta-net.value-heads=%u delta-net.key-heads=%u", 2 * draw->heads,
        draw->heads);
    SET("mamba.heads=%u mamba.groups=%u", draw->heads, COUNT(draw->tp, draw->heads));
    draw_patterns(draw, random, with_experts);
    draw_recompute(draw, random);
    draw_links(draw, random, FALSE);
    return drawn;
}

void draw_clear(Draw *draw)
{
    g_string_free(draw->settings, TRUE);
}
