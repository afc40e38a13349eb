#pragma once

#include <cstddef>
#include <vector>

#include "classify/forecast.hpp"
#include "classify/model.hpp"
#include "classify/path_census.hpp"

namespace probpath {

// Patterns, made of the census's words, that say what `forecast` does not know; the best first. It has the census's
// rows, as the recipe's own patterns predict them. The new ones make at most `max_features` features.
std::vector<Pattern> discover_patterns(const Recipe& recipe, const PathCensus& census, const Forecast& forecast,
                                       std::size_t max_features);

}  // namespace probpath
