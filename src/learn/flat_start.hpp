#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "gradient/differentiator.hpp"
#include "learn/edge_weights.hpp"

namespace probpath {

// A cell is *flat* if next to no world has a path for it, or next to none lacks one, and more are wanted. Its sampled
// gradient is then 0, however wrong it is. This shifts all the log odds until the cell stirs, and keeps that shift for
// the edges that the cell then depends on.
struct FlatStart {
  Differentiator& differentiator;  // Its questions are the cells.
  const EdgeWeights& edges;
  std::span<const double> wanted;
  std::uint32_t worlds;
  std::uint64_t stream;
  std::function<double(double probability, double wanted)> loss;

  // Leaves the weights as they are if the other cells would lose more than the flat ones can gain.
  void escape(std::vector<Weight>& weights) const;
};

}  // namespace probpath
