// The search of circuits in vector registers, and the search for simple paths in those that are unsafe.
#if defined(PROBPATH_CPU_CIRCUIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PROBPATH_CPU_CIRCUIT_INL
#undef PROBPATH_CPU_CIRCUIT_INL
#else
#define PROBPATH_CPU_CIRCUIT_INL
#endif

#include "cpu/kernels/cross-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace probpath::cpu::HWY_NAMESPACE {

#define PROBPATH_SEARCH HWY_INLINE
#define PROBPATH_VISIT HWY_ATTR __attribute__((always_inline))
#include "circuit/search-inl.hpp"

inline void draw_coins(const CircuitGraph& graph, const Block& block, std::size_t first_coin, std::span<Mask> masks) {
  for (Mask& mask : masks) {
    draw_mask(block, {graph.identities()[first_coin], graph.thresholds()[first_coin]}, mask);
    ++first_coin;
  }
}

struct CircuitPort {
  const CircuitTask& task;
  Circuit circuit = task.job.circuit;
  const CircuitRun* runs = task.job.pack->runs.data() + circuit.first_run;
  const CircuitArc* arcs = task.job.pack->arcs.data() + circuit.first_arc;
  const CoinUse* uses = task.job.pack->uses.data() + circuit.first_use;
  Mask* rows = task.rows;
  const Mask* table = task.table;
  std::int64_t* sums = task.sums;
  std::uint8_t* touched = task.touched;
  std::int64_t weight = task.job.weight;
  std::uint32_t wanted_coins = task.graph.wanted_coins();
  CoinStatistic statistic = task.statistic;
  bool tabled = table != nullptr;

  HWY_INLINE Bits mask(std::uint32_t coin) const {
    if (HWY_LIKELY(tabled)) return load(table[coin]);
    Mask drawn;
    draw_coins(task.graph, task.block, coin, {&drawn, 1});
    return load(drawn);
  }
  HWY_INLINE void prefetch(std::uint32_t arc) const {
    const std::uint32_t ahead = arc + CircuitTask::kArcsAhead;
    if (tabled && ahead < circuit.arcs) HWY_NAMESPACE::prefetch(table[arcs[ahead].coin]);
  }
  HWY_INLINE void add(std::uint32_t slot, std::uint32_t worlds) const {
    sums[slot] += weight * worlds;
    touched[slot / CircuitTask::kSumsPerFlag] = 1;
  }
};

// Goes back from the sink, depth first, in the worlds that have a walk from the source to where it stands.
class SimplePaths {
 public:
  SimplePaths(const CircuitPort& port, const CircuitSearch<CircuitPort>& search)
      : port_(port),
        search_(search),
        nodes_(port.task.job.pack->nodes.data() + port.circuit.first_node),
        entries_(port.circuit.vertices) {
    for (std::uint32_t nth = 0, begin = 0; nth < port.circuit.runs; begin = port.runs[nth++].end) {
      const CircuitRun run = port.runs[nth];
      (run.head == kSinkVertex ? exits_.emplace_back() : entries_[run.head]) = {begin, run.end};
    }
  }

  // Those of the worlds that have a simple path. Tracing marks its arcs.
  HWY_NOINLINE Mask among(const Mask& worlds, bool traces) {
    Mask walked;
    store(search_.reach<false>(load(worlds), false), walked);
    if (traces) search_.clear_marks();
    Mask open = walked;
    std::uint64_t steps = 0;
    for (const Range exits : exits_) {
      path_.push_back({open, exits, kNoNode});
      while (!path_.empty()) {
        // The last arc of a run comes from the tail that is nearest to the source.
        Frame& frame = path_.back();
        const Bits carried = load(frame.worlds) & load(open);
        if (frame.left.begin == frame.left.end || !any(carried)) {
          path_.pop_back();
          continue;
        }
        if (++steps > port_.task.max_steps) throw OutOfSteps(port_.task.job.place);
        const std::uint32_t arc = --frame.left.end;
        const std::uint32_t tail = port_.arcs[arc].tail();
        const Bits crossed = carried & search_.mask(arc) & load(search_.forward(tail));
        if (!any(crossed) || on_path(nodes_[tail])) continue;
        if (tail == kSourceVertex) {
          store(load(open) - crossed, open);
          if (traces) mark_path(crossed);
        } else {
          store(crossed, path_.emplace_back(Frame{.left = entries_[tail], .node = nodes_[tail]}).worlds);
        }
      }
    }
    return walked & ~open;
  }

 private:
  struct Range {
    std::uint32_t begin;
    std::uint32_t end;
  };
  struct Frame {
    Mask worlds;
    Range left;  // The arcs yet to try. That at its end is the one on the path.
    std::uint32_t node;
  };

  bool on_path(std::uint32_t node) const { return std::ranges::find(path_, node, &Frame::node) != path_.end(); }

  HWY_INLINE void mark_path(const Bits& worlds) const {
    for (const Frame& frame : path_) store(load(search_.marks(frame.left.end)) | worlds, search_.marks(frame.left.end));
  }

  const CircuitPort& port_;
  const CircuitSearch<CircuitPort>& search_;
  const std::uint32_t* nodes_;
  std::vector<Range> entries_;  // By vertex.
  std::vector<Range> exits_;
  std::vector<Frame> path_;
};

HWY_NOINLINE inline std::uint32_t search_unsafe(const CircuitTask& task) {
  const CircuitPort port{task};
  const CircuitSearch search(port);
  SimplePaths paths(port, search);
  const Mask worlds = Mask::first(task.block.worlds);
  const Mask found = paths.among(worlds, task.statistic == CoinStatistic::pivotal);
  search.add_up(load(worlds), load(found), [&](const Bits& flipped) PROBPATH_VISIT {
    Mask some;
    store(flipped, some);
    return load(paths.among(some, false));
  });
  return found.count();
}

inline std::uint32_t search_circuit(const CircuitTask& task) {
  if (task.job.circuit.unsafe) return search_unsafe(task);
  const CircuitPort port{task};
  return CircuitSearch(port).run(task.block.worlds == kBlockWorlds ? filled(~0U)
                                                                   : load(Mask::first(task.block.worlds)));
}

#undef PROBPATH_SEARCH
#undef PROBPATH_VISIT

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
