/* Mamba-2 (Dao and Gu, 2024), with Megatron's operators around the chunked scan of mamba_ssm. */
#include "base/nearest.h"
#include "workload/layers/recurrence.h"

#define HEAD_SCALARS 3.0   /* A, D and the step's bias */
#define STATE_PRODUCTS 3.5 /* with each value of the state, as Megatron counts them */

guint64 ry_mamba_projected(const RyModel *model)
{
    const RyMamba *mamba = &model->mamba;
    return 2 * ((guint64)mamba->heads * mamba->head_dim +
                (guint64)mamba->groups * mamba->state_dim) +
           mamba->heads;
}

static void count(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, RyLayerSize *size)
{
    const RyMamba *mamba = &model->mamba;
    double inner = (double)mamba->heads * mamba->head_dim;
    double convolved = inner + 2.0 * mamba->groups * mamba->state_dim;
    double matrices = model->hidden * ((double)ry_mamba_projected(model) + inner);
    size->parameters +=
        matrices + (mamba->conv_kernel + 1) * convolved + HEAD_SCALARS * mamba->heads + inner;
    size->products += matrices + STATE_PRODUCTS * inner * mamba->state_dim;
}

static gboolean check(const RyModel *model, G_GNUC_UNUSED const RyLayer *layer, const RyPlan *plan,
                      GError **error)
{
    const RyMamba *mamba = &model->mamba;
    if (!ry_layer_must_divide(plan, RY_PLAN_TP, plan->tp, "mamba.groups", mamba->groups, error) ||
        !ry_recurrence_check_heads(plan, "mamba.heads", mamba->heads, error))
        return FALSE;
    guint groups = mamba->groups / plan->tp;
    return groups % plan->cp == 0 || plan->cp % groups == 0 ||
           ry_refuse_setting(
               error, plan->settings, RY_PLAN_CP,
               "plan.cp=%u must divide the %u of mamba.groups on a tensor rank or be a "
               "multiple of them; use %s",
               plan->cp, groups, ry_nearest_divisors(plan->cp, groups).text);
}

/* One operator with its convolution. It keeps only its input and its output before the gate. */
static void add_scan(RyBlock *block, double inner, double groups)
{
    const RyMamba *mamba = &block->model->mamba;
    double value = block->model->value_bytes;
    double chunk = mamba->chunk_size;
    double b = groups * mamba->state_dim;
    double states = inner * mamba->state_dim / chunk; /* a token's share of its chunk's */
    double scores = groups * chunk * sizeof(float);
    const RyScanKernel kernels[] = {
        /* The convolution of x, B and C. */
        {0, 2 * value * (inner + 2 * b), TRUE},
        /* What each chunk adds to the state, in fp32. */
        {inner * mamba->state_dim, value * (inner + b) + states * sizeof(float), TRUE},
        /* The states, from chunk to chunk. */
        {0, states * (sizeof(float) + value), TRUE},
        /* C times B within a chunk. */
        {chunk * b, 2 * value * b + scores, TRUE},
        /* The output, from the state and from the chunk's earlier tokens, with and without gate. */
        {inner * (mamba->state_dim + chunk / 2), value * (4 * inner + b + states) + scores, FALSE},
    };
    ry_recurrence_scan(block, "mamba_scan", kernels, G_N_ELEMENTS(kernels));
    ry_block_save(block, ry_block_tokens(block) * inner * value);
    block->working_bytes += ry_block_tokens(block) * 2 * states * sizeof(float);
}

static void write_operators(RyBlock *block, G_GNUC_UNUSED const RyLayer *layer)
{
    const RyMamba *mamba = &block->model->mamba;
    double tokens = ry_block_tokens(block);
    double token_bytes = tokens * block->model->value_bytes;
    double heads = (double)mamba->heads / block->plan->tp;
    double inner = heads * mamba->head_dim;
    double own_groups = (double)mamba->groups / block->plan->tp;
    double b = own_groups * mamba->state_dim;
    /* Megatron keeps this matrix from Muon. */
    ry_recurrence_project_in(block, (double)ry_mamba_projected(block->model) / block->plan->tp,
                             TRUE);

    /* B and C are repeated until each context rank has a group. */
    double groups = MAX(own_groups, block->plan->cp);
    const double z_x_b_c_dt[] = {inner, inner, groups * mamba->state_dim, groups * mamba->state_dim,
                                 heads};
    for (gsize i = 0; i < G_N_ELEMENTS(z_x_b_c_dt); i++) {
        ry_recurrence_trade(block, z_x_b_c_dt[i]);
        ry_block_save(block, token_bytes * z_x_b_c_dt[i]);
    }
    ry_block_weights(block, (mamba->conv_kernel + 1) * (inner + 2 * b) + HEAD_SCALARS * heads,
                     FALSE);
    add_scan(block, inner, groups);
    ry_recurrence_trade(block, inner);

    /* The tensor ranks split this norm, by groups. */
    ry_block_weights(block, inner, FALSE);
    ry_block_elementwise(block, "norm", tokens * inner, 2, 3);
    ry_block_save(block, token_bytes * inner);
    ry_recurrence_project_out(block, inner);
}

const RySublayer RY_MAMBA = {count, check, write_operators, .takes_norm = TRUE};
