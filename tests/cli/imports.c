/* How other tools' files meet the rest of a command line. */
#include <string.h>

#include "cli/shell.h"

#define SCRIPT                                                                            \
    "echo 'torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 4 --hidden-size 256 " \
    "--num-attention-heads 4 --vocab-size 1024 --bf16 --global-batch-size 16 '"
#define OPEN SCRIPT "'--seq-length $SEQ --tensor-model-parallel-size $TP' >open.sh\n"

TEST(cases_supply_what_a_script_lacks)
{
    /* 8 GPUs cannot be split three ways, which fails that row alone. */
    g_auto(Reply) sweep = shell(OPEN "railyard sweep open.sh --vary plan.tp=3,2 --vary "
                                     "training.seq=64,128 --journal j --format json",
                                0);
    assert_contains(sweep.out, "not a multiple");
    assert_contains(sweep.out, "\"step_time_s\"");
    g_auto(Reply) table = shell(OPEN "printf 'plan.tp,training.seq\\n2,64\\n' >t.csv\n"
                                     "railyard batch t.csv open.sh",
                                0);
    assert_null(strstr(table.out, "does not settle"));
    g_auto(Reply) fitted =
        shell(OPEN "printf 'plan.tp,training.seq,measured.step_s\\n2,64,0.04\\n' >m.csv\n"
                   "railyard calibrate m.csv open.sh",
              0);
    assert_contains(fitted.out, "<software");
    g_auto(Reply) workload = shell(OPEN "railyard sweep --workload open.sh --gpus 8 --journal k "
                                        "--vary training.seq=64,128",
                                   0);
    assert_contains(workload.out, "128");
    g_auto(Reply) lacking = shell(OPEN "railyard sweep open.sh --vary plan.tp=2,4", 2);
    assert_contains(lacking.err, "$SEQ");
    assert_null(strstr(lacking.err, "$TP"));
}

TEST(import_refuses_what_run_would)
{
    g_auto(Reply) heads = shell(SCRIPT "'--seq-length 64 --tensor-model-parallel-size 8' >a.sh\n"
                                       "railyard import megatron a.sh",
                                2);
    assert_contains(heads.err, "a.sh");
    assert_contains(heads.err, "heads");
    g_auto(Reply) mended =
        shell("railyard import megatron a.sh --tp 4 -o a.xml; railyard run a.xml", 0);
    assert_contains(mended.out, "tp");
}

TEST(a_detail_of_the_default_cluster_is_no_cluster)
{
    g_auto(Reply) detail =
        shell(SCRIPT "'--seq-length 64' >a.sh\nrailyard run a.sh --set fabric.routing=spray", 0);
    assert_contains(detail.err, "say nothing of the cluster");
    g_auto(Reply) whole = shell(
        "railyard run a.sh --topology dgx-a100; railyard run a.sh --set node.gpu=b200-sxm", 0);
    assert_null(strstr(whole.err, "say nothing of the cluster"));
}

TEST(a_file_of_several_topologies_gives_its_default_or_the_one_named)
{
    scratch_file("two.yaml", "- topology: a\n  cluster_default: true\n  tree: {switches: [{switch: "
                             "s, nodes: 'n[0-3]'}]}\n"
                             "- topology: b\n  tree: {switches: [{switch: s, nodes: 'n[0-7]'}]}\n");
    g_auto(Reply) usual = shell("railyard describe --topology two.yaml", 0);
    assert_contains(usual.out, "in 4 nodes");
    g_auto(Reply) named = shell("railyard describe --set topology.name=b --topology two.yaml", 0);
    assert_contains(named.out, "in 8 nodes");
}

TEST(a_launch_for_blackwell_imports_without_a_cluster)
{
    g_auto(Reply) alone =
        shell(SCRIPT "'--seq-length 64 --fp8-format e4m3 --fp8-recipe mxfp8' >m.sh\n"
                     "railyard import megatron m.sh -o m.xml && railyard run m.xml",
              0);
    assert_contains(alone.err, "node.gpu is b200-sxm");
    g_auto(Reply) hopper = shell("railyard run m.xml --topology dgx-h100", 2);
    assert_contains(hopper.err, "MXFP8 needs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_supply_what_a_script_lacks),
        cmocka_unit_test(import_refuses_what_run_would),
        cmocka_unit_test(a_detail_of_the_default_cluster_is_no_cluster),
        cmocka_unit_test(a_file_of_several_topologies_gives_its_default_or_the_one_named),
        cmocka_unit_test(a_launch_for_blackwell_imports_without_a_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
