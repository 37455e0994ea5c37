/* Which of the ways in framework/megatron_script.h a script takes. No setting holds them, since
 * they are no part of its plan. */
#include <math.h>

#include "formats/megatron/reader.h"
#include "framework/megatron_script.h"

static gboolean has_mend(const RyImport *import, const RyProgramMend *mend)
{
    g_autofree char *pattern = g_strdup_printf(RY_OUTSIDE_COMMENTS "\\Q%s\\E", mend->right);
    return g_regex_match_simple(pattern, import->text, G_REGEX_RAW, 0);
}

gboolean ry_megatron_predates(const RyImport *import, guint year, guint month)
{
    return ry_import_given_or(import, RY_SOFTWARE_RELEASE, INFINITY) < ry_month(year, month);
}

static gboolean predates(const RyImport *import, RyScriptChoice choice)
{
    RySince since = RY_MEGATRON_FAILS_SINCE[choice];
    return ry_megatron_predates(import, since.year, since.month);
}

/* A listing is of a run that started, or of a recipe. Other programs may do otherwise. */
void ry_megatron_read_choices(RyTranslation *t)
{
    const RyLaunch *launch = t->launch;
    if (launch->is_listing || !ry_megatron_runs_decoder(t->import))
        return;
    g_auto(GStrv) modules = ry_translation_words(t, RY_ROW(GRAPH_MODULES));
    gboolean takes[RY_SCRIPT_CHOICES] = {
        [RY_SCRIPT_LOCAL_GRAPHS] = ry_translation_is(t, RY_ROW(GRAPHS), "local") ||
                                   ry_launch_find(launch, "enable-cuda-graph"),
        /* A hybrid can be told that it has dense layers. */
        [RY_SCRIPT_MLP_GRAPHS] =
            ry_words_have(modules, "mlp") && !(ry_launch_find(launch, RY_NAMES(HYBRID_PATTERN)) &&
                                               ry_launch_find(launch, RY_NAMES(EXPERT_LAYERS))),
        [RY_SCRIPT_DOUBLE_BUFFER] =
            ry_launch_find(launch, RY_NAMES(DOUBLE_BUFFER)) ||
            ry_launch_find(launch, "use-nccl-ub|megatron-fsdp-max-pool-double-buffer"),
        /* Its switch is software.scatter-gradients, which the rule reads. */
        [RY_SCRIPT_PADDED_SHARDS] = TRUE,
    };
    for (guint i = 0; i < RY_PROGRAM_MENDS; i++)
        takes[RY_MEGATRON_MENDS[i].choice] = !has_mend(t->import, &RY_MEGATRON_MENDS[i]);
    for (RyScriptChoice choice = 0; choice < RY_SCRIPT_CHOICES; choice++)
        *t->import->script_choices |= (guint)(takes[choice] && !predates(t->import, choice))
                                      << choice;
}
