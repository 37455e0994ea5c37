#include "formats/launch/allocation.h"

#include <string.h>

#include "formats/launch/arguments.h"
#include "formats/shell/shell.h"

/* Of the entries in a value's first word that hold `kind`, the sum of the numbers that end them. So
 * "gpu:" finds 8 in gpu:a100:8,nvme:100. 0 for none. */
static guint count_in(GHashTable *arguments, const char *names, const char *kind)
{
    const RyArgument *argument = ry_arguments_find(arguments, names);
    g_autofree char *word =
        argument ? g_strndup(argument->value, strcspn(argument->value, " ")) : g_strdup("");
    g_auto(GStrv) entries = g_strsplit(word, ",", -1);
    guint64 sum = 0;
    for (char **entry = entries; *entry; entry++) {
        const char *colon = strrchr(*entry, ':');
        guint64 number = 0;
        g_ascii_string_to_unsigned(colon ? colon + 1 : *entry, 10, 0, G_MAXUINT32, &number, NULL);
        sum += strstr(*entry, kind) ? number : 0;
    }
    return (guint)MIN(sum, G_MAXUINT32);
}

/* As in 8, 2:4 and a100:8. */
static guint number_in(GHashTable *arguments, const char *names)
{
    return count_in(arguments, names, "");
}

/* By the options of sbatch or srun; 0 if they do not say. Where they ask for no GPUs, each task is
 * taken to have one, but a node's only task may be a launcher that starts any number. */
static guint gpus_per_node(GHashTable *options)
{
    guint nodes = number_in(options, "nodes|N");
    guint tasks = number_in(options, "ntasks-per-node");
    guint shared_tasks = nodes ? number_in(options, "ntasks|n") / nodes : 0;
    const guint64 counts[] = {
        number_in(options, "gpus-per-node"),
        count_in(options, "gres", "gpu:"),
        (guint64)number_in(options, "gpus-per-task") * (tasks ? tasks : shared_tasks),
        nodes ? number_in(options, "gpus|G") / nodes : 0,
        tasks == 1 ? 0 : tasks,
    };
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i] > 0)
            return (guint)MIN(counts[i], G_MAXUINT32);
    return 0;
}

static void define(GHashTable *variables, const char *name, guint number)
{
    if (number > 0)
        g_hash_table_insert(variables, g_strdup(name), g_strdup_printf("%u", number));
}

void ry_allocation_define(GHashTable *variables, GHashTable *slurm, gboolean is_job)
{
    guint nodes = number_in(slurm, "nodes|N");
    guint on_node = number_in(slurm, "ntasks-per-node");
    guint tasks = number_in(slurm, "ntasks|n");
    tasks = tasks ? tasks : (guint)MIN((guint64)nodes * on_node, G_MAXUINT32);
    /* Scripts ask for the job's number to learn whether Slurm runs them, so any will do. */
    guint job = is_job ? 1 : 0;
    define(variables, "SLURM_JOB_ID", job);
    define(variables, "SLURM_JOBID", job);
    define(variables, "SLURM_NNODES", nodes);
    define(variables, "SLURM_JOB_NUM_NODES", nodes);
    define(variables, "SLURM_NTASKS", tasks);
    define(variables, "SLURM_NPROCS", tasks);
    define(variables, "SLURM_NTASKS_PER_NODE", on_node);
    define(variables, "SLURM_GPUS_ON_NODE", gpus_per_node(slurm));
    define(variables, "SLURM_GPUS_PER_NODE", gpus_per_node(slurm));
}

/* The GPUs of an allocation that does not say how many each node has. */
static guint64 allocated_gpus(GHashTable *slurm, gboolean has_launcher)
{
    guint gpus = number_in(slurm, "gpus|G");
    guint64 tasks = number_in(slurm, "ntasks|n");
    guint per_task = number_in(slurm, "gpus-per-task");
    if (gpus > 0 || per_task > 0)
        return gpus ? gpus : tasks * per_task;
    return !has_launcher && tasks > number_in(slurm, "nodes|N") ? tasks : 0;
}

/* The launcher's own sizes hold; Slurm's allocation stands in for those that are not known. */
void ry_allocation_add_world(GHashTable *arguments, GHashTable *slurm)
{
    static const char PER_NODE[] = "nproc-per-node|num-gpus";
    static const char NODES[] = "nnodes|num-nodes|nodes|N";
    guint nodes = number_in(arguments, NODES);
    guint per_node = number_in(arguments, PER_NODE);
    gboolean has_launcher = ry_arguments_find(arguments, PER_NODE) != NULL;
    /* With no count of nodes, torchrun takes one, and deepspeed all of those in its hostfile. */
    gboolean is_one_node = has_launcher && !ry_arguments_find(arguments, NODES) &&
                           !ry_arguments_find(arguments, "hostfile|H");
    if (!nodes)
        nodes = is_one_node ? 1 : number_in(slurm, "nodes|N");
    if (!per_node)
        per_node = gpus_per_node(arguments);
    if (!per_node)
        per_node = gpus_per_node(slurm);
    if (!per_node && !has_launcher)
        per_node = number_in(arguments, "ntasks-per-node") || number_in(slurm, "ntasks-per-node");
    guint64 world = has_launcher ? 0 : number_in(arguments, "np|n|ntasks");
    /* A task for each node is a launcher too, whatever its name. */
    if (world == 0 || (world == nodes && per_node > 0))
        world = (guint64)nodes * per_node;
    if (world == 0 && !is_one_node && !ry_arguments_find(arguments, NODES))
        world = allocated_gpus(slurm, has_launcher);
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, world);
    const RyArgument *cause = ry_arguments_find(arguments, nodes ? PER_NODE : NODES);
    if (world > 0)
        ry_arguments_add(arguments, "world-size", text);
    else if (cause && !ry_shell_is_known(cause->value))
        ry_arguments_add(arguments, "world-size", cause->value);
}
