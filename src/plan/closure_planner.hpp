#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>

#include "plan/backend.hpp"
#include "plan/closure.hpp"
#include "plan/compiled_pattern.hpp"

namespace probpath {

// What searching each pair from both ends should cost, from a few trials in single worlds.
struct ClosureCosts {
  double giant_share = 0;      // Of the trials, those in which both ends reach far.
  bool has_one_giant = false;  // No two sides grew large without meeting.
  // Toward the threshold paths grow longer, and a few searches, which the trials may miss, grow far larger.
  double slowdown = 1;
  // Of one pair's search in a block, without a core and with one.
  double arcs = 0;
  double arcs_beside_core = 0;
  // Of one thread for one block, for all the pairs.
  double seconds = 0;
  double seconds_with_core = 0;
  double seconds_to_find_core = 0;  // Once.

  bool near_threshold() const { return giant_share < 0.15; }  // See Closure.
};

// The share of a giant component's arcs that can be taken away, and leave most of it standing.
inline double removable_share(const ClosureCosts& costs) { return 0.3 * std::sqrt(costs.giant_share); }

// How one output is answered that has no terms in the plan.
struct ClosureRoute {
  std::uint32_t output = 0;
  Product product;
  bool walks_prove = true;  // See CompiledPattern.
  bool finds_core = false;
  ClosureCosts costs;

  double seconds() const { return finds_core ? costs.seconds_with_core : costs.seconds; }
};

// Takes the cheaper way. `hides_edges` says that most pairs have a hidden edge.
ClosureRoute plan_closure(const GraphData& graph, const CompiledPattern& pattern, std::span<const Pair> pairs,
                          bool simple, bool hides_edges);

// What one thread should take to spread over the whole product in one block.
double seconds_to_spread(const GraphData& graph, const Product& product);

// One closure for the whole batch. It is slow if its sweeps must avoid the pairs' ends and those are much of the graph.
Closure whole_closure(const GraphData& graph, const ClosureRoute& route, const Batch& batch);

// Cuts a batch into groups that each leave a core standing, and calls `answer(places, closure)` for each. Leaves out
// pairs that no world joins.
void for_each_group(const GraphData& graph, const ClosureRoute& route, const Batch& batch,
                    const std::function<void(std::span<const std::uint32_t>, const Closure&)>& answer);

}  // namespace probpath
