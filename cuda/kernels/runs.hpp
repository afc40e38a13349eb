// Kernels on a sorted list of keys, in which equal ones form a *run*. Most runs are far shorter than a warp, so a warp
// takes a *group* of 32 consecutive keys, one a lane, whatever runs they belong to.
#pragma once

#include <cstdint>

#include "kernels/crossing.hpp"
#include "kernels/views.hpp"

namespace probpath::gpu {

// The lanes of a group whose key is the first of its run.
PROBPATH_DEVICE std::uint32_t run_heads(Span<const std::uint64_t> keys, std::uint32_t group) {
  return ballot([&](Lane lane) {
    const std::uint32_t place = group * kLanes + lane.number;
    return place < keys.size && (place == 0 || keys[place] != keys[place - 1]);
  });
}

// Whether a group's last run goes on into the next.
PROBPATH_DEVICE bool runs_on(Span<const std::uint64_t> keys, std::uint32_t group) {
  const std::uint32_t next = (group + 1) * kLanes;
  return next < keys.size && keys[next] == keys[next - 1];
}

// Item: a group.
struct CountRuns {
  static constexpr Scope kScope = Scope::warp;
  Span<const std::uint64_t> keys;
  Span<std::uint64_t> counts;

  PROBPATH_DEVICE void operator()(std::uint32_t group) const {
    const std::uint32_t heads = run_heads(keys, group);
    once([&] { counts[group] = count_lanes(heads); });
  }
};

// Item: a group. Lists the runs that start in it.
struct ListRuns {
  static constexpr Scope kScope = Scope::warp;
  Span<const std::uint64_t> keys;
  Span<const std::uint64_t> runs_before;  // By group.
  Span<std::uint64_t> run_keys;
  Span<std::uint32_t> run_starts;  // May be empty.
  // Both empty, or made ready for GatherRuns.
  Span<Mask> rows;
  Span<std::uint8_t> live;

  PROBPATH_DEVICE void operator()(std::uint32_t group) const {
    const std::uint32_t heads = run_heads(keys, group);
    const std::uint64_t first_run = runs_before[group];
    each_lane([&](Lane lane) {
      if ((heads >> lane.number & 1U) == 0) return;
      const std::uint64_t run = first_run + count_lanes(heads & ((1U << lane.number) - 1));
      run_keys[run] = keys[group * kLanes + lane.number];
      if (!run_starts.empty()) run_starts[run] = group * kLanes + lane.number;
      if (!live.empty()) live[run] = 0;
    });
    if (!rows.empty() && heads != 0 && runs_on(keys, group)) {
      WarpMask::none().store(rows[first_run + count_lanes(heads) - 1]);
    }
  }
};

// Item: a group of a push's sorted arrivals. ORs each run into its row, and flags those that are not empty.
// Only a run that lies in several groups has several writers, and so needs atomics and a row that starts empty.
struct GatherRuns {
  static constexpr Scope kScope = Scope::warp;
  TasksView tasks;
  CoinsView coins;
  bool certain;
  Span<const Mask> input_rows;
  Span<const std::uint64_t> keys;
  Span<const std::uint64_t> payload;  // See Expand.
  Span<const std::uint64_t> runs_before;
  Span<Mask> rows;
  Span<std::uint8_t> live;

  // Takes a group's masks in the order of their lanes.
  struct Writer {
    const GatherRuns& kernel;
    std::uint32_t run;
    std::uint32_t ends;    // The lanes at which a run, or the group, ends.
    std::uint32_t shared;  // Those of them whose run is in another group too.
    WarpMask reached = WarpMask::none();

    PROBPATH_DEVICE void take(std::uint32_t lane, const WarpMask& mask) {
      reached |= mask;
      if ((ends >> lane & 1U) == 0) return;
      if ((shared >> lane & 1U) != 0) {
        reached.add_atomically_to(kernel.rows[run]);
      } else {
        reached.store(kernel.rows[run]);  // Even if it is empty, because a frontier that grows copies all its rows.
      }
      if (reached.any()) once([&] { raise_flag(kernel.live[run]); });
      reached = WarpMask::none();
      ++run;
    }
  };

  PROBPATH_DEVICE void operator()(std::uint32_t group) const {
    const std::uint32_t count = lesser(kLanes, static_cast<std::uint32_t>(keys.size) - group * kLanes);
    Arrivals<1> arrivals;
    Lanes<std::uint32_t> blocks;
    each_lane([&](Lane lane) {
      const std::uint32_t place = group * kLanes + lesser(lane.number, count - 1);
      arrivals.slots[0][lane] = lane.number < count ? static_cast<std::uint32_t>(payload[place] >> 32) : kNone;
      arrivals.edges[lane] = static_cast<std::uint32_t>(payload[place]);
      blocks[lane] = tasks.blocks == 1 ? 0 : tasks.block(tasks.task_of(keys[place]));
    });
    const std::uint32_t heads = run_heads(keys, group);
    const std::uint32_t last = 1U << (count - 1);
    const std::uint32_t ends = heads >> 1 | last;
    const bool resumes = (heads & 1U) == 0;
    Writer writer{*this, static_cast<std::uint32_t>(runs_before[group]) - (resumes ? 1 : 0), ends,
                  (resumes ? 1U << first_lane(ends) : 0) | (runs_on(keys, group) ? last : 0)};
    if (certain || !coins.table.empty()) {
      cross_loading(arrivals, blocks, count, writer);
    } else {
      cross_drawing(arrivals, blocks, count, writer);
    }
  }

  PROBPATH_DEVICE WarpMask tail(std::uint32_t slot) const {
    return slot == kNone ? WarpMask::none() : WarpMask::load(input_rows[slot]);
  }

  PROBPATH_DEVICE void cross_loading(const Arrivals<1>& arrivals, const Lanes<std::uint32_t>& blocks,
                                     std::uint32_t count, Writer& writer) const {
    for (std::uint32_t first = 0; first < count; first += kRowsInFlight) {
      WarpMask tails[kRowsInFlight];
      WarpMask edges[kRowsInFlight];
      PROBPATH_UNROLL
      for (std::uint32_t nth = 0; nth < kRowsInFlight; ++nth) {
        tails[nth] = tail(arrivals.slots[0].from(first + nth));
        edges[nth] =
            certain ? WarpMask::all() : coins.tabled(blocks.from(first + nth), arrivals.edges.from(first + nth));
      }
      PROBPATH_UNROLL
      for (std::uint32_t nth = 0; nth < kRowsInFlight; ++nth) writer.take(first + nth, tails[nth] & edges[nth]);
    }
  }

  PROBPATH_DEVICE void cross_drawing(const Arrivals<1>& arrivals, const Lanes<std::uint32_t>& blocks,
                                     std::uint32_t count, Writer& writer) const {
    const LaneCoins fetched = LaneCoins::of(coins, arrivals);
    for (std::uint32_t lane = 0; lane < count; ++lane) {
      const WarpMask from = tail(arrivals.slots[0].from(lane));
      writer.take(lane, from & draw_mask(coins.blocks.block(blocks.from(lane)), fetched.from(lane)));
    }
  }
};

}  // namespace probpath::gpu
