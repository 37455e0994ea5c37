/* A group of placed ranks, arranged as collectives need it: by NVLink domain, in rank order. One
 * object is refilled for group after group, so arranging allocates nothing. */
#pragma once

#include "hardware/network.h"
#include "plan/groups.h"
#include "step/router.h"

typedef struct {
    guint first, size; /* in `order` */
    guint head_count;  /* in `heads`, also from `first` on */
} RyDomain;

typedef struct {
    RyNetwork *network;
    const RyRouter *router; /* NULL without experts */
    guint64 identity;       /* stable, for hashing */
    guint size;
    RyEndpoint *members; /* by position in the group; the caller fills these in */
    guint *order;        /* positions, domain by domain */
    RyDomain *domains;
    guint domain_count;
    guint *heads;   /* places within its domain of members that each have a port of their own */
    guint channels; /* rings or trees between domains: the fewest heads that any domain has */
    guint widest, narrowest;            /* the most and the fewest members that any domain has */
    guint *domain_numbers, *port_users; /* scratch, for each domain and port of the network */
} RyCommunicator;

void ry_communicator_init(RyCommunicator *communicator, RyNetwork *network, guint most_members);
void ry_communicator_clear(RyCommunicator *communicator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RyCommunicator, ry_communicator_clear)

/* Call after filling in the first `size` members. */
void ry_communicator_arrange(RyCommunicator *communicator, guint size, guint64 identity);

/* A copy with only the counts that an algorithm's cost depends on. It owns nothing. */
static inline RyCommunicator ry_communicator_shape(const RyCommunicator *group)
{
    return (RyCommunicator){.network = group->network,
                            .size = group->size,
                            .domain_count = group->domain_count,
                            .channels = group->channels,
                            .widest = group->widest,
                            .narrowest = group->narrowest};
}

/* Whether two groups of one size have the same shape. */
static inline gboolean ry_communicators_are_alike(const RyCommunicator *a, const RyCommunicator *b)
{
    return a->domain_count == b->domain_count && a->channels == b->channels &&
           a->widest == b->widest && a->narrowest == b->narrowest;
}

/* The position of the domain's member at `place`, counting round. */
static inline guint ry_domain_member(const RyCommunicator *communicator, const RyDomain *domain,
                                     guint place)
{
    g_assert(domain->size > 0);
    return communicator
        ->order[domain->first + (place < domain->size ? place : place % domain->size)];
}

/* The place of the member through whose port `channel` enters and leaves the domain. */
static inline guint ry_domain_head(const RyCommunicator *communicator, const RyDomain *domain,
                                   guint channel)
{
    return communicator->heads[domain->first + channel];
}
