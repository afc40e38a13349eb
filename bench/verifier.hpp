#pragma once

#include <cstdint>

#include "probpath/graph.hpp"
#include "probpath/pattern.hpp"
#include "probpath/query.hpp"

namespace probpath::bench {

// The count that the engine must give: its very worlds, searched one at a time. No edge is hidden.
std::uint32_t recount(const Graph& graph, const Pattern& pattern, Pair pair, const QueryOptions& options);

}  // namespace probpath::bench
