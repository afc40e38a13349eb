#include "gradient/weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "circuit/circuit_backend.hpp"
#include "probpath/error.hpp"

namespace probpath {

std::vector<WeightBand> to_fixed_point(std::span<const std::uint32_t> asked, std::span<const double> weights,
                                       double largest) {
  constexpr int kBandBits = 12;

  for (std::size_t place = 0; place < weights.size(); ++place) {
    if (!std::isfinite(weights[place])) {
      throw InputError({.cause = fmt::format("pair {} has the weight {}", asked[place], weights[place]),
                        .remedy = "give finite weights"});
    }
    largest = std::max(largest, std::abs(weights[place]));
  }
  std::vector<WeightBand> bands;
  const int top = std::ilogb(largest);
  for (std::size_t place = 0; place < weights.size(); ++place) {
    if (weights[place] == 0) continue;
    const int below = (top - std::ilogb(weights[place])) / kBandBits;
    if (std::ssize(bands) <= below) bands.resize(below + 1);
    WeightBand& band = bands[below];
    band.exponent = top - below * kBandBits + 1 - kWeightBits;
    band.asked.push_back(asked[place]);
    band.weights.push_back(std::llround(std::ldexp(weights[place], -band.exponent)));
  }
  std::erase_if(bands, [](const WeightBand& band) { return band.asked.empty(); });
  return bands;
}

}  // namespace probpath
