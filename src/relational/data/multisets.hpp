#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "relational/data/attributes.hpp"
#include "relational/data/features.hpp"

namespace probpath::relational {

// A multiset for each row and feature.
class MultisetTable {
 public:
  explicit MultisetTable(std::size_t features) : features_(features) {}

  // Row by row.
  void push_back(Multiset set) {
    entries_.insert(entries_.end(), set.begin(), set.end());
    starts_.push_back(entries_.size());
  }
  Multiset at(std::size_t row, std::size_t feature) const {
    const std::size_t cell = row * features_ + feature;
    return Multiset(entries_).subspan(starts_[cell], starts_[cell + 1] - starts_[cell]);
  }

 private:
  std::size_t features_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<Entry> entries_;
};

// The data as a model sees them.
struct View {
  const Contents& contents;
  const Schema& schema;
  std::vector<Cells> cells;
  Neighbourhoods neighbourhoods;

  // A hash of the node's name, for choices that must not depend on the order of rows.
  std::uint64_t key(std::uint32_t node) const;
};

// Collects the known values around the rows of one target. The view and the features must outlive it.
class Gatherer {
 public:
  Gatherer(View& view, std::uint32_t target, std::span<const Feature> features);

  // Valid until the next call.
  Multiset gather(std::uint32_t node, std::size_t feature);
  std::span<const Neighbour> neighbours(std::uint32_t node, std::size_t feature) const {
    return around_[feature]->of(node);
  }

 private:
  const View& view_;
  std::span<const Feature> features_;
  std::vector<const Neighbourhood*> around_;
  std::vector<float> weights_;  // By value. All 0 between calls.
  std::vector<Entry> found_;
};

// The rows in which a target is known.
struct Examples {
  std::size_t class_count = 0;
  std::vector<std::uint32_t> classes;
  std::vector<std::uint64_t> keys;
  MultisetTable sets;

  std::size_t size() const { return classes.size(); }
  // The logarithm of each class's share, with one row added to each.
  std::vector<float> log_priors() const;
  // Empties the multisets of this attribute.
  void forget(std::span<const Feature> features, std::uint32_t attribute);
};

// Among the neighbours of the rows whose target is known, the share whose target is known too. 1 if there are none.
double known_share_around(View& view, std::uint32_t target, std::span<const Feature> features);

// At most about `most` of them, picked by their keys.
Examples gather_examples(View& view, std::uint32_t target, std::span<const Feature> features, std::size_t most);

}  // namespace probpath::relational
