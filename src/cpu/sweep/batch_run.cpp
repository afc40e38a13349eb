#include "cpu/sweep/batch_run.hpp"

#include <algorithm>
#include <memory>

#include "cpu/sweep/dense_pass.hpp"
#include "cpu/sweep/pair_search.hpp"
#include "cpu/sweep/sweeper.hpp"
#include "support/parallel.hpp"

namespace probpath::cpu {

namespace {

constexpr std::size_t kSmallestPart = 256;

// Runs a pass in tables that hold only the nodes reached.
class SparsePass {
 public:
  explicit SparsePass(const PassJob& job) : job_(job), pass_(job.pass), context_(job.context) {}

  void run_shared(AnchorGroups anchors, unsigned workers, ProgressCounter& progress) const {
    const Side side = side_of(pass_.anchor);
    std::vector<std::unique_ptr<Sweeper>> sweepers(workers);
    parallel_workers(workers, anchors.size(), [&](unsigned worker, std::size_t task) {
      if (!sweepers[worker]) sweepers[worker] = std::make_unique<Sweeper>(context_, side);
      Sweeper& sweeper = *sweepers[worker];
      const std::uint32_t anchor = end_of(anchors[task][0].pair, side);
      sweeper.start(anchor, job_.worlds, Rules::between(context_.plan.simple, anchor, kNoNode, {}));
      for (const FrontierId id : pass_.frontiers) sweeper.frontier(id);
      finish_pairs(sweeper, anchors[task], progress);
    });
  }

  void run_pairs(std::span<const Item> items, unsigned workers, ProgressCounter& progress) const {
    const std::size_t grain = std::clamp<std::size_t>(items.size() / (64 * workers), 1, 64);
    std::vector<std::unique_ptr<Searches>> searches(workers);
    parallel_workers(workers, (items.size() + grain - 1) / grain, [&](unsigned worker, std::size_t task) {
      if (!searches[worker]) searches[worker] = std::make_unique<Searches>(context_, pass_);
      const std::size_t end = std::min(items.size(), (task + 1) * grain);
      for (const Item& item : items.subspan(task * grain, end - task * grain)) {
        search_pair(*searches[worker], item);
        deliver(item, searches[worker]->found);
      }
      progress.add(end - task * grain);
    });
  }

 private:
  struct Searches {
    Searches(const Context& context, const Pass& pass) : meeting(context), found(pass.terms.size() + 1) {}
    PairSearch meeting;
    std::vector<Mask> found;  // By term.
  };

  void finish_pairs(const Sweeper& sweeper, std::span<const Item> items, ProgressCounter& progress) const {
    constexpr std::size_t kPairsPerTask = 4096;  // Idle threads help with an anchor that has more. Even, as Part needs.
    parallel_for(items.size(), kPairsPerTask, [&](std::size_t begin, std::size_t end) {
      std::vector<Mask> found(pass_.terms.size() + 1);
      std::vector<Gather> gathers;
      for (const LastHop& hop : pass_.last_hops) gathers.push_back({&sweeper.computed(hop.frontier), &found[hop.term]});
      for (std::size_t i = begin; i < end; ++i) {
        const Item& item = items[i];
        prefetch_all(job_.counts(item));  // Far from the cache, and needed once the joins are done.
        prefetch_all(job_.carried(item));
        context_.kernels.clear(found);
        if (job_.has_paths(item.pair)) {
          join_last_hops(gathers, item, items[std::min(i + 1, end - 1)]);
          mark_doubts(sweeper, item, found);
        }
        deliver(item, found);
      }
      progress.add(end - begin);
    });
  }

  void join_last_hops(std::span<const Gather> gathers, const Item& item, const Item& next) const {
    const bool simple = context_.plan.simple;
    const Side far = opposite(side_of(pass_.anchor));
    for (std::size_t first = 0; first < gathers.size(); first += pass_.last_hops[first].tile) {
      const LastHop& hop = pass_.last_hops[first];
      const std::span<const std::uint32_t> heads = context_.arcs[hop.entering].heads_of(end_of(next.pair, far));
      prefetch_all(heads.first(std::min<std::size_t>(heads.size(), 32)));
      // A simple path can cross an edge between its ends only as its one hop.
      const Rules rules{.simple = simple,
                        .hidden = simple && hop.frontier != kStart ? std::span<const std::uint32_t>()
                                                                   : job_.batch.hidden(item.index)};
      context_.kernels.gather(context_.arcs[hop.entering], rules, gathers.subspan(first, hop.tile),
                              end_of(item.pair, far), job_.worlds);
    }
  }

