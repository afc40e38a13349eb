#include "report/weights_section.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "classify/features/batch_progress.hpp"
#include "classify/features/link_features.hpp"
#include "explain/terms.hpp"
#include "report/html.hpp"
#include "support/parallel.hpp"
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
  const std::size_t width = feature_count(model.recipe);
  BatchProgress progress(execution, pairs.size());
  LinkFeatures describer(model.recipe, model.graph, model.links, progress.execution());
  const std::size_t batch = std::min(kMaxBatch, describer.batch_size(width * sizeof(float)));
  std::vector<double> sums(terms.size());
  for (std::size_t done = 0; done < pairs.size(); done += batch) {
    FeatureMatrix features(std::min(batch, pairs.size() - done), width);
    progress.start(done, features.rows());
    describer.fill(pairs.subspan(done, features.rows()), features, 0);
    for (std::size_t row = 0; row < features.rows(); ++row) {
      const std::uint32_t predicted = evaluation.predictions.classes[done + row];
      for (std::size_t index = 0; index < terms.size(); ++index)
        sums[index] += std::round(std::abs(share_of(model, terms[index], predicted, features.row(row))) / kUnit);
    }
  }
  for (double& sum : sums) sum *= kUnit / static_cast<double>(pairs.size());
  return sums;
}

// One a class; with `$class`, that on the class's own paths. The ends have several a class, and so none here.
std::vector<double> weights_of(const Model& model, const ScoreTerm& term) {
  if (term.pattern == nullptr) return {};
  const std::size_t width = model.weights.size() / model.recipe.classes.size();
  std::vector<double> weights(model.recipe.classes.size());
  for (std::size_t own = 0; own < weights.size(); ++own)
    weights[own] = model.weights[own * width + term.begin + (term.pattern->has_class() ? own : 0)];
  return weights;
}

std::string term_head(const ScoreTerm& term) {
  if (term.pattern == nullptr) return html::row_head(fmt::format("<i>{}</i>", term.name));
  const std::string text = fmt::format("<code>{}</code>", html::name(term.pattern->text()));
  if (term.name == term.pattern->text()) return html::row_head(text);
  return html::row_head(fmt::format("{}<small>{}</small>", html::name(term.name), text));
}

}  // namespace

std::string weights_section(const ScoredLinks& evaluation, const Execution& execution) {
  constexpr std::size_t kShownAtFirst = 20;
  const Model& model = evaluation.model;
  const Classes& classes = model.recipe.classes;
  std::vector<ScoreTerm> terms = terms_of(model.recipe);
  std::erase_if(terms, [](const ScoreTerm& term) { return term.kind == Share::Kind::bias; });
  std::vector<double> influence;
  with_threads(execution.threads, [&] { influence = influences(evaluation, terms, execution); });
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

}  // namespace probpath
