// The cross-fitting of a ranking: an example is a link that the graph of its part lacks.
#pragma once

#include <cstddef>
#include <vector>

#include "classify/model/model.hpp"
#include "classify/train/training_data.hpp"

namespace probpath {

struct HeldOutPart {
  std::vector<Observation> others;
  Graph graph;  // Made from `others`.
  // For each class, some links of the part: distinct, and no self-loops.
  std::vector<std::vector<Observation>> examples;
};

// Only those that have examples.
std::vector<HeldOutPart> hold_out_parts(const TrainingData& training);

// The graphs of some consecutive parts, side by side. A search of a small graph is mostly the cost of starting one.
struct PartGroup {
  std::size_t begin = 0;
  std::size_t end = 0;
  Graph graph;
};

std::vector<PartGroup> group_parts(std::span<const HeldOutPart> parts);

// At most `most` links, evenly spaced, since neighbours in the order share a source.
std::vector<Observation> thinned(const std::vector<Observation>& links, std::size_t most);

// For each class, the patterns that best single out the ends of its examples; at least one.
std::vector<std::vector<Pattern>> find_ranking_patterns(const FeatureSpec& spec, std::span<const HeldOutPart> parts,
                                                        std::uint64_t steps);

}  // namespace probpath
