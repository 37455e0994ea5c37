/* Feeds each fuzz target its corpus. A file whose name starts with "bad-" must be refused, and any
 * other accepted. */
#include "support/support.h"
#include "targets.h"

static void replay(const FuzzTarget *target, const char *path, gboolean is_bad)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    if (fuzz_feed(target, bytes, size) == is_bad)
        fail_msg("%s was %s", path, is_bad ? "accepted" : "refused");
    /* A download or a paste may stop anywhere; the target aborts if that harms it. */
    for (gsize cut = 0; cut < size; cut += size / 16 + 1)
        fuzz_feed(target, bytes, cut);
}

TEST(every_target_replays_its_corpus)
{
    FuzzTarget target;
    for (guint i = 0; (target = fuzz_target_at(i)).name; i++) {
        g_autofree char *folder = g_build_filename("tests/fuzz/corpus", target.name, NULL);
        g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
        if (!files)
            fail_msg("%s is missing; give the target an input to start from", folder);
        for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            replay(&target, path, g_str_has_prefix(name, "bad-"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_target_replays_its_corpus)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
