/* A job as Megatron Core's flags, or as a script that launches it. Whatever the job's profile, its
 * plan is judged by Megatron Core's rules. */
#pragma once

#include "formats/megatron/emit.h"
#include "run/setup.h"

/* For a job that is placed and has its work. The caveats start with any refusals. */
RyMegatronJob ry_megatron_job(const RyJob *job);

/* Adds that job's plan to `flags`, and its caveats and environment to `caveats`. */
void ry_megatron_translate(const RyJob *job, GPtrArray *flags, GPtrArray *caveats);

/* For a shell script: comments, then a flag on each line; for each job in turn. */
gboolean ry_megatron_flags(const RySetup *setup, GString *out, GError **error);

/* A whole bash script. It refuses several jobs, and timed stages. */
gboolean ry_megatron_script(const RySetup *setup, GString *out, GError **error);
