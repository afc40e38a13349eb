#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "circuit/circuit.hpp"
#include "support/memory.hpp"

namespace probpath {

// The parts of many circuits, end to end.
struct CircuitPack {
  LargeVector<CircuitRun> runs;
  LargeVector<CircuitArc> arcs;
  LargeVector<CoinUse> uses;
  LargeVector<std::uint32_t> nodes;  // Each vertex's node, for unsafe circuits only.
  bool kept = false;                 // It outlives the backends, and never changes, so they may keep copies.
  std::uint32_t number = 0;          // Kept packs are dealt out among devices by this.

  std::size_t bytes() const {
    return runs.size() * sizeof(CircuitRun) + arcs.size() * sizeof(CircuitArc) + uses.size() * sizeof(CoinUse) +
           nodes.size() * sizeof(std::uint32_t);
  }
  void clear() {
    runs.clear();
    arcs.clear();
    uses.clear();
    nodes.clear();
  }
};

}  // namespace probpath
