#include "cuda/emulator.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>
#include <map>
#include <new>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "kernels/kernel.hpp"
#include "plan/gpu_backends.hpp"

namespace probpath::gpu {
namespace {

constexpr int kPoison = 0xA5;
constexpr std::align_val_t kAlignment{alignof(Mask)};

// Starting a thread costs more than a small launch, which is worth it only when ThreadSanitizer is watching.
#ifdef __SANITIZE_THREAD__
constexpr std::uint32_t kFewestThreadedItems = 2;
#else
constexpr std::uint32_t kFewestThreadedItems = 4096;
#endif

void require(bool condition, const char* rule) {
  if (!condition) throw std::logic_error(rule);
}

// Items are dealt by the parity of their bits, so that at any distance some pairs of them are on different threads.
template <class Body>
void run_half(const Body& body, std::uint32_t items, int half) {
  struct InsideKernel {
    InsideKernel() { inside_kernel = true; }
    ~InsideKernel() { inside_kernel = false; }
  } const inside;
  for (std::uint32_t item = items; item-- > 0;) {
    if (std::popcount(item) % 2 == half) body(item);
  }
}

class Emulator final : public Device {
 public:
  explicit Emulator(EmulatorSettings settings) : settings_(std::move(settings)) { set_budget(settings_.budget); }

  std::string name() const override { return "the emulator"; }

  void upload(void* to, const void* from, std::size_t bytes) override {
    start_call();
    std::memcpy(own(to, bytes), from, bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    start_call();
    std::memcpy(to, own(from, bytes), bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    start_call();
    std::memcpy(own(to, bytes), own(from, bytes), bytes);
  }
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override {
    start_call();
    std::memset(own(to, bytes), byte, bytes);
  }

  void launch(const Kernel& kernel, std::uint32_t items) override {
    start_call();
    require(items != 0, "CUDA refuses an empty grid");
    const auto half = [&](int which) {
      std::visit([&](const auto& body) { run_half(body, items, which); }, kernel.body);
    };
    auto other = std::async(items >= kFewestThreadedItems ? std::launch::async : std::launch::deferred, half, 0);
    half(1);
    other.get();
  }

  void exclusive_sum(Span<std::uint64_t> values) override {
    const auto scratch = start_primitive();
    const std::span list = own(values);
    std::exclusive_scan(list.begin(), list.end(), list.begin(), std::uint64_t{0});
  }

  void select(Span<const std::uint8_t> flags, Span<std::uint32_t> positions, Span<std::uint32_t> count) override {
    const auto scratch = start_primitive();
    const std::span list = own(flags);
    const std::span selected = own(positions);
    require(selected.size() == list.size(), "every flag may be set");
    std::uint32_t found = 0;
    for (std::uint32_t position = 0; position < list.size(); ++position) {
      require(list[position] <= 1, "a flag was never written");
      if (list[position] != 0) selected[found++] = position;
    }
    own(count)[0] = found;
  }

  // Like CUB, it ignores the higher bits, and the buffer that holds the result depends on the number of passes.
  void sort(SortBuffers& keys, SortBuffers& payload, int bits) override {
    const auto scratch = start_primitive();
    const std::span list = own(keys.current);
    std::vector<std::size_t> order(list.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](std::size_t place) { return std::pair(list[place] << (64 - bits), place); };
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); });
    const bool odd_passes = (bits + 7) / 8 % 2 == 1;
    permute(keys, order, odd_passes);
    if (!payload.current.empty()) permute(payload, order, odd_passes);
  }

 private:
  void* try_allocate(std::size_t bytes) override {
    if (settings_.refuses_allocation && settings_.refuses_allocation()) return nullptr;
    void* const memory = std::memset(::operator new(bytes, kAlignment), kPoison, bytes);
    sizes_[reinterpret_cast<std::uintptr_t>(memory)] = bytes;
    return memory;
  }

  void deallocate(void* memory) noexcept override {
    std::memset(memory, kPoison, sizes_.extract(reinterpret_cast<std::uintptr_t>(memory)).mapped());
    ::operator delete(memory, kAlignment);
  }

  void start_call() const {
    if (settings_.fails_call && settings_.fails_call()) throw GpuFault("the emulator failed as it was told to");
  }

  // CUB needs scratch memory, so a primitive too can run out.
  Buffer<std::byte> start_primitive() {
    start_call();
    return {*this, 256};
  }

  template <class T>
  T* own(T* memory, std::size_t bytes) const {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    auto allocation = sizes_.upper_bound(address);
    require(bytes != 0 && allocation != sizes_.begin(), "not device memory");
    --allocation;
    require(address + bytes <= allocation->first + allocation->second, "not device memory");
    return memory;
  }

  template <class T>
  std::span<T> own(Span<T> values) const {
    return {own(values.data, values.size * sizeof(T)), values.size};
  }

  void permute(SortBuffers& buffers, const std::vector<std::size_t>& order, bool into_spare) const {
    const std::span from = own(buffers.current);
    const std::span to = own(buffers.spare);
    require(from.size() == order.size() && to.size() == order.size(), "a sort's buffers differ in size");
    for (std::size_t place = 0; place < order.size(); ++place) to[place] = from[order[place]];
    if (into_spare) {
      std::swap(buffers.current, buffers.spare);
    } else {
      std::copy(to.begin(), to.end(), from.begin());
    }
    std::memset(buffers.spare.data, kPoison, to.size_bytes());
  }

  EmulatorSettings settings_;
  std::map<std::uintptr_t, std::size_t> sizes_;
};

}  // namespace

std::unique_ptr<Device> make_emulator(EmulatorSettings settings) {
  return std::make_unique<Emulator>(std::move(settings));
}

}  // namespace probpath::gpu
