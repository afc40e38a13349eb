// The regression of one class of a ranking, in three stages that are called in order. Each example is set twice against
// sampled negatives: once for each end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "classify/rank/focus.hpp"
#include "classify/rank/held_out_parts.hpp"
#include "support/memory.hpp"

namespace probpath {

class ClassFit {
 public:
  // The parts must outlive this object.
  ClassFit(Focus focus, std::size_t class_index, std::span<const HeldOutPart> parts);

  // What `fit` will hold for a while, and what `count` holds until then. Until the negatives are drawn, these are
  // guesses.
  std::size_t feature_bytes() const;
  std::size_t hit_bytes() const;

  // `links` are all the training links.
  void draw_negatives(std::span<const Observation> links);
  // Searches each group's graph once.
  void count(std::span<const PartGroup> groups, const Execution& execution);
  // `weights` are the class's row of those of the whole model.
  void fit(double cost, std::span<double> weights);

 private:
  std::size_t row_count() const;

  Focus focus_;
  std::size_t class_index_;
  std::span<const HeldOutPart> parts_;
  std::size_t run_count_ = 0;
  std::vector<Pair> pairs_;  // A row each.
  std::vector<float> offsets_;
  std::vector<std::size_t> run_starts_;
  std::vector<std::size_t> part_starts_;
  LargeVector<std::uint32_t> hits_;
};

}  // namespace probpath
