/* Runs the real program from a shell, as a user would, in a folder of scratch files. */
#pragma once

#include <sys/wait.h>

#include "support/support.h"

typedef struct {
    int status;
    char *out, *err;
} Reply;

static inline void reply_clear(Reply *reply)
{
    g_free(reply->out);
    g_free(reply->err);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

/* In `line`, "railyard" is the program under test. Any other status than `status` fails the test.
 */
static inline Reply shell(const char *line, int status)
{
    g_autofree char *folder = g_path_get_dirname(scratch_file("any", NULL));
    g_autofree char *script =
        g_strconcat("set -e -o pipefail; railyard() { \"$RAILYARD\" \"$@\"; }\n", line, NULL);
    const char *words[] = {"bash", "-c", script, NULL};
    Reply reply = {0};
    assert_true(g_spawn_sync(folder, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                             &reply.out, &reply.err, &reply.status, NULL));
    if (!WIFEXITED(reply.status) || WEXITSTATUS(reply.status) != status)
        fail_msg("%s\nended with %d, not %d: %s", line, WEXITSTATUS(reply.status), status,
                 reply.err);
    return reply;
}

static inline void prints(const char *line, const char *part)
{
    g_auto(Reply) reply = shell(line, 0);
    assert_contains(reply.out, part);
}

static inline void refuses(const char *line, const char *part)
{
    g_auto(Reply) reply = shell(line, 2);
    assert_contains(reply.err, part);
    assert_string_equal(reply.out, "");
}
