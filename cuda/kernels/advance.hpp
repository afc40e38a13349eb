// Kernels that start a sweep and carry a frontier across a relation, by pushing or by pulling.
#pragma once

#include <cstdint>

#include "kernels/crossing.hpp"
#include "kernels/views.hpp"

namespace probpath::gpu {

// Stores a new row unless it is empty, and says which.
PROBPATH_DEVICE void store_if_live(const WarpMask& mask, Mask& row, std::uint8_t& live) {
  const bool any = mask.any();
  if (any) mask.store(row);
  once([&] { live = any ? 1 : 0; });
}

// Item: a task.
struct StartTasks {
  static constexpr Scope kScope = Scope::warp;
  TasksView tasks;
  BlockRange blocks;
  Span<std::uint64_t> keys;
  Span<Mask> rows;

  PROBPATH_DEVICE void operator()(std::uint32_t task) const {
    const std::uint32_t pair = tasks.own_pair(task);
    const bool is_asked = pair == kNone || tasks.pairs.has_terms(pair);
    once([&] { keys[task] = tasks.key(task, tasks.start(task)); });
    (is_asked ? WarpMask::first(blocks.block(tasks.block(task)).worlds) : WarpMask::none()).store(rows[task]);
  }
};

// Item: an entry.
struct CountArcs {
  static constexpr Scope kScope = Scope::thread;
  TasksView tasks;
  Span<const std::uint64_t> keys;
  Span<const std::uint8_t> live;  // Empty if all are.
  ArcsView arcs;
  Span<std::uint64_t> degrees;

  PROBPATH_DEVICE void operator()(std::uint32_t entry) const {
    degrees[entry] = live.empty() || live[entry] != 0 ? arcs.degree(tasks.node_of(keys[entry])) : 0;
  }
};

// Item: one of the arcs that leave a frontier, so a hub's arcs are spread over as many threads.
// Writes the key that it reaches and, as payload for the sort, its tail's slot (kNone if it is barred) and its edge.
struct Expand {
  static constexpr Scope kScope = Scope::thread;
  TasksView tasks;
  FrontierView input;
  ArcsView arcs;
  Span<const std::uint64_t> arc_starts;
  std::uint64_t first_arc;
  Span<std::uint64_t> keys;
  Span<std::uint64_t> payload;  // Empty when only keys are wanted.

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    const std::uint32_t entry = owner_of(arc_starts, first_arc + item);
    const std::uint32_t task = tasks.task_of(input.keys[entry]);
    const std::uint32_t tail = tasks.node_of(input.keys[entry]);
    const std::uint32_t arc = arcs.offsets[tail] + static_cast<std::uint32_t>(first_arc + item - arc_starts[entry]);
    const std::uint32_t head = arcs.heads[arc];
    keys[item] = tasks.key(task, head);
    if (payload.empty()) return;
    const std::uint32_t edge = arcs.edge(arc);
    const bool open = tasks.may_enter(task, head) && tasks.pairs.may_cross(tasks.own_pair(task), tail, head, edge);
    payload[item] = std::uint64_t{open ? input.slot(entry) : kNone} << 32 | edge;
  }
};

// A Job. Item: a node, for a tile of anchors in one block, which share each read of an arc and of its edge's mask.
// Items go tile by tile, so the warps in flight read the rows of few tasks, which stay in the L2 cache.
struct PullTiles {
  static constexpr std::uint32_t kWidth = 4;
  TasksView tasks;
  CoinsView coins;
  FrontierView input;  // With its index.
  ArcsView into;       // The reversed relation.
  Span<Mask> rows;     // By cell, as is `live`.
  Span<std::uint8_t> live;

  struct Place {
    std::uint32_t node;
    std::uint32_t block;
    std::uint32_t first_task;
    std::uint32_t members;
  };

  PROBPATH_HD std::uint32_t tiles_per_block() const { return (tasks.anchors + kWidth - 1) / kWidth; }
  std::size_t item_count() const { return std::size_t{tiles_per_block()} * tasks.blocks * tasks.nodes; }

  PROBPATH_DEVICE Place place_of(std::uint32_t item) const {
    const std::uint32_t tile = item / tasks.nodes;
    const std::uint32_t block = tile / tiles_per_block();
    const std::uint32_t anchor = tile % tiles_per_block() * kWidth;
    return {item % tasks.nodes, block, block * tasks.anchors + anchor, lesser(kWidth, tasks.anchors - anchor)};
  }

  PROBPATH_DEVICE std::uint32_t length(std::uint32_t item) const { return into.degree(item % tasks.nodes); }

  PROBPATH_DEVICE Tile<kWidth> gather(std::uint32_t item, std::uint32_t begin, std::uint32_t end) const {
    const Place place = place_of(item);
    Crossing<kWidth> crossing{coins, input.rows, place.block, into.certain};
    if (begin == end) return crossing.reached;
    const std::uint32_t entering = ballot([&](Lane member) {
      return member.number < place.members && tasks.may_enter(place.first_task + member.number, place.node);
    });
    const std::uint32_t first_pair = tasks.own_pair(place.first_task);
    const std::uint32_t first_arc = into.offsets[place.node];
    for (; begin < end; begin += kLanes) {
      Arrivals<kWidth> arrivals;
      each_lane([&](Lane lane) {
        const std::uint32_t arc = first_arc + lesser(begin + lane.number, end - 1);
        const std::uint32_t tail = into.heads[arc];
        const std::uint32_t edge = into.edge(arc);
        arrivals.edges[lane] = edge;
        PROBPATH_UNROLL
        for (std::uint32_t member = 0; member < kWidth; ++member) {
          const bool open =
              begin + lane.number < end && (entering >> member & 1U) != 0 &&
              tasks.pairs.may_cross(first_pair == kNone ? kNone : first_pair + member, tail, place.node, edge);
          arrivals.slots[member][lane] = open ? input.index[tasks.cell(place.first_task + member, tail)] : kNone;
        }
      });
      crossing.cross(arrivals);
    }
    return crossing.reached;
  }

  PROBPATH_DEVICE void finish(std::uint32_t item, const Tile<kWidth>& tile) const {
    const Place place = place_of(item);
    PROBPATH_UNROLL
    for (std::uint32_t member = 0; member < kWidth; ++member) {
      const std::uint32_t cell = tasks.cell(place.first_task + member, place.node);
      if (member < place.members) store_if_live(tile.masks[member], rows[cell], live[cell]);
    }
  }
};

}  // namespace probpath::gpu
