/* How much it takes to train on some tokens: for each case, the time and cost of its best plan, at
 * its own size or at the smallest that meets the deadline within the power budget. */
#pragma once

#include "base/parallel.h"
#include "capacity/sizing.h"

/* One case of the study, and the sizes that were tried for it. */
typedef struct {
    const RyCase *one;
    gboolean is_proposed; /* the case has no size of its own */
    RySizing sizing;
} RyAlternative;

/* An option, and the case that it is of. */
typedef struct {
    guint alternative;
    const RyOption *option; /* NULL if there is none */
} RyPick;

typedef struct {
    RyGoal goal;
    RyAlternative *alternatives; /* one for each case */
    guint count;
    GArray *results; /* RyPick: every option that has a run, by case and then by size */
    /* These pass over options that are barred or draw too much power, unless all do. */
    RyPick smallest;       /* of all the sizes tried that meet the deadline and the power budget */
    RyPick cheapest;       /* of those, and not one that is underpriced unless all are */
    RyPick fastest;        /* of all that run */
    RyOption *other_batch; /* much better than the lead, with another global batch; may be NULL */
    RyOption *as_given;    /* the lead without its search; NULL unless that was tried */
    gboolean was_stopped;  /* by its user, so sizes and cases may be missing */
} RyCapacity;

/* Borrows `cases`, of which there is at least one. A case that cannot run does not stop the others;
 * the study is refused only if the input is at fault in all of them. `last` (RyAssignment; may be
 * NULL) is laid over every case, whose files would otherwise undo it. */
RyCapacity *ry_capacity_new(const RyScenario *base, const RyCases *cases, const GArray *last,
                            RyGoal goal, const RyWorkers *workers, GError **error);
void ry_capacity_free(RyCapacity *capacity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyCapacity, ry_capacity_free)

/* Works out `as_given`, so that the lead's days are not taken for those of the user's own plan.
 * `given` is the study's base with no setting reopened for the search. */
void ry_capacity_try_as_given(RyCapacity *capacity, const RyScenario *given, const GArray *last,
                              const RyWorkers *workers);

/* Whether the plan as given is known to have another step than the lead, or not to launch or run.
 */
gboolean ry_capacity_is_replanned(const RyCapacity *capacity);

static inline RyPick ry_capacity_result(const RyCapacity *capacity, guint index)
{
    return g_array_index(capacity->results, RyPick, index);
}

/* The option that a report dwells on: the smallest to meet a deadline, or else the fastest. */
static inline RyPick ry_capacity_lead(const RyCapacity *capacity)
{
    return capacity->goal.deadline_s > 0 && capacity->smallest.option ? capacity->smallest
                                                                      : capacity->fastest;
}
