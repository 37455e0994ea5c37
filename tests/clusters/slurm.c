#include "clusters/imported.h"

extern const RyImporter RY_IMPORT_SLURM;

static char *slurm(const char *text)
{
    return imported(&RY_IMPORT_SLURM, text, NULL, NULL);
}

TEST(a_regular_tree_becomes_tiers)
{
    /* Two spines share 2 leaves x 4 nodes x 8 NICs, which is 32 ports each. */
    assert_gives(
        slurm("switchname = a Switches=l[0-1] # forward\nSwitchName=b Switches=l0, l1\n"
              "SwitchName=l0 Nodes=n[1-4] LinkSpeed=9\nSwitchName=l1 \\\n Nodes=\"n[4-7]\""),
        "hosts=\"n[1-7]\"", "radix=\"32\"", "<tier name=\"leaf\" nodes=\"4\"/>", "n4 on line 4",
        "LinkSpeed", "assumed fabric.radix=32");
}

TEST(a_lone_top_switch_stands_for_many)
{
    g_autofree char *text = slurm("SwitchName=a Nodes=n[1-8]\nSwitchName=b Nodes=n[9-16]\n"
                                  "SwitchName=top Switches=a,b");
    assert_contains(text, "<tier name=\"leaf\" nodes=\"8\"/>");
    assert_null(strstr(text, "radix"));
}

TEST(an_irregular_tree_is_cabled_without_blocking)
{
    assert_gives(imported(&RY_IMPORT_SLURM, "SwitchName=a Nodes=x1\nSwitchName=x1 Nodes=y[1-3]\n",
                          "node.gpus", "4"),
                 "<cable from=\"a\" to=\"top\" count=\"4\"/>",
                 "<cable from=\"x1_1\" to=\"top\" count=\"12\"/>", "joins the roots");
}

TEST(a_node_list_is_a_placement)
{
    g_free(slurm(
        "SwitchName=a Nodes=gpu[01-02]\nSwitchName=b Nodes=gpu[07-08]\nSwitchName=c Switches=a,b"));
    const char *job =
        "topology=%s " IDEAL "stages.forward=1ms stages.backward=1ms stages.gradients=40GB "
        "plan.gpus=16 leaf.oversubscription=8 placement.nodes=%s";
    const char *path = scratch_file("imported.xml", NULL);
    assert_true(step_of(job, path, "gpu[02,07]") > 2 * step_of(job, path, "gpu[07-08]"));
}

TEST(blocks_are_domains_and_odd_ones_come_last)
{
    assert_gives(slurm("BlockName=a Nodes=a[1-17]\nBlockName=b Nodes=b[1-18]\nBlockSizes=18\n"),
                 "gpu=\"gb200\"", "domain=\"72\"", "hosts=\"b[1-18],a[1-17]\"", "a has 17",
                 "racks=\"18,17\"");
}

TEST(yaml_gives_its_default_or_the_named_topology)
{
    const char *text =
        "- topology: racks\n  block:\n    blocks:\n      - {block: b, nodes: &all 'n[1-2]'}\n"
        "- topology: net\n  cluster_default: true\n  tree:\n    switches:\n      - {switch: s, "
        "nodes: *all}\n";
    assert_gives(slurm(text), "wiring=\"tor\"", "hosts=\"n[1-2]\"", "read 'net'");
    assert_gives(imported(&RY_IMPORT_SLURM, text, "topology.name", "racks"), "domain=\"16\"");
    assert_gives(imported(&RY_IMPORT_SLURM, text, "topology.name", "rack"), "refused",
                 "racks, net");
}

TEST(bad_files_are_refused_with_their_line)
{
    assert_gives(slurm(""), "in:1", "no topology");
    assert_gives(slurm("\nSwitchName=a Node=n1"), "in:2", "'Node' is not a key");
    assert_gives(slurm("SwitchName=a Nodes=n[2-1]"), "in:1", "not a hostlist");
    assert_gives(slurm("SwitchName=a Nodes=n:1"), "in:1", "not a node's name");
    assert_gives(slurm("SwitchName=a Nodes=n\nSwitchName=b Switches=c"), "in:2", "not defined");
    assert_gives(slurm("SwitchName=a Nodes=n\nSwitchName=a Nodes=m"), "in:2", "twice");
    assert_gives(slurm("SwitchName=a Nodes=n\nSwitchName=b Switches=a,b"), "in:2", "below itself");
    assert_gives(slurm("RingName=r Nodes=n[1-4]"), "in:1", "ring");
    assert_gives(slurm("- topology: t\n  tree: {switches: [{nodes: n}]}"), "in:2", "switch: NAME");
    assert_gives(slurm("- topology: t\n  tree: *none"), "in:2", "not valid YAML");
}

