// A real GPU: one stream, and a pool of memory that is allocated and freed in the stream's order.
#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

#include "cuda_calls.hpp"
#include "gpu/backends.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace gpu {
namespace {

// Destructors cannot report a fault, and the next call that can will meet it again.
struct Destroy {
  void operator()(cudaStream_t stream) const { static_cast<void>(cudaStreamDestroy(stream)); }
  void operator()(cudaMemPool_t pool) const { static_cast<void>(cudaMemPoolDestroy(pool)); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

class CudaDevice final : public Device {
 public:
  CudaDevice(int number, std::string name, std::size_t memory) : number_(number), name_(std::move(name)) {
    activate();
    check(probe_kernels(), "loading this build's kernels (see CMAKE_CUDA_ARCHITECTURES)");
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for its free memory");
    // The rest is for the pool's rounding, and for kernels that are loaded later.
    const std::size_t most = free / 10 * 9;
    set_budget(memory == 0 ? most : std::min(memory, most));

    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    create_pool();
  }

  ~CudaDevice() override {
    if (cudaSetDevice(number_) == cudaSuccess) static_cast<void>(cudaStreamSynchronize(stream_.get()));
  }

  std::string name() const override { return name_; }

  // Waits, because the caller may reuse `from` at once and CUDA does not promise to have staged it.
  void upload(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, activate()), "uploading");
    check(cudaStreamSynchronize(stream_.get()), "running kernels or uploading");
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, activate()), "running kernels or downloading");
    check(cudaStreamSynchronize(stream_.get()), "running kernels");
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, activate()), "copying");
  }
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override {
    check(cudaMemsetAsync(to, byte, bytes, activate()), "filling memory");
  }

  void launch(const Kernel& kernel, std::uint32_t items) override {
    check(launch_kernel(kernel, items, activate()), "launching a kernel");
  }
  void exclusive_sum(Span<std::uint64_t> values) override {
    with_scratch("scanning", [&](Scratch& scratch) { return cub_exclusive_sum(scratch, values, activate()); });
  }
  void select(Span<const std::uint8_t> flags, Span<std::uint32_t> positions, Span<std::uint32_t> count) override {
    with_scratch("selecting",
                 [&](Scratch& scratch) { return cub_select(scratch, flags, positions, count, activate()); });
  }
  void sort(SortBuffers& keys, SortBuffers& cargo, int bits) override {
    with_scratch("sorting", [&](Scratch& scratch) { return cub_sort(scratch, keys, cargo, bits, activate()); });
  }

 private:
  void* try_allocate(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), activate());
    if (status != cudaErrorMemoryAllocation) {
      check(status, "allocating");
      return memory;
    }
    static_cast<void>(cudaGetLastError());  // Or the next launch would report it.
    return nullptr;
  }

  void deallocate(void* memory) noexcept override {
    if (cudaSetDevice(number_) == cudaSuccess) static_cast<void>(cudaFreeAsync(memory, stream_.get()));
  }

  void create_pool() {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = number_;
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
    pool_.reset(pool);
    // By default a pool gives its memory back at every synchronisation.
    std::uint64_t kept = budget();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "sizing the memory pool");
  }

  // The current device belongs to the calling thread, which may differ from call to call.
  cudaStream_t activate() const {
    check(cudaSetDevice(number_), "starting");
    return stream_.get();
  }

  void check(cudaError_t status, const char* action) const {
    if (status == cudaSuccess) return;
    static_cast<void>(cudaGetLastError());
    throw Error(fmt::format("{} failed while {}: {}; --device cpu gives the same answers", name_, action,
                            cudaGetErrorString(status)));
  }

  template <class Primitive>
  void with_scratch(const char* action, const Primitive& primitive) {
    Scratch scratch;
    check(primitive(scratch), action);
    const Buffer<std::byte> memory(*this, std::max<std::size_t>(scratch.bytes, 1));
    scratch.memory = memory.data();
    check(primitive(scratch), action);
  }

  int number_;
  std::string name_;
  Owned<cudaStream_t> stream_;
  Owned<cudaMemPool_t> pool_;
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

GpuSurvey survey_gpus() {
  GpuSurvey survey;
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int number = 0; status == cudaSuccess && number < count; ++number) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, number);
    survey.names.emplace_back(properties.name);
  }
  if (status != cudaSuccess || count == 0) return {.why_none = gpu::why_no_gpu(status)};
  return survey;
}

}  // namespace probpath
