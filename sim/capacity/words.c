#include "capacity/words.h"

#include <math.h>

#define LEAST_WHOLE_AMOUNT 100

RyText ry_money_text(double amount)
{
    if (amount >= LEAST_WHOLE_AMOUNT)
        return ry_units_show(RY_UNIT_COUNT, round(amount));
    RyText text;
    g_snprintf(text.text, sizeof text.text, "%.2f", amount);
    return text;
}

RyText ry_gpus_text(guint gpus)
{
    RyText text;
    g_snprintf(text.text, sizeof text.text, "%s GPU%s", RY_COUNT_TEXT(gpus), ry_plural(gpus));
    return text;
}

void ry_sentences_add(GPtrArray *sentences, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(sentences, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
