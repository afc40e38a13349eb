#include "plan/gpu_backends.hpp"

#include <utility>

#include "driver/device_backend.hpp"
#include "probpath/error.hpp"

namespace probpath {

void open_gpu(int device) { gpu::Gpu::resident(device, 0); }

bool is_gpu_open(int device) { return gpu::Gpu::is_open(device); }

std::unique_ptr<Backend> make_gpu_backend(const Graph& graph, std::span<const int> devices, std::size_t memory) {
  if (devices.empty()) throw LimitError("no GPU was named; use `device=cuda:0`");
  std::vector<std::unique_ptr<Backend>> members;
  for (const int number : devices)
    members.push_back(gpu::make_device_backend(graph, gpu::Gpu::resident(number, memory)));
  return gpu::make_team_backend(std::move(members));
}

std::unique_ptr<GpuCircuitBackend> make_gpu_circuits(const CircuitGraph& graph, int device, std::size_t memory) {
  return gpu::make_device_circuits(graph, gpu::Gpu::resident(device, memory));
}

}  // namespace probpath
