/* One block's part of a pass, added to a step with the offloading of its activations around it. */
#pragma once

#include "workload/writer.h"

/* Adds all that the block does in a pass. */
void ry_block_pass_call(RyWriter *writer, const RyBlock *block, RyPassKind kind);

/* The same action by action, with `at_mark` called in place of each mark. */
void ry_block_pass_copy(RyWriter *writer, const RyBlock *block, RyPassKind kind,
                        void (*at_mark)(const RyAction *mark, gpointer data), gpointer data);
