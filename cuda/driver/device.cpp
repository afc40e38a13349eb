#include "driver/device.hpp"

#include <algorithm>

namespace probpath::gpu {

void* Device::allocate(std::size_t bytes) {
  void* const memory = bytes <= available() ? try_allocate(bytes) : nullptr;
  if (memory == nullptr) throw OutOfMemory(used_ + bytes);
  used_ += bytes;
  peak_ = std::max(peak_, used_);
  return memory;
}

void Device::release(void* memory, std::size_t bytes) noexcept {
  deallocate(memory);
  used_ -= bytes;
}

}  // namespace probpath::gpu
