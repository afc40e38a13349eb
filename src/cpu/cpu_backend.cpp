#include "cpu/cpu_backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cpu/closure/closures.hpp"
#include "cpu/sweep/batch_run.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace cpu {
namespace {

// Runs blocks of worlds one after another, within a memory budget and on up to `threads` threads.
class BlockRunner {
 public:
  BlockRunner(const GraphData& graph, const Kernels& kernels, Tables tables)
      : graph_(graph), masks_(graph, kernels), tables_(tables) {}

  void release() { masks_.choose({}, 0); }

  void run(const Plan& plan, const Batch& batch, std::span<const Block> blocks, unsigned threads, Answers answers) {
    BatchRun run(plan, batch, graph_.node_count(), tables_);
    const std::size_t least = run.order_bytes() + run.worker_bytes();
    if (run.order_bytes() > batch.memory) throw MemoryShortfall(least, batch.memory);
    try {
      attempt(run, plan, batch, blocks, threads, batch.memory - std::min(least, batch.memory), answers);
    } catch (const MemoryShortfall&) {
      // One thread, with nothing to spare, may still fit.
      try {
        attempt(run, plan, batch, blocks, 1, 0, answers);
      } catch (const MemoryShortfall& shortfall) {
        // The estimate may be far too high, so it refuses nothing by itself; a task that cannot fit fails early.
        throw MemoryShortfall(
            least > batch.memory + batch.memory / 8 ? least + least / 8 : least + 4 * shortfall.needed, batch.memory);
      }
    }
  }

 private:
  // `spare` is the memory beyond what one thread is expected to need.
  void attempt(BatchRun& run, const Plan& plan, const Batch& batch, std::span<const Block> blocks, unsigned threads,
               std::size_t spare, Answers answers) {
    constexpr std::size_t kMostCarried = std::size_t{1} << 30;
    const std::size_t table_bytes = masks_.choose(plan, spare / 2);
    spare -= table_bytes;
    const std::size_t carry_bytes = std::min({run.carry_bytes(), spare / 2, kMostCarried});
    spare -= carry_bytes;
    const auto workers =
        static_cast<unsigned>(std::min<std::size_t>(threads, 1 + spare / (2 * run.worker_bytes() + 1)));
    run.prepare(carry_bytes);
    Ledger ledger(batch.memory - run.order_bytes() - table_bytes - carry_bytes);
    ProgressCounter progress(batch.on_progress, run.units() * blocks.size());
    std::ranges::fill(answers.counts, 0);
    for (const Block& block : blocks) run.run(masks_.context(plan, block, ledger), block, workers, answers, progress);
  }

  const GraphData& graph_;
  MaskStore masks_;
  Tables tables_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(Graph graph, const Kernels& kernels, Tables tables)
      : graph_(std::move(graph)), kernels_(kernels), tables_(tables), runner_(GraphData::of(graph_), kernels, tables) {}

  std::string name() const override { return cpu_name(kernels_); }

  void count(const Plan& plan, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts) override {
    if (counts.empty()) return;
    if (batch.set_size > 1) return count_sets(plan, batch, worlds, counts);
    std::vector<Block> blocks;
    for (std::uint32_t nth = 0; nth < worlds.block_count(); ++nth) blocks.push_back(worlds.block(nth));
    constexpr std::size_t kPairsPerThread = 16;
    const unsigned threads = thread_count();
    const bool few_pairs = threads > 1 && blocks.size() >= threads && batch.pairs.size() < kPairsPerThread * threads;
    if (!few_pairs || !share_out_blocks(plan, batch, blocks, counts)) {
      runner_.run(plan, batch, blocks, threads, {.counts = counts});
    }
  }

  void count(const Closure& closure, const Batch& batch, const Worlds& worlds,
             std::span<std::uint32_t> counts) override {
    if (batch.set_size > 1) return count_sets(closure, batch, worlds, counts);
    search(closure, batch, worlds, counts, {});
  }

