/* What run shares with check and search. */
#pragma once

#include "api/call.h"

/* The words of --emit, each with the function that run.c calls to write that form. */
#define RY_EMITTERS(X)                       \
    X("xml", emit_xml)                       \
    X("megatron", ry_megatron_flags)         \
    X("megatron-script", ry_megatron_script) \
    X("torchtitan", ry_torchtitan_script)
#define RY_EMIT_WORD(word, write) "|" word
#define RY_EMIT_FORMS (&RY_EMITTERS(RY_EMIT_WORD)[1])

#define RY_WHAT_IF_OPTION                                                                        \
    {                                                                                            \
        "--what-if", RY_OPTION_FLAG, .help = "Improve each resource in turn, and rank the gains" \
    }

/* Adds the scenario to the output, in the form that --emit names. */
gboolean ry_call_emit(RyCall *call, const RySetup *setup, GError **error);

/* The gains (RyWhatIf) that --what-if asks for, or NULL. */
GPtrArray *ry_call_what_if(const RyCall *call, const RyRun *run);

/* As JSON or CSV, once any `gains` are in `document`. `run` may be NULL. */
void ry_call_print_run(RyCall *call, JsonObject *document, const RyRun *run,
                       const GPtrArray *gains);

/* As ry_run_new(), but judges the script that the scenario came from too, and leaves room in the
 * progress for --trials, --what-if and --chakra. */
RyRun *ry_call_first_run(RyCall *call, const RyScenario *scenario, const RyRunOptions *options,
                         GError **error);
