// What stands for the CUDA backend in a build without it.
#include "engine/gpu.hpp"
#include "probpath/error.hpp"

namespace probpath {

GpuSurvey survey_gpus() {
  return {.why_none = "this probpath was built without CUDA; build it again with the CUDA toolkit's nvcc on the PATH"};
}

std::unique_ptr<Backend> make_gpu_backend(const Graph& /*graph*/, std::span<const int> /*devices*/,
                                          std::size_t /*memory*/) {
  throw LimitError("no GPU can be used: " + survey_gpus().why_none);
}

}  // namespace probpath
