// Answers the terms of one anchor, for the questions that one sweep serves.
#pragma once

#include <cstdint>
#include <vector>

#include "driver/sweep.hpp"

namespace probpath::gpu {

// What is known so far of one output, by block and then by pair.
struct Ledger {
  Buffer<std::uint32_t> tallies;
  Buffer<Mask> unions;  // Empty if the output's only term is counted as it comes.
};

using Ledgers = std::vector<Ledger>;

// The terms anchored at the sweep's side. `served` lists the pairs that start at its anchors.
void answer_shared_terms(const Sweep& sweep, Span<const std::uint64_t> served, const Ledgers& ledgers);

// The terms anchored at the pair. `pair_masks` is empty unless narrowing.
void answer_pair_terms(const Sweep& forward, Span<const Mask> pair_masks, const Ledgers& ledgers);

}  // namespace probpath::gpu
