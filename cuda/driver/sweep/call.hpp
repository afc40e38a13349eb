// Cuts a call into rounds that fit one device, and into smaller ones whenever they turn out not to.
#pragma once

#include <cstdint>
#include <span>

#include "driver/sweep/sweep.hpp"
#include "plan/backend.hpp"

namespace probpath::gpu {

// Backend::count and Backend::list_worlds, for the context's plan.
void count_worlds(const Context& context, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts);
void list_pair_worlds(const Context& context, const Batch& batch, const Block& block, std::span<Mask> masks);

}  // namespace probpath::gpu
