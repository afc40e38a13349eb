#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "graph/graph_data.hpp"
#include "plan/backend.hpp"

namespace probpath {

// Some of a caller's pairs, with the edges that each must not use.
struct PairList {
  std::vector<Pair> pairs;
  std::vector<std::uint32_t> origins;  // Each pair's place in the list that it was taken from.
  std::vector<std::uint32_t> hidden_starts;
  std::vector<std::uint32_t> hidden_edges;

  // The pairs whose ends are known, each hiding its own edges in `hidden_layers`.
  static PairList known(std::span<const Pair> pairs, const Topology& topology,
                        std::span<const std::uint32_t> hidden_layers);

  static PairList pick(const Batch& all, std::span<const std::uint32_t> places);

  template <class Keep>
  PairList where(const Keep& keep) const {
    std::vector<std::uint32_t> places;
    for (std::uint32_t place = 0; place < pairs.size(); ++place) {
      if (keep(place)) places.push_back(place);
    }
    return pick(batch(), places);
  }

  std::size_t size() const { return pairs.size(); }
  Batch batch(std::size_t memory = 0, std::function<void(double)> on_progress = {}) const {
    return {pairs, hidden_starts, hidden_edges, memory, std::move(on_progress)};
  }
};

}  // namespace probpath
