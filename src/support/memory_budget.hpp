#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

#include "support/memory.hpp"

namespace probpath {

// What a job's budget leaves for its searches, once it holds `held` bytes.
inline std::size_t bytes_left(std::size_t budget, std::size_t held) { return budget - std::min(budget, held); }

// The allowance for the program's own code, stacks and small allocations. It is a rough guess.
inline std::size_t program_bytes(std::size_t budget) { return std::min(std::size_t{24} << 20, budget / 4); }

// The memory of one search, which hands out shares to any number of threads.
class MemoryBudget {
 public:
  // A *lean* budget allows nothing that only buys speed: no second thread, and no table of masks.
  explicit MemoryBudget(std::size_t bytes, bool is_lean = false) : total_(bytes), is_lean_(is_lean) {}

  std::size_t left() const { return total_ - spent_; }
  unsigned threads(unsigned wanted) const { return is_lean_ ? 1 : wanted; }
  std::size_t for_speed(std::size_t wanted) const { return is_lean_ ? 0 : wanted; }
  // For memory that is held throughout. Call it before taking any share.
  void set_aside(std::size_t bytes) { total_ = bytes_left(total_, bytes); }

  // Bytes taken from a budget, and given back on destruction. Taking too many throws MemoryShortfall.
  class Share {
   public:
    explicit Share(MemoryBudget& budget, std::size_t bytes = 0) : budget_(&budget) { grow_to(bytes); }
    Share(Share&& other) noexcept : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
    Share& operator=(Share&& other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Share() { budget_->spent_ -= bytes_; }

    void grow_to(std::size_t bytes) {
      if (bytes <= bytes_) return;
      const std::size_t more = bytes - bytes_;
      if (const std::size_t spent = budget_->spent_ += more; spent > budget_->total_) {
        budget_->spent_ -= more;
        throw MemoryShortfall(spent, budget_->total_);
      }
      bytes_ = bytes;
    }

   private:
    MemoryBudget* budget_;
    std::size_t bytes_ = 0;
  };

  // Runs `search(budget)` in `bytes` of memory, and once more with a lean budget if that falls short. A search fails
  // before it has grown to its full size, so `estimate` turns the size that it had reached into the size to ask for.
  template <class Search, class Estimate>
  static void run(std::size_t bytes, const Search& search, const Estimate& estimate) {
    for (const bool is_lean : {false, true}) {
      try {
        MemoryBudget budget(bytes, is_lean);
        return search(budget);
      } catch (const MemoryShortfall& shortfall) {
        if (is_lean) throw MemoryShortfall(estimate(shortfall.needed), bytes);
      }
    }
  }

 private:
  std::size_t total_;
  bool is_lean_;
  std::atomic<std::size_t> spent_ = 0;
};

}  // namespace probpath
