// Answers the terms of one anchor, for the questions that one sweep serves.
//
// Only the last launch of a sweep writes to the ledger, so a sweep that runs out of memory can be run again in parts.
#pragma once

#include <cstdint>

#include "driver/sweep/ledger.hpp"
#include "driver/sweep/sweep.hpp"

namespace probpath::gpu {

// The terms anchored at the sweep's side. `served` lists the pairs that start at its anchors.
void answer_shared_terms(const Sweep& sweep, Span<const std::uint64_t> served, const Ledger& ledger);

// The terms anchored at the pair.
void answer_pair_terms(const Sweep& forward, const Ledger& ledger);

}  // namespace probpath::gpu
