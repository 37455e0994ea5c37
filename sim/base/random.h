/* Hashing and seeded random streams. A stream is seeded from the run's seed and a stable identity,
 * so no result depends on the order in which streams are made or used. */
#pragma once

#include <glib.h>
#include <gsl/gsl_rng.h>
#include <string.h>

/* What a stream is for. Two purposes never share numbers, and results depend on these values. */
typedef enum {
    RY_STREAM_PLACEMENT = 1,
    RY_STREAM_ROUTING,
    RY_STREAM_JITTER,
    RY_STREAM_FAILURES = 5,
} RyStream;

/* Folds `value` into `hash`, with the finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
static inline guint64 ry_hash(guint64 hash, guint64 value)
{
    guint64 mixed = (hash ^ (hash >> 29)) * 0xd1342543de82ef95U + value + 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

static inline guint64 ry_hash_double(guint64 hash, double value)
{
    guint64 bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return ry_hash(hash, bits);
}

static inline guint64 ry_random_seed(guint64 run_seed, RyStream stream, guint64 identity)
{
    return ry_hash(ry_hash(run_seed, stream), identity);
}

gsl_rng *ry_random_new(guint64 seed);

/* The same stream with no allocation, to keep inside another structure. */
typedef struct {
    unsigned long words[3];
} RyRandomState;

RyRandomState ry_random_state(guint64 seed);

static inline gsl_rng ry_random_over(RyRandomState *state)
{
    return (gsl_rng){gsl_rng_taus2, state};
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)
