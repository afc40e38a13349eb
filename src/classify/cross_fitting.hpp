// A link's class shapes the similarity edges and its ends' class frequencies, so hiding its edge is not enough to keep
// it out of its own features. The links are therefore split into parts, and each part is described by the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "classify/batch_progress.hpp"
#include "classify/feature_matrix.hpp"
#include "classify/groundwork.hpp"
#include "classify/path_census.hpp"

namespace probpath {

inline constexpr std::size_t kParts = 10;

// All the links of a pair fall in one part.
std::size_t part_number(Pair pair);

// `examples` by part, and then by a hash of the pair, so that the first few are a fair sample.
std::vector<Observation> sort_by_part(std::vector<Observation> examples);

// The links that describe the pairs of one part.
std::vector<Observation> links_outside(std::span<const Observation> links, std::size_t part);

// Fills a row for each pair, from `first_row` on, in batches that fit the memory. `graph` was made from `links`.
void describe_in_batches(const Recipe& recipe, const Graph& graph, std::span<const Observation> links,
                         std::span<const Pair> pairs, BatchProgress& progress, FeatureMatrix& features,
                         std::size_t first_row);

// A row for each of `examples`, which are sorted by part and need not be links of the graph. `recipe` stands in for
// that of `ground`. A census is offered the same rows. With `Recipe::raw`, all are described by one graph of all the
// links.
FeatureMatrix cross_fit(const Groundwork& ground, const Recipe& recipe, std::span<const Observation> examples,
                        const Execution& execution, PathCensus* census = nullptr);

}  // namespace probpath
