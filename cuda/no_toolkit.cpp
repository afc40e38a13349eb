// What stands for cuda_device.cpp in a build without CUDA.
#include "driver/device.hpp"
#include "plan/gpu_backends.hpp"
#include "probpath/error.hpp"

namespace probpath {

GpuSurvey survey_gpus() {
  return {.why_none = "this probpath was built without CUDA, which needs the CUDA toolkit's nvcc on the PATH"};
}

std::unique_ptr<gpu::Device> gpu::open_gpu(int /*number*/, std::size_t /*memory*/) {
  throw LimitError("no GPU can be used: " + survey_gpus().why_none);
}

}  // namespace probpath
