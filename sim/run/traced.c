#include "run/traced.h"

#include "base/numbers.h"

enum { MOST_EXTRA_RANKS = 32, MOST_RECORDED_RANKS = 16, MOST_RANGES_LISTED = 4 };

/* Ranks beyond one for each stage are added only while the trace is far below its limit. */
#define MOST_OPERATIONS_WITH_EXTRAS (RY_MAX_TRACE_SLICES / 16.0)

/* Of the ranks that run one program, the slowest says the most about the step. */
static double slowness(const RyRank *rank)
{
    return rank->scale[RY_DENSE] + rank->scale[RY_EXPERTS];
}

/* Of the programs that call no routine, as a recording's are, the one that waits least. */
static guint busiest_program(const RySystem *system)
{
    guint busiest = 0;
    double most_s = 0;
    for (guint program = 0; program < system->programs->len; program++) {
        const GArray *ops = ((const RyProgram *)system->programs->pdata[program])->ops;
        double busy_s = 0;
        for (const RyOp *op = &g_array_index(ops, RyOp, 0); op->kind != RY_OP_END; op++)
            busy_s += op->kind == RY_OP_COMPUTE ? op->work_s + op->issue_s : 0;
        busiest = busy_s > most_s ? program : busiest;
        most_s = MAX(most_s, busy_s);
    }
    return busiest;
}

/* The jobs' ranks (guint32) that have a slow GPU or NIC. */
static GArray *faulty_ranks(const RySimulation *simulation)
{
    const RyFaults *faults = &simulation->network->topology->faults;
    const GArray *kinds[] = {faults->slow_gpus, faults->slow_nics};
    const RyJobInput *last = &simulation->jobs[simulation->job_count - 1];
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (gsize k = 0; k < G_N_ELEMENTS(kinds); k++) {
        for (guint i = 0; i < kinds[k]->len; i++) {
            guint32 rank = g_array_index(kinds[k], RyRankFault, i).rank;
            if (rank < last->first_rank + last->placement->size)
                g_array_append_val(ranks, rank);
        }
    }
    return ranks;
}

/* The rank of the system that stands for one of the jobs'. */
static guint32 class_of(const RySimulation *simulation, guint32 rank)
{
    return simulation->rank_classes ? simulation->rank_classes[rank] : rank;
}

/* Those with faults come first. `operations` are those of the ranks that are watched already. */
static void watch_extras(const RySimulation *simulation, double operations, gboolean *watched)
{
    const RySystem *system = simulation->system;
    g_autoptr(GArray) faulty = faulty_ranks(simulation);
    for (guint i = 0, extra = 0; i < faulty->len + system->ranks->len && extra < MOST_EXTRA_RANKS;
         i++) {
        guint32 r = i < faulty->len ? class_of(simulation, g_array_index(faulty, guint32, i))
                                    : i - faulty->len;
        const RyProgram *program = ry_system_program(system, ry_system_rank(system, r));
        operations += watched[r] ? 0 : (double)program->length;
        if (operations > MOST_OPERATIONS_WITH_EXTRAS)
            break;
        if (program->busy_length == 0)
            continue;
        extra += !watched[r];
        watched[r] = TRUE;
    }
}

gboolean *ry_traced_choose(const RySimulation *simulation, RyDetail detail)
{
    if (detail < RY_DETAIL_TIMELINE)
        return NULL;
    const RySystem *system = simulation->system;
    g_autofree guint32 *chosen = g_new(guint32, system->programs->len);
    memset(chosen, 0xff, system->programs->len * sizeof *chosen);
    for (guint32 r = 0; r < system->ranks->len; r++) {
        guint32 *best = &chosen[ry_system_rank(system, r)->program];
        if (*best == RY_NONE ||
            slowness(ry_system_rank(system, r)) > slowness(ry_system_rank(system, *best)))
            *best = r;
    }
    gboolean *watched = g_new0(gboolean, system->ranks->len);
    double operations = 0;
    guint busiest = busiest_program(system);
    for (guint program = 0, shown = 0; program < system->programs->len; program++) {
        const RyProgram *own = system->programs->pdata[program];
        const RyRank *rank = ry_system_rank(system, chosen[program]);
        if (simulation->jobs[ry_simulation_job_of(simulation, rank)].lowered->step->listed &&
            (own->busy_length == 0 || (program != busiest && ++shown >= MOST_RECORDED_RANKS)))
            continue;
        watched[chosen[program]] = TRUE;
        operations += (double)own->length;
    }
    if (detail == RY_DETAIL_TRACE)
        watch_extras(simulation, operations, watched);
    return watched;
}

