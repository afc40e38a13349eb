#include "cpu/two_way_search.hpp"

#include <map>

namespace probpath::cpu {

TwoWaySearch::TwoWaySearch(const Context& context, const Term& term) : context_(context) {
  std::map<std::pair<Side, FrontierId>, std::uint32_t> states = {{{kForward, kStart}, kForward},
                                                                 {{kBackward, kStart}, kBackward}};
  const auto state = [&](Side side, FrontierId id) {
    return states.try_emplace({side, id}, static_cast<std::uint32_t>(states.size())).first->second;
  };
  const auto add_move = [&](Side side, std::uint32_t from, RelationId relation, std::uint32_t to) {
    searches_[side].moves.push_back({from, relation, to});
    searches_[opposite(side)].moves.push_back({to, reversed(relation), from});
  };
  for (const Side side : kSides) {
    for (const FrontierId id : needed_frontiers(context.plan, term.joins, side)) {
      for (const auto& [input, relation] : context.plan.frontiers[side][id].feeds) {
        add_move(side, state(side, input), relation, state(side, id));
      }
    }
  }
  for (const Join& join : term.joins) {
    add_move(kForward, state(kForward, join.forward), join.relation, state(kBackward, join.backward));
  }
  for (Search& search : searches_) {
    for (std::vector<RowTable>* tables : {&search.reached, &search.now, &search.next}) {
      *tables = context.new_tables(states.size());
    }
  }
}

Mask TwoWaySearch::answer(Pair pair, const Mask& worlds, const Rules& rules) {
  for (const Side side : kSides) {
    Search& search = searches_[side];
    for (RowTable& table : search.reached) table.clear();
    for (RowTable& table : search.next) table.clear();
    search.next[side].add(end_of(pair, side)) = worlds;
    measure(side);
  }
  Mask met = Mask::none();
  for (Mask open = worlds; open.any();) {
    const Side side = searches_[kForward].arcs_ahead <= searches_[kBackward].arcs_ahead ? kForward : kBackward;
    const Mask alive = advance(side, end_of(pair, opposite(side)), open, rules, met);
    open &= alive & ~met;
    measure(side);
  }
  return met;
}

void TwoWaySearch::measure(Side side) {
  Search& search = searches_[side];
  search.arcs_ahead = 0;
  for (const Move& move : search.moves) {
    if (move.to != opposite(side))
      search.arcs_ahead += context_.arcs[move.relation].degrees(search.next[move.from].nodes());
  }
}

Mask TwoWaySearch::advance(Side side, std::uint32_t far_end, const Mask& open, const Rules& rules, Mask& met) {
  Search& search = searches_[side];
  std::swap(search.now, search.next);
  Mask alive = Mask::none();
  for (const Move& move : search.moves) {
    const RowTable& from = search.now[move.from];
    if (from.size() == 0) continue;
    if (move.to == opposite(side)) {
      const Gather last_hop{&from, &met};
      context_.kernels.gather(context_.arcs[reversed(move.relation)], rules, {&last_hop, 1}, far_end, open);
    } else {
      context_.kernels.spread(context_.arcs[move.relation], rules, from, open,
                              {.reached = &search.reached[move.to],
                               .fresh = &search.next[move.to],
                               .other = &searches_[opposite(side)].reached[move.to],
                               .met = &met,
                               .alive = &alive});
    }
  }
  for (RowTable& table : search.now) table.clear();
  return alive;
}

}  // namespace probpath::cpu
