// Launches, and the scans, selections, sorts and reductions that the rest of the driver is made of.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "driver/device.hpp"
#include "driver/device_backend.hpp"
#include "kernels/kernel.hpp"

namespace probpath::gpu {

// Throws OutOfMemory for a list that is too long, so that it is split like any other.
std::uint32_t checked_length(const Device& device, std::size_t items);

template <class Body>
void launch(Device& device, std::size_t items, const Body& body) {
  if (items != 0) device.launch(Kernel{body}, checked_length(device, items));
}

// For kernels that give a warp 32 consecutive elements.
constexpr std::size_t groups_of(std::size_t elements) { return (elements + kLanes - 1) / kLanes; }

// What has been added to a table since it had `begin` elements.
template <class T>
Range range_from(std::size_t begin, const std::vector<T>& table) {
  return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(table.size())};
}

// Turns sizes, followed by one spare element, into where each starts. Returns their total, which it waits for.
std::uint64_t sizes_to_starts(Device& device, const Buffer<std::uint64_t>& sizes);

// Waits for the device.
Buffer<std::uint32_t> flagged_positions(Device& device, const Buffer<std::uint8_t>& flags);

// The keys have `bits` bits. `payload` is empty, or has a value for each key.
void sort(Device& device, Buffer<std::uint64_t>& keys, Buffer<std::uint64_t>& payload, std::uint32_t bits);

// How the runs of a sorted list lie in its groups (see kernels/runs.hpp).
struct RunCounts {
  std::size_t groups;
  std::size_t runs;
  Buffer<std::uint64_t> runs_before;
};

// Waits for the device.
RunCounts count_runs(Device& device, const Buffer<std::uint64_t>& keys);

// Equal keys, brought together.
struct Runs {
  Buffer<std::uint64_t> keys;    // One for each run, ascending.
  Buffer<std::uint32_t> starts;  // Into `payload`.
  Buffer<std::uint64_t> payload;
};

Runs sort_into_runs(Device& device, Buffer<std::uint64_t> keys, Buffer<std::uint64_t> payload, std::uint32_t bits);

// Several times the warps that a large GPU holds at once. Cutting lists into more pieces would gain nothing.
inline constexpr std::size_t kAmpleWarps = std::size_t{1} << 15;

// Where each list starts if they are laid end to end, and where the last ends.
template <class Lists>
Buffer<std::uint64_t> list_starts(Device& device, std::size_t items, const Lists& lists) {
  Buffer<std::uint64_t> starts(device, checked_length(device, items + 1));
  launch(device, starts.size(), MeasureLists<Lists>{lists, starts.span()});
  device.exclusive_sum(starts.span());
  return starts;
}

// Runs a Job (see kernels/reduce.hpp). No item's list is longer than `longest`; if that is short, this is one launch.
// It never waits, and it allocates nothing after `finish` has been launched.
template <class Job>
void reduce(Device& device, const Tuning& tuning, std::size_t items, std::size_t longest, const Job& job) {
  Buffer<std::uint64_t> starts;
  Buffer<Mask> scratch;
  Cuts cuts;
  if (items != 0 && longest > tuning.piece) {
    tuning.report(Route::long_list);
    starts = list_starts(device, items, job);
    const std::size_t affordable = device.available() / 16 / (Job::kWidth * sizeof(Mask));
    const std::size_t count = std::min({items * longest / tuning.piece, affordable, kAmpleWarps}) + 1;
    cuts = {starts.span(), static_cast<std::uint32_t>(count), tuning.piece};
    scratch = {device, count * Job::kWidth};
    launch(device, count, GatherPieces<Job>{job, cuts, scratch.span()});
  }
  launch(device, items, FinishItems<Job>{job, cuts, scratch.span()});
}

// Runs a Scan on lists that `list_starts` has laid out, of which none is longer than `longest`. It never waits.
template <class Scan>
void visit_elements(Device& device, const Tuning& tuning, const Buffer<std::uint64_t>& starts, std::size_t longest,
                    const Scan& scan) {
  const std::size_t items = starts.size() - 1;
  const std::size_t shares = std::min(items / kLanes + items * longest / tuning.piece, kAmpleWarps) + 1;
  launch(device, shares, VisitElements<Scan>{scan, {starts.span(), static_cast<std::uint32_t>(shares), kLanes}});
}

}  // namespace probpath::gpu
