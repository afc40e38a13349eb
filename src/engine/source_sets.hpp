// A set of sources is answered by combining the masks of its members, world by world.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/counter.hpp"
#include "probpath/query.hpp"

namespace probpath {

// Sorts its nodes and drops repeats. Throws InputError if it has none.
void tidy(SourceSet& set);

// For each pair in turn, its target with each of the sources.
std::vector<Pair> cross(const SourceSet& set, std::span<const Pair> pairs);

// `list` holds the known pairs of such a crossing. Each target adds a unit to the progress for each block.
void count_sets(Counter counter, const Schedule& schedule, const PairList& list, const SourceSet& set,
                std::span<std::uint32_t> hits, ProgressCounter& progress);

}  // namespace probpath
