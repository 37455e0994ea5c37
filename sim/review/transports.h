/* Which of a job's connections over the network use a transport that is slow in itself. NCCL names
 * it on each channel line (src/transport/net.cc): "NET/", the plugin, its device, and "/GDRDMA" if
 * the NIC reaches the GPU's memory directly. */
#pragma once

#include "review/job_log.h"

typedef enum { RY_TCP_FALLBACK, RY_NO_GPUDIRECT, RY_SLOW_TRANSPORTS } RySlowTransport;

typedef struct {
    guint channels;
    guint line;      /* the first that shows it; 0 if none does */
    const char *via; /* as that line has it; NULL if it is not of a channel */
    guint devices;   /* network devices that are used so, by their numbers */
    GArray *ranks;   /* guint, rising: those that are known */
    char *hosts;     /* as a hostlist; NULL if none is known */
} RyTransportUse;

typedef struct {
    guint channels; /* over the network, by any transport */
    RyTransportUse uses[RY_SLOW_TRANSPORTS];
} RyTransports;

typedef struct {
    const char *code, *what, *test;
} RyTransportSpec;

extern const RyTransportSpec RY_TRANSPORT_SPECS[RY_SLOW_TRANSPORTS];

/* `needs_network` says that the plan is known to span NVLink domains. The result borrows from
 * `log`. */
RyTransports ry_transports_of(const RyJobLog *log, gboolean needs_network);
void ry_transports_clear(RyTransports *transports);

/* What is wrong and where the log shows it, as a sentence. */
char *ry_transports_evidence(const RyTransports *transports, RySlowTransport kind,
                             const RyJobLog *log);

/* Adds a finding for each that is used. */
void ry_transports_report(const RyTransports *transports, const RyJobLog *log, GArray *findings);
