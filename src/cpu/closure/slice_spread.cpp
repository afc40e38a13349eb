// Sweeps from seeds, slice by slice, and reduces what they reach.
#include <algorithm>
#include <bit>
#include <memory>
#include <mutex>

#include "cpu/closure/slice_sweep.hpp"
#include "cpu/searches.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

namespace probpath::cpu {
namespace {

template <std::size_t kWidth>
class SpreadRun {
 public:
  SpreadRun(const GraphData& graph, const Kernels& kernels, const Spread& spread)
      : spread_(spread),
        masks_(graph, spread.product, kernels),
        sweep_(graph, spread.product, masks_, spread.product.moves[kForward], spread.product.states, {}) {}

  static std::size_t bytes_for(const GraphData& graph, const Product& product) {
    // A level's vertices may be all there are, and their words are copied.
    return SliceMasks<kWidth>::bytes_for(graph, product) +
           2 * std::size_t{product.states} * graph.node_count() * SliceSweep<kWidth>::kBytesPerVertex;
  }

  // Returns the sums by level, if they are wanted.
  std::vector<std::uint64_t> run(const Slice<kWidth>& slice, bool by_level) {
    masks_.turn_to(slice);
    sweep_.restart();
    for (const Seed& seed : spread_.seeds) {
      const Word<kWidth> worlds = slice.part_of(seed.worlds) & slice.valid();
      sweep_.seed({kForward, seed.node}, worlds);
      if (spread_.product.empty_word) sweep_.seed({kBackward, seed.node}, worlds);
    }
    if (by_level) return run_by_level();
    sweep_.run();
    return {};
  }

  const Word<kWidth>& reached(std::uint32_t node) const { return sweep_.reached()[sweep_.place_of({kBackward, node})]; }

 private:
  std::vector<std::uint64_t> run_by_level() {
    std::vector<std::uint64_t> levels;
    std::vector<std::uint32_t> counted(sweep_.reached().size() / spread_.product.states);  // By node.
    do {
      std::uint64_t& level = levels.emplace_back();
      for (const auto [state, node] : sweep_.grown()) {
        if (state == kBackward) level += reached(node).count() - std::exchange(counted[node], reached(node).count());
      }
    } while (sweep_.step());
    return levels;
  }

  const Spread& spread_;
  SliceMasks<kWidth> masks_;
  SliceSweep<kWidth> sweep_;
};

template <std::size_t kWidth>
void add_to_worlds(const Word<kWidth>& word, std::span<std::uint32_t> sums) {
  for (std::size_t part = 0; part < kWidth; ++part) {
    for (std::uint64_t bits = word.parts[part]; bits != 0; bits &= bits - 1) ++sums[64 * part + std::countr_zero(bits)];
  }
}

template <std::size_t kWidth>
bool spread_at_width(const GraphData& graph, const Kernels& kernels, const Spread& spread, const Worlds& worlds,
                     const Reductions& reductions) {
  const std::size_t bytes = SpreadRun<kWidth>::bytes_for(graph, spread.product);
  const auto workers = static_cast<unsigned>(std::min<std::size_t>(thread_count(), spread.memory / (bytes + 1)));
  if (workers == 0) return false;
  reductions.clear();
  const std::uint32_t slices = Slice<kWidth>::count(worlds);
  ProgressCounter progress(spread.on_progress, slices);
  std::vector<std::unique_ptr<SpreadRun<kWidth>>> runs(workers);
  std::mutex mutex;
  parallel_workers(workers, slices, [&](unsigned worker, std::size_t nth) {
    if (!runs[worker]) runs[worker] = std::make_unique<SpreadRun<kWidth>>(graph, kernels, spread);
    SpreadRun<kWidth>& run = *runs[worker];
    const std::vector<std::uint64_t> levels = run.run(Slice<kWidth>::of(worlds, nth), reductions.by_level != nullptr);
    for (std::uint32_t node = 0; node < graph.node_count() && !reductions.by_world.empty(); ++node) {
      add_to_worlds(run.reached(node), reductions.by_world.subspan(nth * Slice<kWidth>::kWorlds));
    }
    progress.add(1);
    const std::scoped_lock lock(mutex);
    for (std::uint32_t node = 0; node < reductions.by_node.size(); ++node) {
      reductions.by_node[node] += run.reached(node).count();
    }
    for (std::size_t level = 0; level < levels.size(); ++level) reductions.add_to_level(level, levels[level]);
  });
  return true;
}

}  // namespace

void spread_in_slices(const GraphData& graph, const Kernels& kernels, const Spread& spread, const Worlds& worlds,
                      const Reductions& reductions) {
  if (prefers_wide_slices(worlds, thread_count()) &&
      spread_at_width<kWide>(graph, kernels, spread, worlds, reductions)) {
    return;
  }
  if (!spread_at_width<kNarrow>(graph, kernels, spread, worlds, reductions)) {
    throw MemoryShortfall(SpreadRun<kNarrow>::bytes_for(graph, spread.product), spread.memory);
  }
}

}  // namespace probpath::cpu
