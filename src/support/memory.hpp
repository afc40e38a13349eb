#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "probpath/error.hpp"

namespace probpath {

// The memory budget that `requested` stands for: itself, or for 0 most of what the machine or container has.
std::size_t memory_budget(std::size_t requested);

// A size as `--memory` takes it, rounded up: "640M", "7.2G".
std::string format_bytes(std::size_t bytes);

// A refusal for lack of memory. A caller that holds memory of its own can add that to both figures and throw again.
class MemoryShortfall : public LimitError {
 public:
  MemoryShortfall(std::size_t needed_bytes, std::size_t budget_bytes);

  std::size_t needed;
  std::size_t budget;
};

// Aligned to a pair of cache lines. Large blocks ask for huge pages, and go back to the system when freed.
void* allocate_large(std::size_t bytes);
void free_large(void* memory, std::size_t bytes) noexcept;

template <class T>
struct LargeAllocator {
  using value_type = T;

  LargeAllocator() = default;
  template <class U>
  explicit LargeAllocator(const LargeAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_large(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { free_large(memory, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  friend bool operator==(LargeAllocator, LargeAllocator) { return true; }
};

// A vector for big tables. Unlike std::vector it leaves new elements of trivial types uninitialised unless given a
// value, so that pages are touched once, by the thread that fills them.
template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace probpath
