// Launches, and the scans, selections, sorts and reductions that the rest of the driver is made of.
#pragma once

#include <cstddef>
#include <cstdint>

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

// Turns sizes, followed by one spare element, into where each starts. Returns their total, which it waits for.
std::uint64_t sizes_to_starts(Device& device, const Buffer<std::uint64_t>& sizes);

// Waits for the device.
Buffer<std::uint32_t> flagged_positions(Device& device, const Buffer<std::uint8_t>& flags);

// Equal keys, brought together.
struct Runs {
  Buffer<std::uint64_t> keys;    // One for each run, ascending.
  Buffer<std::uint32_t> starts;  // Into `cargo`.
  Buffer<std::uint64_t> cargo;
};

// The keys have `bits` bits. `cargo` is empty, or has a value for each key.
Runs sort_into_runs(Device& device, Buffer<std::uint64_t> keys, Buffer<std::uint64_t> cargo, std::uint32_t bits);

// Runs a Job (see kernels/reduce.hpp). No item's list is longer than `longest`; if that is short, this is one launch.
template <class Job>
void reduce(Device& device, const Tuning& tuning, std::size_t items, std::size_t longest, const Job& job) {
  Buffer<std::uint64_t> starts;
  Buffer<Mask> scratch;
  if (items != 0 && longest > tuning.piece) {
    starts = {device, items + 1};
    launch(device, items, CountPieces<Job>{job, tuning.piece, starts.span()});
    const std::uint64_t pieces = sizes_to_starts(device, starts);
    if (pieces != 0) tuning.report(Route::long_list);
    scratch = {device, pieces * Job::kWidth};
    launch(device, pieces, GatherPieces<Job>{job, tuning.piece, starts.span(), scratch.span()});
  }
  launch(device, items, FinishItems<Job>{job, tuning.piece, starts.span(), scratch.span()});
}

}  // namespace probpath::gpu
