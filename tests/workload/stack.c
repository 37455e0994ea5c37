/* CUDA graphs, torch.compile, the loss, and the clock that a GPU sustains. */
#include <math.h>

#include "paper.h"

#define WORDY DENSE "model.vocab=131072 "
#define LAUNCHES "software.launch-time=10us software.graph-launch=10% "
#define LAYERS "software.cuda-graphs=layers "
#define STEP "software.cuda-graphs=step "

/* Of the first forward kernel of that name, in any block. */
static RyKernel kernel_of(const char *settings, const char *name)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const GPtrArray *blocks = run->jobs->job->work->blocks;
    for (guint id = 0; id < blocks->len; id++)
        RY_FOR_ACTIONS (action, &((const RyBlock *)blocks->pdata[id])->forward)
            if (action->kind == RY_DO_KERNEL && g_str_equal(action->kernel.name, name))
                return action->kernel;
    fail_msg("no kernel is named %s", name);
    return (RyKernel){0};
}

/* A layer's graph ends with its router, and the shared experts are inside. */
TEST(graphs_launch_what_they_hold)
{
    static const struct {
        const char *name;
        double share;
    } UNDER_LAYERS[] = {
        {"linear_qkv", 0.1}, {"core_attention", 0.1}, {"linear_fc1", 0.1}, {"routing", 0.1},
        {"permute", 1},      {"experts_fc1", 1},      {"embedding", 1},    {"loss", 1}};
    for (gsize i = 0; i < G_N_ELEMENTS(UNDER_LAYERS); i++) {
        const char *name = UNDER_LAYERS[i].name;
        double eager_s = kernel_of(MOE LAUNCHES, name).launch_s;
        assert_true(eager_s >= 10e-6);
        assert_near(kernel_of(MOE LAUNCHES LAYERS, name).launch_s, UNDER_LAYERS[i].share * eager_s);
        assert_near(kernel_of(MOE LAUNCHES STEP "plan.dispatcher=hybridep", name).launch_s,
                    0.1 * eager_s);
    }
}

static double launches_s(const RyScript *script)
{
    double seconds = 0;
    RY_FOR_ACTIONS (action, script)
        seconds += action->kind == RY_DO_KERNEL ? action->kernel.launch_s : 0;
    return seconds;
}

typedef struct {
    double forward_s, backward_s;
} HostTimes;

static HostTimes host_times_of_layer(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const RyBlock *layer = run->jobs->job->work->ranks->chunks->blocks[1];
    assert_true(layer->is_layer);
    return (HostTimes){launches_s(&layer->forward), launches_s(&layer->backward)};
}

/* Recomputation runs the forward pass's Python again, so that is no cheaper. */
TEST(autograd_launches_the_backward_pass_for_less)
{
#define AUTOGRAD DENSE LAUNCHES "software.backward-launch=40% "
    HostTimes alike = host_times_of_layer(DENSE LAUNCHES);
    assert_near(host_times_of_layer(AUTOGRAD).forward_s, alike.forward_s);
    assert_near(host_times_of_layer(AUTOGRAD).backward_s, 0.4 * alike.backward_s);
    assert_near(host_times_of_layer(AUTOGRAD "plan.recompute=full").backward_s,
                alike.forward_s + 0.4 * alike.backward_s);
}

/* The slower of two normal values is 0.564 deviations above their mean, and of four 1.029. */
TEST(ranks_that_split_a_layer_wait_for_their_slowest_host)
{
#define SPREAD LAUNCHES "software.host-spread=10% plan.gpus=4 "
    static const struct {
        const char *settings;
        double deviations;
    } SPLITS[] = {{DENSE SPREAD, 0},
                  {DENSE SPREAD "plan.tp=2", 0.564},
                  {DENSE SPREAD "plan.tp=2 plan.cp=2", 1.029},
                  {MOE SPREAD "plan.ep=4", 1.029}};
    for (gsize i = 0; i < G_N_ELEMENTS(SPLITS); i++)
        assert_close(kernel_of(SPLITS[i].settings, "norm").launch_s / 10e-6,
                     1 + 0.1 * SPLITS[i].deviations, 0.003);
}

/* Without sequence parallelism a layer blocks on two sums forward. Backward it overlaps them. */
TEST(a_blocking_collective_costs_the_host_its_handoff)
{
#define HANDOFF DENSE "software.handoff-time=35us plan.gpus=2 plan.tp=2 "
    HostTimes plain = host_times_of_layer(HANDOFF "plan.sequence-parallel=false");
    assert_near(plain.forward_s, 2 * 35e-6);
    assert_near(plain.backward_s, 0);
    assert_near(host_times_of_layer(HANDOFF "plan.sequence-parallel=true").forward_s, 4 * 35e-6);
    assert_near(
        host_times_of_layer(HANDOFF "plan.sequence-parallel=true plan.tp-overlap=true").forward_s,
        0);
}

