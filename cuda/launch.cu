#include <type_traits>
#include <variant>

#include "cuda_calls.hpp"
#include "kernels/kernel.hpp"

namespace probpath::gpu {
namespace {

// Small, because a block holds its registers until the warp with the longest list is done.
constexpr unsigned kBlockThreads = 128;

template <class Body>
constexpr unsigned kItemThreads = Body::kScope == Scope::warp ? kLanes : 1;

// Left to itself (0), the compiler gives the search of circuits too few registers, and it spills.
template <class Body>
constexpr unsigned kLeastBlocks = std::is_same_v<Body, SearchCircuits> ? 6 : 0;

// All the lanes of a warp have the same item, so they enter or skip the body together.
template <class Body>
__global__ void __launch_bounds__(kBlockThreads, kLeastBlocks<Body>)
    run_items(const __grid_constant__ Body body, std::uint32_t items) {
  std::uint32_t item = blockIdx.x * (kBlockThreads / kItemThreads<Body>)+threadIdx.x / kItemThreads<Body>;
  // Changes nothing, but shows the compiler that the item, and every branch on it, is uniform.
  if constexpr (Body::kScope == Scope::warp) item = __shfl_sync(kWholeWarp, item, 0);
  if (item < items) body(item);
}

template <class Body>
cudaError_t launch_body(const Body& body, std::uint32_t items, cudaStream_t stream) {
  constexpr unsigned kBlockItems = kBlockThreads / kItemThreads<Body>;
  run_items<<<(items + kBlockItems - 1) / kBlockItems, kBlockThreads, 0, stream>>>(body, items);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch_kernel(const Kernel& kernel, std::uint32_t items, cudaStream_t stream) {
  return std::visit([&](const auto& body) { return launch_body(body, items, stream); }, kernel.body);
}

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, run_items<StartTasks>);
}

}  // namespace probpath::gpu
