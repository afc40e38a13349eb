// Kernels that filter and index frontiers, and that OR one, the *addition*, into another. In merging, a warp takes a
// *group* of 32 added entries.
#pragma once

#include <cstdint>

#include "kernels/views.hpp"
#include "kernels/warp.hpp"

namespace probpath::gpu {

// Item: a chosen entry. Fetches its key, and replaces its number with its slot.
struct PickEntries {
  static constexpr Scope kScope = Scope::thread;
  FrontierView from;
  Span<std::uint32_t> chosen;
  Span<std::uint64_t> keys;

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    keys[item] = from.keys[chosen[item]];
    chosen[item] = from.slot(chosen[item]);
  }
};

// Item: a chosen cell.
struct KeyCells {
  static constexpr Scope kScope = Scope::thread;
  TasksView tasks;
  Span<const std::uint32_t> cells;
  Span<std::uint64_t> keys;

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    keys[item] = tasks.key(cells[item] / tasks.nodes, cells[item] % tasks.nodes);
  }
};

// Item: an entry, and also a task or the one past the last. Either list may be empty.
struct IndexEntries {
  static constexpr Scope kScope = Scope::thread;
  TasksView tasks;
  FrontierView frontier;
  Span<std::uint32_t> task_starts;
  Span<std::uint32_t> index;

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    if (item < task_starts.size) task_starts[item] = lower_bound(frontier.keys, tasks.key(item, 0));
    if (!index.empty() && item < frontier.keys.size) index[tasks.cell_of(frontier.keys[item])] = frontier.slot(item);
  }
};

// Two counts in one integer, so that one scan and one wait serve both.
struct MergeCounts {
  std::uint64_t both;

  static PROBPATH_DEVICE MergeCounts of(bool is_new, bool gains) {
    return {(is_new ? 1U : 0U) | (gains ? 1ULL << 32 : 0U)};
  }
  PROBPATH_HD std::uint32_t new_entries() const { return static_cast<std::uint32_t>(both); }
  PROBPATH_HD std::uint32_t gains() const { return static_cast<std::uint32_t>(both >> 32); }
};

// Item: a group. Looks each entry up among the old ones, and ORs its row in if it is there. Counts the entries that add
// a world, and those of them whose key is new.
struct AbsorbEntries {
  static constexpr Scope kScope = Scope::warp;
  FrontierView old;
  FrontierView added;  // Without rows, every new key counts.
  Span<Mask> old_rows;
  Span<Mask> gain_rows;       // If not empty, the added rows themselves, which keep only the new worlds.
  Span<std::uint32_t> ranks;  // How many old keys lie below each added one.
  Span<std::uint64_t> counts;

  PROBPATH_DEVICE void operator()(std::uint32_t group) const {
    const std::uint32_t count = lesser(kLanes, static_cast<std::uint32_t>(added.keys.size) - group * kLanes);
    Lanes<std::uint32_t> old_slots;
    Lanes<std::uint32_t> added_slots;
    each_lane([&](Lane lane) {
      const std::uint32_t entry = group * kLanes + lesser(lane.number, count - 1);
      const std::uint32_t rank = lower_bound(old.keys, added.keys[entry]);
      old_slots[lane] = rank != old.keys.size && old.keys[rank] == added.keys[entry] ? old.slot(rank) : kNone;
      added_slots[lane] = added.slot(entry);
      if (lane.number < count) ranks[entry] = rank;
    });
    const std::uint32_t gaining = added.rows.empty() ? ~0U : absorb_rows(old_slots, added_slots, count);
    each_lane([&](Lane lane) {
      if (lane.number >= count) return;
      const bool gains = (gaining >> lane.number & 1U) != 0;
      counts[group * kLanes + lane.number] = MergeCounts::of(gains && old_slots[lane] == kNone, gains).both;
    });
  }

  // Returns the lanes whose rows bring a world.
  PROBPATH_DEVICE std::uint32_t absorb_rows(const Lanes<std::uint32_t>& old_slots,
                                            const Lanes<std::uint32_t>& added_slots, std::uint32_t count) const {
    std::uint32_t gaining = 0;
    for (std::uint32_t first = 0; first < count; first += kRowsInFlight) {
      WarpMask before[kRowsInFlight];
      WarpMask arriving[kRowsInFlight];
      PROBPATH_UNROLL
      for (std::uint32_t nth = 0; nth < kRowsInFlight; ++nth) {
        const std::uint32_t slot = old_slots.from(first + nth);
        before[nth] = slot == kNone ? WarpMask::none() : WarpMask::load(old.rows[slot]);
        arriving[nth] = WarpMask::load(added.rows[added_slots.from(first + nth)]);
      }
      PROBPATH_UNROLL
      for (std::uint32_t nth = 0; nth < kRowsInFlight; ++nth) {
        const WarpMask gain = arriving[nth] & ~before[nth];
        if (first + nth >= count || !gain.any()) continue;
        gaining |= 1U << (first + nth);
        const std::uint32_t slot = old_slots.from(first + nth);
        if (slot == kNone) continue;
        (before[nth] | gain).store(old_rows[slot]);
        if (!gain_rows.empty()) gain.store(gain_rows[added_slots.from(first + nth)]);
      }
    }
    return gaining;
  }
};

