#include "base/error.h"

GQuark ry_error_quark(void)
{
    return g_quark_from_static_string("railyard");
}

gboolean ry_refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RY_ERROR, RY_ERROR_INPUT, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean ry_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RY_ERROR, RY_ERROR_FAILURE, format, arguments));
    va_end(arguments);
    return FALSE;
}
