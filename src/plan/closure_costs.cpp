// Estimates what a closure costs. The seconds are those of one core, between a Zen 3's and a Zen 5's. They are fitted
// to the closure workloads of `probpath bench`, and to its `flat` graph with probabilities from 0.11 to 0.3.
#include <algorithm>
#include <cmath>

#include "graph/identity.hpp"
#include "plan/closure_planner.hpp"
#include "plan/cost_model.hpp"
#include "plan/world_search.hpp"

namespace probpath {
namespace {

constexpr std::size_t kMostTrials = 512;
constexpr std::size_t kFewestTrials = 16;

constexpr double kPairSeconds = 1e-6;        // To start a search in rows.
constexpr double kSlicedPairSeconds = 8e-6;  // The same in all the slices of a block.
constexpr double kSlicedArcSeconds = 2e-8;   // To scan an arc in one slice.
constexpr double kTabledEdgeSeconds = 1e-7;  // To draw an edge's masks for narrow slices.
constexpr double kSweptEdgeSeconds = 1e-6;   // To sweep an edge in a block, far above the threshold.
constexpr double kHubSeconds = 2e-3;         // For each vertex that a block's hubs must reach.
constexpr double kMostGiants = 8;
constexpr double kMostSlowdown = 12;
constexpr double kSweepsOfALargeSearch = 8;  // A search in rows scans a node again whenever more worlds reach it.

// Runs trials until their arcs are many, or a fair part of what the job itself may take. Returns their number.
template <class Record>
double run_trials(const GraphData& graph, std::span<const Pair> pairs, WorldSearch& search, bool stops_at_meeting,
                  const Record& record) {
  const std::size_t most_arcs = std::min<std::size_t>(200'000, 2000 * pairs.size());
  std::size_t trials = 0;
  for (std::size_t arcs = 0; trials < kMostTrials && (arcs < most_arcs || trials < kFewestTrials); ++trials) {
    const std::uint64_t world = mix_bits(trials + 1);
    const Pair pair = pairs[world % pairs.size()];
    const auto holds = [&](std::uint32_t edge, std::uint32_t /*head*/) {
      return static_cast<double>(mix_bits(world + edge) >> 11) * 0x1p-53 < graph.probabilities[edge];
    };
    record(search.run({Vertex{kForward, end_of(pair, kForward)}, Vertex{kBackward, end_of(pair, kBackward)}},
                      stops_at_meeting, holds),
           holds);
    arcs += 16 + search.trail(kForward).arcs + search.trail(kBackward).arcs;
  }
  return static_cast<double>(trials);
}

// The share of the trials in which both ends reach a giant component. Searches also grow large in a graph without
// cycles, such as citations, where a hub is useless. So it is 0 unless most far-reaching vertices lie on a cycle.
double giant_share(const GraphData& graph, const Product& product, std::span<const Pair> pairs) {
  constexpr int kClearLead = 4;
  constexpr std::size_t kVisitsPerTry = 16;
  constexpr std::size_t kMostArcs = 2'000'000;
  const std::size_t giant_size = WorldSearch::giant_size(graph.node_count());
  WorldSearch probe = WorldSearch::for_hubs(product, giant_size);
  WorldSearch round_trip(product, SIZE_MAX, SIZE_MAX);
  double giants = 0;
  int cycles_lead = 0;
  std::size_t arcs = 0;
  const double probes = run_trials(graph, pairs, probe, false, [&](WorldSearch::Outcome outcome, const auto& holds) {
    if (outcome != WorldSearch::Outcome::large) return;
    ++giants;
    const auto& visits = probe.trail(kForward).visits;
    for (std::size_t nth = 1; nth < visits.size() && std::abs(cycles_lead) < kClearLead && arcs < kMostArcs;
         nth += kVisitsPerTry) {
      const WorldSearch::Outcome trip = round_trip.run({visits[nth].first, visits[nth].first}, true, holds);
      const bool led_far =
          std::min(round_trip.trail(kForward).visits.size(), round_trip.trail(kBackward).visits.size()) >= giant_size;
      cycles_lead += trip == WorldSearch::Outcome::met ? 1 : led_far ? -1 : 0;
      arcs += round_trip.trail(kForward).arcs + round_trip.trail(kBackward).arcs;
    }
  });
  return cycles_lead > 0 ? giants / probes : 0;
}

// The vertices that one side of the trials expanded, by distance.
struct Levels {
  std::vector<double> vertices;
  double expanded = 0;
  double arcs = 0;

  void add(const WorldSearch::Trail& trail) {
    for (const auto& [vertex, distance] : std::span(trail.visits).first(trail.expanded)) {
      if (distance >= vertices.size()) vertices.resize(distance + 1);
      ++vertices[distance];
    }
    expanded += static_cast<double>(trail.expanded);
    arcs += static_cast<double>(trail.arcs);
  }

  // The worlds of a row share the vertices near the end, and have their own further out.
  double arcs_in_rows(double trials, double node_count, double worlds) const {
    const double degree = arcs / std::max(expanded, 1.0);
    double ball = 1;
    double rows = 0;
    for (const double level : vertices) {
      rows += ball * -std::expm1(-level / trials * worlds / ball);
      ball = std::clamp(ball * degree, 1.0, node_count);
    }
    return rows * degree;
  }
};

double edges_of(const GraphData& graph, const Product& product) {
  double edges = 0;
  for (const std::uint32_t layer : crossed_layers(product.plan)) edges += graph.topology->layers[layer].edge_count;
  return edges;
}

}  // namespace

double seconds_to_spread(const GraphData& graph, const Product& product) {
  return edges_of(graph, product) * kSweptEdgeSeconds;
}

ClosureRoute plan_closure(const GraphData& graph, const CompiledPattern& pattern, std::span<const Pair> pairs,
                          bool simple, bool hides_edges) {
  ClosureRoute route{.product = {graph, pattern.whole, simple}, .walks_prove = pattern.walks_prove};
  if (pairs.empty()) return route;
  const Product& product = route.product;
  ClosureCosts& costs = route.costs;
  const double nodes = graph.node_count();
  const double inner_arcs = product.inner_arcs();

  costs.giant_share = giant_share(graph, product, pairs);
  const bool has_giant = costs.giant_share != 0;

  // Two sides that spread in one giant component meet at about the root of its size.
  const auto most_vertices = static_cast<std::size_t>(64 + 8 * std::sqrt(nodes));
  WorldSearch search(product, most_vertices, 64 * most_vertices);
  std::array<Levels, 2> levels;
  Levels dying;  // The sides that a core does not cut short.
  double large = 0;
  const double trials = run_trials(graph, pairs, search, true, [&](WorldSearch::Outcome outcome, const auto&) {
    large += outcome == WorldSearch::Outcome::large ? 1 : 0;
    for (const Side side : kSides) {
      const WorldSearch::Trail& trail = search.trail(side);
      levels[side].add(trail);
      if (outcome == WorldSearch::Outcome::died && trail.expanded == trail.visits.size()) dying.add(trail);
    }
  });
  const auto arcs_without_core = [&](double worlds) {
    return large / trials * inner_arcs * kSweepsOfALargeSearch + levels[kForward].arcs_in_rows(trials, nodes, worlds) +
           levels[kBackward].arcs_in_rows(trials, nodes, worlds);
  };
  // The other side keeps pace with one that dies.
  const auto arcs_beside_core = [&](double worlds) {
    return has_giant ? 2 * dying.arcs_in_rows(trials, nodes, worlds) : arcs_without_core(worlds);
  };
  costs.arcs = arcs_without_core(kBlockWorlds);
  costs.arcs_beside_core = std::min(costs.arcs, 16 + arcs_beside_core(kBlockWorlds));

  const double edges = edges_of(graph, product);
  const auto pair_count = static_cast<double>(pairs.size());
  costs.has_one_giant = has_giant && large == 0;
  costs.slowdown = has_giant ? std::min(std::pow(costs.giant_share, -1.2), kMostSlowdown) : 1;
  costs.seconds =
      pair_count * kPairSeconds + std::sqrt(costs.slowdown) * seconds_to_cross(pair_count * costs.arcs, edges, true);

  // Large searches that do not meet tell of several giants, and each after the first takes twice the passes. So does a
  // graph near the threshold.
  const double hubs = 1 / std::max(1 - large / trials / std::max(costs.giant_share, 0.5), 1 / kMostGiants);
  const double sweep = !has_giant ? 0
                                  : (2 * hubs - 1) * edges * kSweptEdgeSeconds * costs.slowdown +
                                        hubs * kHubSeconds * std::min(nodes / 16, 24.0);
  double groups = 1;
  if (has_giant && (hides_edges || !pattern.walks_prove)) {
    const double spare = removable_share(costs);
    groups = std::ceil(std::min(2 * pair_count / nodes / spare, 4 / spare / spare));
  }
  const double slices = costs.near_threshold() ? 16 : 4;
  const double pair_seconds = kSlicedPairSeconds + slices * arcs_beside_core(kBlockWorlds / slices) * kSlicedArcSeconds;
  costs.seconds_to_find_core = sweep + (costs.near_threshold() ? edges * kTabledEdgeSeconds : 0);
  costs.seconds_with_core = groups * costs.seconds_to_find_core + pair_count * pair_seconds;
  route.finds_core = costs.seconds_with_core < costs.seconds;
  return route;
}

}  // namespace probpath
