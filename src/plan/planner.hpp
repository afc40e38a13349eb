#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "plan/closure_planner.hpp"
#include "plan/compiled_pattern.hpp"
#include "plan/plan.hpp"

namespace probpath {

// The ways to answer a pattern. All give the same counts.
enum class Strategy : std::uint8_t { from_source, from_target, meet, hub };

struct PlanSettings {
  bool simple = true;
  // If set, it is used wherever it is valid, whatever it costs.
  std::optional<Strategy> strategy;
  bool hides_edges = false;  // Most pairs have a hidden edge.
  bool by_pair = false;      // No sweep is shared, so no pair needs a recheck.
};

// How to answer one batch. An output that has a closure route has no terms in the plan.
struct Schedule {
  Plan plan;
  std::vector<ClosureRoute> closures;
  double plan_seconds = 0;

  // What one thread of the CPU should take for one block, searches for simple paths and rechecks included.
  double seconds() const;
};

// One output for each pattern.
Schedule make_schedule(const GraphData& graph, std::span<const CompiledPattern* const> patterns,
                       std::span<const Pair> pairs, const PlanSettings& settings);

// The schedule as lines of text for people.
std::string describe(const Schedule& schedule, std::span<const CompiledPattern* const> patterns, std::size_t pairs);

}  // namespace probpath
