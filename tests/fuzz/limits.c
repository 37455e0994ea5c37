/* Input past a limit is refused with that word. */
#include "base/bounds.h"
#include "cli/shell.h"

static void assert_past_limit(const char *line, const char *of)
{
    g_auto(Reply) reply = shell(line, 2);
    assert_contains(reply.err, "limit");
    assert_contains(reply.err, of);
}

TEST(files)
{
    assert_past_limit("truncate -s 65M big.xml; railyard run big.xml", "64 MiB");
    assert_past_limit("gzip -1 big.xml; railyard run big.xml.gz", "64 MiB");
    assert_past_limit("printf '<a>%.0s' {1..65} > deep.xml; railyard run deep.xml", "nested");
    assert_past_limit("echo '<scenario version=\"1\" ref=\"self.xml\"/>' > self.xml; "
                      "railyard run self.xml",
                      "references");
    assert_past_limit("seq 2097153 | sed 'c<a/>' > many.xml; railyard run many.xml", "tags");
}

TEST(tables)
{
    assert_past_limit("seq -s, -f 'stage[%g].forward' 1025 > wide.csv; railyard batch wide.csv",
                      "columns");
    assert_past_limit("(seq -s, -f 'stage[%g].forward' 1024; seq 16384) > sparse.csv; "
                      "railyard batch sparse.csv",
                      "cells");
}

TEST(traces)
{
    assert_past_limit("railyard run --workload llama3-70b --gpus 32 --tp 8 --pp 4 --set "
                      "plan.microbatches=4096 --trace big.json",
                      "slices");
}

TEST(settings)
{
    assert_refused("workload=llama3-8b plan.gpus=4194305", "limit", "gpus");
    assert_refused("workload=llama3-8b plan.gpus=8 model.layers=4097", "limit", "layers");
    assert_refused("workload=llama3-8b plan.gpus=8 plan.microbatches=65537", "limit");
    assert_refused("workload=llama3-8b plan.gpus=8 training.global-batch=1e9", "limit");
    assert_refused("workload=llama3-8b plan.gpus=8 plan.layout=1*99999", "limit", "layout");
}

TEST(keyed_elements)
{
    g_autoptr(GString) settings = g_string_new("workload=llama3-8b plan.gpus=16384");
    for (guint rank = 0; rank <= RY_MAX_KEYED_ELEMENTS; rank++)
        g_string_append_printf(settings, " slow-gpu[%u].factor=2", rank);
    assert_refused(settings->str, "limit", "slow-gpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files),    cmocka_unit_test(tables),         cmocka_unit_test(traces),
        cmocka_unit_test(settings), cmocka_unit_test(keyed_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
