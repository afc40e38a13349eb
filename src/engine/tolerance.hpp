#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sampling/coin.hpp"
#include "support/progress.hpp"

namespace probpath {

inline constexpr double kSmallestTolerance = 1e-4;  // Takes up to 400 million worlds.

// The answers for some rows of a batch, which more worlds can refine. A cell is row * width + column.
struct Tally {
  std::span<std::uint32_t> hits;
  std::span<std::uint32_t> worlds;
  std::size_t width = 0;
  std::function<bool(std::size_t cell)> is_exact;
  // Counts hits for these rows, in other worlds.
  std::function<void(std::span<const std::uint32_t> rows, const Worlds&, std::span<std::uint32_t> hits,
                     const OnProgress&)>
      count;
};

// Fills the tally, sampling each cell until its interval is at most `tolerance` wide. All cells stop at the same
// numbers of worlds, so where one stops depends on no other.
void count_to_tolerance(const Tally& tally, Worlds first, double tolerance, const OnProgress& on_progress);

}  // namespace probpath
