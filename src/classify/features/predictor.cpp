#include "classify/features/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "classify/model/link_graph.hpp"
#include "solver/regression.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

double link_probability(std::span<const double> weights, std::span<const float> features, std::size_t class_index) {
  const double* const own = &weights[class_index * features.size()];
  return 1 / (1 + std::exp(-std::inner_product(features.begin(), features.end(), own, 0.0)));
}

// Each class against no link, so they need not sum to 1.
void link_probabilities(std::span<const double> weights, std::span<const float> features,
                        std::span<double> probabilities) {
  for (std::size_t own = 0; own < probabilities.size(); ++own)
    probabilities[own] = link_probability(weights, features, own);
}

std::vector<Pair> oriented(const Recipe& recipe, std::span<const Pair> pairs) {
  std::vector<Pair> turned(pairs.size());
  std::ranges::transform(pairs, turned.begin(), [&](Pair pair) { return recipe.oriented(pair); });
  return turned;
}

}  // namespace

std::vector<Pair> pairs_to_search(const Model& model, std::span<const Pair> pairs) {
  if (!classifies_nodes(model.recipe.layout)) return {pairs.begin(), pairs.end()};
  std::vector<NodeId> class_nodes;
  for (const std::string& name : model.recipe.classes.names) class_nodes.push_back(model.graph.find(name, kClassWord));
  std::vector<Pair> searched;
  searched.reserve(pairs.size() * class_nodes.size());
  for (const Pair& pair : pairs) {
    for (const NodeId class_node : class_nodes) searched.push_back({pair.source, class_node});
  }
  return searched;
}

Predictions predict_from_paths(const Model& model, std::vector<double> probabilities) {
  const std::vector<double>& priors = model.recipe.priors;
  const double world = 1.0 / model.recipe.query.worlds;
  std::vector<std::uint32_t> chosen(probabilities.size() / priors.size());
  for (std::size_t row = 0; row < chosen.size(); ++row) {
    const auto shares = std::span(probabilities).subspan(row * priors.size(), priors.size());
    const double total = std::accumulate(shares.begin(), shares.end(), world);
    for (std::size_t own = 0; own < shares.size(); ++own) shares[own] = (shares[own] + world * priors[own]) / total;
    chosen[row] = choose_class(model.optimize, shares, priors);
  }
  return {std::move(chosen), std::move(probabilities)};
}

Predictor::Predictor(const Model& model, Execution execution) : model_(model) {
  const Recipe& recipe = model.recipe;
  if (model.learned()) {
    search_.emplace<Engine>(model.graph, recipe.patterns_by_class(), recipe.query, std::move(execution),
                            EngineSettings{.hidden_labels = recipe.class_labels()});
  } else {
    search_.emplace<LinkFeatures>(recipe, model.graph, model.links, std::move(execution));
  }
}

std::size_t Predictor::batch_size(std::size_t extra_bytes) const {
  const Recipe& recipe = model_.recipe;
  // Larger batches would share little more work.
  constexpr std::size_t kMaxBatch = std::size_t{1} << 18;
  const std::size_t held = extra_bytes + (recipe.classes.size() + 1) * sizeof(double);
  if (const auto* describer = std::get_if<LinkFeatures>(&search_)) {
    return std::min(kMaxBatch, describer->batch_size(held + feature_count(recipe) * sizeof(float)));
  }
  const std::size_t searched_each = classifies_nodes(recipe.layout) ? recipe.classes.size() : 1;
  const std::size_t searched = std::get<Engine>(search_).batch_size(held / searched_each + sizeof(Pair));
  return std::clamp<std::size_t>(searched / searched_each, 1, kMaxBatch);
}

Predictions Predictor::predict(std::span<const Pair> asked) {
  const std::vector<Pair> pairs = oriented(model_.recipe, asked);
  if (auto* describer = std::get_if<LinkFeatures>(&search_)) return regress(*describer, pairs);
  const Counts counts = std::get<Engine>(search_).count(pairs_to_search(model_, pairs));
  std::vector<double> probabilities(counts.hits.size());
  for (std::size_t cell = 0; cell < probabilities.size(); ++cell) probabilities[cell] = counts.probability(cell);
  return predict_from_paths(model_, std::move(probabilities));
}

std::vector<double> Predictor::predict_links(std::span<const Pair> pairs, std::size_t class_index) {
  FeatureMatrix features(pairs.size(), feature_count(model_.recipe));
  std::get<LinkFeatures>(search_).fill(oriented(model_.recipe, pairs), features, 0);
  std::vector<double> probabilities(pairs.size());
  parallel_for(pairs.size(), 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      probabilities[row] = link_probability(model_.weights, features.row(row), class_index);
    }
  });
  return probabilities;
}

Predictions Predictor::regress(LinkFeatures& describer, std::span<const Pair> pairs) const {
  FeatureMatrix features(pairs.size(), feature_count(model_.recipe));
  describer.fill(pairs, features, 0);

  const std::size_t class_count = model_.recipe.classes.size();
  Predictions predictions{std::vector<std::uint32_t>(pairs.size()), std::vector<double>(pairs.size() * class_count)};
  parallel_for(pairs.size(), 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const auto probabilities = std::span(predictions.probabilities).subspan(row * class_count, class_count);
      (model_.recipe.ranks ? link_probabilities : class_probabilities)(model_.weights, features.row(row),
                                                                       probabilities);
      predictions.classes[row] = choose_class(model_.optimize, probabilities, model_.recipe.priors);
    }
  });
  return predictions;
}

}  // namespace probpath
