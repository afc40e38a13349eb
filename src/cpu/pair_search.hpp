#pragma once

#include <vector>

#include "cpu/sweeper.hpp"

namespace probpath::cpu {

// Meets in the middle: answers one pair's terms that have no closure, by sweeping from both its ends.
class PairSearch {
 public:
  explicit PairSearch(const Context& context);

  void start(Pair pair, const Mask& worlds, const Rules& rules);
  Mask answer(const Term& term);

 private:
  bool can_defer(Side side, const Join& join) const;
  NodeBits neighbours(const Arcs& arcs, const RowTable& from);
  void join(const Join& join, Mask& found);

  const Context& context_;
  std::array<Sweeper, 2> sweepers_;
  Mask worlds_{};
  Rules rules_;
  std::vector<std::uint32_t> filter_words_;
};

}  // namespace probpath::cpu
