#pragma once

#include <cstddef>
#include <vector>

#include "classify/discovery/forecast.hpp"
#include "classify/discovery/path_census.hpp"
#include "classify/model/model.hpp"

namespace probpath {

// How many rows discovery needs, judged by the held-out loss of the first `rows`. With that many, any gain that is a
// large enough share of the loss to keep also stands well out from chance.
std::size_t ample_rows(double held_out_loss, std::size_t rows);

// Patterns, made of the census's words, that say what `forecast` does not know; the best first. It has the census's
// rows, as the recipe's own patterns predict them. The new ones make at most `max_features` features.
std::vector<Pattern> discover_patterns(const Recipe& recipe, const PathCensus& census, const Forecast& forecast,
                                       std::size_t max_features);

}  // namespace probpath
