#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "circuit/circuit_backend.hpp"
#include "engine/device_choice.hpp"
#include "gradient/differentiator.hpp"

namespace probpath {

// The backends that Execution::device names, as one. Unsafe circuits always go to the CPU.
class Devices {
 public:
  Devices(const CircuitGraph& graph, std::uint64_t max_steps, const Execution& execution,
          const DifferentiatorSettings& settings);

  // Lets "auto" start a GPU, if circuits of this many arcs in all, each searched so many times, repay it.
  void expect(double arcs, double searches);

  // The sums of several backends come one after the other.
  CircuitCounts run(const CircuitCall& call);
  void forget_packs();

 private:
  CircuitCounts run_shards(const CircuitCall& call);

  const CircuitGraph& graph_;
  std::size_t memory_;
  Dispatcher dispatcher_;
  bool is_given_ = false;          // The settings made the backends.
  bool is_compile_bound_ = false;  // Circuits are compiled on the host, which a GPU does not speed up.
  std::unique_ptr<CircuitBackend> cpu_;
  std::vector<std::unique_ptr<CircuitBackend>> gpus_;
};

}  // namespace probpath
