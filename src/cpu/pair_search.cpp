#include "cpu/pair_search.hpp"

#include <bit>

namespace probpath::cpu {

PairSearch::PairSearch(const Context& context)
    : context_(context), sweepers_{Sweeper(context, kForward), Sweeper(context, kBackward)} {}

void PairSearch::start(Pair pair, const Mask& worlds, const Rules& rules) {
  worlds_ = worlds;
  rules_ = rules;
  for (const Side side : kSides) sweepers_[side].start(end_of(pair, side), worlds, rules);
}

Mask PairSearch::answer(const Term& term) {
  Mask found = Mask::none();
  for (const Join& next : term.joins) {
    if (found == worlds_) break;
    join(next, found);
  }
  return found;
}

// In a large graph few nodes of the two last frontiers are adjacent. So the larger frontier waits until the other has
// named its neighbours, and then gets rows, and masks, only for those.
bool PairSearch::can_defer(Side side, const Join& join) const {
  const FrontierId id = join.frontier(side);
  const double size = context_.plan.frontiers[side][id].expected_nodes;
  const double other_size = context_.plan.frontiers[opposite(side)][join.frontier(opposite(side))].expected_nodes;
  return !sweepers_[side].is_computed(id) && size >= other_size && size * 16 < context_.node_count;
}

// The heads of the arcs that leave `from`, and about one in a hundred other nodes. Small enough to stay in cache.
NodeBits PairSearch::neighbours(const Arcs& arcs, const RowTable& from) {
  constexpr std::size_t kBitsPerArc = 64;
  const std::size_t wanted = std::min<std::size_t>(arcs.degrees(from.nodes()) * kBitsPerArc, context_.node_count);
  const std::size_t bits = std::bit_ceil(std::max<std::size_t>(wanted, 32));
  filter_words_.assign(bits / 32, 0);
  const NodeBits filter{filter_words_.data(), static_cast<std::uint32_t>(bits - 1)};
  for (const std::uint32_t node : from.nodes()) {
    for (const std::uint32_t head : arcs.heads_of(node)) filter.insert(head);
  }
  return filter;
}

void PairSearch::join(const Join& join, Mask& found) {
  std::array<const RowTable*, 2> tables{};
  const Side late = can_defer(kForward, join) ? kForward : kBackward;
  const Side early = opposite(late);
  tables[early] = &sweepers_[early].frontier(join.frontier(early));
  if (tables[early]->size() == 0) return;
  tables[late] = can_defer(late, join)
                     ? &sweepers_[late].filtered(join.frontier(late),
                                                 neighbours(context_.arcs[join.leaving(early)], *tables[early]))
                     : &sweepers_[late].frontier(join.frontier(late));
  if (tables[late]->size() == 0) return;

  const auto cost = [&](Side side) {
    return tables[side]->size() + context_.arcs[join.leaving(side)].degrees(tables[side]->nodes());
  };
  const Side scanned = cost(kForward) < cost(kBackward) ? kForward : kBackward;
  const Gather probed{tables[opposite(scanned)], &found};
  std::uint32_t row = 0;
  for (const std::uint32_t node : tables[scanned]->nodes()) {
    context_.kernels.gather(context_.arcs[join.leaving(scanned)], rules_, {&probed, 1}, node,
                            tables[scanned]->row(++row));
  }
}

}  // namespace probpath::cpu
