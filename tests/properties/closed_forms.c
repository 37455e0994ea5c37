/* A member of a ring or an all-to-all of n sends (n - 1) / n of the buffer, and twice that in an
 * all-reduce. Each microbatch goes through each layer once, on one pipeline rank in pp, so a mean
 * over GPUs is the sum over the model, times microbatches / pp. */
#include "closed_forms.h"

#include <math.h>

#include "workload/sharding/sharding.h"

static double ring(double size)
{
    return (size - 1) / size;
}

static double tokens(const Draw *d)
{
    return (double)d->micro_batch * d->seq / d->cp;
}

static double stream_bytes(const Draw *d)
{
    return tokens(d) * d->hidden * d->value_bytes;
}

static double all_layers(const Draw *d)
{
    return d->layers + d->mtp_layers;
}

static double expert_layers(const Draw *d)
{
    return d->experts ? all_layers(d) - d->dense_layers : 0;
}

static double dense_layers(const Draw *d)
{
    return all_layers(d) - expert_layers(d);
}

/* Times that a module's forward pass runs, and with it the collectives that sum or trade results.
 */
static double forwards(const Draw *d, guint modules)
{
    return 1 + (d->recompute == FULL) + __builtin_popcount(d->modules & modules);
}

/* Per-op recomputation keeps those results, but repeats every gather. */
static double gathers(const Draw *d, guint modules)
{
    return forwards(d, modules) + (d->recompute == PER_OP);
}

/* Of NCCL's reduce-scatters and all-to-alls, which a stack may not know to keep. */
static double scatterings(const Draw *d, guint modules)
{
    return d->keeps_collectives ? forwards(d, modules) : gathers(d, modules);
}

/* Of sums over the tensor ranks, it keeps only those that are scattered. */
static double sums(const Draw *d, guint modules)
{
    return d->sequence_parallel ? scatterings(d, modules) : gathers(d, modules);
}

static Dispatcher dispatcher_of(const Draw *d)
{
    return d->gathers_early && d->dispatcher == ALLTOALL && d->ep == 1 ? ALLGATHER : d->dispatcher;
}

/* Of a value that goes into a layer's GEMM, with its share of the scales. */
static double operand_bytes(const Draw *d)
{
    const double bytes[] = {d->value_bytes, 1, 1 + 4 / 128.0, 1 + 1 / 32.0, 0.5 + 1 / 16.0};
    return bytes[d->format];
}

static double gathered_operand_bytes(const Draw *d)
{
    return d->quantizes_gathers ? operand_bytes(d) : d->value_bytes;
}

static gboolean shards_optimizer(const Draw *d)
{
    return d->zero > 0 ||
           (d->shards_pipeline && d->is_bf16 && !d->timed && d->pp > 1 && !d->server);
}

/* Under a distributed optimizer MXFP8 weights travel in bf16. */
static double gathered_matrix_bytes(const Draw *d)
{
    gboolean is_quantized = d->quantized_weights && (d->format != FP8_MX || d->zero == 3);
    return is_quantized ? operand_bytes(d) : d->value_bytes;
}

/* Gradients are sharded, and reduced in every microbatch. */
static gboolean reduces_by_block(const Draw *d)
{
    return d->zero == 3 || (d->zero == 2 && !(d->defers_reduction && d->pp > 1));
}

static double gradient_shards(const Draw *d)
{
    return reduces_by_block(d) ? d->shards : 1;
}

static double expert_holders(const Draw *d)
{
    return (double)d->dp * d->cp * d->tp / (d->ep * d->etp);
}

/* The experts have as many sharded copies as the rest, or the most that divide both. */
static double expert_shards(const Draw *d)
{
    guint dense_copies = d->dp * d->cp / d->shards;
    guint copies = dense_copies;
    while ((guint)expert_holders(d) % copies != 0 || dense_copies % copies != 0)
        copies--;
    return expert_holders(d) / copies;
}

/* Of so many dense and routed weights, those that one GPU updates. */
static double updated(const Draw *d, double dense, double routed)
{
    return shards_optimizer(d) ? dense / d->shards + routed / expert_shards(d) : dense + routed;
}

static double model_copies(const Draw *d)
{
    return d->schedule == DUALPIPE ? 2 : 1;
}

