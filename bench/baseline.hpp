// The usual method, made as lean as we know how: one depth-first search a pair, a pattern and a world, which tosses a
// coin only on meeting its edge and stops at the first path.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "probpath/graph.hpp"
#include "probpath/pattern.hpp"
#include "probpath/query.hpp"

namespace probpath::bench {

class Baseline {
 public:
  Baseline(const Graph& graph, std::span<const Pattern> patterns, Paths paths);
  ~Baseline();

  // For each pattern, in how many of `worlds` independent worlds the pair has a path.
  std::vector<std::uint32_t> hits(Pair pair, std::uint32_t worlds, std::uint64_t seed);

 private:
  class Branch;

  std::vector<std::uint32_t> thresholds_;  // By edge, out of 2^31.
  std::vector<std::vector<Branch>> patterns_;
};

}  // namespace probpath::bench
