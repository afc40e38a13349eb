#include "classify/regularisation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "classify/link_features.hpp"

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

// Rows, and the class of each.
struct Sample {
  FeatureMatrix features;
  std::vector<std::uint32_t> classes;
};

Sample copy_rows(const FeatureMatrix& features, std::span<const Observation> examples, std::size_t begin,
                 std::size_t end) {
  Sample sample{.features = FeatureMatrix(end - begin, features.columns())};
  for (std::size_t row = begin; row < end; ++row) {
    std::ranges::copy(features.row(row), sample.features.row(row - begin).begin());
    sample.classes.push_back(examples[row].class_index);
  }
  return sample;
}

double log_loss(std::span<const double> weights, const FeatureMatrix& features, std::span<const Observation> examples,
                std::size_t begin, std::size_t end) {
  std::vector<double> probabilities(weights.size() / features.columns());
  double loss = 0;
  for (std::size_t row = begin; row < end; ++row) {
    class_probabilities(weights, features.row(row), probabilities);
    loss -= std::log(std::max(probabilities[examples[row].class_index], 1e-15));
  }
  return loss;
}

}  // namespace

std::vector<double> shared_weights(const Recipe& recipe, const FeatureMatrix& features,
                                   std::span<const std::uint32_t> classes) {
  const std::size_t class_count = recipe.classes.size();
  const std::vector<std::size_t> groups = class_groups(recipe);
  const auto log_odds = [&](std::size_t own) { return std::log(recipe.priors[own] / (1 - recipe.priors[own])); };
  const std::size_t rows = std::min(features.rows(), std::max<std::size_t>(kMaxSharedRows / class_count, 1));
  // A row for each example and class: the bias, the class's prior log odds, and its feature of each group.
  FeatureMatrix stacked(rows * class_count, 2 + groups.size());
  std::vector<std::uint32_t> is_other(stacked.rows());
  for (std::size_t place = 0; place < stacked.rows(); ++place) {
    const std::size_t row = place / class_count * features.rows() / rows;
    const std::size_t own = place % class_count;
    const std::span<float> cells = stacked.row(place);
    cells[0] = 1;
    cells[1] = static_cast<float>(log_odds(own));
    for (std::size_t group = 0; group < groups.size(); ++group)
      cells[2 + group] = features.row(row)[groups[group] + own];
    is_other[place] = classes[row] == own ? 0 : 1;
  }
  const std::vector<double> shared = fit_regression(stacked, is_other, 1, {.cost = kCosts[kFirstCost]});

  std::vector<double> weights(class_count * features.columns());
  for (std::size_t own = 0; own < class_count; ++own) {
    const auto row = std::span(weights).subspan(own * features.columns());
    row[0] = shared[0] + shared[1] * log_odds(own);
    for (std::size_t group = 0; group < groups.size(); ++group) row[groups[group] + own] = shared[2 + group];
  }
  return weights;
}

Tuning tune_penalty(const Recipe& recipe, const FeatureMatrix& features, std::span<const Observation> examples,
                    std::optional<double> cost) {
  const std::size_t fitted = std::clamp<std::size_t>(examples.size() * 3 / 4, 1, kMaxFittedRows);
  const std::size_t scored = std::min(examples.size(), 2 * fitted);
  const Sample sample = copy_rows(features, examples, 0, fitted);
  Penalty penalty{.cost = cost.value_or(kCosts[kFirstCost])};
  if (!recipe.raw) penalty.centre = shared_weights(recipe, sample.features, sample.classes);
  const auto fit = [&](std::span<const double> start) {
    return fit_regression(sample.features, sample.classes, recipe.classes.size(), penalty,
                          {.start = start, .rough = true});
  };
  Tuning best{penalty, fit(penalty.centre)};
  if (cost || scored - fitted < kFewestScoredRows) return best;

  // The loss has one valley as a rule, so walk downhill.
  double least = log_loss(best.weights, features, examples, fitted, scored);
  const auto improves = [&](std::size_t index) {
    penalty.cost = kCosts[index];
    std::vector<double> weights = fit(best.weights);
    const double loss = log_loss(weights, features, examples, fitted, scored);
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
