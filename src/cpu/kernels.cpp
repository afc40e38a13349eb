#include "cpu/kernels.hpp"

#include <algorithm>
#include <iterator>

#include "cpu/cpu_backend.hpp"
#include "probpath/error.hpp"

// A mask is an array of vectors, which scalable vectors cannot form. SSSE3 would add build time for no processor in
// use.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/draw-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace probpath::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Coin coin_of(const Arcs& arcs, std::uint32_t edge) {
  return {arcs.identities[edge], threshold_of(arcs.probabilities[edge])};
}

// Those of `worlds` that hold the edge.
template <Masks kMasks>
HWY_INLINE Bits across(const Arcs& arcs, std::uint32_t edge, const Bits& worlds) {
  if constexpr (kMasks == Masks::certain) {
    return worlds;
  } else if constexpr (kMasks == Masks::tabled) {
    return worlds & load(arcs.table[edge - arcs.table_edge]);
  } else {
    if (!any(worlds)) return worlds;
    Mask mask;
    draw_mask(arcs.block, coin_of(arcs, edge), mask);
    return worlds & load(mask);
  }
}

// Calls the instance of a kernel that suits the arcs, so that its loop does not ask again.
#define PROBPATH_BY_MASKS(arcs, kernel, ...)                             \
  ((arcs).masks == Masks::certain  ? kernel<Masks::certain>(__VA_ARGS__) \
   : (arcs).masks == Masks::tabled ? kernel<Masks::tabled>(__VA_ARGS__)  \
                                   : kernel<Masks::drawn>(__VA_ARGS__))

HWY_INLINE void prefetch(const Mask& mask) {
  __builtin_prefetch(mask.words);
  __builtin_prefetch(mask.words + kLanes / 2);
}

template <Masks kMasks>
HWY_INLINE void prefetch_mask(const Arcs& arcs, std::uint32_t arc) {
  if constexpr (kMasks == Masks::tabled) prefetch(arcs.table[arcs.edge(arc) - arcs.table_edge]);
  if constexpr (kMasks == Masks::drawn) {
    __builtin_prefetch(arcs.identities + arcs.edge(arc));
    __builtin_prefetch(arcs.probabilities + arcs.edge(arc));
  }
}

HWY_INLINE void deposit(RowTable& table, std::uint32_t node, const Bits& worlds) {
  if (const std::uint32_t row = table.find(node); row != 0) {
    store(load(table.row(row)) | worlds, table.row(row));
  } else if (any(worlds)) {
    store(worlds, table.add(node));
  }
}

void draw(const Arcs& arcs, std::uint32_t first_edge, std::span<Mask> masks) {
  for (Mask& mask : masks) draw_mask(arcs.block, coin_of(arcs, first_edge++), mask);
}

void merge(const RowTable& in, RowTable& out) {
  std::uint32_t row = 0;
  for (const std::uint32_t node : in.nodes()) deposit(out, node, load(in.row(++row)));
}

// The rows of a frontier's nodes lie far apart, so each is fetched while those before it are crossed.
template <Masks kMasks>
HWY_INLINE void prefetch_arcs(const Arcs& arcs, std::span<const std::uint32_t> tails, std::size_t now, bool masks_too) {
  constexpr std::uint32_t kMostMasks = 32;
  if (now + 6 < tails.size()) __builtin_prefetch(arcs.offsets + tails[now + 6]);
  if (now + 3 < tails.size()) {
    const std::uint32_t arc = arcs.offsets[tails[now + 3]];
    __builtin_prefetch(arcs.heads + arc);
    if (arcs.edges != nullptr) __builtin_prefetch(arcs.edges + arc);
  }
  if (kMasks == Masks::certain || !masks_too || now + 1 >= tails.size()) return;
  const std::uint32_t first = arcs.offsets[tails[now + 1]];
  for (std::uint32_t arc = first; arc < first + std::min(kMostMasks, arcs.degree(tails[now + 1])); ++arc) {
    prefetch_mask<kMasks>(arcs, arc);
  }
}

template <Masks kMasks>
HWY_INLINE void push_arc(const Arcs& arcs, const Rules& rules, std::uint32_t tail, std::uint32_t arc,
                         const Bits& worlds, RowTable& out) {
  const std::uint32_t head = arcs.heads[arc];
  if ((rules.simple && head == tail) || rules.bars(head) || rules.hides(arcs.edge(arc))) return;
  deposit(out, head, across<kMasks>(arcs, arcs.edge(arc), worlds));
}

