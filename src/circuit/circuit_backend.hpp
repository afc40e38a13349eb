// What a device does for gradients. Every backend gives the same integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "circuit/circuit_graph.hpp"
#include "circuit/circuit_pack.hpp"
#include "sampling/coin.hpp"

namespace probpath {

// Weights are integers of up to this many bits, and a call has at most kMostSearches jobs times blocks of worlds.
// So no sum passes 2^62.
inline constexpr int kWeightBits = 32;
inline constexpr std::size_t kMostSearches = std::size_t{1} << 20;

struct CircuitJob {
  const CircuitPack* pack = nullptr;
  Circuit circuit;
  std::uint32_t place = 0;  // Among the questions asked.
  std::int64_t weight = 0;
};

struct CircuitCall {
  std::span<const CircuitJob> jobs;
  CoinTally tally = CoinTally::nothing;
  Worlds worlds;
  std::size_t memory = 0;  // Host memory that the backend may hold, what it kept from earlier calls included.
};

// The weighted tally of one coin, at coin * sums_per_coin.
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
