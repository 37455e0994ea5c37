#include "search/step_ends.h"

#include <math.h>

#include "workload/sharding/gathers.h"

/* The optimizer, and the host's time once a step. */
static double start_s(const RyWork *work, RyBlockCosts *costs, guint rank)
{
    const RyOptimizerWork *optimizer = &work->ranks[rank].optimizer;
    RyMessage copy = {RY_TO_HOST, optimizer->offloaded_bytes};
    return optimizer->kernel.seconds * ry_block_costs_slowness(costs, rank) + optimizer->host_s +
           2 * ry_block_costs_message(costs, rank, RY_SLOT_HOST, copy).seconds + work->step_s;
}

/* Of all a rank's weights, or of all its gradients. */
typedef struct {
    RyOperation operation;
    double bytes[RY_PARTS];
    RyMessageCost cost[RY_PARTS];
} Traffic;

static double bytes_of(const RyWork *work, const RyWeights *weights, RyPart part,
                       RyOperation operation)
{
    if (work->plan.parameter_server)
        return 0;
    if (operation == RY_ALL_GATHER)
        return ry_gathers_once(work) ? ry_sharding_gathered_bytes(work, weights, part) : 0;
    return work->sharding->traffic ? 0 : weights->all[part] * ry_sharding_reduced_bytes(work);
}

static Traffic traffic_of(const RyWork *work, RyBlockCosts *costs, guint rank,
                          RyOperation operation)
{
    Traffic traffic = {.operation = operation};
    for (RyPart part = 0; part < RY_PARTS; part++) {
        traffic.bytes[part] = bytes_of(work, &work->ranks[rank].weights, part, operation);
        traffic.cost[part] = ry_block_costs_message(costs, rank, ry_shard_slot(part),
                                                    (RyMessage){operation, traffic.bytes[part]});
    }
    return traffic;
}

/* For the part of that traffic that is of these weights. */
static double share_s(const RyWork *work, const Traffic *traffic, const RyWeights *weights)
{
    double link_s = 0;
    double port_s = 0;
    for (RyPart part = 0; part < RY_PARTS; part++) {
        if (traffic->bytes[part] == 0)
            continue;
        double share = bytes_of(work, weights, part, traffic->operation) / traffic->bytes[part];
        link_s = fmax(link_s, share * traffic->cost[part].link_s);
        port_s += share * traffic->cost[part].port_s;
    }
    return fmax(link_s, port_s);
}

RyRankEnds ry_rank_ends(const RyWork *work, RyBlockCosts *costs, guint rank,
                        const RyChunkCost *chunks, RyChunkEnds *ends)
{
    const RyPlan *plan = &work->plan;
    const RyRankWork *own = &work->ranks[rank];
    Traffic gathers = traffic_of(work, costs, rank, RY_ALL_GATHER);
    Traffic reductions = traffic_of(work, costs, rank, RY_REDUCE_SCATTER);
    RyRankEnds result = {.own_start_s = start_s(work, costs, rank)};
    for (RyPart part = 0; part < RY_PARTS; part++)
        result.port_s += gathers.cost[part].port_s + reductions.cost[part].port_s;
    if (ry_gathers_timing(work) == RY_GATHERS_BLOCKING)
        result.gathers_s = share_s(work, &gathers, &own->weights);
    if (!plan->dp_overlap)
        result.own_end_s = share_s(work, &reductions, &own->weights);
    result.idle_s = result.own_start_s;
    if (plan->schedule->lacks_barrier || plan->schedule->shape == RY_SHAPE_TWO_WAY)
        return result;

    gboolean drains = plan->schedule->backward == RY_BACKWARD_WHOLE;
    ends->first_s = fmax(ends->first_s, result.own_start_s + result.gathers_s);
    RyWeights so_far = {0};
    double head_s = 0;
    double tail_s = 0;
    /* A group of microbatches goes through each earlier chunk meanwhile. */
    double before_s = 0;
    double after_s = 0;
    for (guint c = 0; c < (plan->schedule == &RY_INTERLEAVED ? work->chunk_count : 1); c++) {
        double forward_s = chunks[c].of[RY_PASS_FORWARD].alone_s;
        double backward_s = drains ? chunks[c].of[RY_PASS_BACKWARD].alone_s : 0;
        ry_weights_add(&so_far, &own->chunks[c].weights);
        double gathered_s = result.own_start_s + share_s(work, &gathers, &so_far);
        double reduced_s = drains ? fmax(share_s(work, &reductions, &so_far), result.own_end_s) : 0;
        if (ry_chunk_has_buckets(work, &own->chunks[c]))
            reduced_s -= backward_s;
        double sent_back_s = drains ? chunks[c].of[RY_PASS_BACKWARD].send_s : 0;
        RyChunkEnds here = {fmax(ends[c].first_s, gathered_s - forward_s),
                            fmax(ends[c].last_s + sent_back_s, reduced_s)};
        head_s = fmax(head_s, here.first_s - before_s);
        tail_s = fmax(tail_s, here.last_s - after_s);
        before_s += ry_interleaved_group(plan) * forward_s;
        after_s += ry_interleaved_group(plan) * backward_s;
        ends[c] = (RyChunkEnds){here.first_s + forward_s + chunks[c].of[RY_PASS_FORWARD].send_s,
                                here.last_s + backward_s};
    }
    result.idle_s = head_s + tail_s;
    return result;
}
