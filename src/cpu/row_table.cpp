// The constants here are untuned: no comparison with other values is recorded.
#include "cpu/row_table.hpp"

#include <algorithm>
#include <bit>

namespace probpath::cpu {
namespace {

constexpr std::uint32_t kAlwaysDirect = 16384;  // Nodes.
constexpr std::uint32_t kFewestRows = 16;
constexpr std::size_t kSlotsPerRow = 4;  // Most lookups miss, and a miss ends at the first empty slot.

std::size_t slots_for(std::uint32_t rows, std::uint32_t node_count) {
  const std::size_t slots = std::bit_ceil(kSlotsPerRow * std::max(rows, kFewestRows));
  return node_count <= kAlwaysDirect ? node_count : std::min<std::size_t>(slots, node_count);
}

std::size_t bytes_of(std::size_t rows, std::size_t slots) {
  return (rows + 1) * (sizeof(Mask) + sizeof(std::uint32_t)) + slots * sizeof(std::uint32_t);
}

}  // namespace

std::size_t RowTable::bytes_for(double rows, std::uint32_t node_count) {
  const auto count = static_cast<std::uint32_t>(std::min<double>(rows, node_count));
  return bytes_of(count, slots_for(count, node_count));
}

RowTable::RowTable(std::uint32_t node_count, MemoryBudget& budget)
    : node_count_(node_count), share_(budget), nodes_(1), rows_(1) {
  rows_[0] = Mask::none();
  shape_index(0);
}

void RowTable::empty_index() {
  // Latest first, so that no probe sequence is cut before it is followed.
  for (std::uint32_t row = size_; row > 0; --row) index_[slot_of(nodes_[row])] = 0;
}

void RowTable::shape_index(std::uint32_t rows) {
  const std::size_t slots = slots_for(rows, node_count_);
  if (slots > index_.size()) {
    share_.grow_to(bytes_of(paid_rows_, slots));
    index_ = LargeVector<std::uint32_t>();
    index_.resize(slots);
    std::ranges::fill(index_, 0);
  }
  shift_ = slots == node_count_ ? 0 : 32 - static_cast<std::uint32_t>(std::countr_zero(slots));
  limit_ = direct() ? paid_rows_ : std::min(paid_rows_, static_cast<std::uint32_t>(slots / kSlotsPerRow));
}

void RowTable::clear() {
  if (size_ == 0) return;
  empty_index();
  // The next task is likelier to resemble this one than the largest so far.
  if (node_count_ > kAlwaysDirect) shape_index(size_);
  size_ = 0;
}

void RowTable::grow() {
  if (size_ == paid_rows_) {
    const std::uint32_t rows = std::min(node_count_, size_ + size_ / 4 + kFewestRows);
    share_.grow_to(bytes_of(rows, index_.size()));
    paid_rows_ = rows;
    if (rows >= rows_.size()) {
      // Pages cost nothing until they are touched, and a large frontier should not be copied again.
      const std::size_t reserved = 1 + (rows > node_count_ / 32 ? node_count_ : 2 * rows);
      rows_.resize(reserved);
      nodes_.resize(reserved);
    }
  }
  if (direct()) {
    limit_ = paid_rows_;
  } else {
    reindex(size_ + 1);
  }
}

void RowTable::reindex(std::uint32_t rows) {
  empty_index();
  shape_index(rows);
  for (std::uint32_t row = 1; row <= size_; ++row) index_[slot_of(nodes_[row])] = row;
}

}  // namespace probpath::cpu
