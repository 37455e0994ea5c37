/* The plans that a search chooses among: which settings are open, and what a choice of each means.
 */
#pragma once

#include "run/setup.h"
#include "scenario/cases.h"
#include "search/layouts.h"

typedef enum {
#define KNOB(id, element, path, range) RY_KNOB_##id,
#include "search/knobs.def"
#undef KNOB
    RY_KNOBS,
} RyKnob;

/* A value for each knob: a count, a flag, a set, or a place in a list of names. The layout's is its
 * place among RyLayouts, and the order's is 1 for dp before pp. */
typedef struct {
    guint of[RY_KNOBS];
} RyPoint;

/* Of the mean GPU, with everything sharded. */
typedef struct {
    double bytes;  /* of weights, gradients and the optimizer */
    double host_s; /* that an offloaded optimizer takes */
} RyLeastState;

typedef struct {
    RyScenario *scenario; /* as given */
    RySetup *setup;
    const RyJob *job;
    gboolean is_open[RY_KNOBS];
    gboolean was_given[RY_KNOBS]; /* by a file, and has been reopened */
    RyPoint start;                /* the given values, and the defaults of the rest */
    gboolean offloads;            /* where its knobs are open, offload is among their values */
    gboolean
        waives_given; /* a framework's rule that a given setting has a part in does not count */
    RyLeastState least_states[2]; /* by whether the optimizer is offloaded */
    RyLayouts *layouts;
    gboolean adds_sequence_parallel; /* to the plans with tp, of a script that had none */
    const char *implied_gradients;   /* the precision that a script's zero implied, or NULL */
    double parameters;               /* of the model */
} RySpace;

RySpace *ry_space_new(const RyScenario *given, GError **error);
void ry_space_free(RySpace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RySpace, ry_space_free)

/* The point's choices, with nothing derived yet. */
RyPlan ry_space_plan(const RySpace *space, const RyPoint *point);

/* NULL if the point is illegal. */
RyWork *ry_space_work(const RySpace *space, const RyPoint *point, GError **error);

RyLeastState ry_space_weigh_state(const RySpace *space, gboolean offloads);

/* Of any plan of the space that fits. */
const RyLeastState *ry_space_least_state(const RySpace *space);

/* Whether the job's framework refuses every plan that shares the first `chosen` knobs of `plan`,
 * whose grid is derived, for a reason that an open knob has a part in. */
gboolean ry_space_rules_out(const RySpace *space, const RyPlan *plan, RyKnob chosen);

/* Adds a case that sets every open knob that has a value. */
void ry_space_add_case(const RySpace *space, const RyPoint *point, RyCases *cases);

/* The knob's value, as it would be typed; NULL if its setting is left unset. */
char *ry_space_text(const RySpace *space, const RyPoint *point, RyKnob knob);

const char *ry_knob_path(RyKnob knob);
RySetting ry_knob_setting(RyKnob knob);

/* The values that an open knob takes, in words. */
const char *ry_knob_range(RyKnob knob);

/* Whether the knob means anything for the space's workload. */
gboolean ry_space_has(const RySpace *space, RyKnob knob);

/* Removes the assignments (RyAssignment) that set a knob to "auto". Returns a bit for each knob
 * whose last assignment that was. */
guint ry_space_take_auto(GArray *assignments);

/* Unsets those knobs, wherever they were given. */
void ry_space_reopen(RyScenario *scenario, guint knobs);

/* Also searches those of them that are otherwise left alone, such as offload over PCIe. Refuses one
 * that the workload does not have. */
gboolean ry_space_insist(RySpace *space, guint knobs, GError **error);
