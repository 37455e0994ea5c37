#include "engine/state.h"

#include <math.h>

/* With fewer, batches of events and prefetching cost more than they save. */
enum { RANKS_PAST_THE_CACHE = 1024 };

static guint16 job_of(const RySystem *system, guint32 program)
{
    guint16 job = 0;
    while (job + 1U < system->jobs->len &&
           program >= g_array_index(system->jobs, RyEngineJob, job + 1).first_program)
        job++;
    return job;
}

static void init_runners(RyState *state, const gboolean *watched)
{
    const RySystem *system = state->system;
    gsize bytes = state->rank_count * sizeof(RyRunner);
    state->runners = ry_prefer_huge_pages(g_aligned_alloc(1, bytes, RY_CACHE_LINE), bytes);
    memset(state->runners, 0, bytes);
    for (guint32 r = 0; r < state->rank_count; r++) {
        const RyRank *rank = ry_system_rank(system, r);
        const RyProgram *program = ry_system_program(system, rank);
        g_assert(program->ops->len > 0);
        RyRunner *runner = &state->runners[r];
        runner->op = &g_array_index(program->ops, RyOp, 0);
        runner->path = RY_NONE;
        runner->first_end = state->end_count;
        runner->watched = watched && watched[r];
        runner->job = job_of(system, rank->program);
        memcpy(runner->scale, rank->scale, sizeof runner->scale);
        if (system->jitter > 0)
            runner->jitter = ry_random_state(rank->jitter_seed);
        state->end_count += program->channels->len;
        state->jobs[runner->job].behind++;
    }
}

/* Makes an end for each channel of each rank, and returns where each group's lanes start. Lanes
 * have no numbers yet, so an end's `lane` is left holding its group. */
static guint32 *init_ends(RyState *state)
{
    const RySystem *system = state->system;
    guint32 *first_lanes = g_new0(guint32, system->groups->len + 1);
    state->ends = RY_NEW_LARGE(RyEnd, state->end_count + 1);
    RyEnd *end = state->ends;
    for (guint32 r = 0; r < state->rank_count; r++) {
        const RyRank *rank = ry_system_rank(system, r);
        for (guint32 c = 0; c < ry_system_program(system, rank)->channels->len; c++) {
            const RyChannel *channel = ry_state_channel(state, r, c);
            guint32 group = ry_system_slot(system, r, channel->slot);
            g_assert(group != RY_NONE);
            first_lanes[group + 1] = MAX(first_lanes[group + 1], channel->lane + 1);
            *end++ = (RyEnd){.rank = r, .lane = group};
        }
    }
    for (guint32 g = 0; g < system->groups->len; g++)
        first_lanes[g + 1] += first_lanes[g];
    return first_lanes;
}

static guint32 widest_transfer(const RySystem *system, const RyGroup *group)
{
    guint32 widest = 0;
    for (guint32 t = 0; t < group->transfer_count; t++)
        widest = MAX(widest, ry_system_transfer(system, group, t)->strand_count);
    return widest;
}

static void init_lanes(RyState *state)
{
    g_autofree guint32 *first_lanes = init_ends(state);
    state->lane_count = first_lanes[state->system->groups->len];
    state->lanes = RY_NEW_LARGE(RyLane, state->lane_count + 1);
    for (guint32 e = 0; e < state->end_count; e++) {
        RyEnd *end = &state->ends[e];
        const RyChannel *channel =
            ry_state_channel(state, end->rank, e - state->runners[end->rank].first_end);
        guint32 group = end->lane;
        end->lane = first_lanes[group] + channel->lane;
        state->lanes[end->lane].channel = channel;
        state->lanes[end->lane].group = group;
        state->lanes[end->lane].member_count++;
    }
    for (guint32 l = 0, members = 0; l < state->lane_count; l++) {
        RyLane *lane = &state->lanes[l];
        lane->first_member = members;
        lane->first_flow = state->flow_count;
        lane->path = RY_NONE;
        members += lane->member_count;
        if (lane->member_count > 0)
            state->flow_count +=
                widest_transfer(state->system, ry_system_group(state->system, lane->group));
    }
    state->members = g_new(guint32, state->end_count + 1);
    for (guint32 e = 0; e < state->end_count; e++) {
        RyLane *lane = &state->lanes[state->ends[e].lane];
        state->members[lane->first_member + lane->missing++] = e;
    }
}

/* Counts the followers of the strands from `first` on if there is no room for them yet, and
 * otherwise stores them. */
static void add_followers(RyState *state, guint32 first, guint32 count, guint32 *cursors)
{
    for (guint32 s = 0; s < count; s++) {
        const RyStrand *strand = ry_system_strand(state->system, first + s);
        for (guint32 n = 0; n < strand->need_count; n++) {
            RyNeed need = g_array_index(state->system->needs, RyNeed, strand->first_need + n);
            guint32 place = cursors[first + need.strand]++;
            if (state->followers)
                state->followers[place] = s;
        }
    }
}

