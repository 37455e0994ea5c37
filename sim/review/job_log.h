/* What a live job's log says of its ranks and steps, with NCCL's numbers traced back to global
 * ranks. Host names are only ever compared with each other. */
#pragma once

#include "formats/logs/text.h"
#include "formats/logs/training.h"
#include "formats/nccl/log.h"
#include "formats/rank_lines.h"
#include "scenario/scenario.h"

typedef struct {
    RyLogText *text;
    const char *name; /* of its first file */
    RyTrainingLog *training;
    GArray *ranks; /* RyRankLine, one for each rank that has any, by rank */
    RyNcclLog *nccl;
    guint size;              /* the fewest ranks that the job can have */
    guint world;             /* the size of a communicator that holds every rank */
    gboolean assumes_global; /* no communicator is described, and nothing suggests a second */
    GHashTable *globals;     /* RyNcclProcess to its global rank + 1 */
    GHashTable *hosts;       /* global rank + 1 to its host */
} RyJobLog;

/* Takes `text`, which has a file at least. `gpus` is the job's size, or 0 if that is not known. */
RyJobLog *ry_job_log_new(RyLogText *text, guint gpus, GError **error);

/* Refuses a log that has nothing to audit. */
gboolean ry_job_log_check_auditable(const RyJobLog *log, GError **error);

/* Both of those, for one file. */
RyJobLog *ry_job_log_read(const char *path, guint gpus, GError **error);
void ry_job_log_free(RyJobLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyJobLog, ry_job_log_free)

/* Whether it has a rank map or NCCL's channels. */
static inline gboolean ry_job_log_has_ranks(const RyJobLog *log)
{
    return log->ranks->len > 0 || log->nccl->channels->len > 0;
}

/* One more than the largest coordinate logged on an axis; 0 if there is none. */
guint ry_job_log_degree(const RyJobLog *log, guint axis);

/* A plan with no size is the log's: it takes the degrees that it lacks, and the fewest GPUs that
 * hold the log's ranks. A scenario with jobs, or with only a cluster, is left as it is. */
gboolean ry_job_log_size_plan(const RyJobLog *log, RyScenario *scenario, GError **error);

/* The rank's host, or NULL if the log does not say. */
const char *ry_job_log_host(const RyJobLog *log, guint rank);

/* The global rank that wrote a channel line, or RY_NONE. */
guint ry_job_log_writer(const RyJobLog *log, const RyNcclChannel *channel);

/* The global ranks at a channel's ends. FALSE if the log does not settle who they are. */
gboolean ry_job_log_ends(const RyJobLog *log, const RyNcclChannel *channel, guint ranks[2]);
