#include "workload/sharding/packing.h"

#include <math.h>

#include "base/numbers.h"
#include "workload/sharding/sharding.h"

/* Megatron's: how full a row of the largest matrices must be for a bucket to close, and how far a
 * shard may exceed the mean for the sake of even work. */
#define LEAST_FILL 0.9
#define MOST_IMBALANCE 1.3

/* Matrices times the shards that they may go to. Past this, packing would take too long. */
#define MOST_TRIES 2.5e5

typedef struct {
    double elements, work;
} Load;

/* With more shards than matrices the rest stay empty, so only `used` are kept. */
typedef struct {
    guint shards, used;
    Load *totals;
    double *bucket; /* elements in each shard of the one being filled */
} Packer;

static guint emptiest(const Packer *packer)
{
    guint best = 0;
    for (guint s = 1; s < packer->used; s++)
        if (packer->bucket[s] < packer->bucket[best])
            best = s;
    return best;
}

/* How many of the matrices the next bucket takes. Once large enough, it takes only those that fit
 * in its padding. */
static guint bucket_length(const Packer *packer, const Load *matrices, guint count, double least)
{
    memset(packer->bucket, 0, packer->used * sizeof(double));
    double sum = 0;
    double largest = 0;
    double fullest = 0;
    for (guint i = 0; i < count; i++) {
        double *shard = &packer->bucket[emptiest(packer)];
        *shard += matrices[i].elements;
        if (sum >= MAX(least, LEAST_FILL * packer->shards * largest) && *shard > fullest)
            return i;
        sum += matrices[i].elements;
        largest = MAX(largest, matrices[i].elements);
        fullest = MAX(fullest, *shard);
    }
    return count;
}

static int by_falling_work(gconstpointer one, gconstpointer other, G_GNUC_UNUSED gpointer data)
{
    return ry_compare_reals(((const Load *)other)->work, ((const Load *)one)->work);
}

/* Each matrix goes to the shard with the least work so far that has room, or else to the emptiest.
 * Returns the elements of the fullest. */
static double fill_bucket(const Packer *packer, Load *matrices, guint count)
{
    memset(packer->bucket, 0, packer->used * sizeof(double));
    g_qsort_with_data(matrices, (int)count, sizeof *matrices, by_falling_work, NULL);
    double room = 0;
    for (guint i = 0; i < count; i++)
        room += matrices[i].elements * MOST_IMBALANCE / packer->shards;
    double fullest = 0;
    for (const Load *matrix = matrices; matrix < matrices + count; matrix++) {
        guint best = packer->used;
        for (guint s = 0; s < packer->used; s++)
            if (packer->bucket[s] + matrix->elements <= room &&
                (best == packer->used || packer->totals[s].work < packer->totals[best].work))
                best = s;
        best = best == packer->used ? emptiest(packer) : best;
        packer->bucket[best] += matrix->elements;
        packer->totals[best].elements += matrix->elements;
        packer->totals[best].work += matrix->work;
        fullest = MAX(fullest, packer->bucket[best]);
    }
    return fullest;
}

/* Last built first, as gradients come. Returns how many matrices there are. */
static double list_matrices(const RyChunkWork *chunk, RyPart part, GArray *list)
{
    double count = 0;
    for (guint b = chunk->block_count; b-- > 0;) {
        const GArray *own = chunk->blocks[b]->matrices;
        for (guint i = own ? own->len : 0; i-- > 0;) {
            const RyMatrices *each = &g_array_index(own, RyMatrices, i);
            if (each->part == part) {
                g_array_append_vals(list, each, 1);
                count += each->count;
            }
        }
    }
    return count;
}

/* One for each matrix. Its work is that of a Newton-Schulz product. */
static GArray *loads_of(const GArray *list)
{
    GArray *loads = g_array_new(FALSE, FALSE, sizeof(Load));
    for (guint i = 0; i < list->len; i++) {
        const RyMatrices *each = &g_array_index(list, RyMatrices, i);
        double elements = each->inputs * each->outputs;
        Load load = {elements, elements * MIN(each->inputs, each->outputs)};
        for (guint copy = 0; copy < each->count; copy++)
            g_array_append_val(loads, load);
    }
    return loads;
}

/* Very many are taken to fill rows of the largest. */
static RyShardPacking packing_in_rows(const GArray *list, double all, guint shards)
{
    double largest = 0;
    for (guint i = 0; i < list->len; i++) {
        const RyMatrices *each = &g_array_index(list, RyMatrices, i);
        largest = MAX(largest, each->inputs * each->outputs);
    }
    double shard = ceil(all / shards / largest) * largest;
    return (RyShardPacking){shards * shard - all, shard - all / shards};
}

static RyShardPacking packing_of(const RyWork *work, const RyChunkWork *chunk, RyPart part)
{
    double all = chunk->weights.matrices[part];
    guint shards = ry_group_size(&work->plan, ry_shard_slot(part));
    if (shards == 1 || all == 0)
        return (RyShardPacking){0};
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(RyMatrices));
    double count = list_matrices(chunk, part, list);
    guint used = (guint)MIN(shards, count);
    if (count * used > MOST_TRIES)
        return packing_in_rows(list, all, shards);
    g_autoptr(GArray) loads = loads_of(list);
    g_autofree Load *totals = g_new0(Load, used);
    g_autofree double *bucket = g_new(double, used);
    Packer packer = {shards, used, totals, bucket};
    double least = ry_chunk_has_buckets(work, chunk) ? work->bucket_elements : INFINITY;
    double shard = 0;
    for (guint first = 0, length = 0; first < loads->len; first += length) {
        Load *rest = &g_array_index(loads, Load, first);
        length = bucket_length(&packer, rest, loads->len - first, least);
        shard += fill_bucket(&packer, rest, length);
    }
    double fullest = 0;
    for (guint s = 0; s < used; s++)
        fullest = MAX(fullest, totals[s].elements);
    return (RyShardPacking){shards * shard - all, fullest - all / shards};
}

static gboolean are_alike(const RyWork *work, const RyChunkWork *one, const RyChunkWork *other)
{
    return ry_chunk_has_buckets(work, one) == ry_chunk_has_buckets(work, other) &&
           one->block_count == other->block_count && one->block_count > 0 &&
           memcmp(one->blocks, other->blocks, one->block_count * sizeof(RyBlock *)) == 0;
}

/* Most chunks are like the one before, which saves a search much of this work. */
void ry_pack_shards(RyWork *work)
{
    const RyChunkWork *last = NULL;
    for (guint i = 0; ry_shards_whole_matrices(work) && i < work->plan.pp * work->chunk_count;
         i++) {
        RyChunkWork *chunk = &work->ranks[i % work->plan.pp].chunks[i / work->plan.pp];
        gboolean repeats = last && are_alike(work, last, chunk);
        for (RyPart part = 0; part < RY_PARTS; part++)
            chunk->packing[part] = repeats ? last->packing[part] : packing_of(work, chunk, part);
        last = chunk;
    }
}
