#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "plan/plan.hpp"
#include "support/memory.hpp"

namespace probpath::cpu {

// What every search in one block of worlds shares.
struct Context {
  const Plan& plan;
  const Kernels& kernels;
  std::uint32_t node_count;
  std::vector<Arcs> arcs;  // By RelationId.
  MemoryBudget& budget;

  RowTable new_table() const { return {node_count, budget}; }
  std::vector<RowTable> new_tables(std::size_t count) const;
};

// Supplies edge masks: from a table when they will be used often enough and fit, and else at each crossing.
class MaskStore {
 public:
  MaskStore(const GraphData& graph, const Kernels& kernels) : graph_(graph), kernels_(kernels) {}

  std::uint32_t node_count() const { return graph_.node_count(); }
  void release() { choose({}, 0); }
  // Decides on a table for the plan's relations, of at most `budget` bytes. Returns its size.
  std::size_t choose(const Plan& plan, std::size_t budget);

  // For the plan last chosen for. Draws the table, unless it already holds this block.
  Context context(const Plan& plan, const Block& block, MemoryBudget& budget);

 private:
  const GraphData& graph_;
  const Kernels& kernels_;
  std::vector<std::uint32_t> layers_;
  // Spans the edges from the first of the layers to the last; rows of other layers are never touched.
  LargeVector<Mask> table_;
  std::optional<Block> drawn_;
};

}  // namespace probpath::cpu
