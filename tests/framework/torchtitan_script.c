/* --emit torchtitan: what bash starts from it, and what reads back. */
#include <string.h>

#include "cli/shell.h"
#include "formats/loader.h"
#include "formats/torchtitan/models.h"
#include "run/report/torchtitan.h"

#define TITAN                                                                              \
    "software.profile=torchtitan plan.gpus=16 plan.zero=2 placement.order=tp-cp-ep-dp-pp " \
    "plan.cp-exchange=allgather plan.microbatches=8 "
#define DENSE "workload=llama3-8b " TITAN
#define LATENT "workload=deepseek-v3 plan.ep=8 plan.etp=1 " TITAN
#define BLACKWELL "topology=dgx-b200 "

static char *script_of(const RyRun *run)
{
    GString *out = g_string_new(NULL);
    assert_true(ry_torchtitan_script(run->setup, out, NULL));
    return g_string_free(out, FALSE);
}

/* On the same cluster. */
static RyRun *run_script(const char *script, const char *settings)
{
    g_autoptr(RyScenario) cluster = scenario_of("%s", settings);
    g_autoptr(GError) error = NULL;
    g_autoptr(RyScenario) read =
        ry_loader_open(scratch_file("launch.sh", script), NULL, 0, NULL, &error);
    if (read)
        ry_scenario_overlay(read, cluster, RY_ELEMENT_TOPOLOGY);
    RyRun *run = read ? ry_run_new(read, &(RyRunOptions){0}, &error) : NULL;
    if (!run)
        fail_msg("%s\n%s", error->message, script);
    return run;
}

