// A circuit is one question compiled: the (node, state) vertices and the arcs between them that lie on some matching
// walk from the pair's source to its target, whatever the probabilities. A world succeeds if it joins the circuit's
// source to its sink. Circuits are small and need no lookups, so they can be searched many times over.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/host_device.hpp"

namespace probpath {

inline constexpr std::uint32_t kSourceVertex = 0;
inline constexpr std::uint32_t kSinkVertex = 1;

struct CircuitArc {
  static constexpr std::uint32_t kRepeated = 0x80000000U;

  std::uint32_t tail_and_flag;
  std::uint32_t coin;

  PROBPATH_HD std::uint32_t tail() const { return tail_and_flag & ~kRepeated; }
  // Other arcs have the same coin, and it is a wanted one.
  PROBPATH_HD bool repeated() const { return (tail_and_flag & kRepeated) != 0; }
};

// The arcs from the end of the run before up to `end` enter `head`. The sink has many runs, each as early as it can
// be, so that a search can stop soon. The other vertices from 2 on have one each, in order.
struct CircuitRun {
  std::uint32_t head;
  std::uint32_t end;
};

// An arc of a repeated coin. Those of one coin stand together, and the first says how many they are.
struct CoinUse {
  std::uint32_t arc;
  std::uint32_t head;
  std::uint32_t count;
};

// What a search of a circuit adds up for each wanted coin. The worlds that succeed are always counted.
enum class CoinStatistic : std::uint8_t {
  nothing,
  would_succeed,  // The worlds that fail, and would succeed with the coin.
  pivotal,        // Those, and the worlds that succeed and would fail without it.
  successes,      // Two sums: the worlds that succeed with the coin, and those that succeed without it.
};

PROBPATH_HD constexpr std::uint32_t sums_per_coin(CoinStatistic statistic) {
  return statistic == CoinStatistic::successes ? 2 : 1;
}

// Where a circuit lies in its CircuitPack, and how it must be searched.
struct Circuit {
  std::uint32_t first_run = 0;
  std::uint32_t first_arc = 0;
  std::uint32_t first_use = 0;
  std::uint32_t first_node = 0;
  std::uint32_t vertices = 0;
  std::uint32_t runs = 0;
  std::uint32_t arcs = 0;
  std::uint32_t uses = 0;
  bool cyclic = false;     // Otherwise every arc's tail has an earlier run than its head.
  bool recrosses = false;  // A world's only walk may cross a coin twice.
  bool unsafe = false;     // A walk is no proof: its nodes must differ.

  // Whether some coins must be flipped, and the circuit searched again.
  PROBPATH_HD bool flips(CoinStatistic statistic) const {
    return statistic == CoinStatistic::pivotal || (statistic == CoinStatistic::would_succeed && (recrosses || unsafe));
  }
  // Whether each arc gets a copy of its mask: to flip it, or else to draw it only once.
  PROBPATH_HD bool copies_masks(CoinStatistic statistic, bool tabled) const {
    return unsafe || flips(statistic) || (!tabled && (cyclic || statistic != CoinStatistic::nothing));
  }
  // The masks of scratch memory that a search needs.
  PROBPATH_HD std::size_t rows(CoinStatistic statistic, bool tabled) const {
    return 2 * std::size_t{vertices} + (copies_masks(statistic, tabled) ? arcs : 0) + (flips(statistic) ? arcs : 0);
  }
};

}  // namespace probpath
