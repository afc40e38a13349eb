// A search in a product, for many tasks at once and one edge a round.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "driver/call.hpp"

namespace probpath::gpu {

// Where a wave may go: see LimitGains. `core` is by inner state, block and node.
struct Limits {
  Span<const Mask> wanted;
  Span<const Mask> core;
  Span<const std::uint8_t> ends;
};

// A row for a task to start from.
struct TaskSeed {
  Mask worlds;
  std::uint32_t task;
  std::uint32_t node;
};

class Wave {
 public:
  Wave(const Sweep& sweep, const Product& product, std::vector<Move> moves);

  void seed(std::uint32_t state, DeviceFrontier start);
  // In any order, repeats allowed.
  void seed(std::uint32_t state, std::vector<TaskSeed> seeds);

  bool is_spent() const;
  // Advances the gains of the round before, and leaves those of this one.
  void step();
  void limit(const Limits& limits);

  Frontiers reached;  // By state, as is the next.
  Frontiers gains;

 private:
  Sweep sweep_;
  std::vector<Move> moves_;
};

// A sweep with one task for each block, which may enter any node.
class BlockSweep {
 public:
  BlockSweep(const Context& context, const PairsView& pairs, const CoinsView& coins);

  const Sweep& sweep() const { return sweep_; }

 private:
  Buffer<std::uint64_t> no_start_;
  Sweep sweep_;
};

// One state's part of a core.
template <class Row>
Span<Row> core_of(Span<Row> core, const TasksView& tasks, std::uint32_t state) {
  if (core.empty() || state < Product::kFirstInner) return {};
  const std::size_t rows = std::size_t{tasks.blocks} * tasks.nodes;
  return core.slice((state - Product::kFirstInner) * rows, rows);
}

// The core of the sweep's blocks, by inner state, block and node; empty if no world has a hub. If it is complete, adds
// to `found` the worlds of each question that have a walk through it. Throws OutOfMemory.
Buffer<Mask> find_core(const Sweep& sweep, const Closure& closure, Span<Mask> found,
                       const std::function<void()>& after_hub);

// The device adds in 64 bits.
inline void download_counts(const Buffer<std::uint64_t>& sums, std::span<std::uint32_t> counts) {
  std::vector<std::uint64_t> wide(counts.size());
  sums.download(0, wide);
  std::ranges::transform(wide, counts.begin(), [](std::uint64_t sum) { return static_cast<std::uint32_t>(sum); });
}

}  // namespace probpath::gpu
