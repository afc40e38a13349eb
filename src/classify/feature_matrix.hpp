#pragma once

#include <cstddef>
#include <span>

#include "support/memory.hpp"

namespace probpath {

// Features, a row an example. New cells are uninitialised.
class FeatureMatrix {
 public:
  FeatureMatrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::span<float> row(std::size_t index) { return {cells_.data() + index * columns_, columns_}; }
  std::span<const float> row(std::size_t index) const { return {cells_.data() + index * columns_, columns_}; }

 private:
  std::size_t rows_;
  std::size_t columns_;
  LargeVector<float> cells_;
};

}  // namespace probpath