template <Masks kMasks>
void push_as(const Arcs arcs, const Rules rules, const RowTable& in, const NodeBits* filter, RowTable& out) {
  const std::span<const std::uint32_t> tails = in.nodes();
  for (std::uint32_t i = 0; i < tails.size(); ++i) {
    prefetch_arcs<kMasks>(arcs, tails, i, filter == nullptr);
    const Bits worlds = load(in.row(i + 1));
    for (std::uint32_t arc = arcs.offsets[tails[i]], end = arcs.offsets[tails[i] + 1]; arc < end; ++arc) {
      if (filter == nullptr || filter->holds(arcs.heads[arc]))
        push_arc<kMasks>(arcs, rules, tails[i], arc, worlds, out);
    }
  }
}

void push(const Arcs& leaving, const Rules& rules, const RowTable& in, const NodeBits* filter, RowTable& out) {
  PROBPATH_BY_MASKS(leaving, push_as, leaving, rules, in, filter, out);
}

// The rows of direct tables. No branch depends on a lookup: an absent node has the empty row.
template <std::size_t kCount>
struct DirectTables {
  const std::uint32_t* index[kCount];
  const Mask* rows[kCount];

  template <class Member>
  explicit DirectTables(const Member* tile) {
    PROBPATH_EACH (t, kCount) {
      index[t] = tile[t].in->index();
      rows[t] = &tile[t].in->row(0);
    }
  }
};

// Takes from each of `missing` the worlds that some arc into `node` brings from its table.
template <Masks kMasks, std::size_t kCount>
HWY_INLINE void cross_off(const Arcs& arcs, bool simple, const DirectTables<kCount>& tables, std::uint32_t node,
                          Bits (&missing)[kCount]) {
  constexpr std::uint32_t kArcsPerCheck = kMasks == Masks::certain ? 16 : 64;
  constexpr std::uint32_t kAhead = 12;
  const std::uint32_t loop = simple ? node : kNoNode;
  const std::uint32_t end = arcs.offsets[node + 1];
  for (std::uint32_t arc = arcs.offsets[node]; arc < end;) {
    Bits open = missing[0];
    PROBPATH_EACH (t, kCount) open = open | missing[t];
    if (!any(open)) return;
    for (const std::uint32_t stop = std::min(end, arc + kArcsPerCheck); arc < stop; ++arc) {
      const std::uint32_t tail = arcs.heads[arc];
      prefetch_mask<kMasks>(arcs, std::min(arc + kAhead, arcs.count - 1));
      if (HWY_UNLIKELY(tail == loop)) continue;
      const Bits mask = across<kMasks>(arcs, arcs.edge(arc), filled(~0U));
      PROBPATH_EACH (t, kCount) missing[t] = missing[t] - (mask & load(tables.rows[t][tables.index[t][tail]]));
    }
  }
}

// Calls the instance of a kernel that suits tabled or certain arcs and the size of the tile.
#define PROBPATH_BY_COUNT(count, kernel, masks, ...) \
  ((count) == 1   ? kernel<masks, 1>(__VA_ARGS__)    \
   : (count) == 2 ? kernel<masks, 2>(__VA_ARGS__)    \
   : (count) == 3 ? kernel<masks, 3>(__VA_ARGS__)    \
                  : kernel<masks, kTile>(__VA_ARGS__))
#define PROBPATH_BY_TILE(arcs, count, kernel, ...)                                                \
  ((arcs).masks == Masks::certain ? PROBPATH_BY_COUNT(count, kernel, Masks::certain, __VA_ARGS__) \
                                  : PROBPATH_BY_COUNT(count, kernel, Masks::tabled, __VA_ARGS__))

template <Masks kMasks, std::size_t kCount>
HWY_NOINLINE void gather_direct(const Arcs& arcs, bool simple, const Gather* tile, std::uint32_t node,
                                const Mask& worlds) {
  Bits missing[kCount];
  PROBPATH_EACH (t, kCount) missing[t] = load(worlds) - load(*tile[t].found);
  cross_off<kMasks>(arcs, simple, DirectTables<kCount>(tile), node, missing);
  PROBPATH_EACH (t, kCount) store(load(*tile[t].found) | (load(worlds) - missing[t]), *tile[t].found);
}

