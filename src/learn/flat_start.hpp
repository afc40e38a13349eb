// Where next to no world holds a path or an edge, or next to all do, the sampled gradient is 0 however wrong they are.
// These jumps get out of such *flat* starts.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "gradient/differentiator.hpp"
#include "learn/edge_weights.hpp"
#include "learn/task.hpp"

namespace probpath {

struct FlatStart {
  Differentiator& differentiator;  // Its questions are the training cells.
  const EdgeWeights& edges;
  const Task& task;
  std::uint32_t worlds;
  std::uint64_t stream;
  std::function<Cost(double probability, double wanted)> cost;

  // Makes only the jumps that promise a lower loss.
  void escape(std::vector<Weight>& weights) const;
};

}  // namespace probpath
