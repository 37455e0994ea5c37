#include "run/assumptions.h"

#include <math.h>

#include "run/finding.h"
#include "workload/layout.h"
#include "workload/model_state.h"
#include "workload/sharding/sharding.h"

/* Of the rated power. Around here a GPU's idle draw, which the clock's law leaves out, takes over.
 */
#define LEAST_SOUND_POWER 0.3
/* Of a GPU's memory. */
#define NOTABLE_PADDING 0.05

static void note_unaligned(GArray *findings, const RyJob *job, RyUnaligned matrix,
                           const char *remedy)
{
    ry_findings_add(findings, "unaligned-gemm", RY_WARNING_FINDING,
                    "The matrix of %s is %s wide on a GPU, which is no multiple of %g. It is timed "
                    "as if it were, but will really run on slower kernels. %s",
                    matrix.name, RY_COUNT_TEXT(ceil(matrix.width)),
                    RY_GEMM_ALIGNMENT / job->model.value_bytes, remedy);
}

static void note_unaligned_layers(GArray *findings, const RyJob *job)
{
    const GPtrArray *blocks = job->work->blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const RyBlock *block = blocks->pdata[i];
        if (block->unaligned.name) {
            note_unaligned(findings, job, block->unaligned,
                           "Change the model's width, or how it is split.");
            return;
        }
    }
}

/* Railyard pads every vocabulary as Megatron does. */
static void note_unpadded_vocabulary(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    RyUnaligned output = {"output_layer", (double)model->vocab / job->plan.tp};
    if (ry_framework_pads_vocabulary(&job->framework) ||
        ry_gemm_is_aligned(output.width, model->value_bytes))
        return;
    g_autofree char *remedy = g_strdup_printf(
        "Pad the vocabulary to model.vocab=%u, since %s does not do so by itself.",
        ry_model_padded_vocab(model, job->plan.tp), ry_framework_name(&job->framework));
    note_unaligned(findings, job, output, remedy);
}

static void note_padded_shards(GArray *findings, const RyWork *work)
{
    double bytes = 0;
    for (guint r = 0; ry_shards_whole_matrices(work) && r < work->plan.pp; r++)
        bytes = MAX(bytes, work->sharding->buffer_bytes(work, &work->ranks[r]));
    if (bytes > NOTABLE_PADDING * work->platform->gpu->memory_bytes)
        ry_findings_add(
            findings, "shards-padded", RY_NOTE_FINDING,
            "Muon keeps each matrix whole in one shard, which pads a GPU's buffers by "
            "%.1f GiB, and their traffic too. Use fewer chunks or replicas%s.",
            bytes / RY_GIB,
            /* Megatron cannot gather such weights unpadded. */
            ry_model_has_block_weights(work->model)
                ? ""
                : ", or software.scatter-gradients=false, which all-reduces them unpadded");
}

/* Its shipped recipes put two layers in a bucket, and work on two buckets at a time. */
static void note_muon_buckets(GArray *findings, const RyJob *job)
{
    enum { LAYERS_AT_ONCE = 4 };
    const RyWork *work = job->work;
    if (job->framework.id != RY_TORCHTITAN || !job->model.optimizer->gemms)
        return;
    double longest_s = 0;
    for (guint id = 0; id < work->blocks->len; id++)
        longest_s = MAX(longest_s, ((const RyBlock *)work->blocks->pdata[id])->update.longest_s);
    double least_s = longest_s * job->model.layers / job->plan.pp / LAYERS_AT_ONCE;
    if (least_s > work->ranks->optimizer.kernel.seconds)
        ry_findings_add(
            findings, "muon-buckets", RY_WARNING_FINDING,
            "Muon's matrices are simulated as spread over all ranks, but torchtitan "
            "spreads one bucket at a time. With two layers in each, as in its recipes, "
            "the optimizer takes at least %.2g s, besides moving them. Use larger buckets.",
            least_s);
}

