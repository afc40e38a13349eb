// Gradients are summed as integers, so that the order of the work changes no bit.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "circuit/circuit_backend.hpp"

namespace probpath {

// Questions whose weights are of like size, with those as multiples of 2^exponent.
struct WeightBand {
  std::vector<std::uint32_t> asked;
  std::vector<std::uint32_t> places;  // Among all that were asked.
  std::vector<std::int64_t> weights;
  int exponent = 0;
};

// Sorts the weights into bands, largest first, so that each keeps at least 21 bits. Drops those that are 0, and throws
// InputError for one that is not finite. Pass the largest weight of all shards, so that they use the same scales.
std::vector<WeightBand> to_fixed_point(std::span<const std::uint32_t> asked, std::span<const double> weights,
                                       double largest = 0);

// The weighted share of the worlds that a sum stands for, whose weights are multiples of `unit`.
inline double share_of(__int128 sum, std::uint32_t worlds, double unit) {
  // The same number either way, but the first conversion is many times faster.
  const auto low = static_cast<std::int64_t>(sum);
  return (sum == low ? static_cast<double>(low) : static_cast<double>(sum)) / worlds * unit;
}

// Adds up the sums of many calls exactly, so that how the work was cut up changes nothing. It has pages only for the
// stretches of slots that were touched.
class Totals {
 public:
  // At least as many as have a sum.
  std::size_t slots() const { return numbers_.size() * kPageSlots; }
  std::size_t bytes() const { return pages_.size() * sizeof(Page) + 2 * places_.size() * sizeof(std::uint32_t); }

  void clear() {
    for (const std::uint32_t number : numbers_) pages_[std::exchange(places_[number], 0) - 1] = {};
    numbers_.clear();
  }

  void add(std::span<const CoinSum> sums) {
    for (const auto& [slot, sum] : sums) {
      const std::uint32_t number = slot / kPageSlots;
      if (number >= places_.size()) places_.resize(number + 1);
      if (places_[number] == 0) {
        numbers_.push_back(number);
        places_[number] = static_cast<std::uint32_t>(numbers_.size());
        if (pages_.size() < numbers_.size()) pages_.emplace_back();
      }
      pages_[places_[number] - 1][slot % kPageSlots] += sum;
    }
  }

  // Calls `visit(slot, sum)` for those that are not 0, by slot.
  template <class Visit>
  void each(const Visit& visit) {
    std::ranges::sort(numbers_);
    for (const std::uint32_t number : numbers_) {
      std::uint32_t slot = number * kPageSlots;
      for (const __int128 sum : pages_[places_[number] - 1]) {
        if (sum != 0) visit(slot, sum);
        ++slot;
      }
    }
  }

 private:
  static constexpr std::uint32_t kPageSlots = 16;
  using Page = std::array<__int128, kPageSlots>;

  std::deque<Page> pages_;
  std::vector<std::uint32_t> places_;   // By page number: 1 more than its place, or 0.
  std::vector<std::uint32_t> numbers_;  // Of the pages in use.
};

}  // namespace probpath