static void add_all_followers(RyState *state, guint32 *cursors)
{
    const RySystem *system = state->system;
    g_autofree guint8 *seen = g_new0(guint8, system->strands->len + 1);
    for (guint32 g = 0; g < system->groups->len; g++) {
        const RyGroup *group = ry_system_group(system, g);
        for (guint32 t = 0; t < group->transfer_count; t++) {
            const RyTransfer *transfer = ry_system_transfer(system, group, t);
            guint32 first = group->first_strand + transfer->first_strand;
            if (transfer->strand_count > 0 && !seen[first]) {
                seen[first] = TRUE;
                add_followers(state, first, transfer->strand_count, cursors);
            }
        }
    }
}

static void init_followers(RyState *state)
{
    guint32 strands = state->system->strands->len;
    state->first_follower = g_new0(guint32, strands + 2);
    if (state->system->needs->len == 0)
        return;
    add_all_followers(state, state->first_follower + 2);
    for (guint32 s = 2; s < strands + 2; s++)
        state->first_follower[s] += state->first_follower[s - 1];
    state->followers = g_new(guint32, state->first_follower[strands + 1] + 1);
    add_all_followers(state, state->first_follower + 1);
}

/* Marks the links of the lane's group as its own, or as shared. Once every lane has, this says
 * whether it is alone. */
static gboolean claim_links(const RyState *state, guint32 lane, guint32 *owners)
{
    const RyGroup *group = ry_system_group(state->system, state->lanes[lane].group);
    gboolean alone = TRUE;
    for (guint32 s = 0; s < group->strand_count; s++) {
        const RyStrand *strand = ry_system_strand(state->system, group->first_strand + s);
        for (guint32 u = strand->first_use; u < strand->first_use + strand->use_count; u++) {
            guint32 *owner = &owners[ry_system_use(state->system, u)->link];
            *owner = *owner == 0 || *owner == lane + 1 ? lane + 1 : RY_NONE;
            alone = alone && *owner != RY_NONE && strand->steps == 1;
        }
    }
    return alone;
}

/* Whoever watches links or strands must see every flow. */
static void init_shortcuts(RyState *state)
{
    g_autofree guint32 *owners = g_new0(guint32, state->system->links->len + 1);
    gboolean allowed = !state->meter && !state->strand_ends_s;
    for (guint32 l = 0; allowed && l < state->lane_count; l++)
        if (state->lanes[l].member_count > 0)
            claim_links(state, l, owners);
    guint32 count = 0;
    for (guint32 l = 0; l < state->lane_count; l++) {
        RyLane *lane = &state->lanes[l];
        gboolean alone = allowed && lane->member_count > 0 && claim_links(state, l, owners);
        lane->first_shortcut = alone ? count : RY_NONE;
        count += alone ? ry_system_group(state->system, lane->group)->transfer_count : 0;
    }
    state->shortcuts = g_new0(RyShortcut, count + 1);
}

static void init_jobs(RyState *state)
{
    const GArray *jobs = state->system->jobs;
    state->jobs = g_new0(RyJobState, jobs->len);
    state->repeats = jobs->len > 1 || !g_array_index(jobs, RyEngineJob, 0).has_barrier;
    for (guint j = 0; j < jobs->len; j++) {
        guint32 programs = g_array_index(jobs, RyEngineJob, j).program_count;
        RyJobState *job = &state->jobs[j];
        job->first.ticks = g_malloc0_n(programs, sizeof *job->first.ticks);
        job->previous.ticks = g_malloc0_n(programs, sizeof *job->first.ticks);
        job->last.ticks = g_malloc0_n(programs, sizeof *job->first.ticks);
        job->path = RY_NONE;
    }
}

void ry_state_init(RyState *state, const RySystem *system, const RyEngineOptions *options)
{
    g_assert(!system->will_fold);
    *state = (RyState){.system = system, .rank_count = system->ranks->len};
    state->jitter_sigma = sqrt(log1p(system->jitter * system->jitter));
    state->outline_tags = options->outline_tags;
    state->spans = g_array_new(FALSE, FALSE, sizeof(RySpan));
    init_jobs(state);
    init_runners(state, options->watched);
    state->strand_ends_s = options->strand_ends_s;
    state->meter = options->meters_links ? ry_meter_new(system) : NULL;
    init_lanes(state);
    init_followers(state);
    init_shortcuts(state);
    state->flows = RY_NEW_LARGE(RyFlow, state->flow_count + 1);
    state->sharing = ry_sharing_new(system->links, state->flow_count);
    ry_queue_init(&state->queue, ry_flow_timer(state, state->flow_count),
                  state->rank_count >= RANKS_PAST_THE_CACHE);
    ry_path_tree_init(&state->paths);
}

void ry_state_clear(RyState *state)
{
    g_aligned_free(state->runners);
    for (guint j = 0; j < state->system->jobs->len; j++) {
        g_free(state->jobs[j].first.ticks);
        g_free(state->jobs[j].previous.ticks);
        g_free(state->jobs[j].last.ticks);
    }
    gpointer arrays[] = {state->ends,           state->lanes,     state->members, state->flows,
                         state->first_follower, state->followers, state->jobs,    state->shortcuts};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    g_array_unref(state->spans);
    g_clear_pointer(&state->meter, ry_meter_free);
    ry_sharing_free(state->sharing);
    ry_queue_clear(&state->queue);
    ry_path_tree_clear(&state->paths);
}
