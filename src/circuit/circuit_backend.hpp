// What a device does for gradients. Every backend gives the same integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "circuit/circuit.hpp"
#include "circuit/circuit_graph.hpp"
#include "sampling/coin.hpp"

namespace probpath {

// Weights are integers of up to this many bits, and a call has at most kMostSearches jobs times blocks of worlds.
// So no sum passes 2^62.
inline constexpr int kWeightBits = 32;
inline constexpr std::size_t kMostSearches = std::size_t{1} << 20;

// The parts of many circuits, end to end.
struct CircuitPack {
  LargeVector<CircuitRun> runs;
  LargeVector<CircuitArc> arcs;
  LargeVector<CoinUse> uses;
  LargeVector<std::uint32_t> nodes;  // Each vertex's node, for unsafe circuits only.
  bool kept = false;                 // It outlives the backends, and never changes, so they may keep copies.
  std::uint32_t number = 0;          // Decides which device a kept pack goes to.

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

struct CircuitJob {
  const CircuitPack* pack = nullptr;
  Circuit circuit;
  std::uint32_t place = 0;  // Among the questions asked.
  std::int64_t weight = 0;
};

struct CircuitCall {
  std::span<const CircuitJob> jobs;
  CoinStatistic statistic = CoinStatistic::nothing;
  Worlds worlds;
  std::size_t memory = 0;  // Host memory that the backend may hold, what it kept from earlier calls included.
};

// The weighted statistic of one coin, at coin * sums_per_coin.
struct CoinSum {
  std::uint32_t slot;
  std::int64_t sum;
};

struct CircuitCounts {
  std::vector<std::uint32_t> hits;  // By job.
  std::vector<CoinSum> sums;        // By slot; those that are 0 may be missing.
};

// Thrown for the first place whose search for simple paths ran out of steps.
struct OutOfSteps : std::exception {
  std::uint32_t place;

  explicit OutOfSteps(std::uint32_t refused) : place(refused) {}
};

// Made for one CircuitGraph, which outlives it. One thread at a time. Only the CPU's takes unsafe circuits.
// Throws LimitError if a single circuit does not fit its memory.
class CircuitBackend {
 public:
  virtual ~CircuitBackend() = default;

  virtual std::string name() const = 0;
  virtual CircuitCounts run(const CircuitCall& call) = 0;
};

}  // namespace probpath
