// A link must outrank the nodes that its patterns reach, and above all those that a choosy pattern reaches. So a node's
// *appeal* is the sum of 1 / n over the patterns that reach it among n nodes, and its chance is in proportion to that.
#include "classify/rank/negatives.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace probpath {

std::vector<Drawn> RivalSampler::draw(const Observation& link, End sought, std::span<const Route> routes) {
  const std::uint32_t anchor = sought == End::target ? link.source : link.target;
  const std::uint32_t truth = sought == End::target ? link.target : link.source;
  const NodeRange ends = routes[0].ends;
  appeals_.resize(routes[0].node_count);
  reached_.resize(appeals_.size());
  std::size_t count = 0;
  double total = 0;
  for (const Route& route : routes) {
    const auto found = reach_.sweep(route, anchor);
    const double appeal = 1 / static_cast<double>(std::max<std::size_t>(found.size(), 1));
    for (const std::uint32_t node : found) {
      reached_[count] = node;
      count += appeals_[node] > 0 ? 0 : 1;
      appeals_[node] += appeal;
    }
    total += found.empty() ? 0 : 1;
  }
  const std::span reached(reached_.data(), count);

  const double unreached_chance = 1 - std::pow(1 - 1.0 / ends.size(), kUnreachedRivals);
  const auto chance = [&](std::uint32_t node) {
    if (appeals_[node] == 0) return unreached_chance;
    return std::clamp(kReachedRivals * appeals_[node] / total, unreached_chance, 1.0);
  };
  const auto uniform = [&](std::uint32_t stream, std::uint32_t number) {
    const std::array key = {link.source, link.target, link.class_index, anchor, stream, number};
    return static_cast<double>(XXH3_64bits_withSeed(key.data(), sizeof(key), seed_) >> 11) * 0x1p-53;
  };
  std::vector<std::uint32_t> rivals;
  for (const std::uint32_t node : reached) {
    if (uniform(0, node) < chance(node)) rivals.push_back(node);
  }
  for (std::uint32_t turn = 0; turn < kUnreachedRivals; ++turn) {
    const std::uint32_t node = ends.begin + static_cast<std::uint32_t>(uniform(1, turn) * ends.size());
    if (appeals_[node] == 0 && node != anchor) rivals.push_back(node);
  }
  std::ranges::sort(rivals);
  rivals.erase(std::unique(rivals.begin(), rivals.end()), rivals.end());

  std::vector<Drawn> drawn{{link.pair(), chance(truth)}};
  for (const std::uint32_t node : rivals) {
    const Observation rival{sought == End::target ? anchor : node, sought == End::target ? node : anchor,
                            link.class_index};
    if (!std::binary_search(links_.begin(), links_.end(), rival)) drawn.push_back({rival.pair(), chance(node)});
  }
  for (const std::uint32_t node : reached) appeals_[node] = 0;
  return drawn;
}

}  // namespace probpath
