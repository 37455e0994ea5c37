/* A command's results as one HTML page that needs no other file. The page holds its data as JSON,
 * and the scripts in web/ draw it. */
#pragma once

#include "render/json_writer.h"
#include "run/run.h"

/* A page that is to be written. */
typedef struct {
    const char *command;      /* its name, which picks the report that is drawn */
    const char *command_line; /* for the reader to run again */
    GString *out;
    const GArray *given; /* RyAssignment: what the user set over the scenario; may be NULL */
} RyPage;

/* `run`, which may be NULL, adds the timeline and the fabric. */
void ry_page_write(const RyPage *blank, JsonObject *document, const RyRun *run);

/* Writes "placements": where each of `runs` lies on its fabric, and what that loads. Those that are
 * NULL or have no links' loads are left out. */
void ry_page_write_placements(const RyJsonWriter *page, const RyRun *const *runs, guint count);

/* Between these two, the caller writes "results" and any other members of what web/types.d.ts
 * calls Page. */
RyJsonWriter ry_page_open(const RyPage *blank);
void ry_page_close(const RyJsonWriter *page);
