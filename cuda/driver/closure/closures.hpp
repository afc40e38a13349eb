// The GPU's searches in a product: see Backend. The context's plan is the product's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "driver/closure/wave.hpp"

namespace probpath::gpu {

// Exactly one of `counts` and `masks` is not empty.
void search_closure(const Context& context, const Closure& closure, const Batch& batch, const Worlds& worlds,
                    std::span<std::uint32_t> counts, std::span<Mask> masks);

void run_spread(const Context& context, const Spread& spread, const Worlds& worlds, const Reductions& reductions);

// The core of the sweep's blocks, by inner state, block and node; empty if no world has a hub. If it is a wall, adds to
// `found` the worlds of each question that have a walk through it. Throws OutOfMemory.
Buffer<Mask> find_core(const Sweep& sweep, const Closure& closure, Span<Mask> found,
                       const std::function<void()>& after_hub);

// The device adds in 64 bits.
inline void download_counts(const Buffer<std::uint64_t>& sums, std::span<std::uint32_t> counts) {
  std::vector<std::uint64_t> wide(counts.size());
  sums.download(0, wide);
  std::ranges::transform(wide, counts.begin(), [](std::uint64_t sum) { return static_cast<std::uint32_t>(sum); });
}

// How many blocks to take at once if each holds that many rows, and whether their masks go in a table.
struct BlockShape {
  std::uint32_t blocks;
  bool table;

  BlockShape(const Context& context, const Worlds& worlds, double rows, double crossings);
  // Frees memory, or asks for less. False if there is nothing left to give up.
  bool shrink(const Context& context);
  CoinsView coins(const Context& context, const Worlds& worlds, std::uint32_t first_block) const;
};

}  // namespace probpath::gpu
