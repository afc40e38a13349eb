// Exports a model's features, with the values that its regression was trained on, for other learners.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "classify/model/model.hpp"
#include "classify/train/training_data.hpp"

namespace probpath {

class FeatureExporter {
 public:
  // The model must outlive this object. Throws InputError for a learned or a ranking model.
  FeatureExporter(const Model& model, const Execution& execution);

  // Of all the features but the bias.
  std::vector<std::string> names() const;
  // How many pairs to pass to `describe` at once.
  std::size_t batch_size() const;
  // Row by row. A pair that was trained on gets the features that it had in training, and any other those of `predict`.
  std::vector<double> describe(std::span<const Pair> pairs) const;

 private:
  const Model& model_;
  TrainingData training_;
  Execution execution_;
};

}  // namespace probpath