static double kv_heads_held(const Draw *d)
{
    return fmax((double)(d->kv_rank || d->repeats_kv ? d->heads : d->kv_heads) / d->tp, 1);
}

static double table_elements(const Draw *d)
{
    return ceil(d->vocab / (128.0 * d->tp)) * 128 * d->hidden;
}

static gboolean ends_are_apart(const Draw *d)
{
    return d->pp > 1 && !draw_is_v(d) && d->schedule != DUALPIPE;
}

/* The last rank then has a copy of the embedding, whose gradients it sums with the first's. */
static gboolean copies_embedding(const Draw *d)
{
    return ends_are_apart(d) && (d->tied || d->mtp_layers > 0);
}

static double stage_crossings(const Draw *d)
{
    return d->pp == 1 ? 0 : d->pp * d->chunks - (draw_is_v(d) ? 2 : 1);
}

static gboolean scatters(const Draw *d)
{
    return d->scatter_gather && !d->sequence_parallel;
}

/* The share of routed tokens that the capacity lets through. */
static double kept(const Draw *d)
{
    return (fmin(d->skew, d->capacity) +
            fmin(d->experts - d->skew, (d->experts - 1) * d->capacity)) /
           d->experts;
}

/* Bytes of one copy of a rank's tokens in each exchange of each expert layer. */
static double exchanged_bytes(const Draw *d)
{
    double times = d->dispatcher == ALLTOALL ? scatterings(d, 1U << MOE) : forwards(d, 1U << MOE);
    return expert_layers(d) * 2 * (times + 1) * stream_bytes(d) / d->tp;
}

/* The same where the tokens are gathered and their results scattered. Per-op recomputation repeats
 * only the gather. */
static double gathered_token_bytes(const Draw *d)
{
    return expert_layers(d) * (gathers(d, 1U << MOE) + scatterings(d, 1U << MOE) + 2) *
           stream_bytes(d) / d->tp;
}

/* Norms, routers and latent down-projections: whole on every tensor rank. */
static double replicated_elements(const Draw *d)
{
    double h = d->hidden;
    double latent = (h + 1) * (d->q_rank + d->kv_rank) + h * d->rope_dim;
    return all_layers(d) * (2 * h + latent) + expert_layers(d) * h * d->experts +
           h * (1 + 3 * d->mtp_layers);
}

/* A rank's part of the layers' dense matrices that tensor parallelism splits. */
static double split_elements(const Draw *d)
{
    double h = d->hidden;
    double attention = d->kv_rank
                           ? d->heads * ((d->q_rank ? d->q_rank : h) * (d->head_dim + d->rope_dim) +
                                         (2 * d->kv_rank + h) * d->head_dim)
                           : 2 * h * d->head_dim * (d->heads + d->kv_heads);
    double widths = dense_layers(d) * d->ffn + expert_layers(d) * d->shared_ffn;
    return (all_layers(d) * attention + (d->gated ? 3 : 2) * h * widths +
            d->mtp_layers * 2 * h * h) /
           d->tp;
}

static double routed_elements(const Draw *d)
{
    return expert_layers(d) * d->experts * (d->gated ? 3 : 2) * d->hidden * d->expert_ffn /
           (d->ep * d->etp);
}

static double dense_matrix_elements(const Draw *d)
{
    return split_elements(d) + all_layers(d) * d->hidden * (d->q_rank + d->kv_rank + d->rope_dim);
}

/* The dense or the routed matrices that are quantized, if any are. In FP4 a prediction's are not.
 */
static double quantized_elements(const Draw *draw, double (*matrices)(const Draw *))
{
    Draw d = *draw;
    d.mtp_layers = d.format == FP4 ? 0 : d.mtp_layers;
    return matrices(&d);
}

static double end_elements(const Draw *d)
{
    double embeddings = 1 + (copies_embedding(d) && !d->tied);
    double output_tables = !d->tied || ends_are_apart(d);
    return embeddings * (table_elements(d) + (double)d->hidden * d->positions) +
           output_tables * table_elements(d);
}

static double dense_elements(const Draw *d)
{
    return end_elements(d) + replicated_elements(d) + split_elements(d);
}

