#include "design/report/design_text.h"

#include "base/numbers.h"
#include "capacity/report/parts_report.h"
#include "capacity/words.h"
#include "design/report/conclusion.h"
#include "design/report/words.h"
#include "run/report/run_text.h"

static void append_frontier(const RyDesigns *designs, const RyTerminal *terminal, GString *out)
{
    const RySetup *setup = ry_designs_at(designs, 0)->run->setup;
    g_autofree char *remark =
        g_strdup_printf("of %s fabric%s that can be built for %s node%s from %u-port switches",
                        RY_COUNT_TEXT(designs->candidates), ry_plural(designs->candidates),
                        RY_COUNT_TEXT(setup->topology->node_count),
                        ry_plural(setup->topology->node_count), setup->topology->radix);
    ry_text_heading(out, terminal, "Frontier", remark);
    g_auto(RyTable) table = ry_table_new("rlrrrrl");
    ry_table_add(&table, "\twiring, nodes in a group, uplinks\tprice\t%s\tlonger\t1B tokens \t",
                 setup->job_count > 1 ? "" : "step");
    for (guint i = 0; i < designs->designs->len; i++) {
        const RyDesign *design = ry_designs_at(designs, i);
        g_autofree char *name = ry_design_name(design, designs->requirements);
        ry_table_add(
            &table, "%u\t%s\t%s\t%s\t%s\t%s%s\t%s", i + 1, name,
            ry_money_text(design->parts.price).text,
            setup->job_count > 1 ? "" : RY_TIME_TEXT(design->run->jobs->step_s),
            design->slowdown > 1 ? RY_PERCENT_TEXT(design->slowdown - 1) : "-",
            design->tokens_per_s > 0 ? ry_money_text(ry_design_cost_per_billion(design)).text : "-",
            i == designs->cheapest_per_token ? "*" : " ", i == designs->best ? "best" : "");
    }
    ry_table_append(&table, 2, out);
    g_string_append(
        out, "  * the least, with the GPUs, their energy and the fabric's write-off counted\n");
}

static void append_tiers(const RyDesign *design, GString *out)
{
    const RyTopology *topology = design->run->setup->topology;
    g_auto(RyTable) table = ry_table_new("lrrrrrrl");
    ry_table_add(
        &table,
        "tier\tnodes in a group\tswitches\tports used\tcables down\toptics\tuplinks\tcarries");
    for (guint t = 0; t < topology->tier_count; t++) {
        const RyTierParts *parts = &design->inventory.tiers[t];
        g_autofree char *crossing = ry_design_crossing(design, t + 1);
        ry_table_add(&table, "%s\t%s\t%s\t%u\t%s\t%s\t%s\t%s", topology->level_names[t + 1],
                     RY_COUNT_TEXT(topology->tiers[t].nodes), RY_COUNT_TEXT(parts->switches),
                     parts->ports, RY_COUNT_TEXT(parts->cables), RY_COUNT_TEXT(parts->optics),
                     t + 1 < topology->tier_count
                         ? ry_units_show(RY_UNIT_RATIO, topology->tiers[t].oversubscription).text
                         : "-",
                     crossing ? crossing : "nothing");
    }
    ry_table_append(&table, 2, out);
}

static void append_design(const RyDesigns *designs, guint index, const RyTerminal *terminal,
                          GString *out)
{
    const RyDesign *design = ry_designs_at(designs, index);
    const RyRun *run = design->run;
    g_autofree char *title = g_strdup_printf("Design %u", index + 1);
    g_autofree char *name = ry_design_name(design, designs->requirements);
    ry_text_heading(out, terminal, title, name);
    append_tiers(design, out);
    ry_parts_text(&design->parts, 2, g_string_append_c(out, '\n'));
    g_string_append_c(out, '\n');
    g_autofree char *buys = ry_designs_what_it_buys(designs, index);
    g_autofree char *over = buys ? g_strdup_printf("Over design %u, %s.", index, buys) : NULL;
    g_autofree char *traffic = ry_design_traffic(design);
    if (over)
        ry_run_text_labelled(out, terminal, "Buys", over);
    ry_run_text_labelled(out, terminal, "Traffic", traffic);
    for (const RyJobResult *result = run->jobs; result < run->jobs + run->setup->job_count;
         result++) {
        ry_run_text_title(result->job, terminal, g_string_append_c(out, '\n'));
        ry_run_text_summary(run, result, terminal, out);
        ry_run_text_findings(result->findings, terminal, out);
    }
    ry_text_heading(out, terminal, "To simulate it again",
                    "add to 'railyard run', or use --emit xml");
    ry_text_settings(out, ry_cases_at(design->settings, 0)->settings);
}

void ry_designs_text(const RyDesigns *designs, guint shown, const RyTerminal *terminal,
                     GString *out)
{
    g_auto(GStrv) sentences = ry_designs_conclusion(designs);
    for (char **sentence = sentences; *sentence; sentence++)
        ry_text_wrap(out, terminal, 0, 0, *sentence);
    append_frontier(designs, terminal, out);
    append_design(designs, shown, terminal, out);
}
