// The kernels that go out from the nodes of a frontier. See kernels.hpp for what each does.
#if defined(PROBPATH_CPU_PUSH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PROBPATH_CPU_PUSH_INL
#undef PROBPATH_CPU_PUSH_INL
#else
#define PROBPATH_CPU_PUSH_INL
#endif

#include "cpu/kernels/cross-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace probpath::cpu::HWY_NAMESPACE {

inline void merge(const RowTable& in, RowTable& out) {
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
    prefetch_mask<kMasks>(arcs, arcs.edge(arc));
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

inline void push(const Arcs& leaving, const Rules& rules, const RowTable& in, const NodeBits* filter, RowTable& out) {
  PROBPATH_BY_MASKS(leaving, push_as, leaving, rules, in, filter, out);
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

inline void spread(const Arcs& leaving, const Rules& rules, const RowTable& in, const Mask& worlds,
                   const Wavefront& wave) {
  PROBPATH_BY_MASKS(leaving, spread_as, leaving, rules, in, worlds, wave);
}

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
