#include "engine/shared_groups.h"

#include "engine/fold.h"
#include "support/support.h"

static void add_group(RySystem *system, guint32 first_link, guint32 second_link, double weight)
{
    RyGroup group = {.first_strand = system->strands->len, .strand_count = 1, .count = 1};
    RyStrand strand = {.share = 1, .steps = 1, .first_use = system->uses->len, .use_count = 2};
    const RyUse uses[] = {{first_link, 1}, {second_link, weight}};
    g_array_append_val(system->strands, strand);
    g_array_append_vals(system->uses, uses, 2);
    ry_shared_groups_add(system, group);
}

/* The second and third groups are the first, moved up and down. The fourth has another gap between
 * its links, and the fifth another weight. No two links are alike, so folding keeps everything. */
TEST(only_groups_that_differ_by_a_shift_share_strands)
{
    static const guint32 LINKS[][2] = {{2, 3}, {4, 5}, {0, 1}, {1, 3}, {2, 4}};
    for (gboolean will_fold = FALSE; will_fold <= TRUE; will_fold++) {
        g_autoptr(RySystem) system = ry_system_new(0);
        system->will_fold = will_fold;
        for (guint link = 0; link < 6; link++)
            ry_links_add(system->links, (RyLink){.capacity = link + 1, .count = 1}, 1);
        for (guint g = 0; g < 5; g++)
            add_group(system, LINKS[g][0], LINKS[g][1], g == 4 ? 2 : 1);
        assert_int_equal(system->strands->len, will_fold ? 3 : 5);
        assert_int_equal(system->uses->len + system->uses_shared, 10);

        g_autoptr(RySystem) folded = ry_fold(system, NULL);
        assert_int_equal(folded->uses->len, 10);
        for (guint32 u = 0; u < 10; u++)
            assert_int_equal(ry_system_use(folded, u)->link, LINKS[u / 2][u % 2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_groups_that_differ_by_a_shift_share_strands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
