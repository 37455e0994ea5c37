#include "formats/nccl/operations.h"

#include "base/error.h"
#include "base/names.h"

static char *plain_name(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    GString *plain = g_string_new(lower);
    const char *const dropped[] = {"_perf", "_mpi", "_", "-"};
    for (gsize i = 0; i < G_N_ELEMENTS(dropped); i++)
        g_string_replace(plain, dropped[i], "", 0);
    return g_string_free(plain, FALSE);
}

gboolean ry_nccl_tests_find_operation(const char *name, RyOperation *operation, GError **error)
{
    const char *names[RY_SHIFT + 2] = {0};
    g_autofree char *typed = plain_name(name);
    for (*operation = 0; *operation <= RY_SHIFT; ++*operation) {
        names[*operation] = ry_operation_name(*operation);
        g_autofree char *known = plain_name(names[*operation]);
        if (g_str_equal(typed, known))
            return TRUE;
    }
    g_autofree char *hint = ry_names_hint(name, names);
    return ry_refuse(error, "there is no collective '%s'; %s", name, hint);
}

gboolean ry_nccl_tests_divides(RyOperation operation)
{
    return operation != RY_ALL_REDUCE && operation != RY_BROADCAST && operation != RY_REDUCE &&
           operation != RY_SHIFT;
}

double ry_nccl_tests_bus_factor(RyOperation operation, guint ranks)
{
    double others = (ranks - 1.0) / ranks;
    return operation == RY_ALL_REDUCE ? 2 * others : ry_nccl_tests_divides(operation) ? others : 1;
}
