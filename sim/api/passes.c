#include "api/passes.h"

static double whole_done(const RyPasses *passes)
{
    return passes->before + (1 - passes->before) * passes->share * passes->of_pass;
}

void ry_passes_expect(RyPasses *passes, double share)
{
    *passes = (RyPasses){passes->whole, share, .before = whole_done(passes)};
}

static void report(double done, gpointer data)
{
    RyPasses *passes = data;
    if (done < passes->of_pass || passes->of_pass >= 1)
        ry_passes_expect(passes, passes->share);
    passes->of_pass = done;
    ry_progress_report(&passes->whole, whole_done(passes));
}

static void describe(const char *state, gpointer data)
{
    const RyPasses *passes = data;
    passes->whole.describe(state, passes->whole.data);
}

RyProgress ry_passes_join(RyPasses *passes, RyProgress whole)
{
    *passes = (RyPasses){whole, .share = 1};
    RyProgress joined = whole;
    joined.report = whole.report ? report : NULL;
    joined.describe = whole.describe ? describe : NULL;
    joined.data = passes;
    return joined;
}
