#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <utility>

#include "cuda_calls.hpp"

namespace probpath::gpu {

cudaError_t cub_exclusive_sum(Scratch& scratch, Span<std::uint64_t> values, cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(scratch.memory, scratch.bytes, values.data, values.data,
                                       static_cast<int>(values.size), stream);
}

cudaError_t cub_select(Scratch& scratch, Span<const std::uint8_t> flags, Span<std::uint32_t> positions,
                       Span<std::uint32_t> count, cudaStream_t stream) {
  return cub::DeviceSelect::Flagged(scratch.memory, scratch.bytes, thrust::counting_iterator<std::uint32_t>(0),
                                    flags.data, positions.data, count.data, static_cast<int>(flags.size), stream);
}

cudaError_t cub_sort(Scratch& scratch, SortBuffers& keys, SortBuffers& payload, int bits, cudaStream_t stream) {
  cub::DoubleBuffer<std::uint64_t> key_buffers(keys.current.data, keys.spare.data);
  cub::DoubleBuffer<std::uint64_t> payload_buffers(payload.current.data, payload.spare.data);
  const auto count = static_cast<int>(keys.current.size);
  const cudaError_t status =
      payload.current.empty()
          ? cub::DeviceRadixSort::SortKeys(scratch.memory, scratch.bytes, key_buffers, count, 0, bits, stream)
          : cub::DeviceRadixSort::SortPairs(scratch.memory, scratch.bytes, key_buffers, payload_buffers, count, 0, bits,
                                            stream);
  if (key_buffers.Current() != keys.current.data) std::swap(keys.current, keys.spare);
  if (payload_buffers.Current() != payload.current.data) std::swap(payload.current, payload.spare);
  return status;
}

}  // namespace probpath::gpu