TEST(sizes_are_limited)
{
    assert_gives(slurm("SwitchName=s Nodes=n[0-99999]x[0-99999]"), "in:1", "limit");
    assert_gives(slurm("SwitchName=a Nodes=a[1-400000]\nSwitchName=b Nodes=b[1-400000]"), "in:2",
                 "limit");
    g_autofree char *brackets = g_strnfill(100, '[');
    g_autofree char *deep = g_strconcat("- topology: ", brackets, NULL);
    assert_gives(slurm(deep), "limit");
    g_autoptr(GString) chain = g_string_new("SwitchName=s0 Nodes=n\n");
    for (int i = 0; i < 8; i++)
        g_string_append_printf(chain, "SwitchName=s%d Switches=s%d\n", i + 1, i);
    assert_gives(slurm(chain->str), "limit of 8 tiers");
}

TEST(each_short_rack_is_one_domain)
{
    assert_gives(slurm("BlockName=a Nodes=a[1-16]\nBlockName=b Nodes=b[1-18]\n"
                       "BlockName=c Nodes=c[1-16]\nBlockName=d Nodes=d[1-9]\n"),
                 "domain=\"72\"", "racks=\"16x2,18,9\"");
    g_autoptr(RyRun) run = run_of("topology=%s " IDEAL "stages.forward=1ms stages.backward=1ms "
                                  "stages.gradients=1GB plan.gpus=72 placement.nodes=b[1-18]",
                                  scratch_file("imported.xml", NULL));
    assert_true(run->levels[0].links > 0 && run->levels[1].links == 0);
}

TEST(an_irregular_tree_takes_an_oversubscription)
{
    const char *text =
        "SwitchName=a Nodes=x1\nSwitchName=b Nodes=y[1-3]\nSwitchName=c Switches=a,b";
    assert_gives(imported(&RY_IMPORT_SLURM, text, "leaf.oversubscription", "4"),
                 "leaf-oversubscription=\"4:1\"");
    /* A ring of two nodes moves 15/8 of 40 GB, over the quarter of 8 NICs that leaf a has left. */
    assert_near(step_of("topology=%s " IDEAL "stages.forward=1s stages.backward=1s "
                        "stages.gradients=40GB plan.gpus=16",
                        scratch_file("imported.xml", NULL)),
                2 + 15.0 / 8 * 40 / 100);
}

TEST(what_is_not_read_is_named)
{
    assert_gives(slurm("BlockName=a Nodes=a[1-2]\nBlockName=b\nBlockSizes=2"), "b on line 2",
                 "planning sizes");
    assert_gives(slurm("BlockName=a SwitchName=s Nodes=a1"), "refused: in:1", "two names");
    assert_gives(slurm("BlockName=a Switches=s Nodes=a1"), "refused: in:1", "only a switch");
    assert_gives(
        slurm("- topology: t\n  block:\n    blocks:\n    - {block: a, nodes: a1, node: a2}"),
        "unknown keys are left out (1): node on line 4");
    assert_gives(slurm("- topology: t\n  block:\n    blocks:\n    - block: a\n      nodes: a1\n    "
                       "  block: b"),
                 "refused: in:6", "given twice");
    assert_gives(slurm("- topology: f\n  flat: true\n---\n- topology: t\n  block: {blocks: "
                       "[{block: a, nodes: a1}]}\n---\n"),
                 "read 't', of 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_regular_tree_becomes_tiers),
        cmocka_unit_test(a_lone_top_switch_stands_for_many),
        cmocka_unit_test(an_irregular_tree_is_cabled_without_blocking),
        cmocka_unit_test(a_node_list_is_a_placement),
        cmocka_unit_test(blocks_are_domains_and_odd_ones_come_last),
        cmocka_unit_test(yaml_gives_its_default_or_the_named_topology),
        cmocka_unit_test(bad_files_are_refused_with_their_line),
        cmocka_unit_test(sizes_are_limited),
        cmocka_unit_test(each_short_rack_is_one_domain),
        cmocka_unit_test(an_irregular_tree_takes_an_oversubscription),
        cmocka_unit_test(what_is_not_read_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
