// The kernels that read the arcs into a node. See kernels.hpp for what each does.
#if defined(PROBPATH_CPU_PULL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PROBPATH_CPU_PULL_INL
#undef PROBPATH_CPU_PULL_INL
#else
#define PROBPATH_CPU_PULL_INL
#endif

#include "cpu/kernels/cross-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace probpath::cpu::HWY_NAMESPACE {

// The rows of direct tables. No branch depends on a lookup: an absent node has the empty row.
template <std::size_t kCount>
struct DirectTables {
  const std::uint32_t* index[kCount];
  const Mask* rows[kCount];

  explicit DirectTables(const Gather* tile) {
    PROBPATH_EACH (t, kCount) {
      index[t] = tile[t].in->index();
      rows[t] = &tile[t].in->row(0);
    }
  }
};

// Adds to each of `arrived` the worlds that one arc brings from its table.
template <Masks kMasks, std::size_t kCount>
HWY_INLINE void bring(const Arcs& arcs, const DirectTables<kCount>& tables, std::size_t tail, std::uint32_t edge,
                      Bits (&arrived)[kCount]) {
  const Bits mask = across<kMasks>(arcs, edge, filled(~0U));
  PROBPATH_EACH (t, kCount) add_both(arrived[t], mask, load(tables.rows[t][tables.index[t][tail]]));
}

template <std::size_t kCount>
HWY_INLINE bool any_missing(const Mask& worlds, const Bits (&arrived)[kCount]) {
  Bits everywhere = arrived[0];
  PROBPATH_EACH (t, kCount) everywhere = everywhere & arrived[t];
  return any(load(worlds) - everywhere);
}

// The same for all the arcs into a node, until no world is missing. Fetches masks ahead, up to the arc `last`.
template <Masks kMasks, std::size_t kCount>
HWY_INLINE void bring_row(const Arcs& arcs, bool simple, const DirectTables<kCount>& tables, std::uint32_t node,
                          std::uint32_t last, const Mask& worlds, Bits (&arrived)[kCount]) {
  const std::uint32_t loop = simple ? node : kNoNode;
  for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1];
       arc < end && any_missing(worlds, arrived);) {
    for (const std::uint32_t stop = std::min(end, arc + kArcsPerCheck); arc < stop; ++arc) {
      if (kMasks == Masks::tabled) prefetch_mask<kMasks>(arcs, arcs.edge(std::min(arc + kMasksAhead, last)));
      if (HWY_LIKELY(arcs.heads[arc] != loop)) bring<kMasks>(arcs, tables, arcs.heads[arc], arcs.edge(arc), arrived);
    }
  }
}

template <Masks kMasks, std::size_t kCount>
HWY_NOINLINE void gather_direct(const Arcs arcs, bool simple, const Gather* tile, std::uint32_t node,
                                const Mask& worlds) {
  Bits arrived[kCount];
  PROBPATH_EACH (t, kCount) arrived[t] = load(*tile[t].found);
  bring_row<kMasks>(arcs, simple, DirectTables<kCount>(tile), node, arcs.offsets[node + 1] - 1, worlds, arrived);
  PROBPATH_EACH (t, kCount) store(load(*tile[t].found) | (load(worlds) & arrived[t]), *tile[t].found);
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

inline void gather(const Arcs& entering, const Rules& rules, std::span<const Gather> tile, std::uint32_t node,
                   const Mask& worlds) {
  bool direct = entering.masks != Masks::drawn && rules.hidden.empty();
  for (const Gather& member : tile) direct = direct && member.in->direct() && !search_pays(entering, *member.in, node);
  if (direct)
    return PROBPATH_BY_TILE(entering.masks, tile.size(), gather_direct, entering, rules.simple, tile.data(), node,
                            worlds);
  for (const auto& [in, found] : tile)
    PROBPATH_BY_MASKS(entering, gather_as, entering, rules, *in, node, worlds, *found);
}

template <Masks kMasks>
void pull_as(const Arcs arcs, const Rules rules, const RowTable& in, const Mask& worlds, std::uint32_t nodes,
             RowTable& out) {
  const Gather only{&in};
  const DirectTables<1> table(&only);
  for (std::uint32_t node = 0; node < nodes; ++node) {
    if (arcs.degree(node) == 0 || rules.bars(node)) continue;
    Bits arrived[1] = {filled(0)};
    bring_row<kMasks>(arcs, rules.simple, table, node, arcs.count - 1, worlds, arrived);
    deposit(out, node, arrived[0]);
  }
}

inline void pull(const Arcs& entering, const Rules& rules, const RowTable& in, const Mask& worlds, std::uint32_t nodes,
                 RowTable& out) {
  (entering.masks == Masks::certain ? pull_as<Masks::certain> : pull_as<Masks::tabled>)(entering, rules, in, worlds,
                                                                                        nodes, out);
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
          prefetch_mask<kMasks>(arcs, arcs.edge(arc + kAhead));
        }
      }
      const std::uint32_t tail = arcs.heads[arc];
      if (!changed.holds(tail) || tail == loop || rules.hides(arcs.edge(arc))) continue;
      missing = missing - across<kMasks>(arcs, arcs.edge(arc), missing & load(in.row(index[tail])));
    }
    store(wanted - missing, gains[node - first_node]);
  }
}

inline void pull_gains(const Arcs& entering, const Rules& rules, const RowTable& in, NodeBits changed,
                       const Mask& worlds, const RowTable& out, std::uint32_t first_node, std::span<Mask> gains) {
  PROBPATH_BY_MASKS(entering, pull_gains_as, entering, rules, in, changed, worlds, out, first_node, gains);
}

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