TEST(deepep_hands_off_nothing)
{
#define DISPATCHED MOE "software.handoff-time=35us plan.gpus=4 plan.ep=4 "
    assert_near(host_times_of_layer(DISPATCHED "plan.dispatcher=alltoall").forward_s, 2 * 35e-6);
    assert_near(host_times_of_layer(DISPATCHED "plan.dispatcher=deepep").forward_s, 0);
}

TEST(newer_releases_hand_off_no_collective)
{
#define RELEASED DENSE "software.profile=megatron-core plan.gpus=2 plan.tp=2 plan.tp-overlap=false "
    assert_true(host_times_of_layer(RELEASED "software.release=2025-03").forward_s >
                host_times_of_layer(RELEASED "software.release=2025-04").forward_s + 2 * 35e-6);
}

/* Three microbatches have two passes each, and wait for the counts of two layers. */
TEST(only_a_graph_of_the_step_never_waits_for_the_host)
{
#define WAITS MOE "plan.microbatches=3 software.pass-time=1ms software.routing-time=10ms "
    assert_near(time_of(RY_TIME_HOST, WAITS), 6 * 1e-3 + 6 * 10e-3);
    assert_near(time_of(RY_TIME_HOST, WAITS LAYERS), 6 * 1e-3 + 6 * 10e-3);
    assert_near(time_of(RY_TIME_HOST, WAITS STEP), 6 * 10e-3);
    assert_near(time_of(RY_TIME_HOST, WAITS STEP "plan.dispatcher=hybridep"), 0);
}

TEST(a_layers_graph_keeps_its_output)
{
    assert_near(kept_for_a_token(DENSE LAYERS), LAYER_BYTES + 2 * H);
    assert_near(kept_for_a_token(DENSE STEP), LAYER_BYTES);
}

/* With this vocabulary the eager peak is at the loss. A layer's backward pass cannot use the room
 * that the logits leave. */
TEST(layers_graphs_peak_apart_from_the_loss)
{
    g_autoptr(RyRun) run = run_of(WORDY LAYERS);
    assert_near(run->jobs->stages->memory.peak - memory_of(WORDY).peak,
                2 * TOKENS * 2 * H + first_layer(run)->working_bytes);
}

/* The update widens 16-bit gradients, which is less than the activations and more than the logits.
 */
TEST(layers_graphs_lend_the_update_nothing)
{
#define WIDENED "training.gradient-precision=bf16 "
    RyMemory graphed = memory_of(DENSE WIDENED LAYERS);
    assert_near(graphed.bytes[RY_MEMORY_ACTIVATIONS], 2 * TOKENS * (LAYER_BYTES + 2 * H));
    assert_near(graphed.bytes[RY_MEMORY_OPTIMIZER] -
                    memory_of(DENSE WIDENED).bytes[RY_MEMORY_OPTIMIZER],
                4 * (MATRICES + OTHER_WEIGHTS));
}

/* Beside eager experts, the dense layer's graph adds only its output and its mask, as the other's
 * does with the copies of its tokens. */
TEST(a_dense_layer_beside_experts_has_no_peak_of_its_own)
{
#define MIXED MOE "moe.dense-layers=1 model.vocab=32768 "
    assert_near(memory_of(MIXED LAYERS).peak - memory_of(MIXED).peak,
                TOKENS * (2 * (2 * H + TOKENS) + 2 * 2 * H));
}

/* Of three stages of one layer, the first has three microbatches in flight and receives nothing.
 * The second has two, and keeps the input of each beside the graph's copy. */
TEST(a_graphed_stage_keeps_what_it_received)
{
    g_autoptr(RyRun) run =
        run_of(DENSE LAYERS "model.layers=3 plan.gpus=3 plan.pp=3 plan.microbatches=4");
    double layer = TOKENS * (LAYER_BYTES + 2 * H + TOKENS);
    assert_near(run->jobs->stages[0].memory.bytes[RY_MEMORY_ACTIVATIONS], 3 * layer);
    assert_near(run->jobs->stages[1].memory.bytes[RY_MEMORY_ACTIVATIONS],
                2 * (layer + TOKENS * 2 * H));
}

