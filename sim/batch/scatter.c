#include "batch/scatter.h"

#include <math.h>

#include "base/error.h"
#include "series/errors.h"

enum {
    LEFT = 64,
    TOP = 44,
    SIDE = 440,
    WIDTH = 780,
    HEIGHT = 540,
    LEGEND_ROW = 22,
    MOST_IN_LEGEND = 18
};

#define BAND 1.1 /* the shaded error either way */

/* Paul Tol's muted scheme, which the colour-blind can tell apart. */
static const char *const COLOURS[] = {"#332288", "#88ccee", "#44aa99", "#117733",
                                      "#999933", "#ddcc77", "#cc6677", "#882255",
                                      "#aa4499", "#555555", "#ee7733"};

typedef struct {
    double low, high; /* powers of ten */
} Axis;

static double along(Axis axis, double seconds)
{
    return SIDE * (log10(seconds) - axis.low) / (axis.high - axis.low);
}

static void append_frame(Axis axis, GString *out)
{
    double band = along(axis, BAND * pow(10, axis.low));
    g_string_append_printf(
        out, "<path d=\"M%d %d v%.1f L%.1f %d H%d v%.1f L%.1f %d z\" fill=\"#e8e8e8\"/>\n", LEFT,
        TOP + SIDE, -band, LEFT + SIDE - band, TOP, LEFT + SIDE, band, LEFT + band, TOP + SIDE);
    for (int power = (int)axis.low; power <= axis.high; power++) {
        double at = along(axis, pow(10, power));
        g_string_append_printf(out, "<path d=\"M%.1f %d v%d M%d %.1f h%d\" stroke=\"#ccc\"/>\n",
                               LEFT + at, TOP, SIDE, LEFT, TOP + SIDE - at, SIDE);
        g_string_append_printf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
                               LEFT + at, TOP + SIDE + 18, pow(10, power));
        g_string_append_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
                               LEFT - 6, TOP + SIDE - at + 4, pow(10, power));
    }
    g_string_append_printf(
        out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">measured step time (s)</text>\n",
        LEFT + SIDE / 2, TOP + SIDE + 42);
    g_string_append_printf(out,
                           "<text transform=\"translate(18 %d) rotate(-90)\" "
                           "text-anchor=\"middle\">predicted (s)</text>\n",
                           TOP + SIDE / 2);
}

static void append_family(const RyCases *cases, const double *predicted_s,
                          const RyFamilyError *family, guint index, Axis axis, GString *out)
{
    g_string_append_printf(out, "<g fill=\"%s\" fill-opacity=\"0.8\">\n",
                           COLOURS[index % G_N_ELEMENTS(COLOURS)]);
    for (guint i = 0; i < cases->cases->len; i++) {
        const RyCase *one = ry_cases_at(cases, i);
        const char *name = ry_case_label(one, "family");
        if (one->step_s > 0 && predicted_s[i] > 0 && g_str_equal(name ? name : "", family->family))
            g_string_append_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/>\n",
                                   LEFT + along(axis, one->step_s),
                                   TOP + SIDE - along(axis, predicted_s[i]));
    }
    guint y = TOP + 12 + index * LEGEND_ROW;
    if (index < MOST_IN_LEGEND) {
        g_autofree char *legend = g_markup_printf_escaped(
            "<circle cx=\"%d\" cy=\"%u\" r=\"5\"/><text x=\"%d\" y=\"%u\" fill=\"#222\">%s (%u): "
            "%.1f%%</text>\n",
            LEFT + SIDE + 36, y, LEFT + SIDE + 48, y + 4, *family->family ? family->family : "runs",
            family->count, 100 * family->mean);
        g_string_append(out, legend);
    }
    g_string_append(out, "</g>\n");
}

gboolean ry_scatter_svg(const RyCases *cases, const double *predicted_s, GString *out,
                        GError **error)
{
    g_auto(RyErrors) errors = ry_errors_of_cases(cases, RY_STEP_TIME, predicted_s);
    if (errors.count == 0)
        return ry_refuse(error, "there is nothing to plot; no row with a measured.step_s can run");
    Axis axis = {INFINITY, -INFINITY};
    for (guint i = 0; i < cases->cases->len; i++) {
        double measured_s = ry_cases_at(cases, i)->step_s;
        if (measured_s > 0 && predicted_s[i] > 0) {
            axis.low = fmin(axis.low, floor(log10(fmin(measured_s, predicted_s[i]))));
            axis.high = fmax(axis.high, floor(log10(fmax(measured_s, predicted_s[i]))) + 1);
        }
    }
    g_string_append_printf(out,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
                           "width=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n"
                           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                           "<text x=\"%d\" y=\"24\" font-size=\"15\">%u runs: mean error %.1f%% "
                           "over families; the band is %.0f%% either way</text>\n",
                           WIDTH, HEIGHT, WIDTH, LEFT, errors.count, 100 * errors.mean,
                           100 * (BAND - 1));
    append_frame(axis, out);
    for (guint f = 0; f < errors.families->len; f++)
        append_family(cases, predicted_s, &g_array_index(errors.families, RyFamilyError, f), f,
                      axis, out);
    g_string_append(out, "</svg>\n");
    return TRUE;
}
