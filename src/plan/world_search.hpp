// A plain search from both ends in one world, for trying things out: what a pair will cost, and whether a vertex is a
// hub. No answer rests on it.
//
// The constants here are untuned: no comparison with other values is recorded.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/closure.hpp"
#include "plan/vertex_map.hpp"

namespace probpath {

class WorldSearch {
 public:
  enum class Outcome : std::uint8_t { died, met, large };

  // One side's vertices in the order reached, each with its distance. The first `expanded` have had their arcs scanned.
  struct Trail {
    std::vector<std::pair<Vertex, std::uint32_t>> visits;
    std::size_t expanded = 0;
    std::size_t arcs = 0;
  };

  // A side that has reached `most_vertices`, or scanned `most_arcs`, is large and stops.
  WorldSearch(const Product& product, std::size_t most_vertices, std::size_t most_arcs)
      : product_(product), most_vertices_(most_vertices), most_arcs_(most_arcs) {}

  // For telling a giant component from the small ones around it.
  static std::uint32_t giant_size(std::uint32_t node_count) { return std::clamp(node_count / 16, 2U, 128U); }
  static WorldSearch for_hubs(const Product& product, std::size_t giant_size) {
    return {product, giant_size, 128 * giant_size};
  }

  // `crosses(edge, head)` says whether the world lets a side take that arc.
  template <class Crosses>
  Outcome run(std::array<Vertex, 2> starts, bool stops_at_meeting, const Crosses& crosses) {
    sides_.clear();
    for (const Side side : kSides) {
      trails_[side].visits.assign(1, {starts[side], 0});
      trails_[side].expanded = trails_[side].arcs = 0;
      sides_[starts[side]] |= 1U << side;
    }
    while (!is_large(kForward) || !is_large(kBackward)) {
      if (has_died(kForward) || has_died(kBackward)) return Outcome::died;
      const bool forward =
          is_large(kBackward) || (!is_large(kForward) && trails_[kForward].arcs <= trails_[kBackward].arcs);
      const Side side = forward ? kForward : kBackward;
      if (expand(side, starts[opposite(side)], crosses) && stops_at_meeting) return Outcome::met;
    }
    return Outcome::large;
  }

  const Trail& trail(Side side) const { return trails_[side]; }

  // The number of the world's next hub among the candidates from `cursor` on, which it moves past that.
  template <class InCore, class Holds>
  std::optional<std::uint32_t> next_hub(const Closure& closure, std::uint32_t& cursor, const InCore& in_core,
                                        const Holds& holds) {
    const auto crosses = [&](std::uint32_t edge, std::uint32_t head) {
      return holds(edge) && (closure.ends.empty() || closure.ends[head] == 0);
    };
    while (cursor < closure.candidates.size()) {
      const Vertex hub = closure.candidates[cursor++];
      if (!in_core(cursor - 1) && run({hub, hub}, false, crosses) == Outcome::large) return cursor - 1;
    }
    return std::nullopt;
  }

 private:
  bool is_large(Side side) const {
    return trails_[side].visits.size() >= most_vertices_ || trails_[side].arcs >= most_arcs_;
  }

  bool has_died(Side side) const { return !is_large(side) && trails_[side].expanded == trails_[side].visits.size(); }

  // Returns whether it touched the other side.
  template <class Crosses>
  bool expand(Side side, Vertex goal, const Crosses& crosses) {
    Trail& trail = trails_[side];
    const auto [tail, distance] = trail.visits[trail.expanded++];
    bool met = false;
    for (const Move& move : product_.leaving[side][tail.state]) {
      const Adjacency& arcs = product_.arcs(move);
      const std::span<const std::uint32_t> heads = arcs.heads.subspan(arcs.offsets[tail.node], arcs.degree(tail.node));
      if (move.to == opposite(side)) {
        const auto last = std::ranges::lower_bound(heads, goal.node);
        met |= goal.state == move.to && last != heads.end() && *last == goal.node &&
               crosses(arcs.edge(arcs.offsets[tail.node] + static_cast<std::uint32_t>(last - heads.begin())), *last);
        continue;
      }
      for (std::uint32_t nth = 0; nth < heads.size() && !is_large(side); ++nth, ++trail.arcs) {
        if (!crosses(arcs.edge(arcs.offsets[tail.node] + nth), heads[nth])) continue;
        std::uint8_t& sides = sides_[{move.to, heads[nth]}];
        if ((sides >> side & 1U) == 0) trail.visits.push_back({{move.to, heads[nth]}, distance + 1});
        sides |= 1U << side;
        met |= sides == 3;
      }
    }
    return met;
  }

  const Product& product_;
  std::size_t most_vertices_;
  std::size_t most_arcs_;
  std::array<Trail, 2> trails_;
  VertexMap<std::uint8_t> sides_;  // A bit for each Side that has reached the vertex.
};

}  // namespace probpath