/* Eager SwiGLU also keeps the gate's output. */
TEST(compiling_fuses_what_the_stack_leaves_eager)
{
#define EAGER DENSE "software.fused-elementwise=compiled software.eager-passes=3 "
    double fused_s = kernel_of(DENSE, "norm").seconds;
    assert_near(kernel_of(EAGER, "norm").seconds, 3 * fused_s);
    assert_near(kernel_of(EAGER "software.compile=true", "norm").seconds, fused_s);
    assert_near(kept_for_a_token(EAGER), LAYER_BYTES + 2 * FFN);
    assert_near(kept_for_a_token(EAGER "software.compile=true"), LAYER_BYTES);
}

/* With this many words the peak is in the loss, which at the least has them in bf16 and in fp32. */
TEST(the_loss_holds_its_logits)
{
    double logits = TOKENS * 131072;
    double fused = memory_of(WORDY).peak;
    assert_near(memory_of(WORDY "software.fused-loss=never software.eager-loss-bytes=12").peak -
                    fused,
                (12 - 6) * logits);
    assert_near(fused - memory_of(WORDY "software.loss-chunks=2").peak, 6 * logits / 2);
}

TEST(each_loss_moves_its_own_bytes)
{
    static const struct {
        const char *settings;
        double forward_bytes;
    } CASES[] = {{"software.loss-kernel=native", 38},
                 {"software.fused-loss=never software.loss-kernel=lean", 38},
                 {"software.loss-kernel=te", 8},
                 {"software.loss-kernel=te software.in-place-loss=true", 6},
                 {"software.loss-kernel=lean", 4},
                 {"software.loss-kernel=lean software.loss-passes=3", 3 * 8}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *settings =
            g_strconcat(DENSE "software.loss-passes=0 ", CASES[i].settings, NULL);
        assert_near(kernel_of(settings, "loss").bytes, CASES[i].forward_bytes * TOKENS * 1024);
    }
}

TEST(a_matrix_that_the_fastest_kernels_cannot_take_is_named)
{
#define JOB "workload=llama3-8b plan.gpus=8 model.layers=2 "
#define TITAN JOB "software.profile=torchtitan "
    static const struct {
        const char *settings, *said;
    } CASES[] = {
        {JOB "model.vocab=50257", NULL},
        {TITAN "model.vocab=50257", "output_layer is 50,257 wide"},
        {TITAN "model.vocab=50257", "model.vocab=50304, since torchtitan"},
        {TITAN "model.vocab=50304", NULL},
        {TITAN "model.vocab=50264 plan.tp=2", "25,132 wide"},
        {JOB "model.ffn=10976 plan.tp=4", NULL},
        {JOB "model.ffn=10976 plan.tp=8", "1,372 wide on a GPU, which is no multiple of 8"},
        {JOB "model.ffn=10976 plan.tp=8 training.precision=fp32", NULL},
        /* A router is too narrow to matter. */
        {"workload=mixtral-8x7b plan.gpus=8 model.layers=2 moe.experts=6 plan.ep=2", NULL},
    };
#undef TITAN
#undef JOB
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyRun) run = run_of("%s", CASES[i].settings);
        const RyFinding *finding = finding_of(run, "unaligned-gemm");
        assert_int_equal(finding != NULL, CASES[i].said != NULL);
        if (finding)
            assert_contains(finding->message, CASES[i].said);
    }
}

#define CLOCKED                                                                             \
    DENSE PAPER_GPU "software.sustained=true gpu.sustained-clock=80% gpu.rated-power=800W " \
                    "gpu.attention-power=100% "

/* On paper only the tensor cores take time. Slowdowns add as cubes: 1 + (1.25^3 - 1) / share^3. */
TEST(a_power_cap_lowers_the_sustained_clock)
{
    double short_s = time_of(RY_TIME_COMPUTE, DENSE PAPER_GPU);
    assert_near(time_of(RY_TIME_COMPUTE, CLOCKED "gpu.power=800W"), short_s / 0.8);
    assert_near(time_of(RY_TIME_COMPUTE, CLOCKED "gpu.power=900W"), short_s / 0.8);
    assert_near(time_of(RY_TIME_COMPUTE, CLOCKED "gpu.power=400W"),
                short_s * cbrt(1 + 0.953125 * 8));
    assert_near(time_of(RY_TIME_COMPUTE, CLOCKED "gpu.power=400W software.sustained=false"),
                short_s);
}

