#pragma once

#include <cstddef>
#include <span>

#include "classify/link_features.hpp"
#include "classify/model.hpp"

namespace probpath {

// Predicts batch after batch with one engine. The model must outlive it.
class Predictor {
 public:
  Predictor(const Model& model, Execution execution);

  // How many pairs to pass to `predict` at once, if the caller holds `extra_bytes` for each.
  std::size_t batch_size(std::size_t extra_bytes = 0) const;
  Predictions predict(std::span<const Pair> pairs);

 private:
  const Model& model_;
  LinkFeatures describer_;
};

}  // namespace probpath
