#include "collective/double_tree.h"

#include "base/numbers.h"
#include "support/support.h"

enum { MOST_NODES = 130 };

TEST(eight_nodes_have_nccls_shape)
{
    /* 0 - 4 - (2, 6), 2 - (1, 3), 6 - (5, 7); the second tree is its mirror image. */
    const guint parents[2][8] = {{RY_NONE, 2, 4, 2, 0, 6, 4, 6}, {1, 3, 1, 7, 5, 3, 5, RY_NONE}};
    for (guint tree = 0; tree < 2; tree++)
        for (guint node = 0; node < 8; node++)
            assert_int_equal(ry_double_tree_parent(8, tree, node), parents[tree][node]);
}

/* Checks that it is one tree of logarithmic depth, and counts each node's children. */
static void survey_tree(guint count, guint tree, guint *children)
{
    guint roots = 0;
    for (guint node = 0; node < count; node++) {
        guint parent = ry_double_tree_parent(count, tree, node);
        if (parent == RY_NONE)
            roots++;
        else
            children[parent]++;
        for (guint depth = 1; parent != RY_NONE; depth++) {
            assert_true(parent < count && 1U << (depth - 1) < count);
            parent = ry_double_tree_parent(count, tree, parent);
        }
    }
    assert_int_equal(roots, 1);
}

TEST(a_node_has_two_children_at_most_in_both_trees_together)
{
    for (guint count = 1; count <= MOST_NODES; count++) {
        guint children[2][MOST_NODES] = {{0}};
        survey_tree(count, 0, children[0]);
        survey_tree(count, 1, children[1]);
        guint interior_to_both = 0;
        for (guint node = 0; node < count; node++) {
            assert_true(children[0][node] + children[1][node] <= 2);
            interior_to_both += children[0][node] > 0 && children[1][node] > 0;
        }
        assert_true(interior_to_both <= count % 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_nodes_have_nccls_shape),
        cmocka_unit_test(a_node_has_two_children_at_most_in_both_trees_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
