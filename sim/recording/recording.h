/* One step of a real run, whatever tool recorded it: what each GPU did, in order, and the transfers
 * that join them.
 *
 * A rank does one thing at a time, and its transfers run beside that. A group is one in-order lane:
 * a member posts every one of its transfers, in the order in which they were added, or else none,
 * as one that was not recorded does. A rank waits for all that it posts. */
#pragma once

#include <glib.h>

#include "step/account.h"
#include "step/message.h"

typedef enum {
    RY_RECORDED_WORK, /* kernels and copies */
    /* The GPU has nothing to run, for ... */
    RY_RECORDED_HOST,    /* ... a launch that is late, */
    RY_RECORDED_LOADING, /* ... the data loader, */
    RY_RECORDED_IDLE,    /* ... or any other reason */
    RY_RECORDED_POST,
    RY_RECORDED_WAIT,
} RyRecordedKind;

typedef struct {
    RyRecordedKind kind;
    guint32 transfer;   /* post and wait */
    double seconds;     /* the others */
    float flops, bytes; /* of work whose time was not recorded */
} RyRecordedAction;

typedef struct {
    RyMessage message;
    guint group;
    guint turn;      /* its place among the group's */
    double seconds;  /* that it took once all had posted it; 0 if that was not recorded */
    double evenness; /* its members' mean size over its own, which is their largest */
} RyRecordedTransfer;

typedef struct {
    char *name;
    RyAccount dimension; /* RY_TIME_TP to RY_TIME_DP, or RY_TIME_OFFLOAD for copies */
    GArray *members;     /* guint; the sender first, where it carries RY_SEND */
    guint transfers;
    guint posters; /* the members that post them */
} RyRecordedGroup;

typedef struct RyRecording {
    guint gpus;
    GPtrArray *ranks;  /* for each, a GArray of RyRecordedAction, or NULL if it was not recorded */
    GArray *groups;    /* RyRecordedGroup */
    GArray *transfers; /* RyRecordedTransfer */
    GPtrArray *notes;  /* sentences: what was assumed or left out */
} RyRecording;

RyRecording *ry_recording_new(guint gpus);
void ry_recording_free(RyRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyRecording, ry_recording_free)

/* Each returns the index of what it adds. Members are distinct, and below `gpus`. */
guint ry_recording_add_group(RyRecording *recording, const char *name, RyAccount dimension,
                             const guint *members, guint size);
guint ry_recording_add_transfer(RyRecording *recording, guint group, RyMessage message,
                                double seconds);

/* The rank counts as recorded from its first call. Time joins the action before, if that is alike.
 */
void ry_recording_add(RyRecording *recording, guint rank, RyRecordedAction action);

void ry_recording_note(RyRecording *recording, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const GArray *ry_recording_rank(const RyRecording *recording, guint rank)
{
    return recording->ranks->pdata[rank];
}

static inline RyRecordedGroup *ry_recording_group(const RyRecording *recording, guint group)
{
    return &g_array_index(recording->groups, RyRecordedGroup, group);
}

static inline RyRecordedTransfer *ry_recording_transfer(const RyRecording *recording,
                                                        guint transfer)
{
    return &g_array_index(recording->transfers, RyRecordedTransfer, transfer);
}

/* The time that a rank spends on one kind of action. */
double ry_recording_seconds(const RyRecording *recording, guint rank, RyRecordedKind kind);

/* The most that any rank spends in transfers that keep their recorded times. */
double ry_recording_delays_s(const RyRecording *recording);

gboolean ry_recording_has_dimension(const RyRecording *recording, RyAccount dimension);

/* For each rank, the lowest of those that groups of the dimensions from `first` to `last` tie it
 * to. */
guint *ry_recording_cells_new(const RyRecording *recording, RyAccount first, RyAccount last);
