/* The bytes that one edge of a collective may have in flight between two ports. Over a distance its
 * rate is at most that over the round trip.
 *
 * NCCL gives each of its channels a buffer of one window for each peer, so what counts is how many
 * channels an edge stands for. Queue pairs and planes only divide a channel's messages. Without
 * NCCL an edge is one connection on each NIC. */
#pragma once

#include "collective/communicator.h"

/* The window of an edge that is one connection on each NIC of its port. */
double ry_window_of_connection(const RyCommunicator *group);

/* The window of an edge of one of `parts` rings or trees that share a port's channels. */
double ry_window_of_channels(const RyCommunicator *group, guint parts);

/* The window of one of the sends that a member has going to so many `peers` at once. */
double ry_window_of_send(const RyCommunicator *group, guint peers);
