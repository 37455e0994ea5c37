/* The logs of one job as one text, without colours. Ranks often write a file each, and say
 * different things: in Megatron the first lists the arguments and the last times the steps. Lines
 * count from 1 through the whole text. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    guint first_line, lines;
    gsize start;      /* in the text */
    gboolean is_cut;  /* its gzip data ends early */
    gboolean is_open; /* its last line has no end, so may lack words */
} RyLogFile;

typedef struct {
    GString *text;
    GArray *files; /* RyLogFile */
} RyLogText;

RyLogText *ry_log_text_new(void);
void ry_log_text_free(RyLogText *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyLogText, ry_log_text_free)

/* Whether `text` was written by a running job, as a scenario or a launch script was not. */
gboolean ry_log_text_recognises(const char *text);

gboolean ry_log_text_add(RyLogText *logs, const char *name, const char *text, gboolean is_cut,
                         GError **error);

/* Of one file, which may be a bundled one, whatever it holds. */
RyLogText *ry_log_text_read(const char *path, GError **error);

static inline const RyLogFile *ry_log_text_at(const RyLogText *logs, guint index)
{
    return &g_array_index(logs->files, RyLogFile, index);
}

/* A copy of one file's text. */
char *ry_log_text_of(const RyLogText *logs, guint index);

/* As "run.log:12". There must be a file. */
char *ry_log_text_place(const RyLogText *logs, guint line);

/* Whether the line is the unfinished end of a longer file. */
gboolean ry_log_text_is_open(const RyLogText *logs, guint line);
