/* The words that reading and writing Chakra traces share. */
#pragma once

#include <glib.h>

#include "step/message.h"

/* The pg_name of the group of all ranks. */
#define RY_CHAKRA_WORLD "0"

/* ASTRA-sim aborts at the end of a trace that has a host operator or a memory node. An export
 * writes those as other nodes, and this attribute says which they are. */
#define RY_CHAKRA_STANDS_FOR "stands_for"
#define RY_CHAKRA_FOR_HOST "host"
#define RY_CHAKRA_FOR_BARRIER "barrier"
#define RY_CHAKRA_FOR_LOAD "load"
#define RY_CHAKRA_FOR_STORE "store"

/* The comm_type. An operation that Chakra lacks is an all-to-all. */
int ry_chakra_collective_of(RyOperation operation);

/* RY_OPERATIONS for a comm_type that is not known. */
RyOperation ry_chakra_operation_of(double type);

/* A message counts the whole buffer and Chakra what a rank puts in: this many times less. */
guint ry_chakra_inputs_in_buffer(RyOperation operation, guint members);
