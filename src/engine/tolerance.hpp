#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sampling/coin.hpp"
#include "support/progress.hpp"

namespace probpath {

inline constexpr double kSmallestTolerance = 1e-4;  // Takes up to 500 million worlds.

// One round of sampling for some rows of a batch.
struct Round {
  Worlds worlds;
  std::span<std::uint32_t> hits;  // Row by row.
  OnProgress on_progress;
  // If set, says which cells matter.
  std::function<bool(std::size_t row, std::size_t column)> is_wanted;
};

// The answers for a batch, which more worlds can refine. A cell is row * width + column.
struct Tally {
  std::span<std::uint32_t> hits;
  std::span<std::uint32_t> worlds;
  std::size_t width = 0;
  std::function<bool(std::size_t cell)> is_exact;
  std::function<void(std::span<const std::uint32_t> rows, const Round&)> count;
};

// Fills the tally, sampling each cell until its interval is at most `tolerance` wide. All cells stop at the same
// numbers of worlds, so where one stops depends on no other.
void count_to_tolerance(const Tally& tally, Worlds first, double tolerance, const OnProgress& on_progress);

}  // namespace probpath
