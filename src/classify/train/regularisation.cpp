#include "classify/train/regularisation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "classify/features/link_features.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::array kCosts = {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0};
constexpr std::size_t kFirstCost = 4;
// The best cost hardly depends on the number of rows, so samples will do.
constexpr std::size_t kMaxFittedRows = 30'000;
constexpr std::size_t kMaxSharedRows = 150'000;
// With fewer rows to score them on, the costs would be ranked by chance.
constexpr std::size_t kFewestScoredRows = 30;
// In nats. A weaker penalty that gains less may owe that to chance.
constexpr double kLeastGainToWeaken = 1;

// Of the rows from `begin` on, whose classes are `classes`.
double log_loss(std::span<const double> weights, const FeatureMatrix& features, std::size_t begin,
                std::span<const std::uint32_t> classes) {
  constexpr std::size_t kGrain = 2048;
  const std::size_t class_count = weights.size() / features.columns();
  std::vector<double> losses((classes.size() + kGrain - 1) / kGrain);
  parallel_for(classes.size(), kGrain, [&](std::size_t first, std::size_t last) {
    const std::vector<double> probabilities = rough_probabilities(weights, features, begin + first, begin + last);
    double loss = 0;
    for (std::size_t row = first; row < last; ++row) {
      loss -= std::log(std::max(probabilities[(row - first) * class_count + classes[row]], 1e-15));
    }
    losses[first / kGrain] = loss;
  });
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

}  // namespace

std::vector<double> shared_weights(const Recipe& recipe, const FeatureMatrix& features,
                                   std::span<const std::uint32_t> classes) {
  const std::size_t class_count = recipe.classes.size();
  const std::vector<std::size_t> groups = class_groups(recipe);
  const auto log_odds = [&](std::size_t own) { return std::log(recipe.priors[own] / (1 - recipe.priors[own])); };
  const std::size_t rows = std::min(classes.size(), std::max<std::size_t>(kMaxSharedRows / class_count, 1));
  // A row for each example and class: the bias, the class's prior log odds, and its feature of each group.
  FeatureMatrix stacked(rows * class_count, 2 + groups.size());
  std::vector<std::uint32_t> is_other(stacked.rows());
  std::vector<float> odds(class_count);
  for (std::size_t own = 0; own < class_count; ++own) odds[own] = static_cast<float>(log_odds(own));
  parallel_for(rows, 2048, [&](std::size_t begin, std::size_t end) {
    for (std::size_t nth = begin; nth < end; ++nth) {
      const std::size_t row = nth * classes.size() / rows;
      for (std::size_t own = 0; own < class_count; ++own) {
        const std::span<float> cells = stacked.row(nth * class_count + own);
        cells[0] = 1;
        cells[1] = odds[own];
        for (std::size_t group = 0; group < groups.size(); ++group)
          cells[2 + group] = features.row(row)[groups[group] + own];
        is_other[nth * class_count + own] = classes[row] == own ? 0 : 1;
      }
    }
  });
  const std::vector<double> shared = fit_regression(stacked, is_other, 1, {.cost = kCosts[kFirstCost]});

  std::vector<double> weights(class_count * features.columns());
  for (std::size_t own = 0; own < class_count; ++own) {
    const auto row = std::span(weights).subspan(own * features.columns());
    row[0] = shared[0] + shared[1] * log_odds(own);
    for (std::size_t group = 0; group < groups.size(); ++group) row[groups[group] + own] = shared[2 + group];
  }
  return weights;
}

Tuning tune_penalty(const Recipe& recipe, const FeatureMatrix& features, std::span<const std::uint32_t> classes,
                    std::optional<double> cost) {
  const std::size_t fitted = std::clamp<std::size_t>(classes.size() * 3 / 4, 1, kMaxFittedRows);
  const std::size_t scored = std::min(classes.size(), 2 * fitted);
  const auto sample = classes.first(fitted);
  const auto later = classes.subspan(fitted, scored - fitted);
  Penalty penalty{.cost = cost.value_or(kCosts[kFirstCost])};
  if (!recipe.raw) penalty.centre = shared_weights(recipe, features, sample);
  const auto fit = [&](std::span<const double> start) {
    return fit_regression(features, sample, recipe.classes.size(), penalty, {.start = start, .rough = true});
  };
  Tuning best{penalty, fit(penalty.centre)};
  if (cost || later.size() < kFewestScoredRows) return best;

  // The loss has one valley as a rule, so walk downhill.
  double least = log_loss(best.weights, features, fitted, later);
  const auto improves = [&](std::size_t index) {
    penalty.cost = kCosts[index];
    std::vector<double> weights = fit(best.weights);
    const double loss = log_loss(weights, features, fitted, later);
    if (loss >= least - (penalty.cost > best.penalty.cost ? kLeastGainToWeaken : 0)) return false;
    least = loss;
    best = {penalty, std::move(weights)};
    return true;
  };
  std::size_t index = kFirstCost;
  while (index > 0 && improves(index - 1)) --index;
  while (index >= kFirstCost && index + 1 < kCosts.size() && improves(index + 1)) ++index;
  return best;
}

}  // namespace probpath
