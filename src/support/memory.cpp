#include "support/memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace probpath {
namespace {

constexpr std::size_t kLeastAdvised = std::size_t{32} << 20;  // The program itself takes most of that.
constexpr std::size_t kMapFrom = std::size_t{2} << 20;
constexpr std::align_val_t kAlignment{128};

std::size_t machine_memory() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::size_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) bytes = std::min(bytes, limit);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
  return bytes;
}

}  // namespace

std::size_t memory_budget(std::size_t requested) {
  static const std::size_t most_of_machine = machine_memory() / 4 * 3;
  return requested != 0 ? requested : most_of_machine;
}

std::string format_bytes(std::size_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  if (mebibytes < 1) return fmt::format("{}K", std::ceil(mebibytes * 1024));
  if (mebibytes < 1000) return fmt::format("{}M", std::ceil(mebibytes));
  return fmt::format("{}G", std::ceil(mebibytes / 102.4) / 10);
}

MemoryShortfall::MemoryShortfall(std::size_t needed_bytes, std::size_t budget_bytes)
    : LimitError(fmt::format("this job needs about {0} of memory, but may use only {1}; allow it with `memory={0}`",
                             format_bytes(std::max(needed_bytes, kLeastAdvised)), format_bytes(budget_bytes))),
      needed(needed_bytes),
      budget(budget_bytes) {}

void* allocate_large(std::size_t bytes) {
  if (bytes < kMapFrom) return ::operator new(bytes, kAlignment);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void free_large(void* memory, std::size_t bytes) noexcept {
  if (bytes < kMapFrom) {
    ::operator delete(memory, kAlignment);
  } else {
    munmap(memory, bytes);
  }
}

}  // namespace probpath
