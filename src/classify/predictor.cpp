#include "classify/predictor.hpp"

#include <algorithm>
#include <utility>

#include "classify/regression.hpp"
#include "support/parallel.hpp"

namespace probpath {

Predictor::Predictor(const Model& model, Execution execution)
    : model_(model), describer_(model.recipe, model.graph, model.links, std::move(execution)) {}

std::size_t Predictor::batch_size(std::size_t extra_bytes) const {
  const Recipe& recipe = model_.recipe;
  // Larger batches would share little more work.
  constexpr std::size_t kMaxBatch = std::size_t{1} << 18;
  const std::size_t held = feature_count(recipe) * sizeof(float) + (recipe.classes.size() + 1) * sizeof(double);
  return std::min(kMaxBatch, describer_.batch_size(extra_bytes + held));
}

Predictions Predictor::predict(std::span<const Pair> pairs) {
  FeatureMatrix features(pairs.size(), feature_count(model_.recipe));
  describer_.fill(pairs, features, 0);

  const std::size_t class_count = model_.recipe.classes.size();
  Predictions predictions{std::vector<std::uint32_t>(pairs.size()), std::vector<double>(pairs.size() * class_count)};
  parallel_for(pairs.size(), 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const auto probabilities = std::span(predictions.probabilities).subspan(row * class_count, class_count);
      class_probabilities(model_.weights, features.row(row), probabilities);
      predictions.classes[row] = choose_class(model_.optimize, probabilities, model_.recipe.priors);
    }
  });
  return predictions;
}

}  // namespace probpath
