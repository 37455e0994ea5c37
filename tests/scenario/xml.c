#include "scenario/xml.h"

#include "base/error.h"
#include "scenario/path.h"
#include "support/support.h"

#define SCENARIO(inside) "<scenario version='1'>\n" inside "\n</scenario>"

static RyScenario *loaded(const char *path)
{
    RyScenario *scenario = ry_scenario_new();
    g_autoptr(GError) error = NULL;
    if (!ry_xml_load(scenario, RY_BUNDLE_SCENARIOS, path, NULL, &error))
        fail_msg("%s", error->message);
    return scenario;
}

TEST(mistakes_are_named_with_their_line)
{
    static const char *const CASES[][2] = {
        {"", "s.xml:1: the file is empty"},
        {"plan.gpus=8", "s.xml:1: malformed XML"},
        {SCENARIO("<plan gpus='8'>"), "s.xml:3: malformed XML"},
        {SCENARIO("<plan gpus=8/>"), "straight quotes"},
        {"<scenario version='1' name='R&D'/>", "&amp;"},
        {"<!DOCTYPE scenario [<!ENTITY a 'b'>]><scenario version='1'/>", "DOCTYPE"},
        {"<scenario/>", "needs version=\"1\""},
        {"<scenario version='2'/>", "reads format version 1, not '2'"},
        {"<plan version='1'/>", "starts with <scenario"},
        {SCENARIO("<plann/>"), "s.xml:2: <scenario> cannot hold <plann>; did you mean 'plan'?"},
        {SCENARIO("<node/>"), "<node> belongs in <topology>"},
        {SCENARIO("<plan gpu='8'/>"), "s.xml:2: plan has no setting 'gpu'"},
        {SCENARIO("<plan tp='2' TP='4'/>"), "given twice"},
        {SCENARIO("<plan/><plan/>"), "given twice"},
        {SCENARIO("<plan>8</plan>"), "settings are attributes"},
        {SCENARIO("<plan tp=''/>"), "empty"},
        {SCENARIO("<plan schedule='gpip'/>"), "did you mean 'gpipe'?"},
        {SCENARIO("<topology><node nic-bandwidth='400'/></topology>"), "needs a unit"},
        {SCENARIO("<topology><fabric><tier/></fabric></topology>"), "name"},
        {SCENARIO("<workload ref='llama3-70'/>"), "did you mean 'llama3-70b'?"},
        {SCENARIO("<workload ref='w.xml'/>"), "s.xml:2: there is no file w.xml"},
        {SCENARIO("<job><engine/></job>"), "not in <job>"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RyScenario) scenario = ry_scenario_new();
        g_autoptr(GError) error = NULL;
        assert_false(ry_xml_read(scenario, RY_BUNDLE_SCENARIOS, "s.xml", CASES[i][0], &error));
        assert_int_equal(error->code, RY_ERROR_INPUT);
        assert_contains(error->message, CASES[i][1]);
    }
}

TEST(reads_files_as_editors_save_them)
{
    static const char *const FILES[] = {
        "\r\n<?xml version='1.0' encoding='ISO-8859-1'?>\r\n" SCENARIO("<plan tp='4'/>"),
        "\xef\xbb\xbf" SCENARIO("<!-- a comment --><Plan TP=' 4 '></Plan>"),
        ("<scenario version='1.0' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'"
         " xsi:noNamespaceSchemaLocation='s.xsd'><plan tp='4'/></scenario>"),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autoptr(RyScenario) scenario = loaded(scratch_file("saved.xml", FILES[i]));
        assert_int_equal(ry_count(scenario, RY_PLAN_TP), 4);
    }
}

TEST(later_beats_earlier_and_references_are_relative)
{
    scratch_file("w.xml", "<workload version='1' ref='llama3-8b'><model layers='6' vocab='7'/>"
                          "<training seq='5'/></workload>");
    g_autoptr(RyScenario) scenario = loaded(scratch_file(
        "s.xml", SCENARIO("<workload ref='w.xml'><model layers='8' vocab='9'/></workload>")));
    assert_true(ry_path_set(scenario, "model.layers", "10", NULL, NULL));
    assert_int_equal(ry_count(scenario, RY_MODEL_HIDDEN), 4096);
    assert_int_equal(ry_count(scenario, RY_TRAINING_SEQ), 5);
    assert_int_equal(ry_count(scenario, RY_MODEL_VOCAB), 9);
    assert_int_equal(ry_count(scenario, RY_MODEL_LAYERS), 10);
}

TEST(a_file_that_refers_to_itself_is_refused)
{
    const char *path = scratch_file("loop.xml", "<scenario version='1' ref='loop.xml'/>");
    g_autoptr(RyScenario) scenario = ry_scenario_new();
    g_autoptr(GError) error = NULL;
    assert_false(ry_xml_load(scenario, RY_BUNDLE_SCENARIOS, path, NULL, &error));
    assert_contains(error->message, "refer to itself");
}

/* Recurses as deep as the folders go. */
static guint count_bundled(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    guint count = 0;
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        gboolean is_xml = g_str_has_suffix(name, ".xml");
        if (is_xml && !ry_bundle_file(path))
            fail_msg("%s is not in sim/bundle.gresource.xml", path);
        count += is_xml ? 1 : count_bundled(path);
    }
    return count;
}

TEST(every_data_file_is_bundled)
{
    assert_true(count_bundled("topologies") > 0);
    assert_true(count_bundled("workloads") > 0);
    assert_true(count_bundled("scenarios") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(reads_files_as_editors_save_them),
        cmocka_unit_test(later_beats_earlier_and_references_are_relative),
        cmocka_unit_test(a_file_that_refers_to_itself_is_refused),
        cmocka_unit_test(every_data_file_is_bundled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
