#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sampling/mask.hpp"
#include "support/memory_budget.hpp"

namespace probpath::cpu {

// A frontier: a mask for each node reached. Rows are numbered from 1 in the order they were added, and row 0 is empty,
// so that a lookup of an absent node needs no branch. The index is a hash table while the frontier is a small part of
// a large graph, which keeps it in cache, and otherwise a plain array by node.
class RowTable {
 public:
  static std::size_t bytes_for(double rows, std::uint32_t node_count);

  RowTable(std::uint32_t node_count, MemoryBudget& budget);

  std::uint32_t size() const { return size_; }
  bool direct() const { return shift_ == 0; }
  // The node of row i + 1.
  std::span<const std::uint32_t> nodes() const { return {nodes_.data() + 1, size_}; }
  const std::uint32_t* index() const { return index_.data(); }
  const Mask& row(std::uint32_t number) const { return rows_[number]; }
  Mask& row(std::uint32_t number) { return rows_[number]; }

  std::uint32_t find(std::uint32_t node) const { return index_[slot_of(node)]; }
  const Mask& at(std::uint32_t node) const { return rows_[find(node)]; }

  // A row for a node that has none, for the caller to fill. References to other rows may dangle afterwards.
  Mask& add(std::uint32_t node) {
    if (size_ == limit_) grow();
    nodes_[++size_] = node;
    index_[slot_of(node)] = size_;
    return rows_[size_];
  }

  // Makes it direct until it is cleared.
  void index_by_node() {
    if (!direct()) reindex(node_count_);
  }

  void clear();

 private:
  std::uint32_t slot_of(std::uint32_t node) const {
    if (direct()) return node;
    std::uint32_t slot = node * 0x9E3779B1U >> shift_;
    while (index_[slot] != 0 && nodes_[index_[slot]] != node) slot = (slot + 1) & (~0U >> shift_);
    return slot;
  }
  void empty_index();
  void shape_index(std::uint32_t rows);
  void reindex(std::uint32_t rows);
  void grow();

  std::uint32_t node_count_;
  std::uint32_t size_ = 0;
  std::uint32_t limit_ = 0;  // The size at which the rows or the index must grow.
  std::uint32_t paid_rows_ = 0;
  std::uint32_t shift_ = 0;  // From a hash to a slot; 0 when the index is by node.
  MemoryBudget::Share share_;
  LargeVector<std::uint32_t> index_;
  LargeVector<std::uint32_t> nodes_;
  LargeVector<Mask> rows_;
};

}  // namespace probpath::cpu
