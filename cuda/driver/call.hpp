// The calls that one device answers, and how each is cut up to fit the device's memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "driver/sweep/sweep.hpp"

namespace probpath::gpu {

// As in Backend. For the last two, the context's plan is that of the product.
void answer_plan(const Context& context, const Batch& batch, const Worlds& worlds, Answers answers);
void answer_closure(const Context& context, const Closure& closure, const Batch& batch, const Worlds& worlds,
                    Answers answers);
void run_spread(const Context& context, const Spread& spread, const Worlds& worlds, const Reductions& reductions);

// How many blocks of worlds a call takes at once, and whether their masks are drawn into a table.
struct BlockShape {
  std::uint32_t blocks;
  bool table;

  // For a search in a product that holds so many rows, and crosses so many arcs, in each block.
  static BlockShape for_product(const Context& context, const Worlds& worlds, double rows, double crossings);
  // Frees memory, or asks for less. False if there is nothing left to give up.
  bool shrink(const Context& context);
  CoinsView coins(const Context& context, const Worlds& worlds, std::uint32_t first_block) const;
};

// Calls `run(first, count)` for parts of the batch's pairs, at most `at_once` at a time. A part that runs out of memory
// is run again: as it is if `shrink(count)` can give something up, and otherwise in halves. No set is cut. Throws
// LimitError if one set does not fit.
void run_in_parts(const Context& context, const Batch& batch, std::size_t at_once,
                  const std::function<void(std::size_t first, std::size_t count)>& run,
                  const std::function<bool(std::size_t count)>& shrink);

// Reports the pairs that are done. Work that is run again does not move the report backwards.
struct RisingProgress {
  const Batch& batch;
  double pairs_done = 0;

  void report(double pairs) {
    pairs_done = std::max(pairs_done, pairs);
    if (batch.on_progress) batch.on_progress(pairs_done / static_cast<double>(batch.pairs.size()));
  }
};

// Owns what a PairsView shows: a range of a batch's pairs.
class DevicePairs {
 public:
  DevicePairs(Device& device, const Batch& batch, std::size_t first, std::size_t count, bool simple)
      : ends_(Buffer<Pair>::copy_of(device, batch.pairs.subspan(first, count))), simple_(simple) {
    if (batch.hidden_starts.empty()) return;
    const auto starts = batch.hidden_starts.subspan(first, count + 1);
    first_hidden_ = starts.front();
    hidden_starts_ = Buffer<std::uint32_t>::copy_of(device, starts);
    hidden_edges_ = Buffer<std::uint32_t>::copy_of(
        device, batch.hidden_edges.subspan(first_hidden_, starts.back() - first_hidden_));
  }

  PairsView view() const { return {ends_.span(), hidden_starts_.span(), hidden_edges_.span(), first_hidden_, simple_}; }

 private:
  Buffer<Pair> ends_;
  Buffer<std::uint32_t> hidden_starts_;
  Buffer<std::uint32_t> hidden_edges_;
  std::uint32_t first_hidden_ = 0;
  bool simple_;
};

}  // namespace probpath::gpu
