// A real GPU. Kernels run in one stream, and memory and transfers keep to its order.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "card/allocator.hpp"
#include "card/context.hpp"
#include "card/transfers.hpp"
#include "cuda_calls.hpp"
#include "plan/gpu_backends.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace gpu {
namespace {

// What must be made and destroyed with the card's context current.
struct Resources {
  Resources(const Context& context, std::size_t spare)
      : stream(make_stream(context)),
        allocator(make_allocator(context, stream.get(), spare)),
        transfers(context, stream.get()) {}
  ~Resources() { static_cast<void>(cudaStreamSynchronize(stream.get())); }

  Owned<cudaStream_t> stream;
  std::unique_ptr<Allocator> allocator;
  Transfers transfers;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int number, std::string name, std::size_t memory) : context_(number, std::move(name)), memory_(memory) {
    const Context::Scope current(context_);
    context_.check(probe_kernels(), "loading this build's kernels (see CMAKE_CUDA_ARCHITECTURES)");
    const std::size_t total = measure(0);
    resources_ = std::make_unique<Resources>(context_, total / 16);
  }

  ~CudaDevice() override {
    try {
      const Context::Scope current(context_);
      resources_.reset();
    } catch (const std::exception&) {
      // The driver has shut down, as it may have at exit, and took them with it.
      [[maybe_unused]] const Resources* const gone = resources_.release();
    }
  }

  void renew_budget() override {
    const Context::Scope current(context_);
    measure(used() + resources_->allocator->idle_bytes());
  }

  std::string name() const override { return context_.name(); }
  std::uintptr_t stream_number() const override { return reinterpret_cast<std::uintptr_t>(stream()); }

  void upload(void* to, const void* from, std::size_t bytes) override {
    const Context::Scope current(context_);
    resources_->transfers.upload(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    const Context::Scope current(context_);
    resources_->transfers.download(to, from, bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    queue("copying", [&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()); });
  }
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override {
    queue("filling memory", [&] { return cudaMemsetAsync(to, byte, bytes, stream()); });
  }

  void launch(const Kernel& kernel, std::uint32_t items) override {
    queue("launching a kernel", [&] { return launch_kernel(kernel, items, stream()); });
  }
  void exclusive_sum(Span<std::uint64_t> values) override {
    with_scratch("scanning", [&](Scratch& scratch) { return cub_exclusive_sum(scratch, values, stream()); });
  }
  void select(Span<const std::uint8_t> flags, Span<std::uint32_t> positions, Span<std::uint32_t> count) override {
    with_scratch("selecting", [&](Scratch& scratch) { return cub_select(scratch, flags, positions, count, stream()); });
  }
  void sort(SortBuffers& keys, SortBuffers& payload, int bits) override {
    with_scratch("sorting", [&](Scratch& scratch) { return cub_sort(scratch, keys, payload, bits, stream()); });
  }

 private:
  // Sets the budget, given what we hold already. Returns the size of the card.
  std::size_t measure(std::size_t held) {
    std::size_t free = 0;
    std::size_t total = 0;
    context_.check(cudaMemGetInfo(&free, &total), "asking for its free memory");
    // The rest is for rounding, for uploads, and for kernels that are loaded later. Nothing is taken before its use.
    const std::size_t most = (free + held) / 10 * 9;
    set_budget(memory_ == 0 ? most : std::min(memory_, most));
    return total;
  }

  void* try_allocate(std::size_t bytes) override {
    const Context::Scope current(context_);
    return resources_->allocator->allocate(bytes);
  }

  void deallocate(void* memory) noexcept override {
    try {
      const Context::Scope current(context_);
      resources_->allocator->release(memory);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call that can report a fault meets it.
    }
  }

  cudaStream_t stream() const { return resources_->stream.get(); }

  template <class Work>
  void queue(const char* action, const Work& work) {
    const Context::Scope current(context_);
    context_.check(work(), action);
  }

  template <class Primitive>
  void with_scratch(const char* action, const Primitive& primitive) {
    Scratch scratch;
    queue(action, [&] { return primitive(scratch); });
    const Buffer<std::byte> memory(*this, std::max<std::size_t>(scratch.bytes, 1));
    scratch.memory = memory.data();
    queue(action, [&] { return primitive(scratch); });
  }

  Context context_;
  std::size_t memory_;
  std::unique_ptr<Resources> resources_;
};

std::string why_no_gpu(cudaError_t status) {
  if (status == cudaSuccess || status == cudaErrorNoDevice) return "the NVIDIA driver shows no GPU";
  int driver = 0;
  if (status != cudaErrorInsufficientDriver || cudaDriverGetVersion(&driver) != cudaSuccess) {
    return fmt::format("CUDA did not start: {}", cudaGetErrorString(status));
  }
  if (driver == 0) return "no NVIDIA driver is installed";
  return fmt::format("the NVIDIA driver supports CUDA {}.{}, and this probpath was built for CUDA {}", driver / 1000,
                     driver % 1000 / 10, CUDART_VERSION / 1000);
}

GpuSurvey ask_for_gpus() {
  GpuSurvey survey;
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int number = 0; status == cudaSuccess && number < count; ++number) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, number);
    survey.names.emplace_back(properties.name);
  }
  if (status != cudaSuccess || count == 0) return {.why_none = why_no_gpu(status)};
  return survey;
}

}  // namespace

std::unique_ptr<Device> open_gpu(int number, std::size_t memory) {
  const GpuSurvey survey = survey_gpus();
  if (survey.names.empty()) throw LimitError("no GPU can be used: " + survey.why_none);
  if (number < 0 || static_cast<std::size_t>(number) >= survey.names.size()) {
    throw LimitError(
        fmt::format("there is no cuda:{}; this machine's last GPU is cuda:{}", number, survey.names.size() - 1));
  }
  try {
    return std::make_unique<CudaDevice>(number, fmt::format("cuda:{} ({})", number, survey.names[number]), memory);
  } catch (const Error& error) {
    throw LimitError(error.what());
  }
}

}  // namespace gpu

// CUDA's list of cards is fixed when it starts, and a card's properties are slow to ask for.
GpuSurvey survey_gpus() {
  static const GpuSurvey survey = gpu::ask_for_gpus();
  return survey;
}

}  // namespace probpath
