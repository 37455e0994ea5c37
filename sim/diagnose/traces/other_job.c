#include "diagnose/traces/other_job.h"

#include "formats/gpu_names.h"

void ry_note_other_gpu(const RyTracedJob *job, const RyTopology *topology, GPtrArray *notes)
{
    const char *product = ry_match_trace(job->match, 0)->gpu;
    const char *gpu = ry_gpu_names_by_product(product);
    if (product && *product && g_strcmp0(gpu, topology->gpu.name) != 0)
        g_ptr_array_add(notes,
                        g_strdup_printf("The traces are from the %s%s, and the scenario has %s.",
                                        product, gpu ? "" : ", which is not a bundled GPU",
                                        topology->gpu.name));
}

/* The size of the largest group that works as a tensor group does, unless one has the size
 * `planned`. It is 1 if there is none. */
static guint traced_tp(const RyRecording *recording, guint planned)
{
    guint tp = 1;
    for (guint g = 0; g < recording->groups->len; g++) {
        const RyRecordedGroup *group = ry_recording_group(recording, g);
        if (group->dimension == RY_TIME_TP && group->members->len == planned && planned > 1)
            return planned;
        tp = group->dimension == RY_TIME_TP ? MAX(tp, group->members->len) : tp;
    }
    return tp;
}

/* The ranks that sends join to rank 0. */
static guint traced_pp(const RyRecording *recording)
{
    g_autofree guint *cells = ry_recording_cells_new(recording, RY_TIME_PP, RY_TIME_PP);
    guint pp = 0;
    for (guint rank = 0; rank < recording->gpus; rank++)
        pp += cells[rank] == 0;
    return pp;
}

/* NULL if the traces may be of the plan. Where groups have no description, FSDP's and those of
 * context and expert parallelism can pass for tensor groups, and a ring's sends for a pipeline's.
 */
static char *difference(const RyTracedJob *job, const RyPlan *plan)
{
    const RyRecording *recording = job->recording;
    gboolean sends = ry_recording_has_dimension(recording, RY_TIME_PP);
    guint tp = traced_tp(recording, plan->tp);
    if (sends && plan->pp * plan->cp == 1)
        return g_strdup("a pipeline, and the predicted plan has none");
    if (tp > 1 && plan->tp * plan->cp * plan->ep == 1 && plan->zero < 2)
        return g_strdup("tensor parallelism, and the predicted plan has none");
    if (!job->is_matched || ry_match_assumes_groups(job->match))
        return NULL;
    if (tp > 1 && plan->tp > 1 && tp != plan->tp)
        return g_strdup_printf("tp %u, and the predicted plan has tp %u", tp, plan->tp);
    guint pp = job->match->traces->len == recording->gpus ? traced_pp(recording) : 1;
    return pp > 1 && plan->cp == 1 && pp != plan->pp
               ? g_strdup_printf("pp %u, and the predicted plan has pp %u", pp, plan->pp)
               : NULL;
}

void ry_note_other_plan(const RyTracedJob *job, const RyPlan *plan, GPtrArray *notes)
{
    g_autofree char *other = difference(job, plan);
    if (other)
        g_ptr_array_add(
            notes, g_strdup_printf("The traces seem to have %s; give the plan that ran.", other));
}
