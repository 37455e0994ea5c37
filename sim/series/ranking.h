/* How well predictions choose among the measured plans of a job. Cases are of one job if they have
 * the same family and differ only in plan and placement, on the same number of GPUs. */
#pragma once

#include "scenario/cases.h"
#include "series/row.h"

typedef struct {
    guint64 pairs, right;
} RyRanking;

#define RY_RANKING_GAP 0.05

/* The pairs of one job whose measured times are more than RY_RANKING_GAP apart, and how many were
 * predicted in that order. */
RyRanking ry_ranking_of(const RyCases *cases, const double *predicted_s);

/* A job's choice is its plan that is predicted fastest, of those said to fit if any is. Its regret
 * is the choice's measured time over the job's least, less 1. */
typedef struct {
    guint jobs;    /* that have two timed plans, or one and a crash */
    guint crashes; /* jobs in which a plan that ran out of memory would have been chosen first */
    double mean, worst;
    guint worst_choice, worst_fastest; /* the cases of those two plans, if `worst` is above 0 */
} RyRegret;

/* Rows that are predicted alike, as repeats are, count as one plan at their mean. Plans that give
 * the step different numbers of tokens are no alternatives, so they are of different jobs here. */
RyRegret ry_regret_of(const RyCases *cases, const RyRow *rows);
