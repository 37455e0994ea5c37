/* Colour refinement: the coarsest partition of a graph's vertices, within a given colouring, in
 * which vertices of one class have the same number of edges of each label into every class.
 *
 * Classes are split from a worklist, leaving out the largest part of each split (Hopcroft's rule),
 * so the cost is O(edges * log vertices). Edge counts are compared by 64-bit sums of the labels,
 * which should be well-mixed hashes; two different multisets then agree with a chance near 2^-60.
 */
#pragma once

#include <glib.h>

/* Undirected: every edge is listed from both ends, with the same label. */
typedef struct {
    guint32 vertex_count;
    guint32 *first_edge; /* vertex_count + 1 offsets into the two arrays below */
    guint32 *targets;
    guint64 *labels;
} RyGraph;

/* Splits `classes`, which has one for each vertex. Before and after, classes are numbered in the
 * order of their first vertices. */
void ry_refine(const RyGraph *graph, guint32 *classes);
