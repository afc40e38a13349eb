// A graph's edges as hops, whatever their labels, for work that lists paths rather than follows a pattern.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "probpath/graph.hpp"
#include "support/memory.hpp"

namespace probpath {

// One edge of a path: 1 + 2 * its label's number, and 1 more if it is directed and crossed backwards. 0 is no edge.
using Hop = std::uint32_t;
constexpr Hop hop_of(std::uint32_t label, bool backward) { return 1 + 2 * label + (backward ? 1 : 0); }
constexpr std::uint32_t label_of(Hop hop) { return (hop - 1) / 2; }
constexpr bool is_backward(Hop hop) { return hop % 2 == 0; }

// Up to three hops, since the engine answers such patterns without a depth-first search. Unused places come last.
using Word = std::array<Hop, 3>;

// The arcs of all labels in both directions, without self-loops, by tail and head.
struct HopGraph {
  struct Arc {
    Hop out;
    Hop back;  // The same edge, crossed from the head.
    float probability;
  };

  explicit HopGraph(const Graph& graph);

  std::size_t node_count() const { return starts.size() - 1; }
  std::uint32_t degree(std::uint32_t node) const { return starts[node + 1] - starts[node]; }
  std::uint64_t arcs_two_away(std::uint32_t node) const;

  std::vector<std::string> labels;
  std::vector<std::uint32_t> starts;
  LargeVector<std::uint32_t> heads;  // Apart from the rest, since most arcs are only tested for their heads.
  LargeVector<Arc> arcs;
};

}  // namespace probpath
