#pragma once

#include <string_view>
#include <vector>

#include "classify/model.hpp"

namespace probpath {

// `predictions` has a row for each link. A class that `classes` lacks is never predicted, and counts in every score.
Scores score(const Classes& classes, const Links& links, const Predictions& predictions);

// The scores of a model that looks at no node: it gives every link the class frequencies of the training links.
Scores score_baseline(const Model& model, const Links& links);

struct Metric {
  std::string_view name;
  double value;
};

// Those that `scores` has, in the order in which they are shown.
std::vector<Metric> list_metrics(const Scores& scores);

}  // namespace probpath
