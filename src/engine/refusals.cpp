#include "engine/refusals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plan/plan.hpp"

namespace probpath {

void check_options(const QueryOptions& options) {
  if (options.worlds == 0 || options.worlds > QueryOptions::kMostWorlds) {
    throw InputError({.cause = fmt::format("cannot sample {} worlds", options.worlds),
                      .remedy = fmt::format("give `worlds` a number from 1 to {}", QueryOptions::kMostWorlds)});
  }
  if (options.tolerance != 0 && !(options.tolerance >= QueryOptions::kSmallestTolerance && options.tolerance <= 1)) {
    throw InputError(
        {.cause = fmt::format("cannot sample to a tolerance of {}", options.tolerance),
         .remedy = fmt::format("give `tolerance` a width from {} to 1", QueryOptions::kSmallestTolerance)});
  }
}

void check_pair(Pair pair, std::size_t place, std::size_t node_count) {
  for (const NodeId end : {pair.source, pair.target}) {
    if (end == kUnknownNode || static_cast<std::uint32_t>(end) < node_count) continue;
    throw InputError({.cause = fmt::format("pair {} names node number {}, but the graph has {} nodes", place,
                                           static_cast<std::uint32_t>(end), node_count),
                      .remedy = "take node numbers from this graph's find()"});
  }
}

void tidy(SourceSet& set, std::size_t node_count) {
  if (set.nodes.empty()) throw InputError({.cause = "the set of sources is empty"});
  for (const NodeId source : set.nodes) check_pair({source, source}, 0, node_count);
  std::ranges::sort(set.nodes);
  set.nodes.erase(std::ranges::unique(set.nodes).begin(), set.nodes.end());
}

LimitError too_many_steps(const Topology& topology, Pair pair, const std::string& pattern, std::uint64_t max_steps) {
  const auto name = [&](Side side) { return topology.nodes.node(end_of(pair, side)).name; };
  return LimitError{fmt::format(
      "the search for simple paths from {} to {} that match {} took more than {} steps; for such a pattern it can "
      "take exponential time. Use `paths=walk`, which lets nodes repeat and is fast, or raise `max_steps`",
      name(kForward), name(kBackward), pattern, max_steps)};
}

}  // namespace probpath
