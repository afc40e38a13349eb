// One class of a ranking model has weights for its own patterns, and for the end features of a few related classes. A
// spec with only those patterns, and all other classes merged into one, gives the same features for far less work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "classify/model/model.hpp"

namespace probpath {

class Focus {
 public:
  // The places in `whole` of the patterns and classes to keep. Both ascend.
  Focus(const FeatureSpec& whole, std::span<const std::size_t> patterns, std::span<const std::uint32_t> classes);
  // Keeps the patterns and classes that have a weight for this class.
  Focus(const Model& model, std::uint32_t class_index);

  const FeatureSpec& spec() const { return spec_; }
  // For each feature, its place in the whole spec. Those of the merged class have none.
  std::span<const std::optional<std::size_t>> columns() const { return columns_; }

  std::uint32_t class_of(std::uint32_t class_index) const { return places_[class_index]; }
  std::vector<Observation> links_of(std::span<const Observation> links) const;

 private:
  FeatureSpec spec_;
  std::vector<std::optional<std::size_t>> columns_;
  std::vector<std::uint32_t> places_;
};

}  // namespace probpath
