// The constants here are untuned: no comparison with other values is recorded.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <tuple>

#include "graph/identity.hpp"
#include "plan/closure_planner.hpp"
#include "plan/world_search.hpp"

namespace probpath {
namespace {

// Where a few steps lead from the source, whatever the probabilities. Walks drift to busy nodes, which make good hubs.
Vertex wander(const Product& product, Pair pair, std::minstd_rand& random) {
  Vertex at{kForward, end_of(pair, kForward)};
  for (std::uint32_t steps = 1 + random() % (product.states + 2); steps > 0; --steps) {
    Vertex next = at;
    std::uint64_t arcs = 0;
    for (const Move& move : product.leaving[kForward][at.state]) {
      const Adjacency& leaving = product.arcs(move);
      const std::uint32_t degree = move.to != kBackward ? leaving.degree(at.node) : 0;
      if (degree == 0) continue;
      arcs += degree;
      if (random() % arcs < degree) next = {move.to, leaving.heads[leaving.offsets[at.node] + random() % degree]};
    }
    at = next;
  }
  return at;
}

Closure make_closure(const GraphData& graph, const ClosureRoute& route, std::span<const Pair> pairs, Core core) {
  // To try a candidate costs about as much as to search a pair. Near the threshold a few in a hundred are hubs.
  constexpr std::size_t kPairsPerCandidate = 8;
  constexpr std::size_t kFewestCandidates = 8;
  constexpr std::size_t kMostCandidates = 256;
  Closure closure{route.product, core};
  closure.expected_arcs = core == Core::none ? route.costs.arcs : route.costs.arcs_beside_core;
  closure.arcs_without_core = route.costs.arcs;
  closure.near_threshold = route.costs.near_threshold();
  if (core == Core::none || route.costs.giant_share == 0) return closure;
  // The further from the threshold, the smaller the other components are.
  constexpr double kSmallestGiant = 24;
  closure.giant_size = static_cast<std::uint32_t>(
      std::min<double>(WorldSearch::giant_size(graph.node_count()), kSmallestGiant / route.costs.giant_share));
  if (core == Core::shortcut) {
    closure.ends.resize(graph.node_count());
    for (const Pair pair : pairs) closure.ends[end_of(pair, kForward)] = closure.ends[end_of(pair, kBackward)] = 1;
  }
  // Every world tries all the candidates, so one giant gets only as many as leave hardly a world without a hub.
  constexpr double kHubsAmongCandidates = 16;
  const auto enough = route.costs.has_one_giant
                          ? static_cast<std::size_t>(kHubsAmongCandidates / route.costs.giant_share)
                          : kMostCandidates;
  const std::size_t wanted =
      std::clamp(std::min(pairs.size() / kPairsPerCandidate, enough), kFewestCandidates, kMostCandidates);
  std::minstd_rand random;
  for (std::size_t tries = 0; tries < 8 * wanted && closure.candidates.size() < wanted; ++tries) {
    const Vertex vertex = wander(route.product, pairs[random() % pairs.size()], random);
    if (vertex.state < Product::kFirstInner || (core == Core::shortcut && closure.ends[vertex.node] != 0)) continue;
    if (std::ranges::count(closure.candidates, vertex) == 0) closure.candidates.push_back(vertex);
  }
  return closure;
}

// For each node, one node of its component when all the product's edges are there and directions are ignored.
std::vector<std::uint32_t> weak_components(const Topology& topology, const Product& product) {
  std::vector<std::uint32_t> parents(topology.nodes.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::uint32_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  for (const std::uint32_t number : crossed_layers(product.plan)) {
    const Layer& layer = topology.layers[number];
    for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
      const auto [low, high] = std::minmax({root(topology.sources[edge]), root(topology.targets[edge])});
      parents[high] = low;
    }
  }
  for (std::uint32_t& parent : parents) parent = parents[parent];
  return parents;
}

// Makes the groups for a core that is a shortcut. A world has one hub, so a group keeps to one component.
class Grouper {
 public:
  Grouper(const GraphData& graph, const ClosureRoute& route, const Batch& batch)
      : batch_(batch),
        components_(weak_components(*graph.topology, route.product)),
        degrees_(graph.node_count()),
        component_arcs_(graph.node_count()),
        spare_(removable_share(route.costs)) {
    for (const Move& move : route.product.inner_moves(kForward)) {
      for (std::uint32_t node = 0; node < graph.node_count(); ++node)
        degrees_[node] += route.product.arcs(move).degree(node);
    }
    for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
      component_arcs_[components_[node]] += static_cast<float>(degrees_[node]);
      all_arcs_ += degrees_[node];
    }
  }

