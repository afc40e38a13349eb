// The Backend for GPUs, on any Device. No GPU has been timed, so every size and cost in cuda/ is an untuned estimate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "circuit/circuit_backend.hpp"
#include "driver/gpu.hpp"
#include "plan/backend.hpp"

namespace probpath::gpu {

// The ways of working that the driver chooses among. None changes an answer.
enum class Route : std::uint8_t {
  push,
  pull,
  closure,
  two_way,
  hubs,
  keys_first,
  direct,  // Patterns of up to three hops, without frontiers.
  mask_table,
  masks_on_demand,
  many_blocks,  // Several blocks of worlds in one launch.
  long_list,    // A node's arcs, a join or a set may be long enough to be split among warps.
  split_tasks,
  split_arcs,
  split_batch,
};

inline constexpr std::size_t kRouteCount = static_cast<std::size_t>(Route::split_batch) + 1;

enum class Choice : std::uint8_t { by_cost, always, never };

// The defaults are for real work. Checks change them to take every route on small graphs.
struct Tuning {
  Choice pull = Choice::by_cost;
  Choice mask_table = Choice::by_cost;
  Choice keys_first = Choice::by_cost;
  Choice direct = Choice::by_cost;
  std::uint32_t piece = 512;                // A list is split among warps only if it is longer.
  std::uint32_t max_sorted = 1U << 30;      // The most arcs that one push sorts.
  std::uint32_t max_unfiltered = 1U << 14;  // The most entries of a push whose empty ones are not worth a wait to drop.
  std::function<void(Route)> on_route;      // May be empty. Called on the thread that drives the device.

  void report(Route route) const {
    if (on_route) on_route(route);
  }
};

constexpr bool chosen(Choice choice, bool pays) { return choice == Choice::by_cost ? pays : choice == Choice::always; }

std::unique_ptr<Backend> make_device_backend(const Graph& graph, Gpu gpu, Tuning tuning = {});

// Of the tuning, only `mask_table` and `on_route` matter.
std::unique_ptr<GpuCircuitBackend> make_device_circuits(const CircuitGraph& graph, Gpu gpu, Tuning tuning = {});

// Divides each batch's pairs among the backends, which work side by side as far as `with_threads` allows.
std::unique_ptr<Backend> make_team_backend(std::vector<std::unique_ptr<Backend>> members);

}  // namespace probpath::gpu
