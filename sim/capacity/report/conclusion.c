#include "capacity/report/conclusion.h"

#include <math.h>

#include "base/names.h"
#include "capacity/report/findings.h"
#include "capacity/words.h"

char *ry_alternative_name(const RyAlternative *alternative)
{
    const GArray *settings = alternative->one->settings;
    GString *name = g_string_new(NULL);
    for (guint i = 0; i < settings->len; i++) {
        const RyAssignment *setting = &g_array_index(settings, RyAssignment, i);
        if (g_ascii_strcasecmp(setting->path, "plan.gpus") != 0)
            g_string_append_printf(name, "%s%s=%s", name->len ? " " : "", setting->path,
                                   setting->value);
    }
    return g_string_free(name, FALSE);
}

static void add_pick(GPtrArray *sentences, const RyCapacity *capacity, const char *opening,
                     RyPick pick)
{
    const RyOption *option = pick.option;
    g_autofree char *name = ry_alternative_name(&capacity->alternatives[pick.alternative]);
    g_autofree char *cap = option->cap_w > 0
                               ? g_strdup_printf(" capped at %s", RY_POWER_TEXT(option->cap_w))
                               : g_strdup("");
    g_autofree char *power =
        capacity->goal.power_w > 0 || option->jobs
            ? g_strdup_printf(", drawing %s", RY_POWER_TEXT(option->bill.power_w))
            : g_strdup("");
    ry_sentences_add(sentences, "%s %s%s%s%s: %s (overall P90 %s)%s, at a cost of %s%s.", opening,
                     ry_gpus_text(option->gpus).text, cap, *name ? " with " : "", name,
                     ry_units_show_calendar(option->duration.p50_s).text,
                     ry_units_show_calendar(option->duration.p90_overall_s).text, power,
                     ry_money_text(option->bill.cost).text,
                     option->prices.is_illustrative ? " (illustrative prices)" : "");
}

static const char *subject_of(const RyCapacity *capacity)
{
    if (ry_capacity_is_replanned(capacity))
        return "With a new plan, the job";
    return ry_option_job_count(capacity->fastest.option) > 1 ? "The fleet" : "The job";
}

static void add_deadline_met(GPtrArray *sentences, const RyCapacity *capacity, const char *goal,
                             gboolean has_choice)
{
    gboolean is_both = capacity->cheapest.option == capacity->smallest.option;
    g_autofree char *opening = has_choice
                                   ? g_strdup_printf("The smallest %soption that trains %s is",
                                                     is_both ? "and cheapest " : "", goal)
                                   : g_strdup_printf("%s trains %s on", subject_of(capacity), goal);
    add_pick(sentences, capacity, opening, capacity->smallest);
}

static void add_deadline_missed(GPtrArray *sentences, const RyCapacity *capacity, const char *goal,
                                gboolean has_choice)
{
    g_ptr_array_add(sentences, has_choice ? g_strdup_printf("No option trains %s.", goal)
                                          : g_strdup_printf("%s cannot be relied on to train %s.",
                                                            subject_of(capacity), goal));
    add_pick(sentences, capacity, has_choice ? "The fastest is" : "It has", capacity->fastest);
    const RySizing *sizing = &capacity->alternatives[capacity->fastest.alternative].sizing;
    if (sizing->shortfall)
        ry_sentences_add(sentences, "Why: %s.", sizing->shortfall);
}

static void add_no_deadline(GPtrArray *sentences, const RyCapacity *capacity, const char *goal,
                            gboolean has_choice)
{
    gboolean is_both = capacity->cheapest.option == capacity->fastest.option;
    g_autofree char *opening = has_choice
                                   ? g_strdup_printf("The fastest %soption for %s is",
                                                     is_both ? "and cheapest " : "", goal)
                                   : g_strdup_printf("%s trains %s on", subject_of(capacity), goal);
    add_pick(sentences, capacity, opening, capacity->fastest);
}

typedef gboolean (*Prefers)(const RyOption *option, const RyOption *than);

/* The best of `pick` and all the options that have results. */
static RyPick find_pick(const RyCapacity *capacity, RyPick pick, Prefers prefers)
{
    for (guint i = 0; i < capacity->results->len; i++)
        if (prefers(ry_capacity_result(capacity, i).option, pick.option))
            pick = ry_capacity_result(capacity, i);
    return pick;
}

static gboolean draws_less(const RyOption *option, const RyOption *than)
{
    return option->least_power_w < than->least_power_w;
}

