#include "workload/recompute.h"

typedef struct {
    guint first, end; /* forward actions */
    double repeated;  /* share of its kernels */
    gboolean sends;   /* again, but for reduce-scatters whose results are kept */
    double bytes;     /* of its results */
} Kept;

guint ry_recompute_modules(const RyPlan *plan, const RyStack *stack)
{
    if (plan->recompute != RY_RECOMPUTE_SELECTIVE)
        return plan->recompute == RY_RECOMPUTE_MODULES ? plan->recompute_modules : 0;
    /* Fused attention keeps too little for repeating it to be worth while. */
    return stack->fuses_attention && stack->selective == RY_SELECTIVE_ACTIVATIONS
               ? 1U << RY_MODULE_LAYERNORM | 1U << RY_MODULE_MOE_ACT
               : 1U << RY_MODULE_CORE_ATTN;
}

void ry_recompute_begin(RyBlock *block, gboolean is_full)
{
    gboolean is_per_op = block->plan->recompute == RY_RECOMPUTE_PER_OP;
    RyRecomputation recomputation = {ry_recompute_modules(block->plan, block->stack),
                                     is_full || is_per_op, .is_per_op = is_per_op};
    if (is_per_op)
        recomputation.kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    if (recomputation.modules || recomputation.is_whole)
        block->recomputation = g_memdup2(&recomputation, sizeof recomputation);
}

static const Kept *kept_at(const RyRecomputation *recomputation, guint action)
{
    for (guint i = 0; recomputation->kept && i < recomputation->kept->len; i++) {
        const Kept *kept = &g_array_index(recomputation->kept, Kept, i);
        if (kept->first <= action && action < kept->end)
            return kept;
    }
    return NULL;
}

/* Adds the forward actions from `first` up to `end` to the start of the backward pass. What an
 * inner module has already repeated there stays, as it does with nested checkpoints. */
static void repeat(RyBlock *block, guint first, guint end)
{
    gboolean sends = TRUE; /* the last post was repeated, and so is its wait */
    ry_block_begin_operator(block, block->name);
    for (guint i = first; i < end; i++) {
        const RyAction *action = &block->forward.actions[i];
        const Kept *kept = kept_at(block->recomputation, i);
        if (action->kind == RY_DO_POST)
            sends = !kept || (kept->sends && !(block->stack->keeps_collectives &&
                                               action->message.operation == RY_REDUCE_SCATTER));
        gboolean is_transfer = action->kind == RY_DO_POST || action->kind == RY_DO_WAIT;
        if (action->kind >= RY_MARK_WEIGHTS_NEEDED ||
            (is_transfer ? !sends : kept && kept->repeated == 0))
            continue;
        RyAction *again = ry_script_copy(&block->backward, action);
        if (again->kind != RY_DO_KERNEL || again->account != RY_TIME_COMPUTE)
            continue;
        again->account = RY_TIME_RECOMPUTE;
        if (kept) {
            again->kernel = ry_kernel_times(action->kernel, kept->repeated);
            again->kernel.name = action->kernel.name;
            again->kernel.launch_s = action->kernel.launch_s * kept->repeated;
        }
    }
}

static void drop_since(RyBlock *block, RyBookmark start, const double *kept_bytes)
{
    for (RyPart part = 0; part < RY_PARTS; part++) {
        double dropped = block->saved[part] - start.saved[part] - kept_bytes[part];
        block->saved[part] -= dropped;
        block->working_bytes += MAX(dropped, 0) * (part == RY_EXPERTS ? block->expert_room : 1);
    }
}

/* A compiler drops the results that no backward pass reads, whatever the policy says. */
static void forget_kept_from(RyRecomputation *recomputation, guint action)
{
    for (guint i = 0; recomputation->kept && i < recomputation->kept->len; i++) {
        const Kept *kept = &g_array_index(recomputation->kept, Kept, i);
        if (kept->first >= action)
            recomputation->kept_bytes[RY_DENSE] -= kept->bytes;
    }
}

