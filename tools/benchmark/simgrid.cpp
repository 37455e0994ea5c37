// The same traffic on SimGrid, whose programmatic platforms have only a C++ interface.
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u.hpp>

#include <string>
#include <vector>

#include "traffic.h"

namespace sg = simgrid::s4u;

namespace
{

// Joins `point` to the middle of a star by a pair of links.
void attach(sg::NetZone *star, simgrid::kernel::routing::NetPoint *point,
            simgrid::kernel::routing::NetPoint *gateway, const double *capacities)
{
    const sg::Link *up = star->create_link(point->get_name() + "-up", capacities[0])->seal();
    const sg::Link *down = star->create_link(point->get_name() + "-down", capacities[1])->seal();
    star->add_route(point, nullptr, gateway, nullptr, {sg::LinkInRoute(up)}, false);
    star->add_route(nullptr, point, nullptr, gateway, {sg::LinkInRoute(down)}, false);
}

// Stars within a star, so that SimGrid keeps no table of routes.
std::vector<sg::Host *> build_platform(const RyTraffic &traffic)
{
    std::vector<sg::Host *> hosts;
    sg::NetZone *spine = sg::create_star_zone("spine");
    for (guint index = 0; index < ry_traffic_leaves(&traffic); index++) {
        sg::NetZone *leaf = sg::create_star_zone("leaf" + std::to_string(index))->set_parent(spine);
        for (guint i = 0; i < traffic.hosts_per_leaf && hosts.size() < traffic.hosts; i++) {
            sg::Host *host = leaf->create_host("host" + std::to_string(hosts.size()), 1)->seal();
            attach(leaf, host->get_netpoint(), nullptr, traffic.capacities + 2 * hosts.size());
            hosts.push_back(host);
        }
        auto *gateway = leaf->create_router("switch" + std::to_string(index));
        leaf->seal();
        attach(spine, leaf->get_netpoint(), gateway,
               traffic.capacities + 2 * (traffic.hosts + index));
    }
    spine->seal();
    return hosts;
}

sg::CommPtr start(const RyTrafficFlow &flow, const std::vector<sg::Host *> &hosts)
{
    return sg::Comm::sendto_async(hosts[flow.from], hosts[flow.to],
                                  static_cast<uint64_t>(flow.bytes));
}

// SimGrid keeps an actor's transfers, or all of `start`'s, in one list, and walks it as each ends.
// Many actors with a few transfers each spare it that quadratic cost.
constexpr size_t FLOWS_PER_ACTOR = 128;

void transfer(const RyTraffic &traffic, const std::vector<guint> &flows, bool sends, double *ends_s)
{
    static RyTrafficFlow *unread;
    std::vector<sg::CommPtr> transfers;
    for (const guint index : flows) {
        RyTrafficFlow &flow = traffic.flows[index];
        sg::Mailbox *mailbox = sg::Mailbox::by_name(std::to_string(flow.to));
        transfers.push_back(sends ? mailbox->put_async(&flow, static_cast<uint64_t>(flow.bytes))
                                  : mailbox->get_async(&unread));
    }
    for (size_t i = 0; i < flows.size(); i++) {
        transfers[i]->wait();
        if (sends)
            ends_s[flows[i]] = transfers[i]->get_finish_time();
    }
}

void add_actors(const RyTraffic &traffic, const std::vector<sg::Host *> &hosts, bool sends,
                double *ends_s)
{
    std::vector<std::vector<guint>> batches(hosts.size());
    const auto hand_over = [&](guint host) {
        sg::Actor::create("flows", hosts[host], [&traffic, flows = batches[host], sends, ends_s] {
            transfer(traffic, flows, sends, ends_s);
        });
        batches[host].clear();
    };
    for (guint i = 0; i < traffic.flow_count; i++) {
        const guint host = sends ? traffic.flows[i].from : traffic.flows[i].to;
        batches[host].push_back(i);
        if (batches[host].size() == FLOWS_PER_ACTOR)
            hand_over(host);
    }
    for (guint host = 0; host < traffic.hosts; host++)
        hand_over(host);
}

} // namespace

void ry_traffic_run_simgrid(const RyTraffic *traffic, double *ends_s)
{
    // Plain max-min fairness, with none of SimGrid's corrections for TCP.
    std::vector<std::string> words = {"simgrid",
                                      "--log=root.thresh:warning",
                                      "--cfg=network/model:CM02",
                                      "--cfg=network/crosstraffic:0",
                                      "--cfg=network/TCP-gamma:0",
                                      "--cfg=surf/precision:1e-12",
                                      "--cfg=maxmin/precision:1e-9"};
    std::vector<char *> arguments(words.size() + 1);
    for (size_t i = 0; i < words.size(); i++)
        arguments[i] = words[i].data();
    int count = static_cast<int>(words.size());
    const sg::Engine engine(&count, arguments.data());
    const std::vector<sg::Host *> hosts = build_platform(*traffic);

    std::vector<sg::SemaphorePtr> may_send;
    if (traffic->steps == 1) {
        add_actors(*traffic, hosts, true, ends_s);
        add_actors(*traffic, hosts, false, ends_s);
    }
    for (guint i = 0; traffic->steps > 1 && i < traffic->flow_count; i++) {
        may_send.push_back(sg::Semaphore::create(1));
        sg::Actor::create("flow", hosts[0], [&, i] {
            for (guint step = 0; step < traffic->steps; step++) {
                may_send[i]->acquire();
                start(traffic->flows[i], hosts)->wait();
                may_send[(i + 1) % traffic->flow_count]->release();
            }
            ends_s[i] = sg::Engine::get_clock();
        });
    }
    engine.run();
}
