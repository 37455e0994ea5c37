/* One way to train: a scenario at one size, with its best plan, its days and its bill.
 *
 * A scenario with job elements is a fleet. Its jobs keep their sizes and plans, start together, and
 * each is an option of its own inside the fleet's. */
#pragma once

#include "capacity/bill.h"
#include "capacity/duration.h"
#include "capacity/planner.h"
#include "capacity/startup.h"
#include "run/run.h"

typedef struct RyOption RyOption;

struct RyOption {
    guint gpus;              /* 0 if the option failed before it had a size */
    GError *error;           /* why there are no results */
    gboolean is_bad;         /* that error is a mistake in the input, rather than an answer */
    RyCases *chosen;         /* one case, with the plan and any cap that were chosen; may be NULL */
    RyRun *run;              /* NULL if there is an error, and in a fleet's jobs */
    gboolean is_barred;      /* its plan cannot launch, and the goal wants one that does */
    GArray *search_findings; /* RyFinding; may be NULL */
    RyOption *safer;         /* with another plan, if this one is tight in memory; may be NULL */
    GPtrArray *jobs;         /* RyOption, of a fleet; otherwise NULL */
    RyDatacenter datacenter;
    RyPrices prices;
    double cap_w; /* on the GPUs' power, chosen to keep to the budget; 0 for none */
    double least_power_w, least_cap_w; /* the most that a cap could do */
    const char *uncappable;            /* as in RyPowerBudget */
    gboolean is_within_power;
    gboolean is_underpriced; /* a switch has more ports than the one whose price it pays */

    /* In a fleet, these are of the job that ends last on average... */
    const RyJobResult *result;
    RyStartup startup;
    RyCampaign campaign;
    RyGoodput goodput;
    RyBand step_error; /* the expected range, as shares of the step */
    double alone_s;    /* the expected time without the other jobs' traffic */
    /* ... and these of all: the latest of each time, and the sums. */
    RyDuration duration;
    double tokens;
    RyBill bill; /* for the expected time */
    gboolean meets_deadline;
    double scaling; /* tokens a second for each GPU, over that at the smallest size like it */
};

/* `scenario` has operations and prices elements. Failure is told in the result. */
RyOption *ry_option_new(const RyScenario *scenario, RyOptionRequest request, RyPlanner *planner);
RyOption *ry_option_new_fleet(const RyScenario *scenario, const RyPlanner *planner);

/* With no search: what the plan leaves open takes its default, as in `railyard run`. */
RyOption *ry_option_new_as_given(const RyScenario *scenario, guint gpus, const RyPlanner *planner);

/* Takes `error`. */
RyOption *ry_option_new_failed(GError *error, gboolean is_bad);

void ry_option_free(RyOption *option);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyOption, ry_option_free)

/* Of one with results: a fleet's jobs, or else the option itself. */
static inline guint ry_option_job_count(const RyOption *option)
{
    return option->jobs ? option->jobs->len : 1;
}

static inline const RyOption *ry_option_job(const RyOption *option, guint index)
{
    return option->jobs ? option->jobs->pdata[index] : option;
}

double ry_option_tokens_per_s(const RyOption *option);

/* The first job that cannot launch, or else the first. */
const RyJobResult *ry_option_least_launchable(const RyOption *option);

static inline gboolean ry_option_launches(const RyOption *option)
{
    return ry_option_least_launchable(option)->refusals->len == 0;
}

/* What counts against an option before its size, time or cost does: a plan that is barred, and
 * worse, too much power. Less is better. */
static inline guint ry_option_handicap(const RyOption *option)
{
    return (option->is_within_power ? 0U : 2U) + (option->is_barred ? 1U : 0U);
}

enum { RY_HANDICAPS = 4 };