  void mark_doubts(const Sweeper& sweeper, const Item& item, std::span<const Mask> found) const {
    const std::uint32_t far_end = end_of(item.pair, opposite(side_of(pass_.anchor)));
    if (std::ranges::none_of(pass_.frontiers, [&](FrontierId id) { return sweeper.computed(id).find(far_end) != 0; }))
      return;
    job_.mark_doubts(item, [&](FrontierId id, std::uint32_t term) {
      return (sweeper.computed(id).at(far_end) & found[term]).any();
    });
  }

  void search_pair(Searches& searches, const Item& item) const {
    const Pair pair = item.pair;
    if (!job_.has_paths(pair)) return context_.kernels.clear(searches.found);
    const Rules rules = Rules::between(context_.plan.simple, end_of(pair, kForward), end_of(pair, kBackward),
                                       job_.batch.hidden(item.index));
    searches.meeting.start(pair, job_.worlds, rules);
    for (std::size_t i = 0; i < pass_.terms.size(); ++i) searches.found[i] = searches.meeting.answer(*pass_.terms[i]);
  }

  void deliver(const Item& item, std::span<Mask> found) const {
    found.back() = item.pair.source == item.pair.target ? job_.worlds : Mask::none();
    context_.kernels.fold(job_.shares(item), found.data(), job_.carried(item).data(), job_.counts(item).data(),
                          job_.listed(item));
  }

  const PassJob& job_;
  const Pass& pass_;
  const Context& context_;
};

}  // namespace

BatchRun::BatchRun(const Plan& plan, const Batch& batch, std::uint32_t node_count, Tables tables)
    : plan_(plan),
      batch_(batch),
      node_count_(node_count),
      tables_(tables),
      passes_(passes_of(plan)),
      carried_(carried_slots(passes_)) {
  for (const Pass& pass : passes_) {
    std::size_t bytes = 0;
    for (const Side side : kSides) {
      for (const FrontierId id : needed_frontiers(plan_, pass.anchor, side))
        bytes += RowTable::bytes_for(plan_.frontiers[side][id].expected_nodes, node_count_);
    }
    worker_bytes_ = std::max(worker_bytes_, bytes);
  }
}

std::size_t BatchRun::order_bytes() const {
  return batch_.pairs.size() * 7 * sizeof(Item) +
         std::min(batch_.pairs.size(), kSmallestPart) * carried_ * sizeof(Mask);
}

void BatchRun::prepare(std::size_t carry_budget) {
  const std::size_t pairs = batch_.pairs.size();
  const std::size_t part_size =
      carried_ == 0 ? pairs : std::min(kSmallestPart + carry_budget / (carried_ * sizeof(Mask)), pairs);
  items_.resize(pairs);
  for (std::uint32_t index = 0; index < pairs; ++index) items_[index] = {batch_.pairs[index], index, 0, 0};
  // Parts then repeat only the sweeps from targets.
  if (carried_ != 0) items_ = sorted_by_end(items_, kForward, node_count_);
  for (std::size_t i = 0; i < pairs; ++i) items_[i].place = static_cast<std::uint32_t>(i % part_size);
  parts_.clear();
  std::size_t places = 0;
  for (std::size_t first = 0; first < pairs; first += part_size) {
    const auto items = std::span(items_).subspan(first, std::min(part_size, pairs - first));
    places = std::max(places, parts_.emplace_back(items, plan_, passes_, node_count_).places());
  }
  carry_ = LargeVector<Mask>(places * carried_);
}

void BatchRun::run(const Context& context, const Block& block, unsigned workers, Answers answers,
                   ProgressCounter& progress) {
  for (const Part& part : parts_) {
    const auto job_of = [&](const Part::Stage& stage) {
      return PassJob{Mask::first(block.worlds), context, batch_, *stage.pass, carry_, carried_, answers};
    };
    const auto is_dense = [&](const Part::Stage& stage) {
      return stage.pass->anchor != Anchor::pair && suits_dense_tables(job_of(stage), stage.anchors, workers, tables_);
    };
    if (std::ranges::all_of(part.stages(), is_dense)) {
      for (const std::size_t half : {0, 1}) {
        for (const Part::Stage& stage : part.stages())
          run_dense_pass(job_of(stage), {half, true}, stage.anchors, workers, progress);
      }
      continue;
    }
    for (const Part::Stage& stage : part.stages()) {
      const PassJob job = job_of(stage);
      if (is_dense(stage)) {
        for (const std::size_t half : {0, 1}) run_dense_pass(job, {half, false}, stage.anchors, workers, progress);
      } else if (stage.pass->anchor == Anchor::pair) {
        SparsePass(job).run_pairs(part.items(), workers, progress);
      } else {
        SparsePass(job).run_shared(stage.anchors, workers, progress);
      }
    }
  }
}

}  // namespace probpath::cpu