/* Bytes for each input value, in half all-reduces. With SP a column layer gathers its operand, and
 * backward may gather it again before it scatters. Without, it all-reduces backward. */
static double column(const Draw *d, double gathered, double operand)
{
    return d->sequence_parallel ? (gathered + d->regathers) * operand + d->value_bytes
                                : 2 * d->value_bytes;
}

/* Likewise for each output value. With block scales, the gradient is gathered once for each GEMM.
 */
static double row(const Draw *d, double summed)
{
    double gradient =
        gathered_operand_bytes(d) * (d->quantizes_gathers && d->format >= FP8_BLOCK ? 2 : 1);
    return d->sequence_parallel ? summed * d->value_bytes + gradient : 2 * summed * d->value_bytes;
}

/* These three are for each token. */
static double attention_bytes(const Draw *d)
{
    double h = d->hidden;
    double whole = column(d, gathers(d, 0), gathered_operand_bytes(d));
    double up = column(d, gathers(d, 1U << MLA_UP_PROJ), gathered_operand_bytes(d));
    double out = h * row(d, sums(d, 0));
    if (d->kv_rank && d->gathers_early)
        return h * d->value_bytes * (d->sequence_parallel ? gathers(d, 0) + 1 : 2) + out;
    if (d->kv_rank)
        return (d->q_rank ? d->q_rank * up : h * whole) + d->kv_rank * up + out;
    double qkv = d->tp > d->kv_heads ? (d->heads + 2.0 * d->kv_heads) * d->head_dim : 0;
    return h * whole + (gathers(d, 0) + 1) * qkv * d->value_bytes + out;
}

static double mlp_bytes(const Draw *d, guint modules, gboolean ends_layer)
{
    gboolean stops_early = d->stops_early || (d->compiles && d->fuses_by_compiling);
    gboolean is_skipped = ends_layer && stops_early && sums(d, 0) > 1;
    return d->hidden * (column(d, gathers(d, modules), gathered_operand_bytes(d)) +
                        row(d, sums(d, modules) - is_skipped));
}

static double layer_bytes(const Draw *d, gboolean has_experts)
{
    if (!has_experts)
        return attention_bytes(d) + mlp_bytes(d, 1U << MLP, TRUE);
    return attention_bytes(d) +
           (d->shared_ffn ? mlp_bytes(d, 1U << MOE | 1U << SHARED_EXPERTS, FALSE) : 0);
}

/* Before its layer, it has a column layer over two streams that it then gathers. Neither is in FP4.
 */
static double prediction_bytes(const Draw *draw)
{
    Draw d = *draw;
    d.format = d.format == FP4 ? UNQUANTIZED : d.format;
    return d.hidden * (2 * column(&d, 1, gathered_operand_bytes(&d)) + 2 * d.value_bytes) +
           layer_bytes(&d, d.experts > 0);
}

/* A prediction layer has ends of its own. */
static double end_bytes(const Draw *d)
{
    double embedding = (d->sequence_parallel && d->positions ? 3 : 2) * d->value_bytes;
    double loss = 3 * 2 * sizeof(float);
    return (1 + d->mtp_layers) * (d->hidden * (embedding + column(d, 1, d->value_bytes)) + loss);
}

static double tensor_bytes(const Draw *d)
{
    double token = (d->experts ? d->dense_layers : d->layers) * layer_bytes(d, FALSE) +
                   (d->experts ? d->layers - d->dense_layers : 0) * layer_bytes(d, TRUE) +
                   d->mtp_layers * prediction_bytes(d) + end_bytes(d) +
                   (scatters(d) ? 2 * stage_crossings(d) * d->hidden * d->value_bytes : 0);
    double inside_experts = d->experts && dispatcher_of(d) == ALLTOALL
                                ? gathered_token_bytes(d) * d->top_k * kept(d) * (d->etp - 1)
                                : 0;
    double norms = d->sequence_parallel ? 2 * ring(d->tp) * replicated_elements(d) *
                                              d->gradient_bytes / gradient_shards(d)
                                        : 0;
    /* Muon gathers whole matrices in fp32. */
    double muon = d->muon ? sizeof(float) * updated(d, split_elements(d) * (d->tp - 1),
                                                    routed_elements(d) * (d->etp - 1))
                          : 0;
    return d->microbatches * (token * tokens(d) * ring(d->tp) + inside_experts) +
           model_copies(d) * (norms + muon);
}

