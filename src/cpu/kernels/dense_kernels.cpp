#include "cpu/kernels/dense_kernels.hpp"

#include <algorithm>
#include <array>

#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/dense_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/cross-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace probpath::cpu::HWY_NAMESPACE {
namespace {

constexpr std::uint32_t kHalfVectors = kHalfLanes / kVectorLanes;
using HalfBits = Vectors<kHalfVectors>;

HWY_INLINE HalfBits no_worlds() { return filled<kHalfVectors>(0); }
HWY_INLINE HalfBits load(const HalfMask& mask) { return load_words<kHalfVectors>(mask.words); }
HWY_INLINE void store(const HalfBits& bits, HalfMask& mask) { store_words(bits, mask.words); }

// A copy of what a loop needs of DenseArcs, which the compiler can keep in registers.
template <Masks kMasks>
struct ArcReader {
  const std::uint32_t* offsets;
  const std::uint32_t* ends;
  const HalfMask* masks;

  explicit ArcReader(const DenseArcs& arcs) : offsets(arcs.offsets()), ends(arcs.ends()), masks(arcs.masks()) {}

  HWY_INLINE HalfBits mask(std::size_t arc) const {
    return kMasks == Masks::certain ? filled<kHalfVectors>(~0U) : load(masks[arc]);
  }
};

// What arcs have brought to one node, from each table of a tile.
template <std::size_t kCount>
struct Arrivals {
  const HalfMask* rows[kCount];
  HalfBits bits[kCount];

  template <Masks kMasks>
  HWY_INLINE void cross(const ArcReader<kMasks>& arcs, std::size_t arc) {
    const HalfBits mask = arcs.mask(arc);
    const std::size_t tail = arcs.ends[arc];
    PROBPATH_EACH (t, kCount) add_both(bits[t], mask, load(rows[t][tail]));
  }

  // Fetches masks ahead: only those of the row, unless the next row follows.
  template <bool kGoesOn, Masks kMasks>
  HWY_INLINE void cross_row(const ArcReader<kMasks>& arcs, std::size_t row, const HalfMask& worlds) {
    std::size_t arc = arcs.offsets[row];
    const std::size_t end = arcs.offsets[row + 1];
    while (HWY_UNLIKELY(end - arc > 2 * kArcsPerCheck)) {
      for (const std::size_t stop = arc + kArcsPerCheck; arc != stop; ++arc) cross(arcs, arc);
      if (has_all(worlds)) arc = end;
    }
    for (; arc != end; ++arc) {
      if (kMasks == Masks::tabled)
        __builtin_prefetch(arcs.masks + (kGoesOn ? arc + kArcsAhead : std::min(arc + kArcsAhead, end)));
      cross(arcs, arc);
    }
  }

  HWY_INLINE bool has_all(const HalfMask& worlds) const {
    HalfBits everywhere = bits[0];
    PROBPATH_EACH (t, kCount) everywhere = everywhere & bits[t];
    return !any(load(worlds) - everywhere);
  }
};

HWY_INLINE void deposit(DenseTable& table, std::uint32_t node, const HalfBits& worlds) {
  store(load(table.rows[node]) | worlds, table.rows[node]);
  table.list(node);
}

void clear(DenseTable& table) {
  const DenseTable old = table;
  for (const std::uint32_t node : old.listed()) {
    store(no_worlds(), old.rows[node]);
    old.is_listed[node] = 0;
  }
  table.size = 0;
}

void merge(const DenseTable& in, DenseTable& out) {
  DenseTable grown = out;
  for (const std::uint32_t node : in.listed()) deposit(grown, node, load(in.rows[node]));
  out = grown;
}

template <Masks kMasks>
void push_as(const DenseArcs& leaving, const DenseTable in, DenseTable& out) {
  const ArcReader<kMasks> arcs(leaving);
  DenseTable grown = out;
  for (std::uint32_t nth = 0; nth < in.size; ++nth) {
    const std::uint32_t tail = in.nodes[nth];
    const HalfBits carried = load(in.rows[tail]);
    if (!any(carried)) continue;
    // The next tail's masks and rows lie far away, and are fetched while these arcs are crossed.
    const std::uint32_t next = in.nodes[std::min(nth + 1, in.size - 1)];
    __builtin_prefetch(arcs.ends + arcs.offsets[in.nodes[std::min(nth + 2, in.size - 1)]]);
    const std::size_t first = arcs.offsets[next];
    for (std::size_t arc = first, end = std::min<std::size_t>(arcs.offsets[next + 1], first + kArcsAhead); arc != end;
         ++arc) {
      if (kMasks == Masks::tabled) __builtin_prefetch(arcs.masks + arc);
      __builtin_prefetch(grown.rows + arcs.ends[arc]);
    }
    for (std::size_t arc = arcs.offsets[tail], end = arcs.offsets[tail + 1]; arc != end; ++arc) {
      deposit(grown, arcs.ends[arc], carried & arcs.mask(arc));
    }
  }
  out = grown;
}

void push(const DenseArcs& leaving, const DenseTable& in, DenseTable& out) {
  (leaving.kind() == Masks::certain ? push_as<Masks::certain> : push_as<Masks::tabled>)(leaving, in, out);
}

// Calls `cross_row(node, arrived)` for each node with an arc, and writes what has arrived.
template <std::size_t kCount, class CrossRow>
HWY_INLINE void pull_rows(const DenseArcs& entering, const DenseTable* in, const DenseTable* out, bool adds,
                          CrossRow cross_row) {
  Arrivals<kCount> arrived;
  PROBPATH_EACH (t, kCount) arrived.rows[t] = in[t].rows;
  for (const std::uint32_t node : entering.nodes()) {
    PROBPATH_EACH (t, kCount) arrived.bits[t] = adds ? load(out[t].rows[node]) : no_worlds();
    cross_row(node, arrived);
    PROBPATH_EACH (t, kCount) {
      store(arrived.bits[t], out[t].rows[node]);
      out[t].is_listed[node] = any(arrived.bits[t]) ? 1 : 0;
    }
  }
}

template <Masks kMasks>
struct WholeRow {
  ArcReader<kMasks> arcs;
  const HalfMask& worlds;

