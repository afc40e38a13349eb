#include "engine/interval.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace probpath {
namespace {

// Wilson's bound, which alone would miss one time in six when a single hit is rare. For up to three hits it is
// lowered to the Poisson mean that gives that many or more one time in twenty.
double lower_bound_of(std::uint32_t hits, std::uint32_t worlds) {
  constexpr double kZ = 1.959963984540054;
  constexpr std::array kPoissonBounds{0.0, 0.051293, 0.355362, 0.817691};
  const double n = worlds;
  const double wilson = (hits + kZ * kZ / 2 - kZ * std::sqrt(hits * (1 - hits / n) + kZ * kZ / 4)) / (n + kZ * kZ);
  return hits < kPoissonBounds.size() ? std::clamp(wilson, 0.0, kPoissonBounds[hits] / n) : wilson;
}

}  // namespace

// Wilson's score interval. Stratified worlds vary less than the independent ones that it assumes, so it errs wide.
Estimate interval_of(std::uint32_t hits, std::uint32_t worlds) {
  return {static_cast<double>(hits) / worlds, lower_bound_of(hits, worlds), 1 - lower_bound_of(worlds - hits, worlds)};
}

}  // namespace probpath
