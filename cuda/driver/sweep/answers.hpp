// The routes that answer a plan's terms, and the accumulator that they write to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "driver/sweep/sweep.hpp"

namespace probpath::gpu {

// What a call wants of its pairs' masks.
struct Reduction {
  std::uint32_t set_size = 1;
  bool set_all = false;
  bool lists_worlds = false;

  bool counts_pairs() const { return set_size == 1 && !lists_worlds; }
};

// Owns what an AccumulatorView shows, for the pairs of one round.
class OutputAccumulator {
 public:
  // With `whole_outputs`, an output is entered at once and not term by term.
  OutputAccumulator(const Context& context, const PairsView& pairs, Reduction reduction, bool whole_outputs);

  // The most device memory that it holds for each pair in each block.
  static std::size_t bytes_per_question(const Plan& plan, Reduction reduction);

  const Column& column(std::size_t output) const { return columns_[output]; }
  bool flags_rechecks() const { return reduction_.counts_pairs(); }
  // Valid between `open` and `close`.
  AccumulatorView view() const;

  // Starts on these blocks. The counts of earlier ones are kept.
  void open(const BlockRange& blocks);
  // Adds the buffers to the counts or, if it lists the worlds, writes them to `masks`.
  void close(Span<Mask> masks);
  void download(std::span<std::uint32_t> counts) const { counts_.download(0, counts); }

 private:
  const Context& context_;
  PairsView pairs_;
  Reduction reduction_;
  std::vector<Column> columns_;
  Buffer<Column> buffered_columns_;
  Buffer<std::uint32_t> counts_;
  BlockRange blocks_;
  Buffer<Mask> buffers_;
};

// terms.cpp. Only the last launch writes to the accumulator, so a sweep that runs out of memory can be run again.

// The terms anchored at the sweep's side. `served` lists the pairs that start at its anchors.
void answer_shared_terms(const Sweep& sweep, Span<const std::uint64_t> served, const OutputAccumulator& accumulator);

// The terms anchored at the pair.
void answer_pair_terms(const Sweep& forward, const OutputAccumulator& accumulator);

// direct.cpp

struct ShortWords {
  std::vector<ShortWord> words;
  std::vector<Range> outputs;  // Each one's words.
};

// Nothing, unless these pairs can and should take the route.
std::optional<ShortWords> plan_direct(const Context& context, std::span<const Pair> pairs, std::uint32_t blocks);

// One launch.
void answer_directly(const Context& context, const ShortWords& words, const PairsView& pairs, const CoinsView& coins,
                     const OutputAccumulator& accumulator);

}  // namespace probpath::gpu
