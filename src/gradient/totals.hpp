#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "circuit/circuit_backend.hpp"

namespace probpath {

// Adds up the sums of many calls exactly, so that how the work was cut up changes nothing.
class Totals {
 public:
  struct Total {
    std::uint32_t slot;
    __int128 sum;
  };

  void add(std::span<const CoinSum> sums) {
    totals_.reserve(totals_.size() + sums.size());
    for (const auto& [slot, sum] : sums) {
      if (!totals_.empty() && slot <= totals_.back().slot) merge();
      totals_.push_back({slot, sum});
    }
  }

  // By slot.
  std::span<const Total> list() {
    merge();
    return totals_;
  }

 private:
  // Makes one ascending stretch of two.
  void merge() {
    if (merged_ != 0) {
      std::inplace_merge(totals_.begin(), totals_.begin() + static_cast<std::ptrdiff_t>(merged_), totals_.end(),
                         [](const Total& a, const Total& b) { return a.slot < b.slot; });
      std::size_t last = 0;
      for (const Total& total : std::span(totals_).subspan(1)) {
        if (total.slot == totals_[last].slot) {
          totals_[last].sum += total.sum;
        } else {
          totals_[++last] = total;
        }
      }
      totals_.resize(last + 1);
    }
    merged_ = totals_.size();
  }

  std::vector<Total> totals_;
  std::size_t merged_ = 0;
};

}  // namespace probpath
