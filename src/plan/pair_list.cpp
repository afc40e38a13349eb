#include "plan/pair_list.hpp"

#include <algorithm>
#include <numeric>

#include "support/parallel.hpp"

namespace probpath {
namespace {

// The arc from the pair's source to its target, or null. It is a binary search with no branch to mispredict.
const std::uint32_t* find_head(const Adjacency& arcs, Pair pair) {
  std::uint32_t size = arcs.degree(end_of(pair, kForward));
  if (size == 0) return nullptr;
  const std::uint32_t* at = &arcs.heads[arcs.offsets[end_of(pair, kForward)]];
  for (; size > 1; size -= size / 2) at += at[size / 2] <= end_of(pair, kBackward) ? size / 2 : 0;
  return *at == end_of(pair, kBackward) ? at : nullptr;
}

void hide_edges(PairList& list, const Topology& topology, std::span<const std::uint32_t> layers) {
  constexpr std::size_t kPairsPerTask = 2048;
  std::vector<std::shared_ptr<const Adjacency>> adjacencies;
  for (const std::uint32_t layer : layers) adjacencies.push_back(topology.adjacency(std::array{Symbol{layer}}));
  list.hidden_starts.assign(list.size() + 1, 0);
  std::vector<std::vector<std::uint32_t>> parts(list.size() / kPairsPerTask + 1);
  parallel_for(list.size(), kPairsPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t place = begin; place < end; ++place) {
      for (const auto& arcs : adjacencies) {
        const std::uint32_t* const head = find_head(*arcs, list.pairs[place]);
        if (head == nullptr) continue;
        parts[begin / kPairsPerTask].push_back(arcs->edge(static_cast<std::uint32_t>(head - arcs->heads.data())));
        ++list.hidden_starts[place + 1];
      }
    }
  });
  std::partial_sum(list.hidden_starts.begin(), list.hidden_starts.end(), list.hidden_starts.begin());
  for (const std::vector<std::uint32_t>& part : parts)
    list.hidden_edges.insert(list.hidden_edges.end(), part.begin(), part.end());
  if (list.hidden_edges.empty()) list.hidden_starts = std::vector<std::uint32_t>();
}

}  // namespace

PairList PairList::known(std::span<const Pair> pairs, const Topology& topology,
                         std::span<const std::uint32_t> hidden_layers) {
  PairList list;
  list.pairs.reserve(pairs.size());
  list.origins.reserve(pairs.size());
  for (std::uint32_t place = 0; place < pairs.size(); ++place) {
    if (pairs[place].source == kUnknownNode || pairs[place].target == kUnknownNode) continue;
    list.pairs.push_back(pairs[place]);
    list.origins.push_back(place);
  }
  if (!hidden_layers.empty()) hide_edges(list, topology, hidden_layers);
  return list;
}

PairList PairList::pick(const Batch& all, std::span<const std::uint32_t> places) {
  PairList kept{.origins = {places.begin(), places.end()}, .hidden_starts = {0}};
  for (const std::uint32_t place : places) {
    kept.pairs.push_back(all.pairs[place]);
    if (all.hidden_edges.empty()) continue;
    kept.hidden_edges.insert(kept.hidden_edges.end(), all.hidden(place).begin(), all.hidden(place).end());
    kept.hidden_starts.push_back(static_cast<std::uint32_t>(kept.hidden_edges.size()));
  }
  if (kept.hidden_edges.empty()) kept.hidden_starts.clear();
  return kept;
}

}  // namespace probpath
