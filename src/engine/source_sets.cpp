#include "engine/source_sets.hpp"

#include <algorithm>

#include "probpath/error.hpp"
#include "support/memory.hpp"

namespace probpath {

void tidy(SourceSet& set) {
  if (set.nodes.empty()) throw InputError({.cause = "the set of sources is empty"});
  std::ranges::sort(set.nodes);
  set.nodes.erase(std::unique(set.nodes.begin(), set.nodes.end()), set.nodes.end());
}

std::vector<Pair> cross(const SourceSet& set, std::span<const Pair> pairs) {
  std::vector<Pair> crossed;
  crossed.reserve(pairs.size() * set.nodes.size());
  for (const Pair pair : pairs) {
    for (const NodeId source : set.nodes) crossed.push_back({source, pair.target});
  }
  return crossed;
}

void count_sets(Counter counter, const Schedule& schedule, const PairList& list, const SourceSet& set,
                std::span<std::uint32_t> hits, ProgressCounter& progress) {
  std::ranges::fill(hits, 0);
  if (set.all && set.nodes.back() == kUnknownNode) return;
  const std::size_t known = set.nodes.size() - (set.nodes.back() == kUnknownNode ? 1 : 0);
  const Worlds all = counter.worlds;
  LargeVector<Mask> masks(list.size());
  for (std::uint32_t nth = 0; nth < all.block_count(); ++nth) {
    counter.worlds.first_block = all.block(nth).index;
    counter.worlds.count = all.block(nth).worlds;
    counter.find_worlds(schedule, list, masks);
    for (std::size_t first = 0; first < list.size(); first += known) {
      Mask found = masks[first];
      for (const Mask& own : std::span(masks).subspan(first, known)) found = set.all ? found & own : found | own;
      hits[list.origins[first] / set.nodes.size()] += found.count();
    }
    progress.add(hits.size());
  }
}

}  // namespace probpath
