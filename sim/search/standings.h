/* The best of the plans that have been simulated, and so what another must beat. */
#pragma once

#include "run/run.h"
#include "search/tree.h"

/* Steps that differ by less than this share do so only by rounding. */
#define RY_LEAST_GAP 1e-9

/* A plan that was simulated, and fits. */
typedef struct {
    RyPoint point;
    double step_s, peak_bytes;
    guint complexity;
    gboolean is_tight;
    gboolean is_ruled_out; /* by its framework */
    RyRun *run;            /* NULL if it has not been kept */
} RyTried;

typedef struct {
    RyFilter filter;
    double gap;           /* a plan may be passed over unless it could be this share faster */
    guint count;          /* of families */
    gboolean wants_safer; /* beside a winner that is tight */
    double to_beat_s;     /* no slower plan is wanted; 0 for no such limit */
    guint most_effort;    /* in steps written, where a simulation counts ten; 0 for no limit */
    gboolean polishes; /* once the gap is proved, it tries a few more plans for a faster winner */
} RyQuery;

/* It borrows its plans. */
typedef struct {
    RyQuery query;
    GPtrArray *best;  /* RyTried: the winner, and then the fastest of each slower family */
    RyTried *fastest; /* the winner, or a plan that lost a tie to it; NULL if there is none */
    RyTried *safer;   /* the fastest that is not tight, if the winner is; may be NULL */
} RyStandings;

RyStandings ry_standings_new(RyQuery query);
void ry_standings_clear(RyStandings *standings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyStandings, ry_standings_clear)

/* Ranks those of the plans (RyTried) that the query wants, afresh. */
void ry_standings_update(RyStandings *standings, const GPtrArray *tried);

/* Whether a plan under the branch could change the standings by more than the gap. */
gboolean ry_standings_wants(const RyStandings *standings, const RyBranch *branch);

/* Whether a plan under the branch could beat the winner by more than a tie. */
gboolean ry_standings_may_lose_to(const RyStandings *standings, const RyBranch *branch);

/* A step time with the price of its complexity added. The lowest wins a tie. */
double ry_standings_score(double step_s, guint complexity);

/* Whether two plans are of one family: they have the same tp, cp, pp, ep and schedule. */
gboolean ry_points_share_a_family(const RyPoint *a, const RyPoint *b);
