// Trains on links that exist, and nothing else, to tell which others do.
#pragma once

#include <vector>

#include "classify/model/model.hpp"
#include "classify/rank/held_out_parts.hpp"

namespace probpath {

// For each class, the patterns that best single out the ends of its examples; at least one.
std::vector<std::vector<Pattern>> find_ranking_patterns(const Recipe& recipe, std::span<const HeldOutPart> parts,
                                                        std::uint64_t steps);

// Throws InputError if a class says that its pairs have no link, as 0 does, and is not one of `kinds`.
void refuse_non_links(const Links& links, std::span<const std::string> kinds);

Model train_ranking_model(const Links& links, const TrainOptions& options, const Execution& execution);

}  // namespace probpath
