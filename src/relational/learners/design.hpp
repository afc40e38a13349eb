// The examples' aggregates as one sparse matrix, which the tree and the regression both learn from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "relational/learners/learners.hpp"

namespace probpath::relational {

// The columns of one aggregate of one feature.
struct Block {
  std::uint32_t feature;
  Aggregate aggregate;
  float scale = 1;
};

class Design {
 public:
  // Column 0 is always 1.
  Design(const Lesson& lesson, std::span<const Block> blocks);

  std::uint32_t columns() const { return first_columns_.back(); }
  // For one past the last block too.
  std::uint32_t first_column(std::size_t block) const { return first_columns_[block]; }
  std::size_t block_of(std::uint32_t column) const;
  // An entry's value is its column.
  Multiset row(std::size_t index) const { return rows_.at(index, 0); }

 private:
  std::vector<std::uint32_t> first_columns_ = {1};
  MultisetTable rows_{1};
};

}  // namespace probpath::relational
