#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "support/memory.hpp"

namespace probpath::cpu {

// Holds the scratch memory of many threads to one budget.
class Ledger {
 public:
  explicit Ledger(std::size_t budget) : budget_(budget) {}

  std::size_t left() const { return budget_ - spent_; }

  // Bytes taken from a ledger, and given back on destruction.
  class Share {
   public:
    explicit Share(Ledger& ledger, std::size_t bytes = 0) : ledger_(&ledger) { grow_to(bytes); }
    Share(Share&& other) noexcept : ledger_(other.ledger_), bytes_(std::exchange(other.bytes_, 0)) {}
    Share& operator=(Share&& other) noexcept {
      std::swap(ledger_, other.ledger_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Share() { ledger_->spent_ -= bytes_; }

    // Throws MemoryShortfall.
    void grow_to(std::size_t bytes) {
      if (bytes <= bytes_) return;
      const std::size_t more = bytes - bytes_;
      if (const std::size_t spent = ledger_->spent_ += more; spent > ledger_->budget_) {
        ledger_->spent_ -= more;
        throw MemoryShortfall(spent, ledger_->budget_);
      }
      bytes_ = bytes;
    }

   private:
    Ledger* ledger_;
    std::size_t bytes_ = 0;
  };

 private:
  std::size_t budget_;
  std::atomic<std::size_t> spent_ = 0;
};

}  // namespace probpath::cpu
