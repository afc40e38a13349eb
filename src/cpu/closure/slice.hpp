// Searches that cross most edges again and again take a block *slice* by slice, so that their masks are small.
//
// A wide slice has 256 worlds. A node's masks for two sweeps then share a cache line, and edges' masks are drawn as
// they are needed, which takes less time than fetching them would. A narrow slice has 64, and a table of all the edges'
// masks. It suits many threads, and graphs near the percolation threshold, where a node is reached in few worlds.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sampling/coin.hpp"
#include "sampling/mask.hpp"

namespace probpath::cpu {

inline constexpr std::size_t kNarrow = 1;
inline constexpr std::size_t kWide = 4;

// A bit for each world of a slice.
template <std::size_t kWidth>
struct alignas(8 * kWidth) Word {
  static constexpr std::uint32_t kWorlds = 64 * kWidth;

  std::array<std::uint64_t, kWidth> parts;

  Word& operator|=(const Word& other) {
    for (std::size_t nth = 0; nth < kWidth; ++nth) parts[nth] |= other.parts[nth];
    return *this;
  }
  Word& operator&=(const Word& other) {
    for (std::size_t nth = 0; nth < kWidth; ++nth) parts[nth] &= other.parts[nth];
    return *this;
  }
  Word operator|(const Word& other) const { return Word(*this) |= other; }
  Word operator&(const Word& other) const { return Word(*this) &= other; }
  Word operator~() const {
    Word flipped;
    for (std::size_t nth = 0; nth < kWidth; ++nth) flipped.parts[nth] = ~parts[nth];
    return flipped;
  }

  bool any() const {
    std::uint64_t folded = 0;
    for (const std::uint64_t part : parts) folded |= part;
    return folded != 0;
  }
  std::uint32_t count() const {
    int ones = 0;
    for (const std::uint64_t part : parts) ones += std::popcount(part);
    return static_cast<std::uint32_t>(ones);
  }
  bool test(std::size_t world) const { return (parts[world / 64] >> world % 64 & 1) != 0; }
};

template <std::size_t kWidth>
struct Slice {
  static constexpr std::uint32_t kWorlds = Word<kWidth>::kWorlds;

  Block block;
  std::uint32_t first_lane = 0;

  static std::uint32_t count(const Worlds& worlds) { return (worlds.count + kWorlds - 1) / kWorlds; }
  static Slice of(const Worlds& worlds, std::size_t nth) {
    const auto first = static_cast<std::uint32_t>(nth * kWorlds);
    return {worlds.block(first / kBlockWorlds), first % kBlockWorlds / 32};
  }

  Word<kWidth> part_of(const Mask& mask) const {
    Word<kWidth> word;
    std::memcpy(word.parts.data(), &mask.words[first_lane], sizeof(word));
    return word;
  }
  void write(const Word<kWidth>& word, Mask& mask) const {
    std::memcpy(&mask.words[first_lane], word.parts.data(), sizeof(word));
  }
  Word<kWidth> valid() const { return part_of(Mask::first(block.worlds)); }
};

// A wide slice takes under half the time for each world, so it is worth leaving some threads idle.
inline bool prefers_wide_slices(const Worlds& worlds, unsigned threads) {
  return worlds.count > 2 * Slice<kNarrow>::kWorlds && 2 * Slice<kWide>::count(worlds) >= threads;
}

}  // namespace probpath::cpu
