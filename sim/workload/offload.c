#include "workload/offload.h"

enum { OUT_LANE, IN_LANE };

/* A chunk's layers, which need not be neighbours among its blocks. */
typedef struct {
    const RyChunkWork *chunk;
    guint count, offloaded;
    guint window; /* held on the GPU at once */
} Layers;

static Layers layers_of(const RyChunkWork *chunk)
{
    Layers layers = {chunk, 0, chunk->offloaded_layers, 0};
    for (guint i = 0; i < chunk->block_count; i++)
        layers.count += chunk->blocks[i]->is_layer != FALSE;
    /* With all of them offloaded, the GPU still holds the one that runs. */
    layers.window = MAX(layers.count - layers.offloaded, 1);
    return layers;
}

static const RyBlock *block_of(const Layers *layers, guint layer)
{
    const RyBlock *const *block = layers->chunk->blocks;
    while (!(*block)->is_layer || layer-- > 0)
        block++;
    return *block;
}

/* Frees the GPU's copies of the layers before `end`. */
static void release_up_to(RyWriter *writer, const Layers *layers, guint end)
{
    for (; writer->pass.moved < MIN(end, layers->offloaded); writer->pass.moved++) {
        const RyBlock *block = block_of(layers, writer->pass.moved);
        ry_writer_wait(writer, RY_SLOT_HOST, OUT_LANE);
        ry_block_memory(block, writer->script, RY_DO_FREE, RY_MEMORY_ACTIVATIONS,
                        ry_block_saved_bytes(block));
    }
}

/* Starts to bring back the layers from `first` on, the last of them first. */
static void reload_from(RyWriter *writer, const Layers *layers, guint first)
{
    for (; first + writer->pass.moved < layers->offloaded; writer->pass.moved++) {
        const RyBlock *block = block_of(layers, layers->offloaded - 1 - writer->pass.moved);
        double bytes = ry_block_saved_bytes(block);
        ry_block_memory(block, writer->script, RY_DO_ALLOCATE, RY_MEMORY_ACTIVATIONS, bytes);
        ry_writer_post(writer, RY_SLOT_HOST, IN_LANE, (RyMessage){RY_FROM_HOST, bytes});
    }
}

static gboolean moves(const RyWriter *writer, const RyBlock *block)
{
    return writer->pass.chunk->offloaded_layers > 0 && block->is_layer &&
           writer->pass.kind != RY_PASS_WEIGHT;
}

void ry_offload_before_block(RyWriter *writer, const RyBlock *block)
{
    if (!moves(writer, block))
        return;
    Layers layers = layers_of(writer->pass.chunk);
    guint done = writer->pass.layers;
    if (writer->pass.kind == RY_PASS_FORWARD) {
        release_up_to(writer, &layers, done + 1 - MIN(layers.window, done + 1));
        return;
    }
    guint left = layers.count - done;
    reload_from(writer, &layers, left - MIN(layers.window, left));
    if (left <= layers.offloaded)
        ry_writer_wait(writer, RY_SLOT_HOST, IN_LANE);
}

void ry_offload_after_block(RyWriter *writer, const RyBlock *block)
{
    if (!moves(writer, block))
        return;
    Layers layers = layers_of(writer->pass.chunk);
    guint done = ++writer->pass.layers;
    if (writer->pass.kind != RY_PASS_FORWARD)
        return;
    if (done <= layers.offloaded)
        ry_writer_post(writer, RY_SLOT_HOST, OUT_LANE,
                       (RyMessage){RY_TO_HOST, ry_block_saved_bytes(block)});
    if (done == layers.count)
        release_up_to(writer, &layers, done);
}
