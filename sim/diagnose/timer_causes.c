/* Megatron's timers wait for the GPU as they start and stop, so each is of its own work. The timers
 * of the passes include tensor, context and expert traffic: a slow GPU shows in all its group. */
#include "diagnose/log_causes.h"
#include "diagnose/variant.h"
#include "plan/groups.h"
#include "review/suspects.h"

/* However much sound GPUs differ, the fastest takes at least this share of the slowest's time. */
#define LEAST_SOUND_SHARE 0.5

static double rank_s(const RyTrainingLog *log, RyTimerKind kind, guint rank)
{
    return rank < log->rank_s[kind]->len ? g_array_index(log->rank_s[kind], double, rank) : 0;
}

static void blame(RyCause *cause, const RySuspects *suspects)
{
    ry_cause_blame(cause, ry_suspects_ranks(suspects), ry_suspects_hosts(suspects));
}

/* The GPU has nothing queued while its host gets a batch, so all that time is lost. */
static void add_data_loading(RyDiagnosis *diagnosis)
{
    const RyTrainingLog *log = diagnosis->log->training;
    RyTimer timer = diagnosis->steady->timers[RY_TIMER_BATCH];
    if (timer.most_s <= 0)
        return;
    g_auto(RySuspects) suspects = ry_suspects_new();
    for (guint rank = 0; rank < log->rank_s[RY_TIMER_BATCH]->len; rank++)
        if (rank_s(log, RY_TIMER_BATCH, rank) > timer.most_s / 2)
            ry_suspects_add(&suspects, rank, ry_job_log_host(diagnosis->log, rank));
    blame(ry_causes_add(diagnosis->causes, "data-loading", MIN(timer.most_s, diagnosis->measured_s),
                        "Run a few steps with --mock-data, which should give this time back. Then "
                        "raise --num-workers, or move the data to faster storage.",
                        "GPUs wait for their batches: the timer batch-generator takes %s of a step "
                        "on the slowest rank.",
                        RY_TIME_TEXT(timer.most_s)),
          &suspects);
}

/* What the timers of a stage's passes should add up to. */
static double passes_s(const RyRun *run, guint stage)
{
    const double *time_s = run->jobs->stages[stage].time_s;
    return time_s[RY_TIME_COMPUTE] + time_s[RY_TIME_RECOMPUTE] + time_s[RY_TIME_OVERLAP] +
           time_s[RY_TIME_HOST] + time_s[RY_TIME_TP] + time_s[RY_TIME_CP] + time_s[RY_TIME_EP];
}

static guint stage_of(const RyRun *run, guint rank)
{
    const RyPlan *plan = &run->jobs->job->plan;
    return rank < plan->gpus ? ry_plan_coordinates(plan, rank).pp : 0;
}

/* The slowest rank's passes over the fastest's, in a sound job: stages differ, and so do GPUs. */
static double sound_ratio(const RyRun *run)
{
    if (!run)
        return 1;
    RyTimer planned = {G_MAXDOUBLE, 0};
    for (guint stage = 0; stage < run->jobs->job->plan.pp; stage++)
        planned = (RyTimer){MIN(planned.least_s, passes_s(run, stage)),
                            MAX(planned.most_s, passes_s(run, stage))};
    double spread = run->jobs->job->work->straggling;
    return planned.least_s > 0
               ? planned.most_s / planned.least_s / MAX(1 - 2 * spread, LEAST_SOUND_SHARE)
               : 1;
}

/* 0 for a rank that was not timed. */
static double rank_passes_s(const RyTrainingLog *log, guint rank)
{
    return MAX(rank_s(log, RY_TIMER_FORWARD, rank) + rank_s(log, RY_TIMER_BACKWARD, rank) -
                   rank_s(log, RY_TIMER_BATCH, rank),
               0);
}

static double rank_slowness(const RyDiagnosis *diagnosis, guint rank)
{
    const RyRun *run = diagnosis->run;
    double planned_s = run ? passes_s(run, stage_of(run, rank)) : 0;
    return rank_passes_s(diagnosis->log->training, rank) / (planned_s > 0 ? planned_s : 1);
}

/* Those nearer the slowest than the fastest, each against its own stage's prediction. */
static void find_slow_ranks(const RyDiagnosis *diagnosis, RySuspects *suspects)
{
    guint count = diagnosis->log->training->rank_s[RY_TIMER_FORWARD]->len;
    double least = G_MAXDOUBLE;
    double most = 0;
    for (guint rank = 0; rank < count; rank++) {
        double slowness = rank_slowness(diagnosis, rank);
        least = slowness > 0 ? MIN(least, slowness) : least;
        most = MAX(most, slowness);
    }
    for (guint rank = 0; rank < count; rank++)
        if (rank_slowness(diagnosis, rank) > (least + most) / 2)
            ry_suspects_add(suspects, rank, ry_job_log_host(diagnosis->log, rank));
}

/* With a single replica, one slow GPU slows its whole stage too. */
static gboolean is_whole_stage(const RyRun *run, const GArray *ranks)
{
    const RyPlan *plan = run ? &run->jobs->job->plan : NULL;
    if (!plan || plan->pp == 1 || plan->dp == 1 || ranks->len != plan->gpus / plan->pp)
        return FALSE;
    for (guint i = 1; i < ranks->len; i++)
        if (stage_of(run, g_array_index(ranks, guint, i)) !=
            stage_of(run, g_array_index(ranks, guint, 0)))
            return FALSE;
    return TRUE;
}

