#include "classify/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace probpath {
namespace {

constexpr double kLeastProbability = 1e-15;

struct ClassTally {
  double links = 0;
  double chosen = 0;
  double right = 0;
  double absolute_error = 0;
};

// Sets both areas, from the probabilities given to true and to false classes.
void add_areas(std::vector<double> of_true, std::vector<double> of_false, Scores& scores) {
  std::ranges::sort(of_true, std::greater{});
  std::ranges::sort(of_false, std::greater{});
  double right_pairs = 0;
  double precisions = 0;
  for (auto run = of_true.begin(); run != of_true.end();) {
    const auto next = std::upper_bound(run, of_true.end(), *run, std::greater{});
    const auto [tied, lower] = std::equal_range(of_false.begin(), of_false.end(), *run, std::greater{});
    const auto size = static_cast<double>(next - run);
    const auto found = static_cast<double>(next - of_true.begin());
    right_pairs += size * (static_cast<double>(of_false.end() - lower) + static_cast<double>(lower - tied) / 2);
    precisions += size * found / (found + static_cast<double>(lower - of_false.begin()));
    run = next;
  }
  scores.auc_roc = right_pairs / static_cast<double>(of_true.size()) / static_cast<double>(of_false.size());
  scores.auc_pr = precisions / static_cast<double>(of_true.size());
}

}  // namespace

Scores score(const Classes& classes, const Links& links, const Predictions& predictions) {
  const std::vector<std::uint32_t> places = match_classes(classes, links);
  std::vector<ClassTally> tallies(std::max<std::size_t>(classes.size(), std::ranges::max(places) + 1));
  double surprise = 0;
  double squared_error = 0;
  std::vector<double> of_true;
  std::vector<double> of_false;
  for (std::size_t row = 0; row < links.rows.size(); ++row) {
    const std::uint32_t truth = places[links.rows[row].class_index];
    const std::uint32_t chosen = predictions.classes[row];
    const auto probabilities = std::span(predictions.probabilities).subspan(row * classes.size(), classes.size());
    ++tallies[truth].links;
    ++tallies[chosen].chosen;
    if (chosen == truth) ++tallies[truth].right;
    const bool seen = truth < classes.size();
    of_true.push_back(seen ? probabilities[truth] : 0);
    for (std::size_t own = 0; own < classes.size(); ++own) {
      if (own != truth) of_false.push_back(probabilities[own]);
    }
    surprise -= std::log(std::max(of_true.back(), kLeastProbability));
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
  add_areas(std::move(of_true), std::move(of_false), scores);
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
  add("auc_roc", scores.auc_roc);
  add("auc_pr", scores.auc_pr);
  return metrics;
}

}  // namespace probpath
