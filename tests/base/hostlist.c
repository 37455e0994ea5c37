#include "base/hostlist.h"

#include "support/support.h"

static GPtrArray *expanded(const char *list)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    assert_true(ry_hostlist_expand(list, names, NULL));
    return names;
}

TEST(expands_as_slurm_does)
{
    static const char *const CASES[][2] = {
        {"tux[0-2,12],login1", "tux0 tux1 tux2 tux12 login1"},
        {"n[08-10]", "n08 n09 n10"},
        {"n[9-10]", "n9 n10"},
        {"r[1-2]n[0-1]-ib", "r1n0-ib r1n1-ib r2n0-ib r2n1-ib"},
        {" a, b\nc[1, 3] ", "a b c1 c3"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) names = expanded(CASES[i][0]);
        g_autofree char *joined = g_strjoinv(" ", (char **)names->pdata);
        assert_string_equal(joined, CASES[i][1]);
    }
}

TEST(refuses_bad_and_huge_lists_before_expanding)
{
    static const char *const CASES[][2] = {
        {"n[3-1]", "not a hostlist"}, {"n[1-", "not a hostlist"},   {"n[]", "not a hostlist"},
        {"n1]", "not a hostlist"},    {"n[a-b]", "not a hostlist"}, {"n[0-9999]x[0-9999]", "limit"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GError) error = NULL;
        assert_false(ry_hostlist_expand(CASES[i][0], names, &error));
        assert_contains(error->message, CASES[i][1]);
        assert_int_equal(names->len, 0);
    }
}

TEST(compresses_runs)
{
    const char *const names[] = {"n08", "n09", "n10", "n12", "login", "m1"};
    g_autofree char *list = ry_hostlist_compress(names, G_N_ELEMENTS(names));
    assert_string_equal(list, "n[08-10,12],login,m1");
}

TEST(expanding_undoes_compressing)
{
    static const char *const STEMS[] = {"n", "n0", "rack1-", ""};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint trial = 0; trial < 300; trial++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        while (names->len < 20) {
            const char *stem = STEMS[g_rand_int_range(random, 0, G_N_ELEMENTS(STEMS))];
            int width = g_rand_int_range(random, 1, 4);
            int first = g_rand_int_range(random, 0, 102);
            for (int n = first, end = first + g_rand_int_range(random, 1, 5); n < end; n++)
                g_ptr_array_add(names, g_strdup_printf("%s%0*d", stem, width, n));
        }
        g_autofree char *list = ry_hostlist_compress((const char *const *)names->pdata, names->len);
        g_autoptr(GPtrArray) again = expanded(list);
        assert_int_equal(again->len, names->len);
        for (guint i = 0; i < names->len; i++)
            assert_string_equal(again->pdata[i], names->pdata[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expands_as_slurm_does),
        cmocka_unit_test(refuses_bad_and_huge_lists_before_expanding),
        cmocka_unit_test(compresses_runs),
        cmocka_unit_test(expanding_undoes_compressing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
