// The searches that the CPU backend chooses among. They write their results as Backend describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/cpu_backend.hpp"
#include "cpu/mask_store.hpp"

namespace probpath::cpu {

// With fewer pairs than this for each thread, the threads share out the blocks of worlds instead. Untuned.
inline constexpr std::size_t kPairsPerThread = 16;

// Runs the blocks one after another, on up to `threads` threads.
void run_plan(const Plan& plan, const Batch& batch, std::span<const Block> blocks, unsigned threads, MaskStore& masks,
              Tables tables, Answers answers);

struct ClosureJob {
  const GraphData& graph;
  const Kernels& kernels;
  const Closure& closure;
  Batch batch;
  Worlds worlds;
  Answers answers;

  Rules rules(std::size_t place) const {
    const Pair pair = batch.pairs[place];
    return Rules::between(closure.product.plan.simple, end_of(pair, kForward), end_of(pair, kBackward),
                          batch.hidden(place));
  }
};

// Answers the pairs at these places, each by itself, in whole blocks and with no core.
void search_in_rows(const ClosureJob& job, std::span<const std::uint32_t> places);

// Answers slice by slice, each with its core. Returns the places of the pairs that it gave up because rows suit their
// large searches better, or nothing if the slices do not fit the memory.
std::optional<std::vector<std::uint32_t>> search_in_slices(const ClosureJob& job);

void spread_in_slices(const GraphData& graph, const Kernels& kernels, const Spread& spread, const Worlds& worlds,
                      const Reductions& reductions);

}  // namespace probpath::cpu
