#include "formats/kineto/names.h"

#include <string.h>

static gboolean has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts != NULL;
}

RyKernelClass ry_kineto_kernel_class(const char *name)
{
    /* FlashAttention, cuDNN's and xFormers' fused kernels, and the softmax of an unfused one. */
    static const char *const ATTENTION[] = {"flash",     "fmha",           "sdpa", "attn",
                                            "attention", "masked_softmax", NULL};
    /* cuBLAS, cuBLASLt, CUTLASS, DeepGEMM and rocBLAS. */
    static const char *const GEMM[] = {"gemm", "nvjet", "cutlass", "xmma", "cijk_", NULL};
    /* Fused updates and norms, which PyTorch, Apex and Transformer Engine all apply this way. */
    static const char *const OPTIMIZER[] = {"multi_tensor_apply", "adam", NULL};
    /* Transformer Engine's overlap, HybridEP and PyTorch's symmetric memory. */
    static const char *const EXCHANGE[] = {"userbuffers_",
                                           "hybrid_ep::dispatch_kernel",
                                           "hybrid_ep::combine_kernel",
                                           "hybrid_ep::device_sync_kernel",
                                           "multimem_all_",
                                           "_shot_all_reduce_kernel",
                                           NULL};
    name += g_str_has_prefix(name, "void ") ? strlen("void ") : 0;
    if (g_str_has_prefix(name, "ncclKernel") || g_str_has_prefix(name, "ncclDevKernel") ||
        g_str_has_prefix(name, "ncclSym") || g_str_has_prefix(name, "rccl"))
        return RY_KERNEL_NCCL;
    gboolean is_deepep =
        g_str_has_prefix(name, "dpsk::ep::") || g_str_has_prefix(name, "deep_ep::");
    if ((is_deepep && (strstr(name, "internode") || strstr(name, "intranode"))) ||
        has_any(name, EXCHANGE))
        return RY_KERNEL_EXCHANGE;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return has_any(lower, OPTIMIZER)   ? RY_KERNEL_OPTIMIZER
           : has_any(lower, ATTENTION) ? RY_KERNEL_ATTENTION
           : has_any(lower, GEMM)      ? RY_KERNEL_GEMM
                                       : RY_KERNEL_OTHER;
}

RyOperation ry_kineto_operation(const char *name)
{
    /* Without underscores, and each before any other that it starts with. */
    static const struct {
        const char *start;
        RyOperation operation;
    } NAMES[] = {{"allreducebarrier", RY_BARRIER},
                 {"allreduce", RY_ALL_REDUCE},
                 {"allgather", RY_ALL_GATHER},
                 {"alltoall", RY_ALL_TO_ALL},
                 {"reducescatter", RY_REDUCE_SCATTER},
                 {"reduce", RY_REDUCE},
                 {"broadcast", RY_BROADCAST},
                 {"gather", RY_GATHER},
                 {"scatter", RY_SCATTER},
                 {"send", RY_SEND},
                 {"recv", RY_SEND_BACK},
                 {"barrier", RY_BARRIER},
                 {"wait", RY_OPERATIONS},
                 {"init", RY_OPERATIONS}};
    g_autoptr(GString) bare = g_string_ascii_down(g_string_new(name));
    g_string_replace(bare, "_", "", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (g_str_has_prefix(bare->str, NAMES[i].start))
            return NAMES[i].operation;
    return RY_DELAY;
}

double ry_kineto_type_bytes(const char *name)
{
    /* Each before any other that it starts with. */
    static const struct {
        const char *start;
        double bytes;
    } TYPES[] = {{"float8", 1}, {"float4", 1}, {"float", 4},       {"bfloat16", 2},     {"half", 2},
                 {"double", 8}, {"long", 8},   {"int", 4},         {"short", 2},        {"byte", 1},
                 {"char", 1},   {"bool", 1},   {"signed char", 1}, {"unsigned char", 1}};
    name += g_str_has_prefix(name, "c10::") ? strlen("c10::") : 0;
    for (gsize i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_ascii_strncasecmp(name, TYPES[i].start, strlen(TYPES[i].start)) == 0)
            return TYPES[i].bytes;
    return 0;
}