// An addition that has been absorbed.
struct MergeView {
  TasksView tasks;
  FrontierView old;
  FrontierView added;
  Span<const std::uint32_t> ranks;
  Span<const std::uint64_t> counts;  // Of the added entries before each one, and of all.
  std::uint32_t first_free_slot;     // kNone if the old frontier's slots are its cells.

  PROBPATH_DEVICE MergeCounts before(std::uint32_t entry) const { return {counts[entry]}; }
  PROBPATH_DEVICE MergeCounts own(std::uint32_t entry) const { return {counts[entry + 1] - counts[entry]}; }
  PROBPATH_DEVICE std::uint32_t new_slot(std::uint32_t entry) const {
    if (first_free_slot == kNone) return tasks.cell_of(added.keys[entry]);
    return first_free_slot + before(entry).new_entries();
  }
};

// Item: a group. Copies the rows of its new entries, and lists the entries that gained.
struct PlaceEntries {
  static constexpr Scope kScope = Scope::warp;
  MergeView merge;
  Span<Mask> rows;
  Span<std::uint64_t> gain_keys;  // Both may be empty.
  Span<std::uint32_t> gain_slots;

  PROBPATH_DEVICE void operator()(std::uint32_t group) const {
    Lanes<std::uint32_t> added_slots{};
    Lanes<std::uint32_t> new_slots;
    each_lane([&](Lane lane) {
      const std::uint32_t entry = group * kLanes + lane.number;
      new_slots[lane] = kNone;
      if (entry >= merge.added.keys.size || merge.own(entry).gains() == 0) return;
      added_slots[lane] = merge.added.slot(entry);
      if (merge.own(entry).new_entries() != 0) new_slots[lane] = merge.new_slot(entry);
      if (gain_keys.empty()) return;
      gain_keys[merge.before(entry).gains()] = merge.added.keys[entry];
      gain_slots[merge.before(entry).gains()] = added_slots[lane];
    });
    // To fill the last batch the last row is copied again, which changes nothing.
    for (std::uint32_t lane = 0, lanes = ballot([&](Lane own) { return new_slots[own] != kNone; }); lanes != 0;) {
      WarpMask masks[kRowsInFlight];
      std::uint32_t slots[kRowsInFlight];
      PROBPATH_UNROLL
      for (std::uint32_t nth = 0; nth < kRowsInFlight; ++nth) {
        if (lanes != 0) lane = first_lane(lanes);
        lanes &= lanes - 1;
        masks[nth] = WarpMask::load(merge.added.rows[added_slots.from(lane)]);
        slots[nth] = new_slots.from(lane);
      }
      PROBPATH_UNROLL
      for (std::uint32_t nth = 0; nth < kRowsInFlight; ++nth) masks[nth].store(rows[slots[nth]]);
    }
  }
};

// Item: an old entry, or after those an added one.
struct MergeKeys {
  static constexpr Scope kScope = Scope::thread;
  MergeView merge;
  Span<std::uint64_t> keys;
  Span<std::uint32_t> slots;  // Empty when only keys are wanted.

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    if (item < merge.old.keys.size) {
      const std::uint64_t key = merge.old.keys[item];
      place(item + merge.before(lower_bound(merge.added.keys, key)).new_entries(), key, merge.old.slot(item));
      return;
    }
    const auto entry = static_cast<std::uint32_t>(item - merge.old.keys.size);
    if (merge.own(entry).new_entries() == 0) return;
    place(merge.ranks[entry] + merge.before(entry).new_entries(), merge.added.keys[entry], merge.new_slot(entry));
  }

  PROBPATH_DEVICE void place(std::uint32_t entry, std::uint64_t key, std::uint32_t slot) const {
    keys[entry] = key;
    if (!slots.empty()) slots[entry] = slot;
  }
};

}  // namespace probpath::gpu