/* To the three digits that are shown, so that a budget of that much will do. */
static double round_up_shown(double power_w)
{
    double digit_w = pow(10, floor(log10(power_w)) - 2);
    return digit_w * ceil(power_w / digit_w);
}

static void add_over_power(GPtrArray *sentences, const RyCapacity *capacity, const char *goal,
                           gboolean has_choice)
{
    RyPick least = find_pick(capacity, capacity->fastest, draws_less);
    g_ptr_array_add(
        sentences, has_choice ? g_strdup_printf("No option trains %s.", goal)
                              : g_strdup_printf("%s cannot train %s.", subject_of(capacity), goal));
    add_pick(sentences, capacity, has_choice ? "The nearest to the budget is" : "It has", least);
    ry_sentences_add(sentences,
                     "With gpu.power=%s that needs a budget of %s; raise --power, or "
                     "use fewer GPUs.",
                     ry_units_exact(RY_UNIT_POWER, least.option->least_cap_w).text,
                     RY_POWER_TEXT(round_up_shown(least.option->least_power_w)));
}

static gboolean seems_cheaper(const RyOption *option, const RyOption *than)
{
    return option->is_underpriced && option->meets_deadline && ry_option_handicap(option) == 0 &&
           option->bill.cost < than->bill.cost;
}

static void add_cheapest(GPtrArray *sentences, const RyCapacity *capacity)
{
    RyPick cheapest = capacity->cheapest;
    if (cheapest.option != ry_capacity_lead(capacity).option)
        add_pick(sentences, capacity, "The cheapest is", cheapest);
    if (cheapest.option->is_underpriced)
        ry_sentences_add(sentences, "Every cost is too low, since a switch needs more "
                                    "ports than the one that is priced.");
    else if (find_pick(capacity, cheapest, seems_cheaper).option != cheapest.option)
        ry_sentences_add(sentences, "An option that seems cheaper was passed over, since a switch "
                                    "needs more ports than the one that is priced.");
}

static void add_warnings(GPtrArray *sentences, const RyCapacity *capacity, RyPick pick)
{
    static const char *const SAID_IN_FULL[] = {"cannot-launch", "settings-kept", "stopped",
                                               "over-power", NULL};
    g_autoptr(GArray) findings = ry_option_findings_new(capacity, pick.option);
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        const RyFinding *finding = &g_array_index(findings, RyFinding, i);
        if (finding->severity != RY_NOTE_FINDING && !g_strv_contains(SAID_IN_FULL, finding->code) &&
            !g_ptr_array_find_with_equal_func(codes, finding->code, g_str_equal, NULL))
            g_ptr_array_add(codes, (gpointer)finding->code);
    }
    if (codes->len == 0)
        return;
    const char *plural = ry_plural(codes->len);
    g_ptr_array_add(codes, NULL);
    g_autofree char *list = ry_names_join((const char *const *)codes->pdata, "and");
    g_autofree char *name = ry_alternative_name(&capacity->alternatives[pick.alternative]);
    ry_sentences_add(sentences, "The plan for %s%s%s has the warning%s %s.",
                     ry_gpus_text(pick.option->gpus).text, *name ? " with " : "", name, plural,
                     list);
}

/* Whether an option was passed over only because it cannot launch. */
static gboolean has_better_barred(const RyCapacity *capacity, const RyOption *lead)
{
    gboolean is_by_size = capacity->goal.deadline_s > 0 && lead->meets_deadline;
    for (guint i = 0; i < capacity->results->len; i++) {
        const RyOption *option = ry_capacity_result(capacity, i).option;
        if (option->is_barred && option->meets_deadline && option->is_within_power &&
            (is_by_size ? option->gpus < lead->gpus
                        : option->duration.p90_overall_s < lead->duration.p90_overall_s))
            return TRUE;
    }
    return FALSE;
}

static void add_caveats(GPtrArray *sentences, const RyCapacity *capacity, const RyOption *lead)
{
    if (!ry_option_launches(lead))
        ry_sentences_add(sentences, "The plan for %s cannot launch under %s%s.",
                         ry_gpus_text(lead->gpus).text, lead->run->setup->topology->profile,
                         lead->is_barred ? " with the settings given, which were kept" : "");
    else if (has_better_barred(capacity, lead))
        ry_sentences_add(sentences, "A better option was passed over because it cannot "
                                    "launch; --any-plan counts it.");
    add_warnings(sentences, capacity, ry_capacity_lead(capacity));
    if (capacity->cheapest.option && capacity->cheapest.option != lead)
        add_warnings(sentences, capacity, capacity->cheapest);
    char *one_price = ry_one_price_text(capacity);
    if (one_price)
        g_ptr_array_add(sentences, one_price);
    if (capacity->other_batch)
        g_ptr_array_add(sentences, ry_other_batch_text(capacity));
}

