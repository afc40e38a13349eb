// All that the rest of the library sees of GPUs. Defined in cuda/, with or without a CUDA toolkit.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "circuit/circuit_backend.hpp"
#include "plan/backend.hpp"
#include "probpath/error.hpp"
#include "probpath/graph.hpp"

namespace probpath {

// A CUDA call failed, for another reason than a lack of memory.
class GpuFault : public Error {
 public:
  using Error::Error;
};

struct GpuSurvey {
  std::vector<std::string> names;  // By CUDA device number.
  std::string why_none;            // When there are none: built without CUDA, no driver, an old driver, no card.
};

// Starts the CUDA runtime, which can take a second. Never throws.
GpuSurvey survey_gpus();

// A device is opened once a process. It keeps the graphs that backends put on it, for as long as the host keeps them
// and there is room. Throws LimitError, saying why it cannot be used.
void open_gpu(int device);
bool is_gpu_open(int device);

// A backend on these devices, using at most `memory` bytes of each (0: most of what is free).
// Throws LimitError, saying why, if one of them cannot be used.
std::unique_ptr<Backend> make_gpu_backend(const Graph& graph, std::span<const int> devices, std::size_t memory);

// The same for gradients, on one device.
std::unique_ptr<GpuCircuitBackend> make_gpu_circuits(const CircuitGraph& graph, int device, std::size_t memory);

}  // namespace probpath