TEST(a_cap_is_on_the_power_in_the_gpus_file)
{
    g_autoptr(RyRun) capped = run_of(DENSE "node.gpu=h100-sxm gpu.power=350W");
    assert_near(capped->jobs->job->platform.gpu->power_share, 0.5);
    g_autoptr(RyRun) rated =
        run_of(DENSE "node.gpu=h100-sxm gpu.power=350W gpu.sustained-clock=60%%");
    assert_near(rated->jobs->job->platform.gpu->power_share, 1);
    const char *own = scratch_file(
        "own.xml",
        "<topology version='1'><gpu name='mine' power='700W' bf16='1000TFLOP/s' "
        "memory='96GiB' memory-bandwidth='3TB/s' nvlink-bandwidth='400GB/s'/></topology>");
    g_autoptr(RyRun) starved = run_of(DENSE "topology=%s gpu.power=70W", own);
    assert_near(starved->jobs->job->platform.gpu->power_share, 0.1);
    assert_non_null(finding_of(starved, "power-too-low"));
    assert_null(finding_of(capped, "power-too-low"));
}

TEST(a_format_that_draws_less_power_holds_a_higher_clock)
{
    RyGpu gpu = {.fp8 = 2, .fp4 = 6, .sustained_clock = 0.8, .fp8_power = 0.5, .power_share = 1};
    assert_near(ry_kernel_clock(&gpu, ry_kernel_gemm_power(&gpu, RY_BF16)), 0.8);
    assert_near(ry_kernel_clock(&gpu, ry_kernel_gemm_power(&gpu, RY_FP8)),
                1 / cbrt(1 + 0.953125 / 8));
    /* Three times the FLOPs, each at half the energy. */
    assert_near(ry_kernel_clock(&gpu, ry_kernel_gemm_power(&gpu, RY_FP4)),
                1 / cbrt(1 + 0.953125 * pow(0.75, 3)));
}

TEST(under_a_cap_slower_memory_is_never_faster)
{
#define CAPPED CLOCKED "gpu.power=200W gpu.memory-bandwidth=3TB/s "
    assert_true(step_of("%s", CAPPED "software.memory-efficiency=40%") >
                step_of("%s", CAPPED "software.memory-efficiency=80%"));
}

/* The slower of two normal values is expected at the quantile 1.625 / 2.25, or 0.589456 sigma. */
TEST(a_spread_of_speeds_is_time_lost_to_stragglers)
{
    g_autoptr(RyRun) even = run_of(DENSE "plan.gpus=2");
    g_autoptr(RyRun) spread = run_of(DENSE "plan.gpus=2 software.gpu-spread=10%%");
    const double *even_s = even->jobs->time_s;
    assert_near(spread->jobs->time_s[RY_TIME_COMPUTE], even_s[RY_TIME_COMPUTE]);
    assert_close(spread->jobs->time_s[RY_TIME_STRAGGLER],
                 0.0589456 * (even_s[RY_TIME_COMPUTE] + even_s[RY_TIME_OPTIMIZER]), 1e-5);
}

/* The graph also keeps its output, and a row of the mask. */
TEST(experts_keep_a_copy_for_each_choice_in_a_graph_or_without_fused_probs)
{
    double plain = kept_for_a_token(MOE);
    assert_near(kept_for_a_token(MOE LAYERS) - plain, 2 * H + 2 * 2 * H + TOKENS);
    assert_near(kept_for_a_token(MOE "software.fused-probs=false") - plain, 2 * 2 * H);
    assert_near(kept_for_a_token(MOE EAGER "software.fused-probs=false") -
                    kept_for_a_token(MOE EAGER),
                2 * 4 * H);
}

/* The first of two stages receives only gradients. */
TEST(static_receives_grow_with_the_microbatches)
{
#define PIPED DENSE "plan.gpus=2 plan.pp=2 plan.microbatches=12 "
    assert_near(memory_of(PIPED "software.static-receives=true").peak - memory_of(PIPED).peak,
                12 * 2 * TOKENS * H);
}

/* The first rank's two chunks send on, and its second also sends back. Twelve more microbatches
 * leave three tensors each, and as many activations are alive as before. */
TEST(kept_sends_grow_with_the_microbatches)
{
#define KEPT PIPED "model.layers=4 plan.chunks=2 software.kept-sends=true "
    assert_near(memory_of(KEPT "plan.microbatches=24").peak - memory_of(KEPT).peak,
                12 * 3 * 2 * TOKENS * H);
    assert_near(memory_of(PIPED "software.kept-sends=true").peak, memory_of(PIPED).peak);
}

