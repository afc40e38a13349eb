#include "cpu/cpu_backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cpu/searches.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

namespace probpath {
namespace cpu {
namespace {

class CpuBackend : public Backend {
 public:
  CpuBackend(Graph graph, const Kernels& kernels, Tables tables)
      : graph_(std::move(graph)), kernels_(kernels), tables_(tables), masks_(data(), kernels) {}

  std::string name() const override { return cpu_name(kernels_); }

  void answer(const Plan& plan, const Batch& batch, const Worlds& worlds, Answers answers) override {
    if (answers.empty()) return;
    if (batch.set_size > 1) return count_sets(plan, batch, worlds, answers.counts);
    std::vector<Block> blocks;
    for (std::uint32_t nth = 0; nth < worlds.block_count(); ++nth) blocks.push_back(worlds.block(nth));
    const unsigned threads = thread_count();
    const bool few_pairs = threads > 1 && blocks.size() >= threads && batch.pairs.size() < kPairsPerThread * threads;
    if (!few_pairs || !share_out_blocks(plan, batch, blocks, answers.counts)) {
      run_plan(plan, batch, blocks, threads, masks_, tables_, answers);
    }
  }

  void answer(const Closure& closure, const Batch& batch, const Worlds& worlds, Answers answers) override {
    if (batch.set_size > 1) return count_sets(closure, batch, worlds, answers.counts);
    masks_.release();
    ClosureJob job{data(), kernels_, closure, batch, worlds, answers};
    auto left = closure.core == Core::none ? std::nullopt : search_in_slices(job);
    if (!left) {
      left.emplace(batch.pairs.size());
      std::iota(left->begin(), left->end(), 0);
    }
    if (left->empty()) return;
    job.batch.on_progress =
        part_of(batch.on_progress, 1 - static_cast<double>(left->size()) / static_cast<double>(batch.pairs.size()), 1);
    search_in_rows(job, *left);
  }

  void spread(const Spread& spread, const Worlds& worlds, const Reductions& reductions) override {
    masks_.release();
    spread_in_slices(data(), kernels_, spread, worlds, reductions);
  }

 private:
  const GraphData& data() const { return GraphData::of(graph_); }

  template <class Search>
  void count_sets(const Search& search, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts) {
    LargeVector<Mask> masks(batch.pairs.size());
    std::ranges::fill(counts, 0);
    for (std::uint32_t nth = 0; nth < worlds.block_count(); ++nth) {
      Batch part = batch;
      part.set_size = 1;
      part.on_progress = nth_of(batch.on_progress, nth, worlds.block_count());
      answer(search, part, only_block(worlds, nth), {.masks = masks});
      add_sets(masks, batch.set_all, counts);
    }
  }

  // Gives each thread some of the blocks, and a share of the memory. False if that share is too small.
  bool share_out_blocks(const Plan& plan, const Batch& batch, std::span<const Block> blocks,
                        std::span<std::uint32_t> counts) {
    const unsigned threads = thread_count();
    std::vector<std::vector<std::uint32_t>> parts(threads, std::vector<std::uint32_t>(counts.size()));
    masks_.release();
    try {
      parallel_workers(threads, threads, [&](unsigned, std::size_t part) {
        Batch share = batch;
        share.memory /= threads;
        if (part != 0) share.on_progress = nullptr;
        const std::size_t first = blocks.size() * part / threads;
        MaskStore masks(data(), kernels_);
        run_plan(plan, share, blocks.subspan(first, blocks.size() * (part + 1) / threads - first), 1, masks, tables_,
                 {.counts = parts[part]});
      });
    } catch (const MemoryShortfall&) {
      return false;
    }
    std::ranges::fill(counts, 0);
    for (const std::vector<std::uint32_t>& part : parts) {
      for (std::size_t cell = 0; cell < counts.size(); ++cell) {
        counts[cell] = (counts[cell] + (part[cell] & ~kNeedsRecheck)) | (part[cell] & kNeedsRecheck);
      }
    }
    return true;
  }

  Graph graph_;
  const Kernels& kernels_;
  Tables tables_;
  MaskStore masks_;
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