  template <std::size_t kCount>
  HWY_INLINE void operator()(std::uint32_t node, Arrivals<kCount>& arrived) const {
    arrived.template cross_row<true>(arcs, node, worlds);
  }
};

template <Masks kMasks>
struct ChosenArcs {
  ArcReader<kMasks> arcs;
  const std::uint32_t* next;

  template <std::size_t kCount>
  HWY_INLINE void operator()(std::uint32_t node, Arrivals<kCount>& arrived) {
    for (const std::uint32_t end = arcs.offsets[node + 1]; *next < end; ++next) {
      if (kMasks == Masks::tabled) __builtin_prefetch(arcs.masks + next[kArcsAhead]);
      arrived.cross(arcs, *next);
    }
  }
};

template <Masks kMasks, std::size_t kCount>
HWY_NOINLINE void pull_as(const DenseArcs& entering, const HalfMask& worlds, const DenseTable* in,
                          const DenseTable* out, bool adds, const std::uint32_t* chosen) {
  const ArcReader<kMasks> arcs(entering);
  if (chosen == nullptr) return pull_rows<kCount>(entering, in, out, adds, WholeRow<kMasks>{arcs, worlds});
  pull_rows<kCount>(entering, in, out, adds, ChosenArcs<kMasks>{arcs, chosen});
}

void pull(const DenseArcs& entering, const HalfMask& worlds, const DenseTable* in, std::span<const DenseTable> out,
          bool adds, const std::uint32_t* chosen) {
  PROBPATH_BY_TILE(entering.kind(), out.size(), pull_as, entering, worlds, in, out.data(), adds, chosen);
}

template <Masks kMasks, std::size_t kCount>
HWY_INLINE void gather_tile(const DenseArcs& entering, const DenseHops& hops, const HalfMask& worlds, std::size_t row,
                            HalfMask* found) {
  Arrivals<kCount> arrived;
  PROBPATH_EACH (t, kCount) arrived.rows[t] = hops.rows[t];
  PROBPATH_EACH (t, kCount) arrived.bits[t] = no_worlds();
  arrived.template cross_row<false>(ArcReader<kMasks>(entering), row, worlds);
  PROBPATH_EACH (t, kCount) store(load(found[hops.terms[t]]) | arrived.bits[t], found[hops.terms[t]]);
}

void gather(const DenseArcs& entering, std::span<const DenseHops> hops, const HalfMask& worlds, std::uint32_t node,
            std::span<HalfMask> found, CarriedHalves wanted) {
  constexpr std::size_t kFetchesPerTile = 3;  // More at a time would hold up the loads of rows.
  std::size_t fetched = 0;
  const auto fetch = [&](std::size_t count) {
    for (const std::size_t end = std::min<std::size_t>(fetched + count, wanted.slots); fetched < end; ++fetched) {
      __builtin_prefetch(wanted[fetched], 0, 2);
    }
  };
  const std::size_t first_row = entering.first_row(node);
  for (HalfMask& term : found) store(no_worlds(), term);
  for (const DenseHops& tile : hops) {
    fetch(kFetchesPerTile);
    PROBPATH_BY_TILE(tile.masks, tile.count, gather_tile, entering, tile, worlds, first_row + tile.relation,
                     found.data());
  }
  fetch(wanted.slots);
}

void fold(std::span<const Contribution> contributions, const HalfMask* terms, CarriedHalves carried,
          std::uint32_t* counts, std::uint32_t* listed) {
  for (const Contribution& contribution : contributions) {
    HalfBits bits = contribution.first ? no_worlds() : load_words<kHalfVectors>(carried[contribution.slot]);
    for (const std::uint32_t term : contribution.terms) bits = bits | load(terms[term]);
    if (!contribution.last) {
      store_words(bits, carried[contribution.slot]);
    } else if (counts != nullptr) {
      counts[contribution.output] += count(bits);
    } else {
      store_words(bits, listed);
    }
  }
}

}  // namespace

const DenseKernels& dense_kernels() {
  static constexpr DenseKernels kKernels{clear, merge, push, pull, gather, fold};
  return kKernels;
}

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
