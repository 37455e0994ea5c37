#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/input.h"
#include "base/output.h"
#include "support/support.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define GZIPPED                                        \
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x3b\xbc" \
    "\x92\x97\x0b\x00\x48\x6f\x6e\xc6\x04\x00\x00\x00"

typedef struct {
    const char *bytes;
    gsize size;
    const char *expected;
} Case;

static char *read_bytes(const Case *one, GError **error)
{
    const char *path = scratch_file("bytes", NULL);
    assert_true(g_file_set_contents(path, one->bytes, (gssize)one->size, NULL));
    return ry_input_read(path, error);
}

TEST(every_encoding_gives_the_same_text)
{
    /* An e with an acute accent is U+00E9, and C3 A9 in UTF-8. */
    static const Case CASES[] = {
        {BYTES("\xc3\xa9\n"), "\xc3\xa9\n"},
        {BYTES("\xef\xbb\xbf\xc3\xa9\r\n"), "\xc3\xa9\n"},
        {BYTES("\xe9\r\x1a"), "\xc3\xa9\n"},
        {BYTES("\xff\xfe\xe9\0\r\0\n\0"), "\xc3\xa9\n"},
        {BYTES("\xfe\xff\0\xe9\0\n"), "\xc3\xa9\n"},
        {BYTES("<\0>\0"), "<>"},
        {BYTES(GZIPPED), "\xc3\xa9\n"},
        {BYTES(GZIPPED GZIPPED), "\xc3\xa9\n\xc3\xa9\n"},
        {BYTES(""), ""},
        /* By their statistics, these are Latin-1, UTF-16 and Latin-2. */
        {BYTES("the thing and the other in Zürich"), "the thing and the other in Zürich"},
        {BYTES("0;1;5\xb5s"), "0;1;5µs"},
        {BYTES("rank,node,gpu\n0,n\xe8,0\n"), "rank,node,gpu\n0,nè,0\n"},
        {BYTES("\x1b[1m\x01 \x80"), "\x1b[1m\x01 €"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text = read_bytes(&CASES[i], NULL);
        assert_non_null(text);
        assert_string_equal(text, CASES[i].expected);
    }
}

TEST(refuses_what_is_not_text)
{
    static const Case CASES[] = {
        {BYTES("text\0more"), "not a text file"},
        {BYTES("PK\x03\x04\x14\0\0\0\x08\0"), "workbook"},
        {GZIPPED, 12, "cut short"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(read_bytes(&CASES[i], &error));
        assert_contains(error->message, CASES[i].expected);
    }
}

TEST(refuses_what_cannot_be_read)
{
    static const char *const CASES[][2] = {
        {"absent.xml", "absent.xml: cannot be read"}, {"sim", "directory"}, {"/dev/zero", "limit"}};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(ry_input_read(CASES[i][0], &error));
        assert_int_equal(error->code, RY_ERROR_INPUT);
        assert_contains(error->message, CASES[i][1]);
    }
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = ry_input_read(path, NULL);
    assert_string_equal(text, expected);
}

TEST(writing_keeps_a_link_and_the_mode)
{
    const char *target = scratch_file("target", "old");
    const char *link = scratch_file("link", NULL);
    assert_int_equal(g_chmod(target, 0600), 0);
    assert_int_equal(symlink(target, link), 0);
    g_autoptr(GString) content = g_string_new("new");
    assert_true(ry_output_write(link, content, NULL));
    assert_holds(target, "new");
    assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    GStatBuf status;
    assert_int_equal(g_stat(target, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_failed_write_leaves_the_old_file)
{
    const char *const olds[] = {"old", ""};
    for (gsize i = 0; i < G_N_ELEMENTS(olds); i++) {
        const char *path = scratch_file("kept", olds[i]);
        g_autoptr(GString) content = g_string_new("more than the quota of eight bytes");
        g_autoptr(GError) error = NULL;
        struct rlimit usual;
        getrlimit(RLIMIT_FSIZE, &usual);
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, usual.rlim_max});
        g_autoptr(RyOutputSet) set = ry_output_set_new();
        gboolean written = ry_output_set_add(set, path, content, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_false(written);
        assert_int_equal(error->code, RY_ERROR_FAILURE);
        assert_contains(error->message, "/kept: cannot be written");
        assert_holds(path, olds[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_same_text),
        cmocka_unit_test(refuses_what_is_not_text),
        cmocka_unit_test(refuses_what_cannot_be_read),
        cmocka_unit_test(writing_keeps_a_link_and_the_mode),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
