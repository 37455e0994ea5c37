#include "engine/refine.h"

#include "base/pages.h"

typedef struct {
    guint32 start, size; /* in `order` */
    guint32 touched;     /* how many of its vertices, kept at its start, the splitter reaches */
    gboolean queued;
} Class;

typedef struct {
    guint64 sum; /* of the labels on its edges to the splitter */
    guint32 class;
    guint32 place; /* in `order` */
} Vertex;

typedef struct {
    const RyGraph *graph;
    Vertex *vertices;
    guint32 *order; /* vertices, class by class */
    GArray *classes;
    GArray *worklist, *touched; /* classes */
    GArray *splitter;           /* vertices */
} Partition;

static inline Class *class_at(const Partition *partition, guint32 class)
{
    return &g_array_index(partition->classes, Class, class);
}

static void enqueue(Partition *partition, guint32 class)
{
    if (!class_at(partition, class)->queued) {
        class_at(partition, class)->queued = TRUE;
        g_array_append_val(partition->worklist, class);
    }
}

static inline void swap_places(Partition *partition, guint32 a, guint32 b)
{
    guint32 first = partition->order[a];
    guint32 second = partition->order[b];
    partition->order[a] = second;
    partition->order[b] = first;
    partition->vertices[second].place = a;
    partition->vertices[first].place = b;
}

static void start_from(Partition *partition, const guint32 *classes)
{
    const RyGraph *graph = partition->graph;
    for (guint32 v = 0; v < graph->vertex_count; v++) {
        if (classes[v] == partition->classes->len)
            g_array_set_size(partition->classes, classes[v] + 1);
        partition->vertices[v] = (Vertex){0, classes[v], class_at(partition, classes[v])->size++};
    }
    for (guint32 c = 0, start = 0; c < partition->classes->len; c++) {
        class_at(partition, c)->start = start;
        start += class_at(partition, c)->size;
        enqueue(partition, c);
    }
    for (guint32 v = 0; v < graph->vertex_count; v++) {
        Vertex *vertex = &partition->vertices[v];
        vertex->place += class_at(partition, vertex->class)->start;
        partition->order[vertex->place] = v;
    }
}

static void touch_neighbours(Partition *partition, guint32 source)
{
    const RyGraph *graph = partition->graph;
    for (guint32 e = graph->first_edge[source]; e < graph->first_edge[source + 1]; e++) {
        Vertex *vertex = &partition->vertices[graph->targets[e]];
        Class *class = class_at(partition, vertex->class);
        if (class->size == 1)
            continue;
        vertex->sum += graph->labels[e];
        if (vertex->place < class->start + class->touched)
            continue;
        if (class->touched == 0)
            g_array_append_val(partition->touched, vertex->class);
        swap_places(partition, vertex->place, class->start + class->touched++);
    }
}

static inline guint64 sum_at(const Partition *partition, guint32 place)
{
    return partition->vertices[partition->order[place]].sum;
}

/* Three-way quicksort: one pass where all sums are equal, which is the common case. The sums are
 * hashes, so any pivot is a random one. */
static void sort_by_sum(Partition *partition, guint32 start, guint32 end)
{
    while (end - start > 1) {
        guint64 pivot = sum_at(partition, start);
        guint32 below = start;
        guint32 above = end;
        for (guint32 place = start; place < above;) {
            guint64 sum = sum_at(partition, place);
            if (sum < pivot)
                swap_places(partition, place++, below++);
            else if (sum > pivot)
                swap_places(partition, place, --above);
            else
                place++;
        }
        sort_by_sum(partition, start, below);
        start = above;
    }
}

/* Makes a class of the first `size` vertices of another. */
static guint32 split_off(Partition *partition, guint32 from, guint32 size)
{
    Class part = {.start = class_at(partition, from)->start, .size = size};
    class_at(partition, from)->start += size;
    class_at(partition, from)->size -= size;
    g_array_append_val(partition->classes, part);
    for (guint32 place = part.start; place < part.start + size; place++)
        partition->vertices[partition->order[place]].class = partition->classes->len - 1;
    return partition->classes->len - 1;
}

static void split(Partition *partition, guint32 class)
{
    Class whole = *class_at(partition, class);
    guint32 end = whole.start + whole.touched;
    class_at(partition, class)->touched = 0;
    sort_by_sum(partition, whole.start, end);

    guint32 first_part = partition->classes->len;
    for (guint32 start = whole.start, place = start; start < end; start = place) {
        guint64 sum = sum_at(partition, start);
        while (place < end && sum_at(partition, place) == sum)
            partition->vertices[partition->order[place++]].sum = 0;
        if (place < whole.start + whole.size)
            split_off(partition, class, place - start);
    }

    /* Edges into the largest part follow from those into the whole and into the other parts. */
    guint32 largest = class;
    for (guint32 part = first_part; !whole.queued && part < partition->classes->len; part++)
        if (class_at(partition, part)->size > class_at(partition, largest)->size)
            largest = part;
    for (guint32 part = first_part; part < partition->classes->len; part++)
        enqueue(partition, part == largest ? class : part);
}

static void split_by(Partition *partition, guint32 splitter)
{
    Class *class = class_at(partition, splitter);
    class->queued = FALSE;
    /* Touching reorders vertices, perhaps the splitter's own. */
    g_array_set_size(partition->splitter, 0);
    g_array_append_vals(partition->splitter, partition->order + class->start, class->size);
    for (guint32 i = 0; i < partition->splitter->len; i++)
        touch_neighbours(partition, g_array_index(partition->splitter, guint32, i));
    for (guint32 i = 0; i < partition->touched->len; i++)
        split(partition, g_array_index(partition->touched, guint32, i));
    g_array_set_size(partition->touched, 0);
}

static void number_classes(const Partition *partition, guint32 *classes)
{
    g_autofree guint32 *numbers_plus_one = g_new0(guint32, partition->classes->len);
    guint32 count = 0;
    for (guint32 v = 0; v < partition->graph->vertex_count; v++) {
        guint32 *number = &numbers_plus_one[partition->vertices[v].class];
        if (*number == 0)
            *number = ++count;
        classes[v] = *number - 1;
    }
}

void ry_refine(const RyGraph *graph, guint32 *classes)
{
    g_autofree Vertex *vertices = RY_NEW_LARGE(Vertex, graph->vertex_count);
    g_autofree guint32 *order = RY_NEW_LARGE(guint32, graph->vertex_count);
    g_autoptr(GArray) parts = g_array_new(FALSE, TRUE, sizeof(Class));
    g_autoptr(GArray) worklist = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) touched = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) splitter = g_array_new(FALSE, FALSE, sizeof(guint32));
    Partition partition = {graph, vertices, order, parts, worklist, touched, splitter};
    start_from(&partition, classes);
    /* In order of arrival: a class that is split while it waits then costs nothing extra. */
    for (guint32 next = 0; next < worklist->len; next++)
        split_by(&partition, g_array_index(worklist, guint32, next));
    number_classes(&partition, classes);
}
