#include <gsl/gsl_errno.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "api/answer.h"
#include "arguments.h"
#include "base/error.h"
#include "base/output.h"
#include "progress.h"

enum { LEAST_WIDTH = 60, MOST_WIDTH = 160, KEPT_BYTES = 64 << 20 };

static void append_help(GString *out)
{
    g_string_append(
        out,
        "Railyard simulates a training step on a GPU cluster, with real schedules and link "
        "contention.\n\n"
        "Usage: railyard COMMAND [SCENARIO] [--topology NAME|FILE] [--workload NAME|FILE]\n"
        "                        [--set PATH=VALUE]... [--format text|json|csv]\n\nCommands:\n");
    g_auto(RyTable) table = ry_table_new("ll");
    for (guint i = 0; ry_command_at(i); i++)
        ry_table_add(&table, "%s\t%s", ry_command_at(i)->name, ry_command_at(i)->summary);
    ry_table_append(&table, 2, out);
    g_string_append_printf(out,
                           "\nExamples:\n%s\n'railyard COMMAND --help' gives a command's options, "
                           "and 'railyard --version' the version.\n",
                           ry_command_find("run", NULL)->examples);
}

static void describe_terminal(RyTerminal *terminal)
{
    gboolean is_terminal = isatty(STDOUT_FILENO);
    struct winsize size = {0};
    if (is_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        terminal->width = (guint)CLAMP(size.ws_col, LEAST_WIDTH, MOST_WIDTH);
    terminal->unicode = g_get_charset(NULL);
    terminal->colour =
        is_terminal && !g_getenv("NO_COLOR") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static RailyardStatus answer(RyRequest *request, GError **error)
{
    RyProgressBar bar;
    describe_terminal(&request->terminal);
    request->progress = ry_progress_bar_start(&bar, request->command->stops_early);
    g_autoptr(RyReply) reply = ry_request_answer(request, error);
    ry_progress_bar_erase(&bar);
    if (!reply)
        return RAILYARD_FAILED;
    fputs(reply->notes->str, stderr);
    ry_reply_print(reply, stdout, error);
    return reply->status;
}

/* Help and the version go to `out`. The status counts only if there is no error. */
static RailyardStatus dispatch(char **words, GString *out, GError **error)
{
    if (!words[0] ||
        g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, words[0])) {
        if (words[0] && words[1] && *words[1] != '-')
            return dispatch((char *[]){words[1], (char *)"--help", NULL}, out, error);
        append_help(out);
    } else if (g_str_equal(words[0], "--version")) {
        g_string_append(out, "railyard " RY_VERSION "\n");
    } else if (*words[0] == '-') {
        ry_refuse(error, "the command comes first, as in 'railyard run %s ...'", words[0]);
    } else {
        const RyCommand *command = ry_command_find(words[0], error);
        g_autoptr(RyRequest) request = command ? ry_request_new(command) : NULL;
        if (!request || !ry_arguments_parse(request, words, error))
            return RAILYARD_BAD_INPUT;
        if (!ry_request_option(request, "--help"))
            return answer(request, error);
        ry_arguments_append_help(command, out);
    }
    return RAILYARD_OK;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Only the character set follows the locale; numbers are always written the one way. */
    setlocale(LC_CTYPE, "");
    /* A closed pipe or a full quota is an error to report, not a signal to die of. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    gsl_set_error_handler_off();
    /* A search frees a step and writes another thousands of times, and would spend a fifth of its
     * time having the same pages mapped again. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 4);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);

    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    RailyardStatus status = dispatch(argv + 1, out, &error);
    if (!error && ry_output_drain(out, stdout, &error))
        return (int)status;
    fprintf(stderr, "railyard: %s\n", error->message);
    return (int)ry_status_of(error);
}
