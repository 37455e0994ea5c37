#include "capacity/report/assumptions.h"

#include <math.h>

#include "base/numbers.h"
#include "capacity/report/conclusion.h"
#include "capacity/words.h"
#include "run/confidence.h"

#define MINUTE_S 60

/* A time as it would be typed. */
static RyText typed_time(double seconds)
{
    if (seconds <= MINUTE_S || fmod(seconds, MINUTE_S) != 0)
        return ry_units_exact(RY_UNIT_TIME, seconds);
    gboolean in_hours = fmod(seconds, RY_HOUR_S) == 0;
    RyText text;
    g_snprintf(text.text, sizeof text.text, "%.0f%s", seconds / (in_hours ? RY_HOUR_S : MINUTE_S),
               in_hours ? "h" : "min");
    return text;
}

static void add_fleet(GPtrArray *sentences, const RyOption *option)
{
    ry_sentences_add(
        sentences,
        "The jobs keep their plans and start together. Each takes the step that it has while all "
        "share the fabric, to its end, and fails, restarts and has spares by itself. The fleet's "
        "days are the latest of theirs, and its power is with all of them running. The figures "
        "below are for job '%s', which ends last.",
        option->result->job->name);
}

static void add_step(GPtrArray *sentences, const RyOption *option)
{
    const RyJob *job = option->result->job;
    ry_sentences_add(
        sentences,
        "Every step has %s sequences of %s tokens and takes the simulated time, with the %s "
        "profile. Evaluation and waits for data are not counted.",
        RY_COUNT_TEXT(job->plan.global_batch), RY_COUNT_TEXT(job->model.seq),
        option->run->setup->topology->profile);
    if (ry_confidence_is_known(job))
        ry_sentences_add(
            sentences,
            "The real step is taken to be from %.0f%% to %.0f%% of that, with a chance of %.0f%%, "
            "and to be off by the same share all through the run. The overall P90 counts this "
            "error of the model; P50, P90 and the cost do not.",
            100 * option->step_error.low, 100 * option->step_error.high, 100 * RY_CONFIDENCE);
    else
        ry_sentences_add(
            sentences,
            "No range of error is known for this step, so the overall P90 counts only failures.");
}

static void add_failures(GPtrArray *sentences, const RyOption *option)
{
    const RyDatacenter *datacenter = &option->datacenter;
    ry_sentences_add(
        sentences,
        "GPUs fail independently, once in %s each, and any failure stops the whole job. P50 and "
        "P90 are of %s trials; a deadline is met if the overall P90 is.",
        typed_time(datacenter->gpu_mtbf_s).text, RY_COUNT_TEXT(RY_DURATION_TRIALS));
    ry_sentences_add(sentences, "A checkpoint stops training for %s, at %s, in whole steps.",
                     typed_time(datacenter->checkpoint_s).text,
                     datacenter->checkpoint_interval_s > 0 ? "the interval given"
                                                           : "Young and Daly's interval");
    ry_sentences_add(
        sentences,
        "A restart takes %s, then a rendezvous of %s plus %s a GPU, then a broadcast of the "
        "weights, which is simulated on the fabric.",
        typed_time(datacenter->restart_s).text, typed_time(datacenter->rendezvous_s).text,
        typed_time(datacenter->rendezvous_per_gpu_s).text);
}

static void add_spares(GPtrArray *sentences, const RyOption *option)
{
    guint spares = option->campaign.spares;
    guint needed = ry_campaign_spares_needed(&option->campaign);
    gboolean lacks_ports = spares > 0 && option->run->setup->topology->node_count == 0;
    g_autofree char *enough =
        needed == RY_NONE ? g_strdup("no number of spares")
                          : g_strdup_printf("%s spare%s", RY_COUNT_TEXT(needed), ry_plural(needed));
    g_autofree char *pool =
        spares == RY_NONE
            ? g_strdup("A failed node is replaced at once and for nothing, since operations.spares "
                       "is not set")
            : g_strdup_printf("The job pays for %s spare node%s%s, and waits when none is left",
                              RY_COUNT_TEXT(spares), ry_plural(spares),
                              lacks_ports ? ", which the fabric's parts leave out" : "");
    ry_sentences_add(
        sentences, "%s. With repairs of %s, %s would keep waiting under %s of the time.", pool,
        typed_time(option->datacenter.repair_s).text, enough, RY_PERCENT_TEXT(RY_TOLERABLE_WAIT));
}

static void add_power(GPtrArray *sentences, const RyOption *option)
{
    const RyDatacenter *datacenter = &option->datacenter;
    const RyTopology *topology = option->run->setup->topology;
    ry_sentences_add(
        sentences,
        "All the time, a GPU draws its limit of %s%s, its share of the node %s, a switch %s and a "
        "transceiver %s; PUE is %s. Spares draw nothing.",
        ry_units_exact(RY_UNIT_POWER, topology->gpu.power_w).text,
        topology->gpu.has_power ? "" : " (gpu.power is not set)",
        ry_units_exact(RY_UNIT_POWER, datacenter->host_power_w).text,
        ry_units_exact(RY_UNIT_POWER, datacenter->switch_power_w).text,
        ry_units_exact(RY_UNIT_POWER, datacenter->optic_power_w).text,
        ry_units_exact(RY_UNIT_NUMBER, datacenter->pue).text);
}

static void add_budget(GPtrArray *sentences, const RyOption *option, double budget_w)
{
    if (option->uncappable)
        ry_sentences_add(sentences,
                         "The budget of %s is for that power. No cap is chosen, since %s.",
                         RY_POWER_TEXT(budget_w), option->uncappable);
    else
        ry_sentences_add(
            sentences,
            "The budget of %s is for that power. A size that would pass it has its GPUs capped as "
            "little as will do, in steps of %s and to no less than %s.",
            RY_POWER_TEXT(budget_w), RY_POWER_TEXT(RY_CAP_STEP_W),
            RY_POWER_TEXT(option->least_cap_w));
}

