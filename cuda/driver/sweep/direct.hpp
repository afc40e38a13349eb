// The route for a call whose patterns have at most three hops, and whose sweeps would be bound by their launches.
//
// It spells the plan out as words, which do not depend on where its terms are anchored, and answers those as terms
// anchored at the pair would. So it leaves no pair in doubt.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "driver/sweep/ledger.hpp"

namespace probpath::gpu {

struct ShortWords {
  std::vector<ShortWord> words;
  std::vector<Range> outputs;  // Each one's words.
};

// Nothing, unless these pairs can and should take the route.
std::optional<ShortWords> plan_direct(const Context& context, std::span<const Pair> pairs, std::uint32_t blocks);

// One launch.
void answer_directly(const Context& context, const ShortWords& words, const PairsView& pairs, const CoinsView& coins,
                     const Ledger& ledger);

}  // namespace probpath::gpu
