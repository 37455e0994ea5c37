#include "series/ranking.h"

#include <math.h>

/* The same for two cases of one job, or `with_plan` for repeats of one of its plans. */
static char *key_of(const RyCase *one, gboolean with_plan)
{
    GString *key = g_string_new(ry_case_label(one, "family"));
    for (guint i = 0; i < one->settings->len; i++) {
        const RyAssignment *setting = &g_array_index(one->settings, RyAssignment, i);
        g_autofree char *path = g_ascii_strdown(setting->path, -1);
        if (with_plan || g_str_equal(path, "plan.gpus") ||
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
        char *job = key_of(ry_cases_at(cases, i), FALSE);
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

/* For the first case of each plan, the mean measured time of its repeats; 0 for other cases. */
static double *times_of_plans(const RyCases *cases, const RyRow *rows)
{
    double *mean_s = g_new0(double, cases->cases->len + 1);
    g_autofree guint *repeats = g_new0(guint, cases->cases->len + 1);
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        if (!(one->step_s > 0 && rows[i].step_s > 0))
            continue;
        guint first = first_with(firsts, key_of(one, TRUE), i);
        mean_s[first] += (one->step_s - mean_s[first]) / ++repeats[first];
    }
    return mean_s;
}

typedef struct {
    guint plans;
    guint choice, fastest; /* cases */
} Job;

RyRegret ry_regret_of(const RyCases *cases, const RyRow *rows)
{
    g_autofree double *measured_s = times_of_plans(cases, rows);
    g_autofree Job *jobs = g_new0(Job, cases->cases->len + 1); /* each at its first case */
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cases->cases->len; i++) {
        if (measured_s[i] == 0)
            continue;
        g_autofree char *settings = key_of(ry_cases_at(cases, i), FALSE);
        double tokens = round(rows[i].tokens_per_s * rows[i].step_s);
        Job *job = &jobs[first_with(firsts, g_strdup_printf("%.0f %s", tokens, settings), i)];
        if (job->plans++ == 0)
            job->choice = job->fastest = i;
        /* Between plans that are predicted alike, the slower is assumed: row order earns nothing.
         */
        if (rows[i].step_s < rows[job->choice].step_s ||
            (rows[i].step_s == rows[job->choice].step_s && measured_s[i] > measured_s[job->choice]))
            job->choice = i;
        if (measured_s[i] < measured_s[job->fastest])
            job->fastest = i;
    }
    RyRegret regret = {0};
    for (const Job *job = jobs; job < jobs + cases->cases->len; job++) {
        if (job->plans < 2)
            continue;
        double loss = measured_s[job->choice] / measured_s[job->fastest] - 1;
        regret.mean += (loss - regret.mean) / ++regret.jobs;
        if (loss > regret.worst)
            regret = (RyRegret){regret.jobs, regret.mean, loss, job->choice, job->fastest};
    }
    return regret;
}
