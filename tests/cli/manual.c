/* Everything that the project tells a user to type must work, and print what it is said to. */
#include "scenario/bundle.h"
#include "shell.h"

/* Runs each line that starts with the program's name, and returns how many there were. What they
 * print is added to `printed`. Without that, a line that was run before is not run again. */
static guint run_examples(const char *text, GString *printed)
{
    g_autoptr(GRegex) example =
        g_regex_new("^ *(?:build/tools/)?(railyard (?:.*\\\\\n)*.*)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint count = 0;
    for (g_regex_match(example, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 1);
        count++;
        if (g_quark_try_string(line) && !printed)
            continue;
        g_quark_from_string(line);
        g_auto(Reply) reply = shell(line, 0);
        if (printed)
            g_string_append_printf(printed, "%s%s", reply.out, reply.err);
    }
    return count;
}

TEST(bundled_scenarios_run)
{
    g_auto(GStrv) names = ry_bundle_names(RY_BUNDLE_SCENARIOS);
    assert_non_null(names[0]);
    for (char **name = names; *name; name++) {
        g_autofree char *line = g_strdup_printf("railyard run scenarios/%s.xml", *name);
        run_examples(line, NULL);
    }
}

TEST(examples_in_the_help_run)
{
    static const char *const COMMANDS[] = {
#define COMMAND(name) #name,
#include "api/commands.def"
#undef COMMAND
    };
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_autofree char *line = g_strdup_printf("railyard %s --help", COMMANDS[i]);
        g_auto(Reply) help = shell(line, 0);
        assert_contains(help.out, "Examples:");
        assert_true(run_examples(strstr(help.out, "Examples:"), NULL) > 0);
    }
}

static char *with_single_spaces(const char *text)
{
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

/* The manual may wrap lines anew, and writes ... for what it leaves out. */
static void assert_quotes(const char *path, const char *quotation, const char *printed)
{
    g_autofree char *whole = with_single_spaces(printed);
    g_autofree char *quoted = with_single_spaces(quotation);
    g_auto(GStrv) pieces = g_strsplit(quoted, "...", -1);
    const char *rest = whole;
    for (char **piece = pieces; *piece && rest; piece++) {
        rest = strstr(rest, g_strstrip(*piece));
        if (!rest)
            fail_msg("%s quotes\n%s\nbut the program prints\n%s", path, *piece, printed);
    }
}

/* A block of text that is the next after some commands, in the same section, is their output. */
static guint run_page(const char *path)
{
    g_autofree char *page = NULL;
    assert_true(g_file_get_contents(path, &page, NULL, NULL));
    g_auto(GStrv) blocks = g_strsplit(page, "```", -1);
    guint count = 0;
    for (char **block = blocks; *block; block++) {
        if (!g_str_has_prefix(*block, "sh\n"))
            continue;
        gboolean is_quoted = block[1] && block[2] && !strstr(block[1], "\n#") &&
                             g_str_has_prefix(block[2], "text\n");
        g_autoptr(GString) printed = is_quoted ? g_string_new(NULL) : NULL;
        count += run_examples(*block, printed);
        if (is_quoted)
            assert_quotes(path, block[2] + strlen("text\n"), printed->str);
    }
    return count;
}

TEST(commands_in_the_manual_run_and_print_what_it_quotes)
{
    guint count = run_page("README.md");
    g_autoptr(GDir) pages = g_dir_open("docs", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(pages));) {
        g_autofree char *path = g_build_filename("docs", name, NULL);
        count += g_str_has_suffix(name, ".md") ? run_page(path) : 0;
    }
    assert_true(count > 0);
}

TEST(the_page_of_settings_is_current)
{
    g_autofree char *page = NULL;
    assert_true(g_file_get_contents("docs/settings.md", &page, NULL, NULL));
    g_auto(Reply) listed = shell("railyard list settings", 0);
    if (strcmp(page, listed.out) != 0)
        fail_msg("%s", "run: railyard list settings > docs/settings.md");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bundled_scenarios_run),
        cmocka_unit_test(examples_in_the_help_run),
        cmocka_unit_test(commands_in_the_manual_run_and_print_what_it_quotes),
        cmocka_unit_test(the_page_of_settings_is_current),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
