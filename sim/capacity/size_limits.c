#include "capacity/size_limits.h"

#include <math.h>

#include "capacity/words.h"

static const struct {
    const char *before, *after; /* its number of GPUs */
    const char *remedy;
} ROOMS[] = {
    [RY_ROOM_CLUSTER] = {"this cluster of", "", "use a larger cluster"},
    [RY_ROOM_BESIDE_SPARES] = {"the", " GPUs that the spares leave",
                               "lower operations.spares or use a larger cluster"},
    [RY_ROOM_LISTED] = {"the", " GPUs of placement.nodes", "list more nodes"},
};

/* As in "8 GPUs would draw 9 kW even when capped at 350 W". */
static char *draw_text(const RyPowerBudget *budget, guint gpus)
{
    double cap_w = ry_power_least_cap_w(budget);
    return g_strdup_printf("%s would draw %s %s %s", ry_gpus_text(gpus).text,
                           RY_POWER_TEXT(ry_draw_w(ry_power_draw_at(budget, gpus), cap_w)),
                           budget->uncappable ? "with a limit of" : "even when capped at",
                           RY_POWER_TEXT(cap_w));
}

static char *explain_largest(const RySizeLimits *limits)
{
    const RyPowerBudget *budget = limits->budget;
    if (limits->least_over_power) {
        g_autofree char *next = draw_text(budget, limits->least_over_power);
        return g_strdup_printf("the power budget of %s allows no size that suits the job "
                               "above %s, since %s; allow more time, or raise --power",
                               RY_POWER_TEXT(budget->budget_w), RY_COUNT_TEXT(limits->largest),
                               next);
    }
    RySizeRoom room = limits->room;
    if (room.limit != RY_ROOM_ANY && 2.0 * limits->largest > room.gpus)
        return g_strdup_printf("the largest size that suits the job in %s %s%s is %s; "
                               "allow more time, or %s",
                               ROOMS[room.limit].before, RY_COUNT_TEXT(room.gpus),
                               ROOMS[room.limit].after, RY_COUNT_TEXT(limits->largest),
                               ROOMS[room.limit].remedy);
    return g_strdup_printf("the largest size that suits the model, the batch and the plan is %s; "
                           "allow more time, or raise training.global-batch",
                           RY_COUNT_TEXT(limits->largest));
}

char *ry_size_limits_explain_no_room(const RySizeLimits *limits)
{
    if (!limits->least_over_power)
        return g_strdup_printf("the weights and the optimizer's state alone fill %s GPUs, and the "
                               "cluster, the batch and the plan allow at most %s",
                               RY_COUNT_TEXT(ceil(limits->to_hold)),
                               RY_COUNT_TEXT(limits->largest));
    guint least = (guint)fmin(fmax(ceil(limits->to_hold), limits->least_over_power), RY_MAX_GPUS);
    g_autofree char *draw = draw_text(limits->budget, least);
    return g_strdup_printf("the power budget of %s is too small: the job needs at least %s, "
                           "and %s; raise --power",
                           RY_POWER_TEXT(limits->budget->budget_w), ry_gpus_text(least).text, draw);
}

char *ry_size_limits_explain_late(const RySizeLimits *limits)
{
    if (limits->has_peaked)
        return g_strdup("more GPUs lose more to communication and failures than they add; allow "
                        "more time, raise training.global-batch, or shorten checkpoints and "
                        "restarts");
    g_autofree char *largest = explain_largest(limits);
    if (limits->at_peak <= limits->largest)
        return g_steal_pointer(&largest);
    return g_strdup_printf("even at their peak rate the deadline needs %s GPUs, and %s",
                           RY_COUNT_TEXT(ceil(limits->at_peak)), largest);
}
