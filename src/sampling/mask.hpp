#pragma once

#include <bit>
#include <cstdint>

namespace probpath {

inline constexpr std::uint32_t kLanes = 32;
inline constexpr std::uint32_t kBlockWorlds = kLanes * 32;

// One bit for each world of a block, as it lies in memory: world w is bit w % 32 of word w / 32.
// The operators serve code outside the hot loops, which have vector and warp versions of their own.
struct alignas(128) Mask {
  std::uint32_t words[kLanes];

  static Mask none() { return {}; }
  static Mask all() { return ~none(); }
  static Mask first(std::uint32_t worlds) {
    Mask mask{};
    for (std::uint32_t lane = 0; lane < kLanes && lane * 32 < worlds; ++lane) {
      mask.words[lane] = worlds - lane * 32 >= 32 ? ~0U : (1U << (worlds % 32)) - 1;
    }
    return mask;
  }

  bool test(std::uint32_t world) const { return (words[world / 32] >> (world % 32) & 1U) != 0; }
  bool any() const {
    std::uint32_t bits = 0;
    for (const std::uint32_t word : words) bits |= word;
    return bits != 0;
  }
  std::uint32_t count() const {
    std::uint32_t ones = 0;
    for (const std::uint32_t word : words) ones += static_cast<std::uint32_t>(std::popcount(word));
    return ones;
  }

  Mask& operator|=(const Mask& other) {
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) words[lane] |= other.words[lane];
    return *this;
  }
  Mask& operator&=(const Mask& other) {
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) words[lane] &= other.words[lane];
    return *this;
  }
  Mask operator|(const Mask& other) const { return Mask(*this) |= other; }
  Mask operator&(const Mask& other) const { return Mask(*this) &= other; }
  Mask operator~() const {
    Mask flipped;
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) flipped.words[lane] = ~words[lane];
    return flipped;
  }
  bool operator==(const Mask&) const = default;
};

}  // namespace probpath