  // Calls `take(places, is_large)`, which says whether the group's component is worth a sweep.
  template <class Take>
  void split(std::vector<std::uint32_t> places, const Take& take) const {
    constexpr double kLeastShare = 1.0 / 64;
    std::erase_if(places,
                  [&](std::uint32_t place) { return component(place, kForward) != component(place, kBackward); });
    const auto small = std::ranges::partition(places, [&](std::uint32_t place) {
      return component_arcs_[component(place, kForward)] >= kLeastShare * all_arcs_;
    });
    take(std::span(small), false);
    places.erase(small.begin(), small.end());
    std::ranges::sort(places, {}, [&](std::uint32_t place) { return order_of(place); });
    for (std::span<const std::uint32_t> rest = places; !rest.empty();) {
      const std::size_t size = group_size(rest);
      take(rest.first(size), true);
      rest = rest.subspan(size);
    }
  }

 private:
  std::uint32_t end(std::uint32_t place, Side side) const { return end_of(batch_.pairs[place], side); }
  std::uint32_t component(std::uint32_t place, Side side) const { return components_[end(place, side)]; }

  // Sorts pairs by the colours of their ends. There are so many colours that the core survives the loss of any two, so
  // a
  // group can always hold all the pairs with the same two colours.
  std::tuple<std::uint32_t, std::uint64_t, std::uint64_t> order_of(std::uint32_t place) const {
    const auto colours = static_cast<std::uint64_t>(std::ceil(2 / spare_)) + 1;
    const auto [low, high] =
        std::minmax({mix_bits(end(place, kForward)) % colours, mix_bits(end(place, kBackward)) % colours});
    return {component(place, kForward), low, high};
  }

  std::size_t group_size(std::span<const std::uint32_t> places) const {
    const std::uint32_t own = component(places[0], kForward);
    const double room = spare_ * component_arcs_[own];
    std::vector<bool> taken(degrees_.size());
    double arcs = 0;
    std::size_t size = 0;
    for (; size < places.size() && arcs <= room && component(places[size], kForward) == own; ++size) {
      for (const Side side : kSides) {
        const std::uint32_t node = end(places[size], side);
        // One very busy end, which many pairs may share, must not fill the group.
        if (!taken[node]) arcs += std::min<double>(degrees_[node], room / 8);
        taken[node] = true;
      }
    }
    return size;
  }

  const Batch& batch_;
  std::vector<std::uint32_t> components_;
  std::vector<std::uint32_t> degrees_;
  std::vector<float> component_arcs_;
  double all_arcs_ = 0;
  double spare_;
};

}  // namespace

Closure whole_closure(const GraphData& graph, const ClosureRoute& route, const Batch& batch) {
  const Core core = route.walks_prove && batch.hidden_edges.empty() ? Core::complete : Core::shortcut;
  return make_closure(graph, route, batch.pairs, route.finds_core ? core : Core::none);
}

void for_each_group(const GraphData& graph, const ClosureRoute& route, const Batch& batch,
                    const std::function<void(std::span<const std::uint32_t>, const Closure&)>& answer) {
  const auto take = [&](std::span<const std::uint32_t> places, Core core) {
    std::vector<Pair> pairs;
    for (const std::uint32_t place : places) pairs.push_back(batch.pairs[place]);
    if (!pairs.empty()) answer(places, make_closure(graph, route, pairs, core));
  };
  const bool has_hubs = route.finds_core && route.costs.giant_share != 0;
  std::vector<std::uint32_t> plain;
  std::vector<std::uint32_t> guarded;
  for (std::uint32_t place = 0; place < batch.pairs.size(); ++place) {
    const Pair pair = batch.pairs[place];
    const bool proves = (route.walks_prove && batch.hidden(place).empty()) ||
                        (pair.source == pair.target && (route.product.empty_word || route.product.plan.simple));
    (proves || !has_hubs ? plain : guarded).push_back(place);
  }
  // A few pairs of either kind do not repay a sweep of their own.
  const auto if_it_pays = [&](Core core, std::size_t pairs) {
    const double share = static_cast<double>(pairs) / static_cast<double>(batch.pairs.size());
    return route.finds_core && share * route.costs.seconds >= route.costs.seconds_to_find_core ? core : Core::none;
  };
  take(plain, if_it_pays(Core::complete, plain.size()));
  if (guarded.empty()) return;
  Grouper(graph, route, batch).split(std::move(guarded), [&](std::span<const std::uint32_t> places, bool is_large) {
    take(places, is_large ? if_it_pays(Core::shortcut, places.size()) : Core::none);
  });
}

}  // namespace probpath
