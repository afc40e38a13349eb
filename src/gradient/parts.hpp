// From the parts that searches leave to the rows of a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "probpath/gradient.hpp"

namespace probpath {

// Some of one edge's derivative: with standard errors, what the worlds of one lane add to it.
struct Part {
  std::uint32_t row;
  std::uint32_t edge;
  std::uint32_t lane;
  double value;
};

// Leaves one for each row, edge and lane, in that order. Equal ones are added in the order that they came in.
void add_up(std::vector<Part>& parts);

// The parts have been added up. Throws InputError if a derivative has overflowed.
Gradients to_rows(const std::vector<Part>& parts, std::size_t rows, const GradientOptions& options);

}  // namespace probpath
