// Conditional logistic regression: learns scores under which the true link stands out among its rivals.
#pragma once

#include <cstddef>
#include <vector>

#include "solver/feature_matrix.hpp"

namespace probpath {

// Runs of rows. The first of each is a true link, and the others are a sample of its rivals.
struct Choices {
  FeatureMatrix features;
  std::vector<std::size_t> starts;  // One more than there are runs.
  // -ln of each row's chance to be sampled as a rival. Added to the scores, it undoes the sampling's taste for hard
  // ones.
  std::vector<float> offsets;
};

// Minimises w.w / 2 - cost * the sum of ln softmax(w.x + offset) at the first rows. That leaves the bias, the first
// weight, free; it is set so that the logistic function of w.x, summed over all rivals, expects one link a run.
std::vector<double> fit_choices(Choices choices, double cost);

}  // namespace probpath
