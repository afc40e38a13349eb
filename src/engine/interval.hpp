#pragma once

#include <cstdint>

#include "probpath/query.hpp"

namespace probpath {

// The share of hits, with a 95% interval for the probability behind it.
Estimate interval_of(std::uint32_t hits, std::uint32_t worlds);

}  // namespace probpath
