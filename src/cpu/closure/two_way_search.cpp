// Answers one pair at a time in all the worlds of a block, by spreading from both ends, the cheaper one first.
#include <atomic>
#include <memory>

#include "cpu/searches.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

namespace probpath::cpu {
namespace {

class TwoWaySearch {
 public:
  TwoWaySearch(const Context& context, const Product& product) : context_(context), product_(product) {
    for (Search& search : searches_) {
      for (std::vector<RowTable>* tables : {&search.reached, &search.now, &search.next}) {
        *tables = context.new_tables(product.states);
      }
    }
  }

  Mask answer(Pair pair, const Mask& worlds, const Rules& rules);

 private:
  struct Search {
    std::vector<RowTable> reached;  // By state, as are the next two.
    std::vector<RowTable> now;
    std::vector<RowTable> next;
    std::size_t arcs_ahead = 0;
  };

  void measure(Side side);
  // Returns the worlds in which this side can go on.
  Mask advance(Side side, std::uint32_t far_end, const Mask& open, const Rules& rules, Mask& met);

  const Context& context_;
  const Product& product_;
  std::array<Search, 2> searches_;
};

Mask TwoWaySearch::answer(Pair pair, const Mask& worlds, const Rules& rules) {
  if (pair.source == pair.target && (rules.simple || product_.empty_word))
    return product_.empty_word ? worlds : Mask::none();
  for (const Side side : kSides) {
    Search& search = searches_[side];
    for (RowTable& table : search.reached) table.clear();
    for (RowTable& table : search.next) table.clear();
    search.next[side].add(end_of(pair, side)) = worlds;
    measure(side);
  }
  Mask met = Mask::none();
  for (Mask open = worlds; open.any();) {
    const Side side = searches_[kForward].arcs_ahead <= searches_[kBackward].arcs_ahead ? kForward : kBackward;
    const Mask alive = advance(side, end_of(pair, opposite(side)), open, rules, met);
    open &= alive & ~met;
    measure(side);
  }
  return met;
}

void TwoWaySearch::measure(Side side) {
  Search& search = searches_[side];
  search.arcs_ahead = 0;
  for (const Move& move : product_.moves[side]) {
    if (move.to != opposite(side))
      search.arcs_ahead += context_.arcs[move.relation].degrees(search.next[move.from].nodes());
  }
}

Mask TwoWaySearch::advance(Side side, std::uint32_t far_end, const Mask& open, const Rules& rules, Mask& met) {
  Search& search = searches_[side];
  std::swap(search.now, search.next);
  Mask alive = Mask::none();
  for (const Move& move : product_.moves[side]) {
    const RowTable& from = search.now[move.from];
    if (from.size() == 0) continue;
    if (move.to == opposite(side)) {
      const Gather last_hop{&from, &met};
      context_.kernels.gather(context_.arcs[reversed(move.relation)], rules, {&last_hop, 1}, far_end, open);
    } else {
      context_.kernels.spread(context_.arcs[move.relation], rules, from, open,
                              {.reached = &search.reached[move.to],
                               .fresh = &search.next[move.to],
                               .other = &searches_[opposite(side)].reached[move.to],
                               .met = &met,
                               .alive = &alive});
    }
  }
  for (RowTable& table : search.now) table.clear();
  return alive;
}

// The threads share out the pairs, and with few of those the blocks too.
void search_within(MemoryBudget& budget, const ClosureJob& job, std::span<const std::uint32_t> places) {
  const unsigned threads = budget.threads(thread_count());
  const std::uint32_t blocks = job.worlds.block_count();
  const unsigned teams = places.size() < kPairsPerThread * threads ? std::min(threads, blocks) : 1;
  Plan plan = job.closure.product.plan;
  plan.expected_crossings = job.closure.arcs_without_core * static_cast<double>(places.size());
  std::vector<MaskStore> stores(teams, MaskStore(job.graph, job.kernels));
  for (MaskStore& store : stores) budget.set_aside(store.choose(plan, budget.for_speed(job.batch.memory / 2 / teams)));
  ProgressCounter progress(job.batch.on_progress, places.size() * blocks);
  const Answers& answers = job.answers;
  if (answers.masks.empty()) {
    for (const std::uint32_t place : places) answers.counts[place] = 0;
  }
  parallel_workers(teams, blocks, [&](unsigned team, std::size_t nth) {
    const Block block = job.worlds.block(static_cast<std::uint32_t>(nth));
    const Context context = stores[team].context(plan, block, budget);
    const Mask valid = Mask::first(block.worlds);
    std::vector<std::unique_ptr<TwoWaySearch>> searches(threads / teams);
    parallel_workers(threads / teams, places.size(), [&](unsigned worker, std::size_t task) {
      const std::uint32_t place = places[task];
      if (!searches[worker]) searches[worker] = std::make_unique<TwoWaySearch>(context, job.closure.product);
      const Mask found = searches[worker]->answer(job.batch.pairs[place], valid, job.rules(place));
      if (answers.masks.empty()) {
        std::atomic_ref(answers.counts[place]) += found.count();
      } else {
        answers.masks[place] = found;
      }
      progress.add(1);
    });
  });
}

}  // namespace

void search_in_rows(const ClosureJob& job, std::span<const std::uint32_t> places) {
  MemoryBudget::run(
      job.batch.memory, [&](MemoryBudget& budget) { search_within(budget, job, places); },
      [](std::size_t reached) { return 4 * reached; });
}

}  // namespace probpath::cpu
