#include "card/context.hpp"

#include <fmt/core.h>

#include <utility>

#include "plan/gpu_backends.hpp"

namespace probpath::gpu {

// The runtime finds these for us, so that the program still starts on a machine with no driver.
template <class Function>
Function* Context::driver_function(const char* name) const {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr), "starting");
#else
  check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr), "starting");
#endif
  if (function == nullptr) check(cudaErrorSymbolNotFound, "starting");
  return reinterpret_cast<Function*>(function);
}

Context::Context(int number, std::string name)
    : number_(number),
      name_(std::move(name)),
      push_(driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent")),
      pop_(driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent")) {
  CUdevice device = 0;
  check(driver_function<decltype(cuDeviceGet)>("cuDeviceGet")(&device, number));
  check(driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&handle_, device));
}

Context::Scope::Scope(const Context& context) : context_(context) { context.check(context.push_(context.handle_)); }

Context::Scope::~Scope() {
  CUcontext popped = nullptr;
  static_cast<void>(context_.pop_(&popped));
}

void Context::check(cudaError_t status, const char* action) const {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  throw GpuFault(fmt::format("{} failed while {}: {}; `device=cpu` gives the same answers", name_, action,
                             cudaGetErrorString(status)));
}

// The driver numbers its errors as the runtime does.
void Context::check(CUresult status) const { check(static_cast<cudaError_t>(status), "starting"); }

bool Context::allocated(cudaError_t status) const {
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());  // Or the next launch would report it.
    return false;
  }
  check(status, "allocating");
  return true;
}

Owned<cudaStream_t> make_stream(const Context& context) {
  cudaStream_t stream = nullptr;
  context.check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Owned<cudaStream_t>(stream);
}

Owned<cudaEvent_t> make_event(const Context& context) {
  cudaEvent_t event = nullptr;
  context.check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return Owned<cudaEvent_t>(event);
}

}  // namespace probpath::gpu
