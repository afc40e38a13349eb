// Runs a plan on a batch in up to three passes, one for each anchor. An output with terms in several passes carries its
// mask from each to the next, so the batch is cut into parts whose carried masks fit the memory.
//
// The constants here are untuned: no comparison with other values is recorded.
#include <algorithm>
#include <deque>
#include <memory>

#include "cpu/searches.hpp"
#include "cpu/sweep/pair_search.hpp"
#include "cpu/sweep/passes.hpp"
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
          flag_rechecks(sweeper, item, found);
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

  void flag_rechecks(const Sweeper& sweeper, const Item& item, std::span<const Mask> found) const {
    const std::uint32_t far_end = end_of(item.pair, opposite(side_of(pass_.anchor)));
    if (std::ranges::none_of(pass_.frontiers, [&](FrontierId id) { return sweeper.computed(id).find(far_end) != 0; }))
      return;
    job_.flag_rechecks(item, [&](FrontierId id, std::uint32_t term) {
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
    context_.kernels.fold(job_.contributions(item), found.data(), job_.carried(item).data(), job_.counts(item).data(),
                          job_.listed(item));
  }

  const PassJob& job_;
  const Pass& pass_;
  const Context& context_;
};

// What one thread is expected to need.
std::size_t expected_thread_bytes(const Plan& plan, std::span<const Pass> passes, std::uint32_t node_count) {
  std::size_t most = 0;
  for (const Pass& pass : passes) {
    std::size_t bytes = 0;
    for (const Side side : kSides) {
      for (const FrontierId id : needed_frontiers(plan, pass.anchor, side))
        bytes += RowTable::bytes_for(plan.frontiers[side][id].expected_nodes, node_count);
    }
    most = std::max(most, bytes);
  }
  return most;
}

// A batch cut into parts, and the memory in which they carry their masks.
struct Parts {
  Parts(const Plan& plan, const Batch& batch, std::span<const Pass> passes, std::uint32_t node_count,
        std::size_t carry_bytes)
      : slots(carried_slots(passes)), items(batch.pairs.size()) {
    const std::size_t pairs = items.size();
    const std::size_t part_size =
        slots == 0 ? pairs : std::min(kSmallestPart + carry_bytes / (slots * sizeof(Mask)), pairs);
    for (std::uint32_t index = 0; index < pairs; ++index) items[index] = {batch.pairs[index], index, 0, 0};
    // Sorted by source, the parts repeat only the sweeps from targets.
    if (slots != 0) items = sorted_by_end(items, kForward, node_count);
    for (std::size_t i = 0; i < pairs; ++i) items[i].place = static_cast<std::uint32_t>(i % part_size);
    std::size_t places = 0;
    for (std::size_t first = 0; first < pairs; first += part_size) {
      const auto own = std::span(items).subspan(first, std::min(part_size, pairs - first));
      places = std::max(places, list.emplace_back(own, plan, passes, node_count).places());
    }
    carry.resize(places * slots);
  }

  std::uint32_t slots;
  std::vector<Item> items;
  std::deque<Part> list;
  LargeVector<Mask> carry;
};

template <class JobOf>
void run_part(const Part& part, const JobOf& job_of, unsigned workers, Tables tables, ProgressCounter& progress) {
  const auto is_dense = [&](const Part::Stage& stage) {
    return stage.pass->anchor != Anchor::pair && suits_dense_tables(job_of(stage), stage.anchors, workers, tables);
  };
  if (std::ranges::all_of(part.stages(), is_dense)) {
    for (const std::size_t half : {0, 1}) {
      for (const Part::Stage& stage : part.stages())
        run_dense_pass(job_of(stage), {half, true}, stage.anchors, workers, progress);
    }
    return;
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

}  // namespace

void run_plan(const Plan& plan, const Batch& batch, std::span<const Block> blocks, unsigned threads, MaskStore& masks,
              Tables tables, Answers answers) {
  constexpr std::size_t kMostCarried = std::size_t{1} << 30;
  const std::vector<Pass> passes = passes_of(plan);
  const std::size_t pairs = batch.pairs.size();
  const std::size_t pair_carry = carried_slots(passes) * sizeof(Mask);
  const std::size_t thread_bytes = expected_thread_bytes(plan, passes, masks.node_count());
  const std::size_t fixed_bytes = pairs * 7 * sizeof(Item) + std::min(pairs, kSmallestPart) * pair_carry;
  const std::size_t least = fixed_bytes + thread_bytes;
  if (fixed_bytes > batch.memory) throw MemoryShortfall(least, batch.memory);

  const auto search = [&](MemoryBudget& budget) {
    const std::size_t spare = budget.for_speed(bytes_left(batch.memory, least));
    const std::size_t table_bytes = masks.choose(plan, spare / 2);
    const std::size_t carry_bytes = std::min({pairs * pair_carry, (spare - table_bytes) / 2, kMostCarried});
    const std::size_t more_threads = (spare - table_bytes - carry_bytes) / (2 * thread_bytes + 1);
    const auto workers = static_cast<unsigned>(std::min<std::size_t>(threads, 1 + more_threads));
    budget.set_aside(fixed_bytes + table_bytes + carry_bytes);
    Parts parts(plan, batch, passes, masks.node_count(), carry_bytes);
    ProgressCounter progress(batch.on_progress, pairs * passes.size() * blocks.size());
    std::ranges::fill(answers.counts, 0);
    for (const Block& block : blocks) {
      const Context context = masks.context(plan, block, budget);
      const auto job_of = [&](const Part::Stage& stage) {
        return PassJob{Mask::first(block.worlds), context, batch, *stage.pass, parts.carry, parts.slots, answers};
      };
      for (const Part& part : parts.list) run_part(part, job_of, workers, tables, progress);
    }
  };
  // `least` may be far too high, so the search is tried even where that does not fit.
  MemoryBudget::run(batch.memory, search, [&](std::size_t reached) {
    return least > batch.memory + batch.memory / 8 ? least + least / 8 : least + 4 * reached;
  });
}

}  // namespace probpath::cpu
