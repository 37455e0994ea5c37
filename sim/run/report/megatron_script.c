/* The whole launch script. What is the same for every job is in launch.sh. */
#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "formats/remarks.h"
#include "framework/megatron_script.h"
#include "run/report/launch_comments.h"
#include "run/report/megatron.h"
#include "scenario/bundle.h"

enum { SIZES_ON_A_LINE = 32 };

static void append_packages(const RyJob *job, GString *out)
{
    const RyModel *model = &job->model;
    gboolean is_linear = ry_model_has(model, RY_WITH_DELTA_NET);
    gboolean is_sparse = ry_model_has(model, RY_WITH_SPARSE_ATTENTION);
    RyDispatcher dispatcher = model->moe.experts > 0 ? job->plan.dispatcher : RY_DISPATCH_ALLTOALL;
    const struct {
        const char *name;
        gboolean is_needed;
    } packages[] = {{"Transformer Engine", TRUE},
                    {"Apex", job->platform.stack.fuses_accumulation},
                    {"emerging-optimizers", model->optimizer == &RY_MUON},
                    {"mamba-ssm", ry_model_has(model, RY_WITH_MAMBA)},
                    {"causal-conv1d", ry_model_has(model, RY_WITH_MAMBA)},
                    {"flash-linear-attention", is_linear},
                    {"tilelang", is_linear || is_sparse},
                    {"fast-hadamard-transform", is_sparse},
                    {"DeepEP", dispatcher == RY_DISPATCH_DEEPEP},
                    {"DeepEP's hybrid-ep branch", dispatcher == RY_DISPATCH_HYBRIDEP}};
    const char *names[G_N_ELEMENTS(packages) + 1] = {0};
    for (gsize i = 0, count = 0; i < G_N_ELEMENTS(packages); i++)
        if (packages[i].is_needed)
            names[count++] = packages[i].name;
    g_autofree char *list = ry_names_join(names, "and");
    ry_launch_comment(out, "It needs %s.", list);
}

static void append_heading(const RyJob *job, const RyMegatronJob *emitted, const RyJobNodes *nodes,
                           GString *out)
{
    const RyPlacementRequest *request = &job->placement->request;
    g_string_append(out, "#!/bin/bash\n");
    ry_launch_comment(out, "Trains %s on %u x %s with Megatron Core.", job->model.name,
                      job->plan.gpus, job->topology->gpu.name);
    g_string_append(out, "# Run it in Megatron-LM's folder, once on each node.\n");
    append_packages(job, out);
    ry_launch_comment(out, "'railyard run' reads it back, given the cluster again (topology %s).",
                      job->topology->name);
    ry_launch_warnings(job, emitted->caveats, out);
    if (!nodes->is_as_torchrun)
        g_string_append(out, "# torchrun starts consecutive ranks on a node's first GPUs, which is "
                             "not where they were simulated.\n");
    else if (request->policy != RY_POLICY_PACKED || request->nodes || request->islands ||
             request->rank_map)
        g_string_append(out, "# Number the nodes in the order that 'railyard ranks' lists them; "
                             "'railyard check' says what to ask Slurm for.\n");
    for (guint i = 0; i < emitted->remarks->len; i++)
        g_string_append_printf(out, "%s\n", (char *)emitted->remarks->pdata[i]);
}

static void append_launcher(const RyJobNodes *nodes, GString *out)
{
    const GArray *sizes = nodes->sizes;
    g_string_append_printf(out, "NODES=%u\n", sizes->len);
    g_string_append(
        out,
        sizes->len == 1
            ? "NODE_RANK=0\nMASTER_ADDR=localhost\n"
            : "NODE_RANK=${NODE_RANK:-${SLURM_PROCID:-${SLURM_NODEID:?set NODE_RANK, from 0}}}\n"
              "MASTER_ADDR=${MASTER_ADDR:?set it to the name of node 0}\n");
    if (nodes->is_even) {
        g_string_append_printf(out, "GPUS_PER_NODE=%u\n", g_array_index(sizes, guint, 0));
        return;
    }
    g_string_append(out, "NODE_SIZES=(");
    for (guint i = 0; i < sizes->len; i++)
        g_string_append_printf(out, "%s%u", i % SIZES_ON_A_LINE ? " " : "\n    ",
                               g_array_index(sizes, guint, i));
    g_string_append(out, "\n)\nGPUS_PER_NODE=${NODE_SIZES[$NODE_RANK]}\n");
}

