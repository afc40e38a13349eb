// Carries a frontier across a relation. A sparse one is pushed: its arcs are listed, sorted by the key that they
// reach, and ORed 32 to a warp. A saturated one is pulled: every node looks at the arcs into it.
#include <algorithm>
#include <bit>
#include <utility>

#include "driver/sweep/sweep.hpp"

namespace probpath::gpu {
namespace {

// What pushing may hold for one arc, if each reaches a key of its own, and pulling for one cell.
constexpr std::size_t kPushBytes = sizeof(Mask) + 48;
constexpr std::size_t kPullBytes = sizeof(Mask) + 24;

// Estimates from the bytes that each step moves, in units of one arc looked at by a pull.
constexpr double kSortedArcCost = 8;
constexpr double kPulledCellCost = 4;

DeviceFrontier push(const Sweep& sweep, const DeviceFrontier& input, RelationId relation,
                    const Buffer<std::uint64_t>& arc_starts, std::uint64_t first_arc, std::size_t arc_count) {
  sweep.tuning.report(Route::push);
  Device& device = sweep.device;
  const ArcsView arcs = sweep.arcs(relation);
  Buffer<std::uint64_t> keys(device, arc_count);
  Buffer<std::uint64_t> payload(device, sweep.keys_only ? 0 : arc_count);
  launch(device, arc_count,
         Expand{sweep.tasks, input.view(), arcs, arc_starts.span(), first_arc, keys.span(), payload.span()});
  const std::uint32_t key_bits = sweep.tasks.node_bits + std::bit_width(sweep.tasks.count() - 1);
  // A node's arcs are sorted by head.
  if (!input.one_a_task) sort(device, keys, payload, key_bits);
  const RunCounts counts = count_runs(device, keys);
  DeviceFrontier output{.keys = {device, counts.runs}};
  output.rows = {device, sweep.keys_only ? 0 : counts.runs};
  Buffer<std::uint8_t> live(device, output.rows.size());
  launch(device, counts.groups,
         ListRuns{keys.span(), counts.runs_before.span(), output.keys.span(), {}, output.rows.span(), live.span()});
  if (sweep.keys_only) return output;

  output.first_free_slot = static_cast<std::uint32_t>(output.size());
  launch(device, counts.groups,
         GatherRuns{sweep.tasks, sweep.coins, arcs.certain, input.rows.span(), keys.span(), payload.span(),
                    counts.runs_before.span(), output.rows.span(), live.span()});
  keys = {};
  payload = {};
  if (output.size() > sweep.tuning.max_unfiltered) {
    filter(device, output, live);
  } else {
    output.live = std::move(live);
  }
  return output;
}

DeviceFrontier pull(const Sweep& sweep, DeviceFrontier& input, RelationId relation) {
  sweep.tuning.report(Route::pull);
  Device& device = sweep.device;
  const ArcsView into = sweep.arcs(reversed(relation));
  DeviceFrontier output{.rows = {device, checked_length(device, sweep.tasks.cells())}, .first_free_slot = kNone};
  const Buffer<std::uint8_t> live(device, output.rows.size());
  const PullTiles job{sweep.tasks, sweep.coins, searchable(sweep, input, true), into, output.rows.span(), live.span()};
  reduce(device, sweep.tuning, job.item_count(), into.max_degree, job);
  output.slots = flagged_positions(device, live);
  if (output.slots.empty()) return {};
  output.keys = {device, output.slots.size()};
  launch(device, output.size(), KeyCells{sweep.tasks, output.slots.span(), output.keys.span()});
  return output;
}

bool prefers_pull(const Sweep& sweep, RelationId relation, std::uint64_t pushed_arcs) {
  const TasksView& tasks = sweep.tasks;
  if (sweep.keys_only) return false;
  // Several anchors that do not fit are split, and come back here.
  if (tasks.anchors == 1 && tasks.cells() > std::min(kMaxItems, sweep.device.available() / kPullBytes)) return false;
  const auto all_arcs = static_cast<double>(sweep.plan.relations[relation].arcs->heads.size());
  const double pull_cost = tasks.count() * (all_arcs + kPulledCellCost * tasks.nodes);
  return chosen(sweep.tuning.pull, pull_cost < kSortedArcCost * static_cast<double>(pushed_arcs));
}

// How many of its arcs to push at once. Ranges of arcs must be merged, so tasks are split first.
std::size_t arcs_at_once(const Sweep& sweep, std::uint64_t arcs) {
  if (sweep.tasks.anchors == 1) {
    const std::size_t fitting = std::max<std::size_t>(sweep.device.available() / kPushBytes / 2, kLanes);
    return std::min<std::size_t>(fitting, sweep.tuning.max_sorted);
  }
  if (arcs > sweep.tuning.max_sorted) throw OutOfMemory(sweep.device.used() + arcs * kPushBytes);
  return arcs;
}

}  // namespace

DeviceFrontier start_frontier(const Sweep& sweep) {
  const std::uint32_t tasks = sweep.tasks.count();
  DeviceFrontier start{.first_free_slot = tasks};
  start.keys = {sweep.device, tasks};
  start.rows = {sweep.device, tasks};
  launch(sweep.device, tasks, StartTasks{sweep.tasks, sweep.coins.blocks, start.keys.span(), start.rows.span()});
  start.one_a_task = true;
  return start;
}

DeviceFrontier advance(const Sweep& sweep, DeviceFrontier& input, RelationId relation) {
  if (input.empty()) return {};
  const Buffer<std::uint64_t> arc_starts(sweep.device, input.size() + 1);
  launch(sweep.device, input.size(),
         CountArcs{sweep.tasks, input.keys.span(), input.live.span(), sweep.arcs(relation), arc_starts.span()});
  const std::uint64_t arcs = sizes_to_starts(sweep.device, arc_starts);
  if (arcs == 0) return {};
  if (prefers_pull(sweep, relation, arcs)) return pull(sweep, input, relation);

  DeviceFrontier output;
  for (std::uint64_t done = 0; done < arcs;) {
    const std::size_t count = std::min<std::uint64_t>(arcs_at_once(sweep, arcs), arcs - done);
    if (count < arcs) sweep.tuning.report(Route::split_arcs);
    add(sweep, output, push(sweep, input, relation, arc_starts, done, count));
    done += count;
  }
  return output;
}

}  // namespace probpath::gpu
