#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace probpath {

// Each node's strongly connected component, for a graph in compressed rows. No arc leads to a higher number.
std::vector<std::uint32_t> strong_components(std::span<const std::uint32_t> offsets,
                                             std::span<const std::uint32_t> heads);

}  // namespace probpath
