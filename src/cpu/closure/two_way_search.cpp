// Answers one pair at a time in all the worlds of a block, by spreading from both ends, the cheaper one first.
#include <atomic>
#include <memory>

#include "cpu/closure/closures.hpp"
#include "cpu/mask_store.hpp"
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
void search_with(unsigned threads, std::size_t table_budget, const GraphData& graph, const Kernels& kernels,
                 const Closure& closure, const Batch& batch, std::span<const std::uint32_t> places,
                 const Worlds& worlds, std::span<std::uint32_t> counts, std::span<Mask> masks) {
  constexpr std::size_t kPairsPerThread = 16;
  const std::size_t pairs = places.size();
  const unsigned teams = pairs < kPairsPerThread * threads ? std::min(threads, worlds.block_count()) : 1;
  Plan plan = closure.product.plan;
  plan.expected_crossings = closure.arcs_without_core * static_cast<double>(pairs);
  std::vector<MaskStore> stores(teams, MaskStore(graph, kernels));
  std::size_t table_bytes = 0;
  for (MaskStore& store : stores) table_bytes += store.choose(plan, table_budget / teams);
  Ledger ledger(batch.memory - table_bytes);
  ProgressCounter progress(batch.on_progress, pairs * worlds.block_count());
  if (masks.empty()) {
    for (const std::uint32_t place : places) counts[place] = 0;
  }
  parallel_workers(teams, worlds.block_count(), [&](unsigned team, std::size_t nth) {
    const Block block = worlds.block(static_cast<std::uint32_t>(nth));
    const Context context = stores[team].context(plan, block, ledger);
    const Mask valid = Mask::first(block.worlds);
    std::vector<std::unique_ptr<TwoWaySearch>> searches(threads / teams);
    parallel_workers(threads / teams, pairs, [&](unsigned worker, std::size_t job) {
      const std::uint32_t place = places[job];
      if (!searches[worker]) searches[worker] = std::make_unique<TwoWaySearch>(context, closure.product);
      const Pair pair = batch.pairs[place];
      const Mask found = searches[worker]->answer(
          pair, valid,
          Rules::between(plan.simple, end_of(pair, kForward), end_of(pair, kBackward), batch.hidden(place)));
      if (masks.empty()) {
        std::atomic_ref(counts[place]) += found.count();
      } else {
        masks[place] = found;
      }
      progress.add(1);
    });
  });
}

}  // namespace

void search_in_rows(const GraphData& graph, const Kernels& kernels, const Closure& closure, const Batch& batch,
                    std::span<const std::uint32_t> places, const Worlds& worlds, std::span<std::uint32_t> counts,
                    std::span<Mask> masks) {
  try {
    search_with(thread_count(), batch.memory / 2, graph, kernels, closure, batch, places, worlds, counts, masks);
  } catch (const MemoryShortfall&) {
    try {
      search_with(1, 0, graph, kernels, closure, batch, places, worlds, counts, masks);
    } catch (const MemoryShortfall& shortfall) {
      throw MemoryShortfall(4 * shortfall.needed, batch.memory);  // It failed before it was whole.
    }
  }
}

}  // namespace probpath::cpu
