// Small numerical routines that all the learners share.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "support/parallel.hpp"

namespace probpath {

// A log loss takes any smaller probability as this, and so stays finite.
inline constexpr double kLogLossFloor = 1e-15;

inline double sigmoid(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }
inline double logit(double probability) { return std::log(probability / (1 - probability)); }

// Computes `part(begin, end)` in parallel for ranges of `grain` indices, and adds the parts to `sum` in their order.
// The rounding is therefore the same for any number of threads.
template <class Sum, class Part>
Sum sum_in_order(std::size_t count, std::size_t grain, Sum sum, const Part& part) {
  std::vector<Sum> parts((count + grain - 1) / grain);
  parallel_for(count, grain, [&](std::size_t begin, std::size_t end) { parts[begin / grain] = part(begin, end); });
  for (const Sum& one : parts) sum += one;
  return sum;
}

// Searches a grid of `size` settings whose loss has one valley. It steps from `start` in `direction` (1 or -1) while
// `improves(next)`, and tries the other way only if the first step failed. Returns where it stopped.
template <class Improves>
std::size_t walk_downhill(std::size_t size, std::size_t start, int direction, const Improves& improves) {
  std::size_t best = start;
  for (const int step : {direction, -direction}) {
    while (best + step < size && improves(best + step)) best += step;  // A step below 0 wraps to beyond `size`.
    if (best != start) break;
  }
  return best;
}

}  // namespace probpath
