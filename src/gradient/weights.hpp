#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace probpath {

// Questions whose weights are of like size, with those as multiples of 2^exponent.
struct WeightBand {
  std::vector<std::uint32_t> asked;
  std::vector<std::int64_t> weights;
  int exponent = 0;
};

// From the largest weights down, so that each keeps at least 21 bits. Leaves out those that are 0.
// Throws InputError for one that is not finite. `largest` is that of a greater job, whose bands these then are.
std::vector<WeightBand> to_fixed_point(std::span<const std::uint32_t> asked, std::span<const double> weights,
                                       double largest = 0);

}  // namespace probpath
