#include "capacity/report/findings.h"

#include "base/names.h"
#include "base/numbers.h"
#include "capacity/ports.h"
#include "capacity/words.h"

static RyText overall_text(const RyOption *option)
{
    return ry_units_show_calendar(option->duration.p90_overall_s);
}

const char *ry_timeliness_text(const RyCapacity *capacity, const RyOption *option)
{
    if (capacity->goal.deadline_s == 0)
        return "";
    return option->meets_deadline ? ", which is in time" : ", which is late";
}

char *ry_other_batch_text(const RyCapacity *capacity)
{
    const RyOption *lead = ry_capacity_lead(capacity).option;
    const RyOption *other = capacity->other_batch;
    g_autofree char *gain =
        other->gpus < lead->gpus
            ? g_strdup_printf("save %s: %s would take %s at the overall P90",
                              ry_gpus_text(lead->gpus - other->gpus).text,
                              RY_COUNT_TEXT(other->gpus), overall_text(other).text)
            : g_strdup_printf("cut the overall P90 on as many GPUs to %s%s",
                              overall_text(other).text, ry_timeliness_text(capacity, other));
    return g_strdup_printf("A training.global-batch of %s in place of %s would %s.",
                           RY_COUNT_TEXT(other->run->jobs->job->plan.global_batch),
                           RY_COUNT_TEXT(lead->run->jobs->job->plan.global_batch), gain);
}

static void add_search_finding(GArray *findings, const RyCapacity *capacity, const RyOption *option,
                               const RyFinding *finding)
{
    g_autofree char *price =
        option->safer && g_str_equal(finding->code, "memory-tight")
            ? g_strdup_printf(" With it the overall P90 is %s in place of %s%s.",
                              overall_text(option->safer).text, overall_text(option).text,
                              ry_timeliness_text(capacity, option->safer))
            : g_strdup("");
    ry_findings_add(findings, finding->code, finding->severity, "%s%s", finding->message, price);
}

/* The kinds of GPU that pay the price of any GPU, if that is the same for all of them. */
static GPtrArray *kinds_at_one_price(const RyCapacity *capacity)
{
    GPtrArray *kinds = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    const RyOption *first = NULL;
    for (guint a = 0; a < capacity->count; a++) {
        const RyOption *option = capacity->alternatives[a].sizing.answer;
        if (!option->run || option->prices.is_of_gpu_kind)
            continue;
        first = first ? first : option;
        const char *kind = option->run->setup->topology->gpu.name;
        if (option->prices.per_gpu_hour == first->prices.per_gpu_hour &&
            !g_ptr_array_find_with_equal_func(kinds, kind, g_str_equal, NULL))
            g_ptr_array_add(kinds, (char *)kind);
    }
    return kinds;
}

char *ry_one_price_text(const RyCapacity *capacity)
{
    g_autoptr(GPtrArray) kinds = kinds_at_one_price(capacity);
    if (kinds->len < 2)
        return NULL;
    g_autofree char *list = ry_names_join((const char *const *)kinds->pdata, "and");
    return g_strdup_printf("The costs take %s at one price an hour, which favours the faster; give "
                           "each its own, as in --set 'gpu[%s].price=4'.",
                           list, (const char *)kinds->pdata[kinds->len - 1]);
}

static void add_power(GArray *findings, const RyCapacity *capacity, const RyOption *option)
{
    RyText budget = ry_units_show(RY_UNIT_POWER, capacity->goal.power_w);
    if (option->cap_w > 0)
        ry_findings_add(findings, "power-capped", RY_NOTE_FINDING,
                        "To keep within %s the GPUs are capped, with gpu.power=%s.", budget.text,
                        ry_units_exact(RY_UNIT_POWER, option->cap_w).text);
    if (option->is_within_power)
        return;
    g_autofree char *cap =
        option->uncappable ? g_strdup_printf("No cap was tried, since %s", option->uncappable)
                           : g_strdup_printf("With the GPUs capped at %s it would still draw %s",
                                             RY_POWER_TEXT(option->least_cap_w),
                                             RY_POWER_TEXT(option->least_power_w));
    ry_findings_add(findings, "over-power", RY_WARNING_FINDING,
                    "It draws %s, and the budget is %s. %s.", RY_POWER_TEXT(option->bill.power_w),
                    budget.text, cap);
}

static void add_of_run(GArray *findings, const RyJobResult *result)
{
    const char *name = result->job->name;
    g_autofree char *whose = name ? g_strdup_printf("Job '%s': ", name) : g_strdup("");
    for (guint i = 0; i < result->findings->len; i++) {
        const RyFinding *finding = &g_array_index(result->findings, RyFinding, i);
        ry_findings_add(findings, finding->code, finding->severity, "%s%s", whose,
                        finding->message);
    }
}

GArray *ry_option_findings_new(const RyCapacity *capacity, const RyOption *option)
{
    GArray *findings = ry_findings_new();
    add_power(findings, capacity, option);
    ry_ports_report(findings, option->run->setup);
    for (guint j = 0; j < option->run->setup->job_count; j++)
        add_of_run(findings, &option->run->jobs[j]);
    g_autofree char *one_price = option->prices.is_of_gpu_kind ? NULL : ry_one_price_text(capacity);
    if (one_price)
        ry_findings_add(findings, "one-gpu-price", RY_NOTE_FINDING, "%s", one_price);
    const GArray *searched = option->search_findings;
    for (guint i = 0; searched && i < searched->len; i++)
        add_search_finding(findings, capacity, option, &g_array_index(searched, RyFinding, i));
    if (capacity->other_batch && option == ry_capacity_lead(capacity).option) {
        g_autofree char *text = ry_other_batch_text(capacity);
        ry_findings_add(findings, "nearby-batch", RY_NOTE_FINDING, "%s", text);
    }
    return findings;
}
