#include "series/errors.h"

#include <math.h>

RyErrors ry_errors_new(guint count, const char *const *families, const double *predicted,
                       const double *measured)
{
    RyErrors errors = {.families = g_array_new(FALSE, TRUE, sizeof(RyFamilyError))};
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++) {
        if (!(predicted[i] > 0 && measured[i] > 0))
            continue;
        const char *name = families[i] ? families[i] : "";
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
        if (number == 0) {
            number = g_array_set_size(errors.families, errors.families->len + 1)->len;
            g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(number));
        }
        RyFamilyError *family = &g_array_index(errors.families, RyFamilyError, number - 1);
        double error = predicted[i] / measured[i] - 1;
        family->family = name;
        family->mean += fabs(error);
        family->bias += error;
        if (family->count++ == 0 || fabs(error) > fabs(family->worst)) {
            family->worst = error;
            family->worst_case = i;
        }
    }
    for (guint f = 0; f < errors.families->len; f++) {
        RyFamilyError *family = &g_array_index(errors.families, RyFamilyError, f);
        family->mean /= family->count;
        family->bias /= family->count;
        errors.count += family->count;
        errors.mean += family->mean / errors.families->len;
        errors.bias += family->bias / errors.families->len;
    }
    return errors;
}

void ry_errors_clear(RyErrors *errors)
{
    g_clear_pointer(&errors->families, g_array_unref);
}

RyErrors ry_errors_of_cases(const RyCases *cases, RyMeasure measure, const double *predicted)
{
    guint count = cases->cases->len;
    g_autofree const char **families = g_new(const char *, count + 1);
    g_autofree double *measured = g_new(double, count + 1);
    for (guint i = 0; i < count; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        families[i] = ry_case_label(one, "family");
        measured[i] = (double[]){one->step_s, one->peak_gib, one->reserved_gib}[measure];
    }
    return ry_errors_new(count, families, predicted, measured);
}