/* Its offloaded activations, and an offloaded optimizer's weights, gradients and moments. Megatron
 * keeps all three in fp32. */
static double host_bytes(const RyWork *work, guint index)
{
    const RyRankWork *rank = &work->ranks[index];
    g_autofree double *offloaded = g_new(double, work->chunk_count);
    for (guint c = 0; c < work->chunk_count; c++)
        offloaded[c] = rank->chunks[c].offloaded_bytes;
    double moments =
        work->plan.offloads_optimizer ? ry_model_state_moment_bytes(work, &rank->weights) : 0;
    return ry_schedule_most_alive(&work->plan, index, offloaded) +
           2 * rank->optimizer.offloaded_bytes +
           moments * RY_FP32_BYTES / work->model->moment_bytes;
}

static void note_host_memory(GArray *findings, const RyJob *job)
{
    if (job->model.layers == 0 || (job->plan.offload_layers == 0 && !job->plan.offloads_optimizer))
        return;
    double bytes = 0;
    for (guint r = 0; r < job->plan.pp; r++)
        bytes = MAX(bytes, host_bytes(job->work, r));
    ry_findings_add(
        findings, "offload-memory", RY_NOTE_FINDING,
        "Offload needs up to %.0f GiB of each node's own memory. Railyard does not know "
        "how much a node has, so check that.",
        ceil(bytes * MIN(job->topology->gpus_per_node, job->plan.gpus) / RY_GIB));
}

void ry_assumptions_note(GArray *findings, const RyJob *job)
{
    const RyModel *model = &job->model;
    const RyPlan *plan = &job->plan;
    if (!plan->has_given_batch)
        ry_findings_add(findings, "batch-assumed", RY_NOTE_FINDING,
                        "No training.global-batch was given, so each replica runs %u microbatch%s.",
                        plan->microbatches, plan->microbatches == 1 ? "" : "es");
    if (model->has_usual_shape)
        ry_findings_add(findings, "shape-assumed", RY_NOTE_FINDING,
                        "Only a size was given, so a usual shape was picked: %u layers, hidden %u, "
                        "ffn %u, %u heads, vocabulary %u.",
                        model->layers, model->hidden, model->ffn, model->heads, model->vocab);
    guint stages = ry_schedule_stage_count(plan);
    guint layers = model->layers + model->mtp_layers;
    if (!plan->layout && !plan->balances_stages && !ry_layout_is_even(model, plan))
        ry_findings_add(findings, "uneven-stages", RY_NOTE_FINDING,
                        "%u layers%s do not divide among %u stages, so %u have %u and the rest %u. "
                        "Set plan.layout to place them yourself.",
                        layers,
                        model->mtp_layers ? ", with those that predict further tokens," : "",
                        stages, layers % stages, layers / stages + 1, layers / stages);
    note_unaligned_layers(findings, job);
    note_unpadded_vocabulary(findings, job);
    note_padded_shards(findings, job->work);
    note_muon_buckets(findings, job);
    note_host_memory(findings, job);
    if (job->platform.gpu->power_share < LEAST_SOUND_POWER)
        ry_findings_add(findings, "power-too-low", RY_WARNING_FINDING,
                        "gpu.power is %s of the GPU's rated power. Its idle draw is not modelled, "
                        "so it would be much slower than this, if it took such a cap at all.",
                        RY_PERCENT_TEXT(job->platform.gpu->power_share));
    const RyRouter *router = &job->work->router;
    double kept = router->experts ? ry_router_load(router, 0, router->experts) : 1;
    if (kept < 1 - 1e-9)
        ry_findings_add(findings, "tokens-dropped", RY_NOTE_FINDING,
                        "moe.capacity-factor drops %s of the routed tokens. The step is faster for "
                        "it, but model FLOPs still count them.",
                        RY_PERCENT_TEXT(1 - kept));
}
