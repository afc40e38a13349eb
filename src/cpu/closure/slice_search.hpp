#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/closure/slice_core.hpp"
#include "plan/vertex_map.hpp"

namespace probpath::cpu {

// Searches one pair after another from both ends, in one slice and beside its core: see plan/closure.hpp.
template <std::size_t kWidth>
class SliceSearch {
 public:
  using Bits = Word<kWidth>;

  SliceSearch(const Closure& closure, const SliceMasks<kWidth>& masks, const SliceCore<kWidth>& core,
              MemoryBudget& budget);

  // The worlds in which a walk through the core's latest hub joins the pair. Only for a complete core.
  Bits through_hub(Pair pair, const Rules& rules);
  // Those of the wanted worlds in which the pair succeeds, unless that takes more than `most_arcs`.
  std::optional<Bits> answer(Pair pair, const Bits& wanted, const Rules& rules, std::size_t most_arcs);

  // Fetches what the first steps of the next pairs will read.
  void prefetch(std::span<const Pair> coming) const;

 private:
  struct Entry {
    Bits worlds;
    Vertex vertex;
  };
  struct Front {
    Bits in_core{};  // The worlds in which it has reached a shortcut, and need not go on.
    std::vector<Entry> entries;
    std::size_t arcs_ahead = 0;
    std::uint32_t far_end = 0;
  };
  // The worlds in which each Side has reached a vertex, and its place among that side's entries if it is there.
  struct Visit {
    std::array<Bits, 2> worlds;
    std::uint32_t place;
  };
  // An arc from one of a front's entries. Its head is the far end if it has that state.
  struct Arc {
    std::uint32_t entry;
    Vertex head;
  };

  void start(Pair pair, const Bits& open);
  // Fills the three lists of arcs, and returns their length.
  std::size_t list_arcs(Side side, const Bits& open, const Rules& rules);
  Bits advance(Side side, const Bits& open, const Rules& rules);
  void measure(Side side);

  const Closure& closure_;
  const SliceMasks<kWidth>& masks_;
  const SliceCore<kWidth>& core_;
  MemoryBudget::Share share_;
  std::vector<Arc> arcs_;
  std::vector<std::uint32_t> edges_;
  std::vector<Bits> crossed_;  // The worlds in which each arc is.
  VertexMap<Visit> visits_;
  std::array<Front, 2> fronts_;
  Bits met_{};
};

}  // namespace probpath::cpu
