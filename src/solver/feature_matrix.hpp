#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace probpath {

// Features, a row an example. New cells are uninitialised. Each row is followed by zeros, up to a whole number of
// vectors.
class FeatureMatrix {
 public:
  static constexpr std::size_t kLanes = 8;
  static constexpr std::size_t stride_of(std::size_t columns) { return (columns + kLanes - 1) / kLanes * kLanes; }
  static constexpr std::size_t row_bytes(std::size_t columns) { return stride_of(columns) * sizeof(float); }

  FeatureMatrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), stride_(stride_of(columns)), cells_(rows * stride_) {
    if (stride_ == columns_) return;
    parallel_for(rows, 8192, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) std::fill_n(&cells_[(row + 1) * stride_ - kLanes], kLanes, 0.0F);
    });
  }

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t stride() const { return stride_; }
  std::span<float> row(std::size_t index) { return {cells_.data() + index * stride_, columns_}; }
  std::span<const float> row(std::size_t index) const { return {cells_.data() + index * stride_, columns_}; }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::size_t stride_;
  LargeVector<float> cells_;
};

}  // namespace probpath
