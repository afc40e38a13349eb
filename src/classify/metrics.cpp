#include "classify/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace probpath {
namespace {

constexpr double kLeastProbability = 1e-15;

struct ClassTally {
  double links = 0;
  double chosen = 0;
  double right = 0;
  double absolute_error = 0;
};

}  // namespace

Scores score(const Classes& classes, const Links& links, const Predictions& predictions) {
  const std::vector<std::uint32_t> places = match_classes(classes, links);
  std::vector<ClassTally> tallies(std::max<std::size_t>(classes.size(), std::ranges::max(places) + 1));
  double surprise = 0;
  double squared_error = 0;
  for (std::size_t row = 0; row < links.rows.size(); ++row) {
    const std::uint32_t truth = places[links.rows[row].class_index];
    const std::uint32_t chosen = predictions.classes[row];
    const auto probabilities = std::span(predictions.probabilities).subspan(row * classes.size(), classes.size());
    ++tallies[truth].links;
    ++tallies[chosen].chosen;
    if (chosen == truth) ++tallies[truth].right;
    const bool seen = truth < classes.size();
    surprise -= std::log(std::max(seen ? probabilities[truth] : 0, kLeastProbability));
    if (!classes.numeric()) continue;
    const double value = seen ? classes.values[truth] : links.class_values[links.rows[row].class_index];
    tallies[truth].absolute_error += std::abs(classes.values[chosen] - value);
    squared_error += std::pow(classes.expected_value(probabilities) - value, 2);
  }

  std::erase_if(tallies, [](const ClassTally& tally) { return tally.links == 0; });
  const auto total = static_cast<double>(links.rows.size());
  const auto present = static_cast<double>(tallies.size());
  const auto sum = [&](const auto& term) {
    double result = 0;
    for (const ClassTally& tally : tallies) result += term(tally);
    return result;
  };
  Scores scores{
      .accuracy = sum([](const ClassTally& tally) { return tally.right; }) / total,
      .macro_recall = sum([](const ClassTally& tally) { return tally.right / tally.links; }) / present,
      .macro_f1 = sum([](const ClassTally& tally) { return 2 * tally.right / (tally.links + tally.chosen); }) / present,
      .log_loss = surprise / total};
  if (classes.numeric()) {
    scores.mae = sum([](const ClassTally& tally) { return tally.absolute_error; }) / total;
    scores.macro_mae = sum([](const ClassTally& tally) { return tally.absolute_error / tally.links; }) / present;
    scores.rmse = std::sqrt(squared_error / total);
  }
  return scores;
}

Scores score_baseline(const Model& model, const Links& links) {
  const std::vector<double>& priors = model.recipe.priors;
  Predictions predictions{.classes = std::vector(links.rows.size(), choose_class(model.optimize, priors, priors))};
  for (std::size_t row = 0; row < links.rows.size(); ++row) {
    predictions.probabilities.insert(predictions.probabilities.end(), priors.begin(), priors.end());
  }
  return score(model.recipe.classes, links, predictions);
}

std::vector<Metric> list_metrics(const Scores& scores) {
  std::vector<Metric> metrics;
  const auto add = [&](std::string_view name, std::optional<double> value) {
    if (value) metrics.push_back({name, *value});
  };
  add("mae", scores.mae);
  add("macro_mae", scores.macro_mae);
  add("rmse", scores.rmse);
  add("accuracy", scores.accuracy);
  add("macro_recall", scores.macro_recall);
  add("macro_f1", scores.macro_f1);
  add("log_loss", scores.log_loss);
  return metrics;
}

}  // namespace probpath
