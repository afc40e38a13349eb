#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/pair_list.hpp"
#include "plan/backend.hpp"
#include "plan/planner.hpp"
#include "support/progress.hpp"

namespace probpath {

// Turns a schedule into exact counts with one backend: runs its plan and hub routes, then settles what they leave open.
struct Counter {
  const GraphData& graph;
  Backend& backend;
  std::span<const CompiledPattern* const> patterns;
  PlanSettings settings;
  Worlds worlds;
  std::uint64_t max_steps = 0;
  std::size_t memory = 0;  // For the backend.
  // If set, the counts of other cells may be anything, and cause no refusal.
  std::function<bool(std::size_t place, std::size_t output)> is_wanted;

  // The most that a pair costs here, beside its counts.
  static std::size_t bytes_per_pair(std::span<const CompiledPattern* const> patterns);

  // counts[pair * patterns + pattern]. Throws LimitError if a search for simple paths runs out of steps.
  void count(const Schedule& schedule, const PairList& list, std::span<std::uint32_t> counts,
             const OnProgress& on_progress) const;

  // For one pattern and one block: masks[pair] = the worlds that succeed.
  void find_worlds(const Schedule& schedule, const PairList& list, std::span<Mask> masks) const;

 private:
  // Hears worlds in which a pair of the list succeeds, each world once.
  using Found = std::function<void(std::size_t place, const Mask& worlds)>;

  Batch batch_of(const PairList& list, OnProgress on_progress) const;
  Plan pair_plan(std::span<const CompiledPattern* const> some, const PairList& list) const;
  void follow_hub(const HubRoute& route, const PairList& list, const Found& found, const OnProgress& on_progress) const;
  void settle_doubts(const PairList& list, std::span<std::uint32_t> counts, const OnProgress& on_progress) const;
  void find_simple_paths(std::size_t output, const PairList& list, const Found& found,
                         const OnProgress& on_progress) const;
};

}  // namespace probpath
