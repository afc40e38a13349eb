// The CPU's searches in a product: see Backend. Exactly one of a search's `counts` and `masks` is not empty.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "plan/backend.hpp"

namespace probpath::cpu {

// In rows, each pair by itself and with no core. It answers only the pairs at these places.
void search_in_rows(const GraphData& graph, const Kernels& kernels, const Closure& closure, const Batch& batch,
                    std::span<const std::uint32_t> places, const Worlds& worlds, std::span<std::uint32_t> counts,
                    std::span<Mask> masks);

// Slice by slice, each with its core. Returns the places of the pairs whose searches grew so large that rows suit them
// better, or nothing if the slices do not fit the memory. Those answers are then spoilt.
std::optional<std::vector<std::uint32_t>> search_in_slices(const GraphData& graph, const Kernels& kernels,
                                                           const Closure& closure, const Batch& batch,
                                                           const Worlds& worlds, std::span<std::uint32_t> counts,
                                                           std::span<Mask> masks);

void spread_in_slices(const GraphData& graph, const Kernels& kernels, const Spread& spread, const Worlds& worlds,
                      const Reductions& reductions);

}  // namespace probpath::cpu