double ry_capacity_tokens(const RyCapacity *capacity)
{
    const RyOption *lead = ry_capacity_lead(capacity).option;
    return lead ? lead->tokens : capacity->goal.job_tokens ? 0 : capacity->goal.tokens;
}

/* As in "15T tokens within 60 days and 20 MW". */
static char *goal_text(const RyCapacity *capacity)
{
    const RyGoal *goal = &capacity->goal;
    double tokens = ry_capacity_tokens(capacity);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s tokens", tokens > 0 ? ry_units_show_large(tokens).text : "the jobs'");
    if (goal->deadline_s > 0)
        g_string_append_printf(text, " within %s", ry_units_show_calendar(goal->deadline_s).text);
    if (goal->power_w > 0)
        g_string_append_printf(text, " %s %s", goal->deadline_s > 0 ? "and" : "within",
                               RY_POWER_TEXT(goal->power_w));
    return g_string_free(text, FALSE);
}

/* `option` may be NULL. */
static gboolean was_searched(const RyOption *option)
{
    return option && option->chosen && ry_cases_at(option->chosen, 0)->settings->len > 0;
}

static void add_replanned(GPtrArray *sentences, const RyCapacity *capacity, const RyOption *lead)
{
    const RyOption *given = capacity->as_given;
    ry_sentences_add(
        sentences, "The search chose the plan for %s, with a step of %s%s.",
        ry_gpus_text(lead->gpus).text, RY_TIME_TEXT(lead->result->step_s),
        given->run ? "" : "; as given, with defaults for the rest, the job cannot run there");
    if (!given->run)
        return;
    g_autofree char *how = given->cap_w > 0
                               ? g_strdup_printf("but capped at %s", RY_POWER_TEXT(given->cap_w))
                               : g_strdup("and as 'railyard run' simulates it");
    ry_sentences_add(
        sentences, "As given, %s, the job has a step of %s and takes %s (overall P90 %s)%s%s.", how,
        RY_TIME_TEXT(given->result->step_s), ry_units_show_calendar(given->duration.p50_s).text,
        ry_units_show_calendar(given->duration.p90_overall_s).text,
        ry_timeliness_text(capacity, given),
        ry_option_launches(given) ? "" : ", but it cannot launch");
}

GStrv ry_capacity_conclusion(const RyCapacity *capacity)
{
    GPtrArray *sentences = g_ptr_array_new();
    double deadline_s = capacity->goal.deadline_s;
    g_autofree char *goal = goal_text(capacity);
    gboolean has_choice = capacity->count > 1 || capacity->alternatives->is_proposed;
    if (capacity->was_stopped)
        ry_sentences_add(
            sentences,
            "The study was stopped early, so this is only the best of what it had tried.");
    if (!capacity->fastest.option)
        ry_sentences_add(sentences, "No option trains %s.", goal);
    else if (!capacity->fastest.option->is_within_power)
        add_over_power(sentences, capacity, goal, has_choice);
    else if (deadline_s == 0)
        add_no_deadline(sentences, capacity, goal, has_choice);
    else if (capacity->smallest.option)
        add_deadline_met(sentences, capacity, goal, has_choice);
    else
        add_deadline_missed(sentences, capacity, goal, has_choice);
    const RyOption *lead = ry_capacity_lead(capacity).option;
    if (lead && ry_capacity_is_replanned(capacity))
        add_replanned(sentences, capacity, lead);
    else if (!has_choice && was_searched(capacity->fastest.option))
        ry_sentences_add(sentences, "That is for the %s.",
                         capacity->as_given ? "plan as given"
                                            : "best plan that keeps the settings given");
    if (capacity->cheapest.option && has_choice)
        add_cheapest(sentences, capacity);
    if (!capacity->fastest.option && capacity->count == 1)
        ry_sentences_add(sentences, "Why: %s.",
                         capacity->alternatives->sizing.answer->error->message);
    if (lead)
        add_caveats(sentences, capacity, lead);
    g_ptr_array_add(sentences, NULL);
    return (GStrv)g_ptr_array_free(sentences, FALSE);
}
