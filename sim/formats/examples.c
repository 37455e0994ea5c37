#include "formats/examples.h"

#include <string.h>

enum { MOST_EXAMPLES = 4 };

void ry_examples_add(RyExamples *examples, const char *format, ...)
{
    if (examples->count++ >= MOST_EXAMPLES)
        return;
    if (examples->count > 1)
        g_strlcat(examples->text, ", ", sizeof examples->text);
    gsize length = strlen(examples->text);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(examples->text + length, sizeof examples->text - length, format, arguments);
    va_end(arguments);
}

char *ry_examples_list(const RyExamples *examples)
{
    g_autofree char *text = g_utf8_make_valid(examples->text, -1); /* it may have been cut */
    return g_strdup_printf("(%s): %s%s", RY_COUNT_TEXT(examples->count), text,
                           examples->count > MOST_EXAMPLES ? ", ..." : "");
}

void ry_examples_note(const RyExamples *examples, RyImport *import, const char *format, ...)
{
    if (examples->count == 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *heading = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *list = ry_examples_list(examples);
    ry_import_note(import, "%s %s", heading, list);
}
