// What every kind of model first makes of its links and options.
#pragma once

#include <vector>

#include "classify/model/model.hpp"
#include "probpath/learn.hpp"

namespace probpath {

struct Groundwork {
  Recipe recipe;
  Graph base;  // As from `make_base_graph`.
  std::vector<Observation> links;
  std::vector<SimilarityOptions> similarities;  // Those to be built.
};

// With the defaults for all else.
TrainOptions as_train_options(const LinkOptions& options);

// Throws InputError for links or options that no model can use.
Groundwork lay_groundwork(const Links& links, const TrainOptions& options, const Execution& execution);

// Gives binned links their levels. `ground` was laid with the same links.
void keep_levels(const Links& links, Groundwork& ground);

// The links, sorted. `base` has all their ends, and the recipe all their classes.
std::vector<Observation> observe(const Links& links, const Recipe& recipe, const Graph& base);

}  // namespace probpath
