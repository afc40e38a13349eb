// One warp searches one circuit in one block of worlds, with the source that the CPU runs. Each lane reads and writes
// only its own word of a row, so a search needs no barrier. Sums are integers, so the order of their additions is free.
#pragma once

#include <cstdint>

#include "circuit/circuit.hpp"
#include "kernels/crossing.hpp"

namespace probpath::gpu {
namespace circuits {

using Bits = WarpMask;

PROBPATH_DEVICE Bits filled(std::uint32_t word) {
  return Bits::of([&](Lane) { return word; });
}
PROBPATH_DEVICE Bits load(const Mask& row) { return Bits::load(row); }
PROBPATH_DEVICE void store(const Bits& bits, Mask& row) { bits.store(row); }
PROBPATH_DEVICE bool any(const Bits& bits) { return bits.any(); }
PROBPATH_DEVICE std::uint32_t count(const Bits& bits) { return bits.count(); }
PROBPATH_DEVICE Bits operator-(const Bits& a, const Bits& b) { return a & ~b; }

#define PROBPATH_SEARCH PROBPATH_DEVICE
#define PROBPATH_VISIT
#include "circuit/search-inl.hpp"
#undef PROBPATH_SEARCH
#undef PROBPATH_VISIT

}  // namespace circuits

struct DeviceJob {
  Circuit circuit;
  Span<const CircuitRun> runs;
  Span<const CircuitArc> arcs;
  Span<const CoinUse> uses;
  std::uint64_t weight;  // Two's complement, as are the sums.
  // The scratch rows of its search in the first block of a launch. Those of later blocks follow.
  std::size_t first_row;
  std::size_t row_count;
};

// Item: job * blocks + block, so that the warps of one job, which read the same arcs, run together.
struct SearchCircuits {
  static constexpr Scope kScope = Scope::warp;
  Span<const DeviceJob> jobs;
  CoinsView coins;
  std::uint32_t wanted_coins;
  CoinStatistic statistic;
  Span<Mask> rows;
  Span<std::uint64_t> hits;  // By job.
  Span<std::uint64_t> sums;
  Span<std::uint8_t> touched;  // By sum.

  struct Port : DeviceJob {
    const SearchCircuits& kernel;
    std::uint32_t block;
    Span<Mask> rows;
    std::uint32_t wanted_coins;
    CoinStatistic statistic;
    bool tabled;

    PROBPATH_DEVICE WarpMask mask(std::uint32_t coin) const {
      const CoinsView& all = kernel.coins;
      if (tabled) return WarpMask::load(all.table[block * all.thresholds.size + coin]);
      return draw_mask(all.blocks.block(block), {all.identities[coin], all.thresholds[coin]});
    }
    PROBPATH_DEVICE void prefetch(std::uint32_t /*arc*/) const {}  // Other warps hide the latency.
    PROBPATH_DEVICE void add(std::uint32_t slot, std::uint32_t worlds) const {
      if (worlds == 0) return;
      once([&] {
        add_atomically(kernel.sums[slot], weight * worlds);
        raise_flag(kernel.touched[slot]);
      });
    }
  };

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    const std::uint32_t number = item / coins.blocks.count();
    const std::uint32_t block = item % coins.blocks.count();
    const DeviceJob job = jobs[number];
    const Span<Mask> own{&rows[job.first_row + block * job.row_count], job.row_count};
    const Port port{job, *this, block, own, wanted_coins, statistic, !coins.table.empty()};
    const std::uint32_t found =
        circuits::CircuitSearch<Port>(port).run(WarpMask::first(coins.blocks.block(block).worlds));
    once([&] { add_atomically(hits[number], found); });
  }
};

// Item: a sum that was touched.
struct TakeSums {
  static constexpr Scope kScope = Scope::thread;
  Span<const std::uint32_t> slots;
  Span<const std::uint64_t> sums;
  Span<std::uint64_t> taken;

  PROBPATH_DEVICE void operator()(std::uint32_t item) const { taken[item] = sums[slots[item]]; }
};

}  // namespace probpath::gpu
