#include "support/support.h"

#define SMALL                                                                         \
    "model.layers=2 model.hidden=1024 model.ffn=4096 model.heads=8 model.vocab=1024 " \
    "training.seq=2048 plan.microbatches=1 "
#define MOE SMALL "moe.experts=8 moe.top-k=2 plan.gpus=8 "

#define NORMS (5 * 1024.0)
#define MLPS (2 * 3 * 1024.0 * 4096)
#define PARAMETERS (2 * 1024.0 * 1024 + NORMS + 2 * 4 * 1024.0 * 1024 + MLPS)

static RyMemory memory_of(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    return run->jobs->stages[0].memory;
}

static double bytes_per_parameter(const char *settings)
{
    g_autoptr(RyRun) run = run_of(SMALL "software.profile=ideal plan.gpus=8 %s", settings);
    RyMemory memory = run->jobs->stages[0].memory;
    double state = memory.bytes[RY_MEMORY_WEIGHTS] + memory.bytes[RY_MEMORY_GRADIENTS] +
                   memory.bytes[RY_MEMORY_OPTIMIZER];
    assert_near(memory.peak,
                state + memory.bytes[RY_MEMORY_ACTIVATIONS] + memory.bytes[RY_MEMORY_OTHER]);
    return state / PARAMETERS;
}

/* The table in Megatron's documentation of its distributed optimizer, and ZeRO's further levels.
 * For fp16 it also counts an fp32 copy of the gradients, which is gone before the activations come.
 */
TEST(a_parameter_takes_the_bytes_that_megatron_states)
{
    assert_near(bytes_per_parameter("plan.zero=0"), 18);
    assert_near(bytes_per_parameter("plan.zero=1"), 6 + 12 / 8.0);
    assert_near(bytes_per_parameter("plan.zero=0 training.precision=fp16"), 16);
    assert_near(bytes_per_parameter("plan.zero=1 training.precision=fp16"), 4 + 12 / 8.0);
    assert_near(bytes_per_parameter("plan.zero=0 training.precision=fp32"), 16);
    assert_near(bytes_per_parameter("plan.zero=1 training.precision=fp32"), 8 + 8 / 8.0);
    assert_near(bytes_per_parameter("plan.zero=2"), 2 + 16 / 8.0);
    assert_near(bytes_per_parameter("plan.zero=3"), 18 / 8.0);
    assert_near(bytes_per_parameter("plan.zero=3 plan.shard-size=2"), 18 / 2.0);
}

/* With few tokens the peak is in the optimizer, and is Megatron's 20, or 4 + 16 / d. */
TEST(sixteen_bit_gradients_are_copied_while_the_optimizer_runs)
{
#define SHORT SMALL "software.profile=ideal plan.gpus=2 training.seq=16 training.precision=fp16 "
    RyMemory whole = memory_of(SHORT "plan.zero=0");
    RyMemory sharded = memory_of(SHORT "plan.zero=1");
    assert_near(whole.peak - whole.bytes[RY_MEMORY_OTHER], 20 * PARAMETERS);
    assert_near(sharded.peak - sharded.bytes[RY_MEMORY_OTHER], (4 + 16 / 2.0) * PARAMETERS);
    assert_near(whole.bytes[RY_MEMORY_ACTIVATIONS], 0);
}

TEST(a_narrow_update_keeps_four_16_bit_values_for_a_weight)
{
    RyMemory memory = memory_of(SHORT "plan.zero=0 software.narrow-updates=true");
    assert_near(memory.peak - memory.bytes[RY_MEMORY_OTHER] - memory.bytes[RY_MEMORY_ACTIVATIONS],
                8 * PARAMETERS);
    assert_near(bytes_per_parameter("plan.zero=0 software.narrow-updates=true"), 18);
}

/* Beside the widened half of the gradients come two copies of the weights, and one of a half. */
TEST(a_flat_gather_copies_the_weights_twice)
{
#define ALL_REDUCED SHORT "plan.zero=1 software.scatter-gradients=false "
    assert_near(memory_of(ALL_REDUCED "software.flat-gathers=true").peak -
                    memory_of(ALL_REDUCED).peak,
                2.5 * 2 * PARAMETERS);
}

/* nanotron clears its 16-bit gradients after each backward pass, and its peak is in the update. */
TEST(recomputation_does_not_raise_the_peak_of_the_update)
{
#define UPDATED                                                                     \
    "workload=llama2-7b plan.gpus=8 plan.microbatches=1 software.profile=nanotron " \
    "plan.dp-overlap=false "
    g_autoptr(RyRun) kept = run_of(UPDATED);
    g_autoptr(RyRun) repeated = run_of(UPDATED "plan.recompute=full");
    assert_near(ry_result_peak_bytes(repeated->jobs), ry_result_peak_bytes(kept->jobs));
}

