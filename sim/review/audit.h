/* Holds a live job's log against its plan. */
#pragma once

#include "review/job_log.h"
#include "review/transports.h"
#include "run/run.h"

/* Two ranks of one tensor group that NVLink does not join. */
typedef struct {
    guint ranks[2];
    const char *hosts[2]; /* NULL where the log does not say */
    const char *via;      /* NCCL's transport; NULL if the rank map is the evidence */
    guint line;
} RyPair;

typedef struct {
    const RyRankLine *logged;
    guint planned[RY_LOGGED_AXES];
} RyMismatch;

typedef struct {
    const RyJobLog *log; /* borrowed */
    GArray *on_network;  /* RyPair, of those that use the network */
    GArray *on_host;     /* RyPair, of those that use shared memory */
    RyTransports transports;
    GArray *mismatches; /* RyMismatch */
    guint unattributed; /* channels over the network whose ends the log does not settle */
    GArray *findings;   /* RyFinding, the gravest first */
    guint job;          /* of the scenario; the first, unless the caller says otherwise */
} RyAudit;

/* `plan` may be NULL; then only the log's own coordinates can say which ranks share a group. */
RyAudit *ry_audit_new(const RyJobLog *log, const RyTopology *topology, const RyPlan *plan,
                      GError **error);
void ry_audit_free(RyAudit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyAudit, ry_audit_free)
