/* How many GPUs a launcher starts, or Slurm allocates. `slurm` holds sbatch's options, and
 * `arguments` the command's, as in arguments.h. */
#pragma once

#include <glib.h>

/* Adds the variables that Slurm sets in such a job. A script that only submits the job has no
 * job's number. */
void ry_allocation_define(GHashTable *variables, GHashTable *slurm, gboolean is_job);

/* Adds world-size, unless nothing states it. */
void ry_allocation_add_world(GHashTable *arguments, GHashTable *slurm);
