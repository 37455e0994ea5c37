/* What recurrent layers share. They scan a sequence in chunks, carrying a state for each head from
 * one to the next, so a token costs the same however long the sequence is. */
#pragma once

#include "workload/layers/layer.h"

/* One kernel of a scan's forward pass, for each token of this rank. Its gradients take twice its
 * products and bytes. */
typedef struct {
    double products, bytes;
    gboolean is_repeated; /* in the backward pass, since its result is not kept */
} RyScanKernel;

void ry_recurrence_scan(RyBlock *block, const char *name, const RyScanKernel *kernels, gsize count);

/* A scan needs the whole sequence, so whatever plan.cp-exchange says, context ranks trade their
 * parts of it for parts of the heads, or trade back. This is one all-to-all, of `width` values of
 * each token. */
void ry_recurrence_trade(RyBlock *block, double width);

/* The linear layers before and after the scan; `width` is on its side, on this tensor rank. */
void ry_recurrence_project_in(RyBlock *block, double width, gboolean keeps_adam);
void ry_recurrence_project_out(RyBlock *block, double width);

/* Refuses unless tensor and context parallelism together split the heads that `what` counts. */
gboolean ry_recurrence_check_heads(const RyPlan *plan, const char *what, guint heads,
                                   GError **error);

/* Outputs of each kind's input projection, on all the tensor ranks. */
guint64 ry_mamba_projected(const RyModel *model);
guint64 ry_delta_net_projected(const RyModel *model);