/* A ring's backward pass sends keys and their gradients, and an all-gather's gathers again and
 * scatters, which comes to the same. A gather outside the core is repeated only with its layer. */
static double context_bytes(const Draw *d)
{
    double runs = forwards(d, 1U << CORE_ATTN);
    double head_bytes = tokens(d) * (2 * d->head_dim + d->rope_dim) * d->value_bytes;
    /* Queries and outputs, and keys and values, which are repeated until each rank has a head. */
    double traded = (double)d->heads / d->tp + fmax(kv_heads_held(d), d->cp);
    double trips =
        d->cp_exchange == CP_ALLGATHER && !d->regathers_kv ? gathers(d, 0) + 1 : runs + 2;
    double heads = d->cp_exchange == CP_ALLTOALL ? (runs + 1) * ring(d->cp) * traded
                                                 : trips * (d->cp - 1) * kv_heads_held(d);
    return d->microbatches * all_layers(d) * heads * head_bytes;
}

/* That a token picks an expert on any of so many ranks: 1 - C(E - held, k) / C(E, k). */
static double hit_chance(const Draw *d, guint ranks)
{
    double elsewhere = d->experts - ranks * (d->experts / (double)d->ep);
    double missed = 1;
    for (guint k = 0; k < d->top_k; k++)
        missed *= fmax(elsewhere - k, 0) / (d->experts - k);
    return 1 - missed;
}

/* Only the first rack can be short. */
static guint domain_of(const Draw *d, guint gpu)
{
    return (gpu < d->short_rack_gpus ? gpu : gpu + d->domain - d->short_rack_gpus) / d->domain;
}

/* Copies of a rank's tokens: one to each other domain that wants them, and there one to each GPU
 * that wants them, but for the GPU they arrived on. Each rank counts its share of its domain's,
 * weighted by the expert layers on its stage. */
static double deepep_copies(const Draw *d, const RyJob *job)
{
    double copies = 0;
    double all_weight = 0;
    for (guint rank = 0; rank < draw_gpus(d); rank++) {
        RyCoordinates at = ry_plan_coordinates(&job->plan, rank);
        double near = 0;
        guint64 expert_ranks = 0;
        for (guint other = 0; other < draw_gpus(d); other++) {
            RyCoordinates peer = ry_plan_coordinates(&job->plan, other);
            if (peer.pp != at.pp || peer.edp != at.edp ||
                domain_of(d, job->placement->ranks[other].gpu) !=
                    domain_of(d, job->placement->ranks[rank].gpu))
                continue;
            near++;
            expert_ranks |= G_GUINT64_CONSTANT(1) << peer.ep;
        }
        double size = d->ep * d->etp;
        double weight = job->work->ranks[at.pp].weights.all[RY_EXPERTS];
        copies += weight *
                  ((size - near) / near * hit_chance(d, (guint)__builtin_popcountll(expert_ranks)) +
                   size * ring(near) * hit_chance(d, 1));
        all_weight += weight;
    }
    return copies / all_weight;
}

static double expert_bytes(const Draw *d, const RyJob *job)
{
    double others = d->ep * d->etp - 1.0;
    /* For each expert a count, or HybridEP's byte for each token. */
    const double told[DISPATCHERS] = {[ALLTOALL] = sizeof(gint64), [HYBRIDEP] = tokens(d) / d->tp};
    double counts =
        expert_layers(d) * gathers(d, 1U << MOE) * others * d->experts * told[d->dispatcher];
    if (dispatcher_of(d) == ALLGATHER)
        return d->microbatches * gathered_token_bytes(d) * others;
    double copies =
        d->dispatcher == ALLTOALL ? d->top_k * kept(d) * ring(d->ep) : deepep_copies(d, job);
    return d->microbatches * (exchanged_bytes(d) * copies + counts);
}

static double pipeline_bytes(const Draw *d)
{
    if (d->timed)
        return 2 * d->microbatches * stage_crossings(d) * d->activation;
    double message = stream_bytes(d) / (d->sequence_parallel || scatters(d) ? d->tp : 1);
    double tied =
        copies_embedding(d) ? 2 * table_elements(d) * d->gradient_bytes / gradient_shards(d) : 0;
    return 2 * d->microbatches * stage_crossings(d) * message + tied;
}

