// A sweep computes one side's frontiers for many tasks at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "driver/lists.hpp"
#include "driver/resident_graph.hpp"
#include "plan/plan.hpp"

namespace probpath::gpu {

// What one call to the backend works with.
struct Context {
  Device& device;
  ResidentGraph& graph;
  const Tuning& tuning;
  const Plan& plan;

  ArcsView arcs(RelationId relation) const { return graph.arcs(plan.relations[relation]); }
};

struct Sweep : Context {
  TasksView tasks;
  CoinsView coins;
  // Only which nodes some world might reach is computed: a superset of the true entries, without rows.
  bool keys_only = false;

  Side side() const { return tasks.backward ? kBackward : kForward; }
  const Frontier& definition(FrontierId id) const { return plan.frontiers[side()][id]; }
};

// Owns what a FrontierView shows.
struct DeviceFrontier {
  Buffer<std::uint64_t> keys;
  Buffer<std::uint32_t> slots;
  Buffer<Mask> rows;
  std::uint32_t first_free_slot = 0;  // kNone if the rows are a dense table, by cell.
  Buffer<std::uint32_t> task_starts;
  Buffer<std::uint32_t> index;
  Buffer<std::uint8_t> live;  // By entry: whether its row holds a world. Empty unless `advance` left some that do not.
  bool one_a_task = false;    // It is known that no task has two entries.

  std::size_t size() const { return keys.size(); }
  bool empty() const { return keys.empty(); }
  FrontierView view() const { return {keys.span(), slots.span(), rows.span(), task_starts.span(), index.span()}; }
};

using Frontiers = std::vector<DeviceFrontier>;  // By FrontierId.

// frontier.cpp

// A view that is ready for `find`. It has an index if that is asked for, or if the frontier is dense enough to pay.
FrontierView searchable(const Sweep& sweep, DeviceFrontier& frontier, bool needs_index = false);
// The keys and slots of the flagged entries.
DeviceFrontier flagged_entries(Device& device, const DeviceFrontier& frontier, const Buffer<std::uint8_t>& flags);
// Drops the entries that are not flagged.
void filter(Device& device, DeviceFrontier& frontier, const Buffer<std::uint8_t>& flags);
// total |= addition.
void add_copy(const Sweep& sweep, DeviceFrontier& total, const DeviceFrontier& addition);
void add(const Sweep& sweep, DeviceFrontier& total, DeviceFrontier addition);
// The same, and returns what the total did not have before, in which no row is empty.
DeviceFrontier add_and_keep_gains(const Sweep& sweep, DeviceFrontier& total, DeviceFrontier addition);

// Runs the Scan that `make(view)` returns for these bridges, all of which have goals.
template <class Make>
void scan_bridges(const Sweep& sweep, std::span<const Bridge> bridges, const Make& make) {
  if (bridges.empty()) return;
  std::vector<std::uint64_t> first_items;
  std::size_t items = 0;
  std::size_t longest = 0;
  for (const Bridge& bridge : bridges) {
    first_items.push_back(items);
    items += bridge.goals.keys.size;
    longest = std::max<std::size_t>(longest, bridge.into.max_degree);
  }
  const auto table = Buffer<Bridge>::copy_of(sweep.device, bridges);
  const auto firsts = Buffer<std::uint64_t>::copy_of(sweep.device, first_items);
  const BridgesView view{sweep.tasks, table.span(), firsts.span()};
  visit_elements(sweep.device, sweep.tuning, list_starts(sweep.device, items, view), longest, make(view));
}

// advance.cpp

// Each task at its own node.
DeviceFrontier start_frontier(const Sweep& sweep);
// A small result may keep entries whose rows are empty.
DeviceFrontier advance(const Sweep& sweep, DeviceFrontier& input, RelationId relation);

// sweep.cpp

// Computes the `needed` frontiers from `start`. Those that no term reads are freed along the way.
Frontiers run_sweep(const Sweep& sweep, std::span<const FrontierId> needed, DeviceFrontier start);

// keys_first.cpp

// The two sides of the terms anchored at the pair, by Side.
struct Meeting {
  std::array<Sweep, 2> sweeps;
  std::array<Frontiers, 2> frontiers;
};

// Whether those terms can and should be run by `sweep_keys_first`.
bool prefers_keys_first(const Context& context);
// Fills in the frontiers, which hold only kStart, with just the entries that lead to some join.
void sweep_keys_first(Meeting& meeting);

// A join as a question about goals: the entries of its smaller side, approached from the other.
struct JoinSides {
  Side near;
  FrontierId near_id;
  Side far;
  FrontierId far_id;
  RelationId from_near;
};

JoinSides sides_of(const Meeting& meeting, const Join& join);

}  // namespace probpath::gpu
