#include "workload/sharding/gathers.h"

#include "base/numbers.h"
#include "workload/block_pass.h"

typedef struct {
    double elements, bytes;
    RyPart part;
    guint chunk;
    guint block, mark; /* of that chunk, and of that block, where it is first needed */
} Bucket;

struct RyGathers {
    RyWriter *writer;
    GArray *buckets; /* Bucket, in the order they are needed */
    guint posted, awaited;
    guint chunk, block, mark; /* how far the first forward passes have come */
};

static Bucket *bucket_at(const RyGathers *gathers, guint index)
{
    return &g_array_index(gathers->buckets, Bucket, index);
}

static void fill_buckets(RyGathers *gathers, guint index)
{
    const RyChunkWork *chunk = &gathers->writer->rank->chunks[index];
    const RyWork *work = gathers->writer->work;
    gboolean is_split = ry_chunk_has_buckets(work, chunk);
    const double padding[RY_PARTS] = {ry_sharding_padding(chunk, RY_DENSE),
                                      ry_sharding_padding(chunk, RY_EXPERTS)};
    guint open[RY_PARTS] = {RY_NONE, RY_NONE};
    for (guint block = 0; block < chunk->block_count; block++) {
        guint marks = 0;
        RY_FOR_ACTIONS (mark, &chunk->blocks[block]->forward) {
            if (mark->kind != RY_MARK_WEIGHTS_NEEDED || mark->elements == 0)
                continue;
            guint *current = &open[mark->part];
            if (*current == RY_NONE ||
                (is_split && bucket_at(gathers, *current)->elements >= work->bucket_elements)) {
                Bucket bucket = {0, 0, mark->part, index, block, marks};
                *current = gathers->buckets->len;
                g_array_append_val(gathers->buckets, bucket);
            }
            bucket_at(gathers, *current)->elements += mark->elements;
            /* A block's quantized and other weights are taken to be evenly mixed. */
            const RyWeights *weights = &chunk->blocks[block]->weights;
            bucket_at(gathers, *current)->bytes +=
                mark->elements *
                (ry_sharding_gathered_bytes(work, weights, mark->part) / weights->all[mark->part] +
                 padding[mark->part] * work->matrix_gather_bytes);
            marks++;
        }
    }
}

static void post_up_to(RyGathers *gathers, guint count)
{
    for (; gathers->posted < MIN(count, gathers->buckets->len); gathers->posted++) {
        const Bucket *bucket = bucket_at(gathers, gathers->posted);
        ry_writer_post(gathers->writer, ry_shard_slot(bucket->part), RY_GATHER_LANE,
                       (RyMessage){RY_ALL_GATHER, bucket->bytes});
    }
}

/* Waits for the next bucket, and keeps the one after it of the same part under way. */
static void await_next(RyGathers *gathers)
{
    RyPart part = bucket_at(gathers, gathers->awaited)->part;
    post_up_to(gathers, ++gathers->awaited);
    ry_writer_wait(gathers->writer, ry_shard_slot(part), RY_GATHER_LANE);
    guint next = gathers->awaited;
    while (next < gathers->buckets->len && bucket_at(gathers, next)->part != part)
        next++;
    post_up_to(gathers, (next < gathers->buckets->len ? next : gathers->awaited) + 1);
}

RyWeightGathers ry_gathers_timing(const RyWork *work)
{
    const RyPlan *plan = &work->plan;
    RyWeightGathers asked = work->platform->stack.weight_gathers;
    if (!plan->dp_overlap)
        return RY_GATHERS_BLOCKING;
    return asked == RY_GATHERS_ON_DEMAND && !ry_gathers_can_be_late(plan) ? RY_GATHERS_AHEAD
                                                                          : asked;
}

RyGathers *ry_gathers_begin(RyWriter *writer)
{
    const RyPlan *plan = &writer->work->plan;
    RyGathers *gathers = g_new(RyGathers, 1);
    *gathers = (RyGathers){writer, .buckets = g_array_new(FALSE, FALSE, sizeof(Bucket))};
    for (guint chunk = 0; chunk < writer->work->chunk_count; chunk++)
        fill_buckets(gathers, chunk);
    RyWeightGathers timing = ry_gathers_timing(writer->work);
    while (timing == RY_GATHERS_BLOCKING && gathers->awaited < gathers->buckets->len)
        await_next(gathers);
    if (timing == RY_GATHERS_ON_DEMAND)
        return gathers;
    /* An interleaved schedule starts its first two chunks' gathers at once. */
    guint early = 1;
    while (plan->schedule->reduces_by_chunk && early < gathers->buckets->len &&
           bucket_at(gathers, early)->chunk < 2)
        early++;
    post_up_to(gathers, early);
    return gathers;
}

void ry_gathers_free(RyGathers *gathers)
{
    g_array_unref(gathers->buckets);
    g_free(gathers);
}

static gboolean is_due(const RyGathers *gathers, guint by_mark)
{
    if (gathers->awaited == gathers->buckets->len)
        return FALSE;
    const Bucket *next = bucket_at(gathers, gathers->awaited);
    return next->chunk == gathers->chunk && next->block == gathers->block && next->mark <= by_mark;
}

static void at_mark(G_GNUC_UNUSED const RyAction *mark, gpointer data)
{
    RyGathers *gathers = data;
    if (is_due(gathers, gathers->mark++))
        await_next(gathers);
}

void ry_gathers_add_block(RyGathers *gathers, guint chunk, const RyBlock *block)
{
    if (chunk != gathers->chunk)
        gathers->block = 0;
    gathers->chunk = chunk;
    gathers->mark = 0;
    if (is_due(gathers, RY_NONE))
        ry_block_pass_copy(gathers->writer, block, RY_PASS_FORWARD, at_mark, gathers);
    else
        ry_block_pass_call(gathers->writer, block, RY_PASS_FORWARD);
    gathers->block++;
}
