#pragma once

#include <vector>

#include "cpu/sweep/sweeper.hpp"

namespace probpath::cpu {

// Meets in the middle: answers one pair's terms that have no closure, by sweeping from both its ends.
class PairSearch {
 public:
  explicit PairSearch(const Context& context);

  void start(Pair pair, const Mask& worlds, const Rules& rules);
  Mask answer(const Term& term);

 private:
  // The arcs that leave one node.
  struct Row {
    const Arcs& arcs;
    std::uint32_t tail;
  };

  double expected_nodes(Side side, const Join& join) const;
  NodeBits neighbours(const Arcs& arcs, const RowTable& from);
  bool intersecting_pays(Side late, const Join& join);
  void intersect_rows(const Arcs& arcs, const RowTable& from, const Arcs& other_arcs, const RowTable& other_from,
                      Mask& found) const;
  void intersect(Row shorter, Row longer, Mask open, Mask& found) const;
  void join(const Join& join, Mask& found);

  const Context& context_;
  std::array<Sweeper, 2> sweepers_;
  Mask worlds_{};
  Rules rules_;
  std::vector<std::uint32_t> filter_words_;
};

}  // namespace probpath::cpu
