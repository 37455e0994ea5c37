/* Collects the connections of a collective as strands of the engine's input.
 *
 * An algorithm lists its edges once, with what each needs. At fluid fidelity they are summed into
 * one strand; at flows fidelity each is a strand of its own. */
#pragma once

#include "collective/communicator.h"

/* What came of one algorithm on one group. */
typedef struct {
    guint32 first_strand, strand_count; /* in the system */
    double share;                       /* of the message, that a connection carries in all */
    double cap_share;             /* of the message, that a rate cap is for; 0 means `share` */
    double sent[RY_MAX_LEVELS];   /* by all members, as multiples of the message */
    double latency_s;             /* of the switches, averaged over edges that cross any */
    double distance_m, longest_m; /* of fibre: averaged in the same way, and on the longest edge */
    double window_s_per_byte;     /* of the message, that the windows alone would take */
} RyPattern;

typedef struct {
    RySystem *system;
    RyCommunicator *communicator;
    gboolean flows;
    RyLoad load;
    RyLoad path, tree; /* scratch, for a tree of switches */
    RyPattern pattern;
    guint steps;
    double window_bytes;     /* of each edge; a ring's, unless set after ry_footprint_begin */
    double least_s_per_byte; /* that the windows allow the strand at hand */
    double crossings;        /* of the fabric, by this pattern's edges */
    double connections;      /* routed one by one, by all patterns */
    GError *error;           /* the first */
} RyFootprint;

typedef struct {
    guint from, to;     /* positions in the group */
    double connections; /* 0 means 1 */
    double volume;      /* of each, over the pattern's share; 0 means 1 */
    gboolean may_relay;
    guint channel; /* tells parallel edges apart when they are hashed */
    /* For a hop inside a domain whose members the channels may visit in any order. On a mesh they
     * then take every order, and so use every link between the members alike. */
    const RyDomain *among;
} RyEdge;

void ry_footprint_init(RyFootprint *footprint, RySystem *system, RyCommunicator *communicator,
                       gboolean flows);
void ry_footprint_clear(RyFootprint *footprint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyFootprint, ry_footprint_clear)

/* Each connection carries `share` of the message, in `steps` steps. FALSE if `edges` more would
 * pass a limit; the algorithm should then add none. */
gboolean ry_footprint_begin(RyFootprint *footprint, double share, guint steps, double edges);

/* Edges are numbered from 0 in the order they are added. */
void ry_footprint_edge(RyFootprint *footprint, RyEdge edge);

/* The last edge's step s waits for step s - lag of another. */
void ry_footprint_need(RyFootprint *footprint, guint edge, guint lag);

/* An edge between a member and a switch that reduces and multicasts, with so many connections up
 * and so many down. It is reported as `reported` connections: those of the ring that it replaces,
 * so that a plan's traffic does not depend on the GPU. */
void ry_footprint_nvswitch(RyFootprint *footprint, guint member, double up, double down,
                           double reported);

/* An edge over a member's link to host memory, which counts as no traffic. */
void ry_footprint_host(RyFootprint *footprint, guint member, guint direction);

/* An edge that is the tree of switches joining these members' ports, once each way on each link. */
void ry_footprint_switch_tree(RyFootprint *footprint, const guint *members, guint count,
                              guint channel);

/* For an algorithm that loads `footprint->load` itself: counts connections that reach a level. */
void ry_footprint_count(RyFootprint *footprint, RyReach reach, double weight);

/* For such an algorithm too: limits an edge of this reach and weight to what its window allows. */
void ry_footprint_limit(RyFootprint *footprint, RyReach reach, double weight);

gboolean ry_footprint_end(RyFootprint *footprint, RyPattern *pattern, GError **error);
