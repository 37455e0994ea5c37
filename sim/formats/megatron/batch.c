/* The global batch. Of one that grows during the run, the last is taken: most steps have it. */
#include <math.h>
#include <string.h>

#include "formats/megatron/reader.h"

/* As in 250B. FALSE if there is no number. */
static gboolean read_amount(const char **at, double *amount)
{
    static const char SUFFIXES[] = "KMBT";
    char *end = NULL;
    *amount = g_ascii_strtod(*at, &end);
    if (end == *at || !isfinite(*amount))
        return FALSE;
    const char *suffix = *end ? strchr(SUFFIXES, g_ascii_toupper(*end)) : NULL;
    if (suffix)
        *amount *= pow(1000, (double)(suffix - SUFFIXES + 1));
    *at = end + (suffix != NULL);
    return TRUE;
}

/* The batch at the highest threshold of "0:768 250B:1536", or 0. */
static double last_batch(const char *at)
{
    double last = 0;
    for (double highest = 0; *(at += strspn(at, " ,"));) {
        double threshold = 0;
        double batch = 0;
        if (!read_amount(&at, &threshold) || *at++ != ':' || !read_amount(&at, &batch))
            return 0;
        last = threshold >= highest ? batch : last;
        highest = MAX(highest, threshold);
    }
    return last;
}

void ry_megatron_read_batch(RyTranslation *t)
{
    const char *schedule = ry_translation_text(t, RY_ROW(BATCH_SCHEDULE));
    if (!schedule)
        ry_megatron_read_flag(t, RY_FLAG_GLOBAL_BATCH);
    else if (last_batch(schedule) > 0)
        ry_translation_put_number(t, RY_ROW(BATCH_SCHEDULE), last_batch(schedule));
    else
        ry_translation_miss(t, RY_ROW(BATCH_SCHEDULE),
                            "--step-batch-size-schedule is not a list such as '0:768 250B:1536'");
    const RyArgument *growth = ry_launch_find(t->launch, RY_NAMES(BATCH_SCHEDULE));
    growth = growth ? growth : ry_launch_find(t->launch, RY_NAMES(BATCH_RAMP));
    if (growth && !ry_is_set(t->import->given, RY_TRAINING_GLOBAL_BATCH))
        ry_import_note(t->import, "training.global-batch is the last that --%s reaches",
                       growth->name);
}

void ry_megatron_fit_batch(RyTranslation *t)
{
    guint batch = ry_translation_count(t, RY_TRAINING_GLOBAL_BATCH, 0);
    if (batch == 0)
        ry_translation_put(t, "", RY_PLAN_MICROBATCHES, "1");
    guint64 dp = ry_translation_count(t, RY_PLAN_GPUS, 0) / ry_translation_count(t, RY_PLAN_TP, 1) /
                 ry_translation_count(t, RY_PLAN_CP, 1) / ry_translation_count(t, RY_PLAN_PP, 1);
    guint64 unit = dp * ry_translation_count(t, RY_PLAN_MICRO_BATCH, 1);
    if (unit > 0 && batch > unit && batch % unit != 0 &&
        ry_translation_is_on(t, RY_ROW(DECREASE_BATCH)))
        ry_translation_put_number(t, RY_ROW(DECREASE_BATCH), (double)(batch - batch % unit));
}
