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

// Many circuits and their questions, end to end.
struct CircuitPack {
  LargeVector<std::uint32_t> words;
  bool kept = false;         // It never changes, so backends may keep copies until `forget_packs`.
  std::uint32_t number = 0;  // Decides which device a kept pack goes to.

  std::size_t bytes() const { return words.size() * sizeof(std::uint32_t); }
};

// One question, with what the host needs to know of it.
struct CircuitJob {
  const CircuitPack* pack = nullptr;
  std::uint32_t offset = 0;
  std::uint32_t arcs = 0;  // About how many a search crosses. If none, no world succeeds, and there is no circuit.
  std::uint32_t rows = 0;
  std::uint32_t place = 0;        // Among the questions asked.
  std::uint32_t first_owner = 0;  // Of its own sums, with Tally::by_job.
  bool unsafe = false;
  std::int64_t weight = 0;

  Circuit circuit() const { return {pack->words.data(), offset}; }
};

struct CircuitCall {
  std::span<const CircuitJob> jobs;
  Tally tally;
  std::size_t sums = 0;  // That the tally can name.
  Worlds worlds;
  std::size_t memory = 0;  // Host memory that the backend may hold, what it kept from earlier calls included.
};

// A weighted count of worlds, at Tally::sum.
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
  // The packs that were kept are about to go.
  virtual void forget_packs() {}
};

// The sum high * 2^32 + low, which many calls can add to with no overflow.
struct WideSum {
  std::int64_t high;
  std::int64_t low;
};

// A GPU's backend can also work on the caller's arrays on that GPU, which have an element for each edge of the graph.
// It has finished with them whenever a call returns.
class GpuCircuitBackend : public CircuitBackend {
 public:
  // The stream that it works in, as DLPack numbers them.
  virtual std::uintptr_t stream() const = 0;
  // Takes these in place of the graph's probabilities. Returns false if one is outside [0, 1].
  virtual bool read_probabilities(const double* probabilities) = 0;
  // Unless it is null, later calls add their sums there, and return none. Their tallies must have one sum a coin.
  virtual void add_sums_to(WideSum* sums) = 0;
};

}  // namespace probpath
