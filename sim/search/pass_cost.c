#include "search/pass_cost.h"

#include "step/weave.h"
#include "workload/sharding/sharding.h"

void ry_pass_cost_add(RyPassCost *sum, const RyPassCost *cost)
{
    sum->alone_s += cost->alone_s;
    sum->woven_s += cost->woven_s;
    sum->exposed_s += cost->exposed_s;
    sum->exchange_s += cost->exchange_s;
    sum->kernels_s += cost->kernels_s;
    sum->work_s += cost->work_s;
    sum->host_s += cost->host_s;
    sum->port_s += cost->port_s;
    sum->shard_s += cost->shard_s;
    sum->unhidden_s += cost->unhidden_s;
    sum->send_s += cost->send_s;
    sum->offload_s += cost->offload_s;
}

/* Dense and experts' weights travel in different groups, at the same time. */
static void add_shard_traffic(RyLeastTimes *times, const RyWork *work, const RyBlock *block,
                              RyMessage (*message)(const RyWork *, const RyBlock *, RyPart),
                              RyPassCost *cost)
{
    double longest_s = 0;
    for (RyPart part = 0; part < RY_PARTS; part++) {
        RyMessageCost sent =
            ry_least_times_message(times, ry_shard_slot(part), message(work, block, part));
        cost->work_s += sent.dragged_s;
        cost->port_s += sent.port_s;
        cost->shard_s += part == RY_DENSE ? sent.link_s : 0;
        longest_s = MAX(longest_s, sent.seconds);
    }
    cost->unhidden_s += longest_s;
    cost->host_s += ry_sharding_host_s(block);
}

RyBlockCost ry_block_cost(RyLeastTimes *times, const RyWork *work, const RyBlock *block,
                          RyPassKind kind)
{
    g_auto(RyScript) half = {0};
    const RyScript *script = kind == RY_PASS_FORWARD ? &block->forward : &block->backward;
    if (kind >= RY_PASS_INPUT) {
        ry_block_copy_pass(block, kind, 0, &half);
        script = &half;
    }
    RyBlockCost all = {.least = ry_least_times_of_script(times, script, FALSE)};
    RyPassCost *cost = &all.cost;
    cost->alone_s = cost->woven_s = all.least.gpu.gpu_s;
    cost->work_s = all.least.work_s;
    double least_load = MIN(work->router.other_load, 1);
    RY_FOR_ACTIONS (action, script) {
        if (action->kind == RY_DO_KERNEL) {
            cost->host_s += action->kernel.launch_s;
            cost->kernels_s +=
                action->kernel.seconds * (action->part == RY_EXPERTS ? least_load : 1);
        } else if (action->kind == RY_DO_POST) {
            cost->port_s += ry_least_times_message(times, action->slot, action->message).port_s;
        } else if (action->yields) {
            cost->exchange_s +=
                ry_least_times_message(times, action->slot, action[-1].message).seconds;
            all.yields++;
        }
    }
    if (all.yields > 0)
        cost->woven_s = ry_least_times_of_script(times, script, TRUE).gpu.gpu_s;
    RyBlockTraffic traffic =
        work->sharding->traffic ? work->sharding->traffic(work, block, kind) : (RyBlockTraffic){0};
    if (traffic.gathers)
        add_shard_traffic(times, work, block, ry_sharding_gather, cost);
    if (traffic.reduces)
        add_shard_traffic(times, work, block, ry_sharding_reduce, cost);
    return all;
}

static double woven_run_s(RyLeastTimes *times, RyStep *step, const RyBlock *block, guint count)
{
    const RyScript *scripts[] = {&block->backward, &block->forward};
    const RySegment *passes[G_N_ELEMENTS(scripts)];
    for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_auto(RyScript) pass = {0};
        const RySegment *one = ry_step_intern(step, scripts[i]);
        while (pass.count < count)
            ry_script_call(&pass, one);
        passes[i] = ry_step_intern(step, &pass);
    }
    g_auto(RyScript) woven = {0};
    ry_weave_into(passes[0], passes[1], &woven);
    RyAfter end = ry_least_times_of_script(times, &woven, FALSE).gpu;
    return MAX(end.gpu_s, end.host_s);
}

/* A run's time is a maximum of sums, each linear in its length, so it grows no faster at first than
 * it does in the end. Two blocks are added, in case the longest path alternates. */
double ry_block_woven_s(RyLeastTimes *times, const RyWork *work, const RyBlock *block)
{
    g_autoptr(RyStep) step = ry_step_new(&work->plan.groups, TRUE);
    return (woven_run_s(times, step, block, 3) - woven_run_s(times, step, block, 1)) / 2;
}