static void add_parts(GPtrArray *sentences, const RyOption *option)
{
    const RyTopology *topology = option->run->setup->topology;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!topology->cabling)
        g_string_printf(text,
                        "Switches above the leaves have %s ports, and a leaf is one switch "
                        "whatever its size. ",
                        ry_units_exact(RY_UNIT_COUNT, topology->radix).text);
    g_string_append(text, "A cable from a node to a top-of-rack switch is copper; any other is "
                          "optical, with a transceiver at each end. ");
    if (topology->planes > 1)
        g_string_append_printf(text,
                               "Each port is split into a cable for each of the %u planes, and "
                               "those share its transceiver. ",
                               topology->planes);
    if (ry_setup_inventory(option->run->setup).long_haul_optics > 0)
        g_string_append_printf(text,
                               "A tier that spans a distance stands half way, and a cable of over "
                               "%s has long-haul transceivers and pays for its fibre. ",
                               ry_units_show(RY_UNIT_DISTANCE, RY_HALL_REACH_M).text);
    ry_sentences_add(sentences, "%sStorage and management networks are not counted.", text->str);
}

static void add_defaults(GPtrArray *sentences, const RyOption *option)
{
    g_autoptr(GString) list = g_string_new(NULL);
    RySetting first = ry_setting_first(RY_ELEMENT_OPERATIONS);
    for (RySetting s = first; s < ry_setting_first(RY_ELEMENT_OPERATIONS + 1); s++)
        if (option->datacenter.defaults & (1U << (s - first)))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   ry_setting_spec(s)->attribute);
    if (list->len > 0)
        ry_sentences_add(
            sentences, "These settings of operations are defaults, not figures from your site: %s.",
            list->str);
}

static void add_prices(GPtrArray *sentences, const RyOption *option)
{
    const RyPrices *prices = &option->prices;
    RyInventory parts = ry_setup_inventory(option->run->setup);
    const struct {
        RySetting setting;
        gboolean is_paid;
        double price;
    } listed[] = {
        {RY_PRICES_GPU_HOUR, !prices->is_of_gpu_kind, prices->per_gpu_hour},
        {RY_PRICES_SWITCH, TRUE, prices->per_switch},
        {RY_PRICES_CABLE, TRUE, prices->per_cable},
        {RY_PRICES_OPTIC, TRUE, prices->per_optic},
        {RY_PRICES_LONG_HAUL_OPTIC, parts.long_haul_optics > 0, prices->per_long_haul_optic},
        {RY_PRICES_FIBRE_KM, parts.long_haul_optics > 0, prices->per_fibre_km},
        {RY_PRICES_NIC, TRUE, prices->per_nic},
        {RY_PRICES_KWH, TRUE, prices->per_kwh}};
    g_autoptr(GString) list = g_string_new(NULL);
    if (prices->is_of_gpu_kind)
        g_string_printf(list, "an hour of %s %s", option->run->setup->topology->gpu.name,
                        ry_units_exact(RY_UNIT_NUMBER, prices->per_gpu_hour).text);
    for (gsize i = 0; i < G_N_ELEMENTS(listed); i++)
        if (listed[i].is_paid)
            g_string_append_printf(list, "%s%s %s", list->len ? ", " : "",
                                   ry_setting_spec(listed[i].setting)->attribute,
                                   ry_units_exact(RY_UNIT_NUMBER, listed[i].price).text);
    if (prices->is_illustrative)
        ry_sentences_add(sentences,
                         "Prices are illustrative, not quotes: %s. Give your own, as in --set "
                         "prices.gpu-hour=3.",
                         list->str);
    else
        ry_sentences_add(sentences, "Prices are yours, and those not given are 0: %s.", list->str);
    if (prices->port_rate > 0)
        ry_sentences_add(
            sentences,
            "Those of switches, transceivers and NICs hold at %s a port, and go in proportion to "
            "the NICs' %s.",
            RY_RATE_TEXT(prices->port_rate),
            RY_RATE_TEXT(option->run->setup->topology->nic_bandwidth));
    ry_sentences_add(
        sentences,
        "The fabric is written off over %s, and the job pays for its nodes' share while it runs. "
        "GPU-hours, energy and cost are for the mean time.",
        ry_units_show_calendar(prices->lifetime_s).text);
    if (option->bill.idle_gpus > 0)
        ry_sentences_add(sentences,
                         "They include the %u GPUs that an aligned placement leaves idle.",
                         option->bill.idle_gpus);
}

GStrv ry_capacity_assumptions(const RyCapacity *capacity)
{
    GPtrArray *sentences = g_ptr_array_new();
    RyPick lead = ry_capacity_lead(capacity);
    if (lead.option) {
        g_autofree char *name = ry_alternative_name(&capacity->alternatives[lead.alternative]);
        if (*name)
            ry_sentences_add(
                sentences,
                "These figures are for %s; the other options differ as their settings say.", name);
        if (lead.option->jobs)
            add_fleet(sentences, lead.option);
        add_step(sentences, lead.option);
        add_failures(sentences, lead.option);
        add_spares(sentences, lead.option);
        add_power(sentences, lead.option);
        if (capacity->goal.power_w > 0)
            add_budget(sentences, lead.option, capacity->goal.power_w);
        add_parts(sentences, lead.option);
        add_defaults(sentences, lead.option);
        add_prices(sentences, lead.option);
    }
    g_ptr_array_add(sentences, NULL);
    return (GStrv)g_ptr_array_free(sentences, FALSE);
}
