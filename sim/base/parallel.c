#include "base/parallel.h"

#include "base/conveyor.h"

typedef struct {
    RyTask task;
    gpointer data;
} Work;

static void run_task(gpointer index, gpointer data)
{
    const Work *work = data;
    work->task(GPOINTER_TO_UINT(index), work->data);
}

void ry_parallel_for(const RyWorkers *workers, guint count, RyTask task, gpointer data)
{
    Work work = {task, data};
    g_autoptr(RyConveyor) conveyor =
        ry_conveyor_new(workers && count > 1 ? workers->threads : 1, run_task, &work);
    for (guint i = 0; i < count; i++)
        ry_conveyor_put(conveyor, GUINT_TO_POINTER(i));
    for (guint ended = 1; ended <= count; ended++) {
        ry_conveyor_take(conveyor);
        if (workers)
            ry_progress_report(&workers->progress, (double)ended / count);
    }
}
