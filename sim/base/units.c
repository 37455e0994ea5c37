#include "base/units.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

typedef struct {
    const char *name;
    double scale;
} Suffix;

static const Suffix COUNTS[] = {{"", 1},    {"k", 1e3},  {"m", 1e6}, {"b", 1e9},
                                {"g", 1e9}, {"t", 1e12}, {NULL, 0}};
static const Suffix NUMBERS[] = {{"", 1}, {"x", 1}, {NULL, 0}};
static const Suffix FRACTIONS[] = {{"", 1}, {"%", 0.01}, {NULL, 0}};
static const Suffix TIMES[] = {
    {"ps", 1e-12},  {"ns", 1e-9},     {"us", 1e-6},      {"µs", 1e-6},   {"μs", 1e-6},
    {"usec", 1e-6}, {"ms", 1e-3},     {"msec", 1e-3},    {"s", 1},       {"sec", 1},
    {"secs", 1},    {"second", 1},    {"seconds", 1},    {"min", 60},    {"mins", 60},
    {"minute", 60}, {"minutes", 60},  {"h", 3600},       {"hr", 3600},   {"hrs", 3600},
    {"hour", 3600}, {"hours", 3600},  {"d", 86400},      {"day", 86400}, {"days", 86400},
    {"w", 604800},  {"week", 604800}, {"weeks", 604800}, {NULL, 0}};
static const Suffix FLOPS[] = {{"flop/s", 1},     {"gflop/s", 1e9}, {"gflops", 1e9},
                               {"tflop/s", 1e12}, {"tflops", 1e12}, {"pflop/s", 1e15},
                               {"pflops", 1e15},  {NULL, 0}};
static const Suffix POWERS[] = {{"w", 1}, {"kw", 1e3}, {"mw", 1e6}, {"gw", 1e9}, {NULL, 0}};
static const Suffix DISTANCES[] = {{"km", 1e3}, {"m", 1}, {NULL, 0}};

