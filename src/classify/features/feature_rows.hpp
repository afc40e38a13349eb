// Turns the hits of a recipe's patterns, and the classes of each end's links, into features. A pair's own links are
// left out of the latter. Stored weights rest on these features: to change them is to change the model's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "classify/model/levels.hpp"
#include "classify/model/model.hpp"
#include "solver/feature_matrix.hpp"

namespace probpath {

class FeatureRows {
 public:
  // The recipe and the links must outlive this object.
  FeatureRows(const Recipe& recipe, std::size_t node_count, std::span<const Observation> links);

  // For pairs that are known to have none of the links: it saves looking, and the links may then go.
  void forget_links() { links_ = {}; }

  // Fills a row for each pair, from `first_row` on. `hits` go by pair, and then by `Recipe::patterns_by_class`.
  void fill(std::span<const Pair> pairs, std::span<const std::uint32_t> hits, FeatureMatrix& features,
            std::size_t first_row) const;

 private:
  // Sums over the links that have a node at one end: a row a node, and a column a class.
  struct Tallies {
    std::vector<double> counts;
    // The smoothed class shares of the node at the other end. Five stars mean less from one who sees only good films.
    std::vector<double> partners;
  };

  // What a number of hits comes to.
  struct Worth {
    double share;
    double evidence;
  };

  class Writer;

  Worth worth_of(std::uint32_t hits) const;
  std::span<const Observation> own_links(Pair pair) const;
  void add_paths(const std::uint32_t* hits, Writer& row) const;
  void add_ends(Pair pair, Writer& row) const;

  const Recipe& recipe_;
  std::span<const Observation> links_;
  std::vector<std::uint32_t> link_starts_;  // By source.
  std::vector<std::uint8_t> has_evidence_;  // By pattern; or by pattern and class, if the features are raw.
  std::vector<Worth> worths_;               // Of the first few numbers of hits.
  bool one_sided_;
  Tallies sent_;
  Tallies received_;
  std::optional<LevelEffects> levels_;
};

}  // namespace probpath
