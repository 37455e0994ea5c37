/* What PyTorch's FullyShardedDataParallel cannot be told. */
#include "framework/rules.h"

void ry_pytorch_fsdp_rules(const RyPlannedJob *planned, RyRuling *ruling)
{
    const RyRule rule = {
        ry_has_copies(planned) && !planned->plan->dp_overlap,
        PLAN(DP_OVERLAP) | ry_copies_reads(planned),
        "FSDP reduces on a stream of its own, so it always overlaps; set plan.dp-overlap=true."};
    ry_ruling_add(ruling, &rule, 1);
}
