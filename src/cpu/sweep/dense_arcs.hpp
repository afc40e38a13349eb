#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/mask_store.hpp"

namespace probpath::cpu {

inline constexpr std::uint32_t kHalfLanes = kLanes / 2;

// It fills one cache line.
struct alignas(64) HalfMask {
  std::uint32_t words[kHalfLanes];
};

inline HalfMask half_of(const Mask& mask, std::size_t index) {
  HalfMask half;
  std::copy_n(mask.words + index * kHalfLanes, kHalfLanes, half.words);
  return half;
}

// How far masks are fetched before they are read. They come from the last-level cache, and an arc takes little time.
inline constexpr std::size_t kArcsAhead = 40;

// The arcs of some relations, copied so that a loop reads them, and one half of their masks, straight through. Each
// node has a row for each relation, one after another. For simple paths, self-loops are left out.
class DenseArcs {
 public:
  static std::size_t bytes_for(const Context& context, std::span<const RelationId> relations);

  // None of the relations has its masks drawn at each crossing.
  DenseArcs(const Context& context, std::vector<RelationId> relations, std::size_t half);

  std::uint32_t size() const { return offsets_.back(); }
  const std::uint32_t* offsets() const { return offsets_.data(); }  // By row.
  const std::uint32_t* ends() const { return ends_.data(); }        // Each arc's other end.
  Masks kind() const { return masks_.empty() ? Masks::certain : Masks::tabled; }
  const HalfMask* masks() const { return masks_.data(); }
  // Those that have an arc.
  std::span<const std::uint32_t> nodes() const { return nodes_; }

  std::size_t first_row(std::uint32_t node) const { return node * relations_.size(); }
  std::uint32_t place_of(RelationId relation) const {
    return static_cast<std::uint32_t>(std::ranges::find(relations_, relation) - relations_.begin());
  }
  // Their sum, from a sample if the nodes are many.
  std::size_t rough_degrees(std::span<const std::uint32_t> nodes) const {
    const std::size_t step = 1 + nodes.size() / 128;
    std::size_t sum = 0;
    for (std::size_t nth = 0; nth < nodes.size(); nth += step)
      sum += offsets_[first_row(nodes[nth] + 1)] - offsets_[first_row(nodes[nth])];
    return sum * step;
  }

  [[gnu::always_inline]] void prefetch_offsets(std::uint32_t node) const {
    __builtin_prefetch(&offsets_[first_row(node)]);
    __builtin_prefetch(&offsets_[first_row(node + 1)]);
  }
  [[gnu::always_inline]] void prefetch_arcs(std::uint32_t node) const {
    constexpr std::uint32_t kMostEnds = 64;  // The processor follows a longer run by itself.
    const std::uint32_t first = offsets_[first_row(node)];
    prefetch_all(std::span(ends_).subspan(first, std::min(kMostEnds, size() - first)));
    if (masks_.empty()) return;
    prefetch_all(std::span(masks() + first, std::min<std::size_t>(kArcsAhead, offsets_[first_row(node + 1)] - first)));
  }

 private:
  std::vector<RelationId> relations_;
  std::vector<std::uint32_t> offsets_;
  std::vector<std::uint32_t> ends_;
  std::vector<std::uint32_t> nodes_;
  LargeVector<HalfMask> masks_;  // With kArcsAhead to spare. Empty if all the relations are certain.
};

}  // namespace probpath::cpu