/* What the step loses when a rank's passes take `excess_s` longer than those of the busiest stage
 * should. A pipeline's bubble grows with them, and some traffic hides behind them. */
static gboolean price(const RyDiagnosis *diagnosis, double excess_s, double *seconds,
                      GError **error)
{
    const RyRun *run = diagnosis->run;
    *seconds = excess_s;
    if (!run)
        return TRUE;
    guint rank = ry_variant_busiest_rank(run);
    double kernels_s =
        ry_result_slowest_kernels_s(run->jobs, run->jobs->stages[stage_of(run, rank)].time_s);
    if (kernels_s <= 0)
        return TRUE;
    g_autoptr(GPtrArray) changes = ry_variant_changes_new();
    g_ptr_array_add(changes, ry_variant_slow_rank("slow-gpu", rank, 1 + excess_s / kernels_s));
    double step_s = ry_variant_step_s(run, changes, &diagnosis->workers.progress, NULL);
    *seconds = step_s > 0 ? step_s - run->jobs->step_s : excess_s;
    return ry_progress_check(&diagnosis->workers.progress, error);
}

/* The passes without getting batches. Of the extremes alone, the rank that is slowest at one is
 * taken to be slowest at both, so a late batch is never counted as a slow GPU too. */
static RyTimer passes_timer(const RySteady *steady)
{
    const RyTimer *timers = steady->timers;
    const RyTimer *forward = &timers[RY_TIMER_FORWARD];
    const RyTimer *backward = &timers[RY_TIMER_BACKWARD];
    return (RyTimer){forward->least_s + backward->least_s - timers[RY_TIMER_BATCH].least_s,
                     forward->most_s + backward->most_s - timers[RY_TIMER_BATCH].most_s};
}

static void describe_straggler(RyDiagnosis *diagnosis, RyTimer passes, double seconds)
{
    const RyRun *run = diagnosis->run;
    g_auto(RySuspects) suspects = ry_suspects_new();
    find_slow_ranks(diagnosis, &suspects);
    g_autoptr(GArray) ranks = ry_suspects_ranks(&suspects);
    gboolean is_stage = is_whole_stage(run, ranks);
    gboolean may_be_stage = run && run->jobs->job->plan.pp > 1 && ranks->len == 0;
    const char *test =
        is_stage ? "Move a layer off that stage with plan.layout, and compare the timers again."
        : ranks->len > 0
            ? "On those ranks' hosts, compare clocks and throttling with nvidia-smi -q -d "
              "CLOCK,PERFORMANCE while the job runs, or run the job without them."
            : "Run with --timing-log-option all, which names the ranks, and diagnose that log.";
    blame(ry_causes_add(diagnosis->causes, is_stage ? "uneven-stages" : "slow-gpu", seconds, test,
                        "%s: forward-compute and backward-compute take %s on the slowest rank and "
                        "%s on the fastest, where %s would be sound.",
                        is_stage       ? "One pipeline stage has more work than planned"
                        : may_be_stage ? "A GPU is slow, or a stage has more work than planned"
                                       : "A GPU is slow, and holds up its group",
                        RY_TIME_TEXT(passes.most_s), RY_TIME_TEXT(passes.least_s),
                        RY_TIME_TEXT(passes.least_s * sound_ratio(run))),
          &suspects);
}

static gboolean traces_every_rank(const RyDiagnosis *diagnosis)
{
    const RyMatch *match = diagnosis->traces ? diagnosis->traces->job.match : NULL;
    return match && match->traces->len == match->gpus;
}

static gboolean add_straggler(RyDiagnosis *diagnosis, GError **error)
{
    RyTimer passes = passes_timer(diagnosis->steady);
    double excess_s = passes.most_s - passes.least_s * sound_ratio(diagnosis->run);
    if (diagnosis->steady->timers[RY_TIMER_FORWARD].least_s <= 0 || passes.least_s <= 0 ||
        excess_s < RY_LEAST_CAUSE * diagnosis->measured_s)
        return TRUE;
    if (!diagnosis->run && diagnosis->log->training->has_pipeline) {
        ry_diagnosis_note(diagnosis,
                          "The ranks' passes take from %s to %s. Pipeline stages differ by design, "
                          "so give the workload and the plan to have that judged.",
                          RY_TIME_TEXT(passes.least_s), RY_TIME_TEXT(passes.most_s));
        return TRUE;
    }
    /* Traces tell kernels from the traffic and the host's time that these timers include. */
    if (traces_every_rank(diagnosis))
        return TRUE;
    double seconds = 0;
    if (!price(diagnosis, excess_s, &seconds, error))
        return FALSE;
    describe_straggler(diagnosis, passes, MIN(seconds, diagnosis->measured_s));
    return TRUE;
}

gboolean ry_timer_causes_add(RyDiagnosis *diagnosis, GError **error)
{
    if (!diagnosis->steady || diagnosis->steady->is_cold)
        return TRUE;
    add_data_loading(diagnosis);
    return add_straggler(diagnosis, error);
}
