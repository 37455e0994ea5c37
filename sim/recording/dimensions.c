#include "recording/dimensions.h"

#include <string.h>

/* Tensor groups stop the GPU in every layer, so at least this often in a step. */
enum { LEAST_TENSOR_TRANSFERS = 8 };

typedef struct {
    guint exchanges; /* all-to-alls */
    guint blocking;  /* posts but barriers that are waited for at once, over all its members */
} Usage;

static RyAccount dimension_of(const RyRecordedGroup *group, Usage usage)
{
    /* The first that matches holds, as in EXPERT_DATA_PARALLEL_GROUP. */
    static const struct {
        const char *part;
        RyAccount dimension;
    } NAMES[] = {{"DATA_PARALLEL", RY_TIME_DP},    {"mesh_dp", RY_TIME_DP},
                 {"CONTEXT_PARALLEL", RY_TIME_CP}, {"mesh_cp", RY_TIME_CP},
                 {"TENSOR_MODEL", RY_TIME_TP},     {"TENSOR_PARALLEL", RY_TIME_TP},
                 {"mesh_tp", RY_TIME_TP},          {"EXPERT", RY_TIME_EP},
                 {"mesh_ep", RY_TIME_EP}};
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (strstr(group->name, NAMES[i].part))
            return NAMES[i].dimension;
    if (group->dimension == RY_TIME_PP)
        return RY_TIME_PP;
    if (2 * usage.exchanges > group->transfers)
        return RY_TIME_EP;
    return group->transfers >= LEAST_TENSOR_TRANSFERS &&
                   2 * usage.blocking > group->transfers * group->posters
               ? RY_TIME_TP
               : RY_TIME_DP;
}

void ry_dimensions_guess(RyRecording *recording)
{
    g_autofree Usage *usage = g_new0(Usage, recording->groups->len);
    for (guint i = 0; i < recording->transfers->len; i++) {
        const RyRecordedTransfer *transfer = ry_recording_transfer(recording, i);
        usage[transfer->group].exchanges += transfer->message.operation == RY_ALL_TO_ALL;
    }
    for (guint rank = 0; rank < recording->gpus; rank++) {
        const GArray *actions = ry_recording_rank(recording, rank);
        for (guint i = 1; actions && i < actions->len; i++) {
            const RyRecordedAction *action = &g_array_index(actions, RyRecordedAction, i);
            if (action->kind == RY_RECORDED_WAIT && action[-1].kind == RY_RECORDED_POST &&
                action[-1].transfer == action->transfer &&
                ry_recording_transfer(recording, action->transfer)->message.operation != RY_BARRIER)
                usage[ry_recording_transfer(recording, action->transfer)->group].blocking++;
        }
    }
    for (guint g = 0; g < recording->groups->len; g++)
        ry_recording_group(recording, g)->dimension =
            dimension_of(ry_recording_group(recording, g), usage[g]);
}
