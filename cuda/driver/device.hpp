// All that the driver asks of a GPU: memory, launches and three primitives, in one stream. The tests emulate it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/span.hpp"
#include "probpath/error.hpp"

namespace probpath::gpu {

struct Kernel;

// No list is longer, so an item's number fits 32 bits. Sizes in bytes and counts of arcs have 64.
inline constexpr std::size_t kMaxItems = 0x7FFFFFFF;

// Thrown when the work at hand is too big for the device, and caught by whoever can split it.
struct OutOfMemory : std::exception {
  std::size_t needed;  // The bytes in use and those that were asked for.

  explicit OutOfMemory(std::size_t bytes) : needed(bytes) {}
  const char* what() const noexcept override { return "out of GPU memory"; }
};

// Two buffers that a sort passes its data between. It swaps them as it needs to leave the result in `current`.
struct SortBuffers {
  Span<std::uint64_t> current;
  Span<std::uint64_t> spare;
};

// Calls take effect in order, but only `download` waits for them. One thread at a time; a fault throws GpuFault.
class Device {
 public:
  virtual ~Device() = default;

  // Throws OutOfMemory past the budget, or when the device has no more.
  void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;

  std::size_t budget() const { return limit_ == 0 ? budget_ : std::min(budget_, limit_); }
  // Holds the budget to that, until the next call. 0: to the device's own.
  void limit_budget(std::size_t bytes) { limit_ = bytes; }
  std::size_t used() const { return used_; }
  std::size_t available() const { return budget() - std::min(used_, budget()); }
  // The most that was in use since the last call.
  std::size_t take_peak() { return std::exchange(peak_, used_); }

  // Fits the budget to what other programs leave free at present.
  virtual void renew_budget() {}

  virtual std::string name() const = 0;
  // As DLPack numbers streams, so that another library can make this one wait for its own. 1 is CUDA's default one.
  virtual std::uintptr_t stream_number() const { return 1; }
  // The host's memory may be reused as soon as these return.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, std::uint8_t byte, std::size_t bytes) = 0;

  // None of these is called with an empty list.
  virtual void launch(const Kernel& kernel, std::uint32_t items) = 0;
  virtual void exclusive_sum(Span<std::uint64_t> values) = 0;
  // Writes the positions of the flags that are set, and how many they are.
  virtual void select(Span<const std::uint8_t> flags, Span<std::uint32_t> positions, Span<std::uint32_t> count) = 0;
  // Stable, on the low `bits` bits of the keys. The payload may be empty.
  virtual void sort(SortBuffers& keys, SortBuffers& payload, int bits) = 0;

 protected:
  void set_budget(std::size_t bytes) { budget_ = bytes; }

 private:
  // Aligned to 128 bytes, or null.
  virtual void* try_allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory) noexcept = 0;

  std::size_t budget_ = 0;
  std::size_t limit_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

// The refusal of work that cannot be split any further.
LimitError too_little_memory(const Device& device, const OutOfMemory& failure);

// CUDA device `number`, with a budget of `memory` bytes (0: most of what is free). Throws LimitError, saying why not.
std::unique_ptr<Device> open_gpu(int number, std::size_t memory);

// Owns an array on a device, which starts with no particular contents. It may be dropped as soon as the last launch
// that uses it has been made.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, std::size_t size)
      : memory_(size == 0 ? nullptr : static_cast<T*>(device.allocate(size * sizeof(T))), {&device, size * sizeof(T)}),
        size_(size) {}

  static Buffer filled(Device& device, std::size_t size, std::uint8_t byte = 0) {
    Buffer buffer(device, size);
    if (size != 0) device.fill(buffer.data(), byte, size * sizeof(T));
    return buffer;
  }
  static Buffer copy_of(Device& device, std::span<const T> values) {
    Buffer buffer(device, values.size());
    if (!values.empty()) device.upload(buffer.data(), values.data(), values.size_bytes());
    return buffer;
  }

  T* data() const { return memory_.get(); }
  std::size_t size() const { return memory_ ? size_ : 0; }
  bool empty() const { return size() == 0; }
  Span<T> span() const { return {data(), size()}; }
  // Keeps the memory.
  void truncate(std::size_t size) { size_ = size; }

  void download(std::size_t first, std::span<T> values) const {
    if (!values.empty()) memory_.get_deleter().device->download(values.data(), data() + first, values.size_bytes());
  }
  std::vector<T> to_host() const {
    std::vector<T> values(size());
    download(0, values);
    return values;
  }
  T read(std::size_t index) const {
    T value{};
    download(index, {&value, 1});
    return value;
  }

 private:
  struct Release {
    Device* device;
    std::size_t bytes;

    void operator()(T* memory) const noexcept { device->release(memory, bytes); }
  };

  std::unique_ptr<T, Release> memory_{nullptr, Release{nullptr, 0}};
  std::size_t size_ = 0;
};

}  // namespace probpath::gpu
