// In a ranking, many paths must count for more than one, and a path through a hub for less than one through a quiet
// node. Both follow from making a link's edge less likely the more links of its class its ends have.
#pragma once

#include <span>

#include "classify/model/model.hpp"

namespace probpath {

// The graph of `make_link_graph`, with the probabilities that a model with this recipe gives to its links.
Graph make_model_graph(const Recipe& recipe, const Graph& base, std::span<const Observation> links,
                       std::span<const SimilarityOptions> similarities);

}  // namespace probpath
