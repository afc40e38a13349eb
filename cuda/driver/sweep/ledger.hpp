// Owns what a LedgerView shows, for the pairs of one round.
#pragma once

#include <cstddef>
#include <cstdint>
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

class Ledger {
 public:
  // With `whole_outputs`, an output is entered at once and not term by term.
  Ledger(const Context& context, const PairsView& pairs, Reduction reduction, bool whole_outputs);

  // The most device memory that it holds for each pair in each block.
  static std::size_t bytes_per_question(const Plan& plan, Reduction reduction);

  const Column& column(std::size_t output) const { return columns_[output]; }
  bool takes_doubts() const { return reduction_.counts_pairs(); }
  // Valid between `open` and `close`.
  LedgerView view() const;

  // Starts on these blocks. The counts of earlier ones are kept.
  void open(const BlockRange& blocks);
  // Adds the sheets to the counts or, if it lists the worlds, writes them to `masks`.
  void close(Span<Mask> masks);
  void download(std::span<std::uint32_t> counts) const { counts_.download(0, counts); }

 private:
  const Context& context_;
  PairsView pairs_;
  Reduction reduction_;
  std::vector<Column> columns_;
  Buffer<Column> sheet_columns_;
  Buffer<std::uint32_t> counts_;
  BlockRange blocks_;
  Buffer<Mask> sheets_;
};

}  // namespace probpath::gpu
