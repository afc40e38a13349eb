// Collects the worlds in which each pair succeeds, and turns them into counts.
#pragma once

#include <cstdint>

#include "kernels/crossing.hpp"
#include "kernels/views.hpp"
#include "plan/backend.hpp"

namespace probpath::gpu {

// An output. If each pair and block writes it only once, its worlds are counted at once. Otherwise they are ORed into
// its *buffer*, which has a row for each block and pair.
struct Column {
  std::uint32_t output = 0;
  std::uint32_t buffer = kNone;
  bool empty_word = false;
};

struct AccumulatorView {
  Span<std::uint32_t> counts;  // By set, then output.
  Span<Mask> buffers;
  std::uint32_t outputs = 0;
  std::uint32_t blocks = 0;
  std::uint32_t pairs = 0;

  PROBPATH_DEVICE std::uint32_t& count(std::uint32_t set, std::uint32_t output) const {
    return counts[std::size_t{set} * outputs + output];
  }
  PROBPATH_DEVICE Mask& row(std::uint32_t buffer, std::uint32_t block, std::uint32_t pair) const {
    return buffers[(std::size_t{buffer} * blocks + block) * pairs + pair];
  }

  PROBPATH_DEVICE void add(std::uint32_t set, std::uint32_t output, const WarpMask& worlds) const {
    const std::uint32_t hits = worlds.count();
    if (hits != 0) once([&] { add_atomically(count(set, output), hits); });
  }
  PROBPATH_DEVICE void enter(const Column& column, std::uint32_t block, std::uint32_t pair,
                             const WarpMask& worlds) const {
    if (column.buffer == kNone) {
      add(pair, column.output, worlds);
    } else {
      worlds.add_atomically_to(row(column.buffer, block, pair));
    }
  }
  // No count reaches kNeedsRecheck, so this and `add` may come in either order.
  PROBPATH_DEVICE void flag_for_recheck(const Column& column, std::uint32_t pair) const {
    once([&] { or_atomically(count(pair, column.output), kNeedsRecheck); });
  }
};

// A Job. Item: a set of pairs, in one buffer and in one block. Counts the worlds in which it succeeds, or lists
// them. Where every pair must succeed, it is the failures that are ORed.
struct FoldBuffers {
  static constexpr std::uint32_t kWidth = 1;
  AccumulatorView accumulator;
  PairsView pairs;
  BlockRange blocks;
  Span<const Column> columns;  // By buffer.
  std::uint32_t sets;
  std::uint32_t set_size;
  bool set_all;
  Span<Mask> masks;  // Empty unless it lists.

  struct Place {
    std::uint32_t buffer;
    std::uint32_t block;
    std::uint32_t set;
  };

  PROBPATH_DEVICE Place place_of(std::uint32_t item) const {
    return {item / sets / accumulator.blocks, item / sets % accumulator.blocks, item % sets};
  }
  PROBPATH_DEVICE std::uint32_t length(std::uint32_t /*item*/) const { return set_size; }

  PROBPATH_DEVICE Tile<1> gather(std::uint32_t item, std::uint32_t begin, std::uint32_t end) const {
    const Place place = place_of(item);
    const bool empty_word = columns[place.buffer].empty_word;
    WarpMask found = WarpMask::none();
    PROBPATH_UNROLL_4
    for (std::uint32_t pair = place.set * set_size + begin; pair < place.set * set_size + end; ++pair) {
      const WarpMask own = empty_word && pairs.is_loop(pair)
                               ? WarpMask::all()
                               : WarpMask::load(accumulator.row(place.buffer, place.block, pair));
      found |= set_all ? ~own : own;
    }
    return {found};
  }

  PROBPATH_DEVICE void finish(std::uint32_t item, const Tile<1>& tile) const {
    const Place place = place_of(item);
    const WarpMask worlds =
        (set_all ? ~tile.masks[0] : tile.masks[0]) & WarpMask::first(blocks.block(place.block).worlds);
    if (masks.empty()) {
      accumulator.add(place.set, columns[place.buffer].output, worlds);
    } else {
      worlds.store(masks[place.set]);
    }
  }
};

}  // namespace probpath::gpu
