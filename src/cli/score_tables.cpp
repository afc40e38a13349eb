#include "cli/score_tables.hpp"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "io/write/result_writer.hpp"

namespace probpath::cli {
namespace {

void write_table(OutputFile& output, ResultColumns columns, const TextColumn& names, std::span<const double> numbers) {
  ResultWriter writer(output, std::move(columns));
  writer.write({{&names}}, numbers);
  writer.commit();
}

}  // namespace

void write_metrics(OutputFile& output, std::span<const Metric> metrics) {
  TextColumn names;
  std::vector<double> values;
  for (const Metric& metric : metrics) {
    names.push_back(metric.name);
    values.push_back(metric.value);
  }
  write_table(output, {.texts = {"metric"}, .numbers = {"value"}}, names, values);
}

void write_class_scores(OutputFile& output, const Classes& classes, std::span<const ClassScores> scores) {
  ResultColumns columns{
      .texts = {"class"}, .numbers = {"links", "predicted", "precision", "recall", "f1"}, .counts = 2};
  if (classes.numeric()) columns.numbers.emplace_back("mae");
  TextColumn names;
  std::vector<double> values;
  for (const ClassScores& one : scores) {
    names.push_back(one.name);
    values.insert(values.end(), {static_cast<double>(one.links), static_cast<double>(one.predicted), one.precision(),
                                 one.recall(), one.f1()});
    if (classes.numeric()) values.push_back(one.mae());
  }
  write_table(output, std::move(columns), names, values);
}

void write_confusion(OutputFile& output, const Classes& classes, std::span<const ClassScores> scores) {
  TextColumn names;
  std::vector<double> counts;
  for (const ClassScores& one : scores) {
    names.push_back(one.name);
    for (const std::size_t count : one.given) counts.push_back(static_cast<double>(count));
  }
  write_table(output, {.texts = {"class"}, .numbers = classes.names, .counts = classes.size()}, names, counts);
}

void write_fold_scores(OutputFile& output, std::span<const Scores> folds) {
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
  write_table(output, std::move(columns), names, values);
}

}  // namespace probpath::cli
