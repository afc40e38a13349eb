#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "cpu/kernels/dense_kernels.hpp"
#include "cpu/mask_store.hpp"
#include "cpu/sweep/passes.hpp"

namespace probpath::cpu {

// The arcs that one pass crosses.
struct PassArcs {
  static std::size_t bytes_for(const Context& context, const Pass& pass);

  PassArcs(const Context& context, const Pass& pass, std::size_t half);

  std::map<RelationId, DenseArcs> steps;
  DenseArcs last_hops;  // Of the joins that do not start from the anchor itself.
};

// Computes the frontiers of one pass, which has no closure, for a tile of anchors in half a block. For one thread.
class DenseSweeper {
 public:
  static std::size_t bytes_for(const Context& context, const Pass& pass);

  DenseSweeper(const Context& context, const Pass& pass, const PassArcs& arcs);

  // For up to kTile anchors.
  void sweep(const HalfMask& worlds, std::span<const std::uint32_t> anchors);

  // Of kStart or one of the pass's frontiers, for the nth anchor. Its rows stay in the same place.
  const DenseTable& table(FrontierId id, std::size_t nth) const { return tables_[first_table_[id] + nth]; }

 private:
  std::span<DenseTable> tile_of(FrontierId id, std::size_t anchors) { return {&tables_[first_table_[id]], anchors}; }
  void advance(const HalfMask& worlds, const Feed& feed, std::span<DenseTable> out, bool adds);
  const std::uint32_t* arcs_from(std::span<const DenseTable> tile, const DenseArcs& entering);

  const Plan& plan_;
  const DenseKernels& kernels_;
  const PassArcs& arcs_;
  const Pass& pass_;
  std::vector<std::size_t> first_table_;
  std::vector<DenseTable> tables_;
  LargeVector<HalfMask> rows_;
  std::vector<std::uint32_t> nodes_;
  std::vector<std::uint8_t> is_listed_;
  std::vector<std::uint8_t> held_;
  std::vector<std::uint32_t> chosen_;
};

}  // namespace probpath::cpu
