#include "engine/interval.hpp"

#include <algorithm>
#include <cmath>

namespace probpath {

// Wilson's score interval. Stratified worlds vary less than the independent ones that it assumes, so it errs wide.
Estimate interval_of(std::uint32_t hits, std::uint32_t worlds) {
  constexpr double kZ = 1.959963984540054;
  const double n = worlds;
  const double share = hits / n;
  const double centre = (hits + kZ * kZ / 2) / (n + kZ * kZ);
  const double half = kZ * std::sqrt(hits * (1 - share) + kZ * kZ / 4) / (n + kZ * kZ);
  return {share, hits == 0 ? 0 : std::max(0.0, centre - half), hits == worlds ? 1 : std::min(1.0, centre + half)};
}

}  // namespace probpath
