#pragma once

#include <array>
#include <vector>

#include "cpu/mask_store.hpp"

namespace probpath::cpu {

// Answers a term with a closure for one pair at a time, by spreading from both ends, the cheaper one first. A world is
// dropped as soon as the two sides meet in it, or either has nowhere left to go: far sooner than a sweep would end.
class TwoWaySearch {
 public:
  TwoWaySearch(const Context& context, const Term& term);

  Mask answer(Pair pair, const Mask& worlds, const Rules& rules);

 private:
  // The term's frontiers, on whichever side the plan has them, are the states of one automaton. State kForward holds
  // only the source, and state kBackward only the target.
  struct Move {
    std::uint32_t from;
    RelationId relation;
    std::uint32_t to;
  };
  struct Search {
    std::vector<Move> moves;
    std::vector<RowTable> reached;  // By state, as are the next two.
    std::vector<RowTable> now;
    std::vector<RowTable> next;
    std::size_t arcs_ahead = 0;
  };

  void measure(Side side);
  // Returns the worlds in which this side can go on.
  Mask advance(Side side, std::uint32_t far_end, const Mask& open, const Rules& rules, Mask& met);

  const Context& context_;
  std::array<Search, 2> searches_;
};

}  // namespace probpath::cpu
