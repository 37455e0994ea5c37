/* `railyard place`, as an operator would use it. */
#include "cli/shell.h"
#include "formats/slurm/sinfo.h"
#include "render/json.h"

#define DENSE " --workload llama3-8b --set model.layers=2 --set plan.microbatches=2 "
#define MOE " --workload qwen3-235b-a22b --set model.layers=4 --set plan.microbatches=4 "
/* Two expert groups of four nodes, on four islands of six. */
#define ISLANDS                                                                             \
    MOE "--gpus 64 --ep 32 --pp 2 --set leaf.nodes=6 --set leaf.oversubscription=24 --set " \
        "spine.nodes=24 "

static JsonObject *place(const char *job, const char *free_list)
{
    g_autofree char *line =
        g_strdup_printf("railyard place %s --free '%s' --format json", job, free_list);
    g_auto(Reply) reply = shell(line, 0);
    g_autoptr(JsonNode) root = json_from_string(reply.out, NULL);
    return json_node_dup_object(root);
}

/* The `settings` of `part`, given to run, must repeat its step exactly. */
static void assert_repeats(const char *job, JsonObject *part)
{
    g_autoptr(GString) line = g_string_new("railyard run --format json ");
    g_string_append(line, job);
    JsonObject *settings = json_object_get_object_member(part, "settings");
    g_autoptr(GList) paths = json_object_get_members(settings);
    for (const GList *path = paths; path; path = path->next)
        g_string_append_printf(line, " --set '%s=%s'", (char *)path->data,
                               json_object_get_string_member(settings, path->data));
    g_auto(Reply) reply = shell(line->str, 0);
    g_autoptr(JsonNode) root = json_from_string(reply.out, NULL);
    assert_true(ry_member_number(json_node_get_object(root), "step_time_s") ==
                ry_member_number(part, "step_time_s"));
}

static const char *setting_of(JsonObject *placed, const char *path)
{
    return json_object_get_string_member_with_default(
        json_object_get_object_member(placed, "settings"), path, "");
}

static const char *first_note(JsonObject *placed)
{
    return ry_member_text(
        json_array_get_object_element(ry_member_array(placed, "placing.findings"), 0), "code");
}

TEST(expert_groups_go_to_the_islands_that_hold_them)
{
    g_autoptr(JsonObject) placed = place(ISLANDS, "node[0-2,6-9,12-14,19-22]");
    assert_contains("node[6-9,19-22] node[19-22,6-9]", setting_of(placed, "placement.nodes"));
    assert_string_equal(ry_member_text(placed, "placing.crossings"),
                        "ep and dp stay under a leaf; pp crosses the spine (24:1).");
    assert_between(ry_member_number(placed, "placing.gain"), 0.1, 10);
    assert_int_equal(json_array_get_length(ry_member_array(placed, "fragmentation.mends")), 0);
    assert_repeats(ISLANDS, placed);
    assert_repeats(ISLANDS, json_object_get_object_member(placed, "baseline"));
}

/* Island 1 holds one group, and island 2 is one node short of the other. */
TEST(one_more_node_mends_a_placement)
{
    g_autoptr(JsonObject) placed = place(ISLANDS, "node[0-1,6-9,12-14,19-20]");
    assert_between(ry_member_number(placed, "fragmentation.cost"), 0.1, 10);
    JsonArray *mends = ry_member_array(placed, "fragmentation.mends");
    assert_int_equal(json_array_get_length(mends), 1);
    JsonObject *mend = json_array_get_object_element(mends, 0);
    assert_string_equal(ry_member_text(mend, "where"), "1 in island 2");
    assert_close(ry_member_number(mend, "step_time_s"),
                 ry_member_number(placed, "fragmentation.unfragmented.step_time_s"), 0.01);
    assert_repeats(ISLANDS, mend);
}

TEST(expert_groups_go_to_the_racks_that_hold_them)
{
    static const char JOB[] = MOE "--topology gb200-nvl72 --gpus 64 --ep 32 --pp 2";
    g_autoptr(JsonObject) placed = place(JOB, "node[12-25,40-47]");
    assert_contains(ry_member_text(placed, "placing.crossings"), "ep and dp stay on NVLink");
    g_autoptr(JsonObject) short_one = place(JOB, "node[12-25,40-46]");
    assert_string_equal(ry_member_text(json_array_get_object_element(
                                           ry_member_array(short_one, "fragmentation.mends"), 0),
                                       "where"),
                        "1 in NVLink domain 2");
}

