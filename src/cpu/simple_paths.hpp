#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "cpu/mask_store.hpp"
#include "pattern/automaton.hpp"
#include "plan/backend.hpp"
#include "plan/plan_builder.hpp"

namespace probpath::cpu {

// Settles an unsafe pattern, on the host whatever the device, so that the same queries are refused everywhere.
class SimplePathSearch {
 public:
  SimplePathSearch(const GraphData& graph, const Automaton& automaton, std::uint64_t max_steps);

  // Takes each pair's mask from the worlds that have a walk to those that have a simple path. If a pair needs more
  // than the budget of steps, returns the first such pair, and the masks mean nothing.
  std::optional<std::size_t> narrow(const Batch& batch, const Block& block, std::span<Mask> masks);

 private:
  struct Move {
    RelationId relation;
    StateId to;
    bool ends;     // The pattern may end after it.
    bool goes_on;  // The pattern may go on after it.
  };
  class Worker;

  std::optional<std::size_t> narrow_with(unsigned threads, std::size_t table_budget, const Batch& batch,
                                         const Block& block, std::span<Mask> masks, std::span<std::uint8_t> done);

  std::uint64_t max_steps_;
  std::uint32_t node_count_;
  Plan plan_;  // Only its relations.
  MaskStore masks_;
  std::vector<std::vector<Move>> moves_;  // By state.
  // For each state, the length of the longest word that follows it; kUnbounded throughout if the automaton loops.
  std::vector<std::uint32_t> longest_;
};

}  // namespace probpath::cpu
