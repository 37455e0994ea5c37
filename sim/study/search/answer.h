/* All that `search` reports: the best plans, the rule of thumb, and time against memory. */
#pragma once

#include "study/search/search.h"

typedef struct {
    guint count;   /* of best plans */
    guint budgets; /* smaller than the winner's peak, to search within as well */
} RyQuestion;

typedef struct {
    RySearch *search;
    RyQuestion question;
    GArray *points;   /* RyPoint: the best plans in order, then the rule of thumb's if it has one */
    GPtrArray *runs;  /* RyRun, for each of those */
    guint best_count; /* 0 if nothing fits */
    GArray *frontier; /* RyTried that fit and that no other beats on both counts, fastest first */
} RyAnswer;

/* Refuses if the settings that were given leave no legal plan. */
RyAnswer *ry_answer_new(const RyScenario *scenario, RyQuestion question, const RyWorkers *workers,
                        GError **error);
void ry_answer_free(RyAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyAnswer, ry_answer_free)

/* NULL if no plan of that kind fits. */
static inline const RyRun *ry_answer_rule_of_thumb(const RyAnswer *answer)
{
    return answer->runs->len > answer->best_count ? answer->runs->pdata[answer->best_count] : NULL;
}