void ry_recompute_end(RyBlock *block)
{
    RyRecomputation *recomputation = block->recomputation;
    if (recomputation && recomputation->is_whole) {
        guint made = recomputation->last_input_made;
        gboolean is_compiled = block->stack->compiles_elementwise;
        gboolean stops_early = made > 0 && (is_compiled || block->stack->recompute_stops_early);
        repeat(block, 0, stops_early ? made : block->forward.count);
        if (made > 0 && is_compiled)
            forget_kept_from(recomputation, made);
        recomputation->kept_bytes[RY_DENSE] += ry_block_own_stream_bytes(block);
        drop_since(block, (RyBookmark){0}, recomputation->kept_bytes);
        g_clear_pointer(&recomputation->kept, g_array_unref);
    }
    g_clear_pointer(&block->recomputation, g_free);
}

RyBookmark ry_recompute_bookmark(const RyBlock *block)
{
    return (RyBookmark){block->forward.count, {block->saved[RY_DENSE], block->saved[RY_EXPERTS]}};
}

void ry_recompute_since(RyBlock *block, RyBookmark start, double input_bytes)
{
    repeat(block, start.action, block->forward.count);
    drop_since(block, start, (double[RY_PARTS]){input_bytes});
}

void ry_recompute_output(RyBlock *block, RyModule module)
{
    if (!ry_recomputes(block, module))
        return;
    repeat(block, block->forward.count - 1, block->forward.count);
    block->recomputation->drops_input = TRUE;
}

void ry_recompute_before_last_gemm(RyBlock *block, gboolean is_routed)
{
    if (block->recomputation)
        block->recomputation->last_input_made = is_routed ? 0 : block->forward.count;
}

/* Whether the linear layer being written is a dense MLP's second: only the mark for its weights has
 * come since the activation. Shared experts put one between a norm and the router that keeps it. */
static gboolean follows_activation(const RyBlock *block)
{
    guint made = block->recomputation->last_input_made;
    return made > 0 && block->forward.count == made + 1;
}

void ry_recompute_save_input(RyBlock *block, double bytes)
{
    if (block->recomputation && block->recomputation->drops_input && !follows_activation(block)) {
        block->recomputation->drops_input = FALSE;
        block->working_bytes +=
            bytes * (block->forward.part == RY_EXPERTS ? block->expert_room : 1);
    } else {
        ry_block_save(block, bytes);
    }
}

static void add_kept(RyBlock *block, Kept kept)
{
    g_array_append_val(block->recomputation->kept, kept);
    block->recomputation->kept_bytes[block->forward.part] += kept.bytes;
}

void ry_recompute_offer_gemms(RyBlock *block, guint first, guint gemms, double result_bytes)
{
    RyRecomputation *recomputation = block->recomputation;
    if (!recomputation || !recomputation->is_per_op)
        return;
    guint kept = 0;
    for (guint i = 0; i < gemms; i++)
        kept += recomputation->gemms++ % 2 == 0;
    double share = (double)kept / gemms;
    /* A result that is scattered over the tensor ranks is kept as that collective's, or else
     * whole as the GEMM's. */
    gboolean is_scattered = FALSE;
    for (guint i = first; i < block->forward.count; i++)
        is_scattered |= block->forward.actions[i].kind == RY_DO_POST &&
                        block->forward.actions[i].message.operation == RY_REDUCE_SCATTER;
    double copies = !is_scattered                     ? share
                    : block->stack->keeps_collectives ? 1
                                                      : share * block->plan->tp;
    add_kept(block, (Kept){first, block->forward.count, 1 - share, TRUE, result_bytes * copies});
}

void ry_recompute_keep(RyBlock *block, guint first, double result_bytes)
{
    if (block->recomputation && block->recomputation->is_per_op && first < block->forward.count)
        add_kept(block, (Kept){first, block->forward.count, 0, FALSE, result_bytes});
}
