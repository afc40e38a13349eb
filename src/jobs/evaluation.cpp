// Scores a model on links, and makes the tables and the report of that.
#include <cmath>

#include "classify/evaluate/leaks.hpp"
#include "classify/evaluate/metrics.hpp"
#include "report/report.hpp"
#include "support/execution.hpp"

namespace probpath {
namespace {

void tabulate_classes(const Classes& classes, std::span<const ClassScores> scores, Evaluation& evaluation) {
  Results& table = evaluation.classes;
  table = {{.texts = {"class"}, .numbers = {"links", "predicted", "precision", "recall", "f1"}, .counts = 2},
           {1, TextColumn()}};
  if (classes.numeric()) table.columns.numbers.emplace_back("mae");
  evaluation.confusion.columns = {.texts = {"class"}, .numbers = classes.names, .counts = classes.size()};
  for (const ClassScores& one : scores) {
    table.texts[0].push_back(one.name);
    table.numbers.insert(table.numbers.end(), {static_cast<double>(one.links), static_cast<double>(one.predicted),
                                               one.precision(), one.recall(), one.f1()});
    if (classes.numeric()) table.numbers.push_back(one.mae());
    for (const std::size_t count : one.given) evaluation.confusion.numbers.push_back(static_cast<double>(count));
  }
  evaluation.confusion.texts = table.texts;
}

}  // namespace

Evaluation Classifier::evaluate_in_full(const Links& links, const EvaluateOptions& options,
                                        const Execution& execution) const {
  const Model& model = *model_;
  std::vector<std::string> warnings;
  const auto warn = [&](std::string_view text) {
    warnings.emplace_back(text);
    send_note(execution, text);
  };
  const std::vector<Pair> pairs = review_links(model, links, {.on_note = warn});
  const Predictions predictions = predict_unseen(model, links, pairs, options.trained, execution);
  Evaluation evaluation{.scores = score(model.spec.classes, links, predictions)};
  tabulate_classes(model.spec.classes, score_classes(model.spec.classes, links, predictions), evaluation);
  if (!options.report_name) return evaluation;
  const std::vector<Metric> metrics = list_metrics(evaluation.scores);
  evaluation.report = make_report({model, *options.report_name, links, pairs, predictions, metrics, warnings},
                                  without_notes(execution));
  return evaluation;
}

Scores Classifier::evaluate(const Links& links, const Execution& execution, Trained trained) const {
  return evaluate_in_full(links, {.trained = trained}, execution).scores;
}

Scores Classifier::evaluate_baseline(const Links& links) const { return score_baseline(*model_, links); }

std::vector<Metric> list_metrics(const RankingScores& scores) {
  return {{"mrr", scores.mrr},          {"hits@1", scores.hits_at_1},
          {"hits@3", scores.hits_at_3}, {"hits@10", scores.hits_at_10},
          {"reached", scores.reached},  {"frequency_mrr", scores.frequency_mrr}};
}

Results tabulate(std::span<const Scores> folds) {
  ResultColumns columns{.texts = {"fold"}};
  for (const Metric& metric : list_metrics(folds[0])) columns.numbers.emplace_back(metric.name);
  TextColumn names;
  std::vector<double> values;
  for (const Scores& scores : folds) {
    names.push_back(std::to_string(names.size() + 1));
    for (const Metric& metric : list_metrics(scores)) values.push_back(metric.value);
  }

  const std::size_t width = columns.numbers.size();
  const auto count = static_cast<double>(folds.size());
  std::vector<double> means(width);
  std::vector<double> squares(width);
  for (std::size_t cell = 0; cell < values.size(); ++cell) means[cell % width] += values[cell] / count;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    squares[cell % width] += std::pow(values[cell] - means[cell % width], 2);
  }
  names.push_back("mean");
  values.insert(values.end(), means.begin(), means.end());
  names.push_back("sd");
  for (const double sum : squares) values.push_back(std::sqrt(sum / (count - 1)));
  return {std::move(columns), {std::move(names)}, std::move(values)};
}

}  // namespace probpath
