#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/closure/slice_sweep.hpp"
#include "plan/closure.hpp"

namespace probpath::cpu {

// Finds the core of one slice after another: see plan/closure.hpp.
template <std::size_t kWidth>
class SliceCore {
 public:
  using Bits = Word<kWidth>;

  SliceCore(const GraphData& graph, const Closure& closure, const SliceMasks<kWidth>& masks, std::size_t pairs);

  static std::size_t bytes_for(const GraphData& graph, const Product& product);

  // Forgets the core of the last slice, and picks the first hubs of these worlds.
  void restart(const Bits& worlds);
  // Sweeps from each world's next hub. Returns false if none has one left.
  bool grow();

  bool empty() const { return rounds_ == 0; }
  // False also if the sweep stopped early, as it does when each world has one hub. The core is then used as a shortcut.
  bool is_complete() const { return closure_.core == Core::complete && has_converged_; }

  // The worlds in which a walk joins the vertex to the latest hub, when it travels on that side.
  const Bits& meets_hub(Side side, Vertex vertex) const { return sweep_.reached()[place_of(vertex) + opposite(side)]; }
  Bits at(Vertex vertex) const {
    const Bits latest = meets_hub(kForward, vertex) & meets_hub(kBackward, vertex);
    return rounds_ > 1 ? latest | earlier_[place_of(vertex) / 2] : latest;
  }
  void prefetch(Vertex vertex) const {
    __builtin_prefetch(&meets_hub(kBackward, vertex));
    if (rounds_ > 1) __builtin_prefetch(&earlier_[place_of(vertex) / 2]);
  }

 private:
  // The sweep has two states for each inner one: one for each Side that travels from the hub.
  static std::uint32_t swept_state(std::uint32_t state, Side side) { return 2 * (state - Product::kFirstInner) + side; }
  static std::vector<Move> swept_moves(const Product& product);
  std::size_t place_of(Vertex vertex) const {
    return sweep_.place_of({swept_state(vertex.state, kForward), vertex.node});
  }

  void pick_hubs();
  bool has_hubs() const { return std::ranges::any_of(hubs_, &Bits::any); }

  const Closure& closure_;
  const SliceMasks<kWidth>& masks_;
  SliceSweep<kWidth> sweep_;
  LargeVector<Bits> earlier_;  // The core of the hubs before the latest. Most graphs never need it.
  std::vector<Bits> hubs_;     // For each candidate, the worlds whose next hub it is.
  double slack_;
  Bits worlds_{};
  std::size_t rounds_ = 0;
  bool has_converged_ = true;
  std::array<std::uint32_t, Bits::kWorlds> cursors_{};  // By world: its next candidate.
};

}  // namespace probpath::cpu