/* The counts are those of nanotron's build_model for this model. */
TEST(balanced_stages_count_the_output_layer)
{
#define EIGHT_STAGES "workload=llama3-8b software.profile=nanotron plan.gpus=8 plan.pp=8 "
    assert_near(memory_of(EIGHT_STAGES).peak,
                memory_of(EIGHT_STAGES "plan.layout=5,4,4,5,4,4,4,2").peak);
    assert_true(memory_of(EIGHT_STAGES).peak >
                1.1 * memory_of(EIGHT_STAGES "plan.layout=4*8").peak);
}

/* With so wide a vocabulary the peak is in the loss. */
TEST(a_fused_loss_holds_what_its_release_does)
{
#define WORDY SMALL "model.vocab=131072 plan.gpus=1 "
    const double logits = 2048.0 * 131072;
    double in_place = memory_of(WORDY "software.release=2026-06").peak;
    assert_near(memory_of(WORDY).peak - in_place, 8 * logits);
    assert_near(memory_of(WORDY "software.release=2025-03").peak - in_place, 4 * logits);
    assert_near(memory_of(WORDY "software.loss-kernel=te").peak - in_place, 4 * logits);
    assert_near(memory_of(WORDY "software.loss-kernel=lean").peak - in_place, 2 * logits);
    assert_near(memory_of(WORDY "software.loss-kernel=native software.release=2026-06").peak -
                    in_place,
                8 * logits);
}

/* Twelve streams of 2,048 x 1,024 values. In FP8, eight of them have a byte for each. */
TEST(overlapped_tensor_collectives_have_buffers_outside_the_allocator)
{
#define SPLIT SMALL "plan.gpus=2 plan.tp=2 "
#define OVERLAPPED SPLIT "plan.tp-overlap=true "
    double plain = memory_of(SPLIT).runtime;
    assert_near(memory_of(OVERLAPPED).runtime - plain, 24 * 2048.0 * 1024);
    assert_near(memory_of(OVERLAPPED "training.precision=fp8").runtime - plain, 16 * 2048.0 * 1024);
}

TEST(norms_stay_whole_under_tensor_parallelism)
{
    assert_near(memory_of(SMALL "plan.gpus=8 plan.tp=8").bytes[RY_MEMORY_WEIGHTS],
                2 * ((PARAMETERS - NORMS) / 8 + NORMS));
}

#define GPT                                                                     \
    "workload=gpt3-175b software.profile=ideal software.flash-attention=false " \
    "software.dropout=true plan.gpus=64 plan.tp=8 plan.pp=8 plan.microbatches=16 "

/* Korthikanti et al. (2022): the first stage keeps 96 layers' worth, in units of u = s b h. They
 * leave out the embedding, hence the tolerance. */
TEST(activations_follow_korthikanti)
{
    double layers = 96 * 2048.0 * 12288;
    double scores = 5 * 96 * 2048.0 / 12288;
    assert_close(memory_of(GPT "plan.sequence-parallel=false").bytes[RY_MEMORY_ACTIVATIONS],
                 layers * (10 + (24 + scores) / 8), 0.01);
    assert_close(memory_of(GPT).bytes[RY_MEMORY_ACTIVATIONS], layers * (34 + scores) / 8, 0.01);
    assert_close(memory_of(GPT "plan.recompute=selective").bytes[RY_MEMORY_ACTIVATIONS],
                 layers * 34 / 8, 0.01);
    assert_close(memory_of(GPT "plan.recompute=full plan.sequence-parallel=false")
                     .bytes[RY_MEMORY_ACTIVATIONS],
                 layers * 2, 0.05);
    /* Interleaving multiplies that by 1 + (p - 1) / (p v). */
    assert_close(
        memory_of(GPT "plan.recompute=selective plan.chunks=3").bytes[RY_MEMORY_ACTIVATIONS],
        12.3515625 * RY_GIB, 0.01);
}

