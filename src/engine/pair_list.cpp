#include "engine/pair_list.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace probpath {
namespace {

std::optional<std::uint32_t> find_edge(const Topology& topology, const Layer& layer, Pair pair) {
  std::uint32_t source = end_of(pair, kForward);
  std::uint32_t target = end_of(pair, kBackward);
  if (layer.undirected && source > target) std::swap(source, target);
  const std::uint32_t* sources = topology.sources.data();
  const std::uint32_t* targets = topology.targets.data();
  const auto [first, last] =
      std::equal_range(sources + layer.first_edge, sources + layer.first_edge + layer.edge_count, source);
  const std::uint32_t* end = targets + (last - sources);
  const std::uint32_t* found = std::lower_bound(targets + (first - sources), end, target);
  return found != end && *found == target ? std::optional(static_cast<std::uint32_t>(found - targets)) : std::nullopt;
}

}  // namespace

PairList PairList::known(std::span<const Pair> pairs, const Topology& topology,
                         std::span<const std::uint32_t> hidden_layers) {
  PairList list{.hidden_starts = {0}};
  list.pairs.reserve(pairs.size());
  list.origins.reserve(pairs.size());
  for (std::uint32_t place = 0; place < pairs.size(); ++place) {
    if (pairs[place].source == kUnknownNode || pairs[place].target == kUnknownNode) continue;
    list.pairs.push_back(pairs[place]);
    list.origins.push_back(place);
    if (hidden_layers.empty()) continue;
    for (const std::uint32_t layer : hidden_layers) {
      if (const auto edge = find_edge(topology, topology.layers[layer], pairs[place]))
        list.hidden_edges.push_back(*edge);
    }
    list.hidden_starts.push_back(static_cast<std::uint32_t>(list.hidden_edges.size()));
  }
  if (list.hidden_edges.empty()) list.hidden_starts = std::vector<std::uint32_t>();
  return list;
}

}  // namespace probpath
