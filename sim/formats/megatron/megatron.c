/* A scenario from the way that Megatron-LM is launched. */
#include <string.h>

#include "formats/megatron/launch.h"
#include "formats/megatron/reader.h"
#include "formats/remarks.h"

/* Examples often default to one node, and leave the real number to the environment. */
static void check_world(RyTranslation *t)
{
    guint64 gpus = ry_translation_count(t, RY_PLAN_GPUS, 0);
    guint64 tp = ry_translation_count(t, RY_PLAN_TP, 1);
    guint64 pp = ry_translation_count(t, RY_PLAN_PP, 1);
    guint64 dense = tp * pp * ry_translation_count(t, RY_PLAN_CP, 1);
    guint64 routed = pp * ry_translation_count(t, RY_PLAN_ETP, (guint)tp) *
                     ry_translation_count(t, RY_PLAN_EP, 1);
    gboolean fits_dense = gpus % dense == 0;
    if (fits_dense && gpus % routed == 0)
        return;
    g_autofree char *why = g_strdup_printf(
        "the launcher starts %.0f GPUs, not a multiple of %s = %.0f", (double)gpus,
        fits_dense ? "etp x ep x pp" : "tp x cp x pp", (double)(fits_dense ? routed : dense));
    ry_translation_miss(t, "nnodes|nproc-per-node", RY_PLAN_GPUS, why);
}

/* The default GPU would refuse these formats, though the launch is sound. The launch's own format
 * counts even where the user gives another, so that a sweep over it keeps one GPU. */
static void assume_blackwell(RyTranslation *t)
{
    static const char GPU[] = "b200-sxm";
    RyPrecision precision = ry_translation_count(t, RY_TRAINING_PRECISION, RY_BF16);
    g_autofree char *recipe = ry_megatron_meaning(t, RY_FLAG_FP8_RECIPE);
    gboolean is_mx = g_strcmp0(recipe, "mx") == 0;
    gboolean is_own =
        ry_translation_is_on(t, RY_ROW(FP4)) || (is_mx && ry_translation_is_on(t, RY_ROW(FP8)));
    gboolean needs_blackwell = is_own || precision == RY_FP4 || (is_mx && precision == RY_FP8);
    if (!needs_blackwell || ry_import_is_given_cluster(t->import))
        return;
    ry_translation_put(t, "", RY_NODE_GPU, GPU);
    ry_import_note(t->import, "its number format needs Blackwell, so node.gpu is %s%s", GPU,
                   is_own ? "" : ", but not for other formats; compare them with one --topology");
}

gboolean ry_megatron_read_launch(RyImport *import, const RyLaunch *launch, GError **error)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    RyTranslation translation = {.import = import, .launch = launch, .missing = missing};
    ry_megatron_read_model(&translation);
    if (import->wanted == RY_ELEMENT_SCENARIO) {
        ry_megatron_read_plan(&translation);
        ry_megatron_read_software(&translation);
        ry_megatron_fit_batch(&translation);
        ry_megatron_pad_vocabulary(&translation);
        check_world(&translation);
        assume_blackwell(&translation);
        if (!ry_import_is_given_cluster(import))
            ry_import_note(import,
                           "the arguments say nothing of the cluster; give one with --topology");
    }
    /* Another kind of job explains any value that is missing or bad, so it is reported first. */
    if (!ry_megatron_check_program(launch, error) ||
        !ry_megatron_check_unread(&translation, error)) {
        g_clear_error(&translation.error);
        return FALSE;
    }
    if (strstr(missing->str, "does not settle"))
        g_string_append(missing, "\n'railyard import megatron' also takes the script's variables "
                                 "and arguments, as --env NAME=VALUE and --env 1=VALUE");
    return ry_translation_finish(&translation, error);
}

static gboolean read_launch(RyImport *import, GError **error)
{
    g_autoptr(RyScenario) given = ry_remarks_read(import, error);
    RyImport remarked = *import;
    remarked.given = given;
    g_auto(RyLaunch) launch = {0};
    return given && ry_megatron_find_launch(&launch, &remarked, error) &&
           ry_megatron_read_launch(&remarked, &launch, error);
}

const RyImporter RY_IMPORT_MEGATRON = {
    "megatron",          "A Megatron-LM launch script, command line or log, as a scenario",
    RY_ELEMENT_SCENARIO, ry_megatron_recognises,
    read_launch,         .takes_variables = TRUE};
