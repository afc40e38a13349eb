#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "classify/features/feature_rows.hpp"
#include "classify/model/model.hpp"
#include "engine/engine.hpp"
#include "solver/feature_matrix.hpp"

namespace probpath {

// How much evidence the priors are worth beside a pattern's paths.
inline constexpr double kPathSmoothing = 1.5;
// What a path's probability is multiplied by. It keeps a certain path's evidence finite, and its worth the same for any
// number of worlds.
inline constexpr double kMostCertain = 0.999;

// A row is the bias, then the features of each pattern in turn, and then those of the two ends.
std::size_t feature_count(const Recipe& recipe);
std::size_t feature_count(const Recipe& recipe, const Pattern& pattern);
std::size_t first_end_feature(const Recipe& recipe);
// One for each feature.
std::vector<std::string> feature_names(const Recipe& recipe);
// Where each run of features with one for each class starts.
std::vector<std::size_t> class_groups(const Recipe& recipe);

// Counts the recipe's patterns, by class, with a pair's own links hidden.
Engine make_engine(const Recipe& recipe, const Graph& graph, Execution execution);

// Describes pairs by the paths between their ends, and by the classes of each end's links.
class LinkFeatures {
 public:
  // `graph` was made from `links`. The recipe and the links must outlive this object.
  LinkFeatures(const Recipe& recipe, const Graph& graph, std::span<const Observation> links, Execution execution);

  // How many pairs to pass to `fill` at once, if the caller holds `extra_bytes` for each.
  std::size_t batch_size(std::size_t extra_bytes) const { return engine_.batch_size(extra_bytes); }

  // Fills a row for each pair, from `first_row` on.
  void fill(std::span<const Pair> pairs, FeatureMatrix& features, std::size_t first_row);

 private:
  Engine engine_;
  FeatureRows rows_;
};

}  // namespace probpath
