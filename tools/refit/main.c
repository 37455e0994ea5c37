#include <gsl/gsl_errno.h>
#include <stdio.h>

#include "base/error.h"
#include "refit.h"

static const struct {
    const char *name;
    gboolean (*run)(RyRefit *refit, GError **error);
} STAGES[] = {{"kernels", ry_refit_kernels},
              {"collectives", ry_refit_collectives},
              {"memory", ry_refit_memory},
              {"runs", ry_refit_runs}};

/* Runs the named stages, or every stage if there are no names. */
static gboolean run_stages(RyRefit *refit, const char *const *names, GError **error)
{
    guint known = 0;
    for (gsize s = 0; s < G_N_ELEMENTS(STAGES); s++)
        known += g_strv_contains(names, STAGES[s].name) ? 1 : 0;
    if (known != g_strv_length((GStrv)names) || !g_file_test(RY_REFIT_TABLES, G_FILE_TEST_IS_DIR))
        return ry_refuse(
            error,
            "usage, at the top of the source tree: refit [kernels] [collectives] [memory] [runs]");
    for (gsize s = 0; s < G_N_ELEMENTS(STAGES); s++)
        if ((!*names || g_strv_contains(names, STAGES[s].name)) && !STAGES[s].run(refit, error))
            return FALSE;
    return ry_refit_write(refit, error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    gsl_set_error_handler_off();
    setvbuf(stdout, NULL, _IOLBF, 0);
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ry_scenario_free);
    g_autoptr(GError) error = NULL;
    if (run_stages(&(RyRefit){.files = files}, (const char *const *)argv + 1, &error))
        return 0;
    fprintf(stderr, "refit: %s\n", error->message);
    return 1;
}
