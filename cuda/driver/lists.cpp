#include "driver/lists.hpp"

#include <algorithm>
#include <utility>

namespace probpath::gpu {

void sort(Device& device, Buffer<std::uint64_t>& keys, Buffer<std::uint64_t>& payload, std::uint32_t bits) {
  Buffer<std::uint64_t> spare_keys(device, keys.size());
  Buffer<std::uint64_t> spare_payload(device, payload.size());
  SortBuffers key_buffers{keys.span(), spare_keys.span()};
  SortBuffers payload_buffers{payload.span(), spare_payload.span()};
  device.sort(key_buffers, payload_buffers, static_cast<int>(std::max(bits, 1U)));
  if (key_buffers.current.data != keys.data()) std::swap(keys, spare_keys);
  if (payload_buffers.current.data != payload.data()) std::swap(payload, spare_payload);
}

std::uint32_t checked_length(const Device& device, std::size_t items) {
  if (items > kMaxItems) throw OutOfMemory(device.used() + items * sizeof(std::uint64_t));
  return static_cast<std::uint32_t>(items);
}

std::uint64_t sizes_to_starts(Device& device, const Buffer<std::uint64_t>& sizes) {
  const std::size_t last = checked_length(device, sizes.size()) - 1;
  device.fill(sizes.data() + last, 0, sizeof(std::uint64_t));
  device.exclusive_sum(sizes.span());
  return sizes.read(last);
}

Buffer<std::uint32_t> flagged_positions(Device& device, const Buffer<std::uint8_t>& flags) {
  if (flags.empty()) return {};
  Buffer<std::uint32_t> positions(device, checked_length(device, flags.size()));
  const Buffer<std::uint32_t> count(device, 1);
  device.select(flags.span(), positions.span(), count.span());
  positions.truncate(count.read(0));
  return positions;
}

RunCounts count_runs(Device& device, const Buffer<std::uint64_t>& keys) {
  const std::size_t groups = groups_of(keys.size());
  Buffer<std::uint64_t> runs_before(device, groups + 1);
  launch(device, groups, CountRuns{keys.span(), runs_before.span()});
  const std::size_t runs = sizes_to_starts(device, runs_before);
  return {groups, runs, std::move(runs_before)};
}

Runs sort_into_runs(Device& device, Buffer<std::uint64_t> keys, Buffer<std::uint64_t> payload, std::uint32_t bits) {
  sort(device, keys, payload, bits);
  const RunCounts counts = count_runs(device, keys);
  Runs runs{.payload = std::move(payload)};
  runs.keys = {device, counts.runs};
  runs.starts = {device, counts.runs};
  launch(device, counts.groups, ListRuns{keys.span(), counts.runs_before.span(), runs.keys.span(), runs.starts.span()});
  return runs;
}

}  // namespace probpath::gpu