static void append_array(const char *name, const GPtrArray *flags, GString *out)
{
    g_string_append_printf(out, "\n%s=(\n", name);
    for (guint i = 0; i < flags->len; i++)
        g_string_append_printf(out, "    %s\n", (char *)flags->pdata[i]);
    g_string_append(out, ")\n");
}

/* A part of the script, without the comments before its first empty line. */
static const char *part(const char *path)
{
    return strstr(ry_bundle_file(path), "\n\n") + 1;
}

static void append_mends(const GPtrArray *mends, GString *out)
{
    g_string_append(out, "\n# A copy of the program is run, with these mends.\nMENDS=()\n");
    for (guint i = 0; i < mends->len; i++) {
        const RyProgramMend *mend = mends->pdata[i];
        ry_launch_comment(out, "%s.", mend->flaw);
        g_string_append_printf(out, "MENDS+=(-e 's/%s/%s/')\n", mend->wrong, mend->right);
    }
}

static void append_end(const RyJob *job, const RyMegatronJob *emitted, GString *out)
{
    g_autoptr(GString) end = g_string_new(part("sim/run/report/launch.sh"));
    if (emitted->mends->len > 0) {
        append_mends(emitted->mends, out);
        g_string_replace(end, "pretrain_gpt.py", "\"$FOLDER/pretrain_gpt.py\"", 1);
        g_string_prepend(end, part("sim/run/report/mend_program.sh"));
    }
    if (ry_model_is_hybrid(&job->model))
        g_string_replace(end, "pretrain_gpt.py", "pretrain_hybrid.py", 0);
    g_string_append(out, end->str);
}

gboolean ry_megatron_script(const RySetup *setup, GString *out, GError **error)
{
    const RyJob *job = setup->jobs;
    if (setup->job_count > 1)
        return ry_refuse(error,
                         "a script launches one job, and the scenario has %u; give one of them, or "
                         "use --emit megatron for the flags of each",
                         setup->job_count);
    if (job->model.layers == 0)
        return ry_refuse(error, "a script needs a model, and timed stages have none; use --emit "
                                "megatron for the plan's flags");
    g_auto(RyMegatronJob) emitted = ry_megatron_job(job);
    g_auto(RyJobNodes) nodes = ry_placement_nodes(job->placement, job->topology);
    if (job->model.is_named)
        g_ptr_array_add(emitted.remarks, ry_remark_of_text(RY_MODEL_NAME, job->model.name));
    if (!nodes.is_even)
        g_ptr_array_add(emitted.remarks, ry_remark_new(job->settings, RY_PLAN_GPUS));
    append_heading(job, &emitted, &nodes, out);
    g_string_append(out, "set -euo pipefail\n\n");
    for (guint i = 0; i < emitted.environment->len; i++)
        g_string_append_printf(out, "export %s\n", (char *)emitted.environment->pdata[i]);
    append_launcher(&nodes, out);
    append_array("MODEL_ARGS", emitted.model, out);
    append_array("PLAN_ARGS", emitted.plan, out);
    g_string_append_printf(out, "\nMOCK_ARGS=(--mock-data --tokenizer-type NullTokenizer%s)\n",
                           job->model.moe.experts > 0 ? " --moe-router-force-load-balancing" : "");
    append_end(job, &emitted, out);
    return TRUE;
}
