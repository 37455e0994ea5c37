/* Quantities as users type and read them. Inside the library every quantity is a double in its
 * base unit: bytes, bytes per second, seconds, FLOP/s, metres, watts. No function here depends on
 * the locale. */
#pragma once

#include <glib.h>

#define RY_GIB 1073741824.0
#define RY_GBPS (1e9 / 8) /* in bytes/s */
#define RY_HOUR_S 3600.0
#define RY_DAY_S 86400.0

typedef enum {
    RY_UNIT_COUNT,    /* 16384, 16_384, 15T, 1.5e13 */
    RY_UNIT_NUMBER,   /* 1.5 */
    RY_UNIT_FRACTION, /* 5%, 0.05 */
    RY_UNIT_RATIO,    /* 4:1, 4, 1:4 */
    RY_UNIT_BYTES,    /* 14GB, 8GiB */
    RY_UNIT_RATE,     /* 400Gbps, 50GB/s */
    RY_UNIT_TIME,     /* 10ms, 60d */
    RY_UNIT_FLOPS,    /* 989TFLOP/s */
    RY_UNIT_DISTANCE, /* 80km */
    RY_UNIT_POWER,    /* 700W */
    RY_UNITS
} RyUnit;

/* What a table of settings calls it, as in "rate". */
const char *ry_units_name(RyUnit unit);

/* The result is finite and not negative. The message quotes `text` but does not say where it is. */
gboolean ry_units_parse(RyUnit unit, const char *text, double *value, GError **error);

/* Formatted text, returned by value so that it can stand in an argument list. */
typedef struct {
    char text[48];
} RyText;

/* Reads back as exactly `value`. */
RyText ry_units_exact(RyUnit unit, double value);

/* For people: three or four digits, and "16,384" for a count. */
RyText ry_units_show(RyUnit unit, double value);

/* As a parameter or token count is said: "70.6B". */
RyText ry_units_show_large(double count);

/* As a long time is said: "3.6 days", "10 minutes". */
RyText ry_units_show_calendar(double seconds);

/* The "s" of a plural. */
static inline const char *ry_plural(double count)
{
    return count == 1 ? "" : "s";
}

#define RY_COUNT_TEXT(value) (ry_units_show(RY_UNIT_COUNT, (double)(value)).text)
#define RY_TIME_TEXT(value) (ry_units_show(RY_UNIT_TIME, value).text)
#define RY_BYTES_TEXT(value) (ry_units_show(RY_UNIT_BYTES, value).text)
#define RY_RATE_TEXT(value) (ry_units_show(RY_UNIT_RATE, value).text)
#define RY_POWER_TEXT(value) (ry_units_show(RY_UNIT_POWER, value).text)
#define RY_PERCENT_TEXT(value) (ry_units_show(RY_UNIT_FRACTION, value).text)
