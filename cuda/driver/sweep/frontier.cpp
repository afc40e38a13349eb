#include <algorithm>
#include <utility>

#include "driver/sweep/sweep.hpp"

namespace probpath::gpu {
namespace {

// Up to this many cells an entry, the index takes no more memory than the rows.
constexpr std::size_t kIndexedCellsPerEntry = sizeof(Mask) / sizeof(std::uint32_t);

// Grows by at least half, so that a closure's many small additions copy each row only a few times.
void reserve_rows(const Sweep& sweep, DeviceFrontier& frontier, std::size_t more) {
  if (frontier.first_free_slot == kNone) return;
  const std::size_t needed = checked_length(sweep.device, frontier.first_free_slot + more);
  if (needed <= frontier.rows.size()) return;
  const std::size_t roomy = std::min<std::size_t>(frontier.rows.size() * 3 / 2, sweep.tasks.cells());
  const bool affordable = roomy * sizeof(Mask) < sweep.device.available() / 2;
  Buffer<Mask> rows(sweep.device, affordable ? std::max(needed, roomy) : needed);
  if (frontier.first_free_slot != 0) {
    sweep.device.copy(rows.data(), frontier.rows.data(), frontier.first_free_slot * sizeof(Mask));
  }
  frontier.rows = std::move(rows);
}

// With `keeps_gains`, leaves only the new worlds in the rows of `addition`, and returns the entries that have any.
DeviceFrontier merge(const Sweep& sweep, DeviceFrontier& total, const DeviceFrontier& addition, bool keeps_gains) {
  if (addition.empty()) return {};
  Device& device = sweep.device;
  const std::size_t groups = groups_of(addition.size());
  const Buffer<std::uint32_t> ranks(device, addition.size());
  const Buffer<std::uint64_t> counts(device, addition.size() + 1);
  total.live = {};
  launch(device, groups,
         AbsorbEntries{total.view(), addition.view(), total.rows.span(),
                       keeps_gains ? addition.rows.span() : Span<Mask>{}, ranks.span(), counts.span()});
  const MergeCounts added{sizes_to_starts(device, counts)};
  const std::uint32_t new_entries = added.new_entries();

  if (!sweep.keys_only) reserve_rows(sweep, total, new_entries);
  DeviceFrontier gains{.keys = {device, keeps_gains ? added.gains() : 0}};
  gains.slots = {device, gains.size()};
  const MergeView view{sweep.tasks, total.view(), addition.view(), ranks.span(), counts.span(), total.first_free_slot};
  if (!sweep.keys_only && (new_entries != 0 || !gains.empty())) {
    launch(device, groups, PlaceEntries{view, total.rows.span(), gains.keys.span(), gains.slots.span()});
  }
  if (new_entries == 0) return gains;

  Buffer<std::uint64_t> keys(device, total.size() + new_entries);
  Buffer<std::uint32_t> slots(device, sweep.keys_only ? 0 : keys.size());
  launch(device, total.size() + addition.size(), MergeKeys{view, keys.span(), slots.span()});
  total = {.keys = std::move(keys),
           .slots = std::move(slots),
           .rows = std::move(total.rows),
           .first_free_slot = total.first_free_slot == kNone ? kNone : total.first_free_slot + new_entries};
  return gains;
}

// `kept` holds some of the frontier's keys and slots.
DeviceFrontier with_rows_of(DeviceFrontier frontier, DeviceFrontier kept) {
  if (kept.empty()) return {};
  kept.rows = std::move(frontier.rows);
  kept.first_free_slot = frontier.first_free_slot;
  return kept;
}

}  // namespace

FrontierView searchable(const Sweep& sweep, DeviceFrontier& frontier, bool needs_index) {
  Device& device = sweep.device;
  const bool index_pays = sweep.tasks.cells() <= std::min(kMaxItems, frontier.size() * kIndexedCellsPerEntry);
  Buffer<std::uint32_t> task_starts(device, frontier.task_starts.empty() ? std::size_t{sweep.tasks.count()} + 1 : 0);
  Buffer<std::uint32_t> index;
  if (frontier.index.empty() && (needs_index || index_pays)) {
    index = Buffer<std::uint32_t>::filled(device, checked_length(device, sweep.tasks.cells()), 0xFF);
  }
  launch(device, std::max(task_starts.size(), index.empty() ? 0 : frontier.size()),
         IndexEntries{sweep.tasks, frontier.view(), task_starts.span(), index.span()});
  if (!task_starts.empty()) frontier.task_starts = std::move(task_starts);
  if (!index.empty()) frontier.index = std::move(index);
  return frontier.view();
}

DeviceFrontier flagged_entries(Device& device, const DeviceFrontier& frontier, const Buffer<std::uint8_t>& flags) {
  DeviceFrontier kept{.slots = flagged_positions(device, flags)};
  kept.keys = {device, kept.slots.size()};
  launch(device, kept.size(), PickEntries{frontier.view(), kept.slots.span(), kept.keys.span()});
  return kept;
}

void filter(Device& device, DeviceFrontier& frontier, const Buffer<std::uint8_t>& flags) {
  DeviceFrontier kept = flagged_entries(device, frontier, flags);
  frontier = with_rows_of(std::move(frontier), std::move(kept));
}

void add_copy(const Sweep& sweep, DeviceFrontier& total, const DeviceFrontier& addition) {
  merge(sweep, total, addition, false);
}

void add(const Sweep& sweep, DeviceFrontier& total, DeviceFrontier addition) {
  if (addition.size() > total.size()) std::swap(total, addition);
  merge(sweep, total, addition, false);
}

DeviceFrontier add_and_keep_gains(const Sweep& sweep, DeviceFrontier& total, DeviceFrontier addition) {
  DeviceFrontier gains = merge(sweep, total, addition, true);
  return with_rows_of(std::move(addition), std::move(gains));
}

}  // namespace probpath::gpu