// Those of `missing` that no arc into `node` brings from `in`.
template <Masks kMasks>
HWY_INLINE Bits still_missing(const Arcs& arcs, const Rules& rules, const RowTable& in, std::uint32_t node,
                              Bits missing) {
  const std::uint32_t loop = rules.simple ? node : kNoNode;
  for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1]; arc < end; ++arc) {
    const std::uint32_t row = in.find(arcs.heads[arc]);
    if (row == 0 || arcs.heads[arc] == loop || rules.hides(arcs.edge(arc))) continue;
    missing = missing - across<kMasks>(arcs, arcs.edge(arc), missing & load(in.row(row)));
    if (!any(missing)) break;
  }
  return missing;
}

// The same, by looking for each node of a small frontier in a long row of arcs.
template <Masks kMasks>
HWY_INLINE Bits still_missing_by_search(const Arcs& arcs, const Rules& rules, const RowTable& in, std::uint32_t node,
                                        Bits missing) {
  std::uint32_t row = 0;
  for (const std::uint32_t tail : in.nodes()) {
    ++row;
    if (rules.simple && tail == node) continue;
    for (std::uint32_t arc = arcs.first_toward(node, tail); arc < arcs.offsets[node + 1] && arcs.heads[arc] == tail;
         ++arc) {
      if (!rules.hides(arcs.edge(arc)))
        missing = missing - across<kMasks>(arcs, arcs.edge(arc), missing & load(in.row(row)));
    }
  }
  return missing;
}

HWY_INLINE bool search_pays(const Arcs& arcs, const RowTable& in, std::uint32_t node) {
  constexpr std::size_t kArcsPerSearch = 16;
  return in.size() * kArcsPerSearch < arcs.degree(node);
}

template <Masks kMasks>
void gather_as(const Arcs& arcs, const Rules& rules, const RowTable& in, std::uint32_t node, const Mask& worlds,
               Mask& found) {
  const Bits wanted = load(worlds) - load(found);
  if (!any(wanted)) return;
  const Bits missing = search_pays(arcs, in, node) ? still_missing_by_search<kMasks>(arcs, rules, in, node, wanted)
                                                   : still_missing<kMasks>(arcs, rules, in, node, wanted);
  store(load(found) | (wanted - missing), found);
}

void gather(const Arcs& entering, const Rules& rules, std::span<const Gather> tile, std::uint32_t node,
            const Mask& worlds) {
  bool direct = entering.masks != Masks::drawn && rules.hidden.empty();
  for (const Gather& member : tile) direct = direct && member.in->direct() && !search_pays(entering, *member.in, node);
  if (direct)
    return PROBPATH_BY_TILE(entering, tile.size(), gather_direct, entering, rules.simple, tile.data(), node, worlds);
  for (const auto& [in, found] : tile)
    PROBPATH_BY_MASKS(entering, gather_as, entering, rules, *in, node, worlds, *found);
}

template <Masks kMasks, std::size_t kCount>
HWY_NOINLINE void pull_as(const Arcs arcs, const Pull* tile, const Mask& worlds, std::uint32_t nodes) {
  const DirectTables<kCount> tables(tile);
  for (std::uint32_t node = 0; node < nodes; ++node) {
    if (arcs.degree(node) == 0) continue;
    Bits missing[kCount];
    PROBPATH_EACH (t, kCount) missing[t] = load(worlds);
    cross_off<kMasks>(arcs, tile[0].rules->simple, tables, node, missing);
    Mask arrived[kCount];
    PROBPATH_EACH (t, kCount) store(load(worlds) - missing[t], arrived[t]);
    for (std::size_t t = 0; t < kCount; ++t) {
      if (!tile[t].rules->bars(node)) deposit(*tile[t].out, node, load(arrived[t]));
    }
  }
}

void pull(const Arcs& entering, std::span<const Pull> tile, const Mask& worlds, std::uint32_t nodes) {
  PROBPATH_BY_TILE(entering, tile.size(), pull_as, entering, tile.data(), worlds, nodes);
}

template <Masks kMasks>
void pull_gains_as(const Arcs arcs, const Rules rules, const RowTable& in, NodeBits changed, const Mask& worlds,
                   const RowTable& out, std::uint32_t first_node, std::span<Mask> gains) {
  constexpr std::uint32_t kAhead = 8;
  const std::uint32_t* index = in.index();
  for (std::uint32_t node = first_node; node < first_node + gains.size(); ++node) {
    if (node + kAhead < first_node + gains.size()) prefetch(out.at(node + kAhead));
    const Bits wanted = rules.bars(node) ? filled(0) : load(worlds) - load(out.at(node));
    Bits missing = wanted;
    const std::uint32_t loop = rules.simple ? node : kNoNode;
    for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1]; arc < end && any(missing); ++arc) {
      if (arc + 2 * kAhead < arcs.count) {
        __builtin_prefetch(index + arcs.heads[arc + 2 * kAhead]);
        if (const std::uint32_t later = arcs.heads[arc + kAhead]; changed.holds(later)) {
          prefetch(in.row(index[later]));
          prefetch_mask<kMasks>(arcs, arc + kAhead);
        }
      }
      const std::uint32_t tail = arcs.heads[arc];
      if (!changed.holds(tail) || tail == loop || rules.hides(arcs.edge(arc))) continue;
      missing = missing - across<kMasks>(arcs, arcs.edge(arc), missing & load(in.row(index[tail])));
    }
    store(wanted - missing, gains[node - first_node]);
  }
}

