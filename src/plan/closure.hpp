// How pairs are answered for a pattern with `+` or `*`, when they share no sweep.
//
// Each pair is searched from both ends, and a world is dropped as soon as the sides meet in it or either dies out. That
// is short unless both ends lie near a giant component, so these are found first. A *hub* is a vertex from which a
// world's searches grow large in both directions; each world has its own. A sweep each way from the hub finds its
// strongly connected component, and those components together are the *core*.
//
// The rules of plan.hpp for tasks that know both ends hold here too.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/product.hpp"

namespace probpath {

enum class Core : std::uint8_t {
  // The searches draw the masks that they need, and nothing is done for the whole graph.
  none,
  // For patterns where any walk will do. The sweeps settle all walks through the core, so the searches avoid it.
  // Hubs are taken one after another, until no candidate is left.
  complete,
  // A walk may not pass through the pair's own ends, or use its hidden edge. So the sweeps keep away from the ends of
  // all the pairs, and a world succeeds if both searches reach the core. Each world takes one hub at most.
  shortcut,
};

struct Closure {
  const Product& product;
  Core core = Core::none;
  std::vector<Vertex> candidates;  // For hubs, in the order to try them.
  // By node: whether the sweeps keep away from it. Empty unless the core is a shortcut.
  std::vector<std::uint8_t> ends;
  double expected_arcs = 0;  // How many one pair's search crosses in a block. Sizes batches.
  double arcs_without_core = 0;
  std::uint32_t giant_size = 0;  // The vertices that a hub must reach each way.
  bool near_threshold = false;   // Near the percolation threshold, where a search reaches a node in few worlds.
};

}  // namespace probpath
