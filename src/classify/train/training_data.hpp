// The checked and numbered links that every kind of training starts from.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "classify/model/classes.hpp"
#include "classify/model/link_graph.hpp"

namespace probpath {

struct TrainingData {
  FeatureSpec spec;
  Graph base;  // As from `make_base_graph`.
  std::vector<Observation> links;
  std::vector<SimilarityOptions> similarities;  // Those to be built.

  Graph make_graph(std::span<const Observation> some_links) const {
    return make_link_graph(spec, base, some_links, similarities);
  }
  Model into_model(Graph graph, std::vector<double> weights, Optimize optimize) && {
    return {std::move(spec), std::move(graph), std::move(links), std::move(weights), optimize, std::move(similarities)};
  }
};

// Throws InputError for links or options that no model can use.
TrainingData prepare_training_data(const Links& links, const TrainOptions& options, const Execution& execution);

// The links, sorted. `base` has all their ends, and the spec all their classes.
std::vector<Observation> observe(const Links& links, const FeatureSpec& spec, const Graph& base);

// Patterns for users who give none. `base` has the links' nodes and the user's own edges. `one_sided` says that a node
// may be both a source and a target.
std::vector<Pattern> default_patterns(const Graph& base, std::span<const Observation> links, bool one_sided,
                                      const Execution& execution);

}  // namespace probpath
