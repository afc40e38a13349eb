// Turns the hits of a spec's patterns, and the classes of each end's links, into features. A pair's own links are
// left out of the latter. Stored weights rest on these features: to change them is to change the model's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "classify/model/levels.hpp"
#include "classify/model/model.hpp"
#include "engine/engine.hpp"
#include "solver/feature_matrix.hpp"

namespace probpath {

class FeatureRows {
 public:
  // The spec and the links must outlive this object.
  FeatureRows(const FeatureSpec& spec, std::size_t node_count, std::span<const Observation> links);

  // Call it if no pair to be described has any of the links. That skips their lookup, and the links may be freed.
  void forget_links() { links_ = {}; }

  // Fills a row for each pair, from `first_row` on. `hits` go by pair, and then by `FeatureSpec::patterns_by_class`.
  void fill(std::span<const Pair> pairs, std::span<const std::uint32_t> hits, FeatureMatrix& features,
            std::size_t first_row) const;

 private:
  // Sums over the links that have a node at one end: a row a node, and a column a class.
  struct EndCounts {
    std::vector<double> counts;
    // The smoothed class shares of the node at the other end. Five stars mean less from one who sees only good films.
    std::vector<double> partners;
  };

  // The two features that a number of hits can give.
  struct HitValues {
    double share;
    double evidence;
  };

  class Writer;

  HitValues values_of(std::uint32_t hits) const;
  std::span<const Observation> own_links(Pair pair) const;
  void add_paths(const std::uint32_t* hits, Writer& row) const;
  void add_ends(Pair pair, Writer& row) const;

  const FeatureSpec& spec_;
  std::span<const Observation> links_;
  std::vector<std::uint32_t> link_starts_;  // By source.
  std::vector<std::uint8_t> has_evidence_;  // By pattern; or by pattern and class, if the features are raw.
  std::vector<HitValues> hit_values_;       // Of the first few numbers of hits.
  bool one_sided_;
  EndCounts sent_;
  EndCounts received_;
  std::optional<LevelEffects> levels_;
};

// How much evidence the priors are worth beside a pattern's paths.
inline constexpr double kPathSmoothing = 1.5;
// A factor on a path's probability. It keeps the evidence of a certain path finite, and the same for any number of
// worlds.
inline constexpr double kMostCertain = 0.999;

// A row is the bias, then the features of each pattern in turn, and then those of the two ends.
std::size_t feature_count(const FeatureSpec& spec);
std::size_t feature_count(const FeatureSpec& spec, const Pattern& pattern);
std::size_t first_end_feature(const FeatureSpec& spec);
// One for each feature.
std::vector<std::string> feature_names(const FeatureSpec& spec);
// Where each run of features with one for each class starts.
std::vector<std::size_t> class_groups(const FeatureSpec& spec);

// Counts the spec's patterns, by class, with a pair's own links hidden.
Engine make_engine(const FeatureSpec& spec, const Graph& graph, Execution execution);

}  // namespace probpath
