#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "cpu/mask_store.hpp"
#include "plan/backend.hpp"

namespace probpath::cpu {

// Answers an unsafe pattern. It runs on the host whatever the device, so that the same queries are refused everywhere.
class SimplePathSearch {
 public:
  SimplePathSearch(const GraphData& graph, const Automaton& automaton, std::uint64_t max_steps);

  // Each pair's mask holds the worlds with a walk; this keeps those with a simple path. If some pairs run out of steps,
  // it returns the first of them, and the masks mean nothing.
  std::optional<std::size_t> keep_simple(const Batch& batch, const Block& block, std::span<Mask> masks);

 private:
  class Worker;

  std::uint64_t max_steps_;
  Product product_;
  MaskStore masks_;
  // For each state, the length of the longest word that follows it; kUnbounded throughout if the automaton loops.
  std::vector<std::uint32_t> longest_;
};

}  // namespace probpath::cpu