TEST(expert_memory_responds_to_ep_width_top_k_and_skew)
{
    RyMemory base = memory_of(MOE);
    RyMemory spread = memory_of(MOE "plan.ep=8");
    assert_near(base.bytes[RY_MEMORY_WEIGHTS] - spread.bytes[RY_MEMORY_WEIGHTS], 2 * 7 * MLPS);
    assert_near(memory_of(MOE "moe.ffn=8192").bytes[RY_MEMORY_WEIGHTS] -
                    base.bytes[RY_MEMORY_WEIGHTS],
                2 * 8 * MLPS);
    /* Each expert's state is then on one rank, where it was an eighth on each of eight. */
    assert_near(spread.bytes[RY_MEMORY_OPTIMIZER], base.bytes[RY_MEMORY_OPTIMIZER]);

    /* Each copy of a token keeps at least the two inputs of the gate, in each of two layers. */
    double copy = 2 * 2048 * 2 * 4096.0 * 2;
    assert_between(memory_of(MOE "moe.top-k=3").bytes[RY_MEMORY_ACTIVATIONS] -
                       base.bytes[RY_MEMORY_ACTIVATIONS],
                   copy, 2 * copy);
    assert_between(memory_of(MOE "moe.ffn=8192").bytes[RY_MEMORY_ACTIVATIONS] -
                       base.bytes[RY_MEMORY_ACTIVATIONS],
                   2 * copy, 4 * copy);
    assert_between(memory_of(MOE "plan.ep=8 moe.skew=2").bytes[RY_MEMORY_ACTIVATIONS] -
                       spread.bytes[RY_MEMORY_ACTIVATIONS],
                   2 * copy, 4 * copy);
}

TEST(headroom_decides_what_fits)
{
#define ALONE SMALL "software.profile=ideal plan.gpus=1 "
    double peak = memory_of(ALONE).peak;
    const struct {
        double memory;
        const char *headroom;
        gboolean fits;
    } cases[] = {
        {1.01 * peak, "0%", TRUE},   {0.99 * peak, "0%", FALSE},   {2.01 * peak, "50%", TRUE},
        {1.99 * peak, "50%", FALSE}, {peak + 1.01e9, "1GB", TRUE}, {peak + 0.99e9, "1GB", FALSE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RyRun) run =
            run_of(ALONE "gpu.memory=%.0fB plan.headroom=%s", cases[i].memory, cases[i].headroom);
        assert_int_equal(run->jobs->fits, cases[i].fits);
        assert_int_equal(finding_of(run, "out-of-memory") == NULL, cases[i].fits);
    }
}

/* Between steps a GPU holds 18 bytes a parameter, and bf16 gradients of one layer and of the output
 * layer. Its allocator wastes half as much again as the rest of the peak. It talks only to its one
 * replica and the world. */
TEST(what_fits_is_the_reserve_and_the_runtime_with_a_gib_to_spare)
{
#define RESERVING                                                                      \
    SMALL IDEAL "plan.gpus=2 software.fragmentation=50%% software.context-memory=1GB " \
                "software.communicator-memory=100MB "
    double resident = 18 * PARAMETERS + 2 * (5 * 1024.0 * 1024 + MLPS / 2 + 2 * 1024);
    g_autoptr(RyRun) run = run_of(RESERVING);
    const RyMemory *memory = ry_result_memory(run->jobs);
    assert_near(memory->reserved, resident + 1.5 * (memory->peak - resident));
    assert_near(memory->runtime, 1.2e9);
    double least = memory->reserved + 1.2e9 + RY_GIB;
    g_autoptr(RyRun) enough = run_of(RESERVING "gpu.memory=%.0fB", least + 1e3);
    g_autoptr(RyRun) short_of_it = run_of(RESERVING "gpu.memory=%.0fB", least - 1e3);
    assert_true(enough->jobs->fits);
    assert_false(short_of_it->jobs->fits);
}

/* Passes each offer back as settings, which must fit in the memory that it states. */
static void assert_advice_holds(const char *settings)
{
    g_autoptr(RyRun) run = run_of("%s", settings);
    const RyFinding *finding = finding_of(run, "out-of-memory");
    assert_non_null(finding);
    assert_contains(finding->message, "Stage ");
    g_autoptr(GRegex) offer = g_regex_new("((?:[a-z.-]+=\\S+ )+)\\(([0-9.]+) GiB\\)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    assert_true(g_regex_match(offer, finding->message, 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autoptr(RyRun) changed = run_of("%s %s", settings, parts[1]);
        assert_true(changed->jobs->fits);
        assert_between(ry_result_memory(changed->jobs)->reserved / RY_GIB -
                           g_ascii_strtod(parts[2], NULL),
                       -0.051, 0.051);
    }
}

