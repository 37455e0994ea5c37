#include "formats/chakra/slowdown.h"

#include <math.h>

typedef struct {
    double kernels_s;
    double stalls_s; /* that the GPU always waits for */
    double late_s;   /* that it waits for only if the host is not ahead */
} Totals;

static double late_s(const RyAction *kernel)
{
    return fdim(kernel->kernel.launch_s, kernel->kernel.seconds);
}

static void add_up(const RySegment *segment, Totals *totals)
{
    RY_FOR_ACTIONS (action, segment) {
        if (action->kind == RY_DO_CALL) {
            add_up(action->segment, totals);
        } else if (action->kind == RY_DO_KERNEL && action->account == RY_TIME_HOST) {
            totals->stalls_s += late_s(action);
        } else if (action->kind == RY_DO_KERNEL && !ry_chakra_is_on_host(action)) {
            totals->kernels_s += action->kernel.seconds;
            totals->late_s += late_s(action);
        }
    }
}

RyChakraSlowdown ry_chakra_slowdown_of(const RySegment *stage, const double *time_s)
{
    Totals totals = {0};
    add_up(stage, &totals);
    return (RyChakraSlowdown){
        1 + (totals.kernels_s > 0 ? time_s[RY_TIME_OVERLAP] / totals.kernels_s : 0),
        totals.late_s > 0 ? fdim(time_s[RY_TIME_HOST], totals.stalls_s) / totals.late_s : 0};
}

double ry_chakra_slowdown_stall_s(RyChakraSlowdown slowdown, const RyAction *kernel)
{
    return ry_chakra_is_on_host(kernel) ? late_s(kernel) + kernel->kernel.seconds
                                        : slowdown.exposed * late_s(kernel);
}