void pull_gains(const Arcs& entering, const Rules& rules, const RowTable& in, NodeBits changed, const Mask& worlds,
                const RowTable& out, std::uint32_t first_node, std::span<Mask> gains) {
  PROBPATH_BY_MASKS(entering, pull_gains_as, entering, rules, in, changed, worlds, out, first_node, gains);
}

template <Masks kMasks>
void spread_as(const Arcs arcs, const Rules rules, const RowTable& in, const Mask& worlds, const Wavefront wave) {
  std::uint32_t row = 0;
  for (const std::uint32_t tail : in.nodes()) {
    prefetch_arcs<kMasks>(arcs, in.nodes(), row, kMasks == Masks::drawn);
    Bits carried = load(in.row(++row)) & load(worlds);
    if (wave.other != nullptr) carried = carried - load(*wave.met);
    if (!any(carried)) continue;
    const std::uint32_t loop = rules.simple ? tail : kNoNode;
    for (std::uint32_t arc = arcs.offsets[tail], end = arcs.offsets[tail + 1]; arc < end; ++arc) {
      const std::uint32_t head = arcs.heads[arc];
      if (head == loop || rules.bars(head) || rules.hides(arcs.edge(arc))) continue;
      const Bits gained = across<kMasks>(arcs, arcs.edge(arc), carried - load(wave.reached->at(head)));
      if (!any(gained)) continue;
      deposit(*wave.reached, head, gained);
      deposit(*wave.fresh, head, gained);
      if (wave.other == nullptr) continue;
      store(load(*wave.met) | (gained & load(wave.other->at(head))), *wave.met);
      store(load(*wave.alive) | gained, *wave.alive);
    }
  }
}

void spread(const Arcs& leaving, const Rules& rules, const RowTable& in, const Mask& worlds, const Wavefront& wave) {
  PROBPATH_BY_MASKS(leaving, spread_as, leaving, rules, in, worlds, wave);
}

bool cross(const Arcs& arcs, std::uint32_t arc, const Mask& a, const Mask& b, Mask& out) {
  const Bits crossed = PROBPATH_BY_MASKS(arcs, across, arcs, arcs.edge(arc), load(a) & load(b));
  store(crossed, out);
  return any(crossed);
}

void clear(std::span<Mask> masks) {
  for (Mask& mask : masks) store(filled(0), mask);
}

void fold(std::span<const Share> shares, const Mask* terms, Mask* carried, std::uint32_t* counts, Mask* narrowed) {
  for (const Share& share : shares) {
    Bits bits = share.first ? filled(0) : load(carried[share.slot]);
    for (const std::uint32_t term : share.terms) bits = bits | load(terms[term]);
    if (!share.last) {
      store(bits, carried[share.slot]);
    } else if (counts != nullptr) {
      counts[share.output] += count(bits);
    } else {
      store(bits & load(*narrowed), *narrowed);
    }
  }
}

}  // namespace

const Kernels* target_kernels() {
  static const Kernels kernels{
      hwy::TargetName(HWY_TARGET), draw, merge, push, pull, pull_gains, gather, spread, cross, clear, fold};
  return &kernels;
}

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace probpath {
namespace cpu {

HWY_EXPORT(target_kernels);

const Kernels& kernels_for(const std::string& target) {
  for (const std::int64_t candidate : hwy::SupportedAndGeneratedTargets()) {
    if (!target.empty() && target != hwy::TargetName(candidate)) continue;
    // A choice of our own, not Highway's global one, so that backends with different targets can run side by side.
    hwy::ChosenTarget chosen;
    chosen.Update(candidate);
    const auto& table = HWY_DISPATCH_TABLE(target_kernels);
    return *table[std::size(table) == 1 ? 0 : chosen.GetIndex()]();
  }
  throw LimitError("this processor cannot run the instruction set " + target);
}

}  // namespace cpu

std::vector<std::string> vector_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

}  // namespace probpath

#endif