TEST(every_change_that_the_advice_offers_fits)
{
    static const char *const PLANS[] = {
        "plan.gpus=16 training.global-batch=32",
        "plan.gpus=16 plan.zero=0 plan.gradient-sync=parameter-server plan.microbatches=2",
        "plan.gpus=16 plan.pp=2 plan.chunks=2 plan.microbatches=2",
        "plan.gpus=16 plan.pp=2 plan.chunks=2 plan.microbatches=8 plan.microbatch-group=8",
        "plan.gpus=16 plan.pp=2 plan.schedule=gpipe",
        "plan.gpus=16 plan.pp=2 plan.schedule=dualpipe plan.microbatches=4 plan.micro-batch=2",
        "plan.gpus=16 plan.shard-size=16 plan.sequence-parallel=true plan.etp=1",
        "plan.gpus=16 plan.shard-size=2 plan.tp=2 plan.sequence-parallel=false",
        "plan.gpus=16 moe.experts=8 moe.top-k=2 plan.ep=2",
    };
    static const char MODEL[] = "model.layers=8 model.hidden=4096 model.heads=32 model.vocab=8192";
    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autoptr(RyRun) roomy = run_of("%s %s", MODEL, PLANS[i]);
        for (guint tenths = 9; tenths >= 5; tenths -= 2) {
            g_autofree char *settings =
                g_strdup_printf("%s %s plan.headroom=0%% gpu.memory=%.0fB", MODEL, PLANS[i],
                                ry_memory_needed(ry_result_memory(roomy->jobs)) * tenths / 10);
            assert_advice_holds(settings);
        }
    }
}

TEST(advice_says_when_nothing_would_fit)
{
    g_autoptr(RyRun) run = run_of("workload=llama3-70b plan.gpus=2 plan.microbatches=1");
    assert_contains(finding_of(run, "out-of-memory")->message, "use more GPUs");
}

/* Each of two stages has two chunks of three layers, so recomputing one layer of each chunk goes a
 * third of the way from none to full. A prediction layer is never among the first so many. */
TEST(recomputing_some_layers_goes_part_of_the_way)
{
#define TWELVE "workload=llama3-8b model.layers=12 plan.gpus=2 plan.pp=2 plan.chunks=2 "
    g_autoptr(RyRun) none = run_of(TWELVE);
    g_autoptr(RyRun) some = run_of(TWELVE "plan.recompute=full plan.recompute-layers=1");
    g_autoptr(RyRun) full = run_of(TWELVE "plan.recompute=full");
    double full_s = full->jobs->time_s[RY_TIME_RECOMPUTE];
    assert_near(some->jobs->time_s[RY_TIME_RECOMPUTE], full_s / 3);
    assert_near(some->jobs->stages->memory.bytes[RY_MEMORY_ACTIVATIONS],
                (2 * none->jobs->stages->memory.bytes[RY_MEMORY_ACTIVATIONS] +
                 full->jobs->stages->memory.bytes[RY_MEMORY_ACTIVATIONS]) /
                    3);
    g_autoptr(RyRun) all =
        run_of(TWELVE "model.mtp-layers=1 plan.recompute=full plan.recompute-layers=9");
    assert_near(all->jobs->time_s[RY_TIME_RECOMPUTE], full_s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parameter_takes_the_bytes_that_megatron_states),
        cmocka_unit_test(recomputation_does_not_raise_the_peak_of_the_update),
        cmocka_unit_test(sixteen_bit_gradients_are_copied_while_the_optimizer_runs),
        cmocka_unit_test(a_narrow_update_keeps_four_16_bit_values_for_a_weight),
        cmocka_unit_test(a_flat_gather_copies_the_weights_twice),
        cmocka_unit_test(balanced_stages_count_the_output_layer),
        cmocka_unit_test(a_fused_loss_holds_what_its_release_does),
        cmocka_unit_test(overlapped_tensor_collectives_have_buffers_outside_the_allocator),
        cmocka_unit_test(norms_stay_whole_under_tensor_parallelism),
        cmocka_unit_test(activations_follow_korthikanti),
        cmocka_unit_test(expert_memory_responds_to_ep_width_top_k_and_skew),
        cmocka_unit_test(headroom_decides_what_fits),
        cmocka_unit_test(what_fits_is_the_reserve_and_the_runtime_with_a_gib_to_spare),
        cmocka_unit_test(every_change_that_the_advice_offers_fits),
        cmocka_unit_test(advice_says_when_nothing_would_fit),
        cmocka_unit_test(recomputing_some_layers_goes_part_of_the_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
