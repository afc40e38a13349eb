#pragma once

#include <deque>
#include <span>
#include <vector>

#include "cpu/mask_store.hpp"

namespace probpath::cpu {

// Computes one side's frontiers for one task after another, each when it is first asked for. For one thread, though a
// step over millions of arcs takes the help of idle ones.
class Sweeper {
 public:
  Sweeper(const Context& context, Side side);

  void start(std::uint32_t node, const Mask& worlds, const Rules& rules);
  const RowTable& frontier(FrontierId id);
  // Of a frontier that was asked for since `start`. Any number of threads may call it.
  const RowTable& computed(FrontierId id) const { return tables_[table_of_[id]]; }
  bool is_computed(FrontierId id) const { return computed_in_[id] == task_; }

  // The part of a frontier, not in a closure, at the nodes that the filter holds. Valid until the next call.
  const RowTable& filtered(FrontierId id, const NodeBits& filter);

 private:
  RowTable& table(FrontierId id) { return tables_[table_of_[id]]; }
  RowTable& fresh_table(FrontierId id);
  void advance(const Feed& feed, FrontierId id);
  void close(FrontierId begin, FrontierId end);
  void spread_once(FrontierId begin, FrontierId end);
  void pull_until_sparse(FrontierId begin, FrontierId end, std::size_t few_nodes);
  std::size_t pull_together(const Feed& feed, NodeBits changed, RowTable& out, std::span<const NodeBits> marks);

  const Context& context_;
  const std::vector<Frontier>& frontiers_;
  Mask worlds_{};
  Rules rules_;
  std::uint64_t task_ = 0;
  std::vector<std::uint64_t> computed_in_;
  std::vector<std::uint32_t> table_of_;  // Tables are made on first use.
  std::deque<RowTable> tables_;
  RowTable filtered_;
  // For each frontier of the closure at work: worlds yet to be spread, in this round and the next.
  std::vector<RowTable> now_;
  std::vector<RowTable> next_;
};

}  // namespace probpath::cpu
