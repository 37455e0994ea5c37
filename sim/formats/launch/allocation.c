#include "formats/launch/allocation.h"

#include <string.h>

#include "formats/launch/arguments.h"
#include "formats/shell/shell.h"

/* The number that ends a value's first word, as in 8, 2:4 and gpu:a100:8; 0 for none. */
static guint number_in(GHashTable *arguments, const char *names)
{
    const RyArgument *argument = ry_arguments_find(arguments, names);
    g_autofree char *word =
        argument ? g_strndup(argument->value, strcspn(argument->value, " ")) : g_strdup("");
    const char *colon = strrchr(word, ':');
    guint64 number = 0;
    g_ascii_string_to_unsigned(colon ? colon + 1 : word, 10, 0, G_MAXUINT32, &number, NULL);
    return (guint)number;
}

static guint gpus_per_node(GHashTable *slurm)
{
    guint gpus = number_in(slurm, "gpus-per-node|gres");
    return gpus ? gpus : number_in(slurm, "ntasks-per-node");
}

static void define(GHashTable *variables, const char *name, guint number)
{
    if (number > 0)
        g_hash_table_insert(variables, g_strdup(name), g_strdup_printf("%u", number));
}

void ry_allocation_define(GHashTable *variables, GHashTable *slurm)
{
    define(variables, "SLURM_NNODES", number_in(slurm, "nodes|N"));
    define(variables, "SLURM_JOB_NUM_NODES", number_in(slurm, "nodes|N"));
    define(variables, "SLURM_NTASKS", number_in(slurm, "ntasks|n"));
    define(variables, "SLURM_GPUS_ON_NODE", gpus_per_node(slurm));
    define(variables, "SLURM_GPUS_PER_NODE", gpus_per_node(slurm));
}

/* The launcher's own sizes hold; Slurm's allocation stands in for those that are not known. */
void ry_allocation_add_world(GHashTable *arguments, GHashTable *slurm)
{
    static const char PER_NODE[] = "nproc-per-node|num-gpus";
    static const char NODES[] = "nnodes|num-nodes|nodes|N";
    guint nodes = number_in(arguments, NODES);
    guint per_node = number_in(arguments, PER_NODE);
    if (!nodes)
        nodes = ry_arguments_find(arguments, PER_NODE) && !ry_arguments_find(arguments, NODES)
                    ? 1
                    : number_in(slurm, "nodes|N");
    if (!per_node)
        per_node = gpus_per_node(arguments) ? gpus_per_node(arguments) : gpus_per_node(slurm);
    guint64 world =
        ry_arguments_find(arguments, PER_NODE) ? 0 : number_in(arguments, "np|n|ntasks");
    world = world ? world : (guint64)nodes * per_node;
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, world);
    const RyArgument *cause = ry_arguments_find(arguments, nodes ? PER_NODE : NODES);
    if (world > 0)
        ry_arguments_add(arguments, "world-size", text);
    else if (cause && !ry_shell_is_known(cause->value))
        ry_arguments_add(arguments, "world-size", cause->value);
}