/* Each token has two results, whose every value moves 20 bytes forward and 36 backward. */
TEST(eager_experts_scale_their_results_in_fp32)
{
#define STREAMED \
    MOE EAGER "gpu.memory-bandwidth=1GB/s software.memory-efficiency=100%% model.layers=1 "
    assert_close(step_of(STREAMED "software.fused-probs=false") - step_of(STREAMED),
                 2.0 * TOKENS * H * (20 + 36) / 1e9, 0.01);
}

/* Each of four hops has a rank's keys and values, and a partial output, of H values a token. */
TEST(a_ring_holds_every_hop_until_it_ends)
{
    g_autoptr(RyRun) ring = run_of(DENSE "plan.gpus=4 plan.cp=4");
    g_autoptr(RyRun) traded = run_of(DENSE "plan.gpus=4 plan.cp=4 plan.cp-exchange=alltoall");
    assert_near(first_layer(ring)->working_bytes - first_layer(traded)->working_bytes,
                4 * (TOKENS / 4) * 2 * 2 * H);
}

TEST(hybridep_has_room_for_all_of_its_groups_tokens)
{
#define SPREAD_OUT MOE "plan.gpus=8 plan.ep=8 plan.dispatcher=hybridep "
    assert_near(memory_of(SPREAD_OUT).runtime, TOKENS * 8 * (2 * H + 4 * 8));
    assert_near(memory_of(SPREAD_OUT "node.gpus=4").runtime,
                TOKENS * (8 * (2 * H + 4 * 4) + 3 * 2 * H));
}

TEST(an_all_to_all_inside_a_domain_has_buffers_for_each_peer)
{
#define PEERS MOE "software.peer-memory=1GB plan.gpus=8 "
    assert_near(memory_of(PEERS "plan.ep=8").runtime, 7e9);
    assert_near(memory_of(PEERS "plan.ep=8 node.gpus=4").runtime, 0);
    assert_near(memory_of(PEERS "plan.ep=8 plan.dispatcher=deepep").runtime, 0);
    assert_near(memory_of(PEERS "plan.cp=4 plan.cp-exchange=alltoall").runtime, 3e9);
    assert_near(memory_of(PEERS "plan.cp=4").runtime, 0);
    assert_near(memory_of(PEERS "plan.ep=8 nvlink.wiring=pcie").runtime, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_launch_what_they_hold),
        cmocka_unit_test(autograd_launches_the_backward_pass_for_less),
        cmocka_unit_test(ranks_that_split_a_layer_wait_for_their_slowest_host),
        cmocka_unit_test(a_blocking_collective_costs_the_host_its_handoff),
        cmocka_unit_test(deepep_hands_off_nothing),
        cmocka_unit_test(newer_releases_hand_off_no_collective),
        cmocka_unit_test(only_a_graph_of_the_step_never_waits_for_the_host),
        cmocka_unit_test(a_layers_graph_keeps_its_output),
        cmocka_unit_test(layers_graphs_peak_apart_from_the_loss),
        cmocka_unit_test(layers_graphs_lend_the_update_nothing),
        cmocka_unit_test(a_dense_layer_beside_experts_has_no_peak_of_its_own),
        cmocka_unit_test(a_graphed_stage_keeps_what_it_received),
        cmocka_unit_test(compiling_fuses_what_the_stack_leaves_eager),
        cmocka_unit_test(the_loss_holds_its_logits),
        cmocka_unit_test(each_loss_moves_its_own_bytes),
        cmocka_unit_test(a_matrix_that_the_fastest_kernels_cannot_take_is_named),
        cmocka_unit_test(a_power_cap_lowers_the_sustained_clock),
        cmocka_unit_test(a_cap_is_on_the_power_in_the_gpus_file),
        cmocka_unit_test(a_format_that_draws_less_power_holds_a_higher_clock),
        cmocka_unit_test(under_a_cap_slower_memory_is_never_faster),
        cmocka_unit_test(a_spread_of_speeds_is_time_lost_to_stragglers),
        cmocka_unit_test(experts_keep_a_copy_for_each_choice_in_a_graph_or_without_fused_probs),
        cmocka_unit_test(static_receives_grow_with_the_microbatches),
        cmocka_unit_test(kept_sends_grow_with_the_microbatches),
        cmocka_unit_test(eager_experts_scale_their_results_in_fp32),
        cmocka_unit_test(a_ring_holds_every_hop_until_it_ends),
        cmocka_unit_test(hybridep_has_room_for_all_of_its_groups_tokens),
        cmocka_unit_test(an_all_to_all_inside_a_domain_has_buffers_for_each_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
