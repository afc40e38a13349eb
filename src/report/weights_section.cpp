#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "classify/features/predictor.hpp"
#include "classify/features/weights.hpp"
#include "learn/learned_edges.hpp"
#include "report/html.hpp"
#include "report/report.hpp"
#include "support/execution.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// For each term, the mean size of its share in the log odds of the predicted class.
std::vector<double> influences(const ScoredLinks& evaluation, std::span<const ScoreTerm> terms,
                               const Execution& execution) {
  constexpr std::size_t kMaxBatch = std::size_t{1} << 16;
  constexpr double kUnit = 0x1p-20;  // Sums of its multiples are exact, so the order of the links has no effect.
  const Model& model = evaluation.model;
  const std::span<const Pair> pairs = evaluation.pairs;
  BatchProgress progress(execution, pairs.size());
  Predictor predictor(model, progress.execution());
  std::vector<double> sums(terms.size());
  progress.for_each_batch(
      pairs, std::min(kMaxBatch, predictor.batch_size()), [&](std::span<const Pair> some, std::size_t done) {
        const FeatureMatrix features = predictor.describe(some);
        for (std::size_t row = 0; row < features.rows(); ++row) {
          const std::uint32_t predicted = evaluation.predictions.classes[done + row];
          for (std::size_t index = 0; index < terms.size(); ++index)
            sums[index] += std::round(std::abs(share_of(model, terms[index], predicted, features.row(row))) / kUnit);
        }
      });
  for (double& sum : sums) sum *= kUnit / static_cast<double>(pairs.size());
  return sums;
}

std::string term_head(const ScoreTerm& term) {
  if (term.pattern == nullptr) return html::row_head(fmt::format("<i>{}</i>", term.name));
  const std::string text = fmt::format("<code>{}</code>", html::name(term.pattern->text()));
  if (term.name == term.pattern->text()) return html::row_head(text);
  return html::row_head(fmt::format("{}<small>{}</small>", html::name(term.name), text));
}

constexpr std::size_t kTenths = 10;

std::string edges_row(const std::string& label, std::span<const double> probabilities) {
  std::array<std::size_t, kTenths> counts{};
  for (const double probability : probabilities) {
    ++counts[std::min(static_cast<std::size_t>(probability * kTenths), kTenths - 1)];
  }
  const auto edges = static_cast<double>(probabilities.size());
  std::string cells =
      html::row_head(html::name(label)) + html::cell(with_commas(probabilities.size())) +
      html::cell(html::probability(std::accumulate(probabilities.begin(), probabilities.end(), 0.0) / edges));
  for (const std::size_t count : counts)
    cells += html::shaded_cell(with_commas(count), static_cast<double>(count) / edges);
  return html::row(cells);
}

}  // namespace

std::string weights_section(const ScoredLinks& evaluation, const Execution& execution) {
  constexpr std::size_t kShownAtFirst = 20;
  const Model& model = evaluation.model;
  const Classes& classes = model.spec.classes;
  std::vector<ScoreTerm> terms = terms_of(model.spec);
  std::erase_if(terms, [](const ScoreTerm& term) { return term.kind == Share::Kind::bias; });
  const std::vector<double> influence = on_threads(execution, [&] { return influences(evaluation, terms, execution); });
  std::vector<std::size_t> order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return std::pair(-influence[index], index); });

  double heaviest = 0;
  for (const ScoreTerm& term : terms) {
    for (const double weight : weights_of(model, term)) heaviest = std::max(heaviest, std::abs(weight));
  }
  std::string first_rows;
  std::string other_rows;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const ScoreTerm& term = terms[order[place]];
    const double size = influence[order[place]];
    std::string cells =
        term_head(term) + html::cell(html::number(size)) + html::cell(html::bar(size / influence[order[0]]));
    for (const double weight : weights_of(model, term))
      cells += html::shaded_cell(html::number(weight, classes.size() > 12 ? 1 : 2), weight / heaviest);
    if (term.pattern == nullptr) cells += fmt::format("<td colspan=\"{}\"></td>", classes.size());
    (place < kShownAtFirst ? first_rows : other_rows) += html::row(cells);
  }

  const std::string heads =
      html::row(fmt::format(R"(<td colspan="3"></td><th colspan="{}">Weight for class</th>)", classes.size())) +
      html::row(html::column_heads({{"Pattern", "Influence", ""}}) + html::name_heads(classes.names));
  std::string tables = html::table("weights", heads, first_rows, html::grid_class(classes.size()));
  if (!other_rows.empty()) {
    tables += fmt::format("<details><summary>{} of less influence</summary>\n{}</details>\n",
                          counted(order.size() - kShownAtFirst, "more row"),
                          html::table("more-weights", heads, other_rows, html::grid_class(classes.size())));
  }
  return html::section("Patterns",
                       "Influence is how far a row moved the log odds of the predicted class, up or down, on average "
                       "over these links. A blue weight means that a path speaks for the class, and an orange one "
                       "against. With <code>$class</code>, it is the weight on that class's own paths.",
                       tables);
}

std::string edges_section(const Model& model) {
  std::vector<std::string> heads = {"Label", "Edges", "Mean"};
  for (std::size_t tenth = 0; tenth < kTenths; ++tenth) heads.push_back(fmt::format("0.{}+", tenth));
  std::string rows;
  for (const std::string& label : model.graph.labels()) {
    const auto [begin, end] = edges_of(model.graph, label);
    const auto probabilities = model.graph.probabilities().subspan(begin, end - begin);
    if (std::ranges::any_of(probabilities, [](double value) { return value < 1; }))
      rows += edges_row(label, probabilities);
  }
  return html::section("Edge probabilities",
                       fmt::format("This model has no weights: it answers with the probabilities of paths that match "
                                   "<code>{}</code>. The table counts the edges in each tenth of probability, for each "
                                   "label that has uncertain ones.",
                                   html::name(model.spec.patterns[0].text())),
                       html::table("edges", html::row(html::column_heads(heads)), rows));
}

}  // namespace probpath
