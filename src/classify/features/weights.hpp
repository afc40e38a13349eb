// A regression's log odds, as a sum of terms that have names.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "classify/model/model.hpp"
#include "probpath/explain.hpp"

namespace probpath {

// A run of features.
struct ScoreTerm {
  Share::Kind kind = Share::Kind::pattern;
  std::string name;
  const Pattern* pattern = nullptr;  // In the spec. Only for that kind.
  std::size_t begin = 0;
  std::size_t end = 0;
};

// The patterns in order, the two ends if the model looks at them, and the bias. Each feature is in one.
std::vector<ScoreTerm> terms_of(const FeatureSpec& spec);

// A pattern's weight for each class; with `$class`, the weight on that class's own paths. Empty for other terms.
std::vector<double> weights_of(const Model& model, const ScoreTerm& term);

// What a term adds to the log odds of a class, given a pair's whole row of features.
double share_of(const Model& model, const ScoreTerm& term, std::size_t class_index, std::span<const float> features);

}  // namespace probpath