/* The suffixes that are written, largest first. */
static const Suffix WRITTEN_PLAIN[] = {{"", 1}, {NULL, 0}};
static const Suffix WRITTEN_PERCENT[] = {{"%", 0.01}, {NULL, 0}};
static const Suffix WRITTEN_BYTES[] = {{"PB", 1e15}, {"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6},
                                       {"kB", 1e3},  {"B", 1},     {NULL, 0}};
static const Suffix WRITTEN_BINARY[] = {{"GiB", RY_GIB}, {"MiB", RY_GIB / 1024}, {NULL, 0}};
static const Suffix WRITTEN_RATES[] = {{"TB/s", 1e12}, {"GB/s", 1e9}, {"MB/s", 1e6},
                                       {"kB/s", 1e3},  {"B/s", 1},    {NULL, 0}};
static const Suffix WRITTEN_TIMES[] = {
    {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}, {NULL, 0}};
static const Suffix WRITTEN_FLOPS[] = {{"TFLOP/s", 1e12}, {"FLOP/s", 1}, {NULL, 0}};
static const Suffix WRITTEN_POWERS[] = {{"GW", 1e9}, {"MW", 1e6}, {"kW", 1e3}, {"W", 1}, {NULL, 0}};
static const Suffix WRITTEN_LARGE[] = {{"T", 1e12}, {"B", 1e9}, {"M", 1e6},
                                       {"k", 1e3},  {"", 1},    {NULL, 0}};

static const struct {
    const char *name, *expected;
    const Suffix *read; /* NULL where bits must be told from bytes */
    const Suffix *written;
} UNITS[] = {
    [RY_UNIT_COUNT] = {"count", "a whole number such as 16384, 16_384 or 15T", COUNTS,
                       WRITTEN_PLAIN},
    [RY_UNIT_NUMBER] = {"number", "a number such as 1.5", NUMBERS, WRITTEN_PLAIN},
    [RY_UNIT_FRACTION] = {"share", "a share such as 5% or 0.05", FRACTIONS, WRITTEN_PERCENT},
    [RY_UNIT_RATIO] = {"ratio", "a ratio such as 4:1", NUMBERS, WRITTEN_PLAIN},
    [RY_UNIT_BYTES] = {"size", "a size such as 14GB or 8GiB", NULL, WRITTEN_BYTES},
    [RY_UNIT_RATE] = {"rate", "a rate such as 400Gbps or 50GB/s", NULL, WRITTEN_RATES},
    [RY_UNIT_TIME] = {"time", "a time such as 2us, 10ms, 10min or 60d", TIMES, WRITTEN_TIMES},
    [RY_UNIT_FLOPS] = {"FLOP/s", "a speed such as 989TFLOP/s", FLOPS, WRITTEN_FLOPS},
    [RY_UNIT_DISTANCE] = {"distance", "a distance such as 80km or 500m", DISTANCES, DISTANCES},
    [RY_UNIT_POWER] = {"power", "a power such as 700W", POWERS, WRITTEN_POWERS},
};

const char *ry_units_name(RyUnit unit)
{
    return UNITS[unit].name;
}

/* Dividing by 1000 is exact where multiplying by 0.001 is not, so 10ms equals 0.01s. */
static double scaled(double number, double scale)
{
    return scale < 1 ? number / round(1 / scale) : number * scale;
}

/* Bytes in a unit such as "GiB" or "Gbit"; 0 if it is none, and NAN for a doubtful "gb". */
static double data_scale(const char *unit, gboolean b_is_bits)
{
    static const char PREFIXES[] = "kmgtp";
    const char *prefix = *unit ? strchr(PREFIXES, g_ascii_tolower(*unit)) : NULL;
    const char *name = unit;
    double scale = 1;
    if (prefix) {
        gboolean binary = g_ascii_tolower(unit[1]) == 'i';
        scale = pow(binary ? 1024 : 1000, (double)(prefix - PREFIXES + 1));
        name += binary ? 2 : 1;
    }
    if (!strcmp(name, "B") || !g_ascii_strcasecmp(name, "byte") ||
        !g_ascii_strcasecmp(name, "bytes"))
        return scale;
    if (!g_ascii_strcasecmp(name, "bit") || !g_ascii_strcasecmp(name, "bits"))
        return scale / 8;
    if (strcmp(name, "b") != 0)
        return 0;
    /* Whoever types all in lower case may mean either. */
    return b_is_bits || !prefix || g_ascii_isupper(*unit) ? scale / 8 : (double)NAN;
}

static double rate_scale(const char *unit)
{
    static const char *const PER_SECOND[] = {"/s", "/sec", "ps"};
    gsize length = strlen(unit);
    for (gsize i = 0; i < G_N_ELEMENTS(PER_SECOND); i++) {
        gsize tail = strlen(PER_SECOND[i]);
        if (length <= tail || g_ascii_strcasecmp(unit + length - tail, PER_SECOND[i]) != 0)
            continue;
        if (g_str_has_suffix(unit, "BPS"))
            return (double)NAN;
        g_autofree char *data = g_strndup(unit, length - tail);
        return data_scale(data, PER_SECOND[i][0] == 'p');
    }
    return 0;
}

static double suffix_scale(RyUnit unit, const char *suffix)
{
    if (!UNITS[unit].read)
        return unit == RY_UNIT_RATE ? rate_scale(suffix) : data_scale(suffix, FALSE);
    for (const Suffix *known = UNITS[unit].read; known->name; known++)
        if (!g_ascii_strcasecmp(suffix, known->name))
            return known->scale;
    return 0;
}

/* Drops the underscores that group digits, and spaces other than those between two digits. */
static char *compact(const char *text)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const char *next = g_utf8_next_char(at);
        gboolean in_number =
            kept->len > 0 && g_ascii_isdigit(kept->str[kept->len - 1]) && g_ascii_isdigit(*next);
        gboolean space = g_unichar_isspace(g_utf8_get_char(at));
        if (space ? in_number : !(*at == '_' && in_number))
            g_string_append_len(kept, at, next - at);
    }
    return g_string_free(kept, FALSE);
}

/* The rest of `text` after its leading decimal number, or NULL if it has none. */
static const char *read_number(const char *text, double *number)
{
    const char *digits = text + (*text == '+' || *text == '-');
    if (!g_ascii_isdigit(digits[*digits == '.']) || !g_ascii_strncasecmp(digits, "0x", 2))
        return NULL;
    char *rest = NULL;
    *number = g_ascii_strtod(text, &rest);
    return rest;
}

static gboolean finish_ratio(const char *text, const char *rest, double *value, GError **error)
{
    double other = 1;
    if (*rest == ':')
        rest = read_number(rest + 1, &other);
    else if (*value < 1)
        rest = NULL;
    if (!rest || suffix_scale(RY_UNIT_RATIO, rest) == 0 || *value <= 0 || other <= 0)
        return ry_refuse(error, "'%s' is not %s", text, UNITS[RY_UNIT_RATIO].expected);
    *value = MAX(*value, other) / MIN(*value, other);
    return TRUE;
}

static gboolean apply_suffix(RyUnit unit, const char *text, const char *suffix, double *value,
                             GError **error)
{
    const char *expected = UNITS[unit].expected;
    gboolean is_plain = unit == RY_UNIT_COUNT || unit == RY_UNIT_NUMBER;
    double scale = suffix_scale(unit, suffix);
    if (isnan(scale))
        return ry_refuse(error,
                         "the unit of '%s' could be bits or bytes; write Gb for gigabits "
                         "or GB for gigabytes",
                         text);
    if (scale == 0 && !*suffix && *value == 0)
        return TRUE;
    if (scale == 0 && !*suffix)
        return ry_refuse(error, "'%s' needs a unit; expected %s", text, expected);
    if (scale == 0 && is_plain)
        return ry_refuse(error, "'%s' is not %s", text, expected);
    if (scale == 0)
        return ry_refuse(error, "'%s' has no known unit; expected %s", text, expected);
    *value = scaled(*value, scale);
    if (unit != RY_UNIT_COUNT)
        return TRUE;
    if (fabs(*value - round(*value)) > 1e-12 * *value)
        return ry_refuse(error, "'%s' is not %s", text, expected);
    *value = round(*value);
    return TRUE;
}