/* Bytes of some weights and their gradients. The `resident` weights stay gathered from the forward
 * pass to the backward under zero 3. */
typedef struct {
    double gradients, weights, resident;
    double padding; /* elements, which no mirror sums */
} Synced;

static double sent_gradient_bytes(const Draw *d)
{
    return d->narrows_reductions && !d->timed ? d->value_bytes : d->gradient_bytes;
}

static double sync_bytes(const Draw *d, Synced bytes, double holders, double shards)
{
    double passes = d->microbatches / model_copies(d);
    double mirror =
        d->schedule == DUALPIPE ? bytes.gradients / (shards_optimizer(d) ? shards : 1) : 0;
    bytes.gradients *= sent_gradient_bytes(d) / d->gradient_bytes;
    if (!shards_optimizer(d))
        return mirror +
               ring(holders) * (bytes.gradients + (d->server ? bytes.weights : bytes.gradients));
    gboolean is_uneven = d->zero < 2 && d->muon && !d->pads_shards;
    double halves = (d->zero < 3 && !d->scatters_gradients) || is_uneven ? 2 : 1;
    bytes.gradients += bytes.padding * sent_gradient_bytes(d);
    bytes.weights += bytes.padding * gathered_matrix_bytes(d);
    double reductions = reduces_by_block(d) ? passes : 1;
    double sums = d->sums_late ? 1 : reductions;
    double reduced = bytes.gradients * (reductions * halves * ring(shards) +
                                        sums * 2 * ring(holders / shards) / shards);
    double gathered = d->zero == 3
                          ? passes * (2 * bytes.weights - bytes.resident)
                          : bytes.weights * (reduces_by_block(d) && d->fp32_shards ? passes : 1);
    return mirror + reduced + ring(shards) * gathered;
}

/* The tests of sharding work out a chunk's. */
static double padding_elements(const Draw *d, const RyWork *work, RyPart part)
{
    double elements = 0;
    for (const RyRankWork *rank = work->ranks; rank < work->ranks + d->pp; rank++)
        for (const RyChunkWork *chunk = rank->chunks; chunk < rank->chunks + work->chunk_count;
             chunk++)
            elements += chunk->packing[part].padding;
    return elements / model_copies(d);
}

/* A chunked loss gathers its own weights twice a microbatch and reduces them once, across the
 * copies too, where the rest wait for the end of the step. */
static double resharded_head_bytes(const Draw *d)
{
    gboolean is_whole = d->zero == 0 && !d->server && !shards_optimizer(d);
    if (d->loss_chunks == 1 || !d->defers_reduction || d->pp == 1 || (d->zero != 2 && !is_whole))
        return 0;
    double table = !d->tied || ends_are_apart(d) ? table_elements(d) : 0;
    double halves = d->scatters_gradients ? 1 : 2;
    double holders = d->dp * d->cp;
    double shards = is_whole ? 1 : d->shards;
    return d->microbatches / model_copies(d) * (table + d->hidden * (1.0 + d->mtp_layers)) *
           ((2 * d->value_bytes + halves * sent_gradient_bytes(d)) * ring(shards) +
            2 * sent_gradient_bytes(d) * ring(holders / shards) / shards);
}

static double data_bytes(const Draw *d, const RyJob *job)
{
    guint holders = d->dp * d->cp;
    if (d->timed)
        return sync_bytes(d, (Synced){d->pp * d->gradients, d->pp * d->gradients, 0, 0}, holders,
                          d->shards);
    double matrices = quantized_elements(d, dense_matrix_elements);
    double experts = quantized_elements(d, routed_elements);
    Synced dense = {dense_elements(d) * d->gradient_bytes,
                    (dense_elements(d) - matrices) * d->value_bytes +
                        matrices * gathered_matrix_bytes(d),
                    (end_elements(d) + d->hidden * (1 + d->mtp_layers)) * d->value_bytes,
                    padding_elements(d, job->work, RY_DENSE)};
    Synced routed = {routed_elements(d) * d->gradient_bytes,
                     (routed_elements(d) - experts) * d->value_bytes +
                         experts * gathered_matrix_bytes(d),
                     0, padding_elements(d, job->work, RY_EXPERTS)};
    return sync_bytes(d, dense, holders, d->shards) + resharded_head_bytes(d) +
           sync_bytes(d, routed, expert_holders(d), expert_shards(d));
}

