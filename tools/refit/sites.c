/* The runs of a family share a cluster and a habit of tuning, which make them all a little faster
 * or slower. A factor for each family takes that up and is then dropped, so that the constants
 * follow how a family's runs differ from each other, and one site's quirk becomes no part of a
 * stack. */
#include "refit.h"

static const RyUnknown FACTOR = {0.5, 2, 1, 0.03};

struct RySites {
    RyFitProblem inner;
    guint *factors; /* each measurement's, among the unknowns */
    GArray *unknowns;
};

static double predict(guint index, const double *values, gpointer data, GError **error)
{
    const RySites *sites = data;
    return sites->inner.predict(index, values, sites->inner.data, error) *
           values[sites->factors[index]];
}

static gboolean depends(guint index, guint unknown, gpointer data)
{
    const RySites *sites = data;
    return unknown < sites->inner.unknown_count
               ? sites->inner.depends(index, unknown, sites->inner.data)
               : unknown == sites->factors[index];
}

RySites *ry_sites_add(RyFitProblem *problem, const RyEvidence *evidence)
{
    RySites *sites = g_new(RySites, 1);
    *sites = (RySites){*problem, g_new(guint, problem->count),
                       g_array_new(FALSE, FALSE, sizeof(RyUnknown))};
    g_array_append_vals(sites->unknowns, problem->unknowns, problem->unknown_count);
    for (guint m = 0; m < problem->count; m++) {
        guint first = 0;
        while (!g_str_equal(ry_evidence_at(evidence, first)->family,
                            ry_evidence_at(evidence, m)->family))
            first++;
        sites->factors[m] = first < m ? sites->factors[first] : sites->unknowns->len;
        if (first == m)
            g_array_append_vals(sites->unknowns, &FACTOR, 1);
    }
    problem->unknown_count = sites->unknowns->len;
    problem->unknowns = &g_array_index(sites->unknowns, RyUnknown, 0);
    problem->predict = predict;
    problem->depends = depends;
    problem->data = sites;
    return sites;
}

void ry_sites_free(RySites *sites)
{
    g_array_unref(sites->unknowns);
    g_free(sites->factors);
    g_free(sites);
}
