// Chooses, from the training rows, what the L2 penalty pulls the weights towards, and how hard.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "classify/model/model.hpp"
#include "solver/feature_matrix.hpp"
#include "solver/regression.hpp"

namespace probpath {

// The weights of one small regression that all classes share, in which a class sees only its own feature of each group.
// As the penalty's centre they let a rare class learn from the others. It sees the first rows, as many as
// have classes. Returns a row of weights a class.
std::vector<double> shared_weights(const Recipe& recipe, const FeatureMatrix& features,
                                   std::span<const std::uint32_t> classes);

struct Tuning {
  Penalty penalty;
  std::vector<double> weights;  // Fitted to the sample: a start for the fit to all rows.
};

// Fits a sample of the rows, and takes the cost with the least log loss on a later sample, unless one is given.
// The rows are sorted by part.
Tuning tune_penalty(const Recipe& recipe, const FeatureMatrix& features, std::span<const std::uint32_t> classes,
                    std::optional<double> cost);

}  // namespace probpath
