/* How many GPUs a launcher starts, or Slurm allocates. `slurm` holds sbatch's options, and
 * `arguments` the command's, as in arguments.h. */
#pragma once

#include <glib.h>

/* Adds the variables that Slurm sets in such a job. */
void ry_allocation_define(GHashTable *variables, GHashTable *slurm);

/* Puts mpirun's options in srun's words. Its -N is the processes on each node. */
void ry_allocation_read_mpirun(GHashTable *arguments);

/* Adds world-size, unless nothing states it. */
void ry_allocation_add_world(GHashTable *arguments, GHashTable *slurm);
