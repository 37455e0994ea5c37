#include "run/repeat.h"

#include "run/prediction.h"

/* The engine's events in all the runs that are repeated for one finding. That is a fraction of a
 * second, so no run is noticeably slower for its advice. */
#define MOST_REPEATED_EVENTS (1 << 22)
#define MOST_REPEATS 4 /* each job may want a run repeated, and each repeat sets up every job */

double ry_repeat_step_s(const RyRun *run, guint job, const RyEdit *edit)
{
    guint jobs = run->setup->job_count;
    if (jobs > MOST_REPEATS || run->events * jobs > MOST_REPEATED_EVENTS)
        return 0;
    g_autoptr(RyScenario) changed = ry_edit_apply(edit, run->setup, NULL);
    g_autoptr(RyRun) again =
        changed ? ry_predict(changed, &(RyRunOptions){.detail = RY_DETAIL_TIME}, NULL) : NULL;
    return again ? again->jobs[job].step_s : 0;
}
