// What a conditional model looks at.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "relational/data/attributes.hpp"
#include "relational/data/neighbourhoods.hpp"

namespace probpath::relational {

// The multiset of an attribute's values over the nodes that a pattern reaches.
struct Feature {
  // In place of an attribute: every node has the one value 0, so the multiset counts the nodes.
  static constexpr std::uint32_t kDegree = 0xFFFFFFFFU;

  std::string pattern;  // Empty for the row itself.
  std::uint32_t attribute = 0;
  std::uint32_t size = 0;  // How many values there are.
  // It repeats evidence of other features. A regression or a tree can allow for that, and naive Bayes cannot.
  bool overlaps = false;
  // Another feature holds its values together with those by other labels or directions.
  bool is_pooled = false;

  bool is_own() const { return pattern.empty(); }
  bool is_degree() const { return attribute == kDegree; }
};

// "PATTERN@ATTRIBUTE" taken apart. The attribute may be empty.
struct NeighbourRequest {
  std::string pattern;
  std::string attribute;
  bool is_reached = false;  // Set by `choose_features` once the pattern leads some target to the attribute.
};

// Throws InputError.
NeighbourRequest parse_neighbours(const std::string& text);

// As `parse_neighbours` takes it.
std::string feature_name(const Feature& feature, const Schema& schema);

// The row's other attributes, and those of the neighbours that are asked for or, if none are, of the default ones.
std::vector<Feature> choose_features(const Contents& contents, const Schema& schema, std::uint32_t target,
                                     std::span<NeighbourRequest> asked, Neighbourhoods& neighbourhoods,
                                     const Execution& execution);

}  // namespace probpath::relational
