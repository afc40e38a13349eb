// The constants here are untuned: no comparison with other values is recorded.
#include "cpu/sweep/pair_search.hpp"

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

double PairSearch::expected_nodes(Side side, const Join& join) const {
  const FrontierId id = join.frontier(side);
  return sweepers_[side].is_computed(id) ? 0 : context_.plan.frontiers[side][id].expected_nodes;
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

// Whether to intersect each row of one side with each of the other, rather than to scan them all. That wins next to a
// hub: its row is only searched, and two hubs have so much in common that the first few nodes settle every world.
bool PairSearch::intersecting_pays(Side late, const Join& join) {
  constexpr double kScansPerSearch = 6;
  constexpr double kScansPerMeeting = 30;
  constexpr double kMeetingsToSettle = 32;
  const double nodes = context_.node_count;
  const Arcs& early_arcs = context_.arcs[join.leaving(opposite(late))];
  const auto early_nodes = sweepers_[opposite(late)].frontier(join.frontier(opposite(late))).nodes();
  const auto early_degrees = static_cast<double>(early_arcs.degrees(early_nodes));
  double scanning = early_degrees;
  double searches = 0;
  for (const auto& [input, relation] : context_.plan.frontiers[late][join.frontier(late)].feeds) {
    const auto late_nodes = sweepers_[late].frontier(input).nodes();
    scanning += static_cast<double>(context_.arcs[relation].degrees(late_nodes)) *
                (1 + kScansPerMeeting * early_degrees / nodes);
    searches += 4 * static_cast<double>(late_nodes.size() * early_nodes.size());
  }
  for (const auto& [input, relation] : context_.plan.frontiers[late][join.frontier(late)].feeds) {
    for (const std::uint32_t late_node : sweepers_[late].frontier(input).nodes()) {
      if (kScansPerSearch * searches >= scanning) return false;
      for (const std::uint32_t early_node : early_nodes) {
        const auto [fewer, more] =
            std::minmax<double>({1.0 * context_.arcs[relation].degree(late_node), 1.0 * early_arcs.degree(early_node)});
        searches += std::min(fewer, kMeetingsToSettle * nodes / (more + 1));
      }
    }
  }
  return kScansPerSearch * searches < scanning;
}

void PairSearch::intersect_rows(const Arcs& arcs, const RowTable& from, const Arcs& other_arcs,
                                const RowTable& other_from, Mask& found) const {
  for (std::uint32_t i = 0; i < from.size(); ++i) {
    for (std::uint32_t j = 0; j < other_from.size(); ++j) {
      const Mask open = from.row(i + 1) & other_from.row(j + 1) & ~found;
      if (!open.any()) continue;
      const Row row{arcs, from.nodes()[i]};
      const Row other{other_arcs, other_from.nodes()[j]};
      const bool is_shorter = arcs.degree(row.tail) < other_arcs.degree(other.tail);
      intersect(is_shorter ? row : other, is_shorter ? other : row, open, found);
    }
  }
}

// Adds to `found` those of the open worlds in which the two rows reach the same node.
void PairSearch::intersect(Row shorter, Row longer, Mask open, Mask& found) const {
  const std::uint32_t* const heads = longer.arcs.heads;
  const std::uint32_t end = longer.arcs.offsets[longer.tail + 1];
  std::uint32_t at = longer.arcs.offsets[longer.tail];
  for (std::uint32_t arc = shorter.arcs.offsets[shorter.tail]; arc < shorter.arcs.offsets[shorter.tail + 1] && at < end;
       ++arc) {
    const std::uint32_t node = shorter.arcs.heads[arc];
    std::uint32_t stride = 1;
    for (; stride < end - at && heads[at + stride] < node; stride *= 2) at += stride;
    at =
        static_cast<std::uint32_t>(std::lower_bound(heads + at, heads + at + std::min(stride, end - at), node) - heads);
    if (at == end || heads[at] != node || rules_.bars(node) || rules_.hides(shorter.arcs.edge(arc))) continue;
    if (rules_.simple && (node == shorter.tail || node == longer.tail)) continue;
    Mask half;
    if (!context_.kernels.cross(shorter.arcs, arc, open, open, half)) continue;
    for (std::uint32_t twin = at; twin < end && heads[twin] == node; ++twin) {
      Mask whole;
      if (rules_.hides(longer.arcs.edge(twin)) || !context_.kernels.cross(longer.arcs, twin, half, open, whole))
        continue;
      found |= whole;
      open &= ~whole;
    }
    if (!open.any()) return;
  }
}

// In a large graph few nodes of the two last frontiers are adjacent. So the larger frontier waits until the other has
// named its neighbours, and then gets rows, and masks, only for those.
void PairSearch::join(const Join& join, Mask& found) {
  const Side late = expected_nodes(kForward, join) > expected_nodes(kBackward, join) ? kForward : kBackward;
  const Side early = opposite(late);
  const FrontierId late_id = join.frontier(late);
  const Arcs& early_arcs = context_.arcs[join.leaving(early)];
  std::array<const RowTable*, 2> tables{};
  tables[early] = &sweepers_[early].frontier(join.frontier(early));
  if (tables[early]->size() == 0) return;
  const bool waits = !sweepers_[late].is_computed(late_id);
  if (waits && intersecting_pays(late, join)) {
    for (const auto& [input, relation] : context_.plan.frontiers[late][late_id].feeds) {
      intersect_rows(early_arcs, *tables[early], context_.arcs[relation], sweepers_[late].frontier(input), found);
    }
    return;
  }
  const bool is_sparse = 4 * early_arcs.degrees(tables[early]->nodes()) < context_.node_count;
  tables[late] = waits && is_sparse ? &sweepers_[late].filtered(late_id, neighbours(early_arcs, *tables[early]))
                                    : &sweepers_[late].frontier(late_id);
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
