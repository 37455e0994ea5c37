/* What a row of nccl-tests says of its test, through its count and the ratio of its bandwidths. */
#pragma once

#include "formats/nccl/lines.h"
#include "formats/nccl/operations.h"

/* Whether busbw is algbw times the factor of this operation on so many ranks. */
gboolean ry_nccl_row_fits(const RyNcclLine *row, RyOperation operation, guint ranks);

/* The ranks that the row implies for this operation; 0 if it does not tell. */
guint ry_nccl_row_ranks(const RyNcclLine *row, RyOperation operation);

/* `ranks` is 0 if they are not known. */
gboolean ry_nccl_row_could_be(const RyNcclLine *row, RyOperation operation, guint ranks);

/* Whether its bus bandwidth has the factor of one rank, which is 0. */
gboolean ry_nccl_row_ran_alone(const RyNcclLine *row);
