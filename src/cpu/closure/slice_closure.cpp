// Finds each slice's core, and then searches the pairs beside it.
//
// The constants here are untuned: no comparison with other values is recorded.
#include <algorithm>
#include <atomic>
#include <memory>

#include "cpu/closure/slice_search.hpp"
#include "cpu/searches.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

namespace probpath::cpu {
namespace {

// A search in rows crosses the whole graph in about the time that all the slices take for a quarter of it. A search
// grows that large only if no core helps it, as when its ends lie in two giant components and the core is a shortcut.
std::size_t most_sliced_arcs(const Product& product) {
  constexpr double kAlwaysAllowed = 4096;
  return static_cast<std::size_t>(kAlwaysAllowed + product.inner_arcs() / 4);
}

// The memory for one slice after another.
template <std::size_t kWidth>
class SliceRun {
 public:
  using Bits = Word<kWidth>;

  SliceRun(const ClosureJob& job, MemoryBudget& budget)
      : job_(job),
        budget_(budget),
        masks_(job.graph, job.closure.product, job.kernels),
        core_(job.graph, job.closure, masks_, job.batch.pairs.size()),
        found_(job.batch.pairs.size()) {}

  static std::size_t bytes_for(const GraphData& graph, const Product& product, std::size_t pairs) {
    return SliceMasks<kWidth>::bytes_for(graph, product) + SliceCore<kWidth>::bytes_for(graph, product) +
           pairs * sizeof(Bits);
  }

  // For each pair, the worlds that succeed. It flags the pairs that are too large, and skips those.
  std::span<const Bits> run(const Slice<kWidth>& slice, std::span<std::atomic<bool>> too_large,
                            ProgressCounter& progress) {
    const Product& product = job_.closure.product;
    const Bits valid = slice.valid();
    masks_.turn_to(slice);
    std::ranges::fill(found_, Bits{});
    core_.restart(valid);
    while (core_.grow() && core_.is_complete()) {
      progress.add(0);  // The caller may want to stop.
      for_each_pair(nullptr, [&](auto& search, std::size_t place, const Rules& rules) {
        found_[place] |= search.through_hub(job_.batch.pairs[place], rules);
        return true;
      });
    }
    const std::size_t most_arcs = most_sliced_arcs(product);
    for_each_pair(&progress, [&](auto& search, std::size_t place, const Rules& rules) {
      const Pair pair = job_.batch.pairs[place];
      if (pair.source == pair.target && (product.plan.simple || product.empty_word)) {
        found_[place] = product.empty_word ? valid : Bits{};
      } else if (!too_large[place]) {
        const std::optional<Bits> more = search.answer(pair, valid & ~found_[place], rules, most_arcs);
        found_[place] |= more.value_or(Bits{});
        if (!more) too_large[place] = true;
      }
      return !too_large[place];
    });
    return found_;
  }

 private:
  // The body says whether the pair counts as progress.
  template <class Body>
  void for_each_pair(ProgressCounter* progress, const Body& body) {
    constexpr std::size_t kPairsPerTask = 256;
    parallel_for(found_.size(), kPairsPerTask, [&](std::size_t begin, std::size_t end) {
      SliceSearch<kWidth> search(job_.closure, masks_, core_, budget_);
      std::size_t done = 0;
      for (std::size_t place = begin; place < end; ++place) {
        search.prefetch(job_.batch.pairs.subspan(place + 1));
        done += body(search, place, job_.rules(place)) ? 1 : 0;
      }
      if (progress != nullptr) progress->add(done);
    });
  }

  const ClosureJob& job_;
  MemoryBudget& budget_;
  SliceMasks<kWidth> masks_;
  SliceCore<kWidth> core_;
  std::vector<Bits> found_;
};

template <std::size_t kWidth>
std::optional<std::vector<std::uint32_t>> search_at_width(const ClosureJob& job) {
  const Batch& batch = job.batch;
  const Worlds& worlds = job.worlds;
  const std::span<std::uint32_t> counts = job.answers.counts;
  const std::span<Mask> masks = job.answers.masks;
  const std::size_t bytes = SliceRun<kWidth>::bytes_for(job.graph, job.closure.product, batch.pairs.size());
  // The rest is for the pairs' searches.
  const auto workers = static_cast<unsigned>(std::min<std::size_t>(thread_count(), batch.memory / 4 * 3 / (bytes + 1)));
  if (workers == 0) return std::nullopt;
  MemoryBudget budget(batch.memory - workers * bytes);
  const std::uint32_t slices = Slice<kWidth>::count(worlds);
  ProgressCounter progress(batch.on_progress, batch.pairs.size() * slices);
  std::ranges::fill(counts, 0);
  std::ranges::fill(masks, Mask::none());
  std::vector<std::unique_ptr<SliceRun<kWidth>>> runs(workers);
  std::vector<std::atomic<bool>> too_large(batch.pairs.size());
  try {
    parallel_workers(workers, slices, [&](unsigned worker, std::size_t nth) {
      if (!runs[worker]) runs[worker] = std::make_unique<SliceRun<kWidth>>(job, budget);
      const auto slice = Slice<kWidth>::of(worlds, nth);
      const auto found = runs[worker]->run(slice, too_large, progress);
      for (std::size_t place = 0; place < masks.size(); ++place) slice.write(found[place], masks[place]);
      for (std::size_t place = 0; place < counts.size(); ++place)
        std::atomic_ref(counts[place]) += found[place].count();
    });
  } catch (const MemoryShortfall&) {
    return std::nullopt;
  }
  std::vector<std::uint32_t> left;
  for (std::uint32_t place = 0; place < too_large.size(); ++place) {
    if (too_large[place]) left.push_back(place);
  }
  return left;
}

}  // namespace

std::optional<std::vector<std::uint32_t>> search_in_slices(const ClosureJob& job) {
  if (!job.closure.near_threshold && prefers_wide_slices(job.worlds, thread_count())) {
    if (auto left = search_at_width<kWide>(job)) return left;
  }
  return search_at_width<kNarrow>(job);
}

}  // namespace probpath::cpu
