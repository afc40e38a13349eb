// What queries and gradients both refuse.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "graph/topology.hpp"
#include "probpath/error.hpp"
#include "probpath/query.hpp"

namespace probpath {

// Both throw InputError.
void check_options(const QueryOptions& options);
void check_pair(Pair pair, std::size_t place, std::size_t node_count);

LimitError too_many_steps(const Topology& topology, Pair pair, const std::string& pattern, std::uint64_t max_steps);

}  // namespace probpath
