// What only nvcc can compile. Each call is queued on the stream and returns CUDA's verdict.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "driver/device.hpp"

namespace probpath::gpu {

// launch.cu

cudaError_t launch_kernel(const Kernel& kernel, std::uint32_t items, cudaStream_t stream);
// Fails if this build has no code that the current device can run.
cudaError_t probe_kernels();

// primitives.cu. As in CUB, a call with no scratch memory does nothing but say how much it needs.

struct Scratch {
  void* memory = nullptr;
  std::size_t bytes = 0;
};

cudaError_t cub_exclusive_sum(Scratch& scratch, Span<std::uint64_t> values, cudaStream_t stream);
cudaError_t cub_select(Scratch& scratch, Span<const std::uint8_t> flags, Span<std::uint32_t> positions,
                       Span<std::uint32_t> count, cudaStream_t stream);
cudaError_t cub_sort(Scratch& scratch, SortBuffers& keys, SortBuffers& payload, int bits, cudaStream_t stream);

}  // namespace probpath::gpu
