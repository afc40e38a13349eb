#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "plan/compiled_pattern.hpp"
#include "plan/plan.hpp"

namespace probpath {

// The ways to answer a pattern. All give the same counts.
enum class Strategy : std::uint8_t { from_source, from_target, meet, hub };

struct PlanSettings {
  bool simple = true;
  // Taken wherever it is valid, whatever it costs.
  std::optional<Strategy> strategy;
  bool stops_closures_early = false;  // See Backend.
  bool hides_edges = false;           // Most pairs have a hidden edge.
};

// The hub method for one output: a world in which the source reaches the hub, and the hub the target, is proved. In
// any other, one of the two ends, or seldom the hub, is cut off from the bulk of the graph, so a search from that
// end is short.
struct HubRoute {
  std::uint32_t output = 0;
  NodeId hub{};
  Plan to_hub;                  // For the pairs (source, hub).
  Plan from_hub;                // For the pairs (hub, target).
  std::array<Plan, 2> residue;  // By the Side that searches; anchored at the pair.
};

// How to answer one batch. An output that has a hub route has no terms in the plan.
struct Schedule {
  Plan plan;
  std::vector<HubRoute> hub_routes;

  double expected_crossings() const;
};

// One output for each pattern.
Schedule make_schedule(const GraphData& graph, std::span<const CompiledPattern* const> patterns,
                       std::span<const Pair> pairs, const PlanSettings& settings);

// The schedule as lines of text for people.
std::string describe(const Schedule& schedule, const GraphData& graph, std::span<const CompiledPattern* const> patterns,
                     std::size_t pairs);

}  // namespace probpath