  void spread(const Spread& spread, const Worlds& worlds, const Reductions& reductions) override {
    runner_.release();
    spread_in_slices(GraphData::of(graph_), kernels_, spread, worlds, reductions);
  }

  void list_worlds(const Plan& plan, const Batch& batch, const Worlds& block, std::span<Mask> masks) override {
    if (!masks.empty()) runner_.run(plan, batch, std::array{block.block(0)}, thread_count(), {.masks = masks});
  }

  void list_worlds(const Closure& closure, const Batch& batch, const Worlds& block, std::span<Mask> masks) override {
    search(closure, batch, block, {}, masks);
  }

 private:
  void search(const Closure& closure, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts,
              std::span<Mask> masks) {
    const GraphData& graph = GraphData::of(graph_);
    runner_.release();
    std::optional<std::vector<std::uint32_t>> left;
    if (closure.core != Core::none) left = search_in_slices(graph, kernels_, closure, batch, worlds, counts, masks);
    if (!left) {
      left.emplace(batch.pairs.size());
      std::iota(left->begin(), left->end(), 0);
    }
    if (left->empty()) return;
    Batch rest = batch;
    rest.on_progress =
        part_of(batch.on_progress, 1 - static_cast<double>(left->size()) / static_cast<double>(batch.pairs.size()), 1);
    search_in_rows(graph, kernels_, closure, rest, *left, worlds, counts, masks);
  }

  template <class Search>
  void count_sets(const Search& search, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts) {
    LargeVector<Mask> masks(batch.pairs.size());
    std::ranges::fill(counts, 0);
    for (std::uint32_t nth = 0; nth < worlds.block_count(); ++nth) {
      Batch part = batch;
      part.set_size = 1;
      part.on_progress = nth_of(batch.on_progress, nth, worlds.block_count());
      list_worlds(search, part, only_block(worlds, nth), masks);
      add_sets(masks, batch.set_all, counts);
    }
  }

  // Gives each thread some of the blocks, and a share of the memory. False if that share is too small.
  bool share_out_blocks(const Plan& plan, const Batch& batch, std::span<const Block> blocks,
                        std::span<std::uint32_t> counts) {
    const unsigned threads = thread_count();
    std::vector<std::vector<std::uint32_t>> parts(threads, std::vector<std::uint32_t>(counts.size()));
    runner_.release();
    try {
      parallel_workers(threads, threads, [&](unsigned, std::size_t part) {
        Batch share = batch;
        share.memory /= threads;
        if (part != 0) share.on_progress = nullptr;
        const std::size_t first = blocks.size() * part / threads;
        BlockRunner(GraphData::of(graph_), kernels_, tables_)
            .run(plan, share, blocks.subspan(first, blocks.size() * (part + 1) / threads - first), 1,
                 {.counts = parts[part]});
      });
    } catch (const MemoryShortfall&) {
      return false;
    }
    std::ranges::fill(counts, 0);
    for (const std::vector<std::uint32_t>& part : parts) {
      for (std::size_t cell = 0; cell < counts.size(); ++cell) {
        counts[cell] = (counts[cell] + (part[cell] & ~kInDoubt)) | (part[cell] & kInDoubt);
      }
    }
    return true;
  }

  Graph graph_;
  const Kernels& kernels_;
  Tables tables_;
  BlockRunner runner_;
};

}  // namespace

std::string cpu_name(const Kernels& kernels) {
  return fmt::format("cpu ({} thread{}, {})", thread_count(), thread_count() == 1 ? "" : "s", kernels.target);
}

}  // namespace cpu

std::unique_ptr<Backend> make_cpu_backend(const Graph& graph, const std::string& vector_target, Tables tables) {
  return std::make_unique<cpu::CpuBackend>(graph, cpu::kernels_for(vector_target), tables);
}

}  // namespace probpath
