// The constants here are untuned: no comparison with other values is recorded.
#include "cpu/closure/slice_search.hpp"

#include <algorithm>

namespace probpath::cpu {

template <std::size_t kWidth>
SliceSearch<kWidth>::SliceSearch(const Closure& closure, const SliceMasks<kWidth>& masks, const SliceCore<kWidth>& core,
                                 MemoryBudget& budget)
    : closure_(closure), masks_(masks), core_(core), share_(budget) {}

template <std::size_t kWidth>
void SliceSearch<kWidth>::prefetch(std::span<const Pair> coming) const {
  constexpr std::uint32_t kMostFetched = 24;
  if (coming.size() < 3) return;
  for (const Side side : kSides) {
    for (const Move& move : closure_.product.leaving[side][side]) {
      if (move.to == opposite(side)) continue;
      const Adjacency& arcs = closure_.product.arcs(move);
      __builtin_prefetch(&arcs.offsets[end_of(coming[2], side)]);
      const std::uint32_t later = arcs.offsets[end_of(coming[1], side)];
      __builtin_prefetch(arcs.heads.data() + later);
      if (!arcs.edges.empty()) __builtin_prefetch(arcs.edges.data() + later);
      const std::uint32_t soon = arcs.offsets[end_of(coming[0], side)];
      for (std::uint32_t arc = soon; arc < soon + std::min(arcs.degree(end_of(coming[0], side)), kMostFetched); ++arc) {
        masks_.prefetch(arcs.edge(arc));
        core_.prefetch({move.to, arcs.heads[arc]});
      }
    }
  }
}

template <std::size_t kWidth>
void SliceSearch<kWidth>::start(Pair pair, const Bits& open) {
  visits_.clear();
  met_ = {};
  for (const Side side : kSides) {
    Front& front = fronts_[side];
    front.entries.assign(1, {open, {side, end_of(pair, side)}});
    front.in_core = {};
    front.far_end = end_of(pair, opposite(side));
    measure(side);
  }
}

template <std::size_t kWidth>
Word<kWidth> SliceSearch<kWidth>::through_hub(Pair pair, const Rules& rules) {
  Bits joined = ~Bits{};
  start(pair, joined);
  for (const Side side : kSides) {
    Bits meets{};
    for (std::size_t nth = list_arcs(side, joined, rules); nth-- > 0;) {
      if (arcs_[nth].head.state != opposite(side)) meets |= crossed_[nth] & core_.meets_hub(side, arcs_[nth].head);
    }
    joined &= meets;
  }
  return joined;
}

template <std::size_t kWidth>
std::optional<Word<kWidth>> SliceSearch<kWidth>::answer(Pair pair, const Bits& wanted, const Rules& rules,
                                                        std::size_t most_arcs) {
  Bits open = wanted;
  start(pair, open);
  for (std::size_t arcs = 0; open.any();) {
    const auto has_work = [&](Side side) { return (open & ~fronts_[side].in_core).any(); };
    const bool is_cheaper = fronts_[kForward].arcs_ahead <= fronts_[kBackward].arcs_ahead;
    const Side side = has_work(kForward) && (is_cheaper || !has_work(kBackward)) ? kForward : kBackward;
    if (arcs > most_arcs) return std::nullopt;
    arcs += fronts_[side].arcs_ahead;
    const Bits alive = advance(side, open, rules);
    met_ |= fronts_[kForward].in_core & fronts_[kBackward].in_core;
    open &= (alive | fronts_[side].in_core) & ~met_;
  }
  return met_;
}

// All arcs are listed before any mask or head is looked at, so that their many cache misses overlap.
template <std::size_t kWidth>
std::size_t SliceSearch<kWidth>::list_arcs(Side side, const Bits& open, const Rules& rules) {
  constexpr std::size_t kShortRow = 64;  // Scanning it beats a binary search, whose branches cannot be foreseen.
  Front& front = fronts_[side];
  std::size_t count = 0;
  for (std::uint32_t entry = 0; entry < front.entries.size(); ++entry) {
    front.entries[entry].worlds &= open & ~front.in_core;
    if (!front.entries[entry].worlds.any()) continue;
    const auto [state, tail] = front.entries[entry].vertex;
    for (const Move& move : closure_.product.leaving[side][state]) {
      const Adjacency& arcs = closure_.product.arcs(move);
      std::span<const std::uint32_t> heads = arcs.heads.subspan(arcs.offsets[tail], arcs.degree(tail));
      if (move.to == opposite(side)) {
        if (heads.size() <= kShortRow && std::ranges::count(heads, front.far_end) == 0) continue;
        heads = std::ranges::equal_range(heads, front.far_end);
      }
      if (count + heads.size() > arcs_.size()) {
        const std::size_t size = 2 * (count + heads.size());
        share_.grow_to(visits_.bytes() + size * (sizeof(Arc) + sizeof(std::uint32_t) + sizeof(Bits)));
        arcs_.resize(size);
        edges_.resize(size);
        crossed_.resize(size);
      }
      for (const std::uint32_t& head : heads) {
        const std::uint32_t edge = arcs.edge(static_cast<std::uint32_t>(&head - arcs.heads.data()));
        if ((rules.simple && head == tail) || rules.hides(edge)) continue;
        masks_.prefetch(edges_[count] = edge);
        arcs_[count++] = {entry, {move.to, head}};
      }
    }
  }
  masks_.fetch({edges_.data(), count}, crossed_.data());
  std::size_t kept = 0;
  for (std::size_t nth = 0; nth < count; ++nth) {
    arcs_[kept] = arcs_[nth];
    crossed_[kept] = crossed_[nth] & front.entries[arcs_[nth].entry].worlds;
    kept += crossed_[kept].any() ? 1 : 0;
  }
  return kept;
}

// Returns the worlds in which the side can go on.
template <std::size_t kWidth>
Word<kWidth> SliceSearch<kWidth>::advance(Side side, const Bits& open, const Rules& rules) {
  Front& front = fronts_[side];
  const std::size_t count = list_arcs(side, open, rules);
  for (std::size_t nth = 0; nth < count; ++nth) {
    if (arcs_[nth].head.state == opposite(side)) {
      met_ |= std::exchange(crossed_[nth], {});
    } else if (!core_.empty()) {
      if (core_.is_complete()) {
        crossed_[nth] &= ~core_.at(arcs_[nth].head);
      } else {
        front.in_core |= crossed_[nth] & core_.meets_hub(side, arcs_[nth].head);
      }
    }
  }

  front.entries.clear();
  Bits alive{};
  for (std::size_t nth = 0; nth < count; ++nth) {
    const Vertex vertex = arcs_[nth].head;
    if (!(crossed_[nth] & ~front.in_core).any() || rules.bars(vertex.node)) continue;
    Visit& visit = visits_[vertex];
    const Bits gained = crossed_[nth] & ~visit.worlds[side];
    if (!gained.any()) continue;
    visit.worlds[side] |= gained;
    met_ |= gained & visit.worlds[opposite(side)];
    alive |= gained;
    if (visit.place >= front.entries.size() || front.entries[visit.place].vertex != vertex) {
      visit.place = static_cast<std::uint32_t>(front.entries.size());
      front.entries.push_back({{}, vertex});
    }
    front.entries[visit.place].worlds |= gained;
  }
  share_.grow_to(visits_.bytes() + arcs_.size() * (sizeof(Arc) + sizeof(std::uint32_t) + sizeof(Bits)));
  measure(side);
  return alive;
}

template <std::size_t kWidth>
void SliceSearch<kWidth>::measure(Side side) {
  Front& front = fronts_[side];
  front.arcs_ahead = 0;
  for (const Entry& entry : front.entries) {
    for (const Move& move : closure_.product.leaving[side][entry.vertex.state]) {
      if (move.to == opposite(side)) continue;
      const Adjacency& arcs = closure_.product.arcs(move);
      const std::uint32_t first = arcs.offsets[entry.vertex.node];
      front.arcs_ahead += arcs.offsets[entry.vertex.node + 1] - first;
      __builtin_prefetch(arcs.heads.data() + first);
      if (!arcs.edges.empty()) __builtin_prefetch(arcs.edges.data() + first);
    }
  }
}

template class SliceSearch<kNarrow>;
template class SliceSearch<kWide>;

}  // namespace probpath::cpu
