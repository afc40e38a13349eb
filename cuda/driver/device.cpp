#include "driver/device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/memory.hpp"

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

LimitError too_little_memory(const Device& device, const OutOfMemory& failure) {
  const std::string obstacle =
      failure.needed > device.budget()
          ? fmt::format("may use {}; raise `memory` if the card has more", format_bytes(device.budget()))
          : "has less than that free; stop other programs that use it";
  return LimitError{fmt::format(
      "the graph and the search from one node need at least {} of GPU memory, and {} {}, or use `device=cpu`",
      format_bytes(failure.needed), device.name(), obstacle)};
}

}  // namespace probpath::gpu