gboolean ry_units_parse(RyUnit unit, const char *text, double *value, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL))
        return ry_refuse(error, "the value is not UTF-8 text; expected %s", UNITS[unit].expected);
    g_autofree char *plain = compact(text);
    const char *rest = read_number(plain, value);
    if (!rest)
        return ry_refuse(error, "'%s' is not %s", text, UNITS[unit].expected);
    if (*rest == ',')
        return ry_refuse(error,
                         "the comma in '%s' is ambiguous: it could group thousands or "
                         "mark decimals; write 1024 or 1_024, and 1.5",
                         text);
    if (signbit(*value))
        return ry_refuse(error, "'%s' is negative; expected %s", text, UNITS[unit].expected);
    if (unit == RY_UNIT_RATIO ? !finish_ratio(text, rest, value, error)
                              : !apply_suffix(unit, text, rest, value, error))
        return FALSE;
    return isfinite(*value) || ry_refuse(error, "'%s' is past the limit of any number", text);
}

static const Suffix *suffix_for(const Suffix *written, double value)
{
    const Suffix *suffix = written;
    if (value == 0) {
        while (suffix[1].name && suffix->scale > 1)
            suffix++;
        return suffix;
    }
    /* Three digits would round anything larger up to 1000 of the next suffix. */
    const double least = 0.9995;
    while (suffix[1].name && fabs(value) < suffix->scale * least)
        suffix++;
    return suffix;
}

static RyText with_suffix(const char *format, double number, const char *gap, const char *suffix)
{
    RyText result;
    g_ascii_formatd(result.text, sizeof result.text, format, number);
    g_strlcat(result.text, *suffix ? gap : "", sizeof result.text);
    g_strlcat(result.text, suffix, sizeof result.text);
    return result;
}

RyText ry_units_exact(RyUnit unit, double value)
{
    const Suffix *suffix = suffix_for(UNITS[unit].written, value);
    const char *name = unit == RY_UNIT_RATIO ? ":1" : suffix->name;
    RyText brief = with_suffix("%.15g", value / suffix->scale, "", name);
    for (const Suffix *each = WRITTEN_BINARY; unit == RY_UNIT_BYTES && each->name; each++) {
        RyText binary = with_suffix("%.15g", value / each->scale, "", each->name);
        if (strlen(binary.text) < strlen(brief.text))
            brief = binary;
    }
    double again = 0;
    if (ry_units_parse(unit, brief.text, &again, NULL) && again == value)
        return brief;
    const char *base = unit == RY_UNIT_FRACTION ? "" : suffix_for(UNITS[unit].written, 1)->name;
    return with_suffix("%.17g", value, "", base);
}

static RyText grouped(double count)
{
    RyText digits = with_suffix(count < 1e18 ? "%.0f" : "%.3g", count, "", "");
    if (count >= 1e18 || count < 0)
        return digits;
    RyText result = {{0}};
    gsize length = strlen(digits.text);
    char *out = result.text;
    for (gsize i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

static RyText three_digits(const Suffix *written, double value, const char *gap)
{
    const Suffix *suffix = suffix_for(written, value);
    double number = value / suffix->scale;
    return with_suffix(fabs(number) >= 100 && fabs(number) < 1e9 ? "%.0f" : "%.3g", number, gap,
                       suffix->name);
}

RyText ry_units_show(RyUnit unit, double value)
{
    switch (unit) {
    case RY_UNIT_COUNT:
        return grouped(value);
    case RY_UNIT_FRACTION:
        return with_suffix("%.1f", 100 * value, "", "%");
    case RY_UNIT_RATIO:
        return with_suffix("%.3g", value, "", ":1");
    case RY_UNIT_TIME:
        if (value >= 1 && value < 1000)
            return with_suffix("%#.4g", value, " ", "s");
        return three_digits(WRITTEN_TIMES, value, " ");
    default:
        return three_digits(UNITS[unit].written, value, " ");
    }
}

RyText ry_units_show_large(double count)
{
    return three_digits(WRITTEN_LARGE, count, "");
}

RyText ry_units_show_calendar(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } SPANS[] = {{"days", RY_DAY_S}, {"hours", RY_HOUR_S}, {"minutes", 60}};
    for (gsize i = 0; i < G_N_ELEMENTS(SPANS); i++) {
        double tenths = round(10 * seconds / SPANS[i].seconds);
        if (seconds >= 2 * SPANS[i].seconds)
            return with_suffix(fmod(tenths, 10) != 0 ? "%.1f" : "%.0f", tenths / 10, " ",
                               SPANS[i].name);
    }
    return ry_units_show(RY_UNIT_TIME, seconds);
}
