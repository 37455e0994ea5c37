#include "series/ranking.h"

/* The same for two cases of one job. */
static char *job_of(const RyCase *one)
{
    GString *key = g_string_new(ry_case_label(one, "family"));
    for (guint i = 0; i < one->settings->len; i++) {
        const RyAssignment *setting = &g_array_index(one->settings, RyAssignment, i);
        g_autofree char *path = g_ascii_strdown(setting->path, -1);
        if (g_str_equal(path, "plan.gpus") ||
            !(g_str_has_prefix(path, "plan.") || g_str_has_prefix(path, "placement.")))
            g_string_append_printf(key, "\n%s=%s", path, setting->value);
    }
    return g_string_free(key, FALSE);
}

RyRanking ry_ranking_of(const RyCases *cases, const double *predicted_s)
{
    RyRanking ranking = {0};
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Each case's predecessor with the same job, counted from 1. */
    g_autofree guint *before = g_new0(guint, cases->cases->len + 1);
    for (guint i = 0; i < cases->cases->len; i++) {
        double own_s = ry_cases_at(cases, i)->step_s;
        if (!(own_s > 0 && predicted_s[i] > 0))
            continue;
        char *job = job_of(ry_cases_at(cases, i));
        before[i] = GPOINTER_TO_UINT(g_hash_table_lookup(latest, job));
        g_hash_table_insert(latest, job, GUINT_TO_POINTER(i + 1));
        for (guint other = before[i]; other > 0; other = before[other - 1]) {
            double other_s = ry_cases_at(cases, other - 1)->step_s;
            if (MAX(own_s, other_s) <= (1 + RY_RANKING_GAP) * MIN(own_s, other_s))
                continue;
            ranking.pairs++;
            ranking.right += (own_s - other_s) * (predicted_s[i] - predicted_s[other - 1]) > 0;
        }
    }
    return ranking;
}

/* The first case that had this key, which the table takes. */
static guint first_with(GHashTable *firsts, char *key, guint index)
{
    gpointer first = NULL;
    if (!g_hash_table_lookup_extended(firsts, key, NULL, &first))
        first = GUINT_TO_POINTER(index);
    g_hash_table_insert(firsts, key, first);
    return GPOINTER_TO_UINT(first);
}

typedef struct {
    guint job;     /* its first case */
    guint repeats; /* that were timed; 0 except at the first of them */
    double measured_s;
} Plan;

static Plan *plans_of(const RyCases *cases, const RyRow *rows)
{
    Plan *plans = g_new0(Plan, cases->cases->len + 1);
    g_autoptr(GHashTable) jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) timed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        g_autofree char *settings = job_of(one);
        double tokens = rows[i].tokens_per_s * rows[i].step_s;
        plans[i].job = first_with(jobs, g_strdup_printf("%.0f %s", tokens, settings), i);
        if (!(one->step_s > 0 && rows[i].step_s > 0))
            continue;
        char *key = g_strdup_printf("%u %a %a", plans[i].job, rows[i].step_s, rows[i].peak_gib);
        Plan *plan = &plans[first_with(timed, key, i)];
        plan->measured_s += (one->step_s - plan->measured_s) / ++plan->repeats;
    }
    return plans;
}

static gboolean is_preferred(const RyRow *one, const RyRow *other)
{
    return one->fits != other->fits ? one->fits : one->step_s < other->step_s;
}

typedef struct {
    guint plans;
    guint choice, fastest; /* cases */
    gboolean crashes;
} Job;

/* Each is at the index of its first case. */
static Job *jobs_of(const RyCases *cases, const RyRow *rows, const Plan *plans)
{
    Job *jobs = g_new0(Job, cases->cases->len + 1);
    for (guint i = 0; i < cases->cases->len; i++) {
        Job *job = &jobs[plans[i].job];
        if (plans[i].repeats == 0)
            continue;
        if (job->plans++ == 0)
            job->choice = job->fastest = i;
        if (is_preferred(&rows[i], &rows[job->choice]))
            job->choice = i;
        if (plans[i].measured_s < plans[job->fastest].measured_s)
            job->fastest = i;
    }
    for (guint i = 0; i < cases->cases->len; i++) {
        Job *job = &jobs[plans[i].job];
        job->crashes |= ry_cases_at(cases, i)->fit == RY_RAN_OUT_OF_MEMORY && rows[i].fits &&
                        job->plans > 0 && is_preferred(&rows[i], &rows[job->choice]);
    }
    return jobs;
}

RyRegret ry_regret_of(const RyCases *cases, const RyRow *rows)
{
    g_autofree Plan *plans = plans_of(cases, rows);
    g_autofree Job *jobs = jobs_of(cases, rows, plans);
    RyRegret regret = {0};
    for (const Job *job = jobs; job < jobs + cases->cases->len; job++) {
        if (job->plans < 2 && !job->crashes)
            continue;
        double loss = plans[job->choice].measured_s / plans[job->fastest].measured_s - 1;
        regret.mean += (loss - regret.mean) / ++regret.jobs;
        regret.crashes += (guint)job->crashes;
        if (loss > regret.worst) {
            regret.worst = loss;
            regret.worst_choice = job->choice;
            regret.worst_fastest = job->fastest;
        }
    }
    return regret;
}
