#include "diagnose/cause.h"

static void clear_cause(gpointer data)
{
    RyCause *cause = data;
    g_array_unref(cause->ranks);
    g_free(cause->message);
    g_free(cause->test);
    g_free(cause->hosts);
}

GArray *ry_causes_new(void)
{
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(RyCause));
    g_array_set_clear_func(causes, clear_cause);
    return causes;
}

void ry_cause_blame(RyCause *cause, GArray *ranks, char *hosts)
{
    g_array_unref(cause->ranks);
    cause->ranks = ranks;
    cause->hosts = hosts;
}

RyCause *ry_causes_add(GArray *causes, const char *code, double seconds, const char *test,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    RyCause cause = {code, seconds, g_array_new(FALSE, FALSE, sizeof(guint)),
                     g_strdup_vprintf(format, arguments), .test = g_strdup(test)};
    va_end(arguments);
    g_array_append_val(causes, cause);
    return &g_array_index(causes, RyCause, causes->len - 1);
}
