/* What run shares with check and search. */
#pragma once

#include "cli.h"

typedef enum { RY_EMIT_XML, RY_EMIT_MEGATRON } RyEmitForm;

/* Reads the value of --emit, unless it is NULL. */
gboolean ry_cli_emit_form(const char *text, RyEmitForm *form, GError **error);
void ry_cli_emit(RyCli *cli, const RySetup *setup, RyEmitForm form);

GOptionEntry ry_cli_what_if_entry(gboolean *is_asked);

/* As JSON or CSV, once any `gains` of --what-if are in `document`. `run` may be NULL. */
void ry_cli_print_run(RyCli *cli, JsonObject *document, const RyRun *run, const GPtrArray *gains);
