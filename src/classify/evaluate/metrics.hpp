#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "classify/model/model.hpp"

namespace probpath {

// `predictions` has a row for each link. A class that `classes` lacks is never predicted, and counts in every score.
Scores score(const Classes& classes, const Links& links, const Predictions& predictions);

// How the links of one true class fared. A score with nothing to divide by is NaN.
struct ClassScores {
  std::string name;
  std::size_t links = 0;
  std::size_t predicted = 0;  // Links of any class that were given this one.
  std::size_t right = 0;
  double absolute_error = 0;       // Summed. Only for classes that are numbers.
  std::vector<std::size_t> given;  // Its row of the confusion matrix: a count for each class of the model.

  double precision() const;
  double recall() const;
  double f1() const;
  double mae() const;
};

// One for each of `classes`, and then for each class that only `links` has.
std::vector<ClassScores> score_classes(const Classes& classes, const Links& links, const Predictions& predictions);

// The scores of a model that looks at no node: it gives every link the class frequencies of the training links.
Scores score_baseline(const Model& model, const Links& links);

// The same with the class frequencies of one end's training links, less the pair's own. `pairs` are the links' ends.
Scores score_end_baseline(const Model& model, const Links& links, std::span<const Pair> pairs, End end);

}  // namespace probpath
