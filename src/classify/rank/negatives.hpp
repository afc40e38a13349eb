// The sampled negatives: nodes that could stand at one end of a link, and do not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "classify/rank/reach.hpp"

namespace probpath {

// About how many are drawn for one end of a link: from the nodes that the patterns reach, and from all the others.
inline constexpr std::size_t kReachedRivals = 16;
inline constexpr std::size_t kUnreachedRivals = 4;

struct Drawn {
  Pair pair;
  double chance = 0;  // That it is drawn as a rival.
};

// One thread's scratch memory for drawing.
class RivalSampler {
 public:
  // `links` are all the training links: no node that they join to the anchor, by the same class, is a rival.
  RivalSampler(std::span<const Observation> links, std::uint64_t seed) : links_(links), seed_(seed) {}

  // The link's own pair, and then its rivals. They depend only on the arguments and the seed. There is at least one
  // route.
  std::vector<Drawn> draw(const Observation& link, End sought, std::span<const Route> routes);

 private:
  std::span<const Observation> links_;
  std::uint64_t seed_;
  Reach reach_;
  std::vector<double> appeals_;  // By node. All 0 between calls.
  std::vector<std::uint32_t> reached_;
};

}  // namespace probpath
