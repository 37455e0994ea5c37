#include <errno.h>
#include <gsl/gsl_errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/names.h"
#include "commands.h"
#include "progress.h"
#include "scenario/path.h"

enum { LEAST_WIDTH = 60, USUAL_WIDTH = 100, MOST_WIDTH = 160 };

static const RyCommand *const COMMANDS[] = {
#define COMMAND(name) &RY_COMMAND_##name,
#include "commands.def"
#undef COMMAND
};

static void append_help(GString *out)
{
    g_string_append(
        out,
        "Railyard simulates a training step on a GPU cluster, with real schedules and link "
        "contention.\n\n"
        "Usage: railyard COMMAND [SCENARIO] [--topology NAME|FILE] [--workload NAME|FILE]\n"
        "                        [--set PATH=VALUE]... [--format text|json|csv]\n\nCommands:\n");
    g_auto(RyTable) table = ry_table_new("ll");
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        ry_table_add(&table, "%s\t%s", COMMANDS[i]->name, COMMANDS[i]->summary);
    ry_table_append(&table, 2, out);
    g_string_append_printf(out,
                           "\nExamples:\n%s\n'railyard COMMAND --help' gives a command's options, "
                           "and 'railyard --version' the version.\n",
                           RY_COMMAND_RUN.examples);
}

static RyTerminal find_terminal(void)
{
    gboolean is_terminal = isatty(STDOUT_FILENO);
    struct winsize size = {0};
    gboolean sized = is_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (RyTerminal){
        .width = sized ? (guint)CLAMP(size.ws_col, LEAST_WIDTH, MOST_WIDTH) : USUAL_WIDTH,
        .unicode = g_get_charset(NULL),
        .colour = is_terminal && !g_getenv("NO_COLOR") && g_strcmp0(g_getenv("TERM"), "dumb") != 0};
}

static gboolean dispatch(RyCli *cli, char **words, GError **error)
{
    if (!words[0] ||
        g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, words[0])) {
        if (words[0] && words[1] && *words[1] != '-')
            return dispatch(cli, (char *[]){words[1], (char *)"--help", NULL}, error);
        append_help(cli->out);
        return TRUE;
    }
    if (g_str_equal(words[0], "--version")) {
        g_string_append(cli->out, "railyard " RY_VERSION "\n");
        return TRUE;
    }
    const char *names[G_N_ELEMENTS(COMMANDS) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        names[i] = COMMANDS[i]->name;
        if (g_ascii_strcasecmp(words[0], names[i]) == 0) {
            g_autofree char *program = g_strconcat("railyard ", names[i], NULL);
            g_set_prgname(program);
            cli->command = COMMANDS[i];
            cli->words = g_strdupv(words);
            return COMMANDS[i]->run(cli, error);
        }
    }
    if (*words[0] == '-')
        return ry_refuse(error, "the command comes first, as in 'railyard run %s ...'", words[0]);
    g_autofree char *hint = ry_names_hint(words[0], names);
    return ry_refuse(error, "there is no command '%s'; %s", words[0], hint);
}

static void print(const GString *out, GError **error)
{
    if (fwrite(out->str, 1, out->len, stdout) != out->len || fflush(stdout) != 0)
        ry_fail(error, "the output cannot be written: %s", g_strerror(errno));
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Only the character set follows the locale; numbers are always written the one way. */
    setlocale(LC_CTYPE, "");
    /* A closed pipe or a full quota is an error to report, not a signal to die of. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    gsl_set_error_handler_off();

    g_autoptr(GArray) assignments = g_array_new(FALSE, FALSE, sizeof(RyAssignment));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) notes = g_string_new(NULL);
    RyProgressBar bar;
    RyCli cli = {.assignments = assignments,
                 .texts = texts,
                 .terminal = find_terminal(),
                 .workers.progress = ry_progress_bar_start(&bar),
                 .out = out,
                 .notes = notes};
    g_autoptr(GError) error = NULL;
    gboolean done = dispatch(&cli, argv + 1, &error);
    g_assert(done == !error);
    ry_progress_bar_erase(&bar);
    g_strfreev(cli.words);
    if (done)
        fputs(notes->str, stderr);
    if (error && error->domain == RY_CLI_HELP) {
        g_string_assign(out, error->message);
        g_clear_error(&error);
    }
    if (!error)
        print(out, &error);
    if (!error && cli.journal)
        ry_journal_finish(cli.journal);
    g_clear_pointer(&cli.journal, ry_journal_free);
    if (!error)
        return cli.status;
    fprintf(stderr, "railyard: %s\n", error->message);
    return g_error_matches(error, RY_ERROR, RY_ERROR_INPUT) ? RY_EXIT_BAD_INPUT : RY_EXIT_FAILURE;
}
