#pragma once

#include <compare>
#include <cstdint>

#include "probpath/graph.hpp"

namespace probpath {

// A training link, between nodes of the model's graph. Nodes and classes are numbered by name, so a sorted list of
// these is the same whatever the order of the file. Every function that takes a list wants it sorted. An
// undirected link is listed both ways.
struct Observation {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint32_t class_index = 0;
  float level = 0;  // Only if the recipe has quantiles: see levels.hpp.

  Pair pair() const { return {NodeId{source}, NodeId{target}}; }
  Observation reversed() const { return {target, source, class_index, level}; }
  auto operator<=>(const Observation&) const = default;
};

}  // namespace probpath
