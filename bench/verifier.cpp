// Each world is searched from both ends, breadth first, so that even `a+` on a giant component takes thousands of steps
// rather than millions.
#include "bench/verifier.hpp"

#include <array>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "bench/positions.hpp"
#include "graph/graph_data.hpp"

namespace probpath::bench {
namespace {

// Tells which edges one of the engine's worlds holds. Remembers recent edges' words, which serve 32 worlds each.
class SampledWorld {
 public:
  SampledWorld(const GraphData& graph, const QueryOptions& options)
      : graph_(graph),
        worlds_{.seed = options.seed, .count = options.worlds, .stratified = options.sampling == Sampling::stratified} {
  }

  void move_to(std::uint32_t world) { world_ = world; }

  bool operator()(std::uint32_t edge) {
    const std::uint64_t key = std::uint64_t{world_ / 32} << 32 | edge;
    Recent& recent = recent_[edge % recent_.size()];
    if (recent.key != key) recent = {key, draw(graph_.coin(edge))};
    return (recent.word >> world_ % 32 & 1U) != 0;
  }

 private:
  struct Recent {
    std::uint64_t key = ~std::uint64_t{0};
    std::uint32_t word = 0;
  };

  std::uint32_t draw(Coin coin) const {
    if (coin.threshold == 0 || coin.threshold == kCertain) return coin.threshold;
    const Block block = worlds_.block(world_ / kBlockWorlds);
    const std::uint32_t lane = world_ / 32 % kLanes;
    if (!block.stratified) return independent_word(block, coin, lane);
    const PhiloxWords first = lane_words(block, coin.identity, 0);
    return stratified_word(coin.threshold, rounding_of(first.word[2], first.word[3]),
                           lane_words(block, coin.identity, lane), lane);
  }

  const GraphData& graph_;
  Worlds worlds_;
  std::uint32_t world_ = 0;
  std::vector<Recent> recent_ = std::vector<Recent>(std::min<std::size_t>(graph_.probabilities.size(), 1 << 18));
};

class TwoSidedSearch {
 public:
  TwoSidedSearch(const std::vector<Position>& positions, Ends ends, bool clear_of_ends, std::size_t node_count)
      : positions_(positions),
        previous_(positions.size()),
        ends_(ends),
        clear_of_ends_(clear_of_ends),
        seen_from_(node_count * positions.size()) {
    for (std::uint32_t position = 0; position < positions.size(); ++position) {
      for (const std::uint32_t next : positions[position].next) previous_[next].push_back(position);
    }
  }

  bool finds_walk(SampledWorld& holds) {
    forget();
    reach(kForward, {ends_.source, 0});
    for (std::uint32_t position = 0; position < positions_.size(); ++position) {
      if (positions_[position].accepting) reach(kBackward, {ends_.target, position});
    }
    Side& forward = sides_[kForward];
    Side& backward = sides_[kBackward];
    while (!met_ && forward.done < forward.queue.size() && backward.done < backward.queue.size()) {
      if (forward.arcs_tried <= backward.arcs_tried) {
        step_forward(forward.queue[forward.done++], holds);
      } else {
        step_backward(backward.queue[backward.done++], holds);
      }
    }
    return met_;
  }

 private:
  enum Direction : std::uint8_t { kForward, kBackward };
  struct Place {
    std::uint32_t node;
    std::uint32_t position;
  };
  struct Side {
    std::vector<Place> queue;
    std::size_t done = 0;
    std::size_t arcs_tried = 0;
  };

  std::uint8_t& seen_from(Place place) { return seen_from_[place.node * positions_.size() + place.position]; }

  void forget() {
    for (Side& side : sides_) {
      for (const Place place : side.queue) seen_from(place) = 0;
      side = {};
    }
    met_ = false;
  }

  void reach(Direction direction, Place place) {
    std::uint8_t& sides = seen_from(place);
    if ((sides >> direction & 1U) != 0) return;
    met_ = met_ || sides != 0;
    sides |= 1U << direction;
    sides_[direction].queue.push_back(place);
  }

  bool allows(std::uint32_t tail, std::uint32_t head) const {
    return !clear_of_ends_ || (tail != head && head != ends_.source && tail != ends_.target);
  }

  void step_forward(Place from, SampledWorld& holds) {
    for (const std::uint32_t next : positions_[from.position].next) {
      const Adjacency& arcs = *positions_[next].arcs;
      const bool is_last = positions_[next].next.empty();
      sides_[kForward].arcs_tried += arcs.degree(from.node);
      for (std::uint32_t arc = arcs.offsets[from.node]; arc < arcs.offsets[from.node + 1]; ++arc) {
        if (is_last && arcs.heads[arc] != ends_.target) continue;
        if (allows(from.node, arcs.heads[arc]) && holds(arcs.edge(arc))) reach(kForward, {arcs.heads[arc], next});
      }
    }
  }

  void step_backward(Place to, SampledWorld& holds) {
    if (previous_[to.position].empty()) return;
    const Adjacency& arcs = *positions_[to.position].reversed_arcs;
    const bool is_first = previous_[to.position].back() == 0;
    sides_[kBackward].arcs_tried += arcs.degree(to.node);
    for (std::uint32_t arc = arcs.offsets[to.node]; arc < arcs.offsets[to.node + 1]; ++arc) {
      if (is_first && arcs.heads[arc] != ends_.source) continue;
      if (!allows(arcs.heads[arc], to.node) || !holds(arcs.edge(arc))) continue;
      for (const std::uint32_t previous : previous_[to.position]) reach(kBackward, {arcs.heads[arc], previous});
    }
  }

  const std::vector<Position>& positions_;
  std::vector<std::vector<std::uint32_t>> previous_;
  Ends ends_;
  bool clear_of_ends_;
  std::vector<std::uint8_t> seen_from_;  // A bit for each direction.
  std::array<Side, 2> sides_;
  bool met_ = false;
};

}  // namespace

std::uint32_t recount(const Graph& graph, const Pattern& pattern, Pair pair, const QueryOptions& options) {
  if (pair.source == kUnknownNode || pair.target == kUnknownNode) return 0;
  const GraphData& data = GraphData::of(graph);
  const Ends ends{static_cast<std::uint32_t>(pair.source), static_cast<std::uint32_t>(pair.target)};
  const std::vector<Position> positions = positions_of(Syntax::of(pattern), false, *data.topology);
  const Search search = search_for(pattern, options.paths, *data.topology);
  TwoSidedSearch walks(positions, ends, search != Search::walks, graph.node_count());
  SampledWorld holds(data, options);
  std::uint32_t hits = 0;
  for (std::uint32_t world = 0; world < options.worlds; ++world) {
    holds.move_to(world);
    if (!walks.finds_walk(holds)) continue;
    if (search != Search::backtracking || Backtracker(positions, ends, std::ref(holds)).finds_path()) ++hits;
  }
  return hits;
}

}  // namespace probpath::bench