/* What a rank's first so many layers keep of a microbatch. Under full recomputation that is their
 * input, and a graph's static output. The tests of recomputation work out the other cases. */
static double offloaded_bytes(const Draw *d, const RyRankWork *rank)
{
    double input = stream_bytes(d) / (d->sequence_parallel ? d->tp : 1) * (1 + d->graphs_layers);
    double bytes = 0;
    guint layers = 0;
    for (guint c = 0; c < d->chunks * (guint)model_copies(d); c++) {
        for (guint i = 0; i < rank->chunks[c].block_count; i++) {
            const RyBlock *block = rank->chunks[c].blocks[i];
            if (block->is_layer && layers++ < d->offload_layers)
                bytes += d->recompute == FULL ? input : ry_block_saved_bytes(block);
        }
    }
    return bytes;
}

double expected_copied(const Draw *draw, const RyJob *job)
{
    double bytes = draw->offloads_optimizer
                       ? model_copies(draw) * sizeof(float) *
                             updated(draw, dense_elements(draw), routed_elements(draw))
                       : 0;
    for (guint rank = 0; draw->offload_layers > 0 && rank < draw->pp; rank++)
        bytes += draw->microbatches / model_copies(draw) *
                 offloaded_bytes(draw, &job->work->ranks[rank]);
    return bytes / draw->pp;
}

static double weight_bytes(const Draw *d, gboolean has_master)
{
    double all = dense_elements(d) + routed_elements(d);
    double dense = quantized_elements(d, dense_matrix_elements);
    double routed = quantized_elements(d, routed_elements);
    double matrices = dense + routed;
    if (d->zero == 3) {
        all = updated(d, dense_elements(d), routed_elements(d));
        matrices = updated(d, dense, routed);
    }
    if (!has_master || !d->quantized_weights)
        return all * (has_master ? d->value_bytes : sizeof(float));
    /* Only with one scale for a tensor, and only on Blackwell, does one copy serve both GEMMs. */
    double copies = d->format == FP8_TENSOR && d->blackwell ? 1 : 2;
    return (all - matrices) * d->value_bytes + matrices * copies * operand_bytes(d);
}

double expected_state(const Draw *d)
{
    gboolean has_master = d->value_bytes < sizeof(float) && !(d->zero == 3 && d->fp32_shards);
    double own = updated(d, dense_elements(d), routed_elements(d));
    double routers = expert_layers(d) * d->hidden * d->experts;
    double with_one_moment =
        d->muon ? updated(d, dense_matrix_elements(d) + routers, routed_elements(d)) : 0;
    gboolean is_remainder =
        d->keeps_remainders && d->is_bf16 && d->moment_bytes == 2 && !d->muon && d->zero == 1;
    double optimizer = own * (has_master && !d->updates_narrowly) * (is_remainder ? 2 : 4) +
                       (2 * own - with_one_moment) * d->moment_bytes;
    double gradients = reduces_by_block(d) ? own : dense_elements(d) + routed_elements(d);
    double gradient_bytes =
        reduces_by_block(d) && d->fp32_shards ? sizeof(float) : d->gradient_bytes;
    return model_copies(d) / d->pp *
           (weight_bytes(d, has_master) + gradients * gradient_bytes +
            (d->offloads_optimizer ? 0 : optimizer));
}

double expected_sent(const Draw *draw, const RyJob *job, RyAccount dimension)
{
    switch (dimension) {
    case RY_TIME_TP:
        return draw->timed ? 0 : tensor_bytes(draw) / draw->pp;
    case RY_TIME_CP:
        return draw->timed ? 0 : context_bytes(draw) / draw->pp;
    case RY_TIME_EP:
        return draw->experts ? expert_bytes(draw, job) / draw->pp : 0;
    case RY_TIME_PP:
        return pipeline_bytes(draw) / draw->pp;
    default:
        return model_copies(draw) * data_bytes(draw, job) / draw->pp;
    }
}