TEST(a_plan_that_launches_reads_back)
{
    /* Each with a part of its script. */
    static const char *const CASES[][2] = {
        {DENSE "plan.zero=3 plan.recompute=per-op", "--module llama3 --config llama3_8b "},
        {DENSE "plan.zero=0 plan.microbatches=1", "data_parallel_shard_degree 1 "},
        {DENSE "plan.zero=1 plan.tp=8 plan.pp=2", "data_parallel_shard_degree 1 "},
        {DENSE "plan.zero=3 software.release=2025-06", "# railyard: software.release=2025-06\n"},
        {DENSE "software.compute-speed=80% collectives.algorithm=tree plan.headroom=30%",
         "# railyard: plan.headroom=30%\n"},
        {DENSE "plan.shard-size=1", "replicate_degree 16 "},
        {DENSE "plan.shard-size=4 plan.cp=2 plan.tp=2 plan.tp-overlap=true", "replicate_degree 2 "},
        {DENSE "plan.tp=2 plan.sequence-parallel=false software.compile=false",
         "--parallelism.no-enable-sequence-parallel "},
        {DENSE "plan.pp=4 plan.chunks=4", "layers_per_stage 2 "},
        {DENSE "plan.pp=4 plan.chunks=2 plan.microbatches=10 plan.microbatch-group=5",
         "num_pp_microbatches 10 "},
        {DENSE "plan.pp=2 plan.layout=30,2 plan.schedule=gpipe",
         ",layers.29 \\\n        layers.30,layers.31,norm,lm_head \\\n"},
        {DENSE "software.cuda-graphs=step training.moment-precision=bf16 software.loss-chunks=2",
         "--training.no-disable-cuda-graphs"},
        {DENSE "training.precision=fp32 plan.offload-optimizer=true", "FSDP offloads weights"},
        {DENSE "placement.policy=interleaved plan.gpus=32", "# railyard: placement.policy="},
        {DENSE "training.seq=262144 plan.cp=16", "rope.max_context_length = 262144\n"},
        {DENSE BLACKWELL "training.precision=fp8 training.fp8-recipe=mx", "llama3_8b_mxfp8"},
        {DENSE BLACKWELL "training.precision=fp4", "NVFP4LinearConverter"},
        {"workload=llama3-405b " TITAN "training.precision=fp8", "--config llama3_405b "},
        {"workload=llama3-405b " TITAN, "model_registry(\n        \"405B\",\n    )"},
        {"workload=llama3-405b " TITAN, "config_registry.llama3_8b()"}, /* which needs no torchao */
        {"workload=qwen3-235b-a22b " TITAN
         "plan.ep=8 plan.dispatcher=deepep moe.skew=2 software.compile=false",
         "moe_comm_backend=\"deepep\""},
        {LATENT "plan.tp=2", "--config deepseek_v3_671b "},
        /* Each of 8 ranks could send all 8 copies of every token to one. */
        {LATENT "plan.ep=8 plan.dispatcher=hybridep software.cuda-graphs=step",
         "capacity_factor = 0.125\n"},
        {LATENT "model.mtp-layers=1", "num_mtp_layers=1"},
        {DENSE "model.layers=16 model.hidden=2048 model.ffn=8192 model.tied-embeddings=true",
         "\"1B\""},
        /* torchtitan lacks these, and the script must not name its nearest. */
        {DENSE "model.layers=31", "--config \"${CONFIG:?}\""},
        {DENSE "training.optimizer=muon", "--config \"${CONFIG:?}\""},
        {"workload=mixtral-8x7b " TITAN "plan.ep=8", "# railyard: moe.experts=8\n"},
        {"workload=gpt3-175b " TITAN, "# railyard: model.mlp=plain\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyRun) run = run_of("%s", CASES[i][0]);
        g_autofree char *script = script_of(run);
        assert_contains(script, CASES[i][1]);
        g_autoptr(RyRun) again = run_script(script, CASES[i][0]);
        assert_null(strstr(script, "# Cannot launch"));
        assert_null(finding_of(again, "cannot-launch"));
        assert_near(again->jobs->step_s, run->jobs->step_s);
        assert_near(ry_result_memory(again->jobs)->peak, ry_result_memory(run->jobs)->peak);
    }
}

TEST(a_split_backward_pass_is_written_under_its_refusal)
{
    g_autoptr(RyRun) run = run_of(DENSE "plan.pp=2 plan.schedule=zb-v software.compile=false");
    g_autofree char *script = script_of(run);
    assert_contains(script, "ZBVZeroBubble");
    assert_contains(script, "# Cannot launch");
}

TEST(another_stacks_plan_is_judged_by_torchtitan)
{
    g_autoptr(RyRun) run = run_of("workload=llama3-8b plan.gpus=16 plan.tp=2 plan.tp-overlap=true "
                                  "plan.recompute=selective plan.microbatches=2");
    g_autofree char *script = script_of(run);
    assert_contains(script, "simulated for another stack");
    assert_contains(script, "# Cannot launch: The stack has no plan.zero=1");
    assert_null(strstr(script, "software.compile"));
    g_autoptr(RyRun) nearest = run_script(script, "");
    const RyPlan *plan = &nearest->jobs->job->plan;
    assert_true(plan->zero == 2 && plan->tp_overlap && plan->recompute == RY_RECOMPUTE_PER_OP);
}

TEST(flavours_have_torchtitans_parameters)
{
    /* Counted on torchtitan's own modules. */
    static const struct {
        const char *module, *name;
        double parameters;
    } COUNTS[] = {
        {"llama3", "1B", 1235814400},          {"llama3", "3B", 3212749824},
        {"llama3", "8B", 8030261248},          {"llama3", "70B", 70553706496},
        {"llama3", "405B", 405853388800},      {"qwen3", "0.6B", 596049920},
        {"qwen3", "1.7B", 1720574976},         {"qwen3", "4B", 4022468096},
        {"qwen3", "8B", 8190735360},           {"qwen3", "14B", 14768307200},
        {"qwen3", "32B", 32762123264},         {"qwen3", "30B-A3B", 30532122624},
        {"qwen3", "235B-A22B", 235093634560},  {"deepseek_v3", "16B", 15706484224},
        {"deepseek_v3", "671B", 671026404352},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(COUNTS); i++) {
        const RyTitanFlavour *flavour = ry_titan_flavour_named(COUNTS[i].module, COUNTS[i].name);
        g_autoptr(RyScenario) scenario = ry_scenario_new();
        ry_titan_put_model(scenario, flavour, "test");
        g_autoptr(RySetup) setup = ry_setup_new(scenario, RY_NEED_WORKLOAD, NULL);
        assert_close(ry_model_parameters(&setup->jobs->model), COUNTS[i].parameters, 1e-13);
        assert_ptr_equal(ry_titan_flavour_of(setup->jobs->settings), flavour);
    }
}

TEST(bash_starts_the_job_and_names_stay_text)
{
    scratch_file("job.xml", "<scenario version='1'><workload ref='llama3-405b'>"
                            "<model name='$(exit 3) `exit 4` --hidden-size'/></workload>"
                            "<plan gpus='16'/></scenario>");
    g_auto(Reply) reply =
        shell("railyard run job.xml --emit torchtitan > launch.sh\n"
              "railyard run launch.sh --emit xml | grep -o 'profile=\"[a-z]*'\n"
              "torchrun() { printf '%s|' \"$@\"; cat \"$PYTHONPATH\"/*.py; }; export -f torchrun\n"
              "env -u PYTHONPATH NODE_RANK=1 MASTER_ADDR=head bash launch.sh",
              0);
    assert_contains(reply.out,
                    "profile=\"torchtitan\n--nnodes|2|--nproc_per_node|8|--node_rank|1|");
    assert_contains(reply.out, "|-m|torchtitan.train|--module|railyard_recipe|--config|job|");
    assert_contains(reply.out, "|activation-checkpoint:none|from torchtitan");
}

TEST(a_search_emits_a_plan_that_launches)
{
    g_auto(Reply) reply = shell("railyard search --workload llama3-8b --gpus 8 --set "
                                "training.global-batch=8 --set software.profile=torchtitan "
                                "--emit torchtitan",
                                0);
    assert_contains(reply.out, "--parallelism.tensor_parallel_degree ");
    assert_null(strstr(reply.out, "# Cannot launch"));
}

TEST(only_one_model_has_a_command)
{
    g_auto(Reply) timed = shell("railyard run --gpus 2 --set stages.forward=1ms "
                                "--set stages.backward=2ms --emit torchtitan",
                                2);
    assert_contains(timed.err, "needs a model");
    g_auto(Reply) jobs = shell("railyard run scenarios/two-jobs.xml --emit torchtitan", 2);
    assert_contains(jobs.err, "launches one job");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_that_launches_reads_back),
        cmocka_unit_test(a_split_backward_pass_is_written_under_its_refusal),
        cmocka_unit_test(another_stacks_plan_is_judged_by_torchtitan),
        cmocka_unit_test(flavours_have_torchtitans_parameters),
        cmocka_unit_test(bash_starts_the_job_and_names_stay_text),
        cmocka_unit_test(a_search_emits_a_plan_that_launches),
        cmocka_unit_test(only_one_model_has_a_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
