#include "formats/megatron/emitter.h"
#include "formats/remarks.h"
#include "framework/megatron_script.h"

void ry_emit_text(RyEmitter *e, RyFlagId id, const char *value)
{
    g_autofree char *flag = ry_flag_spelling(&RY_MEGATRON_FLAGS[id]);
    g_ptr_array_add(e->flags, g_strconcat(flag, *value ? " " : "", value, NULL));
    e->is_said[RY_MEGATRON_FLAGS[id].setting] = TRUE;
}

void ry_emit_number(RyEmitter *e, RyFlagId id, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    ry_emit_text(e, id, g_ascii_formatd(text, sizeof text, "%.15g", number));
}

void ry_emit(RyEmitter *e, RyFlagId id)
{
    const RyFlag *flag = &RY_MEGATRON_FLAGS[id];
    if (!flag->meanings) {
        ry_emit_number(e, id, ry_number(e->settings, flag->setting));
        return;
    }
    g_autofree char *value = ry_value_format(flag->setting, ry_value(e->settings, flag->setting));
    g_auto(GStrv) meanings = ry_flag_meanings(flag);
    char **pair = meanings;
    while (*pair && !g_str_equal(pair[1], value))
        pair += 2;
    if (*pair)
        ry_emit_text(e, id, pair[0]);
}

static gboolean has_flag(RySetting setting)
{
    for (RyFlagId id = 0; id < RY_FLAGS; id++)
        if (RY_MEGATRON_FLAGS[id].setting == setting &&
            RY_MEGATRON_FLAGS[id].group != RY_FLAGS_ALIAS)
            return TRUE;
    return FALSE;
}

/* A flag's absence says a value too, except where the profile would then supply one. */
static void add_remarks(RyEmitter *e)
{
    for (RySetting setting = 0; setting < RY_SETTING_NONE; setting++) {
        RyElementKind element = ry_setting_spec(setting)->element;
        gboolean is_unsaid = ry_remark_can_hold(element) && ry_is_given(e->settings, setting) &&
                             !e->is_said[setting] &&
                             (element == RY_ELEMENT_SOFTWARE || !has_flag(setting));
        if (is_unsaid || e->needs_remark[setting])
            g_ptr_array_add(e->job.remarks, ry_remark_new(e->settings, setting));
    }
}

static GPtrArray *strings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

RyMegatronJob ry_megatron_emit(const RyScenario *settings, const RyPlannedJob *planned,
                               const RyWork *work)
{
    RyEmitter e = {settings,
                   planned,
                   work,
                   work->model,
                   &work->plan,
                   &work->platform->stack,
                   .job = {strings_new(), strings_new(), strings_new(), strings_new(),
                           strings_new(), g_ptr_array_new()}};
    e.flags = e.job.model;
    if (work->model->layers > 0)
        ry_megatron_emit_model(&e);
    e.flags = e.job.plan;
    ry_megatron_emit_plan(&e);
    add_remarks(&e);
    for (guint i = 0; i < RY_PROGRAM_MENDS; i++)
        if (ry_megatron_fails_with(planned, RY_MEGATRON_MENDS[i].choice))
            g_ptr_array_add(e.job.mends, (gpointer)&RY_MEGATRON_MENDS[i]);
    return e.job;
}

void ry_megatron_job_clear(RyMegatronJob *job)
{
    GPtrArray *lists[] = {job->model,   job->plan,    job->environment,
                          job->caveats, job->remarks, job->mends};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
}
