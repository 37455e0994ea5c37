#include "recording/guess.h"

#include "recording/line_up.h"

/* Ends agree if their spread is under this, or within a few times that of the best guess. */
#define TOGETHER_NS 20000
enum { SLACK = 3 };

/* Ranks a stride apart, in blocks of size x stride. */
typedef struct {
    guint size, stride;
    gint64 spread_ns;
} Guess;

static guint first_member(Guess guess, guint rank)
{
    return rank - rank / guess.stride % guess.size * guess.stride;
}

/* NULL if the trace has no assumed group of that name. */
static RyProcessGroup *find_group(const RyTrace *trace, const char *name)
{
    for (guint g = 0; g < trace->groups->len; g++) {
        RyProcessGroup *group = &g_array_index(trace->groups, RyProcessGroup, g);
        if (group->is_assumed && g_str_equal(group->name, name))
            return group;
    }
    return NULL;
}

static RyCallSequence sequence_of(const RyTrace *trace, const char *name)
{
    RyCallSequence sequence = {trace, g_array_new(FALSE, FALSE, sizeof(guint))};
    const RyProcessGroup *group = find_group(trace, name);
    for (guint c = 0; group && c < trace->calls->len; c++)
        if (&g_array_index(trace->groups, RyProcessGroup, ry_trace_call(trace, c)->group) == group)
            g_array_append_val(sequence.calls, c);
    return sequence;
}

/* How far the ends of each other trace are from those of `first`; G_MAXINT64 where the calls
 * differ. */
static gint64 *spreads_new(const GPtrArray *traces, guint first, const char *name)
{
    gint64 *spreads_ns = g_new0(gint64, traces->len);
    RyCallSequence own = sequence_of(traces->pdata[first], name);
    for (guint t = 0; t < traces->len; t++) {
        RyCallSequence other = sequence_of(traces->pdata[t], name);
        RyLineUp line_up;
        spreads_ns[t] = ry_line_up(&own, &other, &line_up) ? line_up.spread_ns : G_MAXINT64;
        g_array_unref(other.calls);
    }
    g_array_unref(own.calls);
    return spreads_ns;
}

/* Every Guess under which trace `first` has a recorded peer, by size from the largest and then by
 * stride from the smallest. */
static GArray *guesses_new(const GPtrArray *traces, guint first, const RyProcessGroup *group)
{
    GArray *guesses = g_array_new(FALSE, FALSE, sizeof(Guess));
    g_autofree gint64 *spreads_ns = spreads_new(traces, first, group->name);
    const RyTrace *own = traces->pdata[first];
    for (guint size = own->world_size; size > 1; size--) {
        if (own->world_size % size != 0 || (group->size > 0 && size != group->size))
            continue;
        for (guint stride = 1; stride <= own->world_size / size; stride++) {
            Guess guess = {size, stride, -1};
            for (guint t = 0; own->world_size / size % stride == 0 && t < traces->len; t++)
                if (t != first && first_member(guess, ((const RyTrace *)traces->pdata[t])->rank) ==
                                      first_member(guess, own->rank))
                    guess.spread_ns = MAX(guess.spread_ns, spreads_ns[t]);
            if (guess.spread_ns >= 0 && guess.spread_ns < G_MAXINT64)
                g_array_append_val(guesses, guess);
        }
    }
    return guesses;
}

/* Its size is 0 if there is none. Of guesses that are as good, one that is `taken` comes last. */
static Guess choose(const GArray *guesses, Guess taken)
{
    gint64 least_ns = G_MAXINT64;
    for (guint i = 0; i < guesses->len; i++)
        least_ns = MIN(least_ns, g_array_index(guesses, Guess, i).spread_ns);
    Guess chosen = {0};
    for (guint i = 0; i < guesses->len; i++) {
        Guess guess = g_array_index(guesses, Guess, i);
        gboolean is_open =
            chosen.size == 0 || (chosen.size == taken.size && chosen.stride == taken.stride &&
                                 guess.size == taken.size);
        if (is_open && (guess.spread_ns <= TOGETHER_NS || guess.spread_ns / SLACK <= least_ns))
            chosen = guess;
    }
    return chosen;
}

static void set_members(const GPtrArray *traces, const char *name, Guess guess)
{
    for (guint t = 0; t < traces->len; t++) {
        const RyTrace *trace = traces->pdata[t];
        RyProcessGroup *group = find_group(trace, name);
        if (!group || (guess.size == 0 && (group->size == 0 || group->size == trace->world_size)))
            continue;
        guint size = trace->world_size > 0 ? guess.size : 0;
        g_array_set_size(group->members, size);
        for (guint i = 0; i < size; i++)
            g_array_index(group->members, guint, i) =
                first_member(guess, trace->rank) + i * guess.stride;
    }
}

void ry_guess_groups(GPtrArray *traces)
{
    g_autoptr(GHashTable) guessed = g_hash_table_new(g_str_hash, g_str_equal);
    Guess last = {0};
    for (guint t = 0; t < traces->len; t++) {
        const RyTrace *trace = traces->pdata[t];
        for (guint g = 0; g < trace->groups->len; g++) {
            const RyProcessGroup *group = &g_array_index(trace->groups, RyProcessGroup, g);
            if (!group->is_assumed || !g_hash_table_add(guessed, group->name))
                continue;
            g_autoptr(GArray) guesses = guesses_new(traces, t, group);
            last = choose(guesses, last);
            set_members(traces, group->name, last);
        }
    }
}
