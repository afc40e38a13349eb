// Kernels that ask how a frontier reaches given *goals*, each a (task, node), across one more arc. Every join is such a
// question, and so is each step of a sweep that knows its keys beforehand.
#pragma once

#include <cstdint>

#include "kernels/crossing.hpp"
#include "kernels/views.hpp"

namespace probpath::gpu {

// Intersects a task's entries with the arcs into its goal, by walking the shorter list and searching the other.
struct Approach {
  TasksView tasks;
  FrontierView from;  // Ready for `find`.
  ArcsView into;      // The reversed relation.
  Span<const std::uint64_t> goals;

  // A look at the index costs a fraction of a binary search.
  static constexpr std::uint64_t kIndexAdvantage = 8;

  PROBPATH_DEVICE std::uint32_t entry_count(std::uint32_t task) const {
    return from.task_starts[task + 1] - from.task_starts[task];
  }
  PROBPATH_DEVICE bool walks_arcs(std::uint32_t task, std::uint32_t node) const {
    return into.degree(node) <= entry_count(task) * (from.index.empty() ? 1 : kIndexAdvantage);
  }
  PROBPATH_DEVICE std::uint32_t length(std::uint32_t goal) const {
    const std::uint32_t task = tasks.task_of(goals[goal]);
    const std::uint32_t node = tasks.node_of(goals[goal]);
    return walks_arcs(task, node) ? into.degree(node) : entry_count(task);
  }

  // Calls `visit(arrivals)` with the matches that `pair` may cross, in that part of the walked list.
  template <class Visit>
  PROBPATH_DEVICE void match(std::uint32_t goal, std::uint32_t pair, std::uint32_t begin, std::uint32_t end,
                             Visit visit) const {
    const std::uint32_t task = tasks.task_of(goals[goal]);
    const std::uint32_t node = tasks.node_of(goals[goal]);
    const bool by_arcs = walks_arcs(task, node);
    const std::uint32_t first_arc = into.offsets[node];
    const std::uint32_t end_arc = into.offsets[node + 1];
    for (; begin < end; begin += kLanes) {
      Lanes<std::uint32_t> slots;
      Lanes<std::uint32_t> arcs;
      each_lane([&](Lane lane) {
        slots[lane] = kNone;
        arcs[lane] = first_arc + begin + lane.number;
        if (begin + lane.number >= end) return;
        if (by_arcs) {
          slots[lane] = from.find(tasks, task, into.heads[arcs[lane]]);
          return;
        }
        const std::uint32_t entry = from.task_starts[task] + begin + lane.number;
        const std::uint32_t tail = tasks.node_of(from.keys[entry]);
        arcs[lane] = lower_bound(into.heads, first_arc, end_arc, tail);
        if (arcs[lane] != end_arc && into.heads[arcs[lane]] == tail) slots[lane] = from.slot(entry);
      });
      // An entry matches several arcs where edges are parallel.
      while (ballot([&](Lane lane) { return slots[lane] != kNone; }) != 0) {
        Arrivals<1> arrivals;
        each_lane([&](Lane lane) {
          arrivals.slots[0][lane] = kNone;
          arrivals.edges[lane] = 0;
          if (slots[lane] == kNone) return;
          const std::uint32_t arc = arcs[lane]++;
          const std::uint32_t tail = into.heads[arc];
          arrivals.edges[lane] = into.edge(arc);
          if (tasks.pairs.may_cross(pair, tail, node, arrivals.edges[lane])) arrivals.slots[0][lane] = slots[lane];
          if (by_arcs || arc + 1 == end_arc || into.heads[arc + 1] != tail) slots[lane] = kNone;
        });
        visit(arrivals);
      }
    }
  }
};

// A Job. Item: a goal, to whose row it adds the worlds in which the goal is reached.
struct ReachGoals {
  static constexpr std::uint32_t kWidth = 1;
  Approach approach;
  CoinsView coins;
  Span<const std::uint32_t> askers;  // Each goal's pair. Empty if that is its task's own.
  bool enters;                       // The goals are a frontier's entries, so a task's ends are barred.
  Span<Mask> rows;

  PROBPATH_DEVICE std::uint32_t length(std::uint32_t goal) const { return approach.length(goal); }

  PROBPATH_DEVICE Tile<1> gather(std::uint32_t goal, std::uint32_t begin, std::uint32_t end) const {
    const TasksView& tasks = approach.tasks;
    const std::uint32_t task = tasks.task_of(approach.goals[goal]);
    Crossing<1> crossing{coins, approach.from.rows, tasks.block(task), approach.into.certain};
    if (enters && !tasks.may_enter(task, tasks.node_of(approach.goals[goal]))) return crossing.reached;
    approach.match(goal, askers.empty() ? tasks.own_pair(task) : askers[goal], begin, end,
                   [&](const Arrivals<1>& arrivals) { crossing.cross(arrivals); });
    return crossing.reached;
  }

  PROBPATH_DEVICE void finish(std::uint32_t goal, const Tile<1>& tile) const { tile.masks[0].add_to(rows[goal]); }
};

// A Job. Item: a goal. Marks it, and the entries that lead to it, if there are any. Reads no row and draws no mask.
struct MarkMatches {
  static constexpr std::uint32_t kWidth = 1;
  Approach approach;
  Span<std::uint8_t> entry_marks;
  Span<std::uint8_t> goal_marks;  // May be empty.

  PROBPATH_DEVICE std::uint32_t length(std::uint32_t goal) const { return approach.length(goal); }

  PROBPATH_DEVICE Tile<1> gather(std::uint32_t goal, std::uint32_t begin, std::uint32_t end) const {
    Tile<1> matched = Tile<1>::none();
    approach.match(goal, kNone, begin, end, [&](const Arrivals<1>& arrivals) {
      each_lane([&](Lane lane) {
        if (!arrivals.crossed(lane)) return;
        raise_flag(entry_marks[arrivals.slots[0][lane]]);
        matched.masks[0].words[lane] = 1;
      });
    });
    return matched;
  }

  PROBPATH_DEVICE void finish(std::uint32_t goal, const Tile<1>& matched) const {
    if (!goal_marks.empty() && matched.masks[0].any()) once([&] { goal_marks[goal] = 1; });
  }
};

// A Job. Item: a task. Adds to its row the worlds in which both sides of a join reach one of its entries.
struct FoldTasks {
  static constexpr std::uint32_t kWidth = 1;
  FrontierView near;         // With its task_starts.
  Span<const Mask> reached;  // By the far side, for each entry of the near one.
  Span<Mask> rows;

  PROBPATH_DEVICE std::uint32_t length(std::uint32_t task) const {
    return near.task_starts[task + 1] - near.task_starts[task];
  }

  PROBPATH_DEVICE Tile<1> gather(std::uint32_t task, std::uint32_t begin, std::uint32_t end) const {
    Tile<1> both = Tile<1>::none();
    const std::uint32_t first = near.task_starts[task];
    PROBPATH_UNROLL_4
    for (std::uint32_t entry = first + begin; entry < first + end; ++entry) {
      both.masks[0] |= WarpMask::load(reached[entry]) & WarpMask::load(near.rows[near.slot(entry)]);
    }
    return both;
  }

  PROBPATH_DEVICE void finish(std::uint32_t task, const Tile<1>& tile) const { tile.masks[0].add_to(rows[task]); }
};

}  // namespace probpath::gpu
