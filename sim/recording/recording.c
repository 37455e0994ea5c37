#include "recording/recording.h"

#include "base/numbers.h"

static void free_rank(gpointer actions)
{
    if (actions)
        g_array_unref(actions);
}

static void clear_group(gpointer group)
{
    g_free(((RyRecordedGroup *)group)->name);
    g_array_unref(((RyRecordedGroup *)group)->members);
}

RyRecording *ry_recording_new(guint gpus)
{
    RyRecording *recording = g_new(RyRecording, 1);
    *recording = (RyRecording){gpus, g_ptr_array_new_with_free_func(free_rank),
                               g_array_new(FALSE, FALSE, sizeof(RyRecordedGroup)),
                               g_array_new(FALSE, FALSE, sizeof(RyRecordedTransfer)),
                               g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_set_size(recording->ranks, (gint)gpus);
    g_array_set_clear_func(recording->groups, clear_group);
    return recording;
}

void ry_recording_free(RyRecording *recording)
{
    g_ptr_array_unref(recording->ranks);
    g_array_unref(recording->groups);
    g_array_unref(recording->transfers);
    g_ptr_array_unref(recording->notes);
    g_free(recording);
}

guint ry_recording_add_group(RyRecording *recording, const char *name, RyAccount dimension,
                             const guint *members, guint size)
{
    RyRecordedGroup group = {g_strdup(name), dimension, g_array_new(FALSE, FALSE, sizeof(guint)), 0,
                             0};
    g_array_append_vals(group.members, members, size);
    g_array_append_val(recording->groups, group);
    return recording->groups->len - 1;
}

guint ry_recording_add_transfer(RyRecording *recording, guint group, RyMessage message,
                                double seconds)
{
    RyRecordedTransfer transfer = {message, group,
                                   ry_recording_group(recording, group)->transfers++, seconds, 1};
    g_array_append_val(recording->transfers, transfer);
    return recording->transfers->len - 1;
}

void ry_recording_add(RyRecording *recording, guint rank, RyRecordedAction action)
{
    GArray **actions = (GArray **)&recording->ranks->pdata[rank];
    *actions = *actions ? *actions : g_array_new(FALSE, FALSE, sizeof action);
    RyRecordedAction *last =
        (*actions)->len ? &g_array_index(*actions, RyRecordedAction, (*actions)->len - 1) : NULL;
    if (action.kind == RY_RECORDED_POST) {
        const RyRecordedTransfer *transfer = ry_recording_transfer(recording, action.transfer);
        ry_recording_group(recording, transfer->group)->posters += transfer->turn == 0;
    }
    if (last && last->kind == action.kind && last->seconds > 0 && action.seconds > 0)
        last->seconds += action.seconds;
    else if (action.kind >= RY_RECORDED_POST || action.seconds > 0 || action.flops > 0 ||
             action.bytes > 0)
        g_array_append_val(*actions, action);
}

void ry_recording_note(RyRecording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(recording->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

double ry_recording_seconds(const RyRecording *recording, guint rank, RyRecordedKind kind)
{
    const GArray *actions = ry_recording_rank(recording, rank);
    double seconds = 0;
    for (guint i = 0; actions && i < actions->len; i++)
        if (g_array_index(actions, RyRecordedAction, i).kind == kind)
            seconds += g_array_index(actions, RyRecordedAction, i).seconds;
    return seconds;
}

gboolean ry_recording_has_dimension(const RyRecording *recording, RyAccount dimension)
{
    for (guint g = 0; g < recording->groups->len; g++)
        if (ry_recording_group(recording, g)->dimension == dimension)
            return TRUE;
    return FALSE;
}

guint *ry_recording_cells_new(const RyRecording *recording, RyAccount first, RyAccount last)
{
    guint *cells = g_new0(guint, recording->gpus);
    for (guint rank = 0; rank < recording->gpus; rank++)
        cells[rank] = rank;
    for (gboolean has_moved = TRUE; has_moved;) {
        has_moved = FALSE;
        for (guint g = 0; g < recording->groups->len; g++) {
            const RyRecordedGroup *group = ry_recording_group(recording, g);
            const guint *members = (const guint *)(gpointer)group->members->data;
            if (group->dimension < first || group->dimension > last)
                continue;
            guint lowest = RY_NONE;
            for (guint i = 0; i < group->members->len; i++)
                lowest = MIN(lowest, cells[members[i]]);
            for (guint i = 0; i < group->members->len; i++) {
                has_moved |= cells[members[i]] != lowest;
                cells[members[i]] = lowest;
            }
        }
    }
    return cells;
}

double ry_recording_delays_s(const RyRecording *recording)
{
    double most_s = 0;
    for (guint rank = 0; rank < recording->gpus; rank++) {
        const GArray *actions = ry_recording_rank(recording, rank);
        double sum_s = 0;
        for (guint i = 0; actions && i < actions->len; i++) {
            const RyRecordedAction *action = &g_array_index(actions, RyRecordedAction, i);
            if (action->kind != RY_RECORDED_POST)
                continue;
            const RyRecordedTransfer *transfer = ry_recording_transfer(recording, action->transfer);
            if (transfer->message.operation == RY_DELAY)
                sum_s += transfer->seconds;
        }
        most_s = MAX(most_s, sum_s);
    }
    return most_s;
}
