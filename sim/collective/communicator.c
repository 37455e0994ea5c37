#include "collective/communicator.h"

#include "base/numbers.h"

void ry_communicator_init(RyCommunicator *communicator, RyNetwork *network, guint most_members)
{
    const RyTopology *topology = network->topology;
    guint domains = ry_network_domain(network, network->nodes * topology->gpus_per_node) + 1;
    *communicator = (RyCommunicator){
        .network = network,
        .members = g_new(RyEndpoint, most_members),
        .order = g_new(guint, most_members),
        .domains = g_new(RyDomain, MIN(most_members, domains)),
        .heads = g_new(guint, most_members),
        .domain_numbers = g_new0(guint, domains),
        .port_users = g_new0(guint, (gsize)network->nodes * topology->ports_per_node),
    };
}

void ry_communicator_clear(RyCommunicator *communicator)
{
    g_free(communicator->members);
    g_free(communicator->order);
    g_free(communicator->domains);
    g_free(communicator->heads);
    g_free(communicator->domain_numbers);
    g_free(communicator->port_users);
}

/* One more than the number of the member's domain in this group; 0 between groups. */
static inline guint *domain_number(const RyCommunicator *communicator, guint position)
{
    guint gpu = communicator->members[position].gpu;
    return &communicator->domain_numbers[ry_network_domain(communicator->network, gpu)];
}

static void sort_by_domain(RyCommunicator *communicator)
{
    communicator->domain_count = 0;
    for (guint i = 0; i < communicator->size; i++) {
        guint *number = domain_number(communicator, i);
        if (*number == 0) {
            communicator->domains[communicator->domain_count] = (RyDomain){0};
            *number = ++communicator->domain_count;
        }
        communicator->domains[*number - 1].size++;
    }
    for (guint d = 0, first = 0; d < communicator->domain_count; d++) {
        communicator->domains[d].first = first;
        first += communicator->domains[d].size;
        communicator->domains[d].size = 0;
    }
    for (guint i = 0; i < communicator->size; i++) {
        RyDomain *domain = &communicator->domains[*domain_number(communicator, i) - 1];
        communicator->order[domain->first + domain->size++] = i;
    }
    for (guint d = 0; d < communicator->domain_count; d++)
        *domain_number(communicator, communicator->order[communicator->domains[d].first]) = 0;
}

static inline guint port_at(const RyCommunicator *communicator, const RyDomain *domain, guint place)
{
    return communicator->members[communicator->order[domain->first + place]].port;
}

/* Heads are kept in the order of their ports, so that a channel stays on one rail. */
static void find_heads(RyCommunicator *communicator, RyDomain *domain)
{
    guint *heads = communicator->heads + domain->first;
    for (guint place = 0; place < domain->size; place++) {
        guint port = port_at(communicator, domain, place);
        if (communicator->port_users[port]++ > 0 ||
            !ry_network_port_works(communicator->network, port))
            continue;
        guint at = domain->head_count++;
        for (; at > 0 && port_at(communicator, domain, heads[at - 1]) > port; at--)
            heads[at] = heads[at - 1];
        heads[at] = place;
    }
    for (guint place = 0; place < domain->size; place++)
        communicator->port_users[port_at(communicator, domain, place)] = 0;
    if (domain->head_count == 0) /* routing will borrow another port of the node */
        heads[domain->head_count++] = 0;
}

void ry_communicator_arrange(RyCommunicator *communicator, guint size, guint64 identity)
{
    communicator->size = size;
    communicator->identity = identity;
    sort_by_domain(communicator);
    communicator->channels = communicator->narrowest = RY_NONE;
    communicator->widest = 0;
    for (guint d = 0; d < communicator->domain_count; d++) {
        RyDomain *domain = &communicator->domains[d];
        find_heads(communicator, domain);
        communicator->channels = MIN(communicator->channels, domain->head_count);
        communicator->widest = MAX(communicator->widest, domain->size);
        communicator->narrowest = MIN(communicator->narrowest, domain->size);
    }
}
