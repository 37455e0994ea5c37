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

// By mailbox, an actor on each host: SimGrid keeps all of `start`'s transfers in one list, and
// walks it as each one ends.
void exchange(const RyTraffic &traffic, guint host, double *ends_s)
{
    const auto mailbox = [](guint owner) { return sg::Mailbox::by_name(std::to_string(owner)); };
    std::vector<std::pair<guint, sg::CommPtr>> sends;
    std::vector<sg::CommPtr> receives;
    static RyTrafficFlow *unread;
    for (guint i = 0; i < traffic.flow_count; i++) {
        RyTrafficFlow &flow = traffic.flows[i];
        if (flow.from == host)
            sends.emplace_back(
                i, mailbox(flow.to)->put_async(&flow, static_cast<uint64_t>(flow.bytes)));
        if (flow.to == host)
            receives.push_back(mailbox(host)->get_async(&unread));
    }
    for (const auto &[flow, send] : sends)
        ends_s[flow] = send->wait()->get_finish_time();
    for (const sg::CommPtr &receive : receives)
        receive->wait();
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
    for (guint i = 0; traffic->steps == 1 && i < traffic->hosts; i++)
        sg::Actor::create("host", hosts[i], [&, i] { exchange(*traffic, i, ends_s); });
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