/* Such as "0-7, 32-39, ...". */
static char *list_class(const RySimulation *simulation, guint32 class, const RyJobInput *job)
{
    GString *list = g_string_new(NULL);
    const guint32 *classes = simulation->rank_classes + job->first_rank;
    guint listed = 0;
    guint rank = ry_system_rank(simulation->system, class)->origin - job->first_rank;
    for (guint ranges = 0; listed < ry_system_rank(simulation->system, class)->count; ranges++) {
        if (ranges == MOST_RANGES_LISTED) {
            g_string_append(list, ", ...");
            break;
        }
        while (classes[rank] != class)
            rank++;
        guint first = rank;
        while (rank < job->placement->size && classes[rank] == class)
            rank++;
        g_string_append_printf(list, "%s%u", ranges ? ", " : "", first);
        if (rank > first + 1)
            g_string_append_printf(list, "-%u", rank - 1);
        listed += rank - first;
    }
    return g_string_free(list, FALSE);
}

/* A rank of the class that has a fault, or RY_NONE. */
static guint32 faulty_member(const RySimulation *simulation, guint32 class, const GArray *faulty)
{
    for (guint i = 0; i < faulty->len; i++)
        if (class_of(simulation, g_array_index(faulty, guint32, i)) == class)
            return g_array_index(faulty, guint32, i);
    return RY_NONE;
}

static void clear_traced(gpointer traced)
{
    g_free(((RyTracedRank *)traced)->stands_for);
}

void ry_traced_collect(RyRun *run, const RySimulation *simulation, const gboolean *watched)
{
    const RySystem *system = simulation->system;
    run->traced = g_array_new(FALSE, FALSE, sizeof(RyTracedRank));
    g_array_set_clear_func(run->traced, clear_traced);
    run->spans = g_array_ref(simulation->outcome->spans);
    run->meter = g_steal_pointer(&simulation->outcome->meter);
    run->meter_start_s = g_array_index(simulation->outcome->jobs, RyJobOutcome, 0).last_start_s;
    if (!watched)
        return;
    g_autoptr(GArray) faulty = faulty_ranks(simulation);
    g_autofree guint32 *numbers = g_new0(guint32, system->ranks->len);
    for (guint32 r = 0; r < system->ranks->len; r++) {
        if (!watched[r])
            continue;
        const RyRank *rank = ry_system_rank(system, r);
        RyTracedRank traced = {.job = ry_simulation_job_of(simulation, rank), .alike = rank->count};
        const RyJobInput *job = &simulation->jobs[traced.job];
        /* A slow NIC holds back its whole ring, whose ranks then fold together. Their row is named
         * after the one with the fault. */
        guint32 culprit = faulty_member(simulation, r, faulty);
        traced.has_fault = culprit != RY_NONE;
        traced.rank = (traced.has_fault ? culprit : rank->origin) - job->first_rank;
        traced.stage = ry_plan_coordinates(&run->setup->jobs[traced.job].plan, traced.rank).pp;
        traced.stands_for = simulation->rank_classes ? list_class(simulation, r, job)
                                                     : g_strdup_printf("%u", traced.rank);
        numbers[r] = run->traced->len;
        g_array_append_val(run->traced, traced);
    }
    for (guint i = 0; i < run->spans->len; i++) {
        RySpan *span = &g_array_index(run->spans, RySpan, i);
        span->rank = numbers[span->rank];
        span->slot %= RY_SLOTS; /* a listed group's slot also counts its lane */
    }
}