TEST(an_irregular_slurm_tree_is_placed_from_a_file_of_sinfo)
{
    scratch_file("topology.conf", "SwitchName=a Nodes=gpu[01-03]\nSwitchName=b Nodes=gpu[04-09]\n"
                                  "SwitchName=top Switches=a,b\n");
    scratch_file("idle.txt", "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\n"
                             "batch* up infinite 2 alloc gpu[04-05]\n"
                             "batch* up infinite 6 idle gpu[02-03,06-09]\n");
    g_auto(Reply) reply = shell("railyard place" DENSE "--gpus 32 --topology topology.conf "
                                "--set slow-switch.name=top --set slow-switch.factor=50 "
                                "--free idle.txt --emit hostfile",
                                0);
    assert_string_equal(reply.out, "gpu06\ngpu07\ngpu08\ngpu09\n");
}

TEST(sinfo_is_read_in_its_usual_forms)
{
    static const char *const FORMS[][2] = {
        {"n[1-2],m", "n[1-2],m"},
        {"n1\nn1\nn2 # a comment\n", "n1,n2"},
        {"NODELIST\nn[1-2]\n", "n1,n2"},
        {"Thu Dec 31 09:00:00 2026\nNODELIST NODES PARTITION STATE\nn1 1 a idle\nn2 1 a idle*\n"
         "n3 1 a drained\nn1 1 b idle\n",
         "n1"},
        {"PARTITION NODES STATE RESERVATION NODELIST\na 2 idle n[1-2]\nb 0 n/a\n", "n1,n2"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        g_autofree char *list = ry_sinfo_free_nodes(FORMS[i][0], NULL);
        assert_string_equal(list, FORMS[i][1]);
    }
    assert_null(ry_sinfo_free_nodes("PARTITION NODES(A/I/O/T) NODELIST\na 1/1/0/2 n[1-2]", NULL));
}

/* The cluster grows, so without a size it would end before the faulty node. */
TEST(faults_are_avoided_and_the_settings_still_run)
{
    static const char SLOW[] =
        DENSE "--gpus 16 --set slow-link.from=node40:0 --set slow-link.factor=8";
    g_autoptr(JsonObject) placed = place(SLOW, "node[40,1-2]");
    assert_string_equal(setting_of(placed, "placement.nodes"), "node[1-2]");
    assert_string_equal(first_note(placed), "faults-avoided");
    assert_repeats(SLOW, placed);
    g_autoptr(JsonObject) forced = place(SLOW, "node[40,1]");
    assert_string_equal(first_note(forced), "faults-kept");
    g_autoptr(JsonObject) dead = place(DENSE "--gpus 16 --set fabric.wiring=tor --set leaf.nodes=2 "
                                             "--set dead-switch.name=leaf0",
                                       "0-3");
    assert_string_equal(setting_of(dead, "placement.nodes"), "node[2-3]");
    assert_contains(ry_member_text(dead, "baseline.error"), "no route");
}

TEST(a_fault_in_one_plane_is_avoided_and_no_other_node_is_blamed)
{
    g_autoptr(JsonObject) placed =
        place(DENSE "--gpus 16 --set fabric.planes=2 --set dead-link.from=node1:0/plane1", "0-2");
    assert_string_equal(setting_of(placed, "placement.nodes"), "node[0,2]");
    assert_string_equal(first_note(placed), "faults-avoided");
    g_autoptr(JsonObject) sound =
        place(DENSE "--gpus 16 --set fabric.planes=2 --set fabric.routing=ecmp", "0-2");
    assert_int_equal(json_array_get_length(ry_member_array(sound, "placing.findings")), 0);
}

TEST(names_that_may_count_from_one_get_a_warning)
{
#define LEAVES DENSE "--gpus 16 --set leaf.nodes=2 --set leaf.oversubscription=4 "
    g_autoptr(JsonObject) placed = place(LEAVES, "gpu[01-04]");
    assert_string_equal(first_note(placed), "nodes-by-number");
    g_autoptr(JsonObject) listed = place(LEAVES "--set 'fabric.hosts=gpu[01-04]'", "gpu[01-04]");
    assert_int_equal(json_array_get_length(ry_member_array(listed, "placing.findings")), 0);
}

/* Under the default order, a node holds two stages and every gradient ring leaves its island. */
TEST(the_order_is_chosen_unless_it_is_given)
{
#define ORDERED MOE "--gpus 64 --ep 4 --pp 4 --set leaf.nodes=2 --set leaf.oversubscription=16 "
    g_autoptr(JsonObject) placed = place(ORDERED, "0-7");
    assert_string_equal(setting_of(placed, "placement.order"), "tp-cp-ep-dp-pp");
    assert_near(ry_member_number(placed, "launch.ok"), 1);
    assert_repeats(ORDERED, placed);
    g_autoptr(JsonObject) given = place(ORDERED "--set placement.order=tp-cp-ep-pp-dp", "0-7");
    assert_string_equal(setting_of(given, "placement.order"), "");
}

TEST(gpus_are_left_idle_to_keep_tensor_groups_in_their_nodes)
{
    static const char JOB[] =
        "--set model.layers=2 --set model.hidden=6144 --set model.heads=48 "
        "--set model.ffn=24576 --set model.vocab=6144 --set training.seq=3072 "
        "--gpus 24 --tp 6 --set node.nic-bandwidth=50Gbps";
    g_autoptr(JsonObject) placed = place(JOB, "0-5");
    assert_string_equal(setting_of(placed, "placement.policy"), "aligned");
    assert_int_equal(json_array_get_length(ry_member_array(placed, "nodes")), 4);
    assert_repeats(JOB, placed);
}

TEST(a_job_is_placed_beside_those_that_run)
{
#define BESIDE                                                                               \
    DENSE "--set leaf.nodes=4 --set leaf.oversubscription=64 --set 'job[old].plan.gpus=16' " \
          "--set 'job[old].placement.nodes=0,4' --set 'job[new].plan.gpus=16' "
    g_autoptr(JsonObject) placed = place(BESIDE, "1,5,8,12");
    assert_string_equal(setting_of(placed, "job[new].placement.nodes"), "node[8,12]");
    assert_near(ry_member_number(placed, "placing.job"), 1);
    assert_repeats(BESIDE, placed);
}

TEST(threads_change_no_byte)
{
    g_auto(Reply) reply =
        shell("for n in 1 5; do railyard place" ISLANDS "--free 'node[0-1,6-8,12-14,19-20]' "
              "--set fabric.routing=ecmp --threads $n --format json > $n.json; done; cmp 1.json "
              "5.json; cat 1.json",
              0);
    assert_contains(reply.out, "fragmentation");
}

/* These stand in for Slurm, which numbers tasks as the hostfile lists them and nodes as they sort,
 * and for torchrun. The last node has only four ranks. */
TEST(the_printed_commands_keep_the_order_and_run_no_name)
{
    scratch_file("mocks.sh",
                 "salloc() { :; }; torchrun() { echo \"$HOST $*\"; }\n"
                 "srun() { shift 2; local task=0; while read -r host; do\n"
                 "  HOST=$host SLURM_PROCID=$((task++)) \"$1\" \"$2\" \"${3/exec /}\" \"${@:4}\"\n"
                 "done < \"$SLURM_HOSTFILE\"; }; export -f torchrun\n");
    g_auto(Reply) reply =
        shell("place() { railyard place" DENSE "--gpus 12 --free '$(>ran)9,$(>ran)3' \"$@\"; }\n"
              "place --emit hostfile > hostfile; place > report; source mocks.sh\n"
              "eval \"$(sed -n '/salloc/,/train.py/p' report)\"\n"
              "eval \"echo $(grep -e '--set' report)\"; test ! -e ran",
              0);
    assert_contains(reply.out, "$(>ran)9 --nnodes=2 --nproc-per-node=8 --rdzv-backend=static "
                               "--node-rank=0 --master-addr=$(>ran)9 train.py\n"
                               "$(>ran)3 --nnodes=2 --nproc-per-node=4 --rdzv-backend=static "
                               "--node-rank=1 --master-addr=$(>ran)9 train.py\n");
    assert_contains(reply.out, "placement.nodes=$(>ran)[9,3]");
}

TEST(bad_input_is_refused)
{
    static const char *const CASES[][2] = {
        {ISLANDS, "needs the nodes that are free"},
        {ISLANDS "--free 0-6", "--free has 7 nodes, but plan.gpus=64 needs 8"},
        {ISLANDS "--free ''", "--free has 0 nodes"},
        {ISLANDS "--free 0-24", "there is no node 24"},
        {ISLANDS "--free 0-7,3", "name each node once"},
        {ISLANDS "--free 'n[0-'", "is not a hostlist"},
        {ISLANDS "--free ./absent", "cannot be read"},
        {ISLANDS "--free 0-7 --set placement.nodes=0-7", "placement.nodes already says"},
        {ISLANDS "--free 0-7 --set placement.islands=4+4", "placement.islands already says"},
        {ISLANDS "--free 0-7 --emit hostfile --format json", "prints only the nodes"},
        {ISLANDS "--free 0-7 --set dead-switch.name=spine0", "no placement that was tried can run"},
        {"cable-by-cable --free 'n[0-9]'", "has no node 'n0'"},
        {"two-jobs --free 0-15", "places one job"},
        {BESIDE "--free 0-3", "job 'old' runs on node0"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *line = g_strconcat("railyard place ", CASES[i][0], NULL);
        g_auto(Reply) reply = shell(line, 2);
        assert_contains(reply.err, CASES[i][1]);
    }
}

TEST(a_fault_is_avoided_in_the_first_of_the_listed_racks)
{
    static const char JOB[] = DENSE "--topology gb200-nvl72 --gpus 8 --set nvlink.racks=18,7,15 "
                                    "--set dead-link.from=node3:0";
    g_autoptr(JsonObject) placed = place(JOB, "node[3-5]");
    assert_repeats(JOB, placed);
}

/* No tier is oversubscribed, so the whole is one island. */
TEST(a_job_keeps_to_one_site)
{
    scratch_file("sites.xml",
                 "<topology version='1'><fabric><switch name='l[0-2],s'/>"
                 "<cable from='n[0-3]' to='l0'/><cable from='n[4-7]' to='l1'/>"
                 "<cable from='n[8-11]' to='l2'/><cable from='l[0-1]' to='s' count='32'/>"
                 "<cable from='l2' to='s' count='32' distance='100km'/></fabric></topology>");
    static const char *const CASES[] = {
        "--topology sites.xml",
        "--set fabric.tiers=leaf,spine,core --set leaf.nodes=4 --set spine.nodes=8 --set "
        "core.distance=100km --set 'fabric.hosts=n[0-15]'"};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *line = g_strdup_printf(
            "railyard place" DENSE
            "--gpus 64 --tp 2 --pp 2 %s --free 'n[8-11,0-7]' --emit hostfile | sort | xargs",
            CASES[i]);
        g_auto(Reply) reply = shell(line, 0);
        assert_string_equal(reply.out, "n0 n1 n2 n3 n4 n5 n6 n7\n");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expert_groups_go_to_the_islands_that_hold_them),
        cmocka_unit_test(one_more_node_mends_a_placement),
        cmocka_unit_test(expert_groups_go_to_the_racks_that_hold_them),
        cmocka_unit_test(an_irregular_slurm_tree_is_placed_from_a_file_of_sinfo),
        cmocka_unit_test(sinfo_is_read_in_its_usual_forms),
        cmocka_unit_test(faults_are_avoided_and_the_settings_still_run),
        cmocka_unit_test(a_fault_in_one_plane_is_avoided_and_no_other_node_is_blamed),
        cmocka_unit_test(names_that_may_count_from_one_get_a_warning),
        cmocka_unit_test(the_order_is_chosen_unless_it_is_given),
        cmocka_unit_test(gpus_are_left_idle_to_keep_tensor_groups_in_their_nodes),
        cmocka_unit_test(a_job_is_placed_beside_those_that_run),
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(the_printed_commands_keep_the_order_and_run_no_name),
        cmocka_unit_test(bad_input_is_refused),
        cmocka_unit_test(a_fault_is_avoided_in_the_first_of_the_listed_racks),
        cmocka_unit_test(a_job_keeps_to_one_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
